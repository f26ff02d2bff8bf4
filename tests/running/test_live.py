"""A slow pipe, as from tail -f. Each wait would never end if the run held rows back, so nothing here is timed."""

import os
import select
import subprocess
import threading

import pytest
from support import COMMAND, correlated, framed, not_on_windows, write


@pytest.fixture
def log(pca):
    """Save a model as m.json, and return more rows that are normal for it."""
    table = framed(correlated(1400, 6)).round(4)
    pca("reduce", write(table[:1000]), "-k", 3, "--save-model", "m.json")
    return table[1000:].reset_index(drop=True)


class Follower:
    def __init__(self, *arguments):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.run = subprocess.Popen([*COMMAND, *arguments, "-m", "m.json", "-q"], bufsize=0, **pipes)
        self._has_header = False
        self._watchdog = threading.Timer(120, self.run.kill)
        self._watchdog.start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._watchdog.cancel()
        self.run.kill()
        self.run.__exit__(*error)

    def send(self, rows):
        """Send rows, and return the lines that were written for them."""
        self.run.stdin.write(rows.to_csv(index=False, header=not self._has_header).encode())
        lines = [self.line(self.run.stdout) for _ in range(len(rows) + (not self._has_header))]
        self._has_header = True
        return lines[-len(rows) :]

    def line(self, stream):
        line = stream.readline().decode()
        assert line, "nothing was written"
        return line

    def finish(self):
        said = self.run.communicate(timeout=60)[1].decode()
        return self.run.returncode, said


@pytest.mark.parametrize("arguments", [["transform"], ["check"], ["check", "--consecutive", "2", "--jobs", "1"]])
def test_each_row_is_written_before_the_next_arrives(pca, log, arguments):
    expected = pca(*arguments, write(log[:3]), "-m", "m.json").table.iloc[:, 0].tolist()
    with Follower(*arguments) as follower:
        lines = [line for row in range(3) for line in follower.send(log[row : row + 1])]
        assert follower.finish() == (0, "")
    assert [float(line.split(",")[0]) for line in lines] == pytest.approx(expected)


@not_on_windows("pty module")
def test_a_terminal_gets_each_row_rather_than_a_preview(log):
    import pty

    ours, theirs = pty.openpty()
    command = [*COMMAND, "transform", "-m", "m.json", "-q"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=theirs, bufsize=0) as run, run.stdin:
        run.stdin.write(log[:15].to_csv(index=False).encode())
        shown = b""
        while shown.count(b"\n") < 16:
            assert select.select([ours], [], [], 60)[0], "nothing was written"
            shown += os.read(ours, 4096)
    os.close(ours), os.close(theirs)
    assert (run.returncode, shown.splitlines()[0]) == (0, b"PC1,PC2,PC3")


def test_each_new_trouble_is_announced_once_while_the_pipe_is_open(log):
    log.loc[50:59, "x1"] += 9
    log.loc[200:259, "x4"] = 0.1
    with Follower("check") as follower:
        follower.send(log[:50])
        follower.send(log[50:51])
        first = follower.line(follower.run.stderr)
        follower.send(log[51:60]), follower.send(log[60:200]), follower.send(log[200:230])
        second = follower.line(follower.run.stderr)
        follower.send(log[230:260])
        assert follower.finish() == (3, "")
    assert first.startswith("alarm: stdin: ") and "line 52, and the column most responsible is x1." in first
    assert "x4 is frozen" in second and "line 202" in second


def test_a_blank_sensor_is_mentioned_once_while_the_pipe_is_open(log):
    log.loc[30:, "x1"] = None
    with Follower("check", "--missing", "impute") as follower:
        follower.send(log[:40]), follower.send(log[40:50])
        said = follower.line(follower.run.stderr)
        follower.send(log[50:90])
        assert follower.finish() == (0, "")
    assert said == "warning: x1 went blank at line 32 of stdin, and so went unchecked for 20 rows so far.\n"


def test_an_alarm_that_the_whole_batch_does_not_bear_out_is_withdrawn(log):
    log.loc[:9, "x1"] = None
    with Follower("check") as follower:
        follower.send(log[:20])
        assert " of 20 rows are outliers" in follower.line(follower.run.stderr)
        follower.send(log[20:])
        status, said = follower.finish()
    assert (status, "No alarm: taken as a whole" in said) == (0, True)
