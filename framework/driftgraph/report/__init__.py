"""Findings -> words, tables, figures, pages and exports. Import the module that you need: some are slow to load."""
