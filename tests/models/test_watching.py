"""Shifted batches, bad cells on a pipe, and training rows that would give false alarms."""

import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import COMMAND, correlated, fault, framed, process, published, says, write

SAVE = ("--save-model", "m.json")


def timed(rows=600, step="10min"):
    times = pd.date_range("2024-03-01", periods=rows, freq=step).strftime("%Y-%m-%d %H:%M")
    return framed(correlated(rows, 6)).round(4).assign(time=times)


@pytest.mark.parametrize("size", [None, 9000])
def test_gasoline_from_another_campaign_has_moved(pca, summarised, blocks_of, size):
    table = pd.read_csv(published("gasoline.csv")).drop(columns="octane")
    pca("reduce", write(table[:50]), "--row-norm", "snv", "--savgol", "15,2,1", "--scale", "none", "-k", 4, *SAVE)
    blocks_of(size)
    check = ("check", write(table[50:], "new.csv"), "-m", "m.json")
    run = summarised(*check, status=3)
    says(
        run, "The batch as a whole has moved: the median Q of its 10 rows is 8.", "widened the limit on Q to 7.9 times"
    )
    assert (run.summary["outliers"], run.summary["alarm_line"]) == (1, 2)
    says(pca(*check, "--max-outliers", 5, "-q"), "warning: new.csv: The batch as a whole has moved")
    assert "No alarm" in pca("check", write(table[:50:5], "new.csv"), "-m", "m.json").err


def test_a_moved_batch_names_its_column_and_has_a_report(pca, summarised):
    table = timed()
    pca("reduce", write(table[:588]), "-k", 3, *SAVE)
    assert "Calibration has widened" not in pca("check", write(table[588:]), "-m", "m.json").err
    path = write(table[588:].assign(x2=table["x2"] + 1.3))
    run = summarised("check", path, "-m", "m.json", "--consecutive", 13, "--report", "r.html", status=3)
    assert run.summary["alarm_columns"][0] == "x2"
    assert "The batch starts at" in Path("r.html").read_text()


@pytest.mark.parametrize("options", [[], ["--missing", "impute"], ["--filter", "x2 > -100"]])
def test_a_bad_cell_on_a_pipe_is_an_outlier_and_one_warning(pca, options):
    table = timed()
    pca("reduce", write(table), "-k", 3, *SAVE)
    rows = table[:12].astype(str)
    rows.loc[[0, 7], "x2"], rows.loc[7, "x4"] = "Bad Input", "I/O Timeout"
    run = process("check", "-m", "m.json", "-q", "-o", "out.csv", *options, input=rows.to_csv(index=False).encode())
    found = pd.read_csv("out.csv")
    assert found["cause"].dropna().to_dict() == {0: "x2 (not a number)", 7: "x2 (not a number); x4 (not a number)"}
    assert (run.returncode, len(found), found["outlier"].sum(), run.stderr.count(b"\n")) == (0, 12, 2, 1)
    assert b'line 2, column "x2": "Bad Input" is not a number' in run.stderr
    says(pca("check", write(rows), "-m", "m.json", status=1), '"Bad Input" is not a number')


def test_a_live_pipe_goes_on_past_a_bad_cell_and_rings_once_for_a_shift(pca):
    table = timed(700).drop(columns="time")
    pca("reduce", write(table[:600]), "-k", 3, *SAVE)
    lines = table[600:].assign(x2=table["x2"] + 1.3).to_csv(index=False).splitlines(keepends=True)
    lines[3] = "Bad Input," + lines[3].partition(",")[2]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [*COMMAND, "check", "-m", "m.json", "-q", "--consecutive", "200"]
    with subprocess.Popen(command, text=True, bufsize=1, **pipes) as run:
        run.stdin.write(lines[0])
        for start in range(1, 101, 10):
            run.stdin.write("".join(lines[start : start + 10]))
            assert all(run.stdout.readline() for _ in range(11 if start == 1 else 10))
        said = run.communicate(timeout=60)[1]
    assert (run.returncode, said.count("warning:"), said.count("as a whole has moved")) == (3, 1, 1), said


def test_rows_of_bad_cells_never_pass_a_strict_check(pca):
    pca("reduce", fault("point.csv"), *SAVE)
    strict = ("check", "-m", "m.json", "--max-outliers", 0, "-q")
    pca(*strict, fault("over.csv"), status=1)
    assert process(*strict, input=fault("over.csv").read_bytes()).returncode == 3


@pytest.mark.parametrize(("size", "order"), [(None, 1), (900, 1), (900, -1)])
def test_a_drift_and_a_hole_are_named_when_a_model_is_saved(pca, blocks_of, size, order):
    blocks_of(size)
    table = timed()
    assert not pca("reduce", write(table[::order]), *SAVE, "-q").err
    table["x3"] += np.linspace(0, 12, 600)
    path = write(table.drop(range(150, 179))[::order])
    run = pca("reduce", path, *SAVE, "-q")
    says(run, "x3 drifts through the training rows: it rises", "5 hours between 2024-03-02 00:50 and 2024-03-02 05:50")
    assert not pca("reduce", path, "-q").err
    assert "drifts" not in pca("reduce", path, *SAVE, "--diff").err


def test_routine_breaks_and_daily_cycles_get_no_warning(pca):
    table = timed(24 * 28, "h")
    times = pd.to_datetime(table["time"])
    table["x0"] += 5 * np.sin(times.dt.hour / 24 * 2 * np.pi)
    for rows in (table, table[(times.dt.day_of_week < 5) & times.dt.hour.between(9, 17)], table[: 24 * 2]):
        assert not pca("reduce", write(rows), *SAVE, "-q").err


def test_a_report_says_when_the_limits_do_not_suit_the_data(pca):
    values = correlated(123, 6)
    pca("reduce", write(values), "--report", "r.html")
    assert "no surprise" in Path("r.html").read_text()
    values[::3] *= 8
    pca("reduce", write(values), "--robust", "--report", "r.html")
    page = Path("r.html").read_text()
    assert "the limits don't suit these data" in page
    assert "no surprise" not in page
