"""Output files that appear whole, and only once all of them are written."""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from types import TracebackType

from pca_cli.errors import PcaError, UsageError
from pca_cli.system import console, files, pipes, temporary
from pca_cli.wording import path_text, printable

STDOUT = "-"
PART_NAME = "part-{:06d}{}"
_ALIGNED_MODEL = "the model that --align reads"
_WRITEBACK_BYTES = 4 << 20


class Target:
    """A pipe or a device, which is written directly."""

    def __init__(self, path: str, descriptor: int | None) -> None:
        self.path = path
        self.name = "stdout" if path == STDOUT else path_text(path)
        self.is_closed_pipe = False
        self._descriptor = descriptor
        self._file: io.FileIO | None = None
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")

    def write(self, data: bytes | bytearray | memoryview) -> None:
        with self.failing():
            if self._file is None:  # only now, because opening a named pipe waits for its reader
                self._file = self._open()
            rest = memoryview(self._without_escapes(data) if console.is_terminal(self._file) else data).cast("B")
            while len(rest) and not self.is_closed_pipe:
                try:
                    count = self._file.write(rest)
                except OSError as error:
                    if isinstance(self, Staged) or not pipes.is_broken(error):
                        raise
                    self.is_closed_pipe = True
                else:
                    if count is None:  # whoever shares the pipe has made it non-blocking
                        pipes.wait_to_retry(self._file.fileno(), for_writing=True)
                    else:
                        rest = rest[count:]

    def close(self) -> None:
        if self._file is not None:
            with self.failing():
                self._file.close()

    def discard(self) -> None:
        with suppress(PcaError):
            self.close()

    def _open(self) -> io.FileIO:
        """Open the path, or borrow the descriptor. Through `open`, a Windows console takes UTF-8 on any code page."""
        if self._descriptor is not None:
            return open(self._descriptor, "wb", buffering=0, closefd=False)
        return open(files.open_for_writing(self.path), "wb", buffering=0)

    def _without_escapes(self, data: bytes | bytearray | memoryview) -> bytes:
        """Spell out control characters, so that a table's text can't steer the terminal that shows it."""
        return re.sub("[^\t\n]+", lambda found: printable(found[0]), self._decoder.decode(data)).encode()

    @contextmanager
    def failing(self) -> Iterator[None]:
        """Turn an OSError into a message that names this output."""
        try:
            yield
        except files.FileInUseError as error:
            raise PcaError(
                f"Can't write {self.name}: it is open in another program, such as Excel.\n"
                "Close it there, or choose another name."
            ) from error
        except OSError as error:
            raise PcaError(f"Can't write {self.name}: {error.strerror}.") from error


class Staged(Target):
    """A file, or a folder of parts, written under another name and then renamed."""

    def __init__(self, path: str, is_folder: bool) -> None:
        super().__init__(path, None)
        self.final = os.path.realpath(path)  # so that a symlink stays one
        self.is_folder = is_folder
        self.staging = os.path.join(os.path.dirname(self.final), f".pca-{os.urandom(6).hex()}.tmp")
        self._backup = self.staging + ".old"
        self._is_new = not os.path.lexists(self.final)
        self._written = self._sent_to_disk = 0

    def create(self) -> None:
        """Make the staging file or folder, if it will be able to take the output's place."""
        with self.failing(), temporary.lock:
            if not self._is_new and not os.access(self.final, os.W_OK):
                raise PcaError(f"Can't write {self.name}: it is read-only.")
            files.require_replaceable(self.final)
            mode = 0o777 if self.is_folder else 0o666
            if not self._is_new:
                mode &= 0o700  # A replacement is private until it has the old file's permissions.
            temporary.record(self.staging)
            if self.is_folder:
                os.mkdir(self.staging, mode)
            else:
                self._file = io.FileIO(files.open_for_writing(self.staging, os.O_CREAT | os.O_EXCL, mode), "wb")
            if not self._is_new:
                files.copy_permissions(self.final, self.staging)

    def write(self, data: bytes | bytearray | memoryview) -> None:
        super().write(data)
        self._written += memoryview(data).nbytes
        waiting = self._written - self._sent_to_disk
        if not self._is_new and waiting >= _WRITEBACK_BYTES and self._file is not None:
            files.start_writeback(self._file.fileno(), self._sent_to_disk, waiting)
            self._sent_to_disk = self._written

    def sync(self) -> None:
        """Put a replacement on the disk, or a power cut soon after the rename could lose both the old and the new."""
        if not os.path.lexists(self.final):
            return
        with self.failing():
            parts = [entry.path for entry in os.scandir(self.staging)] if self.is_folder else []
            for path in (*parts, self.staging):
                files.sync(path)

    def publish(self) -> None:
        """Give the output its name, and keep what it replaces for `withdraw`."""
        self._is_new = not os.path.lexists(self.final)
        temporary.record(self._backup)
        with self.failing():
            files.require_replaceable(self.final)
            if self.is_folder and not self._is_new:
                os.rename(self.final, self._backup)
            elif not self._is_new:
                with suppress(OSError):  # some file systems have no links, and so no way back
                    os.link(self.final, self._backup)
            os.replace(self.staging, self.final)

    def withdraw(self) -> None:
        """Undo `publish`, however far it got."""
        if not os.path.lexists(self.staging) and (self._is_new or self.is_folder):
            os.rename(self.final, self.staging)
        if os.path.lexists(self._backup):
            os.replace(self._backup, self.final)

    def discard(self) -> None:
        super().discard()
        temporary.remove(self.staging)
        temporary.remove(self._backup)


class Outputs:
    """A run's outputs, claimed before the long work. Leaving the context without `publish` changes no file."""

    def __init__(self, inputs: Sequence[str], aligned_model: str | None = None) -> None:
        """Keep the inputs from being replaced. Only --save-model may replace `aligned_model`, which --align reads."""
        self._users = {} if aligned_model is None else {files.identity(aligned_model): _ALIGNED_MODEL}
        self._users |= {files.identity(0 if path == STDOUT else path): "an input" for path in inputs}
        self.targets: list[Target] = []
        self._made_folders: list[str] = []

    def __enter__(self) -> "Outputs":
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, trace: TracebackType | None) -> None:
        for target in self.targets:
            target.discard()
        for folder in reversed(self._made_folders):
            temporary.remove(folder)

    def claim(self, path: str, option: str, is_folder: bool = False) -> Target:
        """Reserve a path for the output of `option`, and return what writes to it."""
        descriptor = _descriptor(path)
        name = Target(path, None).name
        if not path or "\0" in path:
            raise UsageError(f"{option} needs a file name.")
        identity = files.identity(path if descriptor is None else descriptor)
        user = self._users.get(identity) if identity is not None else None
        if user is not None and (user, option) != (_ALIGNED_MODEL, "--save-model"):
            raise UsageError(f"{option}: {name} is also {user}.\nChoose another name.")
        self._users[identity] = f"the output of {option}"
        if is_folder and os.path.lexists(path):
            if not os.path.isdir(path) or not all(re.match("part-[0-9]{6}", part) for part in os.listdir(path)):
                raise PcaError(f"{option}: {name} holds files that pca didn't write, so it can't be replaced.")
        elif not is_folder and (os.path.isdir(path) or not os.path.basename(path)):
            raise PcaError(f"{option}: {name} is a folder.\nName a file in it.")
        if descriptor is not None or (os.path.exists(path) and not is_folder and not os.path.isfile(path)):
            self.targets.append(Target(path, descriptor))
        else:
            self.targets.append(staged := Staged(path, is_folder))
            staged.create()
        return self.targets[-1]

    def release(self, target: Target) -> None:
        """Give up a claimed path. Whatever is there stays as it is."""
        self.targets.remove(target)
        target.discard()

    def make_folder(self, path: str) -> None:
        if not os.path.isdir(path := os.path.abspath(path)):
            self.make_folder(os.path.dirname(path))
            with Target(path, None).failing(), temporary.lock:
                self._made_folders.append(path)
                temporary.record(path, with_contents=False)
                os.mkdir(path)

    def publish(self) -> None:
        """Put all the files in place, or none."""
        staged = [target for target in self.targets if isinstance(target, Staged)]
        for target in self.targets:
            target.close()
        for target in staged:
            target.sync()
        begun: list[Staged] = []
        with temporary.publishing():
            try:
                for target in staged:
                    begun.append(target)
                    target.publish()
            except BaseException:
                for target in begun:
                    with suppress(OSError):
                        target.withdraw()
                raise
            for folder in self._made_folders:
                temporary.keep(folder)


def _descriptor(path: str) -> int | None:
    """Return the open descriptor that a name stands for, which may be a file that is being appended to, or None."""
    if path != STDOUT:
        return files.named_descriptor(path)
    if sys.stdout is None:
        raise PcaError("Can't write stdout: it is closed.")
    sys.stdout.flush()
    return sys.stdout.fileno()
