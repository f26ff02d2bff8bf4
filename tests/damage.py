"""A long run outside CI: damaged tables must give the right answer or a clean error.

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


def expected_means(text, table):
    if table.sep == " ":  # which the csv module can't trim
        text = text.replace("\t", " ")
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=table.sep, skipinitialspace=True)
    rows = [[cell.strip() for cell in row] for row in reader if any(cell.strip(' "\r\n\0') for cell in row)]
    rows = rows[next(at for at, row in enumerate(rows) if "v0" in row) :]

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


def outcome(seed, path):
    rng, table = random.Random(seed), random_table(seed)
    text = damaged(table, rng)
    path.write_bytes(text.encode())
    sizes.HEAD_BYTES = sizes.BLOCK_BYTES = rng.choice([97, 1000, 1 << 20])
    try:
        summary = pca_cli.reduce(path, missing="skip").summary
    except pca_cli.PcaError:
        return "refused"
    rows, means = expected_means(text, table)
    assert summary["rows"]["read"] == rows
    np.testing.assert_allclose(summary["mean"], means, atol=1e-9)
    return "right"


if __name__ == "__main__":
    warnings.simplefilter("ignore", pca_cli.PcaWarning)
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
