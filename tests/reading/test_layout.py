"""Separators, and the lines around the data: under the header and at the end."""

import csv

import pytest
from support import close, correlated, framed, full_svd, says, write

VALUES = (correlated(24, 3) + 10).round(2)
SCORES = full_svd(VALUES)[2]
ROWS = [f"2020-01-{day:02},{a},{b},{c}\n" for day, (a, b, c) in enumerate(VALUES, 1)]
HEADER, BODY = "day,a,b,c\n", "".join(ROWS)


@pytest.mark.parametrize("sep", "\t,;")
@pytest.mark.parametrize("first", ["Sample name", "Sample", None])
@pytest.mark.parametrize("label", ["Plot {}", "Plot {} 7 12"])
def test_a_separator_beats_the_spaces_inside_cells(pca, sep, first, label):
    table = framed(VALUES)
    table.insert(0, first or "", [label.format(row * 7 % 24) for row in range(24)])
    close(pca("reduce", write(table, sep=sep, header=first is not None)).scores, SCORES)


@pytest.mark.parametrize("header", [True, False])
def test_spaces_between_decimal_commas(pca, header):
    close(pca("reduce", write(framed(VALUES), sep=" ", decimal=",", header=header)).scores, SCORES)


def test_a_tab_after_the_label_and_spaces_between_the_numbers(pca):
    close(pca("reduce", write("".join(f"word\t{a} {b} {c}\n" for a, b, c in VALUES))).scores, SCORES)


@pytest.mark.parametrize("seed", range(8))
def test_a_wide_quoted_table_with_decimal_commas(pca, seed):
    values = correlated(12, 300, seed).round(2 + seed % 4)
    table = framed(values).map(lambda number: str(number).replace(".", ","))
    path = write(table, sep=";", quoting=csv.QUOTE_ALL, header=seed < 6)
    close(pca("reduce", path).scores, full_svd(values)[2])


@pytest.mark.parametrize("names", [",a,b", '"","kind","weight"'])
def test_numbered_rows_with_few_number_columns(summarised, names):
    path = write(names + "\n" + "".join(f"{row},k{row % 3},{value}\n" for row, value in enumerate(VALUES[:, 0], 1)))
    close(summarised("reduce", path, "-k", 1).summary["mean"], [VALUES[:, 0].mean()])


@pytest.mark.parametrize(
    ("lines", "count"),
    [
        (",kg,m/s,%\n", "1 line"),
        ("yyyy-mm-dd,ppm,ppm,-\n\n", "1 line"),
        ('When?,"How much,\nroughly?",Why 2?,Who?\n' + ",".join(['"{""ImportId"":""QID1""}"'] * 4) + "\n", "2 lines"),
        ("degC,mm\n", "1 line"),
        ("---,---,---,---\n", "1 line"),
        ("all in kg, as weighed, on site, dry, at noon\n", "1 line"),
    ],
)
def test_lines_of_text_under_the_header(summarised, lines, count):
    run = summarised("reduce", write(HEADER + lines + BODY))
    assert run.summary["columns"] == ["a", "b", "c"]
    close(run.scores, SCORES)
    says(run, f"{count} skipped under the header")


def test_a_shorter_line_of_units_between_spaces(pca):
    close(pca("reduce", write((HEADER + "  degC days mm\n" + BODY).replace(",", "  "))).scores, SCORES)


@pytest.mark.parametrize("row", ["2019-12-31,oops,oops,bad", "start,ND,ND,ND", "2019-12-31,1.5"])
def test_a_damaged_first_row_is_not_skipped(pca, row):
    says(pca("reduce", write(f"{HEADER}{row}\n{BODY}"), status=1), "line 2")


@pytest.mark.parametrize("row", [0, 9])
def test_a_filter_on_a_cell_drops_its_row(pca, row):
    path = write("".join([HEADER, *ROWS[:row], ",kg,m,s\n", *ROWS[row:]]))
    close(pca("reduce", path, "--filter", "a != 'kg'").scores, SCORES)


@pytest.mark.parametrize(
    ("lines", "count"),
    [
        ("Method:,5,2,6\n", 1),
        ("transform,5,5,2\n", 1),
        ("factors,0,1,1\ntransform,5,5,2\n", 2),
        (",kg,m,s\n,5,2,6\n", 2),
    ],
)
def test_rows_of_codes(pca, lines, count):
    path = write(HEADER + lines + BODY)
    says(pca("reduce", path, status=1), f"--skip-after-header {count},")
    close(pca("reduce", path, "--skip-after-header", count, "--save-model", "m.json").scores, SCORES)
    close(pca("transform", "-m", "m.json", path).scores, SCORES)
    close(pca("transform", "-m", "m.json", write(HEADER + BODY)).scores, SCORES)


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "tcode,5,2,6\n" + BODY.replace("2020-01-", "Jan 20"),
        HEADER + "LOD,0.1,0.5,0.01\n" + BODY.replace("2020-01-", "S"),
        "site," + HEADER + "".join(f"x,{row}" for row in ["rule,5,2,6\n", *ROWS]),
    ],
)
def test_rows_of_codes_under_other_labels(pca, text):
    says(pca("reduce", write(text), status=1), "--skip-after-header 1,")


@pytest.mark.parametrize(
    "text", [BODY.replace("2020-01-01", "unknown"), "control,1,2,3\n" + BODY.replace("2020-01-", "s")]
)
def test_an_odd_label_alone_makes_no_row_of_codes(pca, text):
    assert len(pca("reduce", write(HEADER + text)).table) == text.count("\n")


def test_skip_after_header_skips_rows_of_data_too(pca):
    close(pca("reduce", write(HEADER + BODY), "--skip-after-header", 3).scores, full_svd(VALUES[3:])[2])


@pytest.mark.parametrize("header", ["sample,443,490,560\n", "day,a,b,c\n", "day,a,b,c\n,kg,m,s\n"])
def test_joined_files_repeat_their_header(pca, header):
    path = write("".join([header, *ROWS[:3], header, *ROWS[3:]]))
    close(pca("reduce", path, *["--header"] * header.startswith("s")).scores, SCORES)


def test_a_row_of_ratings_may_equal_the_header(pca):
    path = write("1,2,3\n3,1,1\n1,2,3\n2,3,1\n1,1,2\n")
    assert len(pca("reduce", path, "--header").table) == 4


@pytest.mark.parametrize("block", [None, 150])
@pytest.mark.parametrize(
    ("footer", "rows"),
    [
        ("", 24),
        ("Total,1,2,3\n", 24),
        ("Source: a portal, 2024\n", 24),
        ("Mean,10,10,10\n\nMade by the night shift,,,\n", 24),
        ("All Saints,10,10,10\n", 25),
        ("2020-01-25,,,\n", 25),
        ("2020-01-25,10,10,10\nEND\n", 25),
    ],
)
def test_a_saved_footer_never_takes_a_row_of_data(pca, blocks_of, footer, rows, block):
    blocks_of(block)
    pca("reduce", write(HEADER + BODY + "Total,1,2,3\nA note\n"), "--skip-footer", 2, "--save-model", "m.json")
    scores = pca("transform", "-m", "m.json", write(HEADER + BODY + footer)).scores
    assert len(scores) == rows
    close(scores[:24], SCORES)


def test_a_saved_footer_and_a_batch_of_one_row(pca):
    pca("reduce", write(HEADER + BODY + "A note\nAnother\n"), "--skip-footer", 2, "--save-model", "m.json")
    for footer in ("", "A note\n"):
        close(pca("transform", "-m", "m.json", write(HEADER + ROWS[0] + footer)).scores, SCORES[:1])
    says(pca("transform", "-m", "m.json", write(HEADER + BODY + "2020-01-25,10\n"), status=1), "line 26", "2 cells")


@pytest.mark.parametrize("rows", [2, 3, 10])
@pytest.mark.parametrize(("usual", "later"), [("1.5,{}\n", "1.5,{},9\n"), ("1.5,{},9\n", "1.5,{}\n")])
def test_rows_that_change_width_are_the_ones_blamed(pca, rows, usual, later):
    text = "a,b,c"[: 2 * usual.count(",") + 1] + "\n" + "".join(map(usual.format, range(rows)))
    run = pca("reduce", write(text + "".join(map(later.format, range(20)))), status=1)
    says(run, f"line {rows + 2}: {later.count(',') + 1} cells")


@pytest.mark.parametrize(
    ("start", "phrase"),
    [
        (b"PK\x03\x04\x14\0\0\0\x08\0\xe5", ".zip"),
        (b"\x93NUMPY\x01\0v\0", ".npy"),
        (b"$FL2@(#) SPSS\x02\0\0\0\xff", ".sav"),
        (b"<stata_dta><header>\x03\0\xfa", ".dta"),
        (b"\x1f\x8b\x08\0\0\0", ".gz"),
        (b"\x07BIN\0\0\0\0\0\x08\x08\0", "Save the table as CSV"),
    ],
)
def test_binary_files_are_not_told_to_try_an_encoding(pca, start, phrase):
    run = pca("reduce", write(start + bytes(range(256))), status=1)
    says(run, "is not text", phrase)
    assert "--encoding" not in run.err
