"""The loop that writes delimited text. Cython compiles this file, and it also runs as plain Python.

Nothing here checks an index, so the caller must leave room: see `NUMBER_BYTES` and `SLACK_BYTES`.
docs/compiled-loops.md describes the design.
"""

import math
from array import array

import cython

if cython.compiled:
    from cython.cimports.libc.string import memchr, memcpy

Index = cython.typedef(cython.Py_ssize_t)
Word = cython.typedef(cython.ulonglong)

# What a column holds, if not text.
NUMBERS = -1
NUMBERS_WITH_POINT = -2  # 12.0, and not 12
SHORTEST = -1  # as `places`: the fewest that read back as the number

SMALLEST, LIMIT = 1e-5, 1e15  # the loop formats 0, and the sizes between these
MOST_PLACES = 15
NUMBER_BYTES = 28  # the most that a number takes, with its quotes and its separator
SLACK_BYTES = 64  # what the loop may write beyond the end of the text

_NUMBERS_WITH_POINT = cython.declare(cython.int, NUMBERS_WITH_POINT)
_LIMIT = cython.declare(cython.double, LIMIT)
_BATCH = cython.declare(cython.const[cython.int], 256)  # numbers that are spelled at a time
_DIGITS = cython.declare(cython.const[cython.int], 24)  # of each, with zeros in front
_LF = cython.declare(cython.const[cython.uchar], 10)
_CR = cython.declare(cython.const[cython.uchar], 13)
_QUOTE = cython.declare(cython.const[cython.uchar], 34)
_ZEROS = cython.declare(cython.const[cython.ulonglong], 0x3030303030303030)
_FOURS = cython.declare(cython.const[cython.ulonglong], 0x0000007F0000007F)
_PAIRS = cython.declare(cython.const[cython.ulonglong], 0x000F000F000F000F)
_ROUNDER = cython.declare(cython.const[cython.double], 6755399441055744.0)  # a sum with it has no fraction

_POWERS = cython.declare(cython.double[::1], array("d", [10**exponent for exponent in range(23)]))
# The next three are by the binary exponent, from that of SMALLEST.
_FIRST_EXPONENT = cython.declare(cython.const[cython.int], 1023 - 17)
_STEPS = [2.0 ** (exponent - 52) for exponent in range(-17, 50)]  # from one float to the next
# With so many places, the step spans from 1 to 10 units of the last digit.
_PLACES = cython.declare(cython.int[::1], array("i", [-math.floor(math.log10(step)) for step in _STEPS]))
_HALF_STEPS = cython.declare(
    cython.double[::1], array("d", [step / 2 * 10 ** _PLACES[at] for at, step in enumerate(_STEPS)])
)
_MOST_WHOLE_DIGITS = cython.declare(cython.int[::1], array("i", [len(str(int(step * 2**53))) for step in _STEPS]))


# Bytes


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _copy(
    out: cython.uchar[::1], at: Index, source: cython.const[cython.uchar][::1], start: Index, count: Index
) -> Index:
    """Copy at least one byte, and return where the copy ends."""
    out[at + count - 1] = source[start + count - 1]  # so that a build with bounds checks tests both ends
    if cython.compiled:
        memcpy(cython.address(out[at]), cython.address(source[start]), count)
    else:
        out[at : at + count] = source[start : start + count]
    return at + count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _through(source: cython.const[cython.uchar][::1], start: Index, count: Index, byte: cython.uchar) -> Index:
    """Count the bytes up to and including the first `byte` among so many. Return 0 if there is none."""
    if cython.compiled:
        first: cython.p_const_uchar = cython.address(source[start])
        found: cython.p_const_uchar = cython.cast(cython.p_const_uchar, memchr(first, byte, count))
        count = found - first + 1 if found else 0
    else:
        count = bytes(source[start : start + count]).find(byte) + 1
    return count


# Numbers


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _product(value: cython.double, power: cython.double) -> tuple[cython.double, cython.double]:
    """Return the rounded product and exactly what the rounding lost, by Dekker's method."""
    value_high: cython.double = value * 134217729.0 - (value * 134217729.0 - value)
    power_high: cython.double = power * 134217729.0 - (power * 134217729.0 - power)
    value_low: cython.double = value - value_high
    power_low: cython.double = power - power_high
    lost: cython.double = value_high * power_high - value * power + value_high * power_low + value_low * power_high
    return value * power, lost + value_low * power_low


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _shortest_digits(size: cython.double, exponent: Index) -> tuple[Word, Index]:
    """Return the digits that read back as `size`, as a whole number, and how many of them are decimal places.

    The decimals that read back lie within half a step of it. At most one of those ends in 0, and that is the shortest.
    """
    product: cython.double
    lost: cython.double
    places: Index = _PLACES[exponent]
    product, lost = _product(size, _POWERS[places])
    whole: Word = cython.cast(cython.longlong, product)
    beyond_tens: cython.double = cython.cast(cython.longlong, whole % 10) + lost
    tens: cython.double = beyond_tens * 0.1 + _ROUNDER - _ROUNDER
    is_short: cython.bint = abs(beyond_tens - 10 * tens) < _HALF_STEPS[exponent]
    short: Word = whole // 10 + cython.cast(cython.longlong, tens)
    nearest: Word = whole + cython.cast(cython.longlong, lost + _ROUNDER - _ROUNDER)
    return nearest + (short - nearest) * is_short, places - is_short  # A branch would be mispredicted half the time.


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _rounded_digits(size: cython.double, places: Index) -> Word:
    product: cython.double
    lost: cython.double
    product, lost = _product(size, _POWERS[places])
    rounded: cython.double = product + _ROUNDER - _ROUNDER
    if abs(product - rounded) == 0.5 and lost:  # The product has landed on a tie that the number is only near.
        rounded = product + (0.5 if lost > 0 else -0.5)
    return cython.cast(cython.longlong, rounded)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _spell_eight(out: cython.uchar[::1], at: Index, number: Word) -> cython.void:
    """Write a number below 10⁸ as eight digits. Each step halves the groups of digits, in all the groups at once."""
    word: Word = number // 10_000 | number % 10_000 << 32
    high: Word = word * 10_486 >> 20 & _FOURS
    word = high | word - 100 * high << 16
    high = word * 103 >> 10 & _PAIRS
    word = high | word - 10 * high << 8 | _ZEROS
    if cython.compiled:
        memcpy(cython.address(out[at]), cython.address(word), 8)
    else:
        out[at : at + 8] = word.to_bytes(8, "little")


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _exponent(bits: Word) -> Index:
    """Return a float's place in the tables that go by the binary exponent."""
    return max(cython.cast(Index, bits >> 52 & 0x7FF) - _FIRST_EXPONENT, 0)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _spell_batch(
    numbers: cython.const[cython.double][::1],
    bits: cython.const[cython.ulonglong][::1],
    first: Index,
    wanted_places: Index,
    digits: cython.ulonglong[::1],
    places: cython.longlong[::1],
    spelled: cython.uchar[::1],
) -> cython.void:
    """Fill `digits`, `places` and `spelled` for a batch of numbers, from `first` on.

    Each number takes a long chain of dependent steps. In short loops, the processor overlaps the chains of several.
    """
    at: Index
    count: Index = min(_BATCH, len(numbers) - first)
    for at in range(count):
        size: cython.double = abs(numbers[first + at])
        if not size < _LIMIT:
            digits[at] = 0
        elif wanted_places < 0:
            digits[at], places[at] = _shortest_digits(size, _exponent(bits[first + at]))
        else:
            digits[at], places[at] = _rounded_digits(size, wanted_places), wanted_places
    for at in range(count):
        spelled[_DIGITS * at + 7] = ord("0") + digits[at] // 100_000_000 // 100_000_000
        _spell_eight(spelled, _DIGITS * at + 8, digits[at] // 100_000_000 % 100_000_000)
        _spell_eight(spelled, _DIGITS * at + 16, digits[at] % 100_000_000)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _write_number(
    out: cython.uchar[::1],
    at: Index,
    spelled: cython.const[cython.uchar][::1],
    fraction: Index,
    places: Index,
    most_whole_digits: Index,
    point: cython.uchar,
) -> Index:
    """Write the digits before `spelled[fraction]`, and the point and so many places if any. Return where they end."""
    whole: Index = most_whole_digits - ((most_whole_digits > 1) & (spelled[fraction - most_whole_digits] == ord("0")))
    # Copies of a fixed size are the quickest, and what they write in excess is soon overwritten.
    _copy(out, at, spelled, fraction - whole, 16)
    out[at + whole] = point
    _copy(out, at + whole + 1, spelled, fraction, _DIGITS)
    return at + whole + places + (places > 0)


# Text


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _write_text(
    out: cython.uchar[::1],
    at: Index,
    source: cython.const[cython.uchar][::1],
    start: Index,
    length: Index,
    sep: cython.uchar,
    other_sep: cython.uchar,
) -> Index:
    """Write a text cell, in quotes if it needs them, and return where it ends."""
    if length and not (
        _through(source, start, length, sep)
        or _through(source, start, length, _QUOTE)
        or _through(source, start, length, _LF)
        or _through(source, start, length, _CR)
        or (other_sep != sep and _through(source, start, length, other_sep))
    ):
        return _copy(out, at, source, start, length)
    out[at] = _QUOTE
    at += 1
    while length:
        count: Index = _through(source, start, length, _QUOTE) or length
        at = _copy(out, at, source, start, count)
        start, length = start + count, length - count
        out[at] = _QUOTE
        at += source[start - 1] == _QUOTE
    out[at] = _QUOTE
    return at + 1


# What the rest of the package calls


def write_lines(
    rows: Index,
    columns: cython.const[cython.longlong][::1],
    numbers: cython.const[cython.double][::1],
    wanted_places: Index,
    views: cython.const[cython.uchar][::1],
    is_null: cython.const[cython.uchar][::1],
    heap: cython.const[cython.uchar][::1],
    heap_starts: cython.const[cython.longlong][::1],
    spare_cell: Index,
    sep: cython.uchar,
    other_sep: cython.uchar,
    point: cython.uchar,
    shows_empty_cells: cython.bint,
    out: cython.uchar[::1],
) -> Index:
    """Write the rows as lines, and return how many bytes of `out` they fill.

    Column c of row r is the text cell `columns[c] + r` or, if `columns[c]` is negative, the next of the `numbers`.
    An infinite number stands for the next text cell from `spare_cell` on. Text cells are Arrow's string views, with
    their heaps end to end. A cell that holds `other_sep` is quoted too.
    """
    bits: cython.const[cython.ulonglong][::1] = memoryview(numbers).cast("B").cast("Q")
    fields: cython.const[cython.uint][::1] = memoryview(views).cast("I")  # length, prefix, heap and offset
    digits: cython.ulonglong[::1] = array("Q", bytes(8 * _BATCH))
    all_places: cython.longlong[::1] = array("q", bytes(8 * _BATCH))
    spelled: cython.uchar[::1] = memoryview(bytearray(b"0" * _DIGITS * (_BATCH + 1)))
    is_special: cython.uchar[::1] = memoryview(bytearray(256))
    is_special[sep] = is_special[other_sep] = is_special[_QUOTE] = is_special[_LF] = is_special[_CR] = True
    at: Index = 0
    number: Index = -1
    row: Index
    column: Index
    place: Index
    with cython.nogil:
        for row in range(rows):
            for column in range(len(columns)):
                cell: Index = columns[column] + row
                if columns[column] < 0:
                    number += 1
                    slot: Index = number & (_BATCH - 1)
                    if slot == 0:
                        _spell_batch(numbers, bits, number, wanted_places, digits, all_places, spelled)
                    if numbers[number] < _LIMIT:
                        places: Index = all_places[slot]
                        fraction: Index = _DIGITS * (slot + 1) - places
                        if wanted_places < 0:
                            while places and spelled[fraction + places - 1] == ord("0"):
                                places -= 1
                        out[at] = _QUOTE
                        at += point == sep
                        out[at] = ord("-")
                        at += (bits[number] >> 63) & ((wanted_places < 0) | (digits[slot] > 0))
                        most: Index = _MOST_WHOLE_DIGITS[_exponent(bits[number])]
                        at = _write_number(out, at, spelled, fraction, places, most, point)
                        if not places and columns[column] == _NUMBERS_WITH_POINT:
                            out[at + 1], at = ord("0"), at + 2
                        out[at] = _QUOTE
                        at += point == sep
                        out[at], at = sep, at + 1
                        continue
                    cell = spare_cell if numbers[number] > 0 else -1  # NaN is an empty cell
                    spare_cell += cell >= 0
                if cell < 0 or (len(is_null) and is_null[cell]):
                    out[at] = out[at + 1] = _QUOTE
                    at += 2 * shows_empty_cells
                elif fields[4 * cell] > 12:
                    start: Index = heap_starts[fields[4 * cell + 2]] + fields[4 * cell + 3]
                    at = _write_text(out, at, heap, start, fields[4 * cell], sep, other_sep)
                else:  # The view itself holds the text, padded to 12 bytes.
                    may_need_quotes: cython.uchar = fields[4 * cell] == 0
                    for place in range(12):
                        may_need_quotes |= is_special[views[16 * cell + 4 + place]]
                    if may_need_quotes:
                        at = _write_text(out, at, views, 16 * cell + 4, fields[4 * cell], sep, other_sep)
                    else:
                        at = _copy(out, at, views, 16 * cell + 4, 12) - 12 + fields[4 * cell]
                out[at], at = sep, at + 1
            out[at - 1] = _LF
    return at
