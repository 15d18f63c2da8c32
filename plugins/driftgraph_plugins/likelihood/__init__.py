"""How probable a variable is given its parents, comparably between the directions of an edge."""
