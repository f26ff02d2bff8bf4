"""Where a block may end: after a whole record, and before any rows whose meaning depends on what follows them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pca_cli.read.formats.text.records import LINE_END, Records, last_record_end, scan
from pca_cli.read.formats.text.stream import Text, record_too_long
from pca_cli.table import sizes

_FIRST_WINDOW = 1 << 12


class Cutter(NamedTuple):
    sep: str
    quote: str | None
    header: bytes = b""  # with any skipped lines below it, in the text's encoding, and with LF for each line end
    holds_empty_rows: bool = False  # They count only if data follows them.
    footer_rows: int = 0  # at most
    count_footer_rows: Callable[[Records], int] | None = None

    def cut(self, text: Text) -> int:
        end = last_record_end(text.data, text.size, self.sep, self.quote)
        if text.size - end > sizes.MAX_RECORD_BYTES:
            raise record_too_long(text.name, text.line_at(end))
        if text.is_last and end < text.size:
            return text.size  # an unclosed quote, which the block's loader will report
        is_final = text.is_last or text.is_paused
        holds_empty_rows = self.holds_empty_rows and not is_final
        if self.footer_rows or holds_empty_rows:
            start, records = self._last_records(text, end)
            rows = np.flatnonzero(~records.blank).tolist()
            held = min(self.footer_rows, len(rows))
            if held and is_final and self.count_footer_rows:
                last = text._replace(size=end).as_utf8(start + records.start(rows[-held]))
                held = self.count_footer_rows(scan(last, self.sep, self.quote))
            if holds_empty_rows:
                end = start + records.start(rows[-held - 1] + 1 if len(rows) > held else 0)
            elif held:
                end = start + records.start(rows[-held])
        return end if text.is_last else self._before_partial_header(text, end)

    def _last_records(self, text: Text, end: int) -> tuple[int, Records]:
        """Return where the last records start, and enough of them to hold the footer and one more row."""
        window = _FIRST_WINDOW
        while True:
            start = last_record_end(text.data, max(0, end - window), self.sep, self.quote)
            records = scan(text.data[start:end], self.sep, self.quote)
            if not start or np.count_nonzero(~records.blank) > self.footer_rows:
                return start, records
            window *= 4

    def _before_partial_header(self, text: Text, end: int) -> int:
        """Move a cut so that a repeated header stays in one block with its line of units."""
        names, _, below = self.header.partition(b"\n")
        start = text.data.rfind(names, max(0, end - 2 * len(self.header)), end) if below else -1
        if start >= 0 and self.header.startswith(LINE_END.sub(b"\n", text.data[start:end])):
            return last_record_end(text.data, start + 1, self.sep, self.quote)
        return end
