"""Which of a file's columns are samples, and which one names the rows that become columns."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from pca_cli.errors import PcaError
from pca_cli.read.layout.identifiers import IDENTIFIER, not_measurements
from pca_cli.read.reshape.extended import naming_column
from pca_cli.table.sample import EMPTY, NUMBER, TEXT, Form
from pca_cli.table.source import Source
from pca_cli.wording import argument, quoted

_GENE_MEASURE = re.compile(
    r"(?:(?:gene|transcript|tx|exon|feature|chr|chrom|chromosome|eff|effective)[ _.]?)?"
    r"(?:(length)|start|end|stop)(?:[ _.]?(?:position|pos))?(?:[ _.]?\(?bp\)?)?",
    re.IGNORECASE,
)
_MOST_LABEL_ROWS = 10


class SampleChoice(NamedTuple):
    names_column: int | None  # None if the new columns have no names
    samples: list[int]
    left_out: dict[int, str]  # with the reason for each


def choose_samples(
    source: Source, chosen: Sequence[str] | None, excluded: Collection[str], saved: Collection[str]
) -> SampleChoice:
    """`chosen` and `excluded` hold the columns that the user named, and `saved` those that a model left out."""
    # Rows of labels say nothing about which columns hold numbers.
    sample = source.sample.take_rows(np.flatnonzero((source.sample.forms[:, 1:] >= Form.NUMBER).any(axis=1)))
    names, kinds = source.columns.all, (sample if sample.rows else source.sample).kinds
    left_out = {at: "as in the model" for name in saved if (at := source.columns.find(name)) is not None}
    if chosen is not None:
        positions = {source.columns.position(name, "--samples") for name in chosen}
        left_out = {at: "not in --samples" for at in range(len(names)) if at not in positions}
    left_out |= {source.columns.position(name, "--exclude"): "excluded" for name in excluded}

    names_column, is_sample = naming_column(source), False
    if kinds[names_column] == NUMBER and names_column not in {*source.row_names, *left_out}:
        is_sample = chosen is not None or (names_column == 0 and _first_is_a_sample(source))
    others = [at for at in range(len(names)) if is_sample or at != names_column]
    left_out |= {at: "text" for at in others if kinds[at] == TEXT and (chosen is None or at in left_out)}
    left_out |= dict.fromkeys(source.row_names, "row names")
    left_out |= {at: "no values" for at in source.nameless if kinds[at] == EMPTY}
    if chosen is None:
        left_out |= _annotations(source, [at for at in others if at not in left_out])
    return SampleChoice(
        None if is_sample else names_column,
        [at for at in others if at not in left_out],
        {at: left_out[at] for at in others if at in left_out},
    )


def has_names(source: Source) -> bool:
    """Whether the columns have names of their own, rather than c1, c2, …"""
    return any(name != f"c{position}" for position, name in enumerate(source.columns.all, 1))


def _first_is_a_sample(source: Source) -> bool:
    """A first column of numbers may hold wavelengths or gene numbers, or the file may have no names at all."""
    if source.is_bare_matrix:
        return True
    names, values = source.columns.all, source.sample.values
    steps = np.diff(values, axis=0)
    is_sorted = np.asarray((steps > 0).all(axis=0) | (steps < 0).all(axis=0))
    if not has_names(source):
        is_no_chance = len(values) >= 10 or (len(values) > 3 and np.allclose(steps[:, 0], steps[0, 0]))
        return not (is_no_chance and is_sorted[0] and is_sorted.sum() == 1)
    if _family(names[0]) in map(_family, names[1:]):
        return True
    others = values[:, 1:][~np.isnan(values[:, 1:])]
    if is_sorted[0] or not len(others) or _is_annotation(source, 0):
        return False
    if not np.quantile(others, 0.05) <= np.nanmedian(values[:, 0]) <= np.quantile(others, 0.95):
        return False
    raise PcaError(
        f"--transpose: can't tell whether column {quoted(names[0])} of {source.name} is a sample or names the rows.\n"
        f"If it is a sample, give --samples {argument(f'{names[0]}:')}. "
        f"If it names the rows, give --samples {argument(f'{names[1]}:')}."
    )


def _annotations(source: Source, candidates: list[int]) -> dict[int, str]:
    """Columns of numbers that describe the rows: identifiers, and a gene's length, start and end."""
    names, values = source.columns.all, source.sample.values
    found = {}
    for at in candidates:
        if (measure := _GENE_MEASURE.fullmatch(names[at])) and (measure[1] or not (values[:, at] % 1 > 0).any()):
            found[at] = "describes the rows"
    # Identifiers stand before or after the samples, and aren't one of a series, as Sample_ID_3 is.
    families = Counter(_family(names[at]) for at in candidates)
    identifiers = {}
    for edge in (candidates, candidates[::-1]):
        for at in (at for at in edge if at not in found):
            if families[_family(names[at])] > 1 or not _is_annotation(source, at):
                break
            identifiers[at] = IDENTIFIER
    return next(each for each in (found | identifiers, found, {}) if not each or len(candidates) - len(each) > 1)


def _is_annotation(source: Source, position: int) -> bool:
    name, column = source.columns.all[position], source.sample.take_columns([position])
    if name[-1].isdigit() and not name.lower().startswith("unnamed"):
        return False
    # The rows just under the header may hold the samples' codes.
    column = column.from_row(min(_MOST_LABEL_ROWS, column.rows // 3))
    return column.kinds[0] == NUMBER and bool(not_measurements([name], column, (), is_transposed=False))


def _family(name: str) -> str:
    """What the names in a series share: s1 and s12, or Sample_ID_A and Sample_ID_B."""
    return re.sub(r"[0-9]+(?:\.[0-9]+)?|(?<=[ _.-])[A-Za-z]$", "#", name)
