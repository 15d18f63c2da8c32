"""Models of a variable given its parents, which arrows, scores, changes and effects share."""
