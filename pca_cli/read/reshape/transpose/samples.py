"""Which of a file's columns are samples, and which one names the rows that become columns."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from pca_cli.errors import PcaError
from pca_cli.read.layout.identifiers import IDENTIFIER, judge_columns
from pca_cli.read.reshape.extended import naming_column
from pca_cli.table.sample import EMPTY, NUMBER, TEXT, Form
from pca_cli.table.source import Source
from pca_cli.wording import argument, listing, quoted

_GENE_MEASURE = re.compile(
    r"(?:(?:gene|transcript|tx|exon|feature|chr|chrom|chromosome|eff|effective)[ _.]?)?"
    r"(?:length|start|end|stop)(?:[ _.]?(?:position|pos))?(?:[ _.]?\(?bp\)?)?",
    re.IGNORECASE,
)
_DESCRIBES = "describes the rows"
_MOST_LABEL_ROWS, _SAMPLES_COMPARED = 10, 200


class SampleChoice(NamedTuple):
    names_column: int | None  # None if the new columns have no names
    samples: list[int]
    left_out: dict[int, str]  # with the reason for each
    last_annotation_line: int  # the rows down to this line of the file describe the samples
    warnings: list[str]


def choose_samples(
    source: Source, chosen: Sequence[str] | None, excluded: Collection[str], saved: Collection[str]
) -> SampleChoice:
    """Choose the columns that become rows.

    `chosen` and `excluded` hold the columns that the user named, and `saved` those that a model left out.
    """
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
    declared, last_annotation_line = _declared_annotations(source)
    if chosen is None:
        left_out = {at: _DESCRIBES for at in others if at in declared} | left_out
        left_out |= _annotations(source, [at for at in others if at not in left_out])
    samples = [at for at in others if at not in left_out]
    return SampleChoice(
        None if is_sample else names_column,
        samples,
        {at: left_out[at] for at in others if at in left_out},
        last_annotation_line,
        _stray_warnings(source, samples) if chosen is None else [],
    )


def has_names(source: Source) -> bool:
    """Say whether the columns have names of their own, rather than c1, c2, …"""
    return any(name != f"c{position}" for position, name in enumerate(source.columns.all, 1))


def _first_is_a_sample(source: Source) -> bool:
    """Say whether a first column of numbers is a sample. It may instead hold wavelengths or gene numbers."""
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
        f"If it names the rows, give --samples {argument(f'{names[1]}:')}. "
        "If the file has its samples in rows, give --no-transpose."
    )


def _annotations(source: Source, candidates: list[int]) -> dict[int, str]:
    """Find the number columns that describe the rows: identifiers, and a gene's length, start and end."""
    names = source.columns.all
    measures = [at for at in candidates if _GENE_MEASURE.fullmatch(names[at])]
    others = [at for at in candidates if at not in measures]
    # Start and End may be the stages of an experiment, and Length a trait, but a gene's length has no fraction.
    has_fractions = (source.sample.values[:, measures] % 1 > 0).any(axis=0)
    traits = [at for at in np.compress(has_fractions, measures).tolist() if names[at].lower() == "length"]
    measures = [at for at in measures if at not in traits or _are_unlike(source, [at], others)]
    bare = [at for at in measures if names[at].lower() in ("start", "end", "stop")]
    are_positions = _are_positions(source, bare, others)
    found = {at: _DESCRIBES for at in measures if at not in bare or are_positions}
    # Identifiers stand before or after the samples, and aren't one of a series, as Sample_ID_3 is.
    families = Counter(_family(names[at]) for at in candidates)
    identifiers = {}
    for edge in (candidates, candidates[::-1]):
        for at in (at for at in edge if at not in found):
            if families[_family(names[at])] > 1 or not _is_annotation(source, at):
                break
            identifiers[at] = IDENTIFIER
    for annotations in (found | identifiers, found):
        if len(candidates) - len(annotations) > 1:
            return annotations
    return {}


def _are_positions(source: Source, columns: list[int], samples: list[int]) -> bool:
    """Say whether the columns called Start and End hold places on a sequence, rather than samples."""
    values = source.sample.values[:, columns]
    values = values[~np.isnan(values).any(axis=1)]
    if not values.size or (values % 1).any():
        return False
    starts, ends = values[:, 0], values[:, -1]
    if len(columns) > 1 and np.mean(ends >= starts) > 0.9 and np.median(ends - starts) < np.median(starts) / 10:
        return True
    return _are_unlike(source, columns, samples) and bool(np.median(ends) < 2 * np.median(starts))


def _are_unlike(source: Source, columns: list[int], samples: list[int]) -> bool:
    """Say whether `columns` hold whole numbers where the samples have fractions, or numbers of quite another size."""
    ours, theirs = (np.abs(source.sample.values[:, each[:_SAMPLES_COMPARED]]) for each in (columns, samples))
    ours, theirs = ours[ours > 0], theirs[theirs > 0]
    if not (len(ours) and len(theirs)):
        return False
    is_alone_whole = not (ours % 1).any() and np.mean(theirs % 1 > 0) > 0.5
    return bool(is_alone_whole or not 1 / 20 < np.median(ours) / np.median(theirs) < 20)


def _stray_warnings(source: Source, samples: list[int]) -> list[str]:
    """Warn of columns that are taken for samples, though their names and their values are unlike those of the rest."""
    names = source.columns.all
    families = Counter(_family(names[at]) for at in samples)
    in_series = [at for at in samples if families[_family(names[at])] > 1]
    if 2 * len(in_series) <= len(samples):
        in_series = [at for at in samples if not _GENE_MEASURE.fullmatch(names[at])]
    outside = [at for at in samples if in_series and not in_series[0] <= at <= in_series[-1]]
    strays = [names[at] for at in outside if _are_unlike(source, [at], in_series)]
    if not strays:
        return []
    return [
        f"--transpose takes {listing(strays, 5)} of {source.name} for samples, though the values are unlike the "
        f"others'. Name the samples to settle this, as in --samples "
        f"{argument(f'{names[in_series[0]]}:{names[in_series[-1]]}')}."
    ]


def _is_annotation(source: Source, position: int) -> bool:
    """Say whether a column's name and values show it to be an identifier, or its values a count of the rows."""
    name, column = source.columns.all[position], source.sample.take_columns([position])
    if name[-1].isdigit() and not name.lower().startswith("unnamed"):
        return False
    # The rows just under the header may hold the samples' codes.
    column = column.from_row(min(_MOST_LABEL_ROWS, column.rows // 3))
    judged = judge_columns([name], column)
    return column.kinds[0] == NUMBER and bool(judged.left_out or judged.by_values_alone)


def _declared_annotations(source: Source) -> tuple[range, int]:
    """Return the columns that a GCT 1.3 file declares to be annotations, and the last line of its rows of annotations.

    Its second line has the numbers of data rows, of samples, of annotation columns and of annotation rows.
    """
    counts = re.fullmatch(r"#1\.3\s+[0-9]+\s+[0-9]+\s+([0-9]+)\s+([0-9]+)\s*", "\n".join(source.preamble))
    if counts is None:
        return range(0), 0
    return range(1, 1 + int(counts[1])), 3 + int(counts[2])


def _family(name: str) -> str:
    """Return what the names in a series share, such as s1 and s12, or Sample_ID_A and Sample_ID_B."""
    return re.sub(r"[0-9]+(?:\.[0-9]+)?|(?<=[ _.-])[A-Za-z]$", "#", name)
