"""Several inputs as one table. Each has its own layout, and is opened only when its turn comes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

from pca_cli.errors import PcaError, UsageError, counted, listing, quoted
from pca_cli.options import Detected, JoinOptions, ReadOptions
from pca_cli.read.extended import with_constant
from pca_cli.read.sources import Input, open_source
from pca_cli.read.text.stream import display_name
from pca_cli.read.vectors import with_vectors
from pca_cli.table.blocks import BlockLoader, ColumnRequest, Runner, Source
from pca_cli.table.names import Names
from pca_cli.table.sample import EMPTY

_NO_JOIN = JoinOptions()
_FILES_DESCRIBED, _KINDS_DESCRIBED = 3, 6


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
        if read.samples and not read.transpose:
            raise UsageError("--samples needs --transpose.\nTo choose the columns to fit, use --cols.")
        if join.on is not None and join.metadata is None:
            raise UsageError("--on needs --metadata, to say which table to join.")
        self._given, self._read, self._live = given, read, live
        self._notes: list[tuple[str, list[str]]] = []  # by file; a source adds to its own as it is read
        self._warnings: list[tuple[str, list[str]]] = []
        self.unused_exclude = tuple(exclude)  # the terms that named no column of a file before --transpose
        self._not_samples = detected.not_samples
        self._transposed: list[Source] = []
        if read.transpose:
            from pca_cli.read.transpose.files import transpose_all

            transposed = transpose_all(given, self._open_plain, read, detected, exclude, runner)
            self._transposed, self.unused_exclude, self._not_samples = transposed

        self._first_file = self._transposed[0] if self._transposed else self._open_plain(given[0], detected, files)
        while not self._first_file.sample.rows and self.are_several:  # it shows nothing of its columns
            self._notes.append((self._first_file.name, [f"{self._first_file.name} has no rows"]))
            self._given = self._given[1:]
            self._first_file = self._open_plain(self._given[0], detected, files)
        self.first = self._described(self._first_file, self._given[0])
        self._join = None
        if join.metadata is not None:
            from pca_cli.read.join import Join

            self._join = Join(join, read, self.first)
            self.first = self._join.applied_to(self.first)
        self.joined = [] if self._join is None else self._join.names  # the columns that --metadata adds

    @property
    def are_several(self) -> bool:
        return len(self._given) > 1

    @property
    def notes(self) -> list[str]:
        return [*_briefly(self._notes), *([] if self._join is None else self._join.notes)]

    @property
    def warnings(self) -> list[str]:
        return [*_briefly(self._warnings), *([] if self._join is None else self._join.warnings)]

    @property
    def detected(self) -> Detected:
        """What a model saves. It is final once the input has been read."""
        return self.first.detected.replace(not_samples=self._not_samples)

    def loaders(
        self, request_for: Callable[[Names], ColumnRequest], cluster: Runner | None
    ) -> Iterator[tuple[BlockLoader, int]]:
        """Each block's loader, with the number of its input."""
        first_request = request_for(self.first.columns)
        for number, given in enumerate(self._given):
            with ExitStack() as files:
                source = self._open_later(number, files) if number else self.first
                request = first_request if source.columns.all == self.first.columns.all else request_for(source.columns)
                self._require_same_vectors(source, request)
                loaders = source.loaders(request) if cluster is None else _remote(source, str(given), request, cluster)
                if self.first.assumes_points and source.detected.decimal == ",":
                    raise PcaError(
                        f"{source.name} has decimal commas, so cells like 1.234 in {self.first.name} could be "
                        "thousands.\nSay which mark is meant, with --decimal."
                    )
                yield from ((loader, number) for loader in loaders)

    def _require_same_vectors(self, source: Source, request: ColumnRequest) -> None:
        for name, expected in self.first.vectors.items():
            found = source.vectors.get(name, range(0))
            is_longer = len(found) > len(expected) and any(position in found for position in request.numbers)
            if is_longer or (name in request.vectors and not found):
                raise PcaError(
                    f"{source.name} has {f'vectors of {len(found):,} numbers' if found else 'no vectors'} in "
                    f"{quoted(name)}, but {self.first.name} has vectors of {len(expected):,}.\n"
                    "Each file needs the columns of the first."
                )

    def _open_plain(self, given: Input, detected: Detected, files: ExitStack) -> Source:
        return with_vectors(open_source(given, self._read, detected, files, live=self._live))

    def _open_later(self, number: int, files: ExitStack) -> Source:
        if self._transposed:
            source = self._transposed[number]
        else:
            source = self._open_plain(self._given[number], self.first.detected, files)
        first = self._first_file
        if source.columns.all != first.columns.all:
            kinds = zip(source.columns.all, source.sample.kinds, strict=True)
            if extra := [name for name, kind in kinds if kind != EMPTY and first.columns.find(name) is None]:
                source.warnings.append(
                    f"{source.name} has columns that the first file lacks, which went unused: {listing(extra)}."
                )
            # A separator at the end of the first file's lines makes a column that the others need not have.
            unused = (first.columns.all[at] for at in sorted(first.nameless) if first.sample.kinds[at] == EMPTY)
            if absent := [name for name in unused if source.columns.find(name) is None]:
                source = with_constant(source, absent, None)
        source = self._described(source, self._given[number])
        return source if self._join is None else self._join.applied_to(source)

    def _described(self, source: Source, given: Input) -> Source:
        """Take note of how the source was read, and give it the --file-column."""
        self._notes.append((source.name, source.notes))
        self._warnings.append((source.name, source.warnings))
        if (column := self._read.file_column) is None:
            return source
        if not column.strip() or source.columns.find(column) is not None:
            raise PcaError(
                f"--file-column {quoted(column)}: give a name that no column of {source.name} has, such as source_file."
            )
        return with_constant(source, [column.strip()], display_name(given) if isinstance(given, str) else source.name)


def _briefly(by_file: list[tuple[str, list[str]]]) -> list[str]:
    """Of many files, those that were read alike are described once."""
    by_file = [(name, lines) for name, lines in by_file if lines]
    if len(by_file) <= _FILES_DESCRIBED:
        return [line for _, lines in by_file for line in lines]
    kinds: dict[str, list[tuple[str, list[str]]]] = {}
    for name, lines in by_file:
        kinds.setdefault("\n".join(lines).replace(name, ""), []).append((name, lines))
    alike, brief = list(kinds.values()), []
    for (_, lines), *others in alike[:_KINDS_DESCRIBED]:
        brief += lines
        if others:
            brief.append(f"the same for {counted(len(others), 'more file')}: {listing([n for n, _ in others], 3)}")
    if rest := sum(map(len, alike[_KINDS_DESCRIBED:])):
        brief.append(f"and {counted(rest, 'more file')}; pca peek describes any one of them")
    return brief


def _remote(source: Any, path: str, request: ColumnRequest, cluster: Any) -> Iterator[BlockLoader]:
    if hasattr(source, "remote_loaders"):
        return iter(source.remote_loaders(path, request, cluster))
    return iter(cluster.parts(path, source, request))
