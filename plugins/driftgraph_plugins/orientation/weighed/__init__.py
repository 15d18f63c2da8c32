"""The default orientation: a fitted model turns the signs that the data give into probabilities."""
