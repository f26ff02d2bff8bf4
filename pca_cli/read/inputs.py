"""Several inputs as one table. Each has its own layout, and is opened only when its turn comes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

from pca_cli.errors import PcaError, listing
from pca_cli.options import Detected, JoinOptions, ReadOptions
from pca_cli.read.sources import Input, open_source
from pca_cli.table.blocks import BlockLoader, ColumnRequest, Runner, Source
from pca_cli.table.names import Names
from pca_cli.table.sample import EMPTY

_NO_JOIN = JoinOptions()


class Inputs:
    def __init__(
        self,
        given: Sequence[Input],
        read: ReadOptions,
        detected: Detected,
        files: ExitStack,
        runner: Runner,
        *,
        join: JoinOptions = _NO_JOIN,
        exclude: Sequence[str] = (),
        live: bool = False,
    ) -> None:
        self._given, self._read, self._runner, self._live = given, read, runner, live
        self._notes: list[list[str]] = []
        self._warnings: list[list[str]] = []
        self.joined: list[str] = []  # the names of the columns that --metadata adds
        self.unused_exclude = tuple(exclude)  # the terms that named no column of a file before --transpose
        self.first = self._open(given[0], detected, files)
        while not self.first.sample.rows and self.are_several:  # a file without rows shows nothing of its columns
            self.first.notes.append(f"{self.first.name} has no rows")
            self._given = self._given[1:]
            self.first = self._open(self._given[0], detected, files)

    @property
    def are_several(self) -> bool:
        return len(self._given) > 1

    @property
    def notes(self) -> list[str]:
        return [note for notes in self._notes for note in notes]

    @property
    def warnings(self) -> list[str]:
        return [warning for warnings in self._warnings for warning in warnings]

    @property
    def detected(self) -> Detected:
        """What a model saves. It is final once the input has been read."""
        return self.first.detected

    def loaders(
        self, request_for: Callable[[Names], ColumnRequest], cluster: Runner | None
    ) -> Iterator[tuple[BlockLoader, int]]:
        """Each block's loader, with the number of its input."""
        for number, given in enumerate(self._given):
            with ExitStack() as files:
                source = self._open_later(given, files) if number else self.first
                request = request_for(source.columns)
                loaders = source.loaders(request) if cluster is None else _remote(source, str(given), request, cluster)
                if self.first.assumes_points and source.detected.decimal == ",":
                    raise PcaError(
                        f"{source.name} has decimal commas, so cells like 1.234 in {self.first.name} could be "
                        "thousands.\nSay which mark is meant, with --decimal."
                    )
                yield from ((loader, number) for loader in loaders)

    def _open(self, given: Input, detected: Detected, files: ExitStack) -> Source:
        source = open_source(given, self._read, detected, files, self._runner)
        self._notes.append(source.notes)
        self._warnings.append(getattr(source, "warnings", []))
        return source

    def _open_later(self, given: Input, files: ExitStack) -> Source:
        source = self._open(given, self.first.detected, files)
        kinds = zip(source.columns.all, source.sample.kinds, strict=True)
        if extra := [name for name, kind in kinds if kind != EMPTY and self.first.columns.find(name) is None]:
            self._warnings.append(
                [f"{source.name} has columns that the first file lacks, which went unused: {listing(extra)}."]
            )
        return source


def _remote(source: Any, path: str, request: ColumnRequest, cluster: Any) -> Iterator[BlockLoader]:
    if hasattr(source, "remote_loaders"):
        return iter(source.remote_loaders(path, request, cluster))
    return iter(cluster.parts(path, source, request))
