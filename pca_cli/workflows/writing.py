"""The one loop that turns rows into output, for every command that has any."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from pca_cli.errors import PcaError, listing
from pca_cli.output.writers.tables import OutputBlock
from pca_cli.table.rows import Rows
from pca_cli.workflows.session import Session

Extra = TypeVar("Extra")
RowSource = Callable[[Callable[[Rows, int], Any]], Iterator[Any]]


def require_no_clash(kept: Sequence[str], added: Sequence[str]) -> None:
    if clashes := sorted(set(kept).intersection(added)):
        raise PcaError(
            f"The output would have two columns called {listing(clashes)}.\n"
            "Choose the columns that pass through with --keep, or name the scores otherwise with --prefix."
        )


def write_rows(
    session: Session,
    source: RowSource,
    names: Sequence[str],
    compute: Callable[[Rows, int], tuple[OutputBlock, Extra]],
) -> Iterator[Extra]:
    """Compute and encode each block in parallel, write it in its turn, and yield whatever else was computed."""
    encoders = [table.start(names) for table in session.tables]

    def work(rows: Rows, number: int) -> tuple[int, list[Any], Extra]:
        lines, extra = compute(rows, number)
        return len(lines.numbers), [encode(lines, number) for encode in encoders], extra

    for count, chunks, extra in source(work):
        if count or not session.written:
            for table, chunk in zip(session.tables, chunks, strict=True):
                table.write(chunk)
        session.written += count
        session.say.progress(f"Scored {session.written:,} rows")
        yield extra
    for table in session.tables:
        table.finish()
    session.say.end_progress()
