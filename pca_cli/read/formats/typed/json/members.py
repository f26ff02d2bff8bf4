"""The loop that finds the keys and values in JSON Lines. Cython compiles this file, and it also runs as plain Python.

It doesn't check the grammar, so the text must be valid JSON. It must also end in `loop.SLACK`.
"""

import cython

Index = cython.typedef(cython.Py_ssize_t)

_LF = cython.declare(cython.const[cython.int], 10)
_CR = cython.declare(cython.const[cython.int], 13)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _past_spaces(data: cython.const[cython.uchar][::1], at: Index) -> Index:
    while data[at] in (ord(" "), ord("\t")):
        at += 1
    return at


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _past_string(data: cython.const[cython.uchar][::1], at: Index) -> Index:
    at += 1
    while data[at] != ord('"') and data[at] > _CR:
        at += 2 if data[at] == ord("\\") else 1
    return at + 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _past_value(data: cython.const[cython.uchar][::1], at: Index) -> Index:
    """Return where the value at `at` ends, or where its line does if that comes first."""
    if data[at] == ord('"'):
        return _past_string(data, at)
    if data[at] not in (ord("["), ord("{")):
        while data[at] > ord(" ") and data[at] not in (ord(","), ord("}")):
            at += 1
        return at
    depth: Index = 0
    while data[at] not in (_LF, _CR):
        if data[at] == ord('"'):
            at = _past_string(data, at)
            continue
        depth += (data[at] in (ord("["), ord("{"))) - (data[at] in (ord("]"), ord("}")))
        at += 1
        if depth == 0:
            break
        while ord(" ") <= data[at] <= ord("9") and data[at] != ord('"'):  # most of a vector
            at += 1
    return at


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _span(start: Index, stop: Index) -> cython.ulonglong:
    return cython.cast(cython.ulonglong, start) << 32 | (stop - start) << 1


def cut_members(
    data: cython.const[cython.uchar][::1],
    size: Index,
    keys: cython.ulonglong[::1],
    values: cython.ulonglong[::1],
    rows: cython.longlong[::1],
) -> Index:
    """Give each member the spans of its key and its value, and its row. Spans are as in the reading loop; null's is 0.

    Returns the number of members, or -1 if some line is neither blank nor one whole object.
    """
    at: Index = 0
    members: Index = 0
    row: Index = 0
    stop: Index
    with cython.nogil:
        while at < size:
            at = _past_spaces(data, at)
            if data[at] == ord("{"):
                at = _past_spaces(data, at + 1)
                while data[at] == ord('"') and members < len(keys):
                    stop = _past_string(data, at)
                    keys[members], rows[members] = _span(at, stop), row
                    at = _past_spaces(data, stop)
                    if data[at] != ord(":"):
                        break
                    at = _past_spaces(data, at + 1)
                    stop = _past_value(data, at)
                    values[members] = 0 if data[at] == ord("n") else _span(at, stop)
                    members += 1
                    at = _past_spaces(data, stop)
                    at = _past_spaces(data, at + (data[at] == ord(",")))
                if data[at] != ord("}"):
                    members = -1
                    break
                at, row = _past_spaces(data, at + 1), row + 1
            if data[at] not in (_LF, _CR):
                members = -1
                break
            at += 1
    return members
