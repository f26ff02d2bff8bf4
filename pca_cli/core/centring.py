"""Centring a block into float32. Cython compiles this file, and it also runs as plain Python."""

import cython

IS_COMPILED = bool(cython.compiled)


def centre(
    values: cython.const[cython.floating][:, ::1],
    origin: cython.const[cython.float][::1],
    centred: cython.float[:, ::1],
    sums: cython.double[::1],
    squares: cython.double[::1],
) -> None:
    """Fill `centred` with the values less `origin`, and add each column's cells and their squares up in float64."""
    row: cython.Py_ssize_t
    column: cython.Py_ssize_t
    cell: cython.double
    with cython.nogil:
        for row in range(values.shape[0]):
            for column in range(values.shape[1]):
                centred[row, column] = values[row, column] - origin[column]
            for column in range(values.shape[1]):
                cell = centred[row, column]
                sums[column] += cell
                squares[column] += cell * cell
