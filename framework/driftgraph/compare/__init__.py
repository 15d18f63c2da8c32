"""Grids of runs, their metrics, and resampling."""
