"""Random tables, written as different programs would write them."""

import random
from typing import NamedTuple

WORDS = [
    "plain",
    "two words",
    "NA",
    '5" disk',
    "a,b",
    "a;b",
    "x|y",
    'say "hi"',
    "line\nbreak",
    "cr\r\nlf",
    "Çà",
    "007",
    "x^2",
    "v1.2",
    "tab\there",
    "",
]


class Written(NamedTuple):
    data: bytes
    options: list[str]
    texts: list[str]
    numbers: list[list[float | None]]
    lines: list[int]  # where each row starts
    sep: str
    decimal: str
    thousands: str


def random_table(seed):
    rng = random.Random(seed)
    sep, end = rng.choice(",;\t| "), rng.choice(["\n", "\r\n", "\r"])
    decimal, thousands = rng.choice([(".", ""), (".", ""), (",", ""), (".", ","), (",", "."), (",", "\u00a0")])
    quote_all, padding = rng.random() < 0.2, rng.choice(["", "", " "])
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    width, text_at, missing = (
        rng.choice([2, 3, 5, 210]),
        rng.choice([0, 1]),
        rng.choice(["", "NA", "n/a", "?"]),
    )
    words = rng.sample(WORDS, 4)

    def cell(text):
        must = any(mark in text for mark in (sep, "\n", "\r")) or (sep == " " and (not text or "\t" in text))
        if must or quote_all or ('"' in text and rng.random() < 0.5):
            return '"' + text.replace('"', '""') + '"'
        return text

    def spelled(number):
        if number is None:
            return missing
        return f"{number:,.2f}".translate({ord(","): thousands, ord("."): decimal})

    def row(text, cells):
        cells = [*cells[:text_at], text, *cells[text_at:]]
        return (sep + padding).join(map(cell, cells)) + end

    text = rng.choice(["", f"Results{end}{end}", end])
    text += row("name", [f"v{at}" for at in range(width)])
    texts, numbers, lines = [], [], []
    for at in range(rng.randint(25, 60)):
        if rng.random() < 0.05:
            text += rng.choice(["", "  ", sep * width]) + end
        texts.append(rng.choice(words) if at % 3 else "word")
        numbers.append([round(rng.gauss(0, 3000), 2) for _ in range(width)])
        if at > 2 and rng.random() < 0.1:
            numbers[-1][rng.randrange(1, width)] = None
        lines.append(len(text.replace("\r\n", "\n").replace("\r", "\n").split("\n")))
        text += row(texts[-1], list(map(spelled, numbers[-1])))
    text = text.removesuffix(end) if rng.random() < 0.3 else text
    return Written(
        text.encode(encoding),
        ["--encoding", encoding.removesuffix("-sig")],
        texts,
        numbers,
        lines,
        sep,
        decimal,
        thousands,
    )
