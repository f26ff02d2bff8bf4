"""The one loop that turns rows into output, for every command that has any."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pca_cli.analysis.run import Run
from pca_cli.engine.stream import Stream
from pca_cli.errors import PcaError
from pca_cli.table.block import Block
from pca_cli.wording import counted, listing, quoted
from pca_cli.write.writers.tables import OutputBlock, TableWriter

Part = TypeVar("Part")


def require_no_clash(kept: Sequence[str], added: Sequence[str], prefixed: Sequence[str] = ()) -> None:
    """Refuse an output with two columns of one name. --prefix would rename the `prefixed` ones."""
    if clashes := sorted(set(kept).intersection(added)):
        fix = "Choose the columns that pass through with --keep"
        if set(clashes).intersection(prefixed):
            fix += ", or rename the scores with --prefix"
        raise PcaError(f"The output would have two columns called {listing(clashes)}.\n{fix}.")


def require_room(run: Run, option: str, column: str) -> None:
    """Refuse an option that adds a column, if the output holds the scores alone."""
    if not run.wanted.kept_columns:
        raise PcaError(
            f"{option} adds the column {column}, and a .npy file holds only the scores.\nWrite a .parquet or .csv file."
        )


def making_way(run: Run, kept: Sequence[str], added: Sequence[str]) -> list[str]:
    """Return the kept columns' names in the output. A column that has the name of an added one is renamed."""
    names = list(kept)
    for at, name in enumerate(kept):
        if name in added:
            while names[at] in kept:
                names[at] += "_input"
            run.journal.warn(f"The input's {quoted(name)} is written as {quoted(names[at])}, beside the new column.")
    return names


def write_rows(
    run: Run,
    rows: Stream,
    writers: Sequence[TableWriter],
    names: Sequence[str],
    compute: Callable[[Block], tuple[OutputBlock, Part]],
    take: Callable[[Part], None] = lambda part: None,
    takes_float32: bool = False,
) -> int:
    """Compute each block's output and hand it to the writers. Return the number of rows that they were given.

    Blocks are computed and encoded several at a time. Each is then written in its turn, and `take` gets the part
    that was computed with it.
    """
    encoders, written = [writer.start(names) for writer in writers], 0

    def work(block: Block) -> tuple[int, list[Any], Part]:
        output, part = compute(block)
        return len(output.numbers), [encode(output, block.number) for encode in encoders], part

    for count, encoded, part in rows.map(work, takes_float32):
        if count or not written:
            for writer, each in zip(writers, encoded, strict=True):
                writer.write(each)
        written += count
        take(part)
        run.progress(f"Scored {written:,} rows")
    for writer in writers:
        writer.finish()
    run.journal.end_progress()
    if escaped := sum(writer.escaped_formulas for writer in writers):
        run.journal.warn(
            f"{counted(escaped, 'kept cell')} got a leading apostrophe, so that a spreadsheet runs no formula. "
            "To write the text as it came, add --keep-formulas."
        )
    return written


def added_up(total: Any, part: Any) -> Any:
    """Add a block's part to a total. Either may be None, which adds nothing."""
    if total is None or part is None:
        return part if total is None else total
    return total + part
