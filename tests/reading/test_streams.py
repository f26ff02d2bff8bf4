"""Bytes as they really arrive: compressed in pieces, through slow pipes, and from files that change."""

import bz2
import lzma
import os
import select
import subprocess
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from support import COMMAND, close, correlated, framed, full_svd, not_on_windows, says, write

from pca_cli import compression
from pca_cli.errors import PcaError
from pca_cli.options import Detected, ReadOptions
from pca_cli.read.sources import open_source
from pca_cli.table.source import ColumnRequest

VALUES = correlated(200, 3).round(3)
TEXT = framed(VALUES).to_csv(index=False).encode()
MIDDLE = TEXT.index(b"\n", len(TEXT) // 2) + 1
PACKERS = {"bz2": bz2.compress, "xz": lzma.compress} | {
    suffix: lambda data, suffix=suffix: compression.compress(data, f".{suffix}") for suffix in ("gz", "zst")
}


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_damaged_later_stream_is_refused(pca, suffix):
    first, second = PACKERS[suffix](TEXT[:MIDDLE]), PACKERS[suffix](TEXT[MIDDLE:])
    for rest in (b"??" + second[2:], second[:20] + bytes(8) + second[28:], second[:3], b"\0" * 4 + b"more"):
        says(pca("reduce", write(first + rest, f"d.csv.{suffix}"), status=1), "can't be read")


@pytest.mark.parametrize("suffix", ["xz", "bz2", "gz"])
@pytest.mark.parametrize("zeros", [4, 1 << 18])
def test_padding_between_streams_loses_no_rows(pca, suffix, zeros):
    packed = b"".join(PACKERS[suffix](half) + bytes(zeros) for half in (TEXT[:MIDDLE], TEXT[MIDDLE:]))
    close(pca("reduce", write(packed, f"d.csv.{suffix}")).scores, full_svd(VALUES)[2])


def test_zstd_with_a_long_window(pca):
    # One frame that declares a 2 GB window, with the text in one stored block (RFC 8878, section 3.1.1).
    frame = b"\x28\xb5\x2f\xfd\x00" + bytes([31 - 10 << 3]) + (len(TEXT) << 3 | 1).to_bytes(3, "little") + TEXT
    close(pca("reduce", write(frame, "d.csv.zst")).scores, full_svd(VALUES)[2])


def test_xz_output_reads_back(pca, blocks_of):
    blocks_of(1000)
    pca("reduce", write(TEXT), "-o", "scores.csv.xz")
    assert lzma.decompress(Path("scores.csv.xz").read_bytes()).decode() == pca("reduce", "data.csv").out


def test_a_first_cell_like_a_zlib_header(pca):
    text = "name,a,b\nxڀ,1,2\ny,2,5\nz,4,1\n"
    assert text.encode().count(b"\x78\xda") == 1
    assert list(pca("reduce", write(text)).cells["name"]) == ["xڀ", "y", "z"]


@pytest.mark.parametrize(("encoding", "byte"), [("utf-8", b"\xe9"), ("cp1252", b"\x81"), ("shift_jis", b"\xff")])
def test_a_late_undecodable_byte_is_refused_even_in_a_footer(pca, blocks_of, encoding, byte):
    blocks_of(500)
    path = write(TEXT + b"A note" + byte + b"\n")
    says(pca("reduce", path, "--encoding", encoding, "--skip-footer", 1, status=1), "line 202", f"0x{byte.hex()}")
    path = write(TEXT[:MIDDLE] + byte + TEXT[MIDDLE:])
    line = TEXT[:MIDDLE].count(b"\n") + 1
    says(pca("reduce", path, "--encoding", encoding, status=1), f"line {line}:", f"0x{byte.hex()}")


def rows_after(change):
    """The rows read from a file that is changed once its start has been read."""
    with ExitStack() as files:
        source = open_source(write(TEXT), ReadOptions(), Detected(), files)
        change(Path("data.csv"))
        os.utime("data.csv", ns=(0, time.time_ns() + 10**9))  # The clock may be too coarse to show the change.
        return np.vstack([loader.load().numbers for loader in source.loaders(ColumnRequest([0, 1, 2], []))])


@pytest.mark.parametrize("new", [TEXT[:MIDDLE], b"", TEXT.replace(b"1", b"2"), TEXT.replace(b"1", b"22")])
def test_a_file_that_is_rewritten_is_refused(blocks_of, new):
    blocks_of(500)
    with pytest.raises(PcaError, match="changed while it was being read"):
        rows_after(lambda path: path.write_bytes(new))


def test_a_file_that_grows_is_read_as_it_was(blocks_of):
    blocks_of(500)
    close(rows_after(lambda path: path.write_bytes(TEXT + b"1,2,3\n4,")), VALUES)


@not_on_windows("select on pipes, which this test waits with")
def test_non_blocking_stdin_with_a_pause(pca):
    reading, writing = os.pipe()
    os.set_blocking(reading, False)
    os.write(writing, TEXT[:MIDDLE])
    run = subprocess.Popen([*COMMAND, "reduce", "-q"], stdin=reading, stdout=subprocess.PIPE)
    while select.select([reading], [], [], 0)[0] and run.poll() is None:  # until it has found the pipe empty
        time.sleep(0.05)
    time.sleep(0.2)
    os.write(writing, TEXT[MIDDLE:])
    os.close(writing)
    os.close(reading)
    assert run.communicate(timeout=120)[0].decode() == pca("reduce", write(TEXT)).out


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("command", ["transform", "check"])
def test_each_row_of_a_slow_pipe_is_written_before_the_next_arrives(pca, command, end):
    pca("reduce", write(TEXT), "--save-model", "model.json")
    expected = (
        pca(command, "-m", "model.json", "data.csv", "-o", "-", status=(0, 3)).out.encode().splitlines(keepends=True)
    )
    header, *rows = TEXT.splitlines()
    arguments = [*COMMAND, command, "-m", "model.json", "-o", "-", "-q"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as run:
        (watchdog := threading.Timer(120, run.kill)).start()
        try:
            run.stdin.write(header + end + rows[0] + end)
            found = [run.stdout.readline(), run.stdout.readline()]
            for row in rows[1:3]:
                run.stdin.write(row + end)
                found.append(run.stdout.readline())
        finally:
            watchdog.cancel()
    assert found[0] == expected[0]
    close(*([list(map(float, line.split(b",")[:2])) for line in lines[1:4]] for lines in (found, expected)))
