"""The floor: Polars parses the file, and nothing is fitted or written."""

from benchmarks.peers import polars_io, task

if task.recipe == "rail":
    polars_io.scan_rail().null_count().collect()  # parses each cell needed, and keeps none
else:
    polars_io.parse()
