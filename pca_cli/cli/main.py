"""The pca command, and the one place where failures become messages and exit statuses."""

import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from types import FrameType
from typing import NoReturn

import click

from pca_cli.cli.commands import COMMANDS
from pca_cli.errors import PcaError, path_text
from pca_cli.version import __version__

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of use, not of the alphabet


@click.group(
    cls=_Group,
    commands=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="\b\nExample:\n  pca reduce data.csv -o scores.csv --plots plots\n\n"
    "Exit status: 0 done, 1 bad data or I/O, 2 bad usage, 3 check's alarm.",
)
@click.version_option(__version__, message="pca %(version)s")
def pca() -> None:
    """Principal component analysis of a table as it was saved: CSV, compressed CSV, Parquet or a workbook."""


class _Stopped(BaseException):
    """Unwinds the run on a signal, so that its temporary files go."""


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        return int(pca.main(arguments, prog_name="pca", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.UsageError as error:
        hint = f"\nSee {error.ctx.command_path} --help." if error.ctx else ""
        return _fail(error.format_message() + hint, error.exit_code)
    except click.Abort:
        return 128 + signal.SIGINT
    except PcaError as error:
        return _fail(str(error), error.exit_status)
    except OSError as error:
        place = f"{path_text(error.filename)}: " if isinstance(error.filename, str) else ""
        return _fail(f"{place}{error.strerror or error}.", 1)
    except MemoryError:
        return _fail("Out of memory.\nChoose fewer columns, or fewer cores with --jobs.", 1)


def run() -> NoReturn:
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, _stop)
    try:
        status = main()
    except _Stopped as stopped:
        signal.signal(stopped.args[0], signal.SIG_DFL)
        os.kill(os.getpid(), stopped.args[0])  # so that a shell sees the signal, and ends its loop too
        status = 128 + stopped.args[0]
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):
            stream.flush()
    if "matplotlib" in sys.modules:  # it removes its temporary folder at exit
        import atexit

        atexit._run_exitfuncs()
    os._exit(status)  # every file is closed, and unloading the libraries would only take time


def _stop(number: int, frame: FrameType | None) -> None:
    for each in _STOP_SIGNALS:
        signal.signal(each, signal.SIG_IGN)  # a second one mustn't cut the tidying short
    raise _Stopped(number)


def _fail(message: str, status: int) -> int:
    from pca_cli.output.terminal import Commentary

    Commentary(sys.stderr).alert("error", message)
    return status
