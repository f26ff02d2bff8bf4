"""Which joined columns may name individuals. No summary, plot or model shows their values unless the user asks."""

import re

import polars as pl

from pca_cli.read.layout.identifiers import name_words
from pca_cli.values.numbers import matches
from pca_cli.values.text import as_text

_MOST_CLASSES = 20
_PERSON = "person|patient|subject|participant|respondent|donor|customer|client|user|employee|student|owner|contact"
_PERSONAL_NAME = (
    r"\b(?:e ?mail|mail|(?:tele)?phone|mobile|address|surname|initials|login|dob|born|birth(?:date|day)?)\b"
    rf"|^(?:name|ssn|mrn)$|\b(?:first|last|full|given|family|nick|{_PERSON}) ?name$"
    rf"|\b(?:{_PERSON}) ?(?:id|code|number|no)?$"
)
_EMAIL_OR_PHONE = r"[^@\s]@[^@\s]+\.[A-Za-z]{2}|^[+(][0-9() -]{9,}$|^[0-9]{3}[ -][0-9]{2,4}[ -][0-9]{3,4}$"


def may_name_individuals(name: str, cells: pl.Series) -> bool:
    """Say whether a column of the second table does anything but sort its rows into a few shared classes.

    A table with several rows for each person repeats each person's details, so the name and the values' form count too.
    """
    cells = as_text(cells).drop_nulls()
    counts = cells.unique_counts()
    if len(counts) > _MOST_CLASSES or 2 * int((counts == 1).sum()) > len(cells):
        return True
    return bool(re.search(_PERSONAL_NAME, name_words(name)) or matches(cells.unique(), _EMAIL_OR_PHONE).any())
