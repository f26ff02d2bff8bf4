"""Giving each column of the shaped table its role: fitted, supplementary, weight, key, time or kept."""

from collections.abc import Collection, Sequence
from typing import Any, Self

import msgspec

from pca_cli.engine.stream import Stream
from pca_cli.errors import PcaError
from pca_cli.options import ColumnOptions, Options
from pca_cli.recipe.query import OpenTable
from pca_cli.recipe.selection.choose import JOINED, Choice, nameless_columns, selected
from pca_cli.recipe.selection.roles import (
    PassThrough,
    find_time,
    holds_amounts,
    kept_columns,
    loaded_for,
    naming_columns,
)
from pca_cli.recipe.selection.time_column import FILE_ORDER
from pca_cli.recipe.stage import Stage
from pca_cli.recipe.steps.step import Step
from pca_cli.table.columns import Columns
from pca_cli.table.names import Names
from pca_cli.table.source import Source
from pca_cli.wording import listing, quoted


class Vector(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A run of fitted columns that the input held as one column of vectors."""

    name: str
    start: int
    stop: int


class Select(Step, frozen=True, tag="select"):
    """Gives the columns their roles. Its names are exact, and are never read as ranges, positions or patterns."""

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
    def fit_to(cls, stage: Stage, options: Options) -> tuple[Self | None, Stage]:
        choice, passing = stage.chosen(options), stage.passing
        if options.prepare.diff:
            passing = passing._replace(needs_time=True, orders_rows=True)
        covariates = {
            name: name not in choice.supplementary_categories and holds_amounts(stage.table, name, False, True)
            for name in selected(stage.table, options.prepare.adjust_for, "--adjust-for")
        }
        passing = passing._replace(covariates=covariates)
        step = cls._asked_for(stage.table, choice, options.columns)
        rows = step._load(stage.table, choice, passing, stage.hidden)
        time = rows.columns.time
        # An index of dates is found again, so its name isn't saved: a later frame may use that for an index of text.
        if time is not None and not (time.kind == "date" and time.name in stage.table.source.index_columns):
            step = msgspec.structs.replace(step, time=time.name)
        return step, stage._replace(passing=passing).with_rows(rows)

    def apply_to(self, stage: Stage) -> Stage:
        choice = Choice(self._fitted_in(stage.table), keys=() if stage.choice is None else stage.choice.keys)
        return stage.with_rows(self._load(stage.table, choice, stage.passing, stage.hidden))

    @classmethod
    def _asked_for(cls, table: OpenTable, choice: Choice, given: ColumnOptions) -> Self:
        names, source = table.names, table.source

        categorical = selected(table, given.categorical, "--categorical")
        categorical = [name for name in categorical if name not in choice.supplementary_categories]
        supplementary = selected(table, given.supplementary, "--supplementary")
        label = _spelled(names, given.label, "--label")
        positions = names.positions([*choice.fitted, *categorical], "")
        return cls(
            choice.fitted,
            positions,
            categorical,
            label,
            supplementary,
            FILE_ORDER if given.time == FILE_ORDER else _spelled(names, given.time, "--time"),
            _spelled(names, choice.weights, "--weights"),
            given.fit_on,
            _vectors(table, positions[: len(choice.fitted)]),
            source.single_precision >= set(positions) and not table.compiler.derived.keys() & set(choice.fitted),
        )

    def _load(self, table: OpenTable, choice: Choice, passing: PassThrough, hidden: Collection[str]) -> Stream:
        """Return the table's rows, with the columns that `passing` asks for.

        `choice.fitted` has this step's columns as the table spells them. `hidden` columns aren't kept by default.
        """
        self._require_vector_lengths(table)
        columns = self._columns(table, choice, passing, hidden)
        loaded = loaded_for(table, columns, passing)._replace(
            empty=[name for name in choice.empty if name in table.source.columns.all],
            nameless=[name for name in nameless_columns(table) if name not in columns.kept],
            passes_bad_cells=passing.passes_bad_cells,
        )
        if passing.is_fitting:
            loaded = loaded._replace(weights=self.weights, fit_on=self.fit_on)
        return table.scan(loaded, columns)

    def _fitted_in(self, table: OpenTable) -> list[str]:
        """Find the fitted columns in a new table. An array can stand in for a column of vectors, and the reverse."""
        names, width, vectors = table.names, len(self.fitted), table.source.vectors
        if not self.fitted or names.find(self.fitted[0]) is not None:
            return as_spelled(names, self.fitted)
        _refuse_needless_transposing(table.source, self.fitted)
        is_one_vector = [vector.stop - vector.start for vector in self.vectors] == [width]
        if is_one_vector and _are_nameless(names.all):
            found = list(names.all)
        elif _are_nameless(self.fitted) and len(vectors) == 1:
            found = [names.all[at] for span in vectors.values() for at in span]
        elif is_one_vector and vectors:
            raise PcaError(
                f"The model is for the vectors in {quoted(self.vectors[0].name)}, and {table.source.name} has vectors "
                f"only in {listing(list(vectors))}.\nIf they come from the same embedding, rename that column."
            )
        else:
            return as_spelled(names, self.fitted)
        if len(found) != width:
            raise _other_length(f"{table.source.name}: the vectors", len(found), width)
        return found

    def keywords(self) -> dict[str, Any]:
        roles = ("categorical", "label", "supplementary", "time", "weights", "fit_on")
        return {"cols": self.fitted or self.categorical, **{name: getattr(self, name) for name in roles}}

    def describe(self) -> list[str]:
        lines = []
        if self.weights is not None:
            lines.append(f"--weights: the rows are weighted by {self.weights}")
        if self.fit_on is not None:
            lines.append(f"--fit-on: only the rows where {self.fit_on} are fitted")
        return lines

    @property
    def summary_names(self) -> list[str]:
        return [name for name in ("weights", "fit_on") if getattr(self, name) is not None]

    def _require_vector_lengths(self, table: OpenTable) -> None:
        """Refuse vectors that are longer than the model's. They have all its columns, but from another embedding."""
        for vector in self.vectors:
            if len(found := table.source.vectors.get(vector.name, ())) > vector.stop - vector.start:
                which = f"{table.source.name}: the vectors in {quoted(vector.name)}"
                raise _other_length(which, len(found), vector.stop - vector.start)

    def _columns(self, table: OpenTable, choice: Choice, passing: PassThrough, hidden: Collection[str]) -> Columns:
        names, plots = table.names, passing.plots
        categorical = as_spelled(names, self.categorical)
        label = None if self.label is None else names.find_spelling(self.label)  # new rows need not have a class
        time = None
        if passing.names_rows or passing.needs_time:
            time = find_time(table, choice, self.time, categorical, passing.orders_rows)
        left_out = {name: reason for name, reason in choice.left_out.items() if name not in categorical}
        if time is not None and time.name in left_out:
            left_out[time.name] = "the time"
        supplementary, asked_for = [], set(self.supplementary)
        if passing.interprets:
            joined = [name for name, reason in choice.left_out.items() if reason == JOINED]
            implied = [label, *joined] if label and label not in categorical else joined
            supplementary = list(dict.fromkeys([*self.supplementary, *implied]))
        return Columns(
            table=names,
            fitted=choice.fitted,
            kept=kept_columns(table, choice, passing.keep, {*categorical, *hidden}),
            keys=choice.keys or (naming_columns(table, choice, label, time) if passing.names_rows else []),
            index_levels=[name for name in table.source.index_columns if passing.needs_index and name in names.all],
            label=label,
            categorical=categorical,
            supplementary=supplementary,
            amounts=[
                name
                for name in supplementary
                if name not in choice.supplementary_categories
                and holds_amounts(table, name, name == label, name in asked_for)
            ],
            time=time,
            color=_spelled(names, plots.color, "--color"),
            shape=_spelled(names, plots.shape, "--shape"),
            annotate=_spelled(names, plots.annotate, "--annotate"),
            left_out=left_out,
            changed=list(table.compiler.derived),
        )


def as_spelled(names: Names, saved: Sequence[str]) -> list[str]:
    """Return a model's columns as a new table spells them."""
    found = [names.all[at] for at in names.positions(saved, "The model")]
    if len(set(found)) < len(found):
        lacking = [name for name, match in zip(saved, found, strict=True) if name != match and found.count(match) > 1]
        raise PcaError(f"The model: {names.table} has no column spelled exactly {listing(lacking)}.")
    return found


def _refuse_needless_transposing(source: Source, fitted: Sequence[str]) -> None:
    """Stop if a transposed table has the model's columns as its rows, since the file had them as columns already."""
    if source.sample.options.transpose and source.sample.column(0).is_in(list(fitted)).any():
        raise PcaError(
            f"{source.name} was transposed, but the model's columns, such as {quoted(fitted[0])}, are already its "
            "columns.\nIf it has its samples in rows, give --no-transpose."
        )


def _are_nameless(names: Sequence[str]) -> bool:
    return all(name == f"c{number}" for number, name in enumerate(names, 1))


def _other_length(which: str, found: int, expected: int) -> PcaError:
    return PcaError(
        f"{which} have {found:,} numbers, but the model's have {expected:,}.\nFit a model to vectors of this length."
    )


def _spelled(names: Names, name: str | None, option: str) -> str | None:
    return None if name is None else names.spelling(name, option)


def _vectors(table: OpenTable, positions: list[int]) -> list[Vector]:
    found = []
    for name, span in table.source.vectors.items():
        if span[0] in positions and positions[(start := positions.index(span[0])) :][: len(span)] == list(span):
            found.append(Vector(name, start, start + len(span)))
    return found
