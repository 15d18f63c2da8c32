"""The conformance checks: one module for each kind of plugin, under its name."""
