"""The tests that count rows in tables."""
