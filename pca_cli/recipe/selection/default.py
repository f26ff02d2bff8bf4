"""The default choice: which columns are left out when --cols is not given, and the warnings about doubtful ones."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from pca_cli.read.layout.identifiers import NO_VALUES, judge_columns
from pca_cli.recipe.expr.terms import CLOCK
from pca_cli.recipe.query import OpenTable
from pca_cli.table.sample import EMPTY, NUMBER, TEXT
from pca_cli.table.source import Source
from pca_cli.wording import argument, listing, quoted

_SCALE_WORDS = (
    r"(?i)[0-9]|\b(?:(?:dis)?agree|(?:dis|un)?satisfied|never|rarely|sometimes|often|always|very|somewhat|strongly"
    r"|not at all|low|medium|high|mild|moderate|severe|poor|fair|good|less|more|yes|no|true|false)\b"
)


class Unsuitable(NamedTuple):
    left_out: dict[str, str]  # the reason for each
    doubts: dict[str, str]  # for each doubtful column, what was done and why, with {} in place of the name

    def warnings(self, settled: Collection[str]) -> list[str]:
        """Word the doubts, except those about the `settled` columns, to which an option or a join gave a role."""
        columns: dict[str, list[str]] = {}
        for name, doubt in self.doubts.items():
            if name not in settled:
                columns.setdefault(doubt, []).append(name)
        return [
            f"{doubt.replace('{}', listing(names, 5), 1)} To settle this, name the columns to fit with --cols, "
            f"or give {' '.join(f'--exclude {argument(name)}' for name in names[:5])}."
            for doubt, names in columns.items()
        ]


def unsuitable_columns(table: OpenTable, is_transposed: bool) -> Unsuitable:
    """Find the columns that hold no measurements. What the file declares outranks the values and the names."""
    source, names = table.source, table.source.columns.all
    judged = judge_columns(names, source.sample, is_transposed)
    left_out = {names[at]: reason for at, reason in judged.left_out.items() if reason != NO_VALUES}
    doubts = {}
    for at, reason in judged.by_name_alone.items():
        if at not in judged.left_out:
            doubts[names[at]] = f"Fitted: {{}}, though the name suggests {reason}. The values don't."
    for at, reason in judged.by_values_alone.items():
        if at not in judged.left_out:
            doubts[names[at]] = f"Fitted: {{}}, though the values look like {reason}."
        elif judged.left_out[at] == reason:
            doubts[names[at]] = f"Left out: {{}}, as the values look like {reason}, and the name says nothing."
    for at in source.row_names:
        if source.sample.kinds[at] != EMPTY:
            left_out[names[at]] = "row names"
            doubts.pop(names[at], None)

    for name, labels in _unordered_codes(source).items():
        if name in source.declares.nominal:
            left_out[name] = "categories"
            doubts.pop(name, None)
        elif name not in left_out:
            shown = listing([f"{code:g} {quoted(label)}" for code, label in labels.items()], 4)
            doubts[name] = f"Fitted: {{}}, though the values are codes that may have no order: {shown}."

    for name, term in table.compiler.derived.items():
        left_out.pop(name, None)
        doubts.pop(name, None)
        if term.kind not in (NUMBER, CLOCK):
            left_out[name] = "text" if term.kind == TEXT else "not a number"
    return Unsuitable(left_out, doubts)


def holds_only_labelled_codes(source: Source, name: str) -> bool:
    """Say whether the file gives a label to every value in a column's first rows."""
    if not (labels := source.declares.value_labels.get(name)) or (at := source.columns.find(name)) is None:
        return False
    values = source.sample.values[:, at]
    return bool(np.isin(values[~np.isnan(values)], list(labels)).all())


def _unordered_codes(source: Source) -> dict[str, Mapping[float, str]]:
    """Find the labelled columns that aren't rating scales, with their labels.

    SPSS declares any column with few values nominal unless it is told otherwise, so the labels have to agree.
    The items of a questionnaire are known by their words, or, in any language, by sharing their labels.
    """
    labelled = source.declares.value_labels
    coded = {name: labels for name, labels in labelled.items() if holds_only_labelled_codes(source, name)}
    return {
        name: labels
        for name, labels in coded.items()
        if 2 * sum(bool(re.search(_SCALE_WORDS, label)) for label in labels.values()) < len(labels)
        and sum(other == labels for other in labelled.values()) < 3
    }
