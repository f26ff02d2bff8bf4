"""Rows for a terminal, from a pipe that may never end."""

from collections.abc import Callable, Sequence
from typing import Any

from pca_cli.write.writers.tables import Encoder, TableWriter


class PreviewOrFollow(TableWriter):
    """A preview is shown only at the end. So once the input has paused, each row is printed as it comes instead."""

    def __init__(
        self, preview: TableWriter, has_paused: Callable[[], bool], open_stdout: Callable[[], TableWriter]
    ) -> None:
        self._writer, self._has_paused, self._open_stdout = preview, has_paused, open_stdout
        self._is_following = False

    def start(self, names: Sequence[str]) -> Encoder:
        self._names, self._encode = names, self._writer.start(names)
        return lambda block, number: (block, number)  # it isn't yet known which writer will take the block

    def write(self, encoded: Any, /) -> None:
        if not self._is_following and self._has_paused():
            self._writer, self._is_following = self._open_stdout(), True
            self._encode = self._writer.start(self._names)
        self._writer.write(self._encode(*encoded))

    def finish(self) -> None:
        self._writer.finish()
        self.escaped_formulas = self._writer.escaped_formulas
