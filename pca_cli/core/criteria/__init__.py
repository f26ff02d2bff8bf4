"""How many components a table has, by each of the usual criteria."""
