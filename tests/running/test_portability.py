"""Promises that hold on every system, and that Windows makes hard to keep."""

import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
from support import WINE, close, correlated, framed, full_svd, process, write

from pca_cli import compression
from pca_cli.system import pages

VALUES = correlated(300, 3).round(3)
NAMES = ["höhe", "温度", "Δx"]


def test_binary_outputs_are_not_changed_on_their_way_to_a_file(pca):
    # In text mode, Windows would turn each line feed into two bytes, and stop reading at a Ctrl-Z.
    np.save("data.npy", VALUES)
    assert {*b"\n\x1a"} <= {*Path("data.npy").read_bytes()}
    for name, read in (("s.npy", np.load), ("s.parquet", pd.read_parquet), ("s.csv.gz", pd.read_csv)):
        pca("reduce", "data.npy", "-o", name)
        close(read(name), full_svd(VALUES)[2])


def test_pipes_carry_bytes_and_utf8():
    table = pd.DataFrame(VALUES, columns=NAMES).assign(ort="Łódź")
    run = process("reduce", input=table.to_parquet(), check=True)
    assert run.stdout.startswith("ort,PC1,PC2\nŁódź,".encode())
    assert all(name.encode() in run.stderr for name in NAMES)
    assert b"\r" not in run.stdout + run.stderr
    assert "Łódź".encode() in process("peek", write(table, "Łódź.csv"), check=True).stdout


def test_the_null_device_is_neither_a_file_nor_a_terminal(pca):
    pca("reduce", WINE, "-o", os.devnull, "--loadings", os.devnull)
    assert os.listdir() == []
    with open(os.devnull, "rb") as nothing:
        run = process("reduce", stdin=nothing)
    assert (run.returncode, b"stdin" in run.stderr, b"pipe one in" in run.stderr) == (1, True, False)


def test_a_pattern_of_columns_is_not_taken_for_file_names():
    write("", "x_file")
    run = process("reduce", write(framed(VALUES).assign(y=range(300))), "--cols", "x*", check=True)
    close(pd.read_csv(io.BytesIO(run.stdout))[["PC1", "PC2"]], full_svd(VALUES)[2])


def test_an_unpacked_input_leaves_no_temporary_file(pca, monkeypatch):
    np.save(array := io.BytesIO(), VALUES)
    os.mkdir("scratch")
    monkeypatch.setenv("TMPDIR", os.path.abspath("scratch"))
    pca("reduce", write(compression.compress(array.getvalue(), ".gz"), "data.npy.gz"), "-o", "s.xlsx")
    assert os.listdir("scratch") == []


def test_giving_pages_back_spares_their_neighbours():
    memory = pages.allocate(size := 1 << 20)
    memory[:] = b"x" * size
    pages.give_back(memory, 100, size - 100)
    assert memory[:100] == memory[-100:] == b"x" * 100
