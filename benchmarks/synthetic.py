"""Seeded tables, made a block at a time so that their size is not bound by memory."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal, Self

import numpy as np
import polars as pl
from sklearn.datasets import load_wine

BLOCK_CELLS = 4_000_000
WORDS = "north south river market garden station harbour bridge square valley museum tower".split()  # noqa: SIM905


def _blocks(rows: int, columns: int) -> Iterator[tuple[np.ndarray, np.random.Generator]]:
    """Each block's row numbers, with a generator of its own."""
    step = max(1, BLOCK_CELLS // columns)
    for start in range(0, rows, step):
        yield np.arange(start, min(start + step, rows)), np.random.default_rng([1, start])


def _ids(numbers: np.ndarray) -> pl.Series:
    return ("r" + pl.Series(numbers).cast(pl.String).str.zfill(8)).alias("id")


def _shrink(size: int, factor: float) -> int:
    return max(100, round(size * factor))


@dataclass(frozen=True)
class Signal:
    """A text id, then columns of low-rank signal plus noise, each with its own mean and spread."""

    rows: int
    columns: int
    rank: int = 12
    numbers: Literal["decimals", "counts", "exponents", "positive", "reads"] = "decimals"
    missing: float = 0.0  # the share of cells
    outliers: float = 0.0  # the share of rows
    rows_per_id: int = 1
    text_columns: int = 0
    prose_length: int = 0
    classes: int = 0  # if given, the id is one of so many classes, each with a mean of its own

    def scaled(self, factor: float) -> Self:
        """About `factor` times the cells: the longer side changes, or both sides of a square."""
        if self.rows == self.columns:
            side = _shrink(self.rows, factor**0.5)
            return replace(self, rows=side, columns=side)
        if self.rows > self.columns:
            return replace(self, rows=max(_shrink(self.rows, factor), 10 * self.classes))
        return replace(self, columns=_shrink(self.columns, factor))

    def frames(self) -> Iterator[pl.DataFrame]:
        rng = np.random.default_rng(0)
        # Strengths fall away, so that the signal's components stand apart from each other.
        loadings = rng.normal(size=(self.rank, self.columns)) * 0.85 ** np.arange(self.rank)[:, None]
        mean, spread = rng.uniform(-10, 10, self.columns), rng.uniform(0.5, 5, self.columns)
        magnitude = 10.0 ** rng.integers(-12, 7, self.columns)
        class_means = rng.normal(size=(self.classes, self.columns))
        names = [f"x{column + 1}" for column in range(self.columns)]
        for index, rng in _blocks(self.rows, self.columns):
            values: np.ndarray = rng.normal(size=(len(index), self.rank)) @ loadings
            values += rng.normal(size=values.shape)
            if self.classes:
                values += class_means[index % self.classes]
            if self.outliers:
                values[rng.random(len(index)) < self.outliers, ::3] += 15
            match self.numbers:
                case "decimals":
                    values = (mean + spread * values).round(6)
                case "counts":
                    values = rng.poisson(5 * spread * np.exp(values / 3))
                case "exponents":
                    values = (mean + spread * values) * magnitude
                case "positive":
                    values = (spread * np.exp(values / 10)).round(6)
                case "reads":  # each row is a gene with a level of its own, and each column a sample with a depth
                    values = rng.poisson(rng.lognormal(3, 2, (len(index), 1)) * spread * np.exp(values / 6))
            if self.missing:
                values[rng.random(values.shape) < self.missing] = np.nan
            numbers = pl.DataFrame(values, schema=names, orient="row", nan_to_null=True)
            yield pl.DataFrame(list(self._texts(index, rng))).hstack(numbers)

    def _texts(self, index: np.ndarray, rng: np.random.Generator) -> Iterator[pl.Series]:
        # A prime stride scatters the rows of a group over the file, and still reaches every id.
        groups = self.rows // self.rows_per_id
        numbers = index if self.rows_per_id == 1 else index * 1_000_003 % groups
        yield _ids(index % self.classes if self.classes else numbers)
        for column in range(self.text_columns):
            yield pl.Series(f"text{column + 1}", WORDS).gather(rng.integers(len(WORDS), size=len(index)))
        if self.prose_length:
            phrases = [*WORDS, "however,", '"quoted"']
            notes = [" ".join(rng.choice(phrases, self.prose_length)) for _ in range(1000)]
            cut = pl.Series("note", [note[: self.prose_length - 1] + "." for note in notes])
            yield cut.gather(rng.integers(len(cut), size=len(index)))


@dataclass(frozen=True)
class Rail:
    """Passengers at invented stations in each half hour, day after day."""

    rows: int
    columns: int = 6

    def scaled(self, factor: float) -> Self:
        return replace(self, rows=_shrink(self.rows, factor))

    def frames(self) -> Iterator[pl.DataFrame]:
        places = product(
            ["ESTACIÓ", "PLAÇA", "CAÑADA", "TURÓ", "JARDÍN", "PONT", "VALL", "TORRE"],
            ["DEL MOLÍ", "DE L'ÀGUILA", "DEL RÍO", "DE LA PEÑA", "DEL BOSC", "DE MAR", "MAJOR"],
            ["NORD", "SUD", "EST", "OEST", "CENTRE"],
        )
        stations = pl.Series([" ".join(words) for words in places])
        networks = pl.Series(["BARCELONA", "MADRID", "BARCELONA", "MÁLAGA", "CÁDIZ"])
        clock = [f"{half // 2 % 24:02}:{half % 2 * 30:02}" for half in range(49)]
        slots = pl.Series([f"{clock[half]} - {clock[half + 1]}" for half in range(48)])
        for index, rng in _blocks(self.rows, self.columns):
            slot, station = index % 48, index // 48 % len(stations)
            morning, evening = (np.exp(-(((slot - peak) / 5) ** 2)) for peak in (16, 37))
            size = 20 + 3 * station
            yield pl.DataFrame(
                {
                    "CODIGO_ESTACION": 10_000 + station,
                    "NOMBRE_ESTACION": stations.gather(station),
                    "NUCLEO_CERCANIAS": networks.gather(station % len(networks)),
                    "TRAMO_HORARIO": slots.gather(slot),
                    "VIAJEROS_SUBIDOS": rng.poisson(size * (0.05 + morning + 0.6 * evening)),
                    "VIAJEROS_BAJADOS": rng.poisson(size * (0.05 + 0.6 * morning + evening)),
                }
            )


@dataclass(frozen=True)
class Wine:
    """The UCI Wine table, from scikit-learn's copy. It has one size."""

    rows: int = 178
    columns: int = 13

    def scaled(self, factor: float) -> Self:
        return self

    def frames(self) -> Iterator[pl.DataFrame]:
        wine = load_wine()
        numbers = pl.DataFrame(wine.data, schema=wine.feature_names)
        yield numbers.insert_column(0, _ids(np.arange(self.rows)))
