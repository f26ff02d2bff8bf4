"""Lines whose meaning depends on their neighbours, wherever the blocks and a cluster's ranges are cut."""

import pickle
from contextlib import ExitStack

import numpy as np
import pytest
from support import close, correlated, framed, full_svd, says, write

from pca_cli.options import Detected, ReadOptions
from pca_cli.read.sources import open_source
from pca_cli.table.source import ColumnRequest

VALUES = correlated(60, 3).round(2)
SIZES = [None, 61, 97, 300]


def table(names=None, sep=",", values=VALUES):
    names = names or {}
    return [sep.join([names.get(row, f"w{row}"), *map(str, numbers)]) for row, numbers in enumerate(values.tolist())]


def lines(*rows, end="\n"):
    return "".join(row + end for row in rows)


class Pickling:
    """A stand-in for a cluster."""

    def map(self, work, items):
        return (work(pickle.loads(pickle.dumps(item))) for item in items)


def loaded(text, request, remote=False, detected=None, **options):
    with ExitStack() as files:
        source = open_source(write(text), ReadOptions(**options), detected or Detected(), files)
        if not remote:
            return [loader.load() for loader in source.loaders(request)]
        return list(
            Pickling().map(lambda loader: loader.load(), source.remote_loaders("data.csv", request, Pickling()))
        )


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("header", [["id,a,b,c"], ["id,400,402,404"], ["a,b,c"], ["id,a,b,c", "unit,kg,m,s"]])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_the_headers_of_joined_files_are_skipped(pca, blocks_of, size, header, encoding):
    blocks_of(size)
    files = [
        "\ufeff" * (at % 3 == 0) + lines(*header, *table()[at : at + 5], end="\r\n"[at % 2 :]) for at in range(0, 60, 5)
    ]
    run = pca("reduce", write("".join(files).encode(encoding)), "--encoding", encoding)
    close(run.scores, full_svd(VALUES)[2])
    assert any("11" in line and "header" in line for line in run.err.splitlines()), run.err


def test_a_row_that_happens_to_equal_a_numbered_header_is_data(summarised):
    rows = np.random.default_rng(0).integers(0, 3, (100, 3))
    assert [0, 1, 2] in rows.tolist()
    text = lines("0,1,2", *(",".join(map(str, row)) for row in rows))
    assert summarised("reduce", write(text), "--header").summary["rows"]["read"] == 100


@pytest.mark.parametrize("header", ["id,a,b,c", "id,400,402,404"])
def test_a_second_table_under_a_padded_title_is_no_joined_file(pca, header):
    path = write(lines(header, *table()[:50], ",,,", "Yearly figures,,,", header, *table()[50:]))
    says(pca("reduce", path, status=1), "line 53", "--skip-footer 12")
    close(pca("reduce", path, "--skip-footer", 12).scores, full_svd(VALUES[:50])[2])


@pytest.mark.parametrize("name", ["Zimbabwe", "Plot 86", "2024-01-31"])
def test_a_joined_file_may_end_with_a_row_of_gaps(summarised, name):
    path = write(lines("id,a,b,c", *table()[:50], f"{name},,,", "id,a,b,c", *table()[50:]))
    assert summarised("reduce", path, "--missing", "drop").summary["rows"]["incomplete"] == 1


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("sep", [" ", ","])
@pytest.mark.parametrize(
    "names",
    [{40: '"so', 44: 'end"'}, {40: '"so', 41: 'end"'}, {2: '"', 50: '"'}, {40: '"so', 43: '"it'}, {40: '"'}, {0: '"'}],
)
def test_quotes_that_swallow_rows(pca, blocks_of, size, sep, names):
    blocks_of(size)
    path = write(lines(sep.join(["word", "a", "b", "c"]), *table(names, sep)))
    says(pca("reduce", path, status=1), f"line {min(names) + 2}:", "--quote none")
    run = pca("reduce", path, "--quote", "none")
    close(run.scores, full_svd(VALUES)[2])
    assert {row: run.cells["word"][row] for row in names} == names


@pytest.mark.parametrize(
    "comment", ["Fine.\nNo faults", "Late, cold, wet, dark\nand, then, more, rain\nhere", "1\n2\n3"]
)
def test_a_comment_of_several_lines_is_one_cell(pca, comment):
    run = pca("reduce", write(lines("note,a,b,c", *table({7: f'"{comment}"'}))))
    close(run.scores, full_svd(VALUES)[2])
    assert run.cells["note"][7] == comment


def test_naming_the_quote_lets_a_cell_hold_rows(pca):
    path = write(lines("note,a,b,c", *table({7: '"x,1,2,3\ny,4,5,6\nz"'})))
    says(pca("reduce", path, status=1), "--quote '\"'")
    close(pca("reduce", path, "--quote", '"').scores, full_svd(VALUES)[2])


def test_another_quote_character(pca):
    run = pca("reduce", write(lines("note,a,b,c", *table({7: "'it''s, \"x\"'", 9: '"'}))), "--quote", "'")
    assert list(run.cells["note"][[7, 9]]) == ['it\'s, "x"', '"']


def test_a_lost_quote_in_a_quoted_file_is_not_told_to_turn_quotes_off(pca):
    names = {row: f'"w{row}"' for row in range(60)} | {59: '"w59'}
    run = pca("reduce", write(lines("note,a,b,c", *table(names))), status=1)
    says(run, "line 61", "Close it")
    assert "--quote none" not in run.err


@pytest.mark.parametrize("remote", [False, True])
@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("footer", [0, 1])
@pytest.mark.parametrize(("rule", "kept"), [("none", 0), ("between_rows", 90), ("all", 160)])
def test_rows_of_bare_separators(blocks_of, remote, size, footer, rule, kept):
    blocks_of(size)
    rows = ["id,a,b,c", *table()[:30], *[",,,"] * 90, "", ",", *table()[30:], *[",,,"] * 70, *["A note"] * footer]
    blocks = loaded(lines(*rows), ColumnRequest([1], [0], empty_rows=rule), remote, skip_footer=footer)
    expected = sorted([*range(2, 32), *range(124, 154), *[*range(32, 122), *range(154, 224)][:kept]])
    assert np.concatenate([block.lines for block in blocks]).tolist() == expected
    assert sum(block.blank_rows for block in blocks) == 162 - kept
    assert sum(np.isnan(block.numbers).sum() for block in blocks) == kept


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(("last", "rows"), [([], 60), (["Source: a portal"], 60), (["w60,1,2,3"], 61)])
@pytest.mark.parametrize("remote", [False, True])
def test_a_saved_footer_rule_takes_only_notes(blocks_of, size, last, rows, remote):
    blocks_of(size)
    blocks = loaded(lines("id,a,b,c", *table(), *last), ColumnRequest([1], []), remote, Detected(footer_rows=2))
    assert sum(len(block.lines) for block in blocks) == rows


@pytest.mark.parametrize("size", [61, 97, 300])
def test_a_clusters_ranges_hold_the_same_rows(blocks_of, size):
    blocks_of(size)
    names = {row: '"é,\n' + "more\r\n" * (row % 25) + '"' for row in range(0, 60, 3)}
    text = ("A title\n" + lines("id,a,b,c", *table(names))).encode("latin-1")[:-1]
    local, remote = (loaded(text, ColumnRequest([3, 1], [0]), far, encoding="latin-1") for far in (False, True))
    close(np.vstack([block.numbers for block in remote]), VALUES[:, [2, 0]])
    for part in (lambda block: block.lines, lambda block: block.texts[0]):
        assert [cell for block in remote for cell in part(block)] == [cell for block in local for cell in part(block)]


@pytest.mark.parametrize(("na", "expected"), [((), [None, "NA", "na", "x"]), (("NA",), [None, None, None, "x"])])
def test_a_quoted_na_is_text_unless_it_is_given(na, expected):
    text = lines("kind,a", "NA,1", '"NA",NA', "na,3", "x,4")
    (block,) = loaded(text, ColumnRequest([1], [0], [0]), na=na)
    assert block.coded[0].decoded().to_list() == expected
    assert block.texts[0].to_list() == ["NA", "NA", "na", "x"]


@pytest.mark.parametrize("odd", [0.5, 0.1, 2.0**-140 * (1 + 2.0**-20), 2.0**130, np.nan])
def test_spilled_counts_keep_a_value_that_32_bits_cannot_hold(pca, blocks_of, odd):
    table = framed(np.random.default_rng(0).poisson(9, (400, 2)).astype(float)).assign(x3=0.0)
    table.loc[333, "x3"] = odd
    arguments = ["reduce", write(table), "-k", "all", "--missing", "mean", "--na", ""]
    held = pca(*arguments).scores
    blocks_of(1_000)
    close(pca(*arguments).scores, held)
