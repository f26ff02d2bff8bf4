"""Giving each column of the shaped table its role: fitted, supplementary, weight, key, time or kept."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Self

import msgspec
import numpy as np

from pca_cli.errors import PcaError, listing, quoted
from pca_cli.expr.terms import CLOCK
from pca_cli.options import ColumnOptions, PlotOptions
from pca_cli.steps.choose import JOINED, Choice, nameless_columns
from pca_cli.steps.query import Loaded, OpenTable
from pca_cli.steps.step import Step
from pca_cli.steps.time_column import first_time_column, time_column
from pca_cli.table.dataset import Columns, Dataset, TimeColumn
from pca_cli.table.identifiers import DATES
from pca_cli.table.names import Names
from pca_cli.table.sample import NUMBER, TEXT, Form

_MOST_CLASSES = 16  # a label with more numbers than this is an amount


class PassThrough(NamedTuple):
    """What a command needs besides the fitted columns."""

    keep: Sequence[str] | None = ()  # as --keep gives them; None keeps nothing at all
    plots: PlotOptions = PlotOptions()
    draws: bool = False
    names_rows: bool = False  # by their keys and their time
    reads_time: bool = False  # as --diff does
    finds_time: bool = False  # even if no row's time will be read, so that a model can save the column's name
    interprets: bool = False  # with the supplementary columns
    is_fitting: bool = False  # so that --weights and --fit-on apply

    @property
    def named(self) -> list[str]:
        """The columns that are asked for by name."""
        shown = [name for name in (self.plots.color, self.plots.shape, self.plots.annotate) if name is not None]
        return [*shown, *(each for each in self.keep or () if each not in ("all", "none"))]


class Vector(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A run of fitted columns that the input held as one column of vectors."""

    name: str
    start: int
    stop: int


class Select(Step, frozen=True, tag="select"):
    """Its names are exact, and are never read as ranges, positions or patterns."""

    fitted: Sequence[str]
    positions: Sequence[int]  # where each fitted column, then each categorical one, stood in the shaped table
    categorical: Sequence[str] = ()
    label: str | None = None
    supplementary: Sequence[str] = ()
    time: str | None = None
    weights: str | None = None
    fit_on: str | None = None
    vectors: Sequence[Vector] = ()
    single_precision: bool = False  # every fitted column held 32-bit floats

    @classmethod
    def of(cls, table: OpenTable, choice: Choice, given: ColumnOptions) -> Self:
        names, source = table.names, table.source

        def one(name: str | None, option: str) -> str | None:
            return None if name is None else names.spelling(name, option)

        categorical = names.select(given.categorical, "--categorical")
        supplementary = names.select(given.supplementary, "--supplementary")
        label = one(given.label, "--label")
        if both := [name for name in categorical if name in supplementary]:
            raise PcaError(f"--categorical and --supplementary both name {listing(both)}.\nTake it out of one.")
        positions = names.positions([*choice.fitted, *categorical], "")
        return cls(
            choice.fitted,
            positions,
            categorical,
            label,
            supplementary,
            one(given.time, "--time"),
            one(given.weights, "--weights"),
            given.fit_on,
            _vectors(table, positions[: len(choice.fitted)]),
            source.single_precision.issuperset(positions) and not table.compiler.derived.keys() & set(choice.fitted),
        )

    def open(self, table: OpenTable, choice: Choice, passing: PassThrough, hidden: Collection[str] = ()) -> Dataset:
        """`choice.fitted` has this step's columns as the table spells them. `hidden` ones aren't kept by default."""
        names, plots, nameless = table.names, passing.plots, nameless_columns(table)
        categorical = as_spelled(names, self.categorical)
        label = None if self.label is None else names.find_spelling(self.label)  # new rows need not have a class
        kept = _kept(names, choice, passing.keep, {*choice.fitted, *categorical, *nameless, *hidden})
        kept = _with_whole_vectors(table, kept)
        self._require_vector_lengths(table)
        color, shape, annotate = (
            None if name is None else names.spelling(name, option)
            for name, option in ((plots.color, "--color"), (plots.shape, "--shape"), (plots.annotate, "--annotate"))
        )
        time = self._time(table, choice) if passing.names_rows or passing.reads_time or passing.finds_time else None
        keys = choice.keys or (_naming_columns(table, choice, label, time) if passing.names_rows else [])

        joined = [name for name, reason in choice.left_out.items() if reason == JOINED]
        described = [*self.supplementary, *([label] if label and label not in categorical else []), *joined]
        described = list(dict.fromkeys(described)) if passing.interprets else []
        amounts = [name for name in described if _holds_amounts(table, name, name == label, name in self.supplementary)]
        shown = [name for name in (color or label, shape) if name is not None and passing.draws]
        shown_amounts = [name for name in shown if table.compiler.term(name, "").kind in (NUMBER, CLOCK)]
        naming = [*keys, *filter(None, [annotate, time and time.name])] if passing.names_rows else []
        naming += [time.name] if time and passing.reads_time else []
        loaded = Loaded(
            values=choice.fitted,
            texts=list(dict.fromkeys([*kept, *naming, *shown_amounts])),
            numbers=amounts,
            levels=list(
                dict.fromkeys(
                    [*categorical, *(name for name in described if name not in amounts)]
                    + [name for name in shown if name not in shown_amounts]
                    + ([label] if label and passing.is_fitting and not passing.interprets else [])
                )
            ),
            weights=self.weights if passing.is_fitting else None,
            fit_on=self.fit_on if passing.is_fitting else None,
            empty=[name for name in choice.empty if names.find_spelling(name) == name],
            nameless=[name for name in nameless if name not in kept],
        )
        left_out = {name: reason for name, reason in choice.left_out.items() if reason != "categorical"}
        columns = Columns(
            names,
            choice.fitted,
            kept,
            keys,
            label,
            categorical,
            described,
            amounts,
            time,
            color,
            shape,
            annotate,
            {},
            left_out,
        )
        return table.scan(loaded, columns._replace(changed=list(table.compiler.derived)))

    def describe(self) -> list[str]:
        weights = [] if self.weights is None else [f"--weights: the rows are weighted by {self.weights}"]
        return weights + ([] if self.fit_on is None else [f"--fit-on: only the rows where {self.fit_on} are fitted"])

    @property
    def summary_names(self) -> list[str]:
        return [name for name in ("weights", "fit_on") if getattr(self, name) is not None]

    def _require_vector_lengths(self, table: OpenTable) -> None:
        """Longer vectors have all the model's columns, but they come from another embedding."""
        for vector in self.vectors:
            if len(found := table.source.vectors.get(vector.name, ())) > vector.stop - vector.start:
                raise PcaError(
                    f"{table.source.name}: the vectors in {quoted(vector.name)} have {len(found):,} numbers, but the "
                    f"model's have {vector.stop - vector.start:,}.\nFit a model to vectors of this length."
                )

    def _time(self, table: OpenTable, choice: Choice) -> TimeColumn | None:
        names, kinds = table.compiler.columns, table.source.sample.kinds
        if self.time is not None and (name := names.find_spelling(self.time)) is not None:
            return time_column(table.compiler, name)
        fitted = {*choice.fitted, *self.categorical}
        dates = {name for name, reason in choice.left_out.items() if reason == DATES} | set(choice.keys)
        candidates = (
            name
            for at, name in enumerate(names.all)
            if name not in fitted and (name in table.compiler.derived or kinds[at] == TEXT or name in dates)
        )
        return first_time_column(table.compiler, candidates, dates)


def as_spelled(names: Names, saved: Sequence[str]) -> list[str]:
    """A model's columns, as a new table spells them."""
    found = [names.all[at] for at in names.positions(saved, "The model")]
    if len(set(found)) < len(found):
        lacking = [name for name, match in zip(saved, found, strict=True) if name != match and found.count(match) > 1]
        raise PcaError(f"The model: {names.table} has no column spelled exactly {listing(lacking)}.")
    return found


def _kept(names: Names, choice: Choice, keep: Sequence[str] | None, unwanted: Collection[str]) -> list[str]:
    if keep is None:
        return []
    if list(keep) in (["all"], ["none"]) and names.find(keep[0]) is None:
        chosen = list(names.all) if keep[0] == "all" else []
    else:
        chosen = names.select(keep, "--keep") if keep else [name for name in names.all if name not in unwanted]
    return list(dict.fromkeys([*choice.keys, *chosen]))


def _with_whole_vectors(table: OpenTable, kept: list[str]) -> list[str]:
    """A vector passes through as the one column that it was, if all its elements are kept."""
    for name, span in table.source.vectors.items():
        elements = [table.source.columns.all[at] for at in span]
        if set(elements) <= set(kept) and name not in table.names.all and not table.compiler.derived.keys() & elements:
            renamed = dict.fromkeys(elements, name)
            kept = list(dict.fromkeys(renamed.get(each, each) for each in kept))
    return kept


def _naming_columns(table: OpenTable, choice: Choice, label: str | None, time: TimeColumn | None) -> list[str]:
    """The row names, or else the first text column in which no value repeats."""
    source, sample = table.source, table.source.sample
    others = {*choice.fitted, label, time and time.name}
    if row_names := [name for at in sorted(source.row_names) if (name := source.columns.all[at]) not in others]:
        return row_names
    for at, name in enumerate(source.columns.all):
        if sample.kinds[at] == TEXT and name not in others and sample.column(at).n_unique() == sample.rows:
            return [name]
    return []


def _holds_amounts(table: OpenTable, name: str, is_label: bool, is_named: bool) -> bool:
    """Whether a supplementary column is related to the components as numbers, rather than as categories."""
    term, source = table.compiler.term(name, "--supplementary"), table.source
    if term.kind not in (NUMBER, CLOCK):
        return False
    if term.column is not None and not is_named:  # a column that the user didn't ask for must not stop the run
        at = source.columns.position(term.column, "")
        if (source.sample.forms[:, at] == Form.TEXT).any() or source.sample.zero_padded[at]:
            return False
    if not is_label:
        return True
    values = term.values(table.compiler.head)
    distinct = np.unique(values[~np.isnan(values)])
    return len(distinct) > _MOST_CLASSES or (len(distinct) * 2 > len(values) and bool((distinct % 1).any()))


def _vectors(table: OpenTable, positions: list[int]) -> list[Vector]:
    found = []
    for name, span in table.source.vectors.items():
        if span[0] in positions and positions[(start := positions.index(span[0])) :][: len(span)] == list(span):
            found.append(Vector(name, start, start + len(span)))
    return found
