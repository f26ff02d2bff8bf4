"""A DataFrame's index names the typical rows of its clusters."""

import pandas as pd
import pytest
from support import correlated, framed, write

import pca_cli

NAMES = [f"state {at}" for at in range(60)]


@pytest.mark.parametrize(
    "index",
    [pd.Index(NAMES), pd.Index(range(500, 560), name="id"), pd.MultiIndex.from_product([["a", "b"], NAMES[:30]])],
)
def test_the_index_names_the_rows_that_the_command_names(pca, index):
    frame = framed(correlated(60, 4))
    names = [", ".join(each) if isinstance(each, tuple) else str(each) for each in index]
    pca("reduce", write(frame.assign(name=names)), "--exclude", "name", "--clusters", 3, "--save-model", "m.json")
    expected = pca("show", "m.json", "--table", "clusters").table["typical"].tolist()
    assert pca_cli.reduce(frame.set_axis(index), clusters=3).tables["clusters"]["typical"].tolist() == expected


def test_keep_none_keeps_the_index_out_of_the_model():
    result = pca_cli.reduce(framed(correlated(60, 4)).set_axis(NAMES), clusters=3, keep="none")
    assert result.tables["clusters"]["typical"].str.startswith("row ").all()
