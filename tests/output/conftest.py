import pytest

from pca_cli.present.plots import render


@pytest.fixture
def drawn(monkeypatch):
    """The findings of each run that draws. Its plots are written as empty files, which is quick."""
    seen = []

    def spy(findings, formats, warn):
        seen.append(findings)
        return render.Pictures({each: dict.fromkeys(formats, b"") for each in ("png", "svg", "pdf")}, [])

    monkeypatch.setattr(render, "render", spy)
    return seen


@pytest.fixture
def plotted(pca, drawn):
    """Run `pca reduce`, and return one plot's figure, with the run's result."""

    def run(name, *arguments):
        result = pca("reduce", *arguments, "--plots", "plots", "--plot", name)
        return render.figure(drawn[-1], name), result

    return run
