"""Working out a text file's layout from its start."""
