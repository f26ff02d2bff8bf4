"""The reading loop, against Python's float() and a simple reference reader, both compiled and as plain Python."""

import math
import os
import random
import re
import shutil
import struct
from decimal import Decimal

import numpy as np
import pytest
import reference_reader as reference
from support import correlated, plain_form, says, write

from pca_cli import compiled
from pca_cli.read.formats.text import cells, loader, loop, records, stream
from pca_cli.table import sizes
from pca_cli.table.source import ColumnRequest


@pytest.fixture(params=["compiled", "plain"])
def form(request, monkeypatch):
    if request.param == "plain":
        plain = plain_form(loop)
        for module in (cells, loader, records, stream):
            monkeypatch.setattr(module, "loop", plain)
    return request.param


@pytest.mark.skipif(
    not shutil.which("cc") and not os.environ.get("PCA_REQUIRE_COMPILED"), reason="there is no C compiler"
)
def test_the_loop_is_compiled():
    assert not loop.__file__.endswith(".py")
    assert compiled.slow_build_note() is None


@pytest.mark.skipif(not os.environ.get("PCA_BOUNDS_CHECKS"), reason="only for make test-bounds")
def test_the_checked_build_checks_bounds():
    with pytest.raises(IndexError):
        loop.survey(b"no slack", 8)


def test_a_plain_build_says_so(pca, monkeypatch, blocks_of):
    monkeypatch.setattr(compiled, "EXTENSION_SUFFIXES", [".absent"])
    path = write(correlated(100, 3))
    assert "C compiler" not in pca("reduce", path).err
    blocks_of(1000)
    says(pca("reduce", path), "C compiler", "--force-reinstall")
    assert "C compiler" in pca("--version").out


def spellings(rng, count):
    yield from ("0", "-0", "-0.0", "0e999", "5e-324", "2.4703282292062328e-324", "1.7976931348623157e308", "1e23")
    yield from ("9007199254740993", "18446744073709551616", ".18446744073709551617", "0." + "0" * 400 + "1e401")
    for _ in range(count):
        any_float = struct.unpack("d", struct.pack("Q", rng.randrange(0x7FE << 52)))[0]
        value = rng.choice([any_float, rng.random() * 1e-310, rng.gauss(0, 1) * 10 ** rng.randint(-6, 22)])
        digits = "".join(rng.choices("0123456789", k=rng.randint(1, 24)))
        point = rng.randint(0, len(digits))
        yield from (repr(value), f"{value:.18e}", f"{value:.6E}", f"{value:+.{rng.randint(0, 20)}f}", digits)
        yield f"-{digits[:point]}.{digits[point:]}" + rng.choice(["", "", f"e{rng.randint(-320, 280)}"])
        # Halfway between two floats, and as near to that as 17 to 27 digits can come.
        tie = (Decimal(value) + Decimal(math.nextafter(value, math.inf))) / 2
        yield from (f"{tie:.{precision}e}" for precision in (16, 17, 18, rng.randint(19, 26)))
        yield from (f"{rng.gauss(0, 1) * 10 ** rng.randint(0, 7):.{rng.randint(0, places)}f}" for places in (2, 14))
        yield f"{rng.randrange(1 << 52, 1 << 53)}.5"


@pytest.mark.parametrize(("decimal", "template"), [(".", "{};\n"), (",", '"{}" ;\r\n')])
def test_numbers_equal_float_bit_for_bit(form, decimal, template):
    texts = list(spellings(random.Random(0), 10_000 if form == "compiled" else 300))
    data = "".join(map(template.format, texts)).replace(".", decimal).encode()
    blocks = reference.loaders(data, ";", '"', decimal, 2, ColumnRequest([0], []))
    found = np.concatenate([block.load().numbers[:, 0] for block in blocks])
    wrong = np.flatnonzero(found.view(np.uint64) != np.array(list(map(float, texts))).view(np.uint64))
    assert [texts[at] for at in wrong] == []


@pytest.mark.parametrize("template", ["{:.0f}", "{:.6f}", "{!r}", "{:.18e}", " {:g} ", '"{:.2f}"', "", "NA"])
def test_usual_cells_never_leave_the_loop(monkeypatch, template):
    handed_on = []
    monkeypatch.setattr(loader, "find_distinct", lambda data, spans: handed_on.append(spans))
    data = "".join(f"x,{template.format(value)}\n" for value in np.random.default_rng(0).normal(0, 9, 2000).tolist())
    assert len(reference.loaded_rows(data.encode(), ",", '"', ".", 2, ColumnRequest([1], []))) == 2000
    assert not handed_on


@pytest.mark.parametrize("block_bytes", [7, 64, 1 << 16])
def test_every_dialect_agrees_with_the_reference_reader(form, monkeypatch, block_bytes):
    monkeypatch.setattr(sizes, "BLOCK_BYTES", block_bytes)
    rng, refused, count = random.Random(block_bytes), 0, 40 if block_bytes < 100 else 200
    for _ in range(count):
        text, *dialect = case = reference.random_case(rng)
        encoding = rng.choice(["utf-8", "utf-8", "cp1252", "utf-16"])
        expected = reference.expected_rows(*case)
        assert reference.loaded_rows(text.encode(encoding), *dialect, encoding) == expected, case
        refused += expected == "refused"
    assert 0 < refused < count / 2


def test_scanning_agrees_with_the_reference_reader(form, monkeypatch):
    monkeypatch.setattr(records, "_TAIL_BYTES", 640)
    rng = random.Random(0)
    for _ in range(500):
        pieces = rng.choice([['"', '"', ",", "\n", "\r", " ", "a", "a"], ['"a,\n""b",', "a,", "a\n", '""\r\n']])
        text, sep = "".join(rng.choices(pieces, k=rng.randint(0, 80))) + "a\n", rng.choice(", ")
        scanned, expected = records.scan(data := text.encode(), sep), list(reference.records(text, sep, '"'))
        expected = expected[: len(expected) - (scanned.size < len(data))]
        assert (scanned.lines + 1).tolist() == [line for line, _, _ in expected], text
        assert scanned.blank.tolist() == [is_blank for _, _, is_blank in expected], text
        sound = [record for record, (_, found, _) in enumerate(expected) if found is not None]
        assert (scanned.runaway is None) == (len(sound) == len(expected)), text
        assert scanned.cells(sound).to_list() == [cell for record in sound for cell in expected[record][1]], text
        assert records.last_record_end(data + b"more", len(data) + 4, sep, '"') == scanned.size, text
        assert records.count_lines(data) == len(re.findall("\r\n?|\n", text))


def test_wide_tables_and_many_distinct_texts():
    values = np.arange(3000 * 201).reshape(3000, -1) % 977
    names = [f"{'long name ' * (row % 3)}{row % 2000}" for row in range(3000)]
    data = "".join(f"{name},{','.join(map(str, row))}\n\n" for name, row in zip(names, values.tolist(), strict=True))
    request = ColumnRequest(range(1, 202), [0], [0])
    (block,) = (found.load() for found in reference.loaders(data.encode(), ",", '"', ".", 202, request))
    assert block.numbers.flags.c_contiguous
    assert (block.numbers == values).all()
    assert block.texts[0].to_list() == block.coded[0].decoded().to_list() == names
    assert len(block.coded[0].values) == len(set(names))


@pytest.mark.parametrize(
    "name", ["utf-16", "shift_jis", "iso2022_jp", "utf-7", "cp037", "unicode_escape", "mac_arabic"]
)
def test_encodings_whose_bytes_could_mislead_are_decoded_first(name):
    assert stream.raw_encoding(name) is None
