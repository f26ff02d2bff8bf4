"""Which columns are not measurements. A number column is left out only if its name and its values agree on that."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from pca_cli.arrays import Floats
from pca_cli.table.sample import NUMBER, TEXT, Sample
from pca_cli.table.source import WIDE
from pca_cli.values.numeric_dates import DateEvidence, evidence_of_dates, evidence_of_years, in_date_range

TRUTH_VALUES = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
NO_VALUES, IDENTIFIER, DATES, YEARS = "no values", "an identifier", "dates", "years"
COUNTER, PADDED, DATE_PART = "a count of the rows", "zero-padded codes", "part of a date"

# The patterns are matched against what `name_words` makes of a name.
_PLACEHOLDER = r"[a-z]?(?: ?[0-9]+)?|(?:var|col|column|field) [0-9]+"
_QUANTITY = (
    r"\b(?:per|count|size|total|annual|hours|elapsed|cpu|score|rate|of (?:code|id)s?|time to)\b|to ?date$"
    r"| (?:last|this|prior|previous) year$|(?:response|reaction|wait|run|lead) time"
)
_UNIT = r"\b(?:[mcnuk]?m|inch|inches|ft|[mk]?g|ml|ppm)\b|[(\[]in[)\]]"
_SAMPLED = "sample|subject|patient|participant|respondent|specimen|station|site|plot|batch|replicate"
_NUMBERED = (
    f"{_SAMPLED}|subj|record|row|obs|observation|case|serial|customer|client|user|account|order|invoice|ticket|employee"
    "|student|household|person|animal|store|product|item|lot|run|trial|well|phone|accession|object|entry|sequence|seq"
    "|gene|plate|region|state|county|district|tract"
)
_NUMBER = "number|num|no|nr|nummer|numero|#|key"
_ID = "ids?|uid|uuid|identifier|codigo|codi|codice"
_KEY = (
    rf"\b(?:{_ID}|codes?|zip|zipcode|postcode|fips|seqn|sku|isbn)$|^(?:{_ID}|cod) [a-z]|^(?:{_SAMPLED})$"
    rf"|\b(?:{_NUMBERED}) ?(?:id|code|{_NUMBER})$|\b[a-z]?id ?(?:{_NUMBER})$"
)
_LIKELY_KEY = "index|indice|idx|rownames|unnamed [0-9]+|[c-jnp-z]id"
_POSSIBLE_KEY = rf"\b(?:{_ID}|{_NUMBER}|{_NUMBERED}|code?|zip|index|idx|name|label)(?: [0-9]+)?$"
_ORDINARY_ENDING = (
    "(?:ac|hum|lip|flu|liqu|sol|[cp]a|val|gr|rap|cov|hybr|aph|squ|plasm|madr|turb|pyram|orch|ox|chlor|fluor|sulf|am"
    r"|[^e]o|\b(?:a|b|m|k|l|ar|sk|la|ra|dav))id$"
)
_YEAR = "year|yr|yyyy|yy|# yy|fy|yob|ano|anio|anno|annee|jahr|jaar"
_DATE = "dates?|datetime|timestamp|datum|fecha|dob|yyyymm|yyyymmdd|yearmonth"
_DATE_IN_OTHER_SCRIPTS = "日期", "日付", "时间", "Дата"
_TIME = "time|period|years|quarter|month|week|day|season|vintage|cohort|epoch|unix|ts|created|updated|when|as ?of|step"
# The parts of a date, each of which follows the one before it, with the largest value of each.
_CLOCK = {"month mon mm mo": 12, "day dd dy doy": 31, "hour hh hr": 24, "minute min mm": 59, "second sec ss": 59}
_PLAIN_PARTS = {"quarter": 4, "month": 12, "week": 53, "doy": 366, "day": 31, "dd": 31, "hour": 24, "hh": 24}
_DATE_PARTS = {part: most for parts, most in _CLOCK.items() for part in parts.split()} | _PLAIN_PARTS
_FOLLOWS = {(a, b) for larger, smaller in pairwise(["year", *_CLOCK]) for a in larger.split() for b in smaller.split()}
_ALL_WORDS = " ".join((_KEY, _LIKELY_KEY, _POSSIBLE_KEY, _YEAR, _DATE, _TIME, *_DATE_PARTS)).replace(r"\b", " ")
_ANY_WORD = "|".join(sorted(set(re.findall("[a-z]{2,}", _ALL_WORDS))))
_TELLING = f"(?:^|[^a-z])(?:{_ANY_WORD})(?:[^a-z]|$)|id|year|date|code|num|key|no$|nr$|#|[^ -~]"
_JUDGED_ROWS = 2000
# The lines that htseq-count and STAR write beside the genes.
_UNASSIGNED_READS = {"__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned", "__alignment_not_unique"}
_UNASSIGNED_READS |= {"N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"}


class Judgement(NamedTuple):
    """What columns seem to be instead of measurements, by position."""

    left_out: dict[int, str]
    by_values_alone: dict[int, str]  # these are also in `left_out` if the name is only a placeholder, such as c1
    by_name_alone: dict[int, str]


def judge_columns(names: Sequence[str], sample: Sample, is_transposed: bool = False) -> Judgement:
    """Find the columns that are not measurements, and those whose name and values disagree.

    After --transpose the names are those of genes or the like, so a name counts only where the values raise a doubt.
    """
    left_out = {at: "text" if kind == TEXT else NO_VALUES for at, kind in enumerate(sample.kinds) if kind != NUMBER}
    found = Judgement(left_out, {}, {})
    if not sample.rows:
        return found
    values = sample.values[:_JUDGED_ROWS]
    is_whole = sample.is_number & ~(np.floor(values) < values).any(axis=0)
    shown = _shown_by_values(sample, values)
    may_be_named = np.zeros_like(is_whole)
    if not is_transposed:  # a wide table's fractions are spectra or the like, whose many names aren't worth reading
        may_be_named = sample.is_number & (is_whole | (np.fmin.reduce(values) >= 1500) | (len(names) <= WIDE))
    named = _with_telling_names(names, np.flatnonzero(may_be_named).tolist())
    for at in sorted({*shown, *named}):
        if not len(column := values[:, at][~np.isnan(values[:, at])]):
            continue
        evidence = names[at], column, shown.get(at)
        reason, is_agreed = _time_claim(*evidence) or _key_claim(*evidence)
        if is_agreed:
            left_out[at] = reason
        elif at in shown:
            found.by_values_alone[at] = shown[at]
            if re.fullmatch(_PLACEHOLDER, name_words(names[at])) and (at == 0 or shown[at] != COUNTER):
                left_out[at] = shown[at]
        elif reason:
            found.by_name_alone[at] = reason
    _judge_date_parts({at: name_words(names[at]) for at in named if is_whole[at]}, values, found)
    left_out |= {names.index(name): "reads of no gene" for name in _UNASSIGNED_READS.intersection(names)}
    left_out |= dict.fromkeys(np.flatnonzero(sample.is_number & sample.is_category).tolist(), "categories")
    return found


def is_named_like_a_time(name: str) -> bool:
    words = name_words(name)
    pattern = rf"^(?:{_YEAR}|{_TIME}|time (?:period|stamp)|year (?:month|week|quarter))$|\b(?:{_DATE})\b"
    return name in _DATE_IN_OTHER_SCRIPTS or bool(re.search(pattern, words) and not re.search(_QUANTITY, words))


def name_words(name: str) -> str:
    """Spell a name as plain words, less what is in brackets: CustomerID gives "customer id", and "Año (AD)" "ano"."""
    plain = unicodedata.normalize("NFKD", name.replace("/", " per ")).encode("ascii", "ignore").decode()
    plain = re.sub(r"(?<=.)[(\[].*?[)\]]", " ", plain)
    return " ".join(re.findall("[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|#", plain)).lower().replace("date per time", "date")


def _shown_by_values(sample: Sample, values: Floats) -> dict[int, str]:
    """Find the columns whose values fall in a pattern that measurements would hardly have."""
    shown = dict.fromkeys(np.flatnonzero(sample.is_number & sample.zero_padded).tolist(), PADDED)
    if len(values) >= 10:  # a short run, such as heights of 58 to 72 inches, counts only if it starts as a count does
        may_count = (values[1] - values[0] == 1) & (np.isin(values[0], (0, 1)) | (len(values) >= 20))
        rising = np.flatnonzero(sample.is_number & may_count)
        shown |= dict.fromkeys(rising[(np.diff(sample.values[:, rising], axis=0) == 1).all(axis=0)].tolist(), COUNTER)
    for at in np.flatnonzero(sample.is_number & in_date_range(np.fmin.reduce(values), np.fmax.reduce(values))).tolist():
        if evidence_of_years(values[:, at]) == DateEvidence.STRONG:
            shown[at] = YEARS
        elif evidence_of_dates(values[:, at]) == DateEvidence.STRONG:
            shown[at] = DATES
    return shown


def _with_telling_names(names: Sequence[str], positions: list[int]) -> list[int]:
    """Keep the columns whose names may have a word from the patterns. A closer look at 20,000 names would be slow."""
    chosen = pl.Series([names[at] for at in positions], dtype=pl.String)
    spaced = chosen.str.replace_all("[A-Z][a-z]", " $0").str.replace_all("([a-z])([A-Z])", "$1 $2").str.to_lowercase()
    is_telling = spaced.str.contains(_TELLING) | chosen.str.to_lowercase().str.contains(_TELLING)
    return [positions[place] for place in is_telling.arg_true()]


def _time_claim(name: str, column: Floats, shown: str | None) -> tuple[str, bool] | None:
    """Return the kind of time that a name claims, and whether the values agree. None means no firm claim."""
    words, is_whole = name_words(name), not (column % 1).any()
    if re.search(_QUANTITY, words) or re.search(f"(?:{_UNIT}) (?:year|yr)", words):  # as in rain_mm_yr
        return None
    is_year = re.fullmatch(_YEAR, words)
    names_year = re.search(rf"^(?:{_YEAR})\b|\b(?:{_YEAR})(?: of| built|$)|year$|^year(?!ly|s)", words)
    names_date = re.search(rf"\b(?:{_DATE})\b|(?<!candi)(?<!man)(?<!up)date$", words)
    names_time = re.search(rf"\b(?:{_TIME}|hour|minute|second)\b|^t$", words)
    if shown and (names_year or names_date or names_time):
        return shown, True
    is_time = re.fullmatch(f"(?:{_TIME}|decimal year)(?: period)?", words)
    if evidence_of_years(column) and (is_year or is_time or names_date or (names_year and is_whole)):
        return YEARS, True
    if is_year:
        return YEARS, is_whole and column.min() >= 0 and column.max() < 100
    # A time may be a duration: 30,000 seconds, or a billion nanoseconds, could pass for a date.
    least_date = 1e11 if re.search(r"(?<![a-z])[mnuμ]s\b", name.casefold()) else 1e5
    if evidence_of_dates(column) and (names_date or (names_time and column.min() > least_date)):
        return DATES, True
    if re.fullmatch(_DATE, words) or (names_date and column.min() > 1e4):  # a "flowering date" is in days
        return DATES, False
    return None


def _key_claim(name: str, column: Floats, shown: str | None) -> tuple[str, bool]:
    """Return the kind of key that a name claims, or "", and whether the values agree. A weaker name needs more."""
    words, steps = name_words(name), np.diff(column)
    if re.search(_QUANTITY, words) or re.search(_UNIT, name.lower().replace("_", " ")):
        return "", False
    reason = PADDED if shown == PADDED else IDENTIFIER
    is_whole = not (column % 1).any()
    is_distinct = is_whole and len(np.unique(column)) == len(column) > 2
    is_rising = len(column) > 3 and steps.any() and np.mean(steps >= 0) > 0.95
    has_one_prefix = is_whole and column.min() >= 1000 and np.ptp(column) < 0.05 * column.min()
    if re.search(_KEY, words):
        return reason, is_whole
    if re.fullmatch(_LIKELY_KEY, words) and (is_whole or words.endswith("id")):
        return reason, bool(shown or is_distinct or is_rising or has_one_prefix)
    if is_whole and words.endswith("id") and not re.search(_ORDINARY_ENDING, words):  # such as STAID
        is_agreed = bool(shown or is_rising or has_one_prefix)
        return reason if is_agreed or is_distinct else "", is_agreed
    if re.search(_POSSIBLE_KEY, words) and (shown in (PADDED, COUNTER) or (len(column) > 3 and (steps == 1).all())):
        return reason, True
    return "", False


def _judge_date_parts(words: dict[int, str], values: Floats, found: Judgement) -> None:
    """Add months, days and hours to `found`. `words` has the names of the columns of whole numbers."""
    years = [at for at, reason in found.left_out.items() if reason == YEARS]
    parts = {at: each.rpartition(" ")[2] for at, each in words.items() if not re.search(_QUANTITY, each)}
    parts = {
        at: part
        for at, part in parts.items()
        if part in _DATE_PARTS and not ((values[:, at] < 0) | (values[:, at] > _DATE_PARTS[part])).any()
    }
    plain = {words[at] for at in parts}
    if years or {"month", "day"} <= plain or {"mm", "dd"} <= plain:
        known = {*_PLAIN_PARTS, "mm"} if "dd" in plain else _PLAIN_PARTS
        found.left_out.update({at: DATE_PART for at in parts if words[at] in known})
    # Other names, such as HR and min, count only directly after the next larger part.
    parts |= dict.fromkeys(years, "year")
    for at in sorted(parts.keys() - found.left_out.keys()):
        if (parts.get(at - 1), parts[at]) not in _FOLLOWS or at - 1 not in found.left_out:
            continue
        if parts[at] in ("mo", "dy") and not _runs_one_way(values[:, at], values[:, at - 1]):  # they are also elements
            found.by_name_alone[at] = DATE_PART
        else:
            found.left_out[at] = DATE_PART


def _runs_one_way(part: Floats, larger: Floats) -> bool:
    """Say whether a part of a date only rises, or only falls, for as long as the next larger part stays the same."""
    steps = np.diff(part)[np.diff(larger) == 0]
    return len(steps) >= 3 and bool(max(np.mean(steps >= 0), np.mean(steps <= 0)) >= 0.9)
