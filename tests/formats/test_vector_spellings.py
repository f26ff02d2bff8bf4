"""Vectors in text cells, as various programs print them."""

import pandas as pd
import pytest
from support import close, correlated, fault, full_svd, says, write

VALUES = correlated(30, 5).round(4)
SPELLINGS = {
    "postgres": lambda row: "{" + ",".join(map(str, row)) + "}",
    "numpy scalars": lambda row: "[" + ", ".join(f"np.float32({each})" for each in row) + "]",
    "numpy": lambda row: f"array({row}, dtype=float32)",
    "torch": lambda row: f"tensor({row}, device='cuda:0')",
    "r": lambda row: f"c{tuple(row)}",
    "tuple": lambda row: str(tuple(row)),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_gives_the_same_scores(pca, spelling):
    cells = list(map(SPELLINGS[spelling], VALUES.tolist()))
    run = pca("reduce", write(pd.DataFrame({"doc": "a", "v": cells})), "--keep", "v")
    close(run.scores, full_svd(VALUES)[2])
    assert list(run.cells["v"]) == cells
    cells[20] = SPELLINGS[spelling](VALUES[20, :4].tolist())
    says(pca("reduce", write(pd.DataFrame({"doc": "a", "v": cells})), status=1), "line 22", "has 4 numbers")


@pytest.mark.parametrize("cell", ["(48.85, 2.35)", '{"a": 1, "b": 2}', "{red,blue}"])
def test_places_objects_and_words_are_not_vectors(pca, cell):
    close(pca("reduce", write(pd.DataFrame(VALUES, columns=list("abcde")).assign(v=cell))).scores, full_svd(VALUES)[2])


@pytest.mark.parametrize("name", ["vector-braces.csv", "vector-numpy2-repr.csv"])
def test_exported_embeddings(summarised, name):
    run = summarised("reduce", fault(name), "--cols", "embedding", "--scale", "none")
    close(run.summary["variance_ratio"][0], 0.7115, 1e-4)
