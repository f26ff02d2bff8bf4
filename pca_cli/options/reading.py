"""The options that say how a file is read."""

from typing import Annotated, Any

import msgspec

from pca_cli.errors import UsageError
from pca_cli.options.declare import (
    Option,
    OptionGroup,
    decimal_mark,
    require,
    separator,
    share,
    thousands_mark,
    whole_number,
)
from pca_cli.wording import quoted

_SHAPING_COMMANDS = "reduce transform check evaluate peek"


def codec_name(name: Any) -> str:
    try:
        b"    ".decode(str(name), "ignore")
    except (LookupError, ValueError):
        raise ValueError("the name of a text codec, such as latin-1 or utf-16") from None
    return str(name)


def _quote(value: Any) -> str:
    if (mark := str(value)).lower() == "none":
        return "none"
    is_usable = len(mark) == 1 and mark.isascii() and not (mark.isalnum() or mark.isspace() or mark in "+-.,")
    require(is_usable, "one ASCII mark, such as \" or ', or none")
    return mark


def _below_limit(value: Any) -> float | str:
    try:
        return "missing" if str(value).lower() == "missing" else share(zero=True, one=True)(value)
    except ValueError:
        raise ValueError("a share of the limit from 0 to 1, such as 0.5, or missing") from None


class ReadOptions(OptionGroup, frozen=True):
    """None means that the setting is worked out from the file."""

    section = "Reading"
    commands = _SHAPING_COMMANDS + " reconstruct"

    encoding: Annotated[
        str | None,
        Option(
            "NAME", "How the text was saved, such as latin-1 or utf-16. Default: UTF-8.", codec_name, is_common=True
        ),
    ] = None
    sep: Annotated[str | None, Option("CHAR", "The separator, or tab, or space. Default: detected.", separator)] = None
    quote: Annotated[
        str | None, Option("CHAR|none", 'The quote character; none makes quotes ordinary text. Default: ".', _quote)
    ] = None
    decimal: Annotated[str | None, Option("CHAR", "The decimal mark. Default: detected.", decimal_mark)] = None
    thousands: Annotated[
        str | None, Option("CHAR", "The mark between thousands. Default: detected.", thousands_mark)
    ] = None
    skip_rows: Annotated[
        int | None, Option("N", "Lines to skip above the table. Default: titles are skipped.", whole_number(0))
    ] = None
    header: Annotated[
        bool | None, Option(None, "Whether the first line names the columns.", flags="--header/--no-header")
    ] = None
    skip_after_header: Annotated[
        int | None, Option("N", "Lines to skip between the column names and the data.", whole_number(0))
    ] = None
    skip_footer: Annotated[int | None, Option("N", "Rows to skip at the end, such as totals.", whole_number(0))] = None
    na: Annotated[tuple[str, ...], Option("TEXT", "One more way to write a missing value.", is_common=True)] = ()
    below_limit: Annotated[
        float | str | None,
        Option("SHARE|missing", "Read <0.4 as SHARE × 0.4 and >90 as 90, or read both as missing.", _below_limit),
    ] = None
    ignore_suffix: Annotated[bool, Option(None, "Read the number in 125 b or 12 kg, and ignore the rest.")] = False
    sheet: Annotated[str | None, Option("NAME", "A workbook's sheet. Default: the first.")] = None
    transpose: Annotated[
        bool | None,
        Option(
            None,
            "The samples are in columns. Holds the data in memory.",
            flags="--transpose/--no-transpose",
            is_common=True,
        ),
    ] = None
    samples: Annotated[tuple[str, ...], Option("COLS", "With --transpose, the file's columns that become rows.")] = ()
    file_column: Annotated[
        str | None, Option("NAME", "Add a column that holds each row's file name.", commands=_SHAPING_COMMANDS)
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.thousands and self.thousands == self.decimal:
            raise UsageError(f"--thousands {quoted(self.thousands)}: give a mark that is not the decimal mark.")
        if self.quote is not None and self.quote == self.sep:
            raise UsageError(f"--quote {quoted(self.quote)}: give a mark that is not the separator.")

    def for_later_files(self) -> "ReadOptions":
        """Return the options that a model saves. `Detected` has what the others turned out to mean."""
        skips = {
            "skip_rows": self.skip_rows,
            "skip_after_header": self.skip_after_header,
            "skip_footer": self.skip_footer,
        }
        only_zeros = {name: 0 if count == 0 else None for name, count in skips.items()}
        return self.replace(samples=(), decimal=None, thousands=None, **only_zeros)


class Detected(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What the training file showed. It settles whatever a later file leaves ambiguous."""

    decimal: str | None = None
    thousands: str | None = None
    dialect: str | None = None  # the separator, "sheet" or "typed"; the marks apply only to files that have the same
    marks_were_given: bool = False  # by --decimal or --thousands
    header: bool | None = None
    width: int | None = None  # cells in a row, when columns are known by position alone
    footer_rows: int = 0  # at most this many last rows are skipped, and only those that aren't ordinary data
    bare_na: bool = False  # the number columns used NA, so it means missing in text columns too
    signs: dict[str, str] = {}  # the currency or percent sign of each column that had one
    # The columns that a sheet showed as percentages, and that were read as fractions; None until a table is read.
    fractions: tuple[str, ...] | None = None
    # The N of --skip-rows, and a checksum of the header below those lines, or of the lines if there was no header.
    skipped_above: tuple[int, int] | None = None
    skipped_below: tuple[int, int] | None = None  # the N of --skip-after-header, and a checksum of those rows
    words_below_header: tuple[str, ...] | None = None  # of skipped rows, such as units; None lets any such row go
    below_header: tuple[str, ...] = ()  # the labels of the rows of codes that --skip-after-header skipped
    not_samples: tuple[str, ...] = ()  # the file's columns that --transpose left out
    date_formats: dict[str, str] = {}
    kinds: dict[str, str] = {}  # of the columns in expressions and keys

    def __post_init__(self) -> None:
        ReadOptions(decimal=self.decimal, thousands=self.thousands)

    def replace(self, **changes: Any) -> "Detected":
        return msgspec.structs.replace(self, **changes)
