"""Running a recipe over the input, a block of rows at a time."""
