"""Signals, and what happens to a file that is replaced."""

import os
import signal
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from signal_storm import RUNS, heed_signals, storm
from support import WINE, not_on_windows, says, write

from pca_cli.write.files import Outputs

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's /proc and ACLs")
with_signals = not_on_windows("signals; test_windows.py presses Ctrl-C")

_RUN = """
import ctypes, os, signal, sys, time, weakref
from pca_cli.system import signals
signals.watch()
import polars  # it installs its own handler for Ctrl-C
from pca_cli.system import temporary
from pca_cli.write.files import Outputs
class Thing: pass
def send(*_): os.kill(os.getpid(), {number}); time.sleep(0.2)  # the pause lets the waiting thread run
with Outputs([]) as outputs, temporary.temporary_folder():
    outputs.make_folder("plots/new")
    for name in ("a", "b", "plots/new/c"):
        outputs.claim(name, "-o").write(b"new")
    {moment}
    outputs.publish()
signals.leave(0)
"""


def stopped_at(moment, number, prepare=heed_signals):
    write("old", "a"), write("old", "b")
    run = subprocess.run(
        [sys.executable, "-c", _RUN.format(moment=moment, number=int(number))],
        capture_output=True,
        timeout=60,
        env=os.environ | {"TMPDIR": os.getcwd()},
        preexec_fn=prepare,
    )
    assert run.stderr == b""
    return run.returncode, Path("a").read_text() + Path("b").read_text(), sorted(os.listdir())


@with_signals
@pytest.mark.parametrize(
    ("moment", "name"),
    [
        ("watcher = weakref.ref(Thing(), send)", "SIGTERM"),
        ("send(); ctypes.CDLL(None).system(b'exec sleep 2 2>&- >&-'); os.abort()", "SIGINT"),
        ("try: send()\n    except BaseException: pass", "SIGHUP"),
    ],
    ids=["in a weakref callback", "in a library call that can't be interrupted", "where exceptions are swallowed"],
)
def test_a_signal_stops_the_run_wherever_it_lands(moment, name):
    number = getattr(signal, name)
    assert stopped_at(moment, number) == (-number, "oldold", ["a", "b"])


@with_signals
def test_a_signal_between_two_renames_leaves_a_matching_set():
    moment = "rename = os.replace; os.replace = lambda *paths: (rename(*paths), send())"
    assert stopped_at(moment, signal.SIGTERM) == (-signal.SIGTERM, "newnew", ["a", "b", "plots"])


@with_signals
def test_an_ignored_signal_stays_ignored():
    found = stopped_at("send()", signal.SIGINT, lambda: signal.signal(signal.SIGINT, signal.SIG_IGN))
    assert found == (0, "newnew", ["a", "b", "plots"])


@linux_only
def test_signals_at_random_moments(tmp_path):
    assert storm(tmp_path, 6, RUNS[:2])["stopped with no file changed"] > 0


def test_only_a_file_that_replaces_another_is_synced(pca, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((os.fstat(file).st_size, Path("a.csv").read_text())))
    write("old", "a.csv")
    pca("reduce", WINE, "-o", "a.csv", "--loadings", "b.csv")
    assert synced == [(os.path.getsize("a.csv"), "old")]


def test_a_failed_sync_keeps_the_old_file(pca, monkeypatch):
    def fail(file):
        raise OSError(5, "Input/output error")

    monkeypatch.setattr(os, "fsync", fail)
    says(pca("reduce", WINE, "-o", write("old", "a.csv"), status=1), "Can't write a.csv: Input/output error")
    assert (os.listdir(), Path("a.csv").read_text()) == (["a.csv"], "old")


@linux_only
def test_a_replaced_file_keeps_its_acl_and_inherits_none(pca):
    # Linux's form of "owner rw, user 1234 rw, group nothing, mask rw, others nothing".
    entries = [(1, 6, -1), (2, 6, 1234), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
    acl, access = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *e) for e in entries), "system.posix_acl_access"
    write("old", "with.csv"), write("old", "without.csv")
    try:
        os.setxattr("with.csv", access, acl)
    except OSError:
        pytest.skip("this file system has no ACLs")
    pca("reduce", WINE, "-o", "with.csv")
    assert os.getxattr("with.csv", access) == acl
    os.setxattr(".", "system.posix_acl_default", acl)
    pca("reduce", WINE, "-o", "without.csv")
    assert access not in os.listxattr("without.csv")


def test_a_released_path_is_left_alone():
    with Outputs([]) as outputs:
        old, new, kept = (outputs.claim(name, "--plots") for name in (write("old", "old.png"), "new.png", "kept.png"))
        outputs.release(old), outputs.release(new), kept.write(b"drawn")
        outputs.publish()
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"old.png": "old", "kept.png": "drawn"}
