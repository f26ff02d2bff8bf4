"""The loop that reads numbers such as $1,234.50 and 12 %. Cython compiles this file, and it also runs as plain Python.

It takes only the usual spellings, and gives what `values.numbers.fill_numbers` would. That function has the whole rule,
and is some ten times slower. The text must end in `loop.SLACK`.
"""

import cython

Index = cython.typedef(cython.Py_ssize_t)

_NAN = cython.declare(cython.double, float("nan"))
_MOST_DIGITS = cython.declare(cython.const[cython.int], 15)  # so many are exact in a float


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _past(data: cython.const[cython.uchar][::1], at: Index, mark: cython.const[cython.uchar][::1]) -> Index:
    """Return where `mark` ends if it stands at `at`, and otherwise `at`."""
    place: Index
    for place in range(len(mark)):
        if data[at + place] != mark[place]:
            return at
    return at + len(mark)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _digits(data: cython.const[cython.uchar][::1], at: Index, value: cython.double) -> tuple[Index, cython.double]:
    """Append a run of digits to `value`, and return where the run ends."""
    while ord("0") <= data[at] <= ord("9"):
        value, at = value * 10 + (data[at] - ord("0")), at + 1
    return at, value


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _unsigned(
    data: cython.const[cython.uchar][::1],
    start: Index,
    stop: Index,
    thousands: cython.const[cython.uchar][::1],
    point: cython.int,
) -> tuple[Index, cython.double]:
    """Return where the digits at `start` end and their value, which is NaN unless they are grouped in threes."""
    at: Index
    _: Index
    value: cython.double
    at, value = _digits(data, start, 0)
    count: Index = at - start
    may_be_grouped: cython.bint = 0 < count <= 3 and data[start] != ord("0")
    group: Index = _past(data, at, thousands)
    while may_be_grouped and at < group < stop and ord("0") <= data[group] <= ord("9"):
        at, value = _digits(data, group, value)
        if at - group != 3:
            return at, _NAN
        count, group = count + 3, _past(data, at, thousands)
    divisor: cython.double = 1
    if at < stop and data[at] == point:
        group = at + 1
        at, value = _digits(data, group, value)
        count += at - group
        for _ in range(min(at - group, _MOST_DIGITS)):
            divisor *= 10
    return at, value / divisor if 0 < count <= _MOST_DIGITS else _NAN


def read_marked(
    data: cython.const[cython.uchar][::1],
    spans: cython.const[cython.ulonglong][::1],
    is_wanted: cython.const[cython.uchar][::1],
    sign: cython.const[cython.uchar][::1],
    thousands: cython.const[cython.uchar][::1],
    point: cython.int,
    values: cython.double[::1],
) -> None:
    """Fill `values` for the wanted cells, which need `sign` before or after their number. Any other spelling is NaN."""
    cell: Index
    value: cython.double
    with cython.nogil:
        for cell in range(len(spans)):
            if not is_wanted[cell]:
                continue
            start: Index = spans[cell] >> 32
            stop: Index = start + (spans[cell] >> 1 & 0x7FFFFFFF)
            is_negative: cython.bint = data[start] == ord("-")
            at: Index = _past(data, start + is_negative, sign)
            has_sign: cython.bint = at == start + is_negative + len(sign)
            at += has_sign and len(sign) > 0 and data[at] == ord(" ")
            if has_sign and not is_negative and data[at] == ord("-"):
                is_negative, at = True, at + 1
            at, value = _unsigned(data, at, stop, thousands, point)
            if not has_sign:
                at += data[at] == ord(" ")
                has_sign = _past(data, at, sign) > at
                at += len(sign)
            values[cell] = value * (1 - 2 * is_negative) if has_sign and at == stop else _NAN
