"""The one loop that turns a dataset into output, for every command that has any."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pca_cli.commands.common.run import Run
from pca_cli.engine.dataset import Dataset
from pca_cli.errors import PcaError
from pca_cli.table.block import Block
from pca_cli.wording import counted, listing
from pca_cli.write.writers.tables import OutputBlock


class Written(NamedTuple):
    rows: int
    totals: dict[str, Any]  # whatever else was computed on the blocks, added up with + in their order


def require_no_clash(run: Run, kept: Sequence[str], added: Sequence[str]) -> None:
    if clashes := sorted(set(kept).intersection(added)):
        has_prefix = run.call.command != "check" and any(name[-1:].isdigit() and name != "T2" for name in clashes)
        fix = "Choose the columns that pass through with --keep"
        if has_prefix:
            fix += ", or rename the scores with --prefix"
        raise PcaError(f"The output would have two columns called {listing(clashes)}.\n{fix}.")


def write_rows(
    run: Run,
    dataset: Dataset,
    names: Sequence[str],
    compute: Callable[[Block], tuple[OutputBlock, dict[str, Any]]],
    after_block: Callable[[dict[str, Any]], None] = lambda gathered: None,
) -> Written:
    """Compute and write the output. Blocks are encoded several at a time, and each is written in its turn.

    `after_block` then sees what was gathered from it, and may take out what isn't to be added up.
    """
    writers, written, totals = run.out.writers, 0, dict[str, Any]()
    encoders = [writer.start(names) for writer in writers]

    def work(block: Block) -> tuple[int, list[Any], dict[str, Any]]:
        output, gathered = compute(block)
        return len(output.numbers), [encode(output, block.number) for encode in encoders], gathered

    for count, encoded, gathered in dataset.map(work):
        if count or not written:
            for writer, each in zip(writers, encoded, strict=True):
                writer.write(each)
        written += count
        after_block(gathered)
        totals |= {name: totals[name] + each if name in totals else each for name, each in gathered.items()}
        run.say.progress(f"Scored {written:,} rows")
    for writer in writers:
        writer.finish()
    run.say.end_progress()
    if escaped := run.out.escaped_formulas:
        run.say.warn(
            f"{counted(escaped, 'kept cell')} got a leading apostrophe, so that a spreadsheet runs no formula. "
            "To write the text as it came, add --keep-formulas."
        )
    return Written(written, totals)
