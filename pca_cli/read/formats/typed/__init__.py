"""Tables whose columns already have types."""
