"""A comparison as text, tables, figures and a page."""
