"""Output files that appear whole, and only once all of them are written."""

import codecs
import errno
import os
import re
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from types import TracebackType

from pca_cli.errors import PcaError, UsageError
from pca_cli.system import temporary
from pca_cli.wording import path_text, printable

STDOUT = "-"
PART_NAME = "part-{:06d}{}"
_DESCRIPTOR = re.compile(r"/dev/(stdout|stderr)|(?:/dev|/proc/self)/fd/([0-9]+)")
_ALIGNED_MODEL = "the model that --align reads"
_ACL_ATTRIBUTES = ("system.posix_acl_access", "system.posix_acl_default", "system.nfs4_acl")
_WRITEBACK_BYTES = 4 << 20
_Identity = tuple[int, int] | str


class Target:
    """A pipe or a device, which is written directly."""

    def __init__(self, path: str, descriptor: int | None) -> None:
        self.path = path
        self.name = "stdout" if path == STDOUT else path_text(path)
        self.is_closed_pipe = False
        self._descriptor = descriptor
        self._owns_descriptor = descriptor is None
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")

    def write(self, data: bytes | memoryview) -> None:
        with self.failing():
            if self._descriptor is None:  # only now, because opening a named pipe waits for its reader
                self._descriptor = os.open(self.path, os.O_WRONLY)
            rest = memoryview(self._without_escapes(data) if os.isatty(self._descriptor) else data).cast("B")
            while len(rest) and not self.is_closed_pipe:
                try:
                    rest = rest[os.write(self._descriptor, rest) :]
                except BrokenPipeError:
                    self.is_closed_pipe = True
                except BlockingIOError:  # whoever shares the pipe has made it non-blocking
                    import select

                    select.select([], [self._descriptor], [])

    def close(self) -> None:
        if self._owns_descriptor and self._descriptor is not None:
            descriptor, self._descriptor = self._descriptor, None
            with self.failing():
                os.close(descriptor)

    def discard(self) -> None:
        with suppress(PcaError):
            self.close()

    def _without_escapes(self, data: bytes | memoryview) -> bytes:
        """Spell out control characters, so that a table's text can't steer the terminal that shows it."""
        return re.sub("[^\t\n]+", lambda found: printable(found[0]), self._decoder.decode(data)).encode()

    @contextmanager
    def failing(self) -> Iterator[None]:
        try:
            yield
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
        with self.failing(), temporary.lock:
            if not self._is_new and not os.access(self.final, os.W_OK):
                raise PcaError(f"Can't write {self.name}: it is read-only.")
            # A replacement is private until it has the old file's permissions.
            mode = (0o777 if self.is_folder else 0o666) & (0o777 if self._is_new else 0o700)
            temporary.record(self.staging)
            if self.is_folder:
                os.mkdir(self.staging, mode)
            else:
                self._descriptor = os.open(self.staging, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
            if not self._is_new:
                _copy_permissions(self.final, self.staging)

    def write(self, data: bytes | memoryview) -> None:
        super().write(data)
        self._written += memoryview(data).nbytes
        waiting = self._written - self._sent_to_disk
        if sys.platform == "linux" and not self._is_new and waiting >= _WRITEBACK_BYTES and self._descriptor:
            # This starts writing the pages out and doesn't wait, so that little is left for `sync` to do.
            with suppress(OSError):
                os.posix_fadvise(self._descriptor, self._sent_to_disk, waiting, os.POSIX_FADV_DONTNEED)
            self._sent_to_disk = self._written

    def sync(self) -> None:
        """Without this, a power cut soon after the rename could lose both the old file and the new."""
        if not os.path.lexists(self.final):
            return
        with self.failing():
            parts = [entry.path for entry in os.scandir(self.staging)] if self.is_folder else []
            for path in (*parts, self.staging):
                descriptor = os.open(path, os.O_RDONLY if os.path.isdir(path) else os.O_WRONLY)
                try:
                    os.fsync(descriptor)
                except OSError as error:
                    if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some file systems can't sync
                        raise
                finally:
                    os.close(descriptor)

    def publish(self) -> None:
        self._is_new = not os.path.lexists(self.final)
        temporary.record(self._backup)
        with self.failing():
            if self.is_folder and not self._is_new:
                os.rename(self.final, self._backup)
            elif not self._is_new:
                with suppress(OSError):  # some file systems have no links, and so no way back
                    os.link(self.final, self._backup)
            os.replace(self.staging, self.final)

    def withdraw(self) -> None:
        if not os.path.lexists(self.staging) and (self._is_new or self.is_folder):
            os.rename(self.final, self.staging)
        if os.path.lexists(self._backup):
            os.replace(self._backup, self.final)

    def discard(self) -> None:
        super().discard()
        temporary.remove(self.staging)
        temporary.remove(self._backup)


class Outputs:
    """Paths are claimed before the long work. Leaving the context without `publish` changes no file."""

    def __init__(self, inputs: Sequence[str], aligned_model: str | None = None) -> None:
        """No output may replace an input. Only --save-model may replace `aligned_model`, which --align reads."""
        self._users = {} if aligned_model is None else {_identity(aligned_model): _ALIGNED_MODEL}
        self._users |= {_identity(0 if path == STDOUT else path): "an input" for path in inputs}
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
        descriptor = _descriptor(path)
        name = Target(path, None).name
        if not path or "\0" in path:
            raise UsageError(f"{option} needs a file name.")
        identity = _identity(path if descriptor is None else descriptor)
        user = self._users.get(identity) if identity else None
        if user is not None and (user, option) != (_ALIGNED_MODEL, "--save-model"):
            raise UsageError(f"{option}: {name} is also {user}.\nChoose another name.")
        self._users[identity] = f"the output of {option}"
        if is_folder and os.path.lexists(path):
            if not os.path.isdir(path) or not all(re.match("part-[0-9]{6}", part) for part in os.listdir(path)):
                raise PcaError(f"{option}: {name} holds files that pca didn't write, so it can't be replaced.")
        elif not is_folder and (os.path.isdir(path) or path.endswith(os.sep)):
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


def _copy_permissions(old: str, new: str) -> None:
    """Nobody may gain access to a file because it was replaced."""
    status = os.stat(old)
    mode = stat.S_IMODE(status.st_mode)
    for owner in (status.st_uid, -1):  # only root can give a file away, but the group can usually be kept
        with suppress(OSError):
            os.chown(new, owner, status.st_gid)
    if os.stat(new).st_gid != status.st_gid:
        mode &= ~0o070 | (mode & 0o007) << 3  # another group gets no more than everybody has
    if sys.platform == "linux":
        for name in _ACL_ATTRIBUTES:
            try:
                acl = os.getxattr(old, name)
            except OSError:
                with suppress(OSError):
                    os.removexattr(new, name)  # one that it inherited from its folder
            else:
                os.setxattr(new, name, acl)
    os.chmod(new, mode)


def _descriptor(path: str) -> int | None:
    """These names stand for a descriptor that is open already, perhaps on a file that is being appended to."""
    if path == STDOUT:
        if sys.stdout is None:
            raise PcaError("Can't write stdout: it is closed.")
        sys.stdout.flush()
        return sys.stdout.fileno()
    found = _DESCRIPTOR.fullmatch(os.path.abspath(path))
    return None if not found else int(found[2]) if found[2] else 1 + (found[1] == "stderr")


def _identity(file: str | int) -> _Identity:
    """Equal for two names of one file. Empty for a terminal, a socket or /dev/null, which can be shared."""
    try:
        status = os.stat(file)
    except (OSError, ValueError):
        return os.path.realpath(file) if isinstance(file, str) and "\0" not in file else ""
    is_shared = stat.S_ISCHR(status.st_mode) or stat.S_ISSOCK(status.st_mode)
    return "" if is_shared else (status.st_dev, status.st_ino)
