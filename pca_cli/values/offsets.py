"""How far a timestamp's clock is ahead of UTC, as in 2024-10-27 02:00:00+01:00."""

import numpy as np
import polars as pl

from pca_cli.arrays import Floats
from pca_cli.values.numbers import floats
from pca_cli.values.text import as_text

# The zones that change their clocks, by their usual names. Such a column can be put in order only with these hours.
_NAMED_ZONES = {
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "WET": 0, "WEST": 1},
    **{"BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
# The first group is the end of the time, and the others are the offset's parts.
ZONE = (
    r"(:[0-9]{2}(?:\.[0-9]+)?(?: [AP]M)?) ?"
    rf"(?:Z|UTC|GMT|(?P<hours>[+-][0-9]{{2}}|{'|'.join(_NAMED_ZONES)})(?::?(?P<minutes>[0-9]{{2}}))?)$"
)
_RANGE = r" ([0-9]{1,2}):([0-9]{2})-([0-9]{2}):([0-9]{2})$"


def has_offsets(cells: pl.Series) -> bool:
    """Say whether every cell of a column is a time with an offset."""
    cells = cells.drop_nulls()
    if cells.is_empty() or np.isnan(read_offsets(cells.head(1))[0]):
        return False
    # A few cells may be notes, which are reported when they are read as times.
    return bool(np.isnan(read_offsets(cells)).mean() <= 0.1) and not _are_ranges(as_text(cells))


def read_offsets(cells: pl.Series) -> Floats:
    """Return each cell's offset in microseconds, or NaN if the cell has none."""
    if cells.dtype == pl.Datetime and getattr(cells.dtype, "time_zone", None):
        offsets = cells.dt.base_utc_offset() + cells.dt.dst_offset()
        return floats(offsets.dt.total_microseconds().cast(pl.Float64))
    time, hours, minutes = as_text(cells).str.extract_groups(ZONE).struct.unnest().get_columns()
    hours = hours.replace({name: str(ahead) for name, ahead in _NAMED_ZONES.items()})
    whole, part = (floats(each.cast(pl.Float64).fill_null(0)) for each in (hours, minutes))
    return np.where(time.is_null().to_numpy(), np.nan, (60 * whole + np.copysign(part, whole)) * 60e6)


def _are_ranges(texts: pl.Series) -> bool:
    """Tell spans such as 10:00-11:00 from times west of Greenwich: spans vary less in length than in their end."""
    parts = texts.str.extract_groups(_RANGE).struct.unnest().drop_nulls().cast(pl.Int64).to_numpy()
    starts, ends = parts[:, 0] * 60 + parts[:, 1], parts[:, 2] * 60 + parts[:, 3]
    return len(np.unique((ends - starts) % 1440)) < len(np.unique(ends))
