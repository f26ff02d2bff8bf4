"""What every command says of its input: how it was read, and what became of each row."""

from collections.abc import Sequence

from pca_cli.errors import PcaError, counted, listing
from pca_cli.output.results import show_ledger
from pca_cli.steps.choice import by_reason
from pca_cli.workflows.session import Session

_MISSING_FATES = {
    "skip": "incomplete, left unscored",
    "drop": "incomplete, dropped",
    "mean": "incomplete, filled with means",
}


def describe_input(session: Session) -> None:
    """Say how the input was read, which is known in full only once it has been."""
    pipeline, say = session.pipeline, session.say
    say.end_progress()
    for place, note in enumerate(pipeline.inputs.notes):
        say.note("" if place else "Read", note)
    for column, form in pipeline.date_formats.items():
        say.note("Dates", f"{column} is read as {form}")
    say.note("Columns", f"{len(pipeline.columns):,} used: {_in_short(pipeline.columns, pipeline.table.all)}")
    if pipeline.choice.left_out:
        say.note("Left out", by_reason(pipeline.choice.left_out))
    for warning in pipeline.warnings:
        say.warn(warning)


def judge_gaps(session: Session, rule: str | None) -> None:
    """Incomplete rows are passed over in silence only when the user has said what to do with them."""
    ledger = session.pipeline.ledger
    if rule is None and ledger.incomplete:
        worst = ledger.worst_columns(session.pipeline.columns)
        if ledger.incomplete * 2 > ledger.rows:
            raise PcaError(
                f"Only {ledger.rows - ledger.incomplete:,} of {counted(ledger.rows, 'row')} are complete. "
                f"The columns with most missing: {worst}.\n"
                + ("Choose" if session.options.get("model") else "Leave such columns out with --exclude, or choose")
                + " --missing skip, drop or mean."
            )
        session.say.warn(
            f"{ledger.incomplete:,} of {ledger.rows:,} rows are incomplete, and get no scores. The columns "
            f"with most missing: {worst}. Choose what happens to them with --missing."
        )


def account_for_rows(session: Session, rule: str | None, *more: tuple[str, int]) -> list[tuple[str, int]]:
    ledger = session.pipeline.ledger
    gaps = [(_MISSING_FATES.get(rule or "skip", "incomplete"), ledger.incomplete)] if ledger.incomplete else []
    entries = [*ledger.entries(), *gaps, *more]
    if session.tables:
        entries.append(("written" if session.preview is None else "in the result", session.written))
    show_ledger(session.say, entries)
    return entries


def _in_short(names: Sequence[str], table: Sequence[str]) -> str:
    """Every name or, when they are many, each run of neighbours as first:last."""
    if len(names) <= 30:
        return listing(names, 30)
    position = {name: at for at, name in enumerate(table)}
    starts = [at for at in range(len(names)) if at == 0 or position[names[at]] != position[names[at - 1]] + 1]
    runs = zip(starts, [*starts[1:], len(names)], strict=True)
    return listing([names[start] + f":{names[stop - 1]}" * (stop - start > 1) for start, stop in runs], 200)
