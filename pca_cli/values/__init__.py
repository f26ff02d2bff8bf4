"""Numbers, dates and labels, each recognised in one place."""
