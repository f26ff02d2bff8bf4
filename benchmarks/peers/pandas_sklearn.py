"""pandas + scikit-learn. Own arguments: the engine to read with, and a saved pipeline to apply."""

import sys
from pathlib import Path
from typing import Any

import joblib  # type: ignore[import-untyped]
import pandas as pd

from benchmarks.peers import task
from benchmarks.peers.sklearn_fit import pipeline
from benchmarks.peers.task import NETWORK, PASSENGERS, SLOT


def read_rail() -> pd.DataFrame:
    columns = [NETWORK, SLOT, *PASSENGERS]
    rows = pd.read_csv(task.source, sep=";", encoding="latin-1", usecols=columns, engine="pyarrow")
    slots = rows[rows[NETWORK] == "BARCELONA"].groupby(SLOT)[PASSENGERS].sum()
    slots.index = pd.Index([int(slot[:2]) * 60 + int(slot[3:5]) for slot in slots.index], name="MINUTOS")
    return slots[(slots.index < 30) | (slots.index >= 270)]


def read_table() -> pd.DataFrame:
    engine: Any = task.extra[0] if task.extra else None
    if Path(task.source).is_dir():
        return pd.concat(map(pd.read_csv, sorted(Path(task.source).iterdir())))
    if task.source.endswith(".parquet"):
        return pd.read_parquet(task.source)
    if task.source.endswith(".xlsx"):
        return pd.read_excel(task.source, engine=engine)
    return pd.read_csv(sys.stdin.buffer if task.source == "-" else task.source, engine=engine or "pyarrow")


frame = read_rail() if task.recipe == "rail" else read_table().set_index("id")
if task.recipe in ("by-id", "median"):
    frame = frame.groupby("id").agg("sum" if task.recipe == "by-id" else "median")
elif task.recipe == "transpose":
    frame = frame.T
numbers = frame.select_dtypes("number").to_numpy(dtype=float)
scores = joblib.load(task.extra[1]).transform(numbers) if task.extra[1:] else pipeline(task.k).fit_transform(numbers)
kept = frame.select_dtypes(exclude="number")
pd.concat([kept, pd.DataFrame(scores, index=frame.index, columns=task.components)], axis=1).to_csv(task.output)
