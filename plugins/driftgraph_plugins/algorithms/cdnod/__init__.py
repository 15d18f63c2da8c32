"""CD-NOD: Algorithm 1 as printed, and the default search."""
