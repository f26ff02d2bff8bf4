"""Files, tables, the terminal, plots and the report."""
