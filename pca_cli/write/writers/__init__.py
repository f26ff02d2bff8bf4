"""Writing a table in each output format."""
