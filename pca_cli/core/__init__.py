"""The mathematics, on arrays, with no I/O."""
