"""What an edge, or a whole path, does to its target, in the data's units."""
