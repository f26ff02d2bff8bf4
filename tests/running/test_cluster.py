"""Real scheduler and worker processes, on the loopback address."""

import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pandas as pd
import pytest
from support import RAIL, RAIL_DAY, WINE, close, correlated, framed, not_on_windows, says, write

from pca_cli.core.fitting import decompose
from pca_cli.engine.ledger import Ledger

distributed = pytest.importorskip("distributed")


@contextmanager
def dask(*arguments, folder, **settings):
    command = [
        sys.executable,
        "-m",
        "dask",
        *arguments,
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL, **settings) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The address, and a function that starts one more worker."""
    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack:
        stack.enter_context(dask("scheduler", "--port", "0", "--scheduler-file", "address.json", folder=folder))
        client = stack.enter_context(
            distributed.Client(scheduler_file=folder / "address.json", timeout=60, set_as_default=False)
        )
        address = json.loads((folder / "address.json").read_text())["address"]

        def add_worker():
            known = len(client.nthreads())
            worker = stack.enter_context(dask("worker", address, "--nthreads", "1", "--no-nanny", folder=folder))
            client.wait_for_workers(known + 1, timeout=60)
            return worker

        add_worker(), add_worker()
        yield address, add_worker


@pytest.fixture
def table(blocks_of):
    """Quoted line breaks make some workers guess their first record wrongly."""
    blocks_of(4000)
    notes = ["plain", 'a "quoted"\nline, 1,2\n\nand more' * 3, "Ça"]
    table = framed(correlated(300, 4)).assign(note=notes * 100, key=[f"k{at % 7}" for at in range(300)])
    table.loc[200, "x1"] = None
    write("A title\n\n" + table.to_csv(index=False) + "A note\n")
    return table


def same(found, expected):
    pd.testing.assert_frame_equal(found, expected, rtol=0, atol=1e-10)


@pytest.mark.parametrize(
    "options", [[], ["--missing", "mean", "--filter", "x0 > -1"], ["--group-by", "key", "--agg", "median"]]
)
def test_matches_a_local_run(pca, cluster, table, options):
    remote = ("--scheduler", cluster[0])
    local = pca("reduce", "data.csv", "--skip-footer", 1, *options).table
    same(
        pca("reduce", "data.csv", "--skip-footer", 1, *options, "--save-model", "m.json", *remote).table,
        local,
    )
    same(pca("transform", "data.csv", "-m", "m.json", *remote).table, local)
    same(*(pca("check", "data.csv", "-m", "m.json", *where).table for where in (remote, ())))


def test_other_inputs_and_routes(pca, cluster, table, monkeypatch):
    table.to_parquet("d.parquet", row_group_size=70)
    for name in ("WHOLE_SPECTRUM", "FORMED_MATRIX"):
        monkeypatch.setattr(decompose, name, 100)
    wide, large = write(correlated(24, 60), "wide.csv"), write(correlated(170, 170).round(1), "large.csv")
    for arguments in (
        ["d.parquet"],
        [RAIL, "--encoding", "latin-1", *RAIL_DAY],
        [WINE, WINE, "--plots", "p"],
        [wide],
        [large],
    ):
        close(
            pca("reduce", *arguments, "--scheduler", cluster[0]).scores,
            pca("reduce", *arguments).scores,
            1e-10,
        )


def test_a_folder_of_parts(pca, cluster, table):
    local = pca("reduce", "data.csv", "--skip-footer", 1).table
    for _ in range(2):  # the second replaces the first
        pca("reduce", "data.csv", "--skip-footer", 1, "--scheduler", cluster[0], "-o", "parts/")
        parts = sorted(Path("parts").iterdir())
        assert len(parts) > 3
        same(pd.concat(map(pd.read_csv, parts), ignore_index=True), local)
    line = Path("data.csv").read_text().count("\n")
    says(pca("reduce", "data.csv", "--scheduler", cluster[0], "-o", "failed/", status=1), f"line {line}:")
    assert sorted(os.listdir()) == ["data.csv", "parts"]
    says(pca("reduce", WINE, "--scheduler", cluster[0], "-o", "..", status=1), "can't be replaced")


def test_a_worker_killed_in_mid_run(pca, cluster, table, monkeypatch):
    local = pca("reduce", "data.csv", "--skip-footer", 1).table
    worker, add = cluster[1](), Ledger.add

    def kill_once_under_way(*arguments):
        worker.kill()
        add(*arguments)

    monkeypatch.setattr(Ledger, "add", kill_once_under_way)
    same(pca("reduce", "data.csv", "--skip-footer", 1, "--scheduler", cluster[0]).table, local)
    assert worker.wait(10) != 0


@not_on_windows("/dev/fd, which names a different file in each process")
def test_a_file_that_workers_cannot_see(pca, cluster):
    with open(WINE) as file:  # this name means another file, or none, in any other process
        says(
            pca("reduce", f"/dev/fd/{os.dup2(file.fileno(), 900)}", "--scheduler", cluster[0], status=1),
            "doesn't see",
        )
    os.close(900)


def test_a_compressed_file_cannot_be_split(pca, cluster):
    says(pca("reduce", write(b"", "d.csv.gz"), "--scheduler", cluster[0], status=2), "plain text, or Parquet")


def test_an_unreachable_scheduler_and_a_missing_extra(pca, monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        says(pca("reduce", WINE, "--scheduler", address, status=1), "Can't reach")
    monkeypatch.setitem(sys.modules, "distributed", None)
    says(pca("reduce", WINE, "--scheduler", address, status=1), "cluster extra")


@pytest.fixture
def sensors(blocks_of):
    blocks_of(5000)
    table = (framed(correlated(240, 7)) + 20).round(3)
    table.loc[150:190, "x2"] += 9
    table.loc[[5, 99], "x4"] = None
    days = pd.date_range("2024-01-01", periods=240).strftime("%Y-%m-%d")
    write(table.assign(day=days, site=["a", "b", "c"] * 80, w=[1, 2] * 120))
    write("site,region\na,north\nb,south\nc,south\n", "sites.csv")
    return table


@pytest.mark.parametrize(
    "options",
    [
        "--row-norm msc --savgol 5,2 --top 5",
        "--row-norm size-factors --log-base 2 --max-missing 0",
        "--diff --rotate varimax --fit-on x0>19",
        "--categorical site --weights w --missing impute",
        "--robust --missing impute --weights w --rotate promax",
        "--robust --metadata sites.csv --on site --supplementary w --file-column file",
    ],
)
def test_every_step_and_fit_matches_a_local_run(pca, cluster, sensors, options):
    arguments = ["reduce", "data.csv", "--cols", "x*", *options.split(), "--save-model"]
    local, remote = pca(*arguments, "local.json"), pca(*arguments, "remote.json", "--scheduler", cluster[0])
    pd.testing.assert_frame_equal(remote.table, local.table, rtol=0, atol=1e-6)
    assert len({str(json.loads(Path(name).read_text())["runs"]) for name in ("local.json", "remote.json")}) == 1


def test_an_alarm_is_the_same_on_a_cluster(pca, cluster, sensors):
    pca(
        "reduce",
        "data.csv",
        "--cols",
        "x*",
        "--fit-on",
        "day < '2024-05-01'",
        "--scale",
        "none",
        "--save-model",
        "m.json",
    )
    table = pd.read_csv("data.csv")
    table.loc[200:, "x6"] = 20
    arguments = ["check", write(table), "-m", "m.json", "-q", "--consecutive", 2, "--missing", "impute"]
    local, remote = (pca(*arguments, *where, status=3) for where in ([], ["--scheduler", cluster[0]]))
    same(remote.table, local.table)
    assert remote.err == local.err
    says(remote, "began at 2024-05-30", "x6 froze")


def test_a_folder_of_parquet_parts_and_a_format_that_cannot_be_split(pca, cluster, sensors):
    pd.read_csv("data.csv").to_parquet("parts", partition_cols=["site"])
    same(pca("reduce", "parts", "--scheduler", cluster[0]).table, pca("reduce", "parts").table)
    sensors.to_json("lines.txt", orient="records", lines=True)
    says(pca("reduce", "lines.txt", "--scheduler", cluster[0], status=2), "Run without --scheduler")


@contextmanager
def own_scheduler(**settings):
    with dask("scheduler", "--port", "0", "--scheduler-file", "own.json", folder=".", **settings) as scheduler:
        distributed.Client(scheduler_file="own.json", timeout=60, set_as_default=False).close()
        yield scheduler, json.loads(Path("own.json").read_text())["address"]


def test_a_scheduler_without_pca(pca):
    write("raise ModuleNotFoundError('No module named pca_cli')", "pca_cli.py")
    with own_scheduler(env=os.environ | {"PYTHONPATH": os.getcwd()}) as (_, address):
        says(pca("reduce", WINE, "--scheduler", address, status=1), "The scheduler at", "doesn't have pca")


def test_a_scheduler_killed_in_mid_run(pca, sensors, blocks_of, monkeypatch):
    blocks_of(1000)
    add = Ledger.add
    with own_scheduler() as (scheduler, address), dask("worker", address, "--nthreads", "1", "--no-nanny", folder="."):
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=60)
        monkeypatch.setattr(Ledger, "add", lambda *arguments: (scheduler.kill(), add(*arguments)))
        run = pca("reduce", "data.csv", "--scheduler", address, "-o", "out.csv", status=1)
    assert (run.err.count("\n"), list(Path().glob("*out*")), list(Path().glob(".pca-*"))) == (2, [], [])
    says(run, "has stopped answering")
