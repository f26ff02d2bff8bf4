"""How much is read at a time, and the limits past which input is refused."""

from pca_cli.errors import PcaError

HEAD_BYTES = 1 << 20  # the start of a file, from which its layout is decided
HEAD_ROWS, MOST_HEAD_ROWS = 20, 5_000
BLOCK_BYTES = 4 << 20
CLUSTER_BLOCK_BYTES = 32 << 20  # a task must outweigh the cost of scheduling it
MANY_COLUMNS = 500  # past this, the sample and the products take so much memory that less is left for blocks
SPILL_MEMORY_BYTES = 4 << 20  # rows beyond these go to a temporary file

MAX_RECORD_BYTES = 64 << 20
MAX_COLUMNS = 1_000_000
MAX_EXPRESSION_LENGTH = 10_000
MAX_EXPRESSION_DEPTH = 100
MAX_WORKBOOK_BYTES = 2 << 30


def refuse_many_columns(count: int, table: str) -> None:
    if count > MAX_COLUMNS:
        raise PcaError(f"{table} has {count:,} columns, over the limit of {MAX_COLUMNS:,}.")


def text_block_bytes(cells_per_byte: float, columns: int) -> int:
    """Return the size of a block of text. Short cells grow when they are read, so fewer bytes of them make a block."""
    room = 1.5 * BLOCK_BYTES if columns > MANY_COLUMNS else 2.5 * BLOCK_BYTES
    return max(1, min(2 * BLOCK_BYTES, int(room / (1 + 6 * min(cells_per_byte, 1)))))


def rows_per_block(columns: int) -> int:
    """Return the size of a block, for tables that are cut by rows and not by bytes."""
    return max(1, BLOCK_BYTES // (8 * max(columns, 1)))


def rows_with_text(rows: int, text_bytes: float) -> int:
    """Return `rows`, or fewer if their text, at so many bytes a row, would overfill a block."""
    return rows if rows * text_bytes <= BLOCK_BYTES else max(1, int(BLOCK_BYTES / text_bytes))


def gains_by_float32(rows: int | None, columns: int) -> bool:
    """Tell whether a table is known to be so large that float32 products would save much time."""
    return (rows or 0) >= 20_000 and columns >= 32


def head_rows(columns: int, text_bytes: float = 0) -> int:
    return max(HEAD_ROWS, rows_with_text(min(MOST_HEAD_ROWS, HEAD_BYTES // (8 * max(columns, 1))), text_bytes))
