"""A saved model: its parts, its file format, and the migration from earlier formats."""
