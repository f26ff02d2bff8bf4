"""Which column names form a sequence."""

import pytest

from pca_cli import sequences


@pytest.mark.parametrize(
    ("names", "kind", "runs"),
    [
        ([f"NIR.{900 + 2 * at} nm" for at in range(20)], "number", 1),
        ([str(at) for at in (*range(400, 420, 2), *range(1100, 1120, 2))], "number", 2),
        ([f"{1e7 / (4000 + 40 * at):.1f}" for at in range(100)], "number", 1),
        ([str(round(400 + 1.4 * at)) for at in range(50)], "number", 1),
        ([f"wl{at}" for at in range(1, 9)], "number", 1),
        (["3 Mo", "6 Mo", "1 Yr", "2 Yr", "10 Yr", "30 Yr"], "maturity", 1),
        ([f"{hour:02}:00 - {hour:02}:30" for hour in (0, *range(5, 24))], "clock", 2),
        ([f"embedding_{at}" for at in range(1, 30)], "count", 1),
        ([f"ENSG{at:05}" for at in range(300, 400, 3)], None, 0),
        (["100m", "200m", "400m", "800m", "1500m"], None, 0),
        (["Sants", "Clot", "Mataró", "Sitges", "Vic"], None, 0),
    ],
)
def test_sequences(names, kind, runs):
    axis = sequences.positions(names)
    assert (axis and axis.kind, len(axis.runs) if axis else 0) == (kind, runs)


def test_runs_end_where_the_words_change():
    names = [f"{sensor}_{at}" for sensor in ("vis", "swir") for at in range(6)]
    assert sequences.runs(names) == [slice(0, 6), slice(6, 12)]


def test_months_to_maturity():
    assert sequences.positions([f"r{months}" for months in (1, 2, 3, 5, 6, 11, 12, 36, 60, 120)]).kind == "maturity"
