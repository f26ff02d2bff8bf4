"""Reading a correlation or covariance matrix as papers and programs print it: whole, or one triangle."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.arrays import Floats, Indices, Mask
from pca_cli.errors import PcaError
from pca_cli.options import ReadOptions
from pca_cli.read.grid import Grid
from pca_cli.table.names import fold, unique
from pca_cli.table.sample import Sample
from pca_cli.values.numbers import NumberFormat, to_numbers
from pca_cli.wording import counted, listing, quoted

_STARRED = r"^([-+−–]?[0-9.,]+) ?[*†]+$"  # for significance
_IN_PLACE_OF_ONE = r"^(?:[-–—]+|\(0?[.,][0-9]+\))$"  # on the diagonal: a dash, or a scale's reliability
_DEVIATIONS = r"(?i)s\.?d\.?|std\.? ?(?:dev(?:iation)?\.?)?|standard deviations?"
_STATISTICS = rf"{_DEVIATIONS}|n|m|means?"
_ROUNDING = 1e-4  # of a correlation


class Matrix(NamedTuple):
    names: list[str]
    values: Floats  # (p, p), symmetric
    notes: list[str]
    warnings: list[str]


class _Cells(NamedTuple):
    """A grid, with each cell read as a number. The arrays are (rows, columns)."""

    grid: Grid
    numbers: Floats  # NaN where there is none
    is_word: Mask
    is_dash: Mask

    @classmethod
    def of(cls, grid: Grid, options: ReadOptions) -> "_Cells":
        texts = grid.cells.str.strip_chars().str.replace(_STARRED, "$1").str.replace(r"^–([0-9.,])", "-$1")
        is_dash = texts.str.contains(_IN_PLACE_OF_ONE)
        texts = texts.set(is_dash, "")
        decimal = options.decimal or Sample.of(texts, grid.width).proven_decimal() or "."
        numbers, words = to_numbers(texts, NumberFormat(decimal, options.thousands, options.na))
        is_word = np.zeros(len(texts), np.bool_)
        is_word[words] = True
        return cls(grid, *(np.reshape(each, (-1, grid.width)) for each in (numbers, is_word, is_dash.to_numpy())))

    def texts(self, rows: Indices | int, columns: Indices | int) -> list[str]:
        places = np.atleast_1d(np.asarray(rows) * self.grid.width + columns)
        return self.grid.cells.gather(places).str.strip_chars().to_list()

    def place(self, row: int, name: str) -> str:
        where = f"{self.grid.unit} {self.grid.lines[row]}" if row >= 0 else "a row that is absent"
        return f"{where}, column {quoted(name)}"


class _Layout(NamedTuple):
    """Where a matrix stands in a grid."""

    rows: Indices
    columns: Indices
    labels: list[str]  # of those rows, if they have any
    header: list[str]  # of those columns, if they have any


def read_matrix(grid: Grid, options: ReadOptions) -> Matrix:
    cells = _Cells.of(grid, options)
    layout, deviations, left_out = _without_statistics(cells, _find_layout(cells, options))
    names, rows, columns = _square(cells, layout)
    is_present = (rows >= 0) & (columns >= 0)
    for row, column in np.argwhere(cells.is_word[rows, columns] & is_present)[:1].tolist():
        text = cells.texts(rows[row, column], columns[row, column])[0]
        raise PcaError(
            f"{grid.name}, {cells.place(rows[row, column], names[column])}: {quoted(text)} is not a number.\n"
            "Fix the cell. If the matrix starts further down, give --skip-rows."
        )
    values, part = _whole(np.where(is_present, cells.numbers[rows, columns], np.nan), cells, rows[:, 0], names)
    diagonal, warnings = values.diagonal(), []
    kind = "correlation" if np.allclose(diagonal, 1, rtol=0, atol=1e-6) else "covariance"
    notes = [f"{grid.name}: {part} {kind} matrix of {counted(len(names), 'variable')}"]
    if kind == "covariance" and diagonal.min() > 0.2 and diagonal.max() < 1:
        warnings.append(
            f"The diagonal of {grid.name} is read as variances. If the matrix holds correlations, and the diagonal "
            "something else, such as reliabilities, empty those cells."
        )
    if left_out:
        notes.append(f"not part of the matrix: {listing(left_out)}")
    if kind == "correlation" and deviations is not None and len(deviations) == len(names) and (deviations > 0).all():
        values = values * np.outer(deviations, deviations)
        notes.append("the standard deviations give the covariances")
    return Matrix(names, values, notes, warnings)


def _find_layout(cells: _Cells, options: ReadOptions) -> _Layout:
    """Tell the header, the row labels and any titles or notes from the cells of the matrix."""
    grid, is_filled = cells.grid, ~np.isnan(cells.numbers) | cells.is_dash
    rows = np.flatnonzero(grid.lines > options.skip_rows) if options.skip_rows else np.arange(len(grid.lines))
    rows = rows[: max(len(rows) - (options.skip_footer or 0), 0)]
    if not len(with_numbers := rows[is_filled[rows].any(axis=1)]):
        raise PcaError(f"{grid.name} has no numbers, so it is no matrix.\nGive its separator with --sep.")
    first, header = int(with_numbers[0]), None
    if options.header is not False:
        above = [row for row in rows[rows < first].tolist() if cells.is_word[row].sum() > 1]
        if _is_header_of_numbers(cells, first, with_numbers[1:]) or ((options.header or grid.has_header) and not above):
            header = first
        elif above:
            header = above[-1]
    body = rows[(rows >= first if header is None else rows > header) & (rows <= with_numbers[-1])]
    # A column of labels may follow one that numbers the rows.
    start = 1 + max(
        (at for at in range(min(2, grid.width)) if cells.is_word[body, at].sum() * 2 > len(body)), default=-1
    )
    if header is not None and not start and not is_filled[header, 0] and _repeats_first_column(cells, header, body):
        start = 1
    columns = np.arange(start, grid.width)
    names = [] if header is None else cells.texts(header, np.arange(grid.width))
    labels = cells.texts(body, start - 1) if start else []
    is_short = start and names and not names[-1] and names[0] == labels[0]  # R leaves the corner cell out
    return _Layout(body, columns, labels, names[: len(columns)] if is_short else names[start:])


def _is_header_of_numbers(cells: _Cells, row: int, below: Indices) -> bool:
    """Say whether a row numbers the columns, or names them by the numbers that label the rows `below`."""
    numbers = cells.numbers[row][~np.isnan(cells.numbers[row])]
    is_counting = 1 < len(numbers) <= len(below) and numbers[0] in (0, 1) and (np.diff(numbers) == 1).all()
    return bool(is_counting) or (np.isnan(cells.numbers[row, 0]) and _repeats_first_column(cells, row, below))


def _repeats_first_column(cells: _Cells, row: int, below: Indices) -> bool:
    return len(below) > 0 and cells.texts(row, np.arange(1, cells.grid.width)) == cells.texts(below, 0)


def _without_statistics(cells: _Cells, layout: _Layout) -> tuple[_Layout, Floats | None, list[str]]:
    """Take out rows or columns such as M, SD and N. Return the rest, any deviations, and the names of those taken."""
    rows, columns, labels, header = layout

    def statistics(ours: list[str], theirs: list[str]) -> list[int]:
        variables = set(map(fold, theirs))  # N may be nitrogen, which then labels both a row and a column
        found = [at for at, name in enumerate(ours) if re.fullmatch(_STATISTICS, name) and fold(name) not in variables]
        return found if theirs else []

    down, across = statistics(labels, header), statistics(header, labels)
    rest = _Layout(
        np.delete(rows, down),
        np.delete(columns, across),
        [name for at, name in enumerate(labels) if at not in down],
        [name for at, name in enumerate(header) if at not in across],
    )
    if np.count_nonzero(rest.header) > len(rest.rows):  # they were variables after all, under a header of numbers
        return layout, None, []
    deviations = [cells.numbers[rows[at], rest.columns] for at in down if re.fullmatch(_DEVIATIONS, labels[at])]
    deviations += [cells.numbers[rest.rows, columns[at]] for at in across if re.fullmatch(_DEVIATIONS, header[at])]
    return rest, next(iter(deviations), None), [*(labels[at] for at in down), *(header[at] for at in across)]


def _square(cells: _Cells, layout: _Layout) -> tuple[list[str], Indices, Indices]:
    """Return the variables' names, and the grid's row and column for each entry of the matrix, or −1 for none."""
    rows, columns, labels, header = layout
    header = [name for name in header if name]
    is_used = (~np.isnan(cells.numbers) | cells.is_dash | cells.is_word)[np.ix_(rows, columns)]
    lengths = (is_used * np.arange(1, len(columns) + 1)).max(axis=1, initial=0)
    if not labels and len(header) == len(rows) + 1 and np.array_equal(lengths, np.arange(1, len(rows) + 1)):
        labels = header[1:]
    names, rows_before, columns_before = _variables(labels, header, len(rows))
    size, width = len(names), columns_before + int(lengths.max(initial=0))
    if size < 2 or not size - 1 <= width <= size:
        raise PcaError(
            f"{cells.grid.name} has {counted(len(rows), 'row')} and {counted(width, 'column')} of numbers, so it is no "
            "square matrix.\nIf it has a row for each case, leave out --matrix. Otherwise delete what isn't the matrix."
        )
    if labels != header and sorted(labels) == sorted(header):
        raise PcaError(
            f"{cells.grid.name} lists the variables in one order down its rows and in another across its header.\n"
            "Put the columns in the order of the rows."
        )
    down, across = np.indices((size, size))
    down, across = down - rows_before, across - columns_before
    if len(rows) > 1 and np.array_equal(lengths, np.arange(len(rows), 0, -1)):
        across -= down  # an upper triangle whose rows all start at the left
    absent = [-1] * size  # which the negative places reach too
    names = unique(re.sub(rf"^{at}[.)]\s+", "", name) or f"c{at}" for at, name in enumerate(names, 1))[0]
    return names, np.append(rows, absent)[down], np.append(columns, absent)[across]


def _variables(labels: list[str], header: list[str], rows: int) -> tuple[list[str], int, int]:
    """Return the names, and how many of the first variables have no row, and no column.

    A triangle without its diagonal often omits the row and the column that would be empty.
    """
    if len(labels) > 1 and len(header) > 1 and labels != header:
        if header[1:] in (labels, labels[:-1]):
            return [header[0], *labels], 1, 0
        if labels[1:] in (header, header[:-1]):
            return [labels[0], *header], 0, 1
        if labels == header[:-1]:
            return header, 0, 0
    return labels or (header if len(header) == rows else [""] * rows), 0, 0


def _whole(values: Floats, cells: _Cells, rows: Indices, names: list[str]) -> tuple[Floats, str]:
    """Fill in a missing triangle or diagonal, and check the entries. Also return which part was given, as a phrase."""

    def refuse(at_fault: Mask, problem: str, fix: str) -> None:
        for row, column in np.argwhere(at_fault)[:1].tolist():
            mirror = f"{cells.place(rows[column], names[row])} has {values[column, row]:g}"
            found = problem.format(value=f"{values[row, column]:g}", mirror=mirror)
            raise PcaError(f"{cells.grid.name}, {cells.place(rows[row], names[column])}: {found}.\n{fix}")

    is_lower = np.tri(len(values), k=-1, dtype=np.bool_)
    has_lower, has_upper = (np.nan_to_num(values[half]).any() for half in (is_lower, is_lower.T))
    is_given, part = is_lower | is_lower.T, "a"
    if has_lower != has_upper:  # some programs write zeros in the other triangle
        is_given, part = (is_lower, "the lower triangle of a") if has_lower else (is_lower.T, "the upper triangle of a")
    refuse(is_given & np.isnan(values), "the entry is missing", "Fill it in, or delete that variable's row and column.")

    is_diagonal = np.eye(len(values), dtype=np.bool_)
    if not np.nan_to_num(values.diagonal()).any():
        values[is_diagonal] = 1
    fix = "Give every variable's variance there or, for correlations, leave the whole diagonal empty."
    refuse(is_diagonal & np.isnan(values), "the diagonal has no entry", fix)
    refuse(is_diagonal & (values <= 0), "{value} is on the diagonal, and is no variance", fix)
    bounds = np.outer(np.sqrt(values.diagonal()), np.sqrt(values.diagonal()))
    refuse(
        is_given & is_given.T & (np.abs(values - values.T) > _ROUNDING * bounds),
        "the matrix isn't symmetric: this is {value}, but {mirror}",
        "Correct the wrong one. If the triangles describe two groups, empty one triangle.",
    )
    refuse(
        is_given & (np.abs(values) > (1 + _ROUNDING) * bounds),
        "{value} would mean a correlation beyond 1",
        "Fix the cell. If the file has a row for each case, leave out --matrix.",
    )
    values = np.where(is_given | is_diagonal, values, values.T)
    return (values + values.T) / 2, part


def as_frame(matrix: Matrix) -> pl.DataFrame:
    return pl.DataFrame(matrix.values, matrix.names, orient="row")
