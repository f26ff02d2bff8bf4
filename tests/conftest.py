import json
import os
import sys
from pathlib import Path

import pytest
from support import IS_WINDOWS, Result
from threadpoolctl import threadpool_limits

from pca_cli.cli.main import main
from pca_cli.table import sizes


@pytest.fixture(autouse=True, scope="session")
def windows_environment():
    if IS_WINDOWS:
        # The tests read their own files in UTF-8 mode, but the commands that they start get the code page, as users do.
        os.environ.pop("PYTHONUTF8", None)


@pytest.fixture(autouse=True, scope="session")
def one_blas_thread():
    """Keep the tests' linear algebra on one thread, since BLAS's threads spin while other workers hold the cores."""
    with threadpool_limits(1, user_api="blas"):
        yield


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def pca(capfd):
    """Run the command in this process, and require an exit status."""

    def run(*arguments, status=0):
        capfd.readouterr()
        found = main([str(argument) for argument in arguments])
        sys.stdout.flush()
        result = Result(*capfd.readouterr())
        assert found in (status if isinstance(status, tuple) else (status,)), result.err
        result.status = found
        return result

    return run


@pytest.fixture
def summarised(pca):
    """Run the command as `pca` does, and add its summary to the result."""

    def run(*arguments, status=0):
        result = pca(*arguments, "--summary", "summary.json", status=status)
        result.summary = json.loads(Path("summary.json").read_text())
        return result

    return run


@pytest.fixture
def blocks_of(monkeypatch):
    """Cut input into tiny blocks, which also spill, so that a small table takes a big one's paths."""

    def use(size):
        if size is not None:
            for name in ("HEAD_BYTES", "BLOCK_BYTES", "CLUSTER_BLOCK_BYTES", "SPILL_MEMORY_BYTES"):
                monkeypatch.setattr(sizes, name, size)

    return use
