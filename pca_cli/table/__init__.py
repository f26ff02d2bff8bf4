"""The types that every layer shares: blocks, columns, names and samples."""
