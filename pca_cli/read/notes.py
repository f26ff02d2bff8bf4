"""What is said about each input, kept short when there are many."""

from collections.abc import Sequence

from pca_cli.wording import counted, listing

FEW_FILES = 3
_KINDS_DESCRIBED = 6


class InputNotes:
    def __init__(self) -> None:
        self._entries: list[tuple[Sequence[str], list[str]]] = []

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, file_names: Sequence[str], lines: Sequence[str]) -> None:
        self._entries.append((file_names, list(lines)))

    def extend_last(self, lines: Sequence[str]) -> None:
        """Say more about the files that were added last."""
        self._entries[-1][1].extend(lines)

    def keep_first(self, count: int) -> None:
        del self._entries[count:]

    def lines(self) -> list[str]:
        """Return what is said of all the inputs. Of many files, those that were read alike are described once."""
        entries = [(names, lines) for names, lines in self._entries if lines]
        if sum(len(names) for names, _ in entries) <= FEW_FILES:
            return [line for _, lines in entries for line in lines]
        kinds: dict[str, tuple[list[str], list[str]]] = {}
        for names, lines in entries:
            kind = "\n".join(line.removeprefix(names[0]) for line in lines)
            kinds.setdefault(kind, ([], lines))[0].extend(names)
        alike, brief = list(kinds.values()), []
        for (_, *others), lines in alike[:_KINDS_DESCRIBED]:
            brief += lines
            if others:
                brief.append(f"the same for {counted(len(others), 'more file')}: {listing(others, 3)}")
        if rest := sum(len(names) for names, _ in alike[_KINDS_DESCRIBED:]):
            brief.append(f"and {counted(rest, 'more file')}; pca peek describes any one of them")
        return brief
