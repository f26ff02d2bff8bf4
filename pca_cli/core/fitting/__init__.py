"""The ways from a table's rows to a Fit. `method.fit_rows` is the way in."""
