"""The floor: Polars parses the file, and nothing is fitted or written."""

from benchmarks.peers import polars_io

polars_io.parse()
