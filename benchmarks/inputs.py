"""A table as a file, in a format and a dialect, written once and then reused."""

import gzip
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow.parquet as pq

from benchmarks.synthetic import Rail, Signal, Wine


@dataclass(frozen=True)
class Input:
    name: str
    table: Signal | Rail | Wine
    suffix: str = ".csv"
    dialect: dict[str, Any] = field(default_factory=dict)  # options of Polars' write_csv
    spaced: bool = False
    encoding: str = "utf-8"
    times: int = 1

    def make(self, folder: Path, scale: float) -> Path:
        """The file's path. Its name holds the shape, so that every scale can share a folder."""
        table = self.table.scaled(scale * self.times)
        path = folder / f"{self.name}-{table.rows}x{table.columns}{self.suffix}"
        if not path.exists():
            print(f"making {path}", file=sys.stderr)
            folder.mkdir(parents=True, exist_ok=True)
            # An interrupted run must not leave half a file for the next one to time.
            partial = path.with_name(f"partial-{path.name}")
            self._write(table.frames(), partial)
            partial.replace(path)
        return path

    def _write(self, frames: Iterator[pl.DataFrame], path: Path) -> None:
        match self.suffix:
            case ".xlsx":
                pl.concat(frames).write_excel(path, float_precision=6)
            case ".parquet":
                first = next(frames).to_arrow()
                with pq.ParquetWriter(path, first.schema) as writer:
                    writer.write_table(first)
                    for frame in frames:
                        writer.write_table(frame.to_arrow())
            case _:
                # Level 6 is the gzip command's own.
                with gzip.open(path, "wb", 6) if self.suffix == ".csv.gz" else path.open("wb") as file:
                    for number, frame in enumerate(frames):
                        file.write(self._encode(frame, header=number == 0))

    def _encode(self, frame: pl.DataFrame, header: bool) -> bytes:
        options: dict[str, Any] = {"float_precision": 6, **self.dialect}
        text: str = frame.write_csv(include_header=header, **options)
        return (text.replace(",", ", ") if self.spaced else text).encode(self.encoding)
