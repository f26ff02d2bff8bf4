"""Which columns are not measurements, and so are left out of the fit by default."""

import re
import unicodedata
from collections.abc import Collection, Sequence

import numpy as np

from pca_cli.arrays import Floats, Mask
from pca_cli.table.sample import EMPTY, NUMBER, TEXT, Sample

TRUTH_VALUES = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
NO_VALUES, IDENTIFIER, DATES, YEARS = "no values", "an identifier", "dates", "years"

# The patterns are matched against a name's words, in lower case and separated by single spaces.
_UNIT = (
    "(?:sample|subject|subj|patient|participant|respondent|specimen|station|site|plot|batch|replicate|record|row"
    "|obs|observation|case|serial|customer|client|user|account|order|invoice|ticket|employee|student|household"
    "|person|animal|store|product|item|lot|run|trial|well|phone|accession|object|entry|sequence|seq|gene)"
)
_NUMBER = "(?:number|num|no|nr|nummer|numero|#|index|indice|key)"
_ID_NAME = (
    r"(?<!of )\b(?:ids?|idx|uid|uuid|identifier|codes?|codigo|codi|codice|zip|zipcode|postcode|fips|unnamed)\b"
    rf"|\b{_UNIT} ?(?:id|code|{_NUMBER})$|^cod .|^(?:index|indice|rownames|seqn)$"
    r"|^[a-z]?id(?:num|number|no|nr)$"
    r"|^(?:sample|subject|patient|participant|respondent|specimen|station|site|plot|batch|replicate)$"
)
_SERIAL_NAME = rf"(?:^| )(?:{_NUMBER}|cod|{_UNIT})$"  # also "atomic number" and "NO", so values decide
_ORDINARY_WORD = (
    "(?:ac|hum|lip|flu|liqu|sol|pa|val|gr|rap|cov|hybr|aph|squ|plasm|madr|turb|pyram|orch|ox|chlor|fluor|sulf|am"
    r"|[^e]o|\b(?:a|b|m|k|l|ar|sk|la|ra|dav))id$"
)
_YEAR_NAME = r"(?<!per )\b(?:year|yr|yyyy|ano|anno|annee|jahr|jaar)\b|^(?:anio|fy|yob|# yy|yy)$|[a-z]year$"
_DATE_NAME = r"\b(?:date|datetime|timestamp|datum|fecha|dob|yyyymm|yyyymmdd|yearmonth)\b"
_TIME_NAME = r"\b(?:time|period|month|day|season|vintage|cohort|years|epoch|unix|ts|created|updated)\b"
_DATE_PARTS = {"month": 12, "day": 31, "hour": 24, "quarter": 4, "week": 53, "mm": 12, "dd": 31, "hh": 24}
_DATE_PARTS |= {"mon": 12, "mo": 12, "dy": 31, "doy": 366}
# These are also durations, minima and home runs, so each counts only directly after the next larger unit.
_CLOCK_PARTS = {"hr": "day dd dy doy", "minute": "hour hh hr", "second": "minute min mm"}
_CLOCK_PARTS |= {"min": "hour hh hr", "mm": "hour hh hr", "sec": "minute min mm", "ss": "minute min mm"}
_ALL_WORDS = " ".join((_ID_NAME, _SERIAL_NAME, _YEAR_NAME, _DATE_NAME, _TIME_NAME, *_DATE_PARTS))
_WORD_STARTS = tuple(set(re.findall("[a-z]{2,}", _ALL_WORDS.replace(r"\b", " "))))
_COUNTER_ROWS, _JUDGED_ROWS = 20, 2000
_SERIAL_DAYS = range(18_264, 54_789)  # a spreadsheet's numbers for the days of 1950 to 2049
_SERIAL_1970 = 25_569
_USUAL_MINUTES = (1, 5, 10, 15, 30, 60, 180, 240, 360, 720, 1440, 7 * 1440, 14 * 1440)
# The lines that htseq-count and STAR write beside the genes.
_UNASSIGNED_READS = {"__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned", "__alignment_not_unique"}
_UNASSIGNED_READS |= {"N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"}


def not_measurements(
    names: Sequence[str], sample: Sample, row_names: Collection[int], is_transposed: bool
) -> dict[int, str]:
    """The position of each column to leave out, with the reason.

    After --transpose the names are those of genes or the like, such as ID1, so they are not consulted.
    """
    reasons = {at: "text" if kind == TEXT else NO_VALUES for at, kind in enumerate(sample.kinds) if kind != NUMBER}
    if sample.rows:
        values, is_number = sample.values, sample.is_number
        if sample.rows >= _COUNTER_ROWS:
            rising = np.flatnonzero(is_number & (values[1] - values[0] == 1))
            counters = rising[(np.diff(values[:, rising], axis=0) == 1).all(axis=0)]
            reasons |= dict.fromkeys(counters.tolist(), "a count of the rows")
        if not is_transposed:
            reasons |= _dates_and_identifiers(names, values, is_number)
        reasons |= {names.index(name): "reads of no gene" for name in _UNASSIGNED_READS.intersection(names)}
        reasons |= dict.fromkeys(np.flatnonzero(is_number & sample.is_category).tolist(), "categories")
        padded = np.flatnonzero(is_number & sample.zero_padded).tolist()
        reasons |= {at: "zero-padded codes" for at in padded if reasons.get(at) != DATES}
    return reasons | {at: "row names" for at in row_names if sample.kinds[at] != EMPTY}


def is_named_like_a_time(name: str) -> bool:
    words = _words(name)
    is_whole_name = re.fullmatch(
        f"{_YEAR_NAME}|{_TIME_NAME}|dates|week|quarter|time (?:period|stamp)|year (?:month|week|quarter)", words
    )
    return bool(is_whole_name or re.search(_DATE_NAME, words)) or name in ("日期", "日付", "时间", "Дата")


def _dates_and_identifiers(names: Sequence[str], values: Floats, is_number: Mask) -> dict[int, str]:
    values = values[:_JUDGED_ROWS]
    lows, highs = np.fmin.reduce(values), np.fmax.reduce(values)
    may_be_years = (lows >= 1500) & (highs <= 2100)
    is_whole = (np.floor(values) < values).sum(axis=0) == 0
    # Dates and years may go by any name; other columns are worth a look only if the name could matter.
    may_be_dates = may_be_years | (lows >= 180_001) & (highs < 1.2 * lows)
    may_be_dates |= is_whole & (lows >= _SERIAL_DAYS.start) & (highs < _SERIAL_DAYS.stop)
    may_be_dates |= is_whole & (lows >= 1_011_900) & (highs <= 31_122_100)
    candidates = np.flatnonzero(is_number & ~np.isnan(lows) & (is_whole | may_be_dates | (lows > 1e4))).tolist()
    reasons, parts, numbered = dict[int, str](), dict[str, int](), list[int]()
    words_of_stem: dict[str, str | None] = {}
    for at in candidates:
        stem = names[at].rstrip("0123456789")
        if stem not in words_of_stem:
            words = _words(stem)
            words_of_stem[stem] = words if _may_matter(words) else None
        if words_of_stem[stem] is None and not may_be_dates[at]:
            continue
        words, column = _words(names[at]), values[:, at][~np.isnan(values[:, at])]
        if reason := _time_reason(words, column, bool(is_whole[at])):
            reasons[at] = reason
        elif (is_whole[at] and _is_identifier(words, column)) or _is_fiducial(words, column):
            reasons[at] = IDENTIFIER
            numbered += [at] if words[-1].isdigit() and not words.startswith("unnamed") else []
        elif is_whole[at] and lows[at] >= 0 and highs[at] <= _DATE_PARTS.get(words, -1):
            parts.setdefault(words, at)
    if len(numbered) > 3:  # ID1, ID2, ID3, … name the things that were measured
        reasons = {at: reasons[at] for at in sorted(reasons.keys() - numbered)}
    if "mon" in parts and any(name.lower().startswith("tue") for name in names):
        del parts["mon"]
    if YEARS in reasons.values() or {"month", "day"} <= parts.keys() or {"mm", "dd"} <= parts.keys():
        for at in parts.values():
            reasons[at] = "part of a date"
            for later in range(at + 1, len(names)):
                larger_units = _CLOCK_PARTS.get(_words(names[later]), "").split()
                if _words(names[later - 1]) not in larger_units or not (
                    is_whole[later] and 0 <= lows[later] <= highs[later] < 60
                ):
                    break
                reasons[later] = "part of a date"
    return reasons


def _may_matter(words: str) -> bool:
    """Does any word start with one from the patterns? Most runs are thus spared the cost of compiling them."""
    return words.endswith(("id", "idnum", "idnumber", "idno", "idnr", "year", "#")) or any(
        word.startswith(_WORD_STARTS) for word in words.split()
    )


def _words(name: str) -> str:
    """CustomerID becomes "customer id", and Año_2 becomes "ano 2"."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return " ".join(re.findall("[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|#", plain)).lower()


def _is_identifier(words: str, column: Floats) -> bool:
    """`column` holds whole numbers."""
    if re.search(_ID_NAME, words):
        return True
    if words.endswith("id") and not re.search(_ORDINARY_WORD, words):  # such as STAID
        is_distinct = len(np.unique(column)) == len(column) > 2
        has_fixed_length = column.min() >= 1000 and len(f"{column.min():.0f}") == len(f"{column.max():.0f}")
        return bool(column.min() >= 0 and (is_distinct or has_fixed_length or (np.diff(column) >= 0).all()))
    return len(column) > 3 and re.search(_SERIAL_NAME, words) is not None and bool((np.diff(column) == 1).all())


def _is_fiducial(words: str, column: Floats) -> bool:
    """A survey's running record number, which may have decimals. A detector called FID doesn't keep rising."""
    return words == "fid" and len(column) > 3 and bool(np.mean(np.diff(column) > 0) > 0.95)


def _time_reason(words: str, column: Floats, is_whole: bool) -> str | None:
    low, high = column.min(), column.max()
    names_date = re.search(_DATE_NAME, words) is not None
    names_time = names_date or re.search(_TIME_NAME, words) is not None
    if low >= 1500 and high <= 2100:
        steps = np.abs(np.diff(column))
        runs_by_year = is_whole and low >= 1900 and len(column) > 5 and steps.max() == 1 and steps.sum() == high - low
        is_named = (
            re.search(_YEAR_NAME, words) or re.fullmatch(_TIME_NAME, words) or names_date or words == "time period"
        )
        if is_named or (runs_by_year and high - low > 2):
            return YEARS
    if is_whole and re.fullmatch(_YEAR_NAME, words):
        return YEARS
    # A "flowering date" in days is a measurement. Spreadsheet dates and Unix times are far larger.
    if re.fullmatch(_DATE_NAME, words) or (names_date and low > 1e4):
        return DATES
    if names_time and any(6e8 < low / unit <= high / unit < 2.2e9 for unit in (1, 1e3, 1e6, 1e9)):
        return DATES
    if is_whole and (_are_compact_dates(column, names_time) or _end_in_years(column) or _follow_a_calendar(column)):
        return DATES
    return None


def _end_in_years(column: Floats) -> bool:
    """Several dates such as 31122024 or 12312024."""
    first, second, year = column // 10**6, column // 10**4 % 100, column % 10**4
    smaller, larger = np.minimum(first, second), np.maximum(first, second)
    is_valid = (smaller >= 1) & (smaller <= 12) & (larger <= 31) & (year >= 1900) & (year <= 2100)
    return bool(is_valid.all()) and len(np.unique(column // 10**4)) >= 6


def _follow_a_calendar(column: Floats) -> bool:
    """A spreadsheet's day numbers or Unix times that are evenly spaced, in minutes, days, working days or months."""
    if column[0] < 6e8:  # days
        minutes = (column - _SERIAL_1970) * 1440
    else:  # seconds or milliseconds since 1970
        minutes = column / (60 if column[0] < 1e10 else 60_000)
    minutes = minutes if minutes[0] < minutes[-1] else minutes[::-1]
    days, steps = minutes // 1440 + _SERIAL_1970, np.diff(minutes)
    is_in_range = _SERIAL_DAYS.start <= days[0] <= days[-1] < _SERIAL_DAYS.stop
    if len(days) < 10 or not is_in_range or (minutes % 1).any() or steps.min() <= 0:
        return False
    if not np.ptp(steps) and steps[0] in _USUAL_MINUTES:
        return True
    if (days % 7 >= 2).all() and 1440 <= steps.min() <= steps.max() <= 5 * 1440:  # Monday to Friday, less holidays
        return True
    dates = (days - _SERIAL_1970).astype(np.int64).astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    # Days from the start of the month, and to its end. The first or last working day moves by a few.
    into_month = ((dates - months).astype(int), (months + 1 - dates).astype(int))
    is_monthly = set(np.diff(months).astype(int).tolist()) in ({1}, {3}, {6}, {12})
    return is_monthly and any(not np.ptp(each) or each.max() <= 4 for each in into_month)


def _are_compact_dates(column: Floats, is_named: bool) -> bool:
    """202401, 20240115 or 202401150930. Few other numbers pass, but without a telling name it takes several."""
    digits = len(f"{column.max():.0f}")
    if digits not in (6, 8, 10, 12, 14) or not (is_named or len(np.unique(column)) >= (6 if digits == 6 else 3)):
        return False
    year, month = column // 10 ** (digits - 4), column // 10 ** (digits - 6) % 100
    day = column // 10 ** (digits - 8) % 100 if digits > 6 else 1
    is_valid = (year >= 1800) & (year <= 2100) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    return bool(is_valid.all() and (is_named or np.ptp(column // 10 ** max(0, digits - 8)) > 1))
