"""Files as people save them: read rightly, or refused with the place, the value and the fix."""

import bz2
import gzip
import lzma
import re
from pathlib import Path

import numpy as np
import pytest
from dialects import random_table
from support import close, correlated, framed, full_svd, says, write

from pca_cli import compression

VALUES = np.array([[1.5, 2000, 3], [2.25, 1234.5, -4], [-3, 12345, 9], [0.5, 10, 1]])
CLEAN = "a,b,c\n1.5,2000,3\n2.25,1234.5,-4\n-3,12345,9\n0.5,10,1\n"
BODY = CLEAN.removeprefix("a,b,c\n")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),
        "\ufeff" + CLEAN + "\x1a",
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "   ").replace("\n", "  \n "),
        CLEAN.replace("\n", ",\n"),
        "a,b,c,\n" + BODY,
        "a,b,c\n" + BODY.replace("\n", ",\n"),
        CLEAN + ',,\n"","",""\n \n',
        "sep=;\n" + CLEAN.replace(",", ";"),
        "A title, with a comma\n\n" + CLEAN,
        "A title,,\n,,\n" + CLEAN,
        "Exported,2024-01-01,\nRows,4,\n" + CLEAN,
        "# made by a, b, c\n" + CLEAN,
        "Group,Group,Other\n" + CLEAN,
        "Latitude,Longitude,Height\n52.5,13.4,38\n\n" + CLEAN,
        "Device,X\nSerial,12\nGain,3\nMode,fast\nUser,me\nSite,here\nRun,7\n" + CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("-", "−"),
        'a,b,c\n1.5,"2,000",3\n2.25,"1,234.5",-4\n-3,"12,345",9\n0.5,10,1\n',
        "a;b;c\n1,5;2.000;3\n2,25;1.234,5;-4\n-3;12.345;9\n0,5;10;1\n",
        "a;b;c\n1,5;2 000;3\n2,25;1\u202f234,5;-4\n-3;12 345;9\n0,5;10;1\n",
        "a;b;c\n1.5;2'000;3\n2.25;1'234.5;-4\n-3;12'345;9\n0.5;10;1\n",
        '"a" "b" "c"\n"1" 1.5 2000 3\n"2" 2.25 1234.5 -4\n"3" -3 12345 9\n"4" 0.5 10 1\n',
        ",a,b,c\n0,1.5,2000,3\n1,2.25,1234.5,-4\n2,-3,12345,9\n3,0.5,10,1\n",
    ],
)
def test_reads_as_the_clean_file(summarised, text):
    run = summarised("reduce", write(text))
    assert run.summary["columns"] == ["a", "b", "c"]
    close(run.summary["mean"], VALUES.mean(axis=0))
    close(run.scores, full_svd(VALUES)[2])


@pytest.mark.parametrize(
    ("first", "columns"),
    [
        ("0.3,-1.2,0.7,0.1", ["c1", "c2", "c3", "c4"]),
        ("-0.9,-0.2,0.4,1.3", ["c1", "c2", "c3", "c4"]),
        ("0,1,2,3", ["0", "1", "2", "3"]),
        ("1990,1995,2005,2006", ["1990", "1995", "2005", "2006"]),
        ("400.5,402.5,404.5,406.5", ["400.5", "402.5", "404.5", "406.5"]),
        ("Brix,400,402,404", ["Brix", "400", "402", "404"]),
        ("0,2,4,8", ["0", "2", "4", "8"]),
        ("443,490,560,665", ["443", "490", "560", "665"]),
        ("1,0,3,2", None),
        ("7157,1956,672,5290", None),
        ("0.3,oops,0.7,0.1", None),
    ],
)
def test_a_first_line_of_numbers(pca, summarised, first, columns):
    path = write(first + "\n" + framed(correlated(30, 4)).to_csv(index=False, header=False))
    if columns is None:
        says(pca("reduce", path, status=1), "line 1", "--header", "--no-header")
        assert summarised("reduce", path, "--header").summary["rows"]["read"] == 30
    else:
        summary = summarised("reduce", path).summary
        assert (summary["columns"], summary["rows"]["read"]) == (columns, 30 + (columns[0] == "c1"))


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ('a,b\n"1,234",1\n"2,500",5\n7,2\n', ["line 2", '"1,234"', "--decimal", "--thousands"]),
        ("a;b\n1.234;1\n567;5\n7;2\n", ["line 2", '"1.234"', '--thousands "."']),
        (
            "a,b\n1,2\n3,12 kg\n5,1\n",
            ['data.csv, line 3, column "b": "12 kg" is not a number', "--ignore-suffix"],
        ),
        ("a,b\n1,2\n3,#DIV/0!\n5,1\n", ["line 3", "#DIV/0!"]),
        ("a,b\n1,(2)\n3,(4)\n5,1\n", ["line 2", "(2)"]),
        (CLEAN + "1.25,15589.5,9\n", ["line 6", "--skip-footer 1"]),
        ("n,a,b\nx,1.4,10\ny,2.4,20\nz,900.4,5\nTotal,904,\n", ["line 5", "--skip-footer 1"]),
        ("n,a,b\nx,1,2\ny,2,3\nz,4,1\nTotal,7,6\nSource: a portal,,\n", ["line 5", "--skip-footer 2"]),
        (",Pb,Cd\ns1,<0.1,<0.05\ns2,2.1,3.3\ns3,4.2,1.5\n", ["line 2", '"<0.1"']),
        (",101,205,103\ng1,12,488,930\ng2,470,55,99\ng3,820,515,281\n", ["line 1", "--header"]),
        ("0,1\n0.13,-0.52\n1.31,0.94\n-0.7,0.36\n", ["line 1", "--header"]),
        (",a,a,b,b\ny,2019,2020,2019,2020\nr,1,2,3,5\ns,4,1,1,2\nt,2,2,7,1\n", ["line 1", "--skip-rows"]),
        ("n;a;b\nx;1.234;567\ny;3.100;200\nz;5.300;710\n", ["line 2", "could mean"]),
        ("x,y\n" + "1,2\n" * 9 + "\n" + CLEAN + BODY * 3, ["line 12", "--skip-rows 11"]),
        (CLEAN + "Source: a portal\n", ["line 6", "--skip-footer"]),
        ("x,y\n1,5,2,5\n3,5,1,5\n4,0,2,2\n", ["line 1", "2 cells"]),
        ("a,b\n1.5,2,3\n2.5,1,1\n3.5,5,6\n", ["line 2", "3 cells"]),
        ("1,2\n3,4,5\n9,1,4\n2,2,7\n", ["line 1"]),
        ("a, b, c\n1, 2, 3\n4 5, 6\n7, 1, 9\n2, 2, 0\n", ["line 3", "2 cells"]),
        ("", ["no rows"]),
        ("a,b\n", ["no rows"]),
        ("a,b\nx,y\nz,w\n", ["no number column", "text"]),
        ("a,b\n1,2\né,3\n".encode("latin-1"), ["line 3", "--encoding latin-1", "cp1252"]),
        (CLEAN.encode("utf-16"), ["line 1", "utf-16"]),
        (CLEAN.encode("utf-16-le"), ["line 1", "utf-16"]),
    ],
)
def test_refuses(pca, text, phrases):
    says(pca("reduce", write(text), status=1), *phrases)


def test_marks_and_footers_that_are_given(summarised):
    path = write("a;b\n1.234;1\n567;5\n7;2\n")
    close(summarised("reduce", path, "--thousands", ".").summary["mean"][0], 1808 / 3)
    close(summarised("reduce", path, "--decimal", ".").summary["mean"][0], 575.234 / 3)
    path = write(CLEAN + "1.25,15589.5,9\n\n")
    for footer in (0, 1):
        assert summarised("reduce", path, "--skip-footer", footer).summary["rows"]["read"] == 5 - footer


def test_a_total_above_a_skipped_note_or_in_a_transposed_table(pca):
    table = "n,a,b,c\nx,1,2,5\ny,2,3,1\nz,4,1,1\nTotal,7,6,7\n"
    says(pca("reduce", write(table + "A note\n"), "--skip-footer", 1, status=1), "line 5", "--skip-footer 2")
    says(pca("reduce", write(table), "--transpose", status=1), "line 5", "--skip-footer 1")


@pytest.mark.parametrize("first", ["x,,", "x,NA,NA"])
def test_an_incomplete_first_row_is_no_title(pca, first):
    assert list(pca("reduce", write(f"{first}\ny,1.5,2\nz,4,1.5\nw,2,9.5\n")).table["c1"]) == list("xyzw")


def test_files_in_any_order(pca):
    sure, unsure = write("a;b\n1.234,5;2\n7,5;9\n", "sure.csv"), write("a;b\n1.234;2.100\n2.500;4.000\n", "unsure.csv")
    says(pca("reduce", unsure, sure, status=1), "unsure.csv", "--decimal")
    says(pca("reduce", sure, unsure, status=1), "unsure.csv", "--decimal")
    later = write("a;b\n1.234;210\n250;4.000\n", "later.csv")
    close(
        pca("reduce", write("a;b\n"), sure, later).scores,
        full_svd(np.array([[1234.5, 2], [7.5, 9], [1234, 210], [250, 4000]]))[2],
    )


def test_missing_marks(summarised):
    marks = ["", "NA", "n/a", "NAN", "Null", "none", "#N/A", "-", "?", "-200,0", "***"]
    text = "land;a;b\nNA;1,5;2\nNA;2;1\nNA;4;7\n" + "".join(f"NA;{mark};1\n" for mark in marks)
    run = summarised("reduce", write(text), "--na", "-200", "--na", "***", "--missing", "drop")
    assert run.summary["rows"]["incomplete"] == len(marks)
    assert list(run.cells["land"]) == ["NA"] * 3


def test_names(summarised):
    run = summarised("reduce", write(",a,,a,*,^a$,,\nr,1,2,3,0,5,x,\ns,3,1,7,1,2,y,\nt,9,9,1,0,4,z,\n", "d[1].csv"))
    assert run.summary["columns"] == ["a", "c3", "a_2", "*", "^a$"]
    assert list(run.table) == ["row", "c7", "PC1", "PC2"]
    says(run, "a_2")


ROWS = 60
FAULTS = {
    "short row": ("w,1.5", "2 cells"),
    "long row": ("w,1.5,2,3,4", "5 cells"),
    "long row that a short one cancels": ("w,1.5,2,3,4\nw,1,2", "5 cells"),
    "infinity": ("w,inf,2,3", '"inf"'),
    "overflow": ("w,1e999,2,3", '"1e999"'),
    "word": ("w,1 2,2,3", '"1 2"'),
    "other decimal mark": ('w,"1,5",2,3', '"1,5"'),
    "unclosed quote": ('"w,1.5,2,3', "never properly closed"),
    "quote that swallows a row": ('"w,1.5,2,3\n"v",1,2,3', "never properly closed"),
    "bad byte": ("\udce9,1.5,2,3", "not utf-8"),
}
ODDITIES = {
    "stray quote": ('5" disk,1.5,2,3', '5" disk'),
    "quote after a space": (' "x, y", 1.5,2,3', "x, y"),
    "padded number": ("w, 1.5 ,2,3", "w"),
    "blank lines": ("\n,,,\nw,1.5,2,3", "w"),
    "carriage return": ("\rw,1.5,2,3", "w"),
    "line break in a cell": ('"a\nb,1,2,3\n",1.5,2,3', "a\nb,1,2,3"),
    "leading zeros": ("007,1.5,2,3", "007"),
    "like a zlib stream": ("x^2,1.5,2,3", "x^2"),
    "control characters": ("a\x1e\x1fb,1.5,2,3", "a\x1e\x1fb"),
}


def with_row(row, at):
    values = correlated(ROWS, 3).round(2)
    rows = [f"w,{a},{b},{c}" for a, b, c in values]
    rows.insert(at, row)
    write("\n".join(["name,a,b,c", *rows, ""]).encode(errors="surrogateescape"))
    return np.insert(values, at, [1.5, 2, 3], axis=0)


# Blocks hold about six rows, so the late places include a block's start, its end, and a row across two reads.
PLACES = [1, *range(40, 48), ROWS]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_found_wherever_it_stands(pca, blocks_of, fault):
    blocks_of(100)
    for at in PLACES:
        with_row(FAULTS[fault][0], at)
        says(
            pca("reduce", "data.csv", "--cols", "a", "--keep", "none", status=1),
            f"line {at + 2}",
            FAULTS[fault][1],
        )


@pytest.mark.parametrize("oddity", ODDITIES)
def test_an_oddity_is_read_wherever_it_stands(pca, blocks_of, oddity):
    blocks_of(100)
    for at in PLACES:
        values = with_row(ODDITIES[oddity][0], at)
        run = pca("reduce", "data.csv")
        close(run.scores, full_svd(values)[2])
        assert run.cells["name"][at] == ODDITIES[oddity][1]


@pytest.mark.parametrize("usual", ["1,5", "15"])
def test_a_late_point_is_not_taken_for_a_decimal(pca, blocks_of, usual):
    blocks_of(100)
    for at in PLACES[1:]:
        rows = [f"a.b;{usual}{row};{row * row % 7}" for row in range(ROWS)]
        rows.insert(at, "a.b;1.234;2")
        says(pca("reduce", write("\n".join(["n;a;b", *rows])), status=1), f"line {at + 2}", '"1.234"')


def test_fractions_that_turn_up_late_among_whole_numbers(summarised, blocks_of):
    blocks_of(100)
    values = np.vstack((correlated(ROWS, 2).round() * 7, [[0.5, 1e19], [3, 2e-3]]))
    path = write("a,b\n" + "".join(f"{a:g},{b:g}\n" for a, b in values))
    np.testing.assert_allclose(summarised("reduce", path).summary["mean"], values.mean(axis=0))


def test_numbers_that_turn_up_late_in_an_empty_column(pca, blocks_of):
    blocks_of(100)
    path = write("a,b,c\n" + "".join(f"{row % 7},{row % 5},\n" for row in range(ROWS)) + "1,2,3\n")
    says(pca("reduce", path, status=1), f'line {ROWS + 2}, column "c"', "--exclude c")
    assert pca("reduce", path, "--exclude", "c").cells["c"].iloc[-1] == "3"
    nameless = Path(path).read_text().replace("a,b,c", "a,b,").replace("1,2,3", "1,2,a note")
    says(pca("reduce", write(nameless), status=1), f"line {ROWS + 2}", '"a note"')


@pytest.mark.parametrize("seed", range(80))
def test_random_dialects_read_back_equal(summarised, pca, blocks_of, seed):
    table = random_table(seed)
    blocks_of([None, 61, 300, 2048][seed % 4])
    run = summarised("reduce", write(table.data), *table.options, "--missing", "skip")
    values = np.array(table.numbers, float)
    complete = ~np.isnan(values).any(axis=1)
    assert list(run.cells["name"]) == table.texts
    close(run.summary["mean"], values[complete].mean(axis=0))
    close(run.scores[complete], full_svd(values[complete])[2])
    if not complete.all():
        says(
            pca("reduce", "data.csv", *table.options, "--missing", "error", status=1),
            f"line {table.lines[np.argmin(complete)]},",
        )


@pytest.mark.parametrize(
    ("suffix", "pack"),
    [
        ("gz", gzip.compress),
        ("BZ2", bz2.compress),
        ("xz", lzma.compress),
        ("zst", lambda data: compression.compress(data, ".zst")),
    ],
)
def test_compressed(pca, suffix, pack):
    packed = pack(CLEAN[:20].encode()) + pack(CLEAN[20:].encode())
    close(pca("reduce", write(packed, f"d.csv.{suffix}")).scores, full_svd(VALUES)[2])
    for damaged in (packed[:-5], CLEAN.encode()):
        says(pca("reduce", write(damaged, f"d.csv.{suffix}"), status=1), "can't be read")


def test_several_files_are_one_table(pca):
    first = write("n,a,b,c\np,1.5,2000,3\nq,2.25,1234.5,-4\n", "first.csv")
    second = write("Title\n\nC;B;A;N;more\n9;12345;-3;r;1\n1;10;0,5;s;2\n", "second.csv")
    run = pca("reduce", first, second)
    close(run.scores, full_svd(VALUES)[2])
    assert list(run.table["n"]) == list("pqrs")
    says(run, "went unused: more")
    says(pca("reduce", first, write("n,a,b\nr,1,2\n", "short.csv"), status=1), 'short.csv has no column "c"')
    says(pca("reduce", first, write("n,a,b,c\nr,1,2,3\ns,1,x,3\n", "bad.csv"), status=1), "bad.csv, line 3")


@pytest.mark.parametrize("block", [None, 500])
def test_transpose(pca, blocks_of, block):
    blocks_of(block)
    values = correlated(8, 300)
    table = framed(values).set_axis([f"s,{at}" for at in range(8)]).assign(kind=list("ABABABAB")).T
    table.insert(2, "about", "some text")
    path = write(table.to_csv(index_label="gene"))
    run = pca("reduce", path, "--transpose", "--label", "kind")
    close(run.scores, full_svd(values)[2])
    assert run.cells.iloc[1, :2].to_dict() == {"row": "s,1", "kind": "B"}
    says(run, "about")
    table.iloc[200, 4] = "oops"
    says(pca("reduce", write(table.to_csv()), "--transpose", status=1), 'line 202, column "s,3"', '"oops"')


def test_peek(pca, blocks_of):
    text = pca("peek", write("Title\n\nid;name;x;y\n1;Ann;1,5;2\n2;Bo;NA;3\n7;Cy;4;1\n"), "--filter", "y > 1").out
    for phrase in (
        "semicolons",
        "decimal commas",
        "2 lines skipped",
        "all 3 rows",
        "an identifier",
        "1  dropped",
    ):
        assert phrase in text
    assert re.search(r"x +number +1 +fitted +1,5", text)
    assert re.search(r"Ann +1.5 +2", text)
    blocks_of(1000)
    Path("data.csv").write_text(framed(correlated(500, 3)).to_csv(index=False) + "a row that is never reached\n")
    assert "a sample" in pca("peek", "data.csv").out


def test_peek_shows_the_layout_before_an_error(pca):
    run = pca("peek", write("a,b\n1,2\n3,x\n5,1\n"), status=1)
    assert "between commas" in run.out
    says(run, "line 3")


def test_a_column_is_judged_by_the_whole_first_megabyte(pca):
    values = correlated(4000, 100).round(3)
    table = framed(values).assign(lead=["ND"] * 200 + ["1.5", "2.5"] * 1900, region=["12"] * 300 + ["07", "12"] * 1850)
    says(pca("reduce", write(table), status=1), "lead", "--na ND")
    says(pca("reduce", "data.csv", "--na", "ND"), "101 used", "region (zero-padded codes)")
