"""--transpose: the file's columns become rows."""
