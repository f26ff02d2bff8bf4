"""What is written, where, and what is left behind."""

import gzip
import os
import stat
from pathlib import Path

import pandas as pd
import pytest
from support import WINE, not_on_windows, says, symlink, write

TABLE = 'code,note,a,b\n007,"x, ""y""",1.50,2\n010,=1+1,3,1\n100,,8,9\n'


@pytest.mark.parametrize(
    ("options", "header", "start"),
    [
        ([], "code,note,PC1,PC2", '007,"x, ""y""",-1.'),
        (["--keep", "all", "--prefix", "d"], "code,note,a,b,d1,d2", '007,"x, ""y""",1.50,2,-1.'),
        (["--keep", "b,code"], "b,code,PC1,PC2", "2,007,-1."),
        (["--keep", "none", "--precision", 2], "PC1,PC2", "-1.08,-0.28\n"),
        (["--keep", "code", "--out-decimal", ",", "--precision", 1], "code;PC1;PC2", "007;-1,1;-0,3\n"),
        (["--keep", "none", "--out-sep", "tab"], "PC1\tPC2", "-1."),
    ],
)
def test_scores_text(pca, options, header, start):
    assert pca("reduce", write(TABLE), *options).out.startswith(f"{header}\n{start}")


def test_a_clash_of_names(pca):
    says(pca("reduce", write(TABLE.replace("note", "PC2")), status=1), "PC2", "--prefix")


@pytest.mark.parametrize("name", ["s.tsv", "s.csv.gz", "s.TSV.gz", "s.csv.xz", "s.csv.bz2"])
def test_the_name_chooses_the_format(pca, blocks_of, name):
    blocks_of(2000)
    expected = pca("reduce", WINE).table
    pca("reduce", WINE, "-o", name)
    pd.testing.assert_frame_equal(pd.read_csv(name, sep="\t" if "tsv" in name.lower() else ","), expected)


def test_compressed_output_repeats(pca):
    pca("reduce", WINE, "-o", "s.gz")
    assert Path("s.gz").read_bytes()[4:8] == bytes(4)  # no time stamp
    assert gzip.decompress(Path("s.gz").read_bytes()).decode() == pca("reduce", WINE).out


def test_quiet_is_silent(pca):
    run = pca(
        "reduce",
        WINE,
        "-q",
        "-o",
        "s.csv",
        "--plots",
        "plots",
        "--report",
        "r.html",
        "--save-model",
        "m.json",
    )
    assert (run.out, run.err) == ("", "")


def test_commentary_is_plain_and_whole_off_a_terminal(pca):
    name = "[red]:smile:" + "w" * 40
    run = pca("reduce", write(f"{name},\x1b[2Jb\n1e9,2\n3e9,1\n8e9,9\n"), "--scale", "none")
    says(run, name, "\\x1b[2Jb", "1.3e+19")
    assert "\x1b" not in run.err


def test_a_failure_changes_no_file(pca, drawn, monkeypatch):
    write("old", "s.csv"), write("old", "m.json")
    outputs = ("-o", "s.csv", "--save-model", "m.json", "--summary", "new.json", "--plots", "new/plots")

    def unchanged():
        assert sorted(os.listdir()) == ["data.csv", "m.json", "s.csv"]
        assert Path("s.csv").read_text() == Path("m.json").read_text() == "old"

    pca("reduce", write(TABLE + "1,2\n"), *outputs, status=1)
    unchanged()
    replace = os.replace

    def refuse_the_last(source, target):
        if target.endswith("m.json") and source.endswith(".tmp"):
            raise OSError(16, "Device or resource busy")
        replace(source, target)

    monkeypatch.setattr(os, "replace", refuse_the_last)
    says(pca("reduce", write(TABLE), *outputs, status=1), "Can't write m.json")
    unchanged()


@pytest.mark.parametrize(
    ("options", "status", "phrase"),
    [
        (["-o", "data.csv"], 2, "also an input"),
        (["-o", "link.csv"], 2, "also an input"),
        (["-o", "hard.csv"], 2, "also an input"),
        (["-o", "a.csv", "--loadings", "./a.csv"], 2, "also the output of -o"),
        (["--summary", "-"], 2, "also the output"),
        (["-o", "plots/scores.png", "--plots", "plots"], 2, "also the output of --plots"),
        (["-o", "absent/a.csv"], 1, "No such file"),
        (["-o", "."], 1, "is a folder"),
    ],
)
def test_paths_are_checked_before_the_input_is_read(pca, options, status, phrase):
    write(b"\xff")
    os.link("data.csv", "hard.csv")
    if "link.csv" in options:
        symlink("data.csv", "link.csv")
    says(pca("reduce", "data.csv", *options, status=status), phrase)


@not_on_windows("modes; test_windows.py tests its access lists")
def test_a_replaced_file_keeps_its_mode_and_its_symlink(pca):
    os.chmod(write("old", "real.csv"), 0o640)
    os.symlink("real.csv", "link.csv")
    pca("reduce", WINE, "-o", "link.csv")
    assert os.path.islink("link.csv")
    assert stat.S_IMODE(os.stat("real.csv").st_mode) == 0o640
    assert len(pd.read_csv("real.csv")) == 178


@pytest.mark.parametrize(
    "options",
    [
        "-k 0", "-k x", "-k 2 --variance 0.9", "--variance 95", "--sep ab", "--encoding zip", "--agg sum",
        "--group-by class --agg mode", "--decimal , --thousands ,", "--axes 1", "--jobs 0", "--skip-rows -1",
        "--drop-time x=1-2", "--derive x==1", "--out-sep .", "--plots=", "--nonsense", "--scale x",
    ],
)  # fmt: skip
def test_bad_usage(pca, options):
    assert pca("reduce", WINE, *options.split(), status=2).err.startswith("error: ")
