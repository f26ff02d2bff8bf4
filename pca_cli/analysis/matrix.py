"""--matrix: fitting a correlation or covariance matrix, which has no rows to score."""

import math
import os
from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np

from pca_cli.analysis.account import Account, note_all
from pca_cli.analysis.analyses.order import ANALYSES
from pca_cli.analysis.analyses.points import Points
from pca_cli.analysis.components import chosen_axes
from pca_cli.analysis.fit import fit_moments
from pca_cli.analysis.journal import Journal
from pca_cli.analysis.model_loading import model_from
from pca_cli.analysis.result import Result
from pca_cli.analysis.run import Wanted, open_run
from pca_cli.analysis.signs import with_chosen_signs
from pca_cli.arrays import Floats
from pca_cli.core.moments import Moments
from pca_cli.engine.dataset import Dataset
from pca_cli.errors import PcaError, UsageError
from pca_cli.options import Detected, Options, ReadOptions
from pca_cli.read.grid import read_grid
from pca_cli.read.matrix import as_frame, read_matrix
from pca_cli.read.sources import Input
from pca_cli.recipe.reader import Reading
from pca_cli.recipe.recipe import Recipe
from pca_cli.recipe.steps.missing import Missing, RowCounts
from pca_cli.recipe.steps.select import Select
from pca_cli.table.columns import Columns
from pca_cli.table.names import Names
from pca_cli.wording import counted, listing

# Every other option of `reduce` needs rows.
_MATRIX_OPTIONS = (
    "encoding sep quote decimal thousands skip_rows header skip_footer na sheet cols exclude k variance scale "
    "convention rotate matrix positive align recipe prefix precision out_decimal out_sep keep_formulas tables loadings "
    "summary save_model report plots plot plot_format axes title plot_size bare jobs quiet"
)


def _refuse_what_needs_rows(options: Options) -> None:
    for group in options:
        for each in group.declared():
            if each.name in group.given() and each.name not in _MATRIX_OPTIONS.split():
                fix = "Save the results with --loadings, --tables or --report." if each.name == "output" else ""
                raise UsageError(f"{each.flags[0]} needs rows, and --matrix has none.\n{fix or 'Leave it out.'}")


def analyse_matrix(inputs: Sequence[Input], options: Options, wanted: Wanted, journal: Journal) -> Result:
    """Read and fit the matrix, and conclude the analyses that need no rows."""
    _refuse_what_needs_rows(options)
    if options.fit.k == "cv":
        raise UsageError("-k cv needs rows, and --matrix has none.\nUse -k auto.")
    if len(inputs) > 1:
        raise UsageError("--matrix reads one file.\nFit each matrix by itself, and use pca compare on the models.")
    cases = options.fit.matrix or 0
    with ExitStack() as files:
        grid = read_grid(inputs[0], options.read, files)
    matrix = read_matrix(grid, options.read)
    note_all(journal, "Read", matrix.notes)
    for warning in matrix.warnings:
        journal.warn(warning)

    with open_run([as_frame(matrix)], Reading(ReadOptions()), options, wanted, journal) as run:
        names = Names(matrix.names, grid.name)
        excluded = names.select(options.columns.exclude, "--exclude")
        fitted = [name for name in names.select(options.columns.cols or ["*"], "--cols") if name not in excluded]
        positions = names.positions(fitted, "")
        covariances = matrix.values[np.ix_(positions, positions)]
        _require_enough(cases, len(fitted))
        journal.note("Columns", f"{len(fitted):,} used: {listing(fitted, 30)}")
        _warn_if_impossible(journal, covariances)
        recipe = Recipe(ReadOptions(), Detected(), (Select(fitted, positions), Missing()))
        run.ledger.add(0, [RowCounts(rows=cases)])  # so that the table of columns counts the cases
        no_rows = Dataset.of_blocks(run.reader.engine, Columns(names, fitted), [])
        prepared = fit_moments(run, recipe, no_rows, _moments(covariances, cases))
        prepared = with_chosen_signs(prepared, None if options.signs.align is None else model_from(options.signs.align))
        chosen_axes(options.plots, prepared.model.fit.k)
        planned = (kind.plan(prepared) for kind in ANALYSES if not kind.needs_rows)
        conclusions = [analysis.conclude(None, prepared) for analysis in planned if analysis is not None]
    steps = [name for name in ("matrix", "rotate") if getattr(options.fit, name)]
    account = Account(
        name=os.path.basename(grid.name),
        notes=journal.notes,
        warnings=journal.warnings,
        entries=[("cases behind the matrix, which has no scores", cases)],
        summary={"rows": {"fitted": cases, "written": 0}, "steps": steps},
    )
    return Result.of(prepared, account, [*conclusions, _no_points(prepared.model.fit.k)])


def _no_points(k: int) -> Points:
    pairs = np.empty((0, 2))
    return Points(0, np.empty(0, np.int64), np.empty((0, k)), np.empty(0), None, pairs, pairs, pairs)


def _require_enough(cases: int, variables: int) -> None:
    if not variables:
        raise PcaError("--exclude leaves no column to fit.")
    if cases <= variables:
        raise PcaError(
            f"--matrix {cases} is too few cases for {counted(variables, 'variable')}.\n"
            "Give the number of cases that the matrix was computed from, or choose fewer variables with --cols."
        )


def _warn_if_impossible(journal: Journal, covariances: Floats) -> None:
    deviations = np.sqrt(covariances.diagonal())
    if (least := np.linalg.eigvalsh(covariances / deviations / deviations[:, None])[0]) < -1e-6:
        journal.warn(
            f"No set of complete cases has these correlations: their smallest eigenvalue is {least:.2g}, and is given "
            "as 0, so the shares add up to over 100%. Rounding, pairwise deletion or a mistyped entry can cause this."
        )


def _moments(covariances: Floats, cases: int) -> Moments:
    """Return the moments of so many cases with these covariances, and with means of 0."""
    products, zeros = covariances * (cases - 1), np.zeros(len(covariances))
    counts = np.full(len(covariances), float(cases))
    return Moments(cases, 0, float(cases), math.sqrt(cases), counts, zeros, zeros, products.diagonal().copy(), products)
