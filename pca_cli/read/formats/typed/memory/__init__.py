"""Tables that are in memory: the inputs of the Python functions."""
