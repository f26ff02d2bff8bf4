"""A model, and its file: versioned JSON that holds a recipe and a fit, and no rows."""

import json
import os
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import asdict

from pca_cli.core.calibration import Calibration
from pca_cli.core.fit import Fit
from pca_cli.core.moments import Floats
from pca_cli.core.scaling import Scaling
from pca_cli.errors import PcaError, path_text
from pca_cli.options import Detected, FitOptions, ReadOptions
from pca_cli.output.files import Outputs
from pca_cli.table.rows import ShapeSpec
from pca_cli.version import __version__

FORMAT, VERSION = "pca-cli model", 1


class Model(NamedTuple):
    read: ReadOptions  # the reading options that were given
    shape: ShapeSpec  # with exact column names
    detected: Detected
    columns: list[str]  # the fitted ones
    positions: list[int]  # where each stood in the shaped table, from 0
    prefix: str
    fit: Fit
    calibration: Calibration

    def __repr__(self) -> str:
        return f"<pca model: {self.fit.k} components of {len(self.columns)} columns, from {self.fit.rows} rows>"

    def save(self, path: str | os.PathLike[str]) -> None:
        with Outputs([]) as outputs:
            outputs.claim(os.fspath(path), "save").write(self.to_json())
            outputs.publish()

    def to_json(self) -> bytes:
        fit = self.fit
        return as_json(
            {
                "format": FORMAT,
                "version": VERSION,
                "written_by": f"pca {__version__}",
                "read": asdict(self.read),
                "shape": asdict(self.shape),
                "learned": asdict(self.detected),
                "fit": asdict(fit.options),
                "columns": self.columns,
                "positions": self.positions,
                "prefix": self.prefix,
                "rows": fit.rows,
                **dict(zip(Scaling._fields[:4], fit.scaling, strict=False)),
                "eigenvalues": fit.eigenvalues,
                "uncomputed_squares": fit.uncomputed_squares,
                "components": fit.loadings,
                "calibration": self.calibration._asdict(),
            }
        )


def as_json(content: dict[str, Any]) -> bytes:
    """A field a line. Floats are written in the shortest form that reads back the same."""
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=lambda array: array.tolist()).encode
    members = (f"  {encode(name)}: {encode(value)}" for name, value in content.items())
    return ("{\n" + ",\n".join(members) + "\n}\n").encode()


def load(path: str) -> Model:
    name = path_text(path)
    try:
        with open(path, "rb") as file:
            start = file.read(4096)
            # So that a big data file given by mistake isn't read whole.
            content = json.loads(start + file.read()) if b"{" in start[:100] else None
    except OSError as error:
        raise PcaError(f"{name}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise PcaError(f"{name} is damaged or cut short: {error}.\nSave the model again.") from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise PcaError(f"{name} is not a pca model.\nMake one with pca reduce --save-model.")
    if isinstance(version := content.get("version"), int) and version > VERSION:
        raise PcaError(
            f"{name} is a version {version} model, and this pca reads up to version {VERSION}.\nUpgrade pca."
        )
    try:
        _require(version == VERSION, "version")
        return _model(content)
    except (PcaError, msgspec.ValidationError, KeyError, TypeError, ValueError, OverflowError) as error:
        problem = f"it lacks the field {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise PcaError(f"{name} is damaged: {problem}.\nSave the model again.") from error


def _model(content: dict[str, Any]) -> Model:
    columns = list(_typed(content, "columns", tuple[str, ...]))
    positions, rows = list(_typed(content, "positions", tuple[int, ...])), _typed(content, "rows", int)
    _require(len(set(columns)) == len(columns) > 0, "columns")
    _require(len(set(positions)) == len(positions) == len(columns) and min(positions) >= 0, "positions")
    scaling = Scaling(
        *(_array(content, name, len(columns)) for name in Scaling._fields[:4]), np.zeros(len(columns), bool)
    )
    _require((scaling.scale > 0).all(), "scale")
    _require((scaling.deviation >= 0).all() and scaling.varies.any(), "deviation")
    loadings, eigenvalues = (
        _array(content, "components", None, len(columns)),
        _array(content, "eigenvalues", None),
    )
    _require(np.allclose(loadings @ loadings.T, np.eye(len(loadings)), rtol=0, atol=1e-8), "components")
    is_ordered = eigenvalues[0] > 0 and (np.diff(eigenvalues, append=0) <= 0).all()
    _require(is_ordered and len(loadings) <= len(eigenvalues) <= np.count_nonzero(scaling.varies), "eigenvalues")
    _require(len(eigenvalues) < rows < 2**63, "rows")
    spec = _spec(FitOptions, content, "fit")
    _require(not spec.whiten or eigenvalues[len(loadings) - 1] > 0, "eigenvalues")
    fit = Fit(
        spec,
        rows,
        rows,
        scaling,
        loadings,
        eigenvalues,
        float(_array(content, "uncomputed_squares") / eigenvalues[0] / eigenvalues[0]),
    )

    seen = content["calibration"]
    ranks = _array(seen, "ranks", None)
    _require(ranks[0] == 1 and (np.diff(ranks) > 0).all() and seen["rows"] == rows, "calibration")
    tails = (_array(seen, name, len(ranks)) for name in ("t2", "q"))
    calibration = Calibration(rows, _typed(seen, "cross_validated", bool), ranks, *tails)
    shape = _spec(ShapeSpec, content, "shape")
    _require(bool(shape.group_by) or list(shape.cols) == columns, "shape")
    read, detected = _spec(ReadOptions, content, "read"), _spec(Detected, content, "learned")
    return Model(read, shape, detected, columns, positions, _typed(content, "prefix", str), fit, calibration)


def _require(holds: object, name: str) -> None:
    if not holds:
        raise ValueError(f"the field '{name}' can't be right")


def _array(content: dict[str, Any], name: str, *shape: int | None) -> Floats:
    array = np.array(content[name])
    fits = array.ndim == len(shape) and all(want in (None, have) for want, have in zip(shape, array.shape, strict=True))
    _require(fits and array.size and array.dtype.kind in "if" and np.isfinite(array).all(), name)
    return array.astype(np.float64)


def _spec(kind: Any, content: dict[str, Any], name: str) -> Any:
    return _typed(content, name, kind)


def _typed(content: dict[str, Any], name: str, kind: Any) -> Any:
    return msgspec.convert(content[name], kind)
