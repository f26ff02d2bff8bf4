"""Numbers that stand for a missing value stop a fit, and ordinary extremes don't."""

from functools import reduce

import numpy as np
import pandas as pd
import pytest
from support import close, correlated, fault, framed, full_svd, published, says, write

import pca_cli
from pca_cli.errors import PcaError
from pca_cli.read.layout.sentinels import Sentinels
from pca_cli.values.numbers import NumberFormat

RANDOM = np.random.default_rng(0)
SHAPE = (200, 6)
MEASURED = (correlated(*SHAPE) * 4).round(2)


def coded(values, code, columns, rows=slice(3, None, 17)):
    values = values.astype(float)
    values[rows, columns] = code
    return values


CODED = {
    "-99.99": coded(MEASURED, -99.99, [2]),
    "999": coded(MEASURED + 70, 999, [0]),
    "-9999": coded(RANDOM.lognormal(11, 1, SHAPE).round(), -9999, [1]),
    "9": coded(RANDOM.integers(1, 7, SHAPE), 9, [4]),
    "99": coded(RANDOM.integers(0, 11, SHAPE), 99, [4]),
    "-200": coded(MEASURED * 20 + 900, -200, slice(2)),
    "-1": coded(RANDOM.integers(1, 6, SHAPE), -1, slice(3)),
    "888": coded(MEASURED, 888, slice(2)),
    "-999": coded(MEASURED, -999, slice(None), 150),
    "-99": coded(MEASURED, -99, [5], slice(150)),
}
ORDINARY = {
    "counts": RANDOM.poisson(3, (60, 400)),
    "skewed counts": RANDOM.negative_binomial(0.3, 0.01, SHAPE),
    "a few samples of many genes": RANDOM.poisson(RANDOM.lognormal(1, 1.5, 4000), (12, 4000)),
    "ratings from 1 to 9": RANDOM.integers(1, 10, SHAPE),
    "ratings around zero": RANDOM.integers(-1, 2, SHAPE),
    "zero-inflated": (MEASURED + 500) * (RANDOM.random(SHAPE) < 0.5),
    "top-coded": np.minimum(RANDOM.normal(70, 20, SHAPE).round(), 99),
    "saturated": np.clip(MEASURED * 200, -999, 999),
    "high ratings": RANDOM.integers(6, 10, SHAPE),
    "story points": RANDOM.choice([1, 2, 3, 5, 8], SHAPE),
    "purity": RANDOM.choice([99.1, 99.2, 99.3, 99.9], SHAPE),
    "doses": RANDOM.choice([0, 1, 10, 100], SHAPE),
    "prices": RANDOM.choice([0.99, 1.99, 4.99, 9.99], SHAPE),
    "differences from -9 to 9": RANDOM.integers(-9, 10, SHAPE),
    "years of schooling": RANDOM.choice([9, 12, 14, 16, 17, 20], SHAPE),
    "one outlier": coded(MEASURED, 500, [0], 7),
}


@pytest.mark.parametrize("code", CODED)
def test_a_code_stops_the_fit_until_it_is_settled(pca, code):
    values, path = CODED[code], write(CODED[code])
    says(pca("reduce", path, status=1), f"--na {code}.", "--na ''")
    complete = (values != float(code)).all(axis=1)
    close(pca("reduce", path, "--na", code, "--missing", "drop").scores, full_svd(values[complete])[2])
    as_data = pca("reduce", path, "--na", "")
    close(as_data.scores, full_svd(values)[2])
    assert "keeps repeating" not in as_data.err


@pytest.mark.parametrize("kind", ORDINARY)
def test_ordinary_extremes_pass_in_silence(pca, kind):
    assert "keeps repeating" not in pca("reduce", write(ORDINARY[kind])).err


@pytest.mark.parametrize(
    ("top", "codes"), [(5, [8, 9]), (10, [97, 99]), (10, [77, 88, 99]), (500, [-8, -9]), (5, [-7, -8, -9])]
)
@pytest.mark.parametrize("block", [None, 100])
def test_codes_side_by_side(pca, blocks_of, top, codes, block):
    blocks_of(block)
    values = np.random.default_rng(1).integers(1, top + 1, SHAPE)
    values[::16, 2] = np.resize(codes, 13)
    says(pca("reduce", write(values), status=1), "give " + " ".join(f"--na {code}" for code in codes) + ".")


def test_a_code_among_a_few_samples(pca):
    table = framed(coded(MEASURED, -999, [1, 4], slice(3))).assign(gene=[f"g{row}" for row in range(200)])
    says(pca("reduce", write(table.iloc[:, ::-1]), "--transpose", status=1), "--na -999")


def test_another_far_value_in_one_column_gets_a_warning(pca):
    says(pca("reduce", write(coded(MEASURED, -200, [1]))), "warning", "x1", "--na -200")


@pytest.mark.parametrize("code", [-99, 999, 9999])
def test_a_short_code_that_occurs_once_gets_a_warning(pca, code):
    says(pca("reduce", write(coded(MEASURED, code, [1], 7))), "warning", "x1", f"--na {code}.")


def test_the_top_of_a_scale_of_seven_is_no_code(pca):
    values = coded(np.random.default_rng(2).integers(1, 8, SHAPE), 9, [4])
    says(pca("reduce", write(values), status=1), "give --na 9.")


def test_only_the_commands_that_fit_stop(pca):
    pca("reduce", write(MEASURED), "--save-model", "m.json")
    path = write(framed(CODED["-99.99"]).assign(kind=list("ab") * 100))
    says(pca("evaluate", path, "--label", "kind", status=1), "--na -99.99")
    says(pca("transform", "-m", "m.json", path), "warning", "--na -99.99")
    assert len(pca("check", "-m", "m.json", path, "--max-outliers", "100%").table) == len(MEASURED)


def test_a_code_in_rows_or_columns_that_go_unused(pca):
    path = write(CODED["-99.99"])
    for options in (["--exclude", "x2"], ["--filter", "x2 > -99"]):
        assert "keeps repeating" not in pca("reduce", path, *options).err


def test_a_code_in_single_precision():
    with pytest.raises(PcaError, match=r"na='-99\.99'\."):
        pca_cli.reduce(pd.DataFrame(CODED["-99.99"].astype(np.float32)).add_prefix("x"))


@pytest.mark.parametrize("values", [*CODED.values(), *ORDINARY.values()], ids=[*CODED, *ORDINARY])
def test_the_verdict_is_the_same_for_any_blocks(values):
    values = np.tile(values[:, :50], (3, 1)).astype(float)

    def verdict(rows):
        blocks = [Sentinels.of(values[start : start + rows]) for start in range(0, len(values), rows)]
        return reduce(Sentinels.merge, blocks).conclude([f"x{at}" for at in range(50)], NumberFormat(), False)

    assert verdict(7) == verdict(100) == verdict(250) == verdict(len(values))


def test_air_quality(pca):
    says(pca("reduce", published("air_quality.csv"), status=1), "--na -200")


def verdict_on(values):
    """Give "stop", "warning" or "silence"."""
    names = [f"x{at}" for at in range(values.shape[1])]
    try:
        return "warning" if Sentinels.of(values * 1.0).conclude(names, NumberFormat(), True) else "silence"
    except PcaError:
        return "stop"


def test_two_prices_of_9_99(pca):
    assert "--na" not in pca("reduce", fault("prices.csv")).err


@pytest.mark.parametrize(
    ("column", "verdict"),
    [
        ([0, 0.99, 1.99, 2.99, 0, 0.99, 9.99, 9.99], "silence"),
        ([4.95, 9.95, 14.95, 19.95, 9.95, 24.95, 99.99, 99.99], "silence"),
        ([12.5, 20, 25, 14, 18, 30, 99.99, 99.99], "warning"),
        ([0, 0.12, 0.5, 0, 1.31, 0.07, 99.99, 99.99], "stop"),
        ([120.5, -20.1, 85.2, 60, 12.75, -35.4, 98.1, -99.99], "silence"),
        ([120.5, 80.1, 85.2, 160, 112.75, 135.4, 98.1, -99.99], "warning"),
        ([1200.5, 801, 85.2, 1600, 12.75, 135.4, 981, -999.99], "warning"),
        ([1.2, -2.1, 0.8, 3.5, -4.4, 0.3, 2.2, -99.99], "stop"),
        ([315.7, 317.4, -99.99, 315.8, -99.99, 313.3, 314.6, -99.99], "stop"),
    ],
)
def test_nines_with_decimals_may_be_money(column, verdict):
    assert verdict_on(np.column_stack((column, MEASURED[:8, 0]))) == verdict


def test_minus_one_among_genotypes(pca):
    path = fault("genotype-minus-one.012")
    says(pca("reduce", path, "-q"), "warning: -1 keeps repeating", "give --na -1.")
    says(pca("reduce", path, "--na", -1, "--missing", "mean", "--exclude", "c1"), "25.23%")


MAKERS = {
    "normal": lambda random, shape: random.normal(50, 20, shape).round(1),
    "skewed": lambda random, shape: random.lognormal(3, 1.2, shape).round(2),
    "counts": lambda random, shape: random.poisson(random.lognormal(1, 1, shape[1]), shape),
    "overdispersed counts": lambda random, shape: random.negative_binomial(0.7, 0.05, shape),
    "ratings": lambda random, shape: 1 + random.binomial(random.choice([4, 6, 8, 9]), random.uniform(0.2, 0.8), shape),
    "whole changes": lambda random, shape: random.normal(random.uniform(0, 4, shape[1]), 1.5, shape).round(),
    "balances": lambda random, shape: coded(random.normal(60, 70, shape).round(2), -99.99, [0], 3),
}


@pytest.mark.parametrize("kind", MAKERS)
def test_simulated_tables_are_never_stopped_and_seldom_warned_of(kind):
    random = np.random.default_rng(5)
    verdicts = [verdict_on(MAKERS[kind](random, (rows, 8))) for rows in (30, 100, 500) for _ in range(100)]
    assert "stop" not in verdicts
    assert verdicts.count("warning") <= 9


@pytest.mark.parametrize(
    ("kind", "code", "columns", "verdicts"),
    [
        ("skewed", -999, [2], {"stop"}),
        ("counts", -9, [2], {"stop"}),
        ("ratings", 99, [2], {"stop"}),
        ("overdispersed counts", 9999, [2], {"stop"}),
        ("overdispersed counts", -1, [2], {"warning"}),
        ("counts", -1, slice(None), {"warning", "stop"}),
    ],
)
def test_simulated_codes_are_found(kind, code, columns, verdicts):
    random = np.random.default_rng(6)
    found = [verdict_on(coded(MAKERS[kind](random, (200, 8)), code, columns)) for _ in range(100)]
    assert sum(each in verdicts for each in found) >= 95
