"""One file for each kind of plugin, and for the values that pass between them."""
