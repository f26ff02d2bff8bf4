"""The one loop that reads delimited text. Cython compiles this file, and it also runs as plain Python.

It works on the bytes of UTF-8 or of a one-byte encoding, eight at a time (a "word"). Callers allocate every
buffer, and must put `SLACK` after the text. docs/compiled-loops.md describes the design.
"""

from array import array

import cython

if cython.compiled:
    from cython.cimports.libc.string import memcpy

Index = cython.typedef(cython.Py_ssize_t)
Word = cython.typedef(cython.ulonglong)

SLACK = b"\r" * 32  # It ends every search, and lets a word be loaded at any place in the text.
SPACES = 0x120  # as `sep`: runs of spaces and tabs. It equals no byte, and its low byte is a space.
NOTHING = 0x200  # as `quote` or `point`: there is none

_TAB = cython.declare(cython.const[cython.int], 9)
_LF = cython.declare(cython.const[cython.int], 10)
_CR = cython.declare(cython.const[cython.int], 13)
_SPACE = cython.declare(cython.const[cython.int], 32)
_SPACES = cython.declare(cython.const[cython.int], 0x120)
_NOTHING = cython.declare(cython.const[cython.int], 0x200)

# What follows a cell. _RUNAWAY is added when a quoted cell spans lines and then closes in mid-cell.
_TEXT = cython.declare(cython.const[cython.int], 0)
_SEPARATOR = cython.declare(cython.const[cython.int], 1)
_LINE_END = cython.declare(cython.const[cython.int], 2)
_RUNAWAY = cython.declare(cython.const[cython.int], 4)

_ALL = cython.declare(cython.const[cython.ulonglong], 0xFFFFFFFFFFFFFFFF)  # makes plain Python wrap around as C does
_ONES = cython.declare(cython.const[cython.ulonglong], 0x0101010101010101)
_ZEROS = cython.declare(cython.const[cython.ulonglong], 0x3030303030303030)
_HIGHS = cython.declare(cython.const[cython.ulonglong], 0x8080808080808080)
_BYTE_NUMBERS = cython.declare(cython.const[cython.ulonglong], 0x0001020304050607)
_PAIRS = cython.declare(cython.const[cython.ulonglong], 0x00FF00FF00FF00FF)
_FOURS = cython.declare(cython.const[cython.ulonglong], 0x0000FFFF0000FFFF)
_JOIN_FOURS = cython.declare(cython.const[cython.ulonglong], 0x0000271000000001)
_MIXER = cython.declare(cython.const[cython.ulonglong], 0x9E3779B97F4A7C15)
_MAX_EXPONENT = cython.declare(cython.const[cython.int], 280)  # within it, no partial product overflows or underflows


def _power_remainder(exponent: int) -> float:
    """Return 10 ** exponent, minus the float nearest to it."""
    top, bottom = (10**exponent, 1) if exponent >= 0 else (1, 10**-exponent)
    near_top, near_bottom = (top / bottom).as_integer_ratio()
    return (top * near_bottom - near_top * bottom) / (bottom * near_bottom)


_EXPONENTS = range(-_MAX_EXPONENT, _MAX_EXPONENT + 1)
_POWERS = cython.declare(cython.double[::1], array("d", [float(f"1e{exponent}") for exponent in _EXPONENTS]))
_REMAINDERS = cython.declare(cython.double[::1], array("d", map(_power_remainder, _EXPONENTS)))
_TENS = cython.declare(cython.ulonglong[::1], array("Q", [10**exponent for exponent in range(9)]))
_MASKS = cython.declare(cython.ulonglong[::1], array("Q", [256**count - 1 for count in range(9)]))
_NAN = cython.declare(cython.double, float("nan"))
# By the number of digits, then by the bytes before the point, then by the sign. An empty cell and a lone - are missing.
_DIVISORS = cython.declare(
    cython.double[::1],
    array("d", [sign * 10 ** (size - whole) for size in (8, 16) for whole in range(8) for sign in (1, -1)]),
)
_DIVISORS[0] = _DIVISORS[3] = _NAN


# Words


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _word(data: cython.const[cython.uchar][::1], at: Index) -> Word:
    """Read eight bytes, with the first in the lowest place, as on every machine that Polars runs on."""
    word: Word = data[at + 7]  # so that a build with bounds checks tests both ends
    if cython.compiled:
        memcpy(cython.address(word), cython.address(data[at]), 8)
    else:
        word = int.from_bytes(data[at : at + 8], "little")
    return word


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _bytes_below(word: Word, limit: Word) -> Word:
    """Flag the lower bytes in their high bits. Only the first flag is sure, since a borrow may set later ones."""
    return (word - _ONES * limit) & ~word & _HIGHS


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _first_flagged(flags: Word) -> Index:
    return (((flags & (0 - flags)) >> 7) * _BYTE_NUMBERS & _ALL) >> 56


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _before_flag(flags: Word) -> Word:
    """Return a mask of the bytes before the first flagged one, or of all eight if there is none."""
    return ((flags & (0 - flags)) >> 7) - 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _non_digits(digits: Word) -> Word:
    """Flag the bytes over 9."""
    return (digits + _ONES * 0x76 | digits) & _HIGHS


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _find(data: cython.const[cython.uchar][::1], at: Index, mark: cython.int) -> Index:
    """Find the next byte that is `mark`, or a control character up to CR."""
    while True:
        word: Word = _word(data, at)
        flags: Word = _bytes_below(word ^ _ONES * (mark & 0xFF), 1) | _bytes_below(word, _CR + 1)
        if flags:
            return at + _first_flagged(flags)
        at += 8


# Cells and records


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_padding(byte: cython.int, sep: cython.int) -> cython.bint:
    return byte <= _SPACE and byte in (_SPACE, _TAB) and byte != sep


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _after_cell(data: cython.const[cython.uchar][::1], stop: Index, sep: cython.int) -> tuple[Index, cython.int]:
    """Return where the next cell starts and what parts the two, if a cell ends at `stop`, or else `_TEXT`."""
    at: Index = stop
    while data[at] != sep:
        if data[at] == _LF:
            return at + 1, _LINE_END
        if data[at] == _CR:
            return at + (2 if data[at + 1] == _LF else 1), _LINE_END
        if not _is_padding(data[at], sep):
            return at, _SEPARATOR if sep == _SPACES and at > stop else _TEXT
        at += 1
    return at + 1, _SEPARATOR


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _cell(
    data: cython.const[cython.uchar][::1], at: Index, size: Index, sep: cython.int, quote: cython.int
) -> tuple[Word, Index, cython.int, Index]:
    """Return the span of the cell at `at`, the next cell's start, what parts them, and the cell's line breaks.

    A span is `start << 32 | length << 1 | is_quoted`, and leaves out the padding and the quotes.
    The next start is past `size` if the cell is unfinished.
    """
    ending: cython.int
    after: Index
    breaks: Index = 0
    runaway: cython.int = 0
    while _is_padding(data[at], sep):
        at += 1
    start: Index = at
    if data[at] == quote:
        while True:
            at = _find(data, at + 1, quote)
            if at >= size:
                return 0, size + 1, _LINE_END, breaks
            if data[at] != quote:
                breaks += data[at] == _LF or (data[at] == _CR and data[at + 1] != _LF)
            elif data[at + 1] == quote:
                at += 1
            else:
                break
        after, ending = _after_cell(data, at + 1, sep)
        if ending != _TEXT:
            return cython.cast(Word, start + 1) << 32 | (at - start - 1) << 1 | 1, after, ending, breaks
        runaway = _RUNAWAY if breaks else 0  # The cell goes on after its quotes, which are therefore text.
    while True:
        at = _find(data, at, sep)
        after, ending = _after_cell(data, at, sep)
        if ending != _TEXT:
            break
        at = max(after, at + 1)
    while at > start and _is_padding(data[at - 1], sep):
        at -= 1
    return cython.cast(Word, start) << 32 | (at - start) << 1, after, ending | runaway, breaks


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _record(
    data: cython.const[cython.uchar][::1], at: Index, size: Index, sep: cython.int, quote: cython.int
) -> tuple[Index, Index, Index, Index]:
    """Return the next record's start, this one's cells and inner line breaks, and where a quote ran away (or -1)."""
    span: Word
    inner: Index
    ending: cython.int = _SEPARATOR
    width: Index = 0
    breaks: Index = 0
    runaway: Index = -1
    while ending & _SEPARATOR:
        span, at, ending, inner = _cell(data, at, size, sep, quote)
        width += 1
        breaks += inner
        if ending & _RUNAWAY and runaway < 0:
            runaway = span >> 32
    return at, width, breaks, runaway


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_blank(
    data: cython.const[cython.uchar][::1], at: Index, stop: Index, sep: cython.int, quote: cython.int
) -> cython.bint:
    while at < stop and (data[at] <= _SPACE or data[at] in (sep, quote)):
        at += 1
    return at == stop


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _lines_of_width(
    data: cython.const[cython.uchar][::1], at: Index, stop: Index, sep: cython.int, width: Index
) -> Index:
    """Count the lines that would be as wide as the table, if quotes were ordinary text."""
    cells: Index
    _: Index
    count: Index = 0
    while at < stop:
        at, cells, _, _ = _record(data, at, stop, sep, _NOTHING)
        count += cells == width
    return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _repeated_header(
    data: cython.const[cython.uchar][::1], at: Index, size: Index, header: cython.const[cython.uchar][::1]
) -> tuple[Index, Index]:
    """Return where the lines that equal the first lines of `header` end, and how many they are."""
    stop: Index = at
    lines: Index = 0
    place: Index
    if _word(data, at) & 0xFFFFFF == 0xBFBBEF:  # the byte-order mark of a joined file
        at += 3
    for place in range(len(header)):
        if header[place] == _LF and data[at] in (_LF, _CR) and at < size:
            stop = at = at + (2 if data[at] == _CR and data[at + 1] == _LF else 1)
            lines += 1
        elif header[place] == data[at] and at < size:
            at += 1
        else:
            break
    return stop, lines


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _is_title(
    data: cython.const[cython.uchar][::1], at: Index, sep: cython.int, quote: cython.int, follows_gap: cython.bint
) -> cython.bint:
    """Say whether a row has only its first cell, and either follows a blank row or has several words."""
    span: Word
    rest: Index
    _: Index
    ending: cython.int
    span, rest, ending, _ = _cell(data, at, len(data), sep, quote)
    at, _, _, _ = _record(data, at, len(data), sep, quote)
    first: Index = span >> 32
    length: Index = span >> 1 & 0x7FFFFFFF
    is_worded: cython.bint = _find(data, first, _SPACE) < first + length and data[first + length - 1] > ord("9")
    return ending == _SEPARATOR and length > 0 and (follows_gap or is_worded) and _is_blank(data, rest, at, sep, quote)


# Numbers


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _eight_digits(digits: Word) -> Word:
    digits = (digits * 2561 >> 8) & _PAIRS
    digits = (digits * 6553601 >> 16) & _FOURS
    return (digits * _JOIN_FOURS & _ALL) >> 32


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _digits(data: cython.const[cython.uchar][::1], at: Index, mantissa: Word, sign: Word) -> tuple[Index, Word]:
    """Append a run of digits to `mantissa`, which may wrap around. If `sign` is 0xFF, the first byte counts as 0."""
    digits: Word = _word(data, at) ^ _ZEROS
    others: Word = _non_digits(digits) & ~sign
    digits &= ~sign
    while not others:
        mantissa = (mantissa * 100_000_000 + _eight_digits(digits)) & _ALL
        at += 8
        digits = _word(data, at) ^ _ZEROS
        others = _non_digits(digits)
    count: Index = _first_flagged(others)
    return at + count, (mantissa * _TENS[count] + _eight_digits(digits << 8 << (56 - 8 * count) & _ALL)) & _ALL


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _high_half(value: cython.double) -> cython.double:
    """Return the first 26 bits, by Veltkamp's splitting, so that products of halves are exact."""
    scaled: cython.double = value * 134217729.0
    return scaled - (scaled - value)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _scaled(mantissa: Word, exponent: Index, doubt: cython.double) -> cython.double:
    """Return the float nearest to mantissa × 10 ** exponent, or NaN if a relative error of `doubt` could change it.

    Each factor is the sum of two floats, and Dekker's method gives the product to about 100 bits.
    """
    top: cython.double = cython.cast(cython.longlong, mantissa >> 11) * 2048.0
    bottom: cython.double = cython.cast(cython.longlong, mantissa & 2047)
    value: cython.double = top + bottom
    power: cython.double = _POWERS[_MAX_EXPONENT + exponent]
    product: cython.double = value * power
    value_high: cython.double = _high_half(value)
    power_high: cython.double = _high_half(power)
    error: cython.double = value_high * power_high - product + value_high * (power - power_high)
    error = error + (value - value_high) * power_high + (value - value_high) * (power - power_high)
    error += value * _REMAINDERS[_MAX_EXPONENT + exponent] + (bottom - (value - top)) * power
    lowest: cython.double = product + (error - product * doubt)
    return lowest if lowest == product + (error + product * doubt) else _NAN


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _number(data: cython.const[cython.uchar][::1], start: Index, point: cython.int) -> tuple[Index, cython.double]:
    """Return where the number at `start` ends and its value, or `start` and NaN if none can be read exactly."""
    at: Index
    place: Index
    mantissa: Word
    value: cython.double
    is_negative: Index = data[start] == ord("-")
    is_signed: Index = is_negative | (data[start] == ord("+"))
    at, mantissa = _digits(data, start, 0, is_signed * 0xFF)
    digits: Index = at - start - is_signed
    leading_zeros: Index = (mantissa == 0) & (digits == 1)
    exponent: Index = 0
    if data[at] == point:
        exponent = at + 1
        at, mantissa = _digits(data, at + 1, mantissa, 0)
        exponent -= at
        digits -= exponent
    if digits == 0:
        return start, _NAN
    if digits <= 15 and data[at] | 0x20 != ord("e"):  # Both floats are exact, so one division rounds correctly.
        value = cython.cast(cython.longlong, mantissa) / _POWERS[_MAX_EXPONENT - exponent]
        return at, value * (1 - 2 * is_negative)

    doubt: cython.double = 1e-29
    if digits - leading_zeros > 19:  # The mantissa may have wrapped around, so take only its first 19 digits.
        mantissa = 0
        for place in range(start + is_signed, at):
            if data[place] != point and mantissa < _TENS[8] * _TENS[8] * 100:
                mantissa = mantissa * 10 + (data[place] - ord("0"))
            elif data[place] != point:
                exponent, doubt = exponent + 1, 2e-18
    if data[at] | 0x20 == ord("e"):
        written: Word
        sign: Index = data[at + 1] == ord("-")
        place = at + 1 + (sign | (data[at + 1] == ord("+")))
        at, written = _digits(data, place, 0, 0)
        if not 0 < at - place < 8:
            return start, _NAN
        exponent += cython.cast(Index, written) * (1 - 2 * sign)
    if not -_MAX_EXPONENT <= exponent <= _MAX_EXPONENT:
        return start, _NAN
    value = _scaled(mantissa, exponent, doubt)
    return (at if value == value else start), value * (1 - 2 * is_negative)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _short_number(data: cython.const[cython.uchar][::1], at: Index, point: cython.int) -> tuple[Index, cython.double]:
    """Read as `_number` does, up to 7 bytes before the point and 16 in all. It stops early in a longer number.

    Lengths vary at random, so nothing here branches on them: the digits are padded with zeros on the right, and
    divided by a power of ten. Both floats are exact, so the result is correctly rounded.
    """
    is_negative: Word = data[at] == ord("-")
    first: Word = _word(data, at) ^ _ZEROS
    others: Word = _non_digits(first) & ~(is_negative << 7)
    whole: Index = _first_flagged(others)
    digits: Word = first & _before_flag(others) & ~(is_negative * 0xFF)
    if data[at + whole] != point:
        return at + whole, cython.cast(cython.longlong, _eight_digits(digits)) / _DIVISORS[2 * whole + is_negative]
    second: Word = _word(data, at + 8) ^ _ZEROS
    after_point: Word = others & (others - 1)
    first_mask: Word = _before_flag(after_point)
    second_mask: Word = _before_flag(_non_digits(second)) & (0 - cython.cast(Word, after_point == 0))
    length: Word = (((first_mask & _ONES) + (second_mask & _ONES)) * _ONES & _ALL) >> 56
    if length < 2 + is_negative:
        return at, _NAN
    second &= second_mask
    digits |= ((first & first_mask) >> 8 | second << 56 & _ALL) & ~_before_flag(others)
    mantissa: cython.longlong = _eight_digits(digits) * 100_000_000 + _eight_digits(second >> 8)
    return at + length, mantissa / _DIVISORS[16 + 2 * whole + is_negative]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _short_numbers(
    data: cython.const[cython.uchar][::1],
    at: Index,
    sep: cython.int,
    point: cython.int,
    numbers: cython.double[::1],
    slot: Index,
    step: Index,
    count: Index,
) -> tuple[Index, Index, cython.int]:
    """Read up to `count` cells, while each is a short number. Returns where it got to, the cells read, and the ending.

    Most cells are read here, in a loop that is small enough to keep everything in registers.
    """
    stop: Index
    after: Index
    value: cython.double
    ending: cython.int
    done: Index = 0
    while done < count:
        while _is_padding(data[at], sep):
            at += 1
        stop, value = _short_number(data, at, point)
        if data[stop] == sep:
            numbers[slot + done * step], at, done = value, stop + 1, done + 1
            continue
        after, ending = _after_cell(data, stop, sep)
        if ending == _TEXT:
            break
        numbers[slot + done * step], at, done = value, after, done + 1
        if ending == _LINE_END:
            return at, done, ending
    return at, done, _SEPARATOR


# What the rest of the package calls


def read_rows(
    data: cython.const[cython.uchar][::1],
    size: Index,
    line: Index,
    sep: cython.int,
    quote: cython.int,
    point: cython.int,
    header: cython.const[cython.uchar][::1],
    header_lines: Index,
    keeps_empty_rows: cython.bint,
    number_slots: cython.const[cython.longlong][::1],
    runs: cython.const[cython.longlong][::1],
    row_stride: Index,
    column_stride: Index,
    span_slots: cython.const[cython.longlong][::1],
    numbers: cython.double[::1],
    spans: cython.ulonglong[::1],
    lines: cython.longlong[::1],
    odd_slots: cython.longlong[::1],
    odd_spans: cython.ulonglong[::1],
) -> tuple[int, ...]:
    """Read whole records into rows, until one of them is faulty.

    Column c of row r goes to `numbers[number_slots[c] + r * row_stride]` and to `spans[span_slots[c] + r]`, unless
    its slot is negative. `runs[c]` columns, from c on, are wanted only as numbers, in slots `column_stride` apart.
    A number cell that is not plain is left as NaN, and listed in `odd_slots` and `odd_spans`.
    Returns the counts of rows, rows up to the last with data, odd cells, blank rows, repeated headers and records
    that may have swallowed other rows, and the line of the faulty record (or 0).
    """
    width: Index = len(number_slots)
    at: Index = 0
    rows: Index = 0
    rows_with_data: Index = 0
    odd: Index = 0
    blank_rows: Index = 0
    headers: Index = 0
    suspects: Index = 0
    fault: Index = 0
    data_start: Index = 0  # These three describe the latest row that was not blank.
    data_line: Index = 0
    follows_gap: cython.bint = False
    is_blank: cython.bint = False
    after: Index
    stop: Index
    inner: Index
    span: Word
    value: cython.double
    ending: cython.int
    slot: Index
    is_short: cython.bint = True  # whether the last number read suggests trying `_short_numbers`
    bare_point: cython.int = _NOTHING if point == sep else point
    with cython.nogil:
        while at < size:
            after, inner = _repeated_header(data, at, size, header)
            if inner >= header_lines:
                if data_line and _is_title(data, data_start, sep, quote, follows_gap):  # so another table starts
                    fault = data_line
                    break
                at, line, headers = after, line + inner, headers + 1
                continue
            start: Index = at
            earlier_odd: Index = odd
            column: Index = 0
            breaks: Index = 0
            ending = _SEPARATOR
            while ending == _SEPARATOR and column < width:
                if runs[column] and is_short:
                    slot = number_slots[column] + rows * row_stride
                    at, inner, ending = _short_numbers(
                        data, at, sep, bare_point, numbers, slot, column_stride, runs[column]
                    )
                    is_run_read: cython.bint = inner == runs[column]
                    column += inner
                    if is_run_read or ending == _LINE_END:
                        continue
                slot = number_slots[column]
                span_slot: Index = span_slots[column]
                is_direct: cython.bint = runs[column] > 0
                column += 1
                if is_direct:  # Try the number first, and cut out the cell only if more follows it.
                    while _is_padding(data[at], sep):
                        at += 1
                    if data[at] != quote:
                        stop, value = _number(data, at, bare_point)
                        is_short = stop - at < 12  # which leaves out 1.234567e-05
                    else:
                        stop, value = _number(data, at + 1, point)
                        stop, is_short = stop + 1 if data[stop] == quote else at, False
                    after, ending = _after_cell(data, stop, sep)
                    if ending != _TEXT:
                        numbers[slot + rows * row_stride] = value
                        at = after
                        continue
                    is_short = False
                span, at, ending, inner = _cell(data, at, size, sep, quote)
                breaks += inner
                if span_slot >= 0:
                    spans[span_slot + rows] = span
                if slot >= 0:
                    first: Index = span >> 32
                    length: Index = span >> 1 & 0x7FFFFFFF
                    if not is_direct:  # A direct cell that gets here has already failed to read as a number.
                        stop, value = _number(data, first, point)
                    if is_direct or stop != first + length:
                        value = _NAN
                        if length and not (length == 2 and data[first] == ord("N") and data[first + 1] == ord("A")):
                            odd_slots[odd], odd_spans[odd] = slot + rows * row_stride, span
                            odd += 1
                    numbers[slot + rows * row_stride] = value

            is_whole: cython.bint = ending == _LINE_END and column == width
            if not is_whole:
                at, _, breaks, stop = _record(data, start, size, sep, quote)
            was_blank: cython.bint = is_blank
            is_blank = at <= size and _is_blank(data, start, at, sep, quote)
            if is_blank and not (keeps_empty_rows and is_whole and data[start] not in (_LF, _CR)):
                blank_rows, odd = blank_rows + 1, earlier_odd
            elif is_whole and at <= size:
                if breaks and _lines_of_width(data, start, at, sep, width) > 1:
                    suspects += 1
                lines[rows] = line
                rows += 1
                if not is_blank:
                    rows_with_data, data_start, data_line, follows_gap = rows, start, line, was_blank
            else:
                fault = line
                break
            line += breaks + 1
    return rows, rows_with_data, odd, blank_rows, headers, suspects, fault


def scan_records(
    data: cython.const[cython.uchar][::1],
    size: Index,
    sep: cython.int,
    quote: cython.int,
    found: cython.longlong[:, ::1],
) -> tuple[Index, Index]:
    """Fill a column of `found` for each whole record: its last byte, its cells, the lines above it, if it is blank.

    Returns the number of records, and where a quote first ran away (or -1).
    """
    at: Index = 0
    count: Index = 0
    line: Index = 0
    first_runaway: Index = -1
    after: Index
    width: Index
    breaks: Index
    runaway: Index
    with cython.nogil:
        while at < size:
            after, width, breaks, runaway = _record(data, at, size, sep, quote)
            if after > size:
                break
            found[0, count], found[1, count], found[2, count] = after - 1, width, line
            found[3, count] = _is_blank(data, at, after, sep, quote)
            first_runaway = runaway if first_runaway < 0 else first_runaway
            at, line, count = after, line + breaks + 1, count + 1
    return count, first_runaway


def cut_cells(
    data: cython.const[cython.uchar][::1],
    size: Index,
    starts: cython.const[cython.longlong][::1],
    sep: cython.int,
    quote: cython.int,
    spans: cython.ulonglong[::1],
) -> None:
    """Fill `spans` with every cell of the records that begin at `starts`."""
    count: Index = 0
    record: Index
    _: Index
    with cython.nogil:
        for record in range(len(starts)):
            at: Index = starts[record]
            ending: cython.int = _SEPARATOR
            while ending & _SEPARATOR and count < len(spans):
                spans[count], at, ending, _ = _cell(data, at, size, sep, quote)
                count += 1


def survey(data: cython.const[cython.uchar][::1], size: Index) -> tuple[Index, cython.bint]:
    """Return the number of line ends, and whether all the bytes are ASCII."""
    start: Index = 0
    lines: Index = 0
    bits: cython.uchar = 0
    at: Index
    with cython.nogil:
        while start < size:
            count: cython.uchar = 0  # With a one-byte counter, the C compiler takes many bytes in each step.
            for at in range(start, min(start + 240, size)):
                count += (data[at] == _LF) | ((data[at] == _CR) & (data[at + 1] != _LF))
                bits |= data[at]
            lines, start = lines + count, start + 240
    return lines, bits < 0x80


def last_place(data: cython.const[cython.uchar][::1], size: Index, byte: cython.uchar) -> Index:
    """Return where a byte last stands, or -1. Unlike `bytes.rfind`, this lets other threads run."""
    at: Index
    found: cython.uchar = 0
    with cython.nogil:
        while size > 0 and not found:
            for at in range(max(size - 240, 0), size):
                found += data[at] == byte
            size -= 0 if found else 240
        while found and data[size - 1] != byte:
            size -= 1
    return size - 1 if found else -1


def find_distinct(
    data: cython.const[cython.uchar][::1],
    spans: cython.const[cython.ulonglong][::1],
    table: cython.int[::1],
    codes: cython.int[::1],
    distinct: cython.ulonglong[::1],
) -> Index:
    """Give equal cells the same code, and put a span for each code in `distinct`. Returns the number of codes.

    `table` is a hash table of -1s, whose size is a power of two. After a few collisions a cell gets a new code
    even if it has been seen, so that no input can make this slow.
    """
    count: Index = 0
    cell: Index
    probe: Index
    at: Index
    with cython.nogil:
        for cell in range(len(spans)):
            span: Word = spans[cell]
            start: Index = span >> 32
            length: Index = span >> 1 & 0x7FFFFFFF
            last: Index = max(length - 8, 0)
            tail: Word = _word(data, start + last) & _MASKS[min(length, 8)]
            key: Word = (tail + length) * _MIXER & _ALL
            for at in range(0, last, 8):
                key = (key ^ key >> 32 ^ _word(data, start + at)) * _MIXER & _ALL
            key = ((key ^ key >> 32) * _MIXER & _ALL) >> 32
            code: cython.int = -1
            for probe in range(32):
                slot: Index = (key + probe) & (len(table) - 1)
                if table[slot] < 0:
                    table[slot] = count
                    break
                other: Word = distinct[table[slot]]
                if (other ^ span) & 0x7FFFFFFF == 0:
                    differences: Word = tail ^ _word(data, (other >> 32) + last) & _MASKS[min(length, 8)]
                    for at in range(0, last, 8):
                        differences |= _word(data, start + at) ^ _word(data, (other >> 32) + at)
                    if not differences:
                        code = table[slot]
                        break
            if code < 0:
                distinct[count], code, count = span, count, count + 1
            codes[cell] = code
    return count


def copy_texts(
    data: cython.const[cython.uchar][::1],
    spans: cython.const[cython.ulonglong][::1],
    rows: Index,
    quote: cython.int,
    as_utf8: cython.const[cython.uint][::1],
    views: cython.ulonglong[::1],
    validity: cython.uchar[::1],
    heap: cython.uchar[::1],
) -> tuple[Index, cython.bint]:
    """Make Arrow's string views of the cells, with doubled quotes undone. An empty cell is null.

    `spans` holds whole columns of `rows` cells. They are visited row by row, so that the text is read only once.
    `as_utf8` holds the UTF-8 of each byte of a one-byte encoding, or is empty. `validity` starts as all ones.
    Returns the bytes of `heap` used, and whether some cell may start or end with white space.
    """
    used: Index = 0
    may_be_padded: cython.bint = False
    recoded: Word = _HIGHS if len(as_utf8) else 0
    cell: Index = -rows
    _: Index
    place: Index
    with cython.nogil:
        for _ in range(len(spans)):
            cell += rows if cell + rows < len(spans) else rows + 1 - len(spans)
            at: Index = spans[cell] >> 32
            length: Index = spans[cell] >> 1 & 0x7FFFFFFF
            is_quoted: cython.bint = spans[cell] & 1
            stop: Index = at + length
            head: Word = _word(data, at)
            rest: Word = _word(data, at + 4)
            if length == 0:
                validity[cell >> 3] &= 0xFF ^ 1 << (cell & 7)
            elif not (_SPACE < data[at] < 0x80 and _SPACE < data[stop - 1] < 0x80):
                may_be_padded = True
            if length > 12 or is_quoted or (head | rest) & recoded:
                if used + length * (4 if recoded else 1) + 16 > len(heap):
                    with cython.gil:
                        raise ValueError("the heap is too small for these spans")
                end: Index = used
                while at < stop:
                    word: Word = _word(data, at)
                    for place in range(8):
                        heap[end + place] = word >> 8 * place & 0xFF
                    flags: Word = word & recoded | (_bytes_below(word ^ _ONES * quote, 1) if is_quoted else 0)
                    if not flags and at + 8 <= stop:
                        at, end = at + 8, end + 8
                        continue
                    plain: Index = min(_first_flagged(flags) if flags else 8, stop - at)
                    at, end = at + plain, end + plain
                    if at < stop and data[at] == quote:
                        at, end = at + 2, end + 1
                    elif at < stop:
                        word, at = as_utf8[data[at]], at + 1
                        while word:
                            heap[end], word, end = word & 0xFF, word >> 8, end + 1
                length, head, rest = end - used, _word(heap, used), _word(heap, used + 4)
                if length > 12:
                    rest, used = cython.cast(Word, used) << 32, end
            views[2 * cell] = length | (head & _MASKS[min(length, 4)]) << 32
            views[2 * cell + 1] = rest & _MASKS[min(max(length - 4, 0), 8)]
    return used, may_be_padded
