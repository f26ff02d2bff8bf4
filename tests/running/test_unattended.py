"""Whole processes, as a pipeline or cron runs them: pipes, signals, full disks, bare environments, limits."""

import os
import re
import signal
import subprocess
import sys
import threading
import zipfile
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import (
    COMMAND,
    IS_WINDOWS,
    RAIL,
    WINE,
    correlated,
    framed,
    not_on_windows,
    process,
    says,
    wait_until,
    write,
)

from pca_cli.table import sizes
from pca_cli.write.files import Outputs

if not IS_WINDOWS:
    import pty
    import resource

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's devices and limits")


@pytest.fixture(scope="module")
def rows():
    """Return a header, and about a megabyte of rows to repeat."""
    header, body = framed(correlated(20_000, 10).round(2)).to_csv(index=False).encode().split(b"\n", 1)
    return header + b"\n", body


def start(*arguments, **settings):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes | settings)


def loaded_by(*arguments):
    lines = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments],
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    return {line.split("|")[-1].strip().split(".")[0] for line in lines.splitlines()}


def test_start_up_loads_only_what_it_needs():
    heavy = {"pandas", "matplotlib", "scipy", "sklearn", "pyarrow", "rich", "distributed"}
    assert not loaded_by("reduce", "--help") & {*heavy, "numpy", "polars"}
    assert loaded_by("reduce", WINE, "--save-model", "m.json") & {*heavy, "polars"} == {"polars"}


def test_version_and_completion():
    assert process("--version").stdout.startswith(b"pca 0.")
    words = {"_PCA_COMPLETE": "bash_complete", "COMP_WORDS": "pca reduce --scale p", "COMP_CWORD": "3"}
    assert process(env=os.environ | words).stdout.strip() == b"plain,pareto"


def test_a_bare_environment():
    # On Windows, Python and Polars don't start without these.
    least = {name: os.environ[name] for name in ("SYSTEMROOT", "PROCESSOR_ARCHITECTURE") if IS_WINDOWS}
    os.mkdir("scratch")
    bare = least | {
        "TMPDIR": os.path.abspath("scratch"),
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
        "HOME": os.path.abspath(write("", "home.txt")),
    }
    options = ("--encoding", "latin-1", "--filter", "NOMBRE_ESTACION == 'TURÓ VERD'")
    for environment in (least, bare):
        run = process("reduce", RAIL, *options, env=environment)
        assert run.returncode == 0, run.stderr
        assert run.stdout.decode().count("TURÓ VERD") == 48
    run = process("reduce", RAIL, *options, "-q", "-o", "é.csv", "--plots", "plots", "--report", "r.html", env=bare)
    assert (run.returncode, run.stderr) == (0, b"")
    assert os.listdir("scratch") == []  # matplotlib made a folder there, for want of a home


def test_a_closed_pipe_changes_nothing_else(rows):
    write(rows[0] + rows[1] * 3)
    with start("reduce", "data.csv", "-q", "--save-model", "m.json") as run:
        assert run.stdout.readline() == b"PC1,PC2\n"
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == (b"", 0)
    write(rows[0] + rows[1] + b"99,0,0,0,0,0,0,0,0,0\n")
    with start("check", "data.csv", "-m", "m.json", "--summary", "s.json") as run:
        run.stdout.close(), run.stderr.close()
        assert run.wait() == 3
    assert Path("s.json").exists()


@not_on_windows("/dev/stdout or mkfifo")
def test_devices_and_pipes_are_written_directly():
    write("before\n", "log")
    with open("log", "ab") as log:
        subprocess.run(
            [*COMMAND, "reduce", WINE, "-q", "-o", "/dev/stdout", "--loadings", "/dev/null"],
            stdout=log,
            check=True,
        )
    assert Path("log").read_text().startswith("before\nPC1,PC2\n")
    os.mkfifo("pipe")
    with start("reduce", WINE, "-o", "pipe") as run:
        assert len(Path("pipe").read_text().splitlines()) == 179
        assert run.wait() == 0


def test_transform_writes_as_it_reads(rows, pca):
    pca("reduce", write(b"".join(rows)), "--save-model", "m.json")
    with open("out.csv", "wb") as out, start("transform", "-m", "m.json", stdout=out) as run:
        run.stdin.write(rows[0] + rows[1] * 2)
        run.stdin.flush()
        wait_until(lambda: os.path.getsize("out.csv") > 1000)
        run.stdin.close()
        assert run.wait() == 0


@not_on_windows("signals; test_windows.py presses Ctrl-C")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_leaves_the_old_file(rows, pca, name):
    number = getattr(signal, name)
    pca("reduce", write(b"".join(rows)), "--save-model", "m.json")
    write("old", "out.csv")
    with start(
        "transform",
        "-m",
        "m.json",
        "-o",
        "out.csv",
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        run.stdin.write(rows[0] + rows[1] * 2)
        run.stdin.flush()
        wait_until(lambda: any(path.stat().st_size for path in Path().glob(".pca-*")))
        run.send_signal(number)
        assert (run.wait(30), run.stderr.read()) == (-number, b"")
    assert Path("out.csv").read_text() == "old"
    assert number == signal.SIGKILL or sorted(os.listdir()) == ["data.csv", "m.json", "out.csv"]


def capped(limit, size):
    return lambda: resource.setrlimit(getattr(resource, limit), (size, size))


@linux_only
def test_a_full_disk(rows):
    run = process("reduce", WINE, "-o", "/dev/full", "--save-model", "m.json")
    assert (run.returncode, os.listdir()) == (1, [])
    assert b"No space left" in run.stderr
    write("old", "out.csv")
    for copies, phrase in ((2, b"Can't write out.csv"), (45, b"Set TMPDIR")):
        run = process(
            "reduce",
            "-o",
            "out.csv",
            input=rows[0] + rows[1] * copies,
            preexec_fn=capped("RLIMIT_FSIZE", 1 << 20),
        )
        assert (run.returncode, os.listdir(), Path("out.csv").read_text()) == (1, ["out.csv"], "old")
        assert phrase in run.stderr


# It runs a command from a small parent, because a child's peak starts at its parent's.
_MEASURE = """
import sys, time, psutil
run, peak = psutil.Popen(sys.argv[1:]), 0
if sys.platform == "win32":
    while run.poll() is None:
        try:  # In a virtual environment, python.exe only starts the real one.
            peak = max(peak, *(each.memory_info().peak_wset for each in (run, *run.children())))
        except psutil.Error:
            pass
        time.sleep(0.05)
else:
    import resource
    run.wait()
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(run.returncode, peak)
"""


def fed(arguments, pieces):
    """Return the exit status, stderr and peak memory in MB of a run that reads `pieces` for as long as it wants to."""
    command = [sys.executable, "-c", _MEASURE, *COMMAND, *arguments, "-o", os.devnull, "--jobs", "2"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0
    ) as run:

        def feed():
            with suppress(OSError), run.stdin:
                run.stdin.writelines(pieces)

        feeder = threading.Thread(target=feed)
        feeder.start()
        said, (status, peak) = run.stderr.read().decode(), run.stdout.read().split()
        feeder.join()
    return int(status), said, int(peak) >> 20


def test_memory_does_not_grow_with_the_rows(rows):
    small, large = (fed(["reduce", "--keep", "x0"], [rows[0], *[rows[1]] * copies]) for copies in (60, 240))
    assert (small[0], large[0]) == (0, 0)
    assert 0 < large[2] < small[2] + 80  # holding the extra rows would take 350 MB


@pytest.mark.parametrize("kind", ["distinct", "repeated", "only later"])
def test_long_text_in_parquet_is_read_a_little_at_a_time(kind):
    count, peaks = 40_000, []
    for length in (1, 3_000):
        texts = [f"{at % 50 if kind == 'repeated' else at} " + "x" * length for at in range(count)]
        if kind == "only later":
            texts[:6_000] = [None] * 6_000
        pq.write_table(pa.table({**framed(correlated(count, 3)).to_dict("list"), "text": texts}), "d.parquet")
        status, _, peak = fed(["reduce", "d.parquet", "--keep", "text"], [])
        assert status == 0
        peaks.append(peak)
    assert peaks[1] < peaks[0] + 200  # the text is 120 MB, and one block of it would be copied several times


@pytest.mark.parametrize("case", ["unclosed quote at the start", "unclosed quote later", "no line end", "many columns"])
def test_limits_are_refused_without_reading_on(rows, case):
    pieces, phrase = {
        "unclosed quote at the start": (
            [rows[0], b'"', *[rows[1]] * 2000],
            "line 2: this record runs past the limit of 64 MB",
        ),
        "unclosed quote later": (
            [rows[0], rows[1] * 2, b'"', *[rows[1]] * 2000],
            "line 40002: this record runs past",
        ),
        "no line end": ([b"x" * (1 << 20)] * 2000, "line 1: this record runs past"),
        "many columns": ([b"1," * 1_000_000 + b"1\n"] * 1000, "1,000,001 columns, over the limit"),
    }[case]
    status, said, peak = fed(["reduce"], pieces)
    assert status == 1
    assert phrase in said
    assert peak < (800 if IS_WINDOWS else 600)  # reading on would take 2,000 MB


def test_a_pivot_past_the_column_limit(pca, monkeypatch):
    monkeypatch.setattr(sizes, "MAX_COLUMNS", 50)
    says(
        pca("reduce", WINE, "--group-by", "class", "--pivot", "proline", "--cols", "hue", status=1),
        "over the limit of 50",
    )


def test_a_workbook_past_its_limit(pca, monkeypatch):
    monkeypatch.setattr(sizes, "MAX_WORKBOOK_BYTES", 1 << 20)
    with zipfile.ZipFile("big.xlsx", "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("xl/worksheets/sheet1.xml", bytes(2 << 20))
    says(pca("reduce", "big.xlsx", status=1), "unpacks to", "over the limit")


def on_a_terminal(*arguments, **variables):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "LANG": "C.UTF-8", "NO_COLOR": ""} | variables
    with start(*arguments, stdin=theirs, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        text = b""
        with suppress(OSError):
            while received := os.read(ours, 4096):
                text += received
    os.close(ours)
    return text.decode()


@not_on_windows("pty module; test_windows.py reads a console")
def test_a_terminal_gets_no_raw_escapes(pca):
    name = "\x1b]0;title\x07\x9b2J"
    pca("reduce", write(framed(correlated(9, 3)).rename(columns={"x0": name}).assign(note=name)), "--save-model", "m")
    for arguments in (["show", "m", "--table", "loadings"], ["transform", "data.csv", "-m", "m"]):
        text = on_a_terminal(*arguments, "-o", "-")
        assert "\\x1b]0;title\\x07\\x9b2J" in text
        assert not re.search("\x1b]|[\x07\x9b]", text)
    assert name in pca("transform", "data.csv", "-m", "m").out


@not_on_windows("pty module; test_windows.py reads a console")
def test_a_terminal_gets_the_first_rows_and_colour():
    text = on_a_terminal("reduce", WINE, COLUMNS="0")
    assert "the first 10 of 178 rows" in text
    assert "\x1b[" in text
    assert on_a_terminal("reduce", WINE, "-q", "-o", "-").count("\n") == 179
    assert "Name a file" in on_a_terminal("reduce")


@linux_only
@pytest.mark.parametrize(
    ("limit", "size", "fix"),
    [
        ("RLIMIT_AS", 400_000 << 10, r"-v .* ulimit -v (\d+)"),
        ("RLIMIT_DATA", 100_000 << 10, r"-d .* ulimit -d (\d+)"),
        ("RLIMIT_NOFILE", 5, r"-n .* to (\d+)"),
    ],
)
def test_a_tight_ulimit_gives_one_line_with_a_fix_that_works(limit, size, fix):
    arguments = ("reduce", WINE, "-q", "-o", "out.parquet", "--plots", "plots")
    run = process(*arguments, preexec_fn=capped(limit, size))
    assert (run.returncode, run.stderr.count(b"\n"), os.listdir()) == (1, 1, [])
    advised = int(re.search(fix, run.stderr.decode())[1]) << (0 if limit == "RLIMIT_NOFILE" else 10)
    run = process(*arguments, preexec_fn=capped(limit, advised))
    assert (run.returncode, run.stderr) == (0, b"")


@pytest.mark.parametrize("threads", ["0", "many"])
def test_a_useless_thread_count_is_ignored(threads):
    run = process("reduce", WINE, "-q", env=os.environ | {"POLARS_MAX_THREADS": threads})
    assert (run.returncode, run.stderr, run.stdout.count(b"\n")) == (0, b"", 179)


@pytest.mark.parametrize("error", [MemoryError(), OSError(), ImportError("failed to map segment from shared object")])
def test_running_out_of_memory_has_a_real_message(pca, monkeypatch, error):
    def fail(self):
        raise error

    monkeypatch.setattr(Outputs, "publish", fail)
    says(pca("reduce", WINE, status=1), "error: Out of memory. ")
