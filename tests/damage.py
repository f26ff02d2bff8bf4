"""Damaged tables must give the right answer or a clean error, and only harmful damage may be refused.

The test suite runs a few seeds. For a longer run:

    python tests/damage.py FIRST_SEED COUNT

The right answer is what Python's csv module and float() make of the damaged text, given its dialect.
"""

import contextlib
import csv
import io
import random
import re
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from unittest import mock

import numpy as np
from dialects import random_table

import pca_cli
from pca_cli.table import sizes


def damaged(table, rng):
    text = table.data.decode(table.options[1]).removeprefix("\ufeff")
    at, marks = rng.randrange(len(text) // 3, len(text)), ['"', table.sep, "\n", "\r", "x", ".", ",", " ", "-", "\0"]
    return rng.choice(
        [text[:at] + rng.choice(marks) + text[at + rng.randrange(2) :], text[:at] + text[at + 1 :], text[:at]]
    )


def rows_of(text, table):
    """The header and the rows below it."""
    if table.sep == " ":  # which the csv module can't trim
        text = text.replace("\t", " ")
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=table.sep, skipinitialspace=True)
    rows = [[cell.strip() for cell in row] for row in reader if any(cell.strip(' "\r\n\0') for cell in row)]
    return rows[next(at for at, row in enumerate(rows) if "v0" in row) :]


def expected_means(text, table):
    rows = rows_of(text, table)
    thousands = " \u00a0" + ("," if table.decimal == "." else ".")  # damage can make a proper thousands mark

    def number(cell):
        with contextlib.suppress(ValueError):
            return float(re.sub(f"(?<=[0-9])[{thousands}](?=[0-9]{{3}})", "", cell).replace(table.decimal, "."))
        assert cell.lower() in ("", "na", "n/a", "?", "-"), cell
        return np.nan

    values = np.array(
        [[number(cell) for name, cell in zip(rows[0], row, strict=False) if name != "name"] for row in rows[1:]]
    )
    return len(values), values[~np.isnan(values).any(axis=1)].mean(axis=0)


def is_harmless(text, table):
    """Is the text still a sound table in its own dialect? When in doubt it isn't, so that a refusal is allowed."""
    sep, padding = re.escape(table.sep), "" if table.sep == " " else " *"
    cell = rf'{padding}(?:"(?:[^"]|"")*"|(?![ "])[^\r\n{sep}]*)'
    if "\0" in text or not re.fullmatch(rf"(?>{cell}(?:{sep}+| *\r\n?| *\n|\Z)(?: +(?=[\r\n]))?)*", text):
        return False
    header, *rows = rows_of(text, table)
    digits = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:{re.escape(table.thousands)}[0-9]{{3}})+" if table.thousands else "[0-9]+"
    number = re.compile(rf"-?(?:{digits})(?:{re.escape(table.decimal)}[0-9]*)?|NA|n/a|\?|-|")
    cells = [dict(zip(header, row, strict=False)) for row in rows]
    return (
        len(rows) > 5
        and all(len(row) == len(header) for row in rows)
        and all(number.fullmatch(cell) for row in cells for name, cell in row.items() if name != "name")
    )


def outcome(seed, path):
    """Returns "right" or "refused", and fails on a wrong answer or a needless refusal."""
    rng, table = random.Random(seed), random_table(seed)
    text = damaged(table, rng)
    path.write_bytes(text.encode())
    size = rng.choice([97, 1000, 1 << 20])
    try:
        with mock.patch.multiple(sizes, HEAD_BYTES=size, BLOCK_BYTES=size), warnings.catch_warnings():
            warnings.simplefilter("ignore", pca_cli.PcaWarning)
            summary = pca_cli.reduce(path, missing="skip").summary
    except pca_cli.PcaError as error:
        assert not is_harmless(text, table), f"a needless refusal: {error}"
        return "refused"
    rows, means = expected_means(text, table)
    assert summary["rows"]["read"] == rows
    np.testing.assert_allclose(summary["mean"], means, atol=1e-9)
    return "right"


if __name__ == "__main__":
    counts, first = Counter(), int(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first, first + int(sys.argv[2])):
            try:
                counts[outcome(seed, Path(folder, "table.csv"))] += 1
            except Exception as error:
                counts["wrong"] += 1
                print(f"seed {seed}: {error!r:.300}")
    print(dict(counts))
    sys.exit(counts["wrong"] > 0)
