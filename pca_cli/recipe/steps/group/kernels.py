"""The inner loops of grouping. Cython compiles this file, and it also runs as plain Python.

Nothing here checks an index, so `numbering` and `aggregates` must make room in every array first.
"""

import cython

# A value is skipped where it is NaN. Every comparison with NaN is false, and the loops rely on that.


def add_up(
    groups: cython.const[cython.int][:], values: cython.const[cython.double][:, :], totals: cython.double[:, ::1]
) -> None:
    row: cython.Py_ssize_t
    column: cython.Py_ssize_t
    value: cython.double
    with cython.nogil:
        if values.shape[1] <= 2:  # an inner loop this short would cost more than the additions
            for column in range(values.shape[1]):
                for row in range(values.shape[0]):
                    value = values[row, column]
                    totals[groups[row], column] += value if value == value else 0.0
        else:
            for row in range(values.shape[0]):
                for column in range(values.shape[1]):
                    value = values[row, column]
                    totals[groups[row], column] += value if value == value else 0.0


def keep_least(
    groups: cython.const[cython.int][:],
    values: cython.const[cython.double][:, :],
    least: cython.double[:, ::1],
    sign: cython.double,
) -> None:
    """Keep each group's least values, or its greatest if the sign is -1. `least` starts as NaN."""
    row: cython.Py_ssize_t
    column: cython.Py_ssize_t
    with cython.nogil:
        for row in range(values.shape[0]):
            group: cython.Py_ssize_t = groups[row]
            for column in range(values.shape[1]):
                value: cython.double = values[row, column]
                if value == value and not sign * value >= sign * least[group, column]:
                    least[group, column] = value


def merge_spreads(
    groups: cython.const[cython.int][:], added: cython.const[cython.double][:, :, :], spreads: cython.double[:, :, ::1]
) -> None:
    """Merge the spreads of rows into those of their groups, by the update of Chan, Golub and LeVeque.

    The last axis holds the count, an origin, the mean less that origin, and the sum of squared deviations.
    The origin is the group's first value, so that a large offset costs no precision.
    """
    row: cython.Py_ssize_t
    column: cython.Py_ssize_t
    with cython.nogil:
        for row in range(added.shape[0]):
            group: cython.Py_ssize_t = groups[row]
            for column in range(added.shape[1]):
                count: cython.double = added[row, column, 0]
                before: cython.double = spreads[group, column, 0]
                if count == 0:
                    continue
                if before == 0:
                    spreads[group, column, 1] = added[row, column, 1]
                gap: cython.double = added[row, column, 1] - spreads[group, column, 1]
                gap += added[row, column, 2] - spreads[group, column, 2]
                share: cython.double = count / (before + count)
                spreads[group, column, 0] += count
                spreads[group, column, 2] += gap * share
                spreads[group, column, 3] += added[row, column, 3] + gap * gap * before * share


def number_keys(
    data: cython.const[cython.uchar][::1],
    starts: cython.const[cython.longlong][::1],
    hashes: cython.const[cython.uint][::1],
    numbers: cython.int[::1],
    slots: cython.uint[:, ::1],
    known: cython.uchar[::1],
    known_starts: cython.longlong[::1],
    count: cython.Py_ssize_t,
) -> cython.Py_ssize_t:
    """Look up each key in a hash table with linear probing, add those that are new, and return the new count.

    Key i is `data[starts[i]:starts[i + 1]]`. A slot holds a hash, and a key's number plus 1, or 0 if it is free.
    """
    key: cython.Py_ssize_t
    ahead: cython.Py_ssize_t
    offset: cython.Py_ssize_t
    mask: cython.Py_ssize_t = slots.shape[0] - 1
    with cython.nogil:
        for key in range(numbers.shape[0]):
            if key % 256 == 0:
                # In a large table, each lookup misses the cache three times in a row. These loops touch the same
                # memory ahead of time, with reads that don't wait for each other. What they store is never used.
                stop: cython.Py_ssize_t = min(key + 256, numbers.shape[0])
                for ahead in range(key, stop):
                    numbers[ahead] = slots[hashes[ahead] & mask, 1]
                for ahead in range(key, stop):
                    numbers[ahead] = known[known_starts[numbers[ahead] - (numbers[ahead] > 0)]]
            start: cython.Py_ssize_t = starts[key]
            length: cython.Py_ssize_t = starts[key + 1] - start
            slot: cython.Py_ssize_t = hashes[key] & mask
            while slots[slot, 1]:
                other: cython.Py_ssize_t = known_starts[slots[slot, 1] - 1]
                if slots[slot, 0] == hashes[key] and known_starts[slots[slot, 1]] - other == length:
                    offset = 0
                    while offset < length and known[other + offset] == data[start + offset]:
                        offset += 1
                    if offset == length:
                        break
                slot = (slot + 1) & mask
            if not slots[slot, 1]:
                other = known_starts[count]
                for offset in range(length):
                    known[other + offset] = data[start + offset]
                count += 1
                known_starts[count] = other + length
                slots[slot, 0] = hashes[key]
                slots[slot, 1] = count
            numbers[key] = slots[slot, 1] - 1
    return count


def move_slots(old: cython.const[cython.uint][:, ::1], slots: cython.uint[:, ::1]) -> None:
    """Fill a larger, empty hash table from the old one."""
    source: cython.Py_ssize_t
    mask: cython.Py_ssize_t = slots.shape[0] - 1
    with cython.nogil:
        for source in range(old.shape[0]):
            if old[source, 1]:
                slot: cython.Py_ssize_t = old[source, 0] & mask
                while slots[slot, 1]:
                    slot = (slot + 1) & mask
                slots[slot, 0] = old[source, 0]
                slots[slot, 1] = old[source, 1]
