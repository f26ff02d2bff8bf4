"""The terminal, the plots and the report."""
