"""Several inputs as one table. Each has its own layout, and is opened only when its turn comes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

from pca_cli.errors import PcaError, listing
from pca_cli.specs import Learned, ReadSpec
from pca_cli.table.blocks import Part, Source, Wanted
from pca_cli.table.names import Names
from pca_cli.table.pool import Pool
from pca_cli.table.sample import EMPTY
from pca_cli.table.sources import Input, open_source

if TYPE_CHECKING:
    from pca_cli.table.cluster import Cluster


class Inputs:
    def __init__(self, given: Sequence[Input], spec: ReadSpec, learned: Learned, files: ExitStack, pool: Pool) -> None:
        self._given, self._spec, self._pool = given, spec, pool
        self._notes: list[list[str]] = []
        self.warnings: list[str] = []
        self.first = self._open(given[0], learned, files)
        while not self.first.sample.rows and self.are_several:  # a file without rows shows nothing of its columns
            self.first.notes.append(f"{self.first.name} has no rows")
            self._given = self._given[1:]
            self.first = self._open(self._given[0], learned, files)

    @property
    def are_several(self) -> bool:
        return len(self._given) > 1

    @property
    def notes(self) -> list[str]:
        return [note for notes in self._notes for note in notes]

    def parts(self, wanted_of: Callable[[Names], Wanted], cluster: "Cluster | None") -> Iterator[tuple[Part, int]]:
        """Each part, with the number of its input."""
        for number, given in enumerate(self._given):
            with ExitStack() as files:
                source = self._open_later(given, files) if number else self.first
                wanted = wanted_of(source.columns)
                parts = source.parts(wanted) if cluster is None else cluster.parts(str(given), source, wanted)
                if self.first.assumes_points and source.learned.decimal == ",":
                    raise PcaError(
                        f"{source.name} has decimal commas, so cells like 1.234 in {self.first.name} could be "
                        "thousands.\nSay which mark is meant, with --decimal."
                    )
                yield from ((part, number) for part in parts)

    def _open(self, given: Input, learned: Learned, files: ExitStack) -> Source:
        source = open_source(given, self._spec, learned, files, self._pool)
        self._notes.append(source.notes)
        return source

    def _open_later(self, given: Input, files: ExitStack) -> Source:
        source = self._open(given, self.first.learned, files)
        kinds = zip(source.columns.all, source.sample.kinds, strict=True)
        if extra := [name for name, kind in kinds if kind != EMPTY and self.first.columns.find(name) is None]:
            self.warnings.append(
                f"{source.name} has columns that the first file lacks, which went unused: {listing(extra)}."
            )
        return source
