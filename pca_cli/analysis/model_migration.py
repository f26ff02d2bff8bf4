"""Bringing the content of a model file from each earlier format to the next."""

from typing import Any

import msgspec

from pca_cli.analysis.fit_record import require
from pca_cli.options import ShapeOptions


class _Shape(msgspec.Struct, forbid_unknown_fields=True):
    derive: list[str]
    filter: list[str]
    drop_time: list[str]
    cols: list[str]
    exclude: list[str]  # always empty
    label: str | None
    group_by: tuple[str, ...]
    agg: tuple[str, ...]
    pivot: str | None
    row_norm: str | None
    log: bool
    missing: str | None


class _ChangedFields(msgspec.Struct):
    read: dict[str, Any]
    shape: _Shape
    learned: dict[str, Any]
    columns: list[str]
    positions: list[int]
    rows: int
    eigenvalues: list[float]
    uncomputed_squares: float


def from_version_2(content: dict[str, Any]) -> dict[str, Any]:
    """Add the findings and the descriptions. The other new fields have defaults that mean what format 2 did."""
    return content | {"version": 3, "findings": [], "descriptions": {}}


def from_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """Turn the options that format 1 listed into the steps of format 2."""
    old = msgspec.convert(content, _ChangedFields)
    shape, read, detected = old.shape, dict(old.read), dict(old.learned)
    require(shape.group_by or shape.cols == old.columns, "shape")
    require(old.eigenvalues and old.eigenvalues[0] > 0, "eigenvalues")
    if read.get("skip_footer"):
        detected["footer_rows"] = read.pop("skip_footer")
    group = {
        "keys": shape.group_by,
        "columns": shape.cols,
        "aggregations": ShapeOptions(group_by=shape.group_by, agg=shape.agg).aggregations,
        "pivot": shape.pivot,
        "pivot_values": detected.pop("pivot_values", []),
    }
    steps = [
        shape.derive and {"step": "derive", "assignments": shape.derive},
        (shape.filter or shape.drop_time)
        and {"step": "filter", "conditions": shape.filter, "drop_times": shape.drop_time},
        shape.group_by and {"step": "group", **group},
        {"step": "select", "fitted": old.columns, "positions": old.positions, "label": shape.label},
        shape.row_norm and {"step": "row_norm", "method": shape.row_norm},
        shape.log and {"step": "log", "base": "e", "offset": 1.0},
        {"step": "missing", "rule": shape.missing},
    ]
    unchanged = {
        name: content[name] for name in content.keys() - {"shape", "learned", "positions", "uncomputed_squares"}
    }
    return unchanged | {
        "version": 2,
        "read": read,
        "detected": detected,
        "steps": [step for step in steps if step],
        "effective_rows": old.rows,
        "relative_squares": old.uncomputed_squares / old.eigenvalues[0] / old.eigenvalues[0],
        "rotation": None,
        "statistics": {},
        "runs": None,
    }
