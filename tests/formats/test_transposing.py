import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import close, correlated, fault, framed, full_svd, published, says, write

import pca_cli

COUNTS = np.random.default_rng(1).poisson(np.arange(1, 31) * 9, (6, 30))
SCORES = full_svd(COUNTS)[2]
SAMPLES = ["Sample_ID_3", "a", "2019", "West End", "P01", "ID"]


def counts(samples=SAMPLES, **annotations):
    table = pd.DataFrame(COUNTS.T, columns=samples)
    return pd.concat([pd.DataFrame({"gene": [f"g{at}" for at in range(30)], **annotations}), table], axis=1)


def test_annotations_are_left_out_and_samples_are_not(pca):
    start = np.arange(30) ** 3 + 1000
    samples = ["Sample_ID_3", "a", "2019", "ID", "West End", "P01"]
    table = counts(samples, EntrezID=start[::-1] * 7, Chr="chr1", Start=start, End=start + 50, Length=start % 977)
    run = pca("reduce", write(table), "--transpose")
    assert list(run.cells["row"]) == samples
    close(run.scores, SCORES)
    says(run, "Chr (text)", "Start, End, Length (describes the rows)", "EntrezID (an identifier)")


def test_samples_and_exclude_name_the_files_columns(pca):
    path = write(counts(list("uvwxyz"), gc=np.linspace(0.3, 0.7, 30) ** 2))
    close(pca("reduce", path, "--transpose", "--samples", "u:z").scores, SCORES)
    run = pca("reduce", path, "--transpose", "--exclude", "gc,g0,z", "--save-model", "m.json")
    close(run.scores, full_svd(COUNTS[:5, 1:])[2])
    assert list(pca("transform", "-m", "m.json", path).cells["row"]) == list("uvwxy")
    assert list(pca("transform", "-m", "m.json", path, "--samples", "z").cells["row"]) == ["z"]
    later = write(counts(list("abcdef"), gc=0.5))
    assert list(pca("transform", "-m", "m.json", later).cells["row"]) == list("abcdef")
    says(pca("reduce", path, "--transpose", "--samples", "nothing", status=1), 'no column "nothing"')
    says(pca("reduce", path, "--samples", "u", status=2), "--transpose")


def test_without_names_no_sample_is_used_up(summarised):
    values = correlated(40, 5)
    path = write(framed(values.T), header=False)
    run = summarised("reduce", path, "--transpose", "--no-header", "--save-model", "m.json")
    assert run.summary["columns"] == ["c1", "c2", "c3", "c4", "c5"]
    close(run.scores, full_svd(values)[2])
    close(summarised("transform", "-m", "m.json", write(framed(values[:7].T), header=False)).scores, run.scores[:7])
    close(summarised("reduce", write(values.T), "--transpose").scores, run.scores)


def test_a_later_file_needs_as_many_unnamed_rows(pca):
    pca("reduce", write(framed(correlated(5, 9)), header=False), "--transpose", "--no-header", "--save-model", "m.json")
    says(pca("transform", "-m", "m.json", write(framed(correlated(6, 9)), header=False), status=1), "6 rows", "had 5")


def test_tennessee_eastman(summarised):
    run = summarised("reduce", path := published("tep_d00.dat"), "--transpose", "--no-header")
    assert run.summary["columns"] == [f"c{at}" for at in range(1, 53)]
    close(run.scores, full_svd(np.loadtxt(path).T)[2], 1e-7)


@pytest.mark.parametrize("header", [True, False])
def test_wavelengths_name_the_columns(summarised, header):
    values = correlated(6, 12)
    path = write(framed(values.T).set_axis(range(400, 520, 10)).to_csv(index_label="nm", header=header))
    run = summarised("reduce", path, "--transpose", "--header" if header else "--no-header")
    assert run.summary["columns"][:2] == ["400", "410"]
    close(run.scores, full_svd(values)[2])


def test_a_doubtful_first_column_is_asked_about(pca):
    values = correlated(4, 12)
    path = write(pd.DataFrame(values.T, columns=["liver", "lung", "heart", "skin"]))
    says(pca("reduce", path, "--transpose", status=1), "--samples liver:", "--samples lung:")
    close(pca("reduce", path, "--transpose", "--samples", "liver:").scores, full_svd(values)[2])
    run = pca("reduce", path, "--transpose", "--samples", "lung:", "--save-model", "m.json")
    close(run.scores, full_svd(values[1:])[2])
    close(pca("transform", "-m", "m.json", path).scores, run.scores)


@pytest.mark.parametrize("block", [None, 300])
def test_rows_of_labels_stay_as_written(pca, blocks_of, block):
    blocks_of(block)
    lines = counts(list("uvwxyz")).to_csv(index=False).splitlines()
    lines[1:1] = ["group,ctl,ctl,ctl,new,new,new", "plate,007,007,012,012,120,007"]
    run = pca("reduce", write("\n".join([*lines, "drug,None,A,None,1.0,B,A\n"])), "--transpose", "--label", "drug")
    close(run.scores, SCORES)
    assert list(run.cells["group"]) == ["ctl"] * 3 + ["new"] * 3
    assert list(run.cells["plate"]) == ["007", "007", "012", "012", "120", "007"]
    assert list(run.cells["drug"]) == ["None", "A", "None", "1.0", "B", "A"]


def test_a_bad_cell_has_its_place_in_the_file(pca, blocks_of):
    blocks_of(300)
    table = counts(list("uvwxyz")).astype(object)
    table.iloc[0, 1], table.iloc[25, 3] = 2.75, "1,5"
    says(pca("reduce", write(table), "--transpose", status=1), 'line 27, column "w"', '"1,5"')
    assert len(pca("reduce", "data.csv", "--transpose", "--exclude", "g25").table) == 6


@pytest.mark.parametrize("shape", [(101, 2500), (2000, 150)])
def test_blocks_large_enough_to_be_given_back(pca, shape):
    values = correlated(*shape).round(3)
    path = write(framed(values).set_axis([f"s{at}" for at in range(shape[0])]).T.to_csv())
    close(pca("reduce", path, "--transpose").scores, full_svd(values)[2])


@pytest.mark.parametrize("seed", range(12))
def test_any_saved_form_gives_the_scores_of_the_clean_table(pca, blocks_of, seed):
    random = np.random.default_rng(seed)
    blocks_of(random.choice([None, 400]))
    values = correlated(random.integers(5, 12), random.integers(8, 40), seed).round(6)
    samples = [f"s{at}" for at in range(len(values))]
    groups = pd.DataFrame({"id": samples, "group": [f"g{at % 2}" for at in range(len(samples))]})
    table = framed(values).set_axis(samples).T.rename_axis("gene").reset_index()
    table.insert(1, "Length", random.integers(200, 9000, len(table)))
    table.insert(random.integers(1, 5), "about", "some text")
    save = [
        lambda table, name: write(table, f"{name}.csv", sep=";", decimal=","),
        lambda table, name: write(table, f"{name}.tsv", sep="\t"),
        lambda table, name: table.to_excel(f"{name}.xlsx", index=False, startrow=1) or f"{name}.xlsx",
        lambda table, name: table.to_parquet(f"{name}.parquet") or f"{name}.parquet",
    ]
    halves = [table] if seed % 2 else [table.drop(columns=samples[2:]), table.drop(columns=samples[:2])]
    files = [save[random.integers(4)](half, f"part{at}") for at, half in enumerate(halves)]
    sheet = save[random.integers(4)](groups.sample(frac=1, random_state=seed).reset_index(drop=True), "sheet")
    options = ("--transpose", "--metadata", sheet, "--exclude", "s3,x1", "--save-model", "m.json")
    run = pca("reduce", *files, *options)
    close(run.scores, full_svd(np.delete(np.delete(values, 3, axis=0), 1, axis=1))[2])
    assert list(run.cells["group"]) == list(groups["group"].drop(3))
    close(pca("transform", save[random.integers(4)](table, "whole"), "-m", "m.json").scores, run.scores)


def test_a_row_in_percent(pca):
    text = "item,u,v,w,x\nsize,10,52,11,48\nshare,30%,20%,28%,35%\nage,7,9,30,2\n"
    expected = full_svd(np.array([[10, 52, 11, 48], [30, 20, 28, 35], [7, 9, 30, 2]]).T)[2]
    close(pca("reduce", write(text), "--transpose").scores, expected)


def test_totals(pca):
    table = counts(list("uvwxyz"))
    with_total = write(table.assign(Total=COUNTS.sum(axis=0)))
    says(pca("reduce", with_total, "--transpose", status=1), "--exclude Total")
    close(pca("reduce", with_total, "--transpose", "--exclude", "Total").scores, SCORES)
    assert len(pca("reduce", with_total, "--transpose", "--skip-footer", 0).table) == 7
    table.loc[30] = ["all", *COUNTS.sum(axis=1)]
    says(pca("reduce", write(table), "--transpose", status=1), "line 32", "--skip-footer 1")
    close(pca("reduce", "data.csv", "--transpose", "--skip-footer", 1).scores, SCORES)


def test_a_column_whose_first_samples_are_missing(summarised, blocks_of):
    blocks_of(100)
    values = correlated(60, 4)
    values[:25, 2] = np.nan
    run = summarised(
        "reduce", write(framed(values).T.to_csv(index_label="name")), "--transpose", "--header", "--missing", "drop"
    )
    close(run.scores, full_svd(values[25:])[2])


def test_several_files_are_transposed_one_by_one(pca):
    table = counts(list("uvwxyz"))
    first, second = write(table.iloc[:, :4], "a.csv"), write(table[["gene", "x", "y", "z"]][::-1], "b.csv")
    run = pca("reduce", first, second, "--transpose", "--file-column", "batch")
    close(run.scores, SCORES)
    assert list(run.cells["batch"]) == ["a.csv"] * 3 + ["b.csv"] * 3
    assert list(pca("reduce", first, second, "--transpose", "--exclude", "y").cells["row"]) == list("uvwxz")
    assert list(pca("reduce", first, second, "--transpose", "--samples", "u,v,z").cells["row"]) == list("uvz")


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(30),
        pd.RangeIndex(400, 430, name="nm"),
        pd.MultiIndex.from_product([["a", "b"], range(15)]),
        pd.Index([f"g{at}" for at in range(30)]),
    ],
)
def test_a_dataframes_index_gives_the_names(index):
    result = pca_cli.reduce(pd.DataFrame(COUNTS.T, index, [f"s{at}" for at in range(6)]), transpose=True)
    close(result.scores[["PC1", "PC2"]], SCORES)


def test_a_dataframe_ignores_the_models_decimal_commas(pca):
    table = pd.DataFrame([[1.501, 2.25, 3.125], [4.5, 1.001, 2.75], [9.125, 7.5, 1.234]], list("abc"), list("xyz"))
    run = pca("reduce", write(table.to_csv(sep=";", decimal=",")), "--transpose", "--save-model", "m.json")
    assert '","' in json.dumps(json.loads(Path("m.json").read_text()))
    close(pca_cli.transform(table, "m.json")[["PC1", "PC2"]], run.scores)


@pytest.mark.parametrize("lines", [("__no_feature", "__ambiguous"), ("N_unmapped", "N_multimapping")])
def test_reads_of_no_gene_are_left_out(pca, lines):
    counts = np.random.default_rng(0).poisson(50, (20, 6))
    table = pd.DataFrame(counts, [*(f"g{at}" for at in range(18)), *lines]).add_prefix("s").reset_index(names="gene")
    result = pca("reduce", write(table), "--transpose")
    says(result, lines[0], "reads of no gene")
    close(result.scores, full_svd(counts[:18].T)[2])


def test_stages_called_start_and_end_are_samples(pca):
    assert list(pca("reduce", fault("stages.csv"), "--transpose").cells["row"]) == [
        "Start",
        "Middle",
        "End",
        "Late",
        "Final",
    ]
    growing = pd.DataFrame(COUNTS.T.cumsum(axis=1), columns=["start", "t1", "t2", "t3", "t4", "end"])
    run = pca("reduce", write(growing.rename(index="g{}".format).to_csv()), "--transpose", "-q")
    close(run.scores, full_svd(growing.to_numpy().T)[2])
    assert not run.err


def test_a_gct_file_declares_its_annotations(summarised):
    run = summarised("reduce", fault("gct-annotations-fitted.gct"), "--transpose", "--label", "dose")
    close(run.summary["variance_ratio"][0], 0.4772, 5e-5)
    assert list(run.cells["repeat_no"]) == list("11112222")


def test_a_column_unlike_the_samples(pca):
    says(pca("reduce", fault("transpose-wrong-hints.tsv"), "--transpose", status=1), "--samples")
    path = write(counts([f"s{at}" for at in range(6)], peptides=np.arange(30) % 3 + 1))
    says(pca("reduce", path, "--transpose", "-q"), "peptides", "--samples s0:s5")
    close(pca("reduce", path, "--transpose", "--samples", "s0:s5").scores, SCORES)


@pytest.mark.parametrize("command", ["transform", "check"])
@pytest.mark.parametrize("has_names", [True, False])
def test_a_transposed_model_on_a_file_that_has_rows(pca, command, has_names):
    pca("reduce", write(counts(list("uvwxyz"))), "--transpose", "--save-model", "m.json")
    expected = pca(command, "data.csv", "-m", "m.json").table.drop(columns="row")
    rows = pd.DataFrame(COUNTS, list("uvwxyz")).add_prefix("g")
    path = write(rows.to_csv(index=has_names), "rows.csv")
    says(pca(command, path, "-m", "m.json", status=1), "--no-transpose")
    found = pca(command, path, "-m", "m.json", "--no-transpose").table
    pd.testing.assert_frame_equal(found[expected.columns], expected)
