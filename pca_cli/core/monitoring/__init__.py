"""Following rows in order: when trouble began, and which columns have stopped moving."""
