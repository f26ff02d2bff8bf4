"""What an alarm says: the file, the onset and the columns. Also gaps, frozen sensors and --consecutive."""

import json
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import close, correlated, framed, published, says, write

import pca_cli

CHECK = ("check", "new.csv", "-m", "m.json")


def plant(rows, seed):
    """Eight sensors with two common causes, read once a minute."""
    mixing, random = np.random.default_rng(3).normal(size=(2, 8)), np.random.default_rng(seed)
    table = framed(random.normal(size=(rows, 2)) @ mixing + 0.3 * random.normal(size=(rows, 8)) + 20).round(4)
    return table.assign(time=pd.date_range("2024-03-01", periods=rows, freq="min").strftime("%Y-%m-%d %H:%M"))


@pytest.fixture
def batch(pca):
    """Normal rows, for a model that is saved as m.json."""
    pca("reduce", write(plant(2000, 0)), "--save-model", "m.json")
    return plant(400, 1)


def save(table):
    write(table, "new.csv")


@pytest.mark.parametrize("size", [None, 700])
@pytest.mark.parametrize("newest_first", [False, True])
def test_the_message_names_the_file_the_time_the_column_and_the_report(
    summarised, blocks_of, batch, size, newest_first
):
    blocks_of(size)
    batch.loc[150:, "x5"] += 4
    batch.loc[300:, ["x0", "x1"]] += 9  # the trouble spreads
    save(batch[::-1] if newest_first else batch)
    run = summarised(*CHECK, "-q", *["--report", "r.html"] * (size is None), status=3)
    line = 251 if newest_first else 152
    assert [run.summary[f"alarm_{name}"] for name in ("onset", "line", "file", "columns")] == [
        "2024-03-01 02:30",
        line,
        "new.csv",
        ["x5"],
    ]
    assert run.err.count("\n") == 1
    says(run, "alarm: new.csv: ", f"began at 2024-03-01 02:30 (line {line})", "responsible is x5.")
    if size is None:
        says(run, "The report is r.html.")
        page = re.sub("<style>.*</style>|<[^>]*>", "", Path("r.html").read_text(), flags=re.S)
        assert re.search(r"Alarm: .* began at 2024-03-01 02:30.*\sx5", page[:400], re.S)


def test_the_onset_is_the_first_far_row_and_names_its_own_file(summarised, batch):
    batch = batch.drop(columns="time")
    write(batch, "calm.csv")
    batch.loc[40, "x2"] += 5
    batch.loc[300, "x6"] += 50
    save(batch)
    run = summarised("check", "calm.csv", "new.csv", "-m", "m.json", status=3)
    assert [run.summary[f"alarm_{name}"] for name in ("onset", "file", "columns")] == [42, "new.csv", ["x2"]]
    calm = summarised("check", "calm.csv", "-m", "m.json").summary
    assert (calm["alarm_onset"], calm["alarm_columns"]) == (None, [])


@pytest.mark.parametrize("newest_first", [False, True])
def test_a_column_that_leads_in_the_first_rows_is_named_beside_its_valve(summarised, batch, newest_first):
    batch.loc[150:153, "x2"] += 6
    batch.loc[154:, "x5"] += 9
    save(batch[::-1] if newest_first else batch)
    assert summarised(*CHECK, status=3).summary["alarm_columns"] == ["x5", "x2"]


@pytest.mark.parametrize("size", [None, 700])
def test_each_distance_in_an_alarm_has_its_own_place_and_columns(pca, blocks_of, batch, size):
    blocks_of(size)
    batch.loc[40, "x2"] += 5
    save(batch)
    assert "worst row" not in pca(*CHECK, "-q", status=3).err
    batch.loc[300, "x6"] += 50
    save(batch)
    run = pca(*CHECK, "-q", status=3)
    says(
        run,
        f"Q is {run.table['Q'][40]:.4g} at 2024-03-01 00:40 (line 42), where",
        "began at 2024-03-01 00:40 (line 42), and the column most responsible is x2.",
        f"worst row, Q is {run.table['Q'][300]:.4g} at 2024-03-01 05:00 (line 302), mostly because of x6.",
    )


@pytest.mark.parametrize("size", [None, 700])
@pytest.mark.parametrize("newest_first", [False, True])
def test_a_sensor_that_goes_blank_is_named_with_its_time(pca, blocks_of, batch, size, newest_first):
    blocks_of(size)
    batch.loc[359:, "x3"] = batch.loc[100:119, "x1"] = batch.loc[200:218, "x7"] = np.nan
    save(batch[::-1] if newest_first else batch)
    run = pca(*CHECK, "--missing", "impute", "-q")
    assert re.search(r"x3 went blank at 2024-03-01 05:59 \(line \d+\) of new.csv, [a-z ]* 41 rows\.", run.err)
    assert re.search(r"x1 went blank at 2024-03-01 01:40 \(line \d+\) of new.csv, [a-z ]* 20 rows\.", run.err)
    assert "x7" not in run.err


def test_a_column_that_is_seldom_read_is_not_called_blank(pca):
    def with_lab(table):
        return table.assign(x0=table["x0"][::30])

    pca("reduce", write(with_lab(plant(2000, 0))), "--missing", "mean", "--save-model", "m.json")
    save(with_lab(plant(400, 1)))
    assert "blank" not in pca(*CHECK, "-q", "--max-outliers", "100%").err


def test_a_sensor_that_froze_later_is_not_blamed_for_the_onset(summarised, batch):
    batch.loc[40, "x2"] += 9
    batch.loc[385:, "x3"] = batch.loc[385, "x3"]
    save(batch)
    run = summarised(*CHECK, status=3)
    assert (run.summary["alarm_line"], run.summary["alarm_columns"]) == (42, ["x2"])
    says(run, "Later, from 2024-03-01 06:25 (line 387), x3 froze.")


def report_of(pca):
    pca(*CHECK, "--report", "r.html", status=3)
    return " ".join(re.sub('<style>.*</style>|src="[^"]*"', "", Path("r.html").read_text(), flags=re.S).split())


@pytest.mark.parametrize("is_far", [False, True])
def test_the_report_of_a_frozen_sensor_does_not_lead_with_other_columns(pca, batch, is_far):
    batch.loc[380:, "x3"] = 20
    batch.loc[380:, batch.columns[:8].drop("x3")] = 20 + 0.01 * np.random.default_rng(0).normal(size=(20, 7))
    batch.loc[390, "x1"] += 30 if is_far else 5
    save(batch)
    page = report_of(pca)
    assert "most responsible is <var>x3</var>." in page
    assert ("The outliers began at 2024-03-01 06:30 (line 392), mostly because of x1." in page) == is_far
    assert "Start with <var>x3</var>" in page
    assert "stand out here" not in page
    assert page.index("The outliers plot") < page.index("The causes plot") < page.index("and not the alarm")


def test_a_report_puts_an_overflowing_distance_into_words(pca, batch):
    batch.loc[5, "x0"] = 1e200
    save(batch)
    page = report_of(pca)
    assert "is off the scale at 2024-03-01 00:05" in page
    assert not re.search(r"\binf\b", page)


@pytest.mark.parametrize("training", [["tep_d00_te.dat"], ["tep_d00.dat", "--transpose", "--no-header"]])
@pytest.mark.parametrize(("fault", "sensors"), [(1, {"c1", "c44"}), (4, {"c51"}), (6, {"c1", "c44"})])
def test_tennessee_eastman_faults_are_placed_and_blamed(pca, summarised, training, fault, sensors):
    """Faults 1 and 6 upset the A feed and its valve, and fault 4 the reactor's cooling water. All begin at row 161."""
    values = np.loadtxt(published(training[0]))
    np.savetxt("normal.dat", values.T if training[1:] else values)
    pca("reduce", "normal.dat", "-k", 11, "--save-model", "m.json")
    run = summarised("check", published(f"tep_d0{fault}_te.dat"), "-m", "m.json", "-q", status=3)
    assert 161 <= run.summary["alarm_onset"] <= 171
    assert run.summary["alarm_columns"][0] in sensors
    if not training[1:]:
        assert set(run.summary["alarm_columns"]) == sensors
    says(run, f"tep_d0{fault}_te.dat", f"began at line {run.summary['alarm_onset']},", *run.summary["alarm_columns"])


@pytest.mark.parametrize("rule", ["mean", "impute"])
@pytest.mark.parametrize("given_to", ["reduce", "check"])
def test_a_row_with_gaps_is_judged_by_the_cells_that_it_has(pca, batch, rule, given_to):
    batch.loc[[3, 7], "x1"] = np.nan
    batch.loc[7, "x4"] += 6
    save(batch[:10])
    strict = pca(*CHECK, status=3)
    assert strict.cells["cause"][[3, 7]].tolist() == ["x1 (missing)", "x1 (missing); x4"]
    says(strict, "2 incomplete rows", "add --missing impute")
    if given_to == "reduce":
        pca("reduce", "data.csv", "--missing", rule, "--save-model", "m.json")
    lenient = pca(*CHECK, *["--missing", rule] * (given_to == "check"), status=3)
    assert lenient.cells["cause"][[3, 7]].tolist() == ["", "x4"]
    assert lenient.table["outlier"].sum() == 1
    close(lenient.table[["T2", "Q"]], strict.table[["T2", "Q"]])
    assert lenient.table[["T2", "Q"]].notna().all(axis=None)


def test_gaps_and_a_dead_sensor_raise_no_more_alarms():
    model, random, alarms = pca_cli.reduce(plant(3000, 0), missing="impute").model, np.random.default_rng(0), []
    for seed in range(1, 41):
        rows = plant(200, seed).drop(columns="time")
        batches = rows, rows.mask(random.random(rows.shape) < 0.05), rows.assign(**{f"x{seed % 8}": np.nan})
        with warnings.catch_warnings(action="ignore"):
            alarms.append([(found.alarm, found.outliers) for found in (pca_cli.check(each, model) for each in batches)])
    complete, *others = np.sum(alarms, axis=0)
    assert (np.array(others) <= complete).all()


def test_fault_1_is_caught_through_gaps(pca):
    pca("reduce", published("tep_d00_te.dat"), "-k", 11, "--missing", "impute", "--save-model", "m.json")
    fault = pd.DataFrame(np.loadtxt(published("tep_d01_te.dat")), columns=[f"c{at + 1}" for at in range(52)])
    for table in (fault.mask(np.random.default_rng(0).random(fault.shape) < 0.05), fault.assign(c1=np.nan)):
        save(table[:160])
        pca(*CHECK)
        save(table)
        assert pca(*CHECK, status=3).table["outlier"][160:].mean() > 0.98


def test_a_group_is_named_by_its_key(pca, batch):
    grouping = ("--group-by", "site", "--agg", "mean", "--save-model", "m.json")
    pca("reduce", write(plant(2000, 0).assign(site=[f"site {at // 10}" for at in range(2000)])), *grouping)
    batch.loc[70:79, "x1"] += 5
    save(batch.assign(site=[f"site {at // 10}" for at in range(400)]))
    run = pca(*CHECK, status=3)
    says(run, "alarm: new.csv: ", "began at site 7, and the column most responsible is x1")
    assert not re.search(r"group \d", run.err)


def test_a_batch_with_nothing_to_check_says_so(pca, batch):
    pca("reduce", "data.csv", "--diff", "--save-model", "m.json")
    save(batch[:1])
    says(pca(*CHECK, "-q"), "warning: No row was checked")


def test_a_dead_sensor_is_mentioned_even_when_quiet(pca, batch):
    save(batch.assign(x3=np.nan))
    says(pca(*CHECK, "--missing", "impute", "-q"), "no values at all, so they went unchecked: x3")


@pytest.mark.parametrize("rule", ["skip", "impute"])
def test_a_row_of_bare_separators_is_an_outlier(pca, batch, rule):
    lines = batch[:6].to_csv(index=False).splitlines(keepends=True)
    save("".join([*lines[:3], ",,,,,,,,\n", *lines[3:]]))
    found = pca(*CHECK, "--missing", rule, "--max-outliers", 0, status=3).table
    assert found["outlier"].tolist() == [False, False, True, False, False, False, False]


def test_a_saved_footer_rule_leaves_no_row_unchecked(pca, batch):
    pca(
        "reduce",
        write(plant(500, 0).to_csv(index=False) + "End of log\n"),
        "--skip-footer",
        1,
        "--save-model",
        "m.json",
    )
    batch.loc[399, "x0"] += 30
    for footer in ("", "End of log\n"):
        save(batch.to_csv(index=False) + footer)
        assert pca(*CHECK, status=3).cells["cause"][399:].tolist() == ["x0"]
    assert pca_cli.check(batch, "m.json").rows["cause"][399] == "x0"


@pytest.mark.parametrize("rule", ["skip", "mean"])
def test_under_a_row_norm_only_the_gap_is_blamed(pca, batch, rule):
    pca("reduce", "data.csv", "--row-norm", "sum", "--missing", rule, "--save-model", "m.json")
    batch.loc[2, "x6"] = np.nan
    save(batch[:5])
    assert pca(*CHECK).cells["cause"][2] == "x6 (missing)"


def test_a_cause_cannot_start_a_formula_and_no_hint_names_an_option_that_check_lacks(pca, batch):
    pca("reduce", write(plant(500, 0).rename(columns={"x0": "=1+1"})), "--save-model", "m.json")
    batch.loc[0, "x0"] = 1e200
    save(batch.rename(columns={"x0": "=1+1"}))
    assert pca(*CHECK, status=3).cells["cause"][0] == "'=1+1"
    offered = set(re.findall("--[a-z-]+", pca("check", "--help").out))
    batch = batch.rename(columns={"x0": "=1+1"})
    for table, options in (
        (batch.assign(T2="a"), []),
        (batch.assign(x1="high"), []),
        (batch.assign(x1=["male", "female"] * 200), []),
        (batch.drop(columns="x1"), []),
        (batch.assign(x1=np.nan), ["--missing", "error"]),
    ):
        save(table)
        assert set(re.findall("--[a-z-]+", pca(*CHECK, *options, status=1).err)) <= offered


@pytest.mark.parametrize("options", [[], ["--row-norm", "sum"], ["--diff"]])
@pytest.mark.parametrize("size", [None, 700])
def test_a_frozen_sensor_raises_the_alarm(pca, summarised, blocks_of, batch, options, size):
    def with_own_sensor(table):
        return table.assign(flow=np.random.default_rng(len(table)).normal(20, 1, len(table)).round(3))

    pca("reduce", write(with_own_sensor(plant(2000, 0))), *options, "--save-model", "m.json")
    blocks_of(size)
    batch = with_own_sensor(batch)
    batch.loc[200:239, "flow"], batch.loc[[207, 221], "flow"] = 20.1, np.nan
    for table in (batch, batch[::-1]):
        save(table)
        run = summarised(*CHECK, status=3)
        assert (run.summary["alarm_onset"], run.summary["alarm_columns"]) == ("2024-03-01 03:20", ["flow"])
        says(run, "flow is frozen: it held one value for 38 readings")
    says(pca(*CHECK, "--max-outliers", "20%", "-q"), "warning: flow is frozen")


def test_a_batch_of_one_category_is_not_frozen(pca):
    table = plant(1000, 0).assign(site=["north", "south"] * 500)
    pca("reduce", write(table), "--categorical", "site", "-k", 3, "--save-model", "m.json")
    save(plant(400, 1).assign(site="north"))
    assert "frozen" not in pca(*CHECK).err


@pytest.mark.filterwarnings("ignore::pca_cli.PcaWarning")
def test_stretches_of_real_air_data_are_not_frozen():
    air = pd.read_csv(published("air_quality.csv"), sep=";", decimal=",", na_values=[-200]).iloc[:9357, 2:15]
    air = air.drop(columns="NMHC(GT)")
    for start in range(0, 9000, 1000):
        model = pca_cli.reduce(air[start : start + 300], missing="mean").model
        assert "frozen" not in str(pca_cli.check(air, model, missing="impute").alarm_reason)


@pytest.mark.parametrize("options", [[], ["--row-norm", "msc", "--missing", "impute", "--robust"]])
def test_a_model_saves_the_runs_of_all_its_rows(pca, blocks_of, options):
    blocks_of(700)
    table = plant(300, 0)
    table.loc[100:139, "x0"] = 20
    pca("reduce", write(table), *options, "--save-model", "m.json")
    runs = json.loads(Path("m.json").read_text())["runs"]
    assert (runs["rows"], runs["longest"][:2], runs["counts"][:2]) == (300, [40, 1], [261, 300])


def test_damaged_runs_are_refused(pca, batch):
    model = json.loads(Path("m.json").read_text())
    model["runs"]["longest"].pop()
    says(pca("check", "data.csv", "-m", write(json.dumps(model), "m.json"), status=1), "damaged")


@pytest.mark.parametrize("size", [None, 300])
def test_consecutive(pca, summarised, blocks_of, batch, size):
    blocks_of(size)
    batch.loc[[20, 60, 61], "x3"] += 30
    save(batch)
    assert summarised(*CHECK, "--consecutive", 3).summary["outliers"] == 0
    batch.loc[200:219, "x7"] += 8
    save(batch)
    beyond = pca(*CHECK, status=3).table["outlier"]
    run = summarised(*CHECK, "--consecutive", 3, status=3)
    assert run.table["outlier"].equals(beyond.rolling(3).sum() == 3)
    assert run.table["cause"].notna().equals(run.table["outlier"])
    assert (run.summary["alarm_onset"], run.summary["alarm_columns"]) == ("2024-03-01 03:20", ["x7"])
    assert len(pca(*CHECK, "--consecutive", 3, "--only-outliers", status=3).table) == run.summary["outliers"] == 18


def test_the_causes_plot_is_drawn_only_for_outliers(pca, batch):
    save(batch[:5])
    pca(*CHECK, "--plots", "calm", "--plot-format", "svg")
    assert not Path("calm/causes.svg").exists()
    batch.loc[3, "x2"] += 5
    save(batch[:5].assign(unit=list("abcde")))
    pca(*CHECK, "--plots", "odd", "--plot-format", "svg", status=3)
    assert re.findall(r"\bx\d\b(?=</text>| -->)", Path("odd/causes.svg").read_text())[0] == "x2"
    assert re.search(">d</text>|<!-- d -->", Path("odd/outliers.svg").read_text())


def test_the_causes_of_spectra_are_a_residual_curve(pca):
    names = [f"{400 + 2 * at} nm" for at in range(60)]
    spectra = pd.DataFrame(correlated(120, 60, noise=0.05), columns=names)
    pca("reduce", write(spectra[:100]), "-k", 3, "--save-model", "m.json")
    spectra.iloc[110:, 30:33] += 2
    save(spectra[100:])
    pca(*CHECK, "--plots", "p", "--plot", "causes", "--plot-format", "svg", status=3)
    assert "Residual" in Path("p/causes.svg").read_text()


def test_reduce_counts_outliers_among_scored_rows_and_says_why_check_differs(pca):
    table = plant(100, 0)
    table.loc[:9, "x0"] = np.nan
    pca("reduce", write(table), "--report", "r.html")
    page = " ".join(Path("r.html").read_text().split())
    assert "of 90 scored rows" in page
    assert "has wider limits" in page
