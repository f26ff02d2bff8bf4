"""What typed lists and lists in text have in common: how a vector is spelt, named and found at fault."""

import polars as pl

from pca_cli.wording import counted, quoted

_TYPED_ELEMENT = r"(?:np|numpy)\.[a-z]+[0-9]*\(([^()]*)\)"  # NumPy 2 shows a number as np.float32(0.1)
_WRAPPED = (
    r"(?s)^(?:np\.|numpy\.)?(?:array|tensor)\(\[(.*)\](?:,[^\[\]]*)?\)$",  # NumPy and PyTorch
    r"(?s)^\[\[([^\[\]]*)\]\]$",  # a batch of one vector
    r"(?s)^\{([^{}]*)\}$",  # PostgreSQL and Mathematica
    r"(?s)^c\(([^()]*)\)$",  # R
    r"(?s)^\(((?:[^(),]*,){3}[^()]*)\)$",  # a tuple; one of two or three numbers is more often a place on a map
)


def bracketed(cells: pl.Series) -> pl.Series:
    """Rewrite lists as other programs print them, such as {1,2} or array([1, 2]), in plain square brackets."""
    if not (cells.str.contains("(", literal=True) | cells.str.contains(r"^(?:\{|\[\[|\[[^,;]{1,30};)")).any():
        return cells
    cells = cells.str.replace_all(_TYPED_ELEMENT, "$1")
    for pattern in _WRAPPED:
        cells = cells.str.replace(pattern, "[$1]")
    is_column = cells.str.contains(r"^\[[^\s,;]+(?:; ?[^\s,;]+)+\]$")  # as in MATLAB and Julia
    return cells.str.replace_all(";", ",", literal=True).zip_with(is_column, cells)


def element_names(name: str, length: int) -> list[str]:
    return [f"{name}_{number}" for number in range(1, length + 1)]


def not_a_vector(text: str, length: int | None, usual_length: int) -> str:
    """Say what is wrong with a cell in a column of vectors. `length` is None if the cell is not a list."""
    if length is None:
        return f"{quoted(text)} is not a list of numbers, as the column's other cells are."
    return f"this list has {counted(length, 'number')}, but the others have {usual_length:,}."
