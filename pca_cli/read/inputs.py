"""Several inputs as one table. Each has its own layout, and is opened only when its turn comes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack

from pca_cli.errors import PcaError, listing
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.sources import Input, open_source
from pca_cli.table.blocks import BlockLoader, ColumnRequest, Runner, Source
from pca_cli.table.names import Names
from pca_cli.table.sample import EMPTY

# Makes loaders that a cluster's workers can run, from an input's path, its source and the request.
RemoteLoaders = Callable[[str, Source, ColumnRequest], Iterator[BlockLoader]]


class Inputs:
    def __init__(
        self, given: Sequence[Input], spec: ReadOptions, detected: Detected, files: ExitStack, pool: Runner
    ) -> None:
        self._given, self._spec, self._pool = given, spec, pool
        self._notes: list[list[str]] = []
        self.warnings: list[str] = []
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

    def loaders(
        self, wanted_of: Callable[[Names], ColumnRequest], remote: RemoteLoaders | None
    ) -> Iterator[tuple[BlockLoader, int]]:
        """Each part, with the number of its input."""
        for number, given in enumerate(self._given):
            with ExitStack() as files:
                source = self._open_later(given, files) if number else self.first
                wanted = wanted_of(source.columns)
                parts = source.loaders(wanted) if remote is None else remote(str(given), source, wanted)
                if self.first.assumes_points and source.detected.decimal == ",":
                    raise PcaError(
                        f"{source.name} has decimal commas, so cells like 1.234 in {self.first.name} could be "
                        "thousands.\nSay which mark is meant, with --decimal."
                    )
                yield from ((part, number) for part in parts)

    def _open(self, given: Input, detected: Detected, files: ExitStack) -> Source:
        source = open_source(given, self._spec, detected, files, self._pool)
        self._notes.append(source.notes)
        return source

    def _open_later(self, given: Input, files: ExitStack) -> Source:
        source = self._open(given, self.first.detected, files)
        kinds = zip(source.columns.all, source.sample.kinds, strict=True)
        if extra := [name for name, kind in kinds if kind != EMPTY and self.first.columns.find(name) is None]:
            self.warnings.append(
                f"{source.name} has columns that the first file lacks, which went unused: {listing(extra)}."
            )
        return source
