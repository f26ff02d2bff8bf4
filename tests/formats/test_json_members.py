"""The loop that cuts JSON Lines finds what Python's json module does, however the lines are spelled."""

import json
import random

import numpy as np
import pytest
from support import close, correlated, full_svd, plain_form, write

from pca_cli.read.formats.text import loop
from pca_cli.read.formats.typed.json import members

PIECES = ['"', "\\", "}", "]", "{", "[", ",", ":", " ", "\n", "é", "😀", "null", "7"]
SEPARATORS = [(",", ":"), (", ", ": "), (" ,\t", "\t: ")]


def text(draw):
    return "".join(draw.choices(PIECES, k=draw.randrange(4)))


def value(draw, depth=0):
    match draw.randrange(3 if depth > 2 else 5):
        case 0:
            return draw.choice([None, True, False, 0, -12, 1.5e300, -2e-9])
        case 1 | 2:
            return text(draw)
        case 3:
            return [value(draw, depth + 1) for _ in range(draw.randrange(4))]
    return record(draw, depth + 1)


def record(draw, depth=0):
    return {text(draw): value(draw, depth) for _ in range(draw.randrange(4))}


def spelled(draw, row):
    line = json.dumps(row, separators=draw.choice(SEPARATORS), ensure_ascii=draw.random() < 0.5)
    return draw.choice(["", " ", "\n"]) + line + draw.choice(["\n", "\r\n", " \n"])


def cut(module, data):
    keys, values, rows = np.empty(len(data), np.uint64), np.empty(len(data), np.uint64), np.empty(len(data), np.int64)
    count = module.cut_members(data + loop.SLACK, len(data), keys.data, values.data, rows.data)

    def decoded(span):
        return json.loads(data[span >> 32 :][: span >> 1 & 0x7FFFFFFF] or "null")

    found = zip(rows[:count].tolist(), keys[:count].tolist(), values[:count].tolist(), strict=True)
    return None if count < 0 else [(row, decoded(key), decoded(cell)) for row, key, cell in found]


@pytest.fixture(params=["compiled", "plain"])
def module(request):
    return plain_form(members) if request.param == "plain" else members


def test_it_finds_every_member(module):
    draw = random.Random(0)
    rows = [record(draw) for _ in range(1_500)]
    data = "".join(spelled(draw, row) for row in rows).encode()
    assert cut(module, data) == [(at, *member) for at, row in enumerate(rows) for member in row.items()]


@pytest.mark.parametrize("lines", ['{"a":1}{"a":2}', '{"a":\n1}', '{"a":[1,\n2]}', '{"a"\n:1}', '{"a":1,\n"b":2}'])
def test_it_refuses_objects_that_are_not_one_to_a_line(module, lines):
    assert cut(module, lines.encode() + b"\n") is None


def test_it_refuses_every_line_that_is_cut_short(module):
    line = json.dumps({"a": [1, {"b": 'c\\"'}], "d": "é\\", "e": -1.5}).encode()
    assert [cut(module, line[:size] + b"\n") for size in range(1, len(line))] == [None] * (len(line) - 1)


@pytest.mark.parametrize("block", [None, 700])
@pytest.mark.parametrize("encoding", ["utf-8", "latin-1", "utf-16"])
def test_any_spelling_of_the_lines_gives_the_same_scores(pca, blocks_of, block, encoding):
    blocks_of(block)
    draw, values = random.Random(1), correlated(120, 5)
    rows = [{"año": row[0], "b": row[1], "v": row[2:], "note": f"é{at}"} for at, row in enumerate(values.tolist())]
    shuffled = [dict(draw.sample(list(row.items()), len(row))) for row in rows]
    data = "".join(spelled(draw, row) for row in shuffled).encode(encoding)
    run = pca("reduce", write(data, "d.jsonl"), "--encoding", encoding, "--cols", "año,b,v", "-k", 2)
    close(run.scores, full_svd(values)[2], 1e-10)
    assert list(run.cells["note"]) == [row["note"] for row in rows]


def test_the_last_value_of_a_repeated_key_counts(pca):
    values = correlated(30, 2)
    lines = "".join(f'{{"a": 0, "b": {b!r}, "\\u0061": {a!r}}}\n' for a, b in values.tolist())
    close(pca("reduce", write(lines, "d.jsonl"), "-k", 2).scores, full_svd(values)[2], 1e-10)
