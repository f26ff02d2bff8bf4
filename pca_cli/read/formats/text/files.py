"""Files and pipes that never pass off a part of their bytes as the whole."""

import io
import os
import stat
import time
from typing import TYPE_CHECKING

from pca_cli.errors import PcaError
from pca_cli.system import pipes

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_COMPARED_BYTES = 1 << 12
_APPEND_SECONDS = 0.05


def changed(name: str) -> PcaError:
    return PcaError(f"{name} changed while it was being read.\nRun again when nothing is writing to it.")


def guarded(file: io.FileIO, name: str) -> io.BufferedReader:
    """Wrap a file so that a change to it is noticed, or a pipe so that a pause is not taken for its end."""
    status = os.fstat(file.fileno())
    if stat.S_ISREG(status.st_mode) and status.st_size:  # Files under /proc claim to be empty.
        return io.BufferedReader(_Snapshot(file, name, status))
    pipes.enlarge(file.fileno())
    return io.BufferedReader(_Pipe(file))


class _Pipe(io.RawIOBase):
    """A pipe whose reads wait for data, even if another program has made it non-blocking."""

    def __init__(self, file: io.FileIO) -> None:
        self._file = file

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._file.fileno()

    def readinto(self, buffer: "WriteableBuffer") -> int:
        while (count := self._file.readinto(buffer)) is None:
            pipes.wait_to_retry(self.fileno())
        return count

    def close(self) -> None:
        self._file.close()
        super().close()


class _Snapshot(_Pipe):
    """A file as it was when it was opened. Later additions go unread, and any other change is an error."""

    def __init__(self, file: io.FileIO, name: str, status: os.stat_result) -> None:
        super().__init__(file)
        self._name, self._size, self._seen = name, status.st_size, (status.st_size, status.st_mtime_ns)
        self._ends = self._read_ends()

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(self._size + offset) if whence == os.SEEK_END else self._file.seek(offset, whence)

    def readinto(self, buffer: "WriteableBuffer") -> int:
        count = super().readinto(memoryview(buffer)[: max(0, self._size - self.tell())])
        if (now := self._size_and_time()) != self._seen:
            if now[0] == self._size:  # An append sets the time just before it sets the size.
                time.sleep(_APPEND_SECONDS)
                now = self._size_and_time()
            if now[0] <= self._size or self._read_ends() != self._ends:
                raise changed(self._name)
            self._seen = now
        return count

    def _size_and_time(self) -> tuple[int, int]:
        status = os.fstat(self.fileno())
        return status.st_size, status.st_mtime_ns

    def _read_ends(self) -> list[bytes]:
        """Read the first and last bytes of the original file, which tell a longer rewrite from an append."""
        position, size, ends = self.tell(), min(self._size, _COMPARED_BYTES), []
        for start in (0, self._size - size):
            self.seek(start)
            ends.append(self._file.read(size))
        self.seek(position)
        return ends
