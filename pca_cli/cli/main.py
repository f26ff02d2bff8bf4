"""The entry point, and the one place where failures become messages and exit statuses."""

import errno
import sys
from collections.abc import Sequence
from typing import NoReturn

from pca_cli.errors import PcaError
from pca_cli.system import console, shell, signals
from pca_cli.wording import path_text

# How the loader, Python and Polars say that they were refused memory. None of them raises MemoryError.
_NO_MEMORY = ("failed to map segment", "cannot allocate memory", "can't start new thread", "could not spawn thread")


def run() -> NoReturn:
    """Run the command in a process of its own, and end the process."""
    signals.watch()  # before anything slow is imported
    console.write_utf8()
    shell.quote_for_users_shell()
    signals.leave(main())


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, print any failure that the user can fix, and return the exit status."""
    try:
        return _run_command(arguments)
    except PcaError as error:
        return _fail(str(error), error.exit_status)
    except BaseException as error:  # a panic in Polars is not an Exception
        if _is_out_of_memory(error):
            from pca_cli.system.memory import out_of_memory_message

            return _fail(out_of_memory_message(), 1)
        if not isinstance(error, OSError):
            raise
        place = f"{path_text(error.filename)}: " if isinstance(error.filename, str) else ""
        return _fail(f"{place}{error.strerror or str(error) or type(error).__name__}.", 1)


def _run_command(arguments: Sequence[str] | None) -> int:
    from pca_cli.system.ulimits import require_open_files

    require_open_files()

    import click

    from pca_cli.cli.group import pca

    try:
        # On Windows, click would expand wildcards in every argument, and so take --cols "x*" for file names.
        return int(pca.main(arguments, prog_name="pca", standalone_mode=False, windows_expand_args=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.UsageError as error:
        hint = f"\nSee {error.ctx.command_path} --help." if error.ctx else ""
        return _fail(error.format_message() + hint, error.exit_code)
    except click.Abort:  # Ctrl-C, when `main` is called from another program
        return 130


def _is_out_of_memory(error: BaseException | None) -> bool:
    while error is not None:
        if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM):
            return True
        # Polars passes on a failed write as an OSError with nothing in it, if the cause was a MemoryError.
        if (type(error) is OSError and not str(error)) or any(text in str(error).lower() for text in _NO_MEMORY):
            return True
        error = error.__cause__
    return False


def _fail(message: str, status: int) -> int:
    from pca_cli.present.terminal import Commentary

    Commentary(sys.stderr).alert("error", message)
    return status
