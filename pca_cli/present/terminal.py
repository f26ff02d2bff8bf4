"""Text for people. On a terminal, rich adds colour and progress. Elsewhere the text is plain."""

import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TextIO

from pca_cli.analysis.journal import Journal
from pca_cli.system import console, pipes
from pca_cli.wording import printable

_PROGRESS_AFTER_SECONDS = 1.0
_ASCII = str.maketrans("█▌▋▊▉×²−", "#####x2-", "▏▎▍") | {ord("…"): "..."}

Span = tuple[str, str]  # text, and its rich style


class Screen:
    """Prints lines and tables to a stream. Users' text is never read as markup, and no line is cut to a width."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream
        self.is_terminal = stream is not None and console.is_terminal(stream)
        self._console: Any = None
        self._has_text = False

    @property
    def console(self) -> Any:
        if self._console is None:
            from rich.console import Console

            self._console = Console(file=self._stream, markup=False, emoji=False, highlight=False)
            if self._console.width < 1:  # from COLUMNS=0, under which rich would print nothing
                self._console.width = 80
        return self._console

    def line(self, *spans: Span | str) -> None:
        if self._stream is None:
            return
        self._has_text = True
        styled = [(span, "") if isinstance(span, str) else span for span in spans]
        styled = [(self._fit_encoding(printable(text)), style) for text, style in styled]
        try:
            if self.is_terminal:
                from rich.text import Text

                self.console.print(Text.assemble(*styled), soft_wrap=True)
            else:
                print("".join(text for text, _ in styled).rstrip(), file=self._stream, flush=True)
        except OSError as error:
            stream, self._stream = self._stream, None
            if stream is sys.stdout and not pipes.is_broken(error):
                raise

    def heading(self, text: str) -> None:
        if self._has_text:
            self.line()
        self.line((text, "bold"))

    def table(
        self, header: Sequence[str], rows: Sequence[Sequence[str]], align: str, styles: Sequence[str] = ()
    ) -> None:
        """Print a table. `align` has < or > for each column, and its last mark repeats. `styles` is for the rows."""
        cells = [[printable(cell) for cell in row] for row in (header, *rows) if row]
        widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
        row_styles = [*(["dim"] if header else []), *(styles or [""] * len(rows))]
        for row, style in zip(cells, row_styles, strict=True):
            padded = []
            for place, (cell, width) in enumerate(zip(row, widths, strict=True)):
                gap = " " * (width - _width(cell))
                padded.append(cell + gap if align[min(place, len(align) - 1)] == "<" else gap + cell)
            self.line(("  " + "  ".join(padded).rstrip(), style))

    def grid(self, names: Sequence[str], rows: Sequence[Sequence[str]], align: str) -> None:
        """Print a table of data. Where it is too wide, columns are left out of the middle; no number is cut."""
        cells = [[printable(cell, 28) for cell in row] for row in (names, *rows)]
        room = (self.console.width if self.is_terminal else 200) - 5
        shown: list[int] = []
        for step in range(len(names)):
            column = step // 2 if step % 2 else len(names) - 1 - step // 2
            room -= max(_width(row[column]) for row in cells) + 2
            if room < 0 and len(shown) > 1:
                break
            shown.append(column)
        shown.sort()
        sides = [align[min(column, len(align) - 1)] for column in shown]
        cells = [[row[column] for column in shown] for row in cells]
        if len(shown) < len(names):
            sides.insert(len(shown) // 2, "<")
            for row in cells:
                row.insert(len(shown) // 2, "…")
        self.table(cells[0], cells[1:], "".join(sides))

    def _fit_encoding(self, text: str) -> str:
        encoding = getattr(self._stream, "encoding", None) or "utf-8"
        if encoding.lower().startswith("utf"):
            return text
        return text.translate(_ASCII).encode(encoding, "backslashreplace").decode(encoding)


class Commentary(Screen, Journal):
    """A journal that also prints each entry on stderr, as it is made."""

    def __init__(self, stream: TextIO | None, quiet: bool = False) -> None:
        Screen.__init__(self, None if quiet else stream)
        Journal.__init__(self)
        self.always = Screen(stream) if quiet else self  # for what -q doesn't silence
        self._started = time.monotonic()
        self._status: Any = None

    @property
    def is_heard(self) -> bool:
        return self._stream is not None

    def note(self, topic: str, text: str) -> None:
        super().note(topic, text)
        lines = [text]
        if self.is_terminal:
            import textwrap

            lines = textwrap.wrap(text, max(40, self.console.width - 9), break_long_words=False, break_on_hyphens=False)
        for place, line in enumerate(lines):
            self.line((f"{'' if place else topic:<9}", "bold"), line)

    def warn(self, text: str) -> None:
        super().warn(text)
        self.alert("warning", text, "yellow")

    def alarm(self, text: str) -> None:
        self.alert("alarm", text)

    def alert(self, kind: str, text: str, colour: str = "red") -> None:
        first, *rest = text.split("\n")
        self.always.line((f"{kind}: ", f"bold {colour}"), first)
        for line in rest:
            self.always.line(line)

    def progress(self, text: str) -> None:
        if self.is_terminal and (elapsed := time.monotonic() - self._started) > _PROGRESS_AFTER_SECONDS:
            from rich.text import Text

            if self._status is None:
                self._status = self.console.status("", spinner="line")
                self._status.start()
                self.console.show_cursor()  # a signal would leave no chance to bring it back
            self._status.update(Text(f"{printable(text)} ({elapsed:.0f} s)"))

    def end_progress(self) -> None:
        if self._status is not None:
            with suppress(OSError):
                self._status.stop()
            self._status = None


def _width(text: str) -> int:
    """Return how many cells of a terminal the text takes."""
    if text.isascii():
        return len(text)
    import unicodedata

    spacing = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(character) in ("W", "F") else 1 for character in spacing)
