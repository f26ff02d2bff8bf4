"""Words that show a row to be no data: the labels of summaries, the starts of notes, and units."""

import re

_TOTALS = (
    r"(?:sub|sous-)?tota(?:l|ls|le|les|al|ux)|sum|suma|summ[ae]|somm[ae]|(?:ins)?gesamt\w*|razem|ogółem|итого|всего"
    r"|合计|合計"
)
_MEANS = (
    r"means?|averages?|avg|moyennes?|mittel(?:wert)?|durchschnitt|m[eé]dia|promedio|gemiddelde?|średnia|среднее|平均值?"
)
_MEDIANS = r"m[eé]dian[ae]?"
_STATISTICS = {
    "mean": rf"(?:\w+ )?(?:{_MEANS})(?: .*)?",
    "median": _MEDIANS,
    "minimum": "min(?:imum)?",
    "maximum": "max(?:imum)?",
    "standard deviation": r"s\.?d|std|st(?:d|andard)?\W*(?:dev|abw)\w*|[eé]cart.type",
    "summary": r"n|count|range|mode|var(?:iance)?|sem?|cv|rsd|iqr|q[13]|\d\d?%|st(?:d|andard)?\W*err\w*",
}
_UNIT = (
    r"[(\[].*[)\]]|.*[%‰°µμ²³^$€£].*|[^\W\d]\S* ?/ ?[^\W\d]\S*|1/\w+"
    r"|[GMkhdcmunp]?(?:[gmlLstAJMNSVW]|Pa|Wh|Hz|mol|bar|cal|eV)[23]?(?:[ .]\w+-[123])*|[CFKh]|pp[mbt]|dB"
    r"|(?i:deg\w* ?[cf]?|psi|rpm|psu|ntu|ft|in|lbs?|mph|pct|percent|usd|eur|gbp"
    r"|(?:sec|second|min|minute|hr|hour|day|year|count|unit|tonne|met(?:er|re))s?)"
)


def is_total_label(text: str | None) -> bool:
    """Say whether a label holds a word for a total."""
    return re.search(rf"(?i)\b(?:{_TOTALS}|total\w+|all)\b|合计|合計", text or "") is not None


def statistic_named(text: str | None) -> str | None:
    """Return the statistic that a label may name. The row's values must confirm it, since Max may be a person."""
    text = (text or "").strip(" .:*").lower()
    named = next((name for name, words in _STATISTICS.items() if re.fullmatch(words, text)), None)
    return named or ("total" if is_total_label(text) else None)


def is_plain_summary(text: str) -> bool:
    """Say whether a label alone proves a summary. "All Saints" and "Total Wine & More" are ordinary rows."""
    ending = r"(?: (?:general|général|of .*|for .*|all .*|\(.*|(?-i:[a-z]+)))?"
    summary = rf"(?:\w+ ){{0,2}}(?:{_TOTALS}|{_MEANS}|{_MEDIANS}){ending}"
    return re.fullmatch(rf"(?i)\W*(?:{summary}|(?-i:All(?: [a-z]+)?)|overall)\W*", text) is not None


def is_plain_note(text: str) -> bool:
    """Say whether a cell calls itself a note, as "Source: …" does."""
    return re.match(r"(?i)\W*(?:sources?|notes?|fuente|quelle) ?:", text) is not None


def may_be_note(text: str) -> bool:
    """Say whether a cell starts as notes under a table do."""
    start = r"(?i)[*#(©†]|(?:sources?|notes?|end|eof|fuente|quelle|generated|updated|exported)\b"
    return re.match(start, text) is not None or ": " in text


def is_unit(text: str) -> bool:
    """Say whether a cell is written like a unit of measurement, such as kg, mg/L or (years)."""
    return re.fullmatch(_UNIT, text) is not None


def means_no_result(text: str) -> bool:
    """Say whether a cell is a usual way to say that a measurement failed."""
    words = r"n[./]?[da]\.?|bdl|<?lo[dq]|err(?:or)?|missing|fail(?:ed)?|fault|bad|offline|[.*:x-]+"
    return re.fullmatch(words, text.lower()) is not None


def names_codes(text: str) -> bool:
    """Say whether a label is a usual one for a row of codes or limits under the header."""
    return re.fullmatch(r"method|transform|t?code|factors|scale|lo[dq]|mdl|detection limit", text.lower()) is not None


def heads_row_names(text: str) -> bool:
    """Say whether a cell is a usual heading for a column that names the rows."""
    words = r"(?:sample|gene|name|id|country|species|site|date|time)s?(?:[ _]?(?:id|name))?"
    return re.fullmatch(words, text.lower()) is not None
