"""Making one table of several, or of one that lies the other way."""
