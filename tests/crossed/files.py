"""Saving a table in a random way, and reading back an output that was asked for in a random way."""

import csv
import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
from crossed.recipes import ROLES


class Saving:
    """One way to save tables: a format, a dialect and an arrangement."""

    def __init__(self, rng: random.Random):
        self.suffix = rng.choice([".csv"] * 6 + [".csv.gz", ".parquet", ".feather", ".xlsx", ".jsonl"])
        self.arrangement = rng.choice(["plain"] * 4 + ["two files", "metadata", "transposed"])
        sep, decimal = rng.choice([(",", "."), (",", "."), (";", ","), ("\t", "."), ("|", ",")])
        self.encoding = rng.choice(["utf-8", "utf-8", "latin-1", "utf-16"]) if self.suffix == ".csv" else "utf-8"
        self.title = rng.choice(["", "", "Survey results\n\n"]) if self.suffix == ".csv" else ""
        self.extra_lines = rng.choice(["", "", "units", "notes"]) if self.arrangement in ("plain", "two files") else ""
        self.dialect = {
            "sep": sep,
            "decimal": decimal,
            "na_rep": rng.choice(["", "", "-999"]),
            "lineterminator": rng.choice(["\n", "\r\n"]),
            "quoting": rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        }

    def __repr__(self):
        return repr(vars(self))

    @property
    def options(self):
        """Those that a model saves, so that only `reduce` needs them."""
        is_marked = ".csv" in self.suffix and self.dialect["na_rep"]
        return [
            *(["--encoding", self.encoding] if self.encoding != "utf-8" else []),
            *(["--na", "-999"] if is_marked else []),
            *(["--skip-footer", "1"] if self.suffix == ".csv" and self.extra_lines == "notes" else []),
            *(["--transpose"] if self.arrangement == "transposed" else []),
        ]

    def save(self, table, stem):
        """The arguments that name the files."""
        if self.arrangement == "plain":
            return [self._write(table, stem)]
        if self.arrangement == "two files":
            return [self._write(table[:31], f"{stem}-1"), self._write(table[31:], f"{stem}-2")]
        sheet = self._write(table[["id", *ROLES]].sample(frac=1, random_state=0), f"{stem}-sheet")
        table = table.drop(columns=ROLES)
        if self.arrangement == "transposed":
            table = table.set_index("id").T.rename_axis("id").reset_index()
        return [self._write(table, stem), "--metadata", sheet]

    def _write(self, table, stem):
        name = stem + self.suffix
        if self.suffix == ".csv":
            Path(name).write_bytes(self._text(table).encode(self.encoding))
        elif self.suffix == ".csv.gz":
            table.to_csv(name, index=False, **self.dialect)
        elif self.suffix == ".xlsx":
            table.to_excel(name, index=False)
        elif self.suffix == ".jsonl":
            table.to_json(name, orient="records", lines=True)
        else:
            getattr(table.reset_index(drop=True), f"to_{self.suffix[1:]}")(name)
        return name

    def _text(self, table):
        sep, end = self.dialect["sep"], self.dialect["lineterminator"]
        header, rows = table.to_csv(index=False, **self.dialect).split(end, 1)
        units = sep.join("kg" if kind == np.float64 else "" for kind in table.dtypes) + end
        notes = "Source: made up" + end
        return (
            self.title
            + header
            + end
            + units * (self.extra_lines == "units")
            + rows
            + notes * (self.extra_lines == "notes")
        )


def read_workbook(name):
    return pd.read_excel(name, engine="openpyxl")


class Output:
    """One way to ask for the scores."""

    def __init__(self, rng: random.Random):
        self.suffix = rng.choice([".csv"] * 4 + [".tsv", ".csv.gz", ".parquet", ".arrow", ".xlsx", ".jsonl"])
        self.decimal = rng.choice(".,") if self.suffix == ".csv" else "."
        self.naming = rng.choice([[], [], [], ["--prefix", "Dim"], ["--vector", "scores"]])
        self.extras = rng.choice([[], [], ["--diagnostics"], ["--keep", "site,w"]])
        if self.suffix == ".xlsx" and "--vector" in self.naming:
            self.naming = []

    def __repr__(self):
        return repr(vars(self))

    def options(self, stem):
        return ["-o", stem + self.suffix, "--out-decimal", self.decimal, *self.naming, *self.extras]

    def read(self, stem):
        name = stem + self.suffix
        if self.suffix == ".jsonl":
            return pd.read_json(name, lines=True, precise_float=True, dtype=False)
        if reader := {".parquet": pd.read_parquet, ".arrow": pd.read_feather, ".xlsx": read_workbook}.get(self.suffix):
            return reader(name)
        return self.read_text(name)

    def read_text(self, name):
        sep = "\t" if name.endswith(".tsv") else ";" if self.decimal == "," else ","
        return pd.read_csv(name, sep=sep, decimal=self.decimal, skip_blank_lines=False)

    def scores(self, table, k):
        if "--vector" not in self.naming:
            return table.filter(regex=r"^(PC|RC|Dim)\d$").to_numpy(float)
        vectors = [json.loads(cell) if isinstance(cell, str) else cell for cell in table["scores"]]
        return np.array([vector if np.ndim(vector) else [np.nan] * k for vector in vectors], float)
