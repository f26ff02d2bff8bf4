"""The types that every layer shares: blocks, columns and number formats."""
