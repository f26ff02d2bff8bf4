"""Formats that pca doesn't read are refused by name or by their first bytes, with what to do instead."""

import gzip
import io
import zipfile

import numpy as np
import pytest
from support import close, correlated, framed, full_svd, process, says, write

VCF = "##fileformat=VCFv4.2\n#CHROM\tPOS\tQUAL\n" + "".join(f"1\t{row**2}\t{row % 7}\n" for row in range(20))
MATRIX_MARKET = "%%MatrixMarket matrix coordinate real general\n3 3 4\n1 1 2.5\n2 3 1.5\n3 1 7\n3 2 4\n"
TPS = "LM=2\n4.9 10.3\n89.3 12.9\nID=a\nLM=2\n9.1 3.9\n89.3 15.0\nID=b\n"
NPZ = io.BytesIO()
np.savez(NPZ, x=np.eye(3))
REFUSED = {
    ".vcf": (VCF.encode(), "plink2 --export A"),
    ".mtx": (MATRIX_MARKET.encode(), "scipy.io.mmread"),
    ".tps": (TPS.encode(), "gpagen"),
    ".bed": (b"\x6c\x1b\x01\xff\x00\xef" * 9, "plink2 --export A"),
    ".h5ad": (b"\x89HDF\r\n\x1a\n" + bytes(90), "parquet"),
    ".npz": (NPZ.getvalue(), "numpy.save"),
}


@pytest.mark.parametrize("suffix", REFUSED)
def test_refused_under_any_name(pca, suffix):
    content, fix = REFUSED[suffix]
    with zipfile.ZipFile("d.zip", "w") as archive:
        archive.writestr(f"d{suffix}", content)
    names = [write(content, name) for name in (f"D{suffix.upper()}", "d.txt")]
    names += [write(gzip.compress(content), name) for name in (f"d{suffix}.gz", "d.gz")]
    for name in (*names, "d.zip"):
        says(pca("reduce", name, "--skip-rows", 2, status=1), "pca doesn't read", fix)


def test_refused_in_a_pipe():
    run = process("reduce", input=VCF.encode())
    assert run.returncode == 1 and b"variant calls" in run.stderr


@pytest.mark.parametrize("first_name", ["LM", "LM=3", "X", "BAM", "CDF", "MATLAB 5", "html", "FEA1"])
def test_a_table_may_start_much_as_another_format_does(pca, first_name):
    values = correlated(20, 3)
    close(pca("reduce", write(framed(values).rename(columns={"x0": first_name}))).scores, full_svd(values)[2])
