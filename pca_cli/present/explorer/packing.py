"""The explorer's data as JSON that is small enough for a report. `web/data.js` unpacks it.

Each long list is compressed on its own, so that whatever doesn't fit can be left out and named.
"""

import base64
import json
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from pca_cli.arrays import Floats, Indices
from pca_cli.compression import compress
from pca_cli.present import colours
from pca_cli.present.explorer.data import ControlChart, Exploration, Field
from pca_cli.present.plots.wording import percent
from pca_cli.stems import without_stems
from pca_cli.values.text import as_text
from pca_cli.wording import counted, listing
from pca_cli.write.writers.formulas import HARMFUL, escape

Packed = dict[str, Any]

_ROOM = 5_000_000  # characters. With the scripts and the pictures, a report then stays under 10 MB
_ROOM_FOR_A_FIELD = 1_500_000
_LONGEST_CELLS = (2000, 200, 60, 24)  # a field's cells are cut to the first of these lengths at which it fits
_FIRST_COMPONENTS = 5  # these get room before the kept columns do
_MOST_COLUMNS = 50_000
_LONGEST_LABEL = 28  # past this, the page is likely to cut a column's name
_MOST_EXACT = 5000  # a longer list of numbers is held to seven digits
_PALETTE = {
    "plain": colours.BLUE,
    "other": colours.GREY,
    "alert": colours.RED,
    "lower": colours.ORANGE,
    "distances": (colours.GREEN, colours.PURPLE),
    "scale": colours.SCALE,
}


def packed(exploration: Exploration) -> str:
    """Return the JSON. It has no "<", so it can't end the script element that holds it."""
    columns = _mapped_columns(exploration)
    notes = list(exploration.notes)
    if len(exploration.rows) < exploration.total:
        sample = f"{len(exploration.rows):,} of the {counted(exploration.total, 'row')}"
        notes.insert(0, f"The explorer holds a sample of {sample}, with the extremes.")
    if len(columns) < len(exploration.columns.names):
        notes.append(
            f"The explorer holds the {len(columns):,} strongest of the {len(exploration.columns.names):,} columns."
        )
    chart, names = exploration.control_chart, [exploration.columns.names[at][:200] for at in columns]
    short_names = without_stems(names, lambda name: len(name) > _LONGEST_LABEL)
    document = {
        "rows": _numbers(np.diff(exploration.rows, prepend=0).astype(np.int32)),  # the steps compress far better
        "columns": _texts(pl.Series(names, dtype=pl.String)),
        "shortColumns": None if short_names == names else _texts(pl.Series(short_names)),
        "fitted": int(np.count_nonzero(columns < exploration.columns.fitted)),
        "naming": exploration.naming,
        "colour": exploration.colour,
        "areas": None if exploration.weights is None else _floats(colours.enlargements(exploration.weights)),
        "controlChart": None if chart is None else _control_chart(chart, columns),
        "palette": _PALETTE,
    }
    components, fields = _what_fits(exploration, columns, _ROOM - _size(document))
    shown = sorted(components)
    document |= {
        "components": [components[index] for index in shown],
        "axes": [shown.index(index) for index in exploration.axes],
        "regression": _regression(exploration.score_covariance[np.ix_(shown, shown)]).tolist(),
        "kept": [fields[field.name] for field in exploration.kept if field.name in fields],
        "added": [fields[field.name] for field in exploration.added if field.name in fields],
        "notes": notes + _what_was_lost(exploration, shown, fields),
    }
    return json.dumps(document, separators=(",", ":")).replace("<", "\\u003c")


def _mapped_columns(exploration: Exploration) -> Indices:
    strengths = np.square(np.nan_to_num(exploration.columns.correlations)).sum(axis=0)
    return np.sort(np.argsort(-strengths, kind="stable")[:_MOST_COLUMNS])


def _what_fits(exploration: Exploration, columns: Indices, room: int) -> tuple[dict[int, Packed], dict[str, Packed]]:
    """Pack the components and the fields, the most needed first, until the room is used up."""
    fields = {field.name: field for field in (*exploration.added, *exploration.kept)}
    chart, indices = exploration.control_chart, range(len(exploration.components))
    charted = [] if chart is None else [*chart.limits, chart.time]
    in_use = [name for name in (*charted, *exploration.naming, exploration.colour) if name]
    wanted: list[int | str] = [*exploration.axes, *in_use, *indices[:_FIRST_COMPONENTS], *fields, *indices]
    packed_components, packed_fields = {}, {}
    for part in dict.fromkeys(wanted):
        if isinstance(part, int):
            packed_part = _component(exploration, part, columns)
        else:
            packed_part = _field(fields[part], exploration.keeps_formulas)
            if (fitted := fields[part].fitted) is not None and fitted.column in columns:
                place = int(np.searchsorted(columns, fitted.column))
                packed_part["fitted"] = {"column": place, "values": _floats(fitted.values)}
        if (room := room - _size(packed_part)) < 0:
            break
        if isinstance(part, int):
            packed_components[part] = packed_part
        else:
            packed_fields[part] = packed_part
    return packed_components, packed_fields


def _what_was_lost(exploration: Exploration, components: Sequence[int], fields: dict[str, Packed]) -> list[str]:
    lost = [field.name for field in (*exploration.kept, *exploration.added) if field.name not in fields]
    lost += [name for index, name in enumerate(exploration.components) if index not in components]
    notes = []
    if lost:
        notes.append(f"To keep the report small, the explorer leaves out {listing(lost)}.")
    if cut := [name for name, field in fields.items() if field.get("isCut")]:
        notes.append(f"Long cells of {listing(cut)} are cut short, here and in the download.")
    return notes


def _regression(covariance: Floats) -> Floats:
    """Return the matrix that takes a column's correlations to its slopes on the scores, in the column's deviations."""
    deviations = np.sqrt(np.diag(covariance))
    inverses = np.divide(1, deviations, out=np.zeros_like(deviations), where=deviations > 0)
    return np.asarray(inverses[:, None] * np.linalg.pinv(covariance * inverses * inverses[:, None]))


def _component(exploration: Exploration, index: int, columns: Indices) -> Packed:
    name = exploration.components[index]
    return {
        "name": name,
        "heading": _heading(name, exploration.keeps_formulas),
        "share": percent(exploration.shares[index]),
        "scores": _floats(exploration.scores[:, index]),
        "correlations": _thousandths(exploration.columns.correlations[index, columns]),
    }


def _field(field: Field, keeps_formulas: bool) -> Packed:
    result: Packed = {"name": field.name, "heading": _heading(field.name, keeps_formulas)}
    if field.cells is not None:
        cells = as_text(field.cells)
        result |= _cells(cells, keeps_formulas)
        if field.amounts is None:
            levels = cells if field.levels is None else as_text(field.levels)
            if not levels.equals(cells):
                result["levels"] = _texts(levels.fill_null(""))
            return result | {"classes": _classes(levels, field)}
        if _are_plain_numbers(cells, field.amounts):
            return result | {"scale": "number"}
    assert field.amounts is not None
    if field.amounts.dtype.kind == "f":
        return result | {"scale": "number", "amounts": _floats(field.amounts)}
    is_date = field.amounts.dtype.kind == "M"
    durations = field.amounts - np.datetime64(0, "ms") if is_date else field.amounts
    return result | {"scale": "date" if is_date else "clock", "amounts": _numbers(durations / np.timedelta64(1, "ms"))}


def _cells(cells: pl.Series, keeps_formulas: bool) -> Packed:
    """Pack the text, and the places of the cells that need an apostrophe in a CSV."""
    whole = cells.fill_null("")
    for longest in _LONGEST_CELLS:
        is_long = whole.str.len_chars() > longest
        cells = (whole.str.slice(0, longest - 1) + "…").zip_with(is_long, whole) if is_long.any() else whole
        if cells.str.len_bytes().sum() <= 8 * _ROOM_FOR_A_FIELD or longest == _LONGEST_CELLS[-1]:
            texts = _texts(cells)
            if _size(texts) <= _ROOM_FOR_A_FIELD:
                break
    escaped = cells if keeps_formulas else escape(cells, HARMFUL).cells
    return {"cells": texts, "isCut": is_long.any(), "formulas": (escaped != cells).arg_true().to_list()}


def _heading(name: str, keeps_formulas: bool) -> str:
    """Return the name as a CSV's header has it."""
    return name if keeps_formulas else str(escape(pl.Series([name]), HARMFUL).cells[0])


def _classes(cells: pl.Series, field: Field) -> list[tuple[str, str]]:
    """List the classes that have a colour of their own. A class has the same colour as in the printed plots."""
    counts = cells.rename("class").drop_nulls().to_frame().group_by("class", maintain_order=True).len()
    commonest = counts.sort("len", descending=True, maintain_order=True).head(len(colours.PALETTE) + 2)
    own = colours.class_colours(dict(commonest.iter_rows()))
    spare = [colour for colour in colours.PALETTE if colour not in field.colours.values()]
    unprinted = [name for name in own if name not in field.colours]
    return [*field.colours.items(), *zip(unprinted, spare, strict=False)]


def _are_plain_numbers(cells: pl.Series, amounts: NDArray[Any]) -> bool:
    """Tell whether the page can read the amounts from the text, so that they need no room."""
    plain = cells.cast(pl.Float64, strict=False).to_numpy()
    return amounts.dtype.kind == "f" and np.array_equal(plain, amounts, equal_nan=True)


def _control_chart(chart: ControlChart, columns: Indices) -> Packed:
    blamed = chart.blamed.columns.ravel()
    places = np.where(np.isin(blamed, columns), np.searchsorted(columns, blamed), -1)
    return {
        "limits": list(chart.limits.items()),
        "time": chart.time,
        "onset": chart.onset,
        "blamedColumns": _numbers(places.astype(np.int32)),
        "blamedShares": _thousandths(chart.blamed.shares.ravel()),
    }


def _floats(values: Floats) -> Packed:
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    is_single = len(values) > _MOST_EXACT and 1e-25 < largest < 1e35
    return _numbers(values.astype(np.float32 if is_single else np.float64))


def _thousandths(values: Floats) -> Packed:
    return _numbers(np.round(1000 * np.nan_to_num(values)).astype(np.int16))


def _numbers(values: NDArray[Any]) -> Packed:
    return compressed(values.dtype.name, values.astype(values.dtype.newbyteorder("<")).tobytes())


def _texts(cells: pl.Series) -> Packed:
    return compressed("json", msgspec.json.encode(cells.to_list()))


def compressed(kind: str, data: bytes) -> Packed:
    """Compress data for the page. `kind` is "text", "json", or the type of an array's numbers."""
    return {"kind": kind, "gzip": base64.b64encode(compress(data, ".gz")).decode()}


def _size(part: Packed) -> int:
    return len(json.dumps(part))
