"""The one table in a zip archive."""

import posixpath
import zipfile
from contextlib import ExitStack
from typing import BinaryIO, cast

from pca_cli.errors import PcaError
from pca_cli.formats import Format, file_type
from pca_cli.wording import listing, printable

_NOTES_NAMES = ("readme", "read_me", "licence.", "license.", "codebook")
_NOTES_SUFFIXES = ("", ".md", ".rst", ".rtf", ".doc", ".names")


def open_member(path: str, name: str, files: ExitStack) -> tuple[BinaryIO, str]:
    """Open the one table, and return it with its name in the archive. A README or a licence may stand beside it."""
    try:
        archive = files.enter_context(zipfile.ZipFile(path))
        members = [member for member in archive.namelist() if _is_visible_file(member)]
        tables = [member for member in members if _is_table(member)] or members
        if len(tables) != 1 or file_type(tables[0]).format is Format.ZIP:
            holds = f"holds {listing(tables)}" if tables else "is empty"
            raise PcaError(f"{name} {holds}, and not one table.\nUnzip it, and name the files to read.")
        return cast(BinaryIO, files.enter_context(archive.open(tables[0]))), tables[0]
    except (zipfile.BadZipFile, RuntimeError, ValueError) as error:  # RuntimeError: a password, or a rare method
        reason = "it needs a password" if "encrypted" in str(error) else printable(str(error))
        raise PcaError(f"{name} can't be read as a zip archive: {reason}.\nUnzip it with another program.") from error


def _is_visible_file(member: str) -> bool:
    return not member.endswith("/") and not posixpath.basename(member).startswith(".")


def _is_table(member: str) -> bool:
    kind, name = file_type(member), posixpath.basename(member).lower()
    is_notes = name.startswith(_NOTES_NAMES) or kind.suffix in _NOTES_SUFFIXES
    return kind.format is not Format.UNSUPPORTED and not is_notes
