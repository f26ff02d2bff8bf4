import pytest
from support import write


@pytest.fixture
def shaped(pca):
    """The rows and columns after shaping, however few, by way of a model of the column v."""
    pca("reduce", write("v\n1\n2\n4\n", "train.csv"), "--save-model", "v.json")
    return lambda path, *options, status=0: pca("transform", path, "-m", "v.json", *options, status=status)


@pytest.fixture
def derived(pca):
    """The cells of a derived column, as text. The table needs a number column v."""

    def run(path, expression, *options):
        result = pca("reduce", path, "--derive", f"new = {expression}", "--cols", "v", "--keep", "new", *options)
        return list(result.cells["new"])

    return run
