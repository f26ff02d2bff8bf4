"""What counts as a date, in text and in numbers."""

import numpy as np
import pandas as pd
import pytest

from pca_cli.values.dates import is_date
from pca_cli.values.numeric_dates import DateEvidence, evidence_of_dates, evidence_of_years, in_date_range

DATES = [
    *("13/01/2024", "13.01.2024", "13-01-24", "1/2/2024 5:00 PM", "2024-01-13T10:00:00+01:00", "Sat, 13 Jan 2024"),
    *("2024", "202401", "20240113", "2024-01", "2024Q1", "Q1 2024", "2024-W02", "2024M01", "2019/20", "2019-2020"),
    *("Dec-19", "January 13, 2024", "13JAN2024", "Jan. 2024", "31 déc. 2018", "13. Januar 2024", "2024年1月13日"),
]
OTHERS = ["", "Total", "Sample1234", "Marketing 2024", "12", "3.25", "1234", "10.0.0.1", "Source: ONS, 2024", "12:30"]


def test_text_is_known_as_a_date_by_its_shape():
    assert [text for text in DATES if not is_date(text)] == []
    assert [text for text in OTHERS if is_date(text)] == []


@pytest.mark.parametrize("step", ["D", "B", "MS", "BME", "QE"])
def test_a_calendar_is_strong_evidence_in_every_spelling(step):
    days = pd.date_range("2015-01-01", periods=30, freq=step)
    seconds = (days - pd.Timestamp("1970-01-01")).total_seconds()
    for spelled in (days.strftime("%Y%m%d"), seconds / 86400 + 25569, seconds, seconds * 1000):
        column = np.array(spelled, float)
        assert evidence_of_dates(column) == evidence_of_dates(column[::-1]) == DateEvidence.STRONG
        assert in_date_range(column.min(keepdims=True), column.max(keepdims=True)).all()


def test_measurements_in_the_range_of_dates_are_weak_evidence():
    random = np.random.default_rng(0)
    for low, high in [(30_000, 50_000), (1e9, 2e9)]:
        assert evidence_of_dates(np.sort(random.uniform(low, high, 30).round())) == DateEvidence.POSSIBLE
    assert evidence_of_dates(random.uniform(190_000, 210_000, 30).round()) == DateEvidence.NONE
    assert evidence_of_years(random.uniform(1900, 2050, 30).round()) == DateEvidence.POSSIBLE
    assert evidence_of_years(np.repeat(np.arange(2000.0, 2005), 3)) == DateEvidence.STRONG
    assert evidence_of_years(np.array([np.nan, 3.0])) == DateEvidence.NONE
