"""Several inputs as one table. Each has its own layout, and is opened only when its turn comes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack

from pca_cli.arrays import Indices
from pca_cli.errors import PcaError, UsageError
from pca_cli.options import Detected, JoinOptions, ReadOptions
from pca_cli.read.formats.text.stream import display_name
from pca_cli.read.layout.matrices import refuse_matrix
from pca_cli.read.notes import FEW_FILES, InputNotes
from pca_cli.read.reshape.extended import with_texts
from pca_cli.read.reshape.vectors import with_vectors
from pca_cli.read.small_files import JoinedFiles, SmallFile, read_alike
from pca_cli.read.sources import Input, open_source
from pca_cli.table.names import Names
from pca_cli.table.sample import EMPTY
from pca_cli.table.source import BlockLoader, ColumnRequest, Runner, Source
from pca_cli.wording import listing, quoted

_NO_JOIN = JoinOptions()

Numbered = tuple[BlockLoader, int]  # with the number of the input that it reads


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
        self._given, self._read, self._live, self._saved = given, read, live, detected
        self._notes, self._warnings = InputNotes(), InputNotes()
        self.unused_exclude = tuple(exclude)  # the terms that named no column of a file before --transpose
        self._not_samples = detected.not_samples
        self._transposed: list[Source] = []
        if read.transpose:
            from pca_cli.read.reshape.transpose.files import transpose_all

            transposed = transpose_all(given, self._open_plain, read, detected, exclude, runner)
            self._transposed, self.unused_exclude, self._not_samples = transposed

        self._first_file = self._transposed[0] if self._transposed else self._open_plain(given[0], detected, files)
        while not self._first_file.sample.rows and self.are_several:  # it shows nothing of its columns
            self._notes.add([self._first_file.name], [f"{self._first_file.name} has no rows"])
            self._given = self._given[1:]
            self._first_file = self._open_plain(self._given[0], detected, files)
        self._detected = self._first_file.detected  # The first file's marks are added once its columns are chosen.
        self._words_below_header = dict.fromkeys(self._detected.words_below_header or ())
        self.first = self._with_file_column(self._first_file, [self._file_name(self._first_file, 0)], [0])
        self._join = None
        if join.metadata is not None:
            from pca_cli.read.reshape.join import MetadataJoin

            self._join = MetadataJoin(join, read, self.first)
            self.first = self._join.applied_to(self.first)
        self._take_notes(self._first_file)
        self.joined = [] if self._join is None else self._join.names  # the columns that --metadata adds

    @property
    def are_several(self) -> bool:
        return len(self._given) > 1

    @property
    def _is_array(self) -> bool:
        return self._first_file.is_bare_matrix and not isinstance(self._given[0], str)

    @property
    def _expected(self) -> Detected:
        """What a later file is told of the first. Only a model limits which rows may go from under its header."""
        return self._detected.replace(words_below_header=self._saved.words_below_header)

    @property
    def notes(self) -> list[str]:
        return [*self._notes.lines(), *([] if self._join is None else self._join.notes)]

    @property
    def warnings(self) -> list[str]:
        return [*self._warnings.lines(), *([] if self._join is None else self._join.warnings)]

    @property
    def detected(self) -> Detected:
        """What a model saves. It is final once the input has been read."""
        return self._detected.replace(not_samples=self._not_samples, words_below_header=tuple(self._words_below_header))

    def loaders(self, request_for: Callable[[Names], ColumnRequest], cluster: Runner | None) -> Iterator[Numbered]:
        """Yield the loaders of every input, each with the number of its input."""
        first_request = request_for(self.first.columns)
        if self._saved == Detected() and self._read.skip_footer != 0 and not (self.are_several or self._is_array):
            refuse_matrix(self._first_file)
        first_notation = self.first.notation(first_request)
        self._detected = first_notation.detected

        def loaders_of(source: Source, number: int) -> Iterator[Numbered]:
            request = first_request if source.columns.all == self.first.columns.all else request_for(source.columns)
            self._require_same_vectors(source, request)
            notation = source.notation(request)
            if first_notation.assumes_points and notation.number_format.decimal == ",":
                raise PcaError(
                    f"{source.name} has decimal commas, so cells like 1.234 in {self.first.name} could be "
                    "thousands.\nSay which mark is meant, with --decimal."
                )
            if cluster is None:
                loaders = source.loaders(request)
            else:
                loaders = source.remote_loaders(str(self._given[number]), request, cluster)
            self._notes.extend_last(notation.notes)
            self._warnings.extend_last(notation.warnings)
            self._words_below_header.update(dict.fromkeys(source.detected.words_below_header or ()))
            return ((loader, number) for loader in loaders)

        yield from loaders_of(self.first, 0)
        # In joined files, the empty rows that end one file would seem to lie amid the data.
        may_join = cluster is None and first_request.empty_rows == "none" and len(self._given) > FEW_FILES
        if self._detected.thousands in (".", ",") and not self._detected.marks_were_given:
            may_join = False  # Each file must show for itself that such a mark is not its decimal mark.
        number = 1
        while number < len(self._given):
            alike = read_alike(self._given, number, self._first_file, self._read) if may_join else []
            yield from self._later_loaders(number, alike, loaders_of)
            number += max(1, len(alike))

    def _later_loaders(
        self, number: int, alike: Sequence[SmallFile], loaders_of: Callable[[Source, int], Iterator[Numbered]]
    ) -> Iterator[Numbered]:
        """Yield the loaders of input `number`, or of the small files `alike`, which start with that input."""
        if len(alike) < 2:
            with ExitStack() as files:
                if self._transposed:
                    source = self._transposed[number]
                else:
                    source = self._open_plain(self._given[number], self._expected, files)
                source = self._like_first(source, [self._file_name(source, number)], [0])
                self._take_notes(source)
                yield from loaders_of(source, number)
            return
        described = len(self._notes), len(self._warnings)
        try:
            joined = JoinedFiles(alike, self._read, self._expected)
            source = self._like_first(with_vectors(joined), joined.file_names, joined.starts)
            self._take_notes(source, joined.file_names)
            loaders = loaders_of(source, number)
        except PcaError:  # smaller groups narrow the trouble down to files that are then read by themselves
            self._notes.keep_first(described[0])
            self._warnings.keep_first(described[1])
            step = -(-len(alike) // 8)
            for start in range(0, len(alike), step):
                yield from self._later_loaders(number + start, alike[start : start + step], loaders_of)
        else:
            yield from loaders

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

    def _like_first(self, source: Source, file_names: Sequence[str], starts: Sequence[int] | Indices) -> Source:
        """Add to a later source all that was added to the first. Its files' rows begin on the lines in `starts`."""
        first = self._first_file
        if source.columns.all != first.columns.all:
            kinds = zip(source.columns.all, source.sample.kinds, strict=True)
            filled = (name for name, kind in kinds if kind != EMPTY and name not in source.index_columns)
            if extra := [name for name in filled if first.columns.find(name) is None]:
                source.warnings.append(
                    f"{source.name} has columns that the first file lacks, which went unused: {listing(extra)}."
                )
            # A separator at the end of the first file's lines makes a column that the others need not have.
            unused = (first.columns.all[at] for at in sorted(first.nameless) if first.sample.kinds[at] == EMPTY)
            if absent := [name for name in (*unused, *first.index_columns) if source.columns.find(name) is None]:
                source = with_texts(source, absent, [None], [0])
        if relabelled := _relabelled_columns(first, source):
            warning = (
                f"{source.name} gives other labels than {first.name} to the codes of {listing(relabelled)}. "
                "The first file's labels are used, so check that the codes mean the same."
            )
            source.warnings.append(warning)
        source = self._with_file_column(source, file_names, starts)
        return source if self._join is None else self._join.applied_to(source)

    def _with_file_column(self, source: Source, file_names: Sequence[str], starts: Sequence[int] | Indices) -> Source:
        if (column := self._read.file_column) is None:
            return source
        if not column.strip() or source.columns.find(column) is not None:
            raise PcaError(
                f"--file-column {quoted(column)}: give a name that no column of {source.name} has, such as source_file."
            )
        return with_texts(source, [column.strip()], file_names, starts)

    def _take_notes(self, source: Source, file_names: Sequence[str] = ()) -> None:
        self._notes.add(file_names or [source.name], source.notes)
        self._warnings.add(file_names or [source.name], source.warnings)

    def _file_name(self, source: Source, number: int) -> str:
        return display_name(given) if isinstance(given := self._given[number], str) else source.name


def _relabelled_columns(first: Source, later: Source) -> list[str]:
    """Return the columns in which the two files give one code different labels."""
    relabelled = []
    for name, labels in later.declares.value_labels.items():
        first_labels = first.declares.value_labels.get(name, {})
        if any(first_labels.get(code, label) != label for code, label in labels.items()):
            relabelled.append(name)
    return relabelled
