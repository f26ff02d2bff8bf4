"""Groups and pivots."""
