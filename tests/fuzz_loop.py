"""Feed damaged text to the reading loop for some seconds. `make fuzz` runs this under the C sanitizers."""

import random
import sys
import time

import reference_reader as reference

from pca_cli.errors import PcaError
from pca_cli.read.formats.text import loop
from pca_cli.read.formats.text.records import scan
from pca_cli.table import sizes

MARKS = b"\"\"'',,;\t  \r\n\n0019.-+eE\x00\x1a\xef\xbb\xbf\xc3\xa9\x81"


def damaged(data, rng):
    for _ in range(rng.randint(1, 6)):
        at, repeats = rng.randint(0, len(data)), rng.choice([1, 1, 1, 9, 70])
        noise = bytes(rng.choices(rng.choice([MARKS, range(256)]), k=rng.randint(0, 3)))
        data = data[:at] + noise * repeats + data[at + rng.randint(0, 3) :]
    return data


def try_case(seed):
    """Sound text must match the reference reader. Damaged bytes must be read or refused, within their buffers."""
    rng = random.Random(seed)
    sizes.BLOCK_BYTES = rng.choice([50, 1 << 12, 1 << 12])
    text, sep, quote, decimal, width, request = case = reference.random_case(rng)
    assert reference.loaded_rows(text.encode(), *case[1:]) == reference.expected_rows(*case), seed

    data, request = (
        damaged(text.encode(), rng),
        request._replace(empty_rows=rng.choice(["none", "between_rows", "all"])),
    )
    records = scan(data, sep, quote)
    if data.isascii():
        assert len(records.cells(range(len(records.ends)))) == records.widths.sum(), seed
    header = rng.choice([b"", *(line for line in data.splitlines() if str(quote).encode() not in line)]) + b"\n"
    try:
        for loader in reference.loaders(data, sep, quote, decimal, width, request, rng.choice(["utf-8", "cp1252"])):
            block = loader._replace(dialect=loader.dialect._replace(header=header, trusts_quotes=False)).load()
            for column in [*block.texts, *(coded.decoded() for coded in block.coded)]:
                column.to_list()
    except PcaError:
        pass


if __name__ == "__main__":
    first = seed = random.randrange(1 << 40)
    print(f"Fuzzing {loop.__file__} from seed {first}.", flush=True)
    deadline = time.monotonic() + float(sys.argv[1])
    while time.monotonic() < deadline:
        try_case(seed := seed + 1)
    print(f"{seed - first:,} cases passed.")
