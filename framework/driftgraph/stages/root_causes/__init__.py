"""Which mechanisms broke in an incident or in new rows, judged by what the usual rows taught."""
