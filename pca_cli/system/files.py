"""Opening, comparing, syncing and replacing output files."""

import errno
import os
import re
import stat
import sys
import time
from contextlib import suppress

_DESCRIPTOR_NAME = re.compile(r"/dev/(stdout|stderr)|(?:/dev|/proc/self)/fd/([0-9]+)")
_ACL_ATTRIBUTES = ("system.posix_acl_access", "system.posix_acl_default", "system.nfs4_acl")
_SHARING_VIOLATION, _INVALID_NAME = 32, 123  # Windows's error codes
_BUSY_WAITS = (0.05, 0.1, 0.2, 0.4)  # seconds

Identity = tuple[int, int] | str


class FileInUseError(OSError):
    """Windows won't replace a file while a program has it open."""


def open_for_writing(path: str, flags: int = 0, mode: int = 0o666) -> int:
    """Open a file for writing bytes as they are, and return its descriptor."""
    if sys.platform == "win32":
        flags |= os.O_BINARY
    return os.open(path, os.O_WRONLY | flags, mode)


def named_descriptor(path: str) -> int | None:
    """Return the open descriptor that a name such as /dev/stdout stands for, or None for any other name."""
    found = _DESCRIPTOR_NAME.fullmatch(os.path.abspath(path))
    if not found:
        return None
    return int(found[2]) if found[2] else {"stdout": 1, "stderr": 2}[found[1]]


def identity(file: str | int) -> Identity | None:
    """Return a value that is equal for two names of one file, or None for a device or socket, which can be shared."""
    try:
        status = os.stat(file)
    except (OSError, ValueError):
        return _full_name(file) if isinstance(file, str) and "\0" not in file else None
    if stat.S_ISCHR(status.st_mode) or stat.S_ISSOCK(status.st_mode):
        return None
    if not status.st_ino:  # Windows gives no number to a pipe, or to the files of some network drives.
        return _full_name(file) if isinstance(file, str) else f"descriptor {file}"
    return status.st_dev, status.st_ino


def require_replaceable(path: str) -> None:
    """Raise the OSError that Windows would raise on renaming a file to `path`, for a bad name or an open file."""
    if sys.platform == "win32":
        # A virus scanner or the search indexer may hold a file for a moment.
        for seconds in (*_BUSY_WAITS, None):
            try:
                os.rename(path, path)
                return
            except OSError as error:
                if error.winerror == _INVALID_NAME:
                    raise
                if error.winerror != _SHARING_VIOLATION:
                    return
                if seconds is None:
                    raise FileInUseError(errno.EBUSY, "it is open in another program") from error
                time.sleep(seconds)


def start_writeback(descriptor: int, start: int, size: int) -> None:
    """Start writing a part of a file to the disk without waiting, so that little is left for `sync` to do."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.posix_fadvise(descriptor, start, size, os.POSIX_FADV_DONTNEED)


def sync(path: str) -> None:
    """Wait until a file, or a folder's list of files, is on the disk."""
    if not os.path.isdir(path):
        descriptor = open_for_writing(path)
    elif sys.platform == "win32":
        return  # It can't open a folder in this way.
    else:
        descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some file systems can't sync
            raise
    finally:
        os.close(descriptor)


def copy_permissions(old: str, new: str) -> None:
    """Give `new` the permissions of `old`, so that nobody gains access to a file because it was replaced."""
    if sys.platform == "win32":
        from pca_cli.system import windows

        # Usually both have inherited the same list from their folder, and a network drive may forbid setting it.
        if (acl := windows.read_acl(old)) is not None and acl != windows.read_acl(new):
            windows.write_acl(new, acl)
    else:
        status = os.stat(old)
        mode = stat.S_IMODE(status.st_mode)
        for owner in (status.st_uid, -1):  # only root can give a file away, but the group can usually be kept
            with suppress(OSError):
                os.chown(new, owner, status.st_gid)
        if os.stat(new).st_gid != status.st_gid:
            mode &= ~0o070 | (mode & 0o007) << 3  # another group gets no more than everybody has
        _copy_linux_acls(old, new)
        os.chmod(new, mode)


def _copy_linux_acls(old: str, new: str) -> None:
    if sys.platform == "linux":
        for name in _ACL_ATTRIBUTES:
            try:
                acl = os.getxattr(old, name)
            except OSError:
                with suppress(OSError):
                    os.removexattr(new, name)  # a list that the new file inherited from its folder
            else:
                os.setxattr(new, name, acl)


def _full_name(path: str) -> str:
    """Return the absolute path, in lower case where the usual file system ignores case."""
    name = os.path.realpath(path)
    return name.lower() if sys.platform in ("win32", "darwin") else name
