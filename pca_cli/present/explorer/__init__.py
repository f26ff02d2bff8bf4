"""The explorer: maps of the rows and of the columns, which the reader of a report can work with."""
