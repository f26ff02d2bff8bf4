"""Writing files whole, and tables in each format."""
