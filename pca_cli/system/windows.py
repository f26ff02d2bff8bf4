"""The calls into Windows that the standard library doesn't offer. Import this module only on Windows."""

import ctypes
import mmap
import msvcrt
import sys
from collections.abc import Callable
from ctypes import wintypes

assert sys.platform == "win32"

_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
_advapi32 = ctypes.WinDLL("advapi32", use_last_error=True)
_ConsoleHandler = ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.DWORD)
_console_handlers: list[object] = []  # Windows holds only a pointer to each, so they must be kept alive.
_DACL_SECURITY_INFORMATION = 4
_MEM_RESET, _PAGE_NOACCESS = 0x80000, 1


def on_console_event(handle: Callable[[int], bool]) -> None:
    """Have `handle` called in a new thread on Ctrl-C, on Ctrl-Break, and when the console is closed."""
    _console_handlers.append(handler := _ConsoleHandler(handle))
    _kernel32.SetConsoleCtrlHandler(handler, True)


def is_console(descriptor: int) -> bool:
    handle = wintypes.HANDLE(msvcrt.get_osfhandle(descriptor))
    return bool(_kernel32.GetConsoleMode(handle, ctypes.byref(wintypes.DWORD())))


def read_acl(path: str) -> bytes | None:
    """Return the list of who may use a file, or None if its file system keeps no such list."""
    size = wintypes.DWORD()
    _advapi32.GetFileSecurityW(path, _DACL_SECURITY_INFORMATION, None, 0, ctypes.byref(size))
    if not size.value:
        return None
    acl = ctypes.create_string_buffer(size.value)
    if not _advapi32.GetFileSecurityW(path, _DACL_SECURITY_INFORMATION, acl, size, ctypes.byref(size)):
        raise ctypes.WinError(ctypes.get_last_error())
    return acl.raw


def write_acl(path: str, acl: bytes) -> None:
    if not _advapi32.SetFileSecurityW(path, _DACL_SECURITY_INFORMATION, acl):
        raise ctypes.WinError(ctypes.get_last_error())


def discard_pages(pages: mmap.mmap, start: int, size: int) -> None:
    """Tell Windows that the contents of some pages are no longer needed."""
    address = ctypes.byref(ctypes.c_char.from_buffer(pages, start))
    _kernel32.VirtualAlloc(address, ctypes.c_size_t(size), _MEM_RESET, _PAGE_NOACCESS)
    # Unlocking pages that aren't locked takes them out of the process's working set.
    _kernel32.VirtualUnlock(address, ctypes.c_size_t(size))
