"""The Python door to the engine. Users import its names from `driftgraph`."""
