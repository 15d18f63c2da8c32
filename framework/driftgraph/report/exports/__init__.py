"""Findings as files, and as other tools' objects."""
