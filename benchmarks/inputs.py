"""A table as a file, in a format and a dialect, written once and then reused."""

import gzip
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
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
    sign: str = ""  # after each number
    encoding: str = "utf-8"
    times: int = 1  # multiplies the rows
    files: int = 0  # if given, the rows are dealt into a folder of so many files
    as_vectors: bool = False  # the numbers are 32-bit, and form one column of vectors

    def make(self, folder: Path, scale: float) -> Path:
        """The file's path. Its name holds the shape, so that every scale can share a folder."""
        table = self.table.scaled(scale)
        table = replace(table, rows=table.rows * self.times)
        path = folder / f"{self.name}-{table.rows}x{table.columns}{'' if self.files else self.suffix}"
        if not path.exists():
            print(f"making {path}", file=sys.stderr)
            folder.mkdir(parents=True, exist_ok=True)
            # An interrupted run must not leave half a file for the next one to time.
            partial = path.with_name(f"partial-{path.name}")
            if self.files:
                self._write_folder(pl.concat(table.frames()), partial, max(2, round(self.files * scale)))
            elif self.suffix == ".npy":
                _write_array(table.frames(), partial, (table.rows, table.columns))
            else:
                self._write(map(_with_vectors, table.frames()) if self.as_vectors else table.frames(), partial)
            partial.replace(path)
        return path

    def _write_folder(self, frame: pl.DataFrame, folder: Path, files: int) -> None:
        folder.mkdir(exist_ok=True)
        for number, rows in enumerate(frame.iter_slices(-(-len(frame) // files))):
            self._write(iter([rows]), folder / f"{number:05}{self.suffix}")

    def _write(self, frames: Iterator[pl.DataFrame], path: Path) -> None:
        match self.suffix:
            case ".xlsx":
                pl.concat(frames).write_excel(path, float_precision=6)
            case ".jsonl":
                pl.concat(frames).write_ndjson(path)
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
        if self.sign:
            frame = frame.with_columns(pl.col(pl.Float64).cast(pl.String) + self.sign)
        options: dict[str, Any] = {"float_precision": 6, **self.dialect}
        text: str = frame.write_csv(include_header=header, **options)
        return (text.replace(",", ", ") if self.spaced else text).encode(self.encoding)


def _with_vectors(frame: pl.DataFrame) -> pl.DataFrame:
    vectors = pl.Series("vector", frame.drop("id").to_numpy().astype(np.float32, order="C"))
    return frame.select("id", vectors.arr.to_list())


def _write_array(frames: Iterator[pl.DataFrame], path: Path, shape: tuple[int, int]) -> None:
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})
        for frame in frames:
            file.write(frame.drop("id").to_numpy().astype("<f4").tobytes())
