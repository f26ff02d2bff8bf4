"""Every option that a refusal prints is run as printed, and must give the right answer."""

import re
import shlex

import numpy as np
import pytest
from support import close, correlated, write

VALUES = (correlated(12, 3) + 10).round(2)
TOTALS = VALUES.sum(axis=0).round(2)
FLAGS = {"--header", "--no-header", "--ignore-suffix", "--transpose"}
OPTION = r"--[a-z-]+(?: (?:'[^']*'|(?!--)\S+?(?=[,.;]?(?:\s|$))))?"


def lines(values=VALUES, label="2020-01-{:02}"):
    return "".join(f"{label.format(row)},{','.join(map(str, cells))}\n" for row, cells in enumerate(values, 1))


def with_cell(cell, row=4, header="day,a,b,c\n"):
    cells = VALUES.astype(object)
    cells[row, 1] = cell
    return header + lines(cells)


def with_value(value, row=4):
    values = VALUES.copy()
    values[row, 1] = value
    return values[~np.isnan(values).any(axis=1)]


def above(row):
    return np.vstack((row, VALUES))


HEADER = "day,a,b,c\n"
CLEAN, WITHOUT_B = HEADER + lines(), VALUES[:, [0, 2]]
MANY = np.tile(VALUES, (3, 1))

# The file, the options given at first, and the table that each printed fix should give, in order.
CASES = {
    "a word": (with_cell("ND"), [], [with_value(np.nan), WITHOUT_B]),
    "two words": (with_cell(["ND", "not run"], [4, 6]), [], [with_value(np.nan, [4, 6]), WITHOUT_B]),
    "a spreadsheet error": (with_cell("#DIV/0!"), [], [with_value(np.nan), WITHOUT_B]),
    "a mark that the shell would expand": (with_cell("***"), [], [with_value(np.nan), WITHOUT_B]),
    "an awkward column name": (with_cell("x", header='day,a,"b, (kg):*",c\n'), [], [with_value(np.nan), WITHOUT_B]),
    "a sentence": (with_cell("the balance was broken that day"), [], [WITHOUT_B]),
    "a list": (with_cell("0.1 0.2 0.3"), [], [WITHOUT_B]),
    "a limit": (with_cell("<9"), [], [with_value(4.5), with_value(np.nan)]),
    "a unit": (with_cell("12 kg"), [], [with_value(12), WITHOUT_B]),
    "a stray sign": (with_cell("12%"), [], [WITHOUT_B]),
    "either way": (
        'a,b\n"1,234",1\n"2,500",5\n7,2\n',
        [],
        [[[1.234, 1], [2.5, 5], [7, 2]], [[1234, 1], [2500, 5], [7, 2]]],
    ),
    "either way, in euros": (
        "a;b\n1.234 €;1\n567 €;5\n7 €;2\n",
        [],
        [[[1.234, 1], [567, 5], [7, 2]], [[1234, 1], [567, 5], [7, 2]]],
    ),
    "a sentinel": (with_cell(-99.9, [1, 4, 8]), [], [with_value(np.nan, [1, 4, 8]), with_value(-99.9, [1, 4, 8])]),
    "a sentinel with a decimal comma": (
        with_cell(-999.9, [1, 4]).replace(",", ";").replace(".", ","),
        [],
        [with_value(np.nan, [1, 4]), with_value(-999.9, [1, 4])],
    ),
    "a header of numbers": (
        "1,0,3\n" + lines(label="").replace("\n,", "\n")[1:],
        [],
        [VALUES, above([1, 0, 3]), VALUES],
    ),
    "a row of codes": (HEADER + "Method:,5,2,6\n" + lines(), [], [VALUES, above([5, 2, 6])]),
    "units and codes": (HEADER + ",kg,m,s\nMethod:,5,2,6\n" + lines(), [], [VALUES, above([5, 2, 6])]),
    "codes between lines of text": (HEADER + "Unit:,kg,m,s\nTimes:,1,1,1\nKey:,A/1,A/2,A/3\n" + lines(), [], [VALUES]),
    "units with a number": (HEADER + ",kg,1,s\n" + lines(label="site"), [], [VALUES]),
    "a short line of units with a number": (HEADER + "kg,1000\n" + lines(), [], [VALUES]),
    "a total": (CLEAN + lines([TOTALS], "Total"), [], [VALUES, np.vstack((VALUES, TOTALS))]),
    "a total above a note": (CLEAN + lines([TOTALS], "Total") + "A note\n", ["--skip-footer", 1], [VALUES, None]),
    "a total in a number column": (
        "n,a,b,c\n" + lines(label="5") + "Total,1,2,3\n",
        ["--cols", "n:c"],
        [np.c_[[5] * 12, VALUES]],
    ),
    "notes": (CLEAN + "\nSource: a portal\nUpdated in May, 2024\n", [], [VALUES]),
    "more notes than were skipped": (CLEAN + "One\nTwo\nThree\n", ["--skip-footer", 1], [VALUES]),
    "notes under years": (HEADER + lines(label="20{:02}") + ",,,\nSource: a portal,,,\nIn May,,,\n", [], [VALUES]),
    "notes under a measurement": (
        "a,b,c\n" + lines(label="").replace("\n,", "\n")[1:] + "Source,,\nMay,,\n",
        [],
        [VALUES],
    ),
    "a last row cut short": (CLEAN + "2020-01-13,9.5", [], [VALUES]),
    "a second table": (CLEAN + "\nYearly\n" + HEADER + lines(VALUES[:5]) + "\nEnd\n", [], [VALUES]),
    "a second table, padded": (CLEAN + ",,,\nYearly,,,\n" + HEADER + lines(VALUES[:5]), [], [VALUES]),
    "a second table with other names": (CLEAN + "\nyear,x,y,z\n" + lines(VALUES[:5]), [], [VALUES]),
    "a narrower second table": (CLEAN + "\nx,y\n1,2\n3,4\n", [], [VALUES]),
    "a first table that is smaller": ("x,y\n" + "1,2\n" * 9 + "\n" + HEADER + lines(MANY), [], [MANY, None]),
    "a line above a table with no header": ("run,7\n" + lines(), [], [VALUES]),
    "a stray quote": (CLEAN.replace("2020-01-03", '"so'), [], [VALUES]),
    "two stray quotes": (CLEAN.replace("2020-01-03", '"so').replace("2020-01-07", 'so"'), [], [VALUES, None]),
    "latin-1": (CLEAN.replace("day", "día").encode("latin-1"), [], [VALUES, VALUES]),
    "UTF-16": (CLEAN.encode("utf-16"), [], [VALUES]),
    "UTF-16 without a mark": (CLEAN.encode("utf-16-le"), [], [VALUES]),
    "UTF-16 without the mark that was promised": (CLEAN.encode("utf-16-be"), ["--encoding", "utf-16"], [VALUES]),
}


def printed_fixes(message):
    """Each run of options below the first line, as the shell would split it. An option with no value is no fix."""
    fixes, advice = [], re.sub(",? or |check --sep", ", ", message.partition("\n")[2])
    for run in re.findall(rf"{OPTION}(?: {OPTION})*", advice):
        words = shlex.split(run)
        fixes.append(words[:-1] if words[-2:-1] and words[-2] in FLAGS and words[-1] not in FLAGS else words)
    return fixes


@pytest.mark.parametrize("case", CASES)
def test_the_printed_fix_works(pca, summarised, case):
    """None stands for a fix whose result is not compared, because it keeps what made the file wrong."""
    content, options, expected = CASES[case]
    command = ["reduce", write(content), "--missing", "drop", *options]
    message = pca(*command, status=1).err
    fixes = printed_fixes(message)
    assert len(fixes) == len(expected), message
    for fix, values in zip(fixes, expected, strict=True):
        if values is not None:
            summary = summarised(*command, *fix).summary
            assert summary["rows"]["fitted"] == len(values), fix
            close(summary["mean"], np.mean(values, axis=0))


def test_a_column_of_categories_is_not_told_to_be_missing(pca, summarised):
    path = write("sex,a,b,c\n" + lines(VALUES[:6], "male") + lines(VALUES[6:], "female"))
    command = ["reduce", path, "--cols", "sex:c"]
    as_categories, left_out = printed_fixes(pca(*command, status=1).err)
    assert "sex=male" in summarised(*command, *as_categories).summary["columns"]
    close(summarised(*command, *left_out).summary["mean"], VALUES.mean(axis=0))


GAPPY = VALUES.astype(object)
GAPPY[np.arange(12), np.arange(12) % 3] = ["", "", "", *[""] * 6, 9.5, 9.5, 9.5]
SHUFFLED = HEADER + "".join(CLEAN.splitlines(keepends=True)[row] for row in (2, 1, *range(3, 13)))
BY_GENE = "gene,s1,s2,s3,Total\n" + lines(np.c_[VALUES, VALUES.sum(axis=1).round(2)], "g{}")
VECTORS = "id,v\n" + "".join(f'r{row},"{cells}"\n' for row, cells in enumerate(VALUES.tolist())) + "r12,failed\n"
DIFFERENCES = np.diff(VALUES, axis=0)

# Refusals from beyond the reader: the file, the options, how the fix starts, and the table that it should fit.
LATER_CASES = {
    "a negative weight": (with_cell(-1), ["--weights", "b"], "--fit-on", None),
    "dates out of order": (SHUFFLED, ["--diff"], "--group-by", DIFFERENCES),
    "counts of zero": ("a,b,c\n0,2,3\n4,0,6\n1,5,0\n", ["--row-norm", "size-factors"], "--row-norm", None),
    "a window wider than the row": (
        "400,402,404\n" + lines(label="").replace("\n,", "\n")[1:],
        ["--savgol", "5,1"],
        "--savgol",
        None,
    ),
    "many gaps": (HEADER + lines(GAPPY), ["-k", 1], "--missing impute", None),
    "a total among the samples": (BY_GENE, ["--transpose"], "--exclude", VALUES.T),
    "a word among vectors": (VECTORS, ["--missing", "drop"], "--na", VALUES),
    "a direction from an unused column": (CLEAN, ["--cols", "a,c", "--positive", "b"], "--supplementary", WITHOUT_B),
}


@pytest.mark.parametrize("case", LATER_CASES)
def test_the_fix_for_a_later_step_works(pca, summarised, case):
    content, options, start, values = LATER_CASES[case]
    command = ["reduce", write(content), *options]
    message = pca(*command, status=(1, 2)).err
    (fix,) = [fix for fix in printed_fixes(message) if " ".join(fix).startswith(start)]
    run = summarised(*command, *fix)
    assert np.isfinite(run.scores).any()
    if values is not None:
        close(run.summary["mean"], values.mean(axis=0))


def test_the_fix_for_a_late_value_works(pca, summarised, blocks_of):
    blocks_of(100)
    command = ["reduce", write("day,a,b,c,d\n" + lines(MANY).replace("\n", ",\n") + "end,,,,7\n")]
    fix = printed_fixes(pca(*command, status=1).err)[-1]
    close(summarised(*command, *fix).summary["mean"], VALUES.mean(axis=0))


def test_a_column_of_a_few_words_is_pointed_to_levels(pca, summarised):
    rows = lines(VALUES[:6], "Never") + lines(VALUES[6:9], "Often") + lines(VALUES[9:], "Rarely")
    command = ["reduce", write("walk,a,b,c\n" + rows), "--cols", "walk:c"]
    assert "--levels" in pca(*command, status=1).err
    close(summarised(*command, "--levels", "Never,Rarely,Often").summary["mean"][0], 1.75)
