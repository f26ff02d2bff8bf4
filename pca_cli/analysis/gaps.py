"""Warning of the rows that gaps leave without a score, and saying what would help."""

import numpy as np

from pca_cli.analysis.run import Run
from pca_cli.errors import PcaError
from pca_cli.recipe.steps.log import UndefinedLogs
from pca_cli.recipe.steps.missing import Missing, cell_names
from pca_cli.recipe.steps.row_norm import UndefinedNorms
from pca_cli.table.columns import Columns
from pca_cli.wording import counted, either, printable


def worst_columns(run: Run, columns: Columns) -> str:
    """List the three columns that have most gaps, with their counts."""
    gaps, names = run.row_counts.gaps_by_column(columns), cell_names(columns)
    worst = np.argsort(-gaps, kind="stable")[:3].tolist()
    return ", ".join(f"{printable(names[at], 60)} ({gaps[at]:,})" for at in worst if gaps[at])


def judge_gaps(run: Run, missing: Missing, columns: Columns) -> None:
    """Warn of the rows that get no score, or stop if most do and the user hasn't said what to do with gaps."""
    rows, incomplete, unscored = run.row_counts.rows, run.row_counts.incomplete, run.row_counts.unscored
    if missing.fills_gaps and unscored:
        cause = "have no numbers, or lost them all to a gap in a step that needs whole rows"
        run.journal.warn(f"{unscored:,} of {rows:,} rows {cause}, and get no scores.")
    if missing.rule is not None or not incomplete:
        return
    worst = f"The columns with most missing: {worst_columns(run, columns)}."
    can_fill = run.row_counts.unfillable * 2 <= incomplete
    if incomplete * 2 > rows:
        complete = rows - incomplete - run.earliest_rows
        is_fitting = run.is_training
        fixes = _ways_to_fewer_gaps(run, columns, can_fill)
        if can_fill:
            fixes.append("fill the gaps with --missing impute or mean")
        if is_fitting:
            fixes.append("name columns to leave out with --exclude")
        if complete >= 2 or not is_fitting:
            fixes.append("use only the complete rows with --missing skip or drop")
        raise PcaError(f"Only {complete:,} of {counted(rows, 'row')} are complete. {worst}\n{either(*fixes)}")
    fixes = ["choose what happens to them with --missing"]
    if not can_fill:
        fixes = [*_ways_to_fewer_gaps(run, columns, can_fill), "accept that with --missing skip or drop"]
    run.journal.warn(f"{incomplete:,} of {rows:,} rows are incomplete, and get no scores. {worst} {either(*fixes)}")


def _ways_to_fewer_gaps(run: Run, columns: Columns, can_fill: bool) -> list[str]:
    """List the options that would leave fewer gaps. --max-missing gets a share that is sure to leave most rows."""
    options, ledger, rows = run.options, run.ledger, run.row_counts.rows
    fixes = []
    if options.read.below_limit == "missing" and not can_fill:
        fixes.append("read values below a limit as half of it with --below-limit 0.5")
    if not run.is_training or ledger.total(UndefinedNorms).rows or ledger.total(UndefinedLogs).cells:
        return fixes
    gaps, is_number = run.row_counts.gaps_by_column(columns), ~columns.is_indicator
    # With these options, --max-missing would count the gaps otherwise than they were counted here.
    is_weighted = options.columns.weights or run.reader.source.declares.weights
    is_inexact = options.prepare.diff or options.prepare.top or options.columns.fit_on or is_weighted
    for share in (0,) if is_inexact else (0.5, 0.2, 0.1, 0.05, 0):
        dropped = is_number & (gaps > share * rows)
        if 0 < dropped.sum() <= min(is_number.sum() / 2, len(gaps) - 2) and gaps[~dropped].sum() * 4 <= rows:
            return [*fixes, f"leave out the worst columns with --max-missing {share}"]
    complete = np.count_nonzero(is_number & (gaps == 0))
    if complete >= 2 and gaps[is_number].any() and gaps[~is_number].sum() * 4 <= rows:
        fixes.append(f"keep only the {complete:,} complete columns, of {is_number.sum():,}, with --max-missing 0")
    return fixes
