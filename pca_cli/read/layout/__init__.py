"""Every guess about a table: where its header and its rows are, how it writes numbers, and which columns are data."""
