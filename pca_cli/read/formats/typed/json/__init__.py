"""JSON Lines: an object, or a list of numbers, on each line."""
