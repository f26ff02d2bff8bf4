"""Paths, made-up tables and the outside reference that the tests share."""

import importlib.util
import io
import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_data"
WINE = SAMPLES / "wine.csv"
RAIL = SAMPLES / "rail_synthetic.csv"
WINE_BY_R = json.loads((ROOT / "tests/reference/wine.json").read_text())
COMMAND = [sys.executable, "-m", "pca_cli"]
IS_WINDOWS = sys.platform == "win32"
RAIL_FILTERS = [
    *("--derive", "MINUTOS = minutes(TRAMO_HORARIO)"),
    *("--filter", "NUCLEO_CERCANIAS == 'BARCELONA'"),
    *("--drop-time", "TRAMO_HORARIO=00:30-04:30"),
]
RAIL_DAY = [*RAIL_FILTERS, "--group-by", "MINUTOS", "--cols", "VIAJEROS_SUBIDOS,VIAJEROS_BAJADOS"]
RAIL_PIVOT = [
    *RAIL_FILTERS,
    "--group-by",
    "NOMBRE_ESTACION",
    "--pivot",
    "MINUTOS",
    "--cols",
    "VIAJEROS_SUBIDOS",
]


@dataclass
class Result:
    out: str
    err: str
    status: int = 0
    summary: dict | None = None

    @property
    def table(self):
        return pd.read_csv(io.StringIO(self.out))

    @property
    def cells(self):
        return pd.read_csv(io.StringIO(self.out, newline=""), dtype=str, keep_default_na=False)

    @property
    def scores(self):
        return self.table.filter(regex=r"^PC\d+$").to_numpy()


def not_on_windows(lacking):
    """Mark a test that needs something which Windows doesn't have."""
    return pytest.mark.skipif(IS_WINDOWS, reason=f"Windows has no {lacking}")


def symlink(target, name):
    """Make a symbolic link, or skip the test."""
    with suppress(OSError):
        os.symlink(target, name)
    if not os.path.islink(name):
        pytest.skip("Windows makes symbolic links only with a privilege, and Wine makes none")


def published(name):
    """Return the path of someone else's file, which stands beside the project and not in it, or skip the test."""
    path = ROOT.parent / "shared/data" / name
    if not path.exists():
        pytest.skip(f"{name} is not at hand")
    return path


def fault(name):
    """Return the path of a small synthetic file that is easy to misread. It too stands beside the project."""
    return published(f"../faults/{name}")


def write(content, name="data.csv", **options):
    if isinstance(content, np.ndarray):
        content = framed(content)
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False, **options)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def framed(values):
    return pd.DataFrame(values, columns=[f"x{at}" for at in range(values.shape[1])])


def correlated(rows, columns, seed=0, rank=3, noise=0.3):
    """Make rows whose components stand well apart, over noise."""
    random = np.random.default_rng(seed)
    signal = random.normal(size=(rows, rank)) * 0.6 ** np.arange(rank) @ random.normal(size=(rank, columns))
    return signal + noise * random.normal(size=(rows, columns))


def full_svd(values, k=2, scale="standard"):
    """Return eigenvalues, loadings and scores. The rows are shifted first, or this would be less exact than pca."""
    centred = values - values[0]
    centred = centred - centred.mean(axis=0)
    deviation = np.where(centred.std(axis=0) > 0, centred.std(axis=0), 1)
    scaled = centred / {"standard": deviation, "pareto": np.sqrt(deviation), "none": 1}[scale]
    _, singular, loadings = np.linalg.svd(scaled, full_matrices=False)
    loadings = loadings[:k]
    deciding = np.argmax(np.abs(loadings) >= np.abs(loadings).max(axis=1, keepdims=True) - 1e-9, axis=1)
    loadings = loadings * np.sign(loadings[np.arange(k), deciding])[:, None]
    return singular**2 / (len(values) - 1), loadings, scaled @ loadings.T


def close(found, expected, within=1e-8):
    np.testing.assert_allclose(np.asarray(found, float), np.asarray(expected, float), rtol=0, atol=within)


def says(result, *phrases):
    for phrase in phrases:
        assert phrase in result.err, result.err


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def process(*arguments, **settings):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, timeout=120, **settings)


def plain_form(module):
    """Load a compiled module's source as plain Python."""
    path = Path(module.__file__).with_name(module.__name__.rpartition(".")[2] + ".py")
    source = importlib.util.spec_from_file_location(f"plain_{path.stem}", path)
    source.loader.exec_module(plain := importlib.util.module_from_spec(source))
    return plain
