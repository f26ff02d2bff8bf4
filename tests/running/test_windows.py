"""What only Windows has: its console, its shells, its file names, and files that can't be replaced while open."""

import ctypes
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import threading
from pathlib import Path

import pytest
from support import COMMAND, IS_WINDOWS, WINE, correlated, framed, process, says, wait_until, write

from pca_cli.errors import PcaError
from pca_cli.system import shell
from pca_cli.write.files import Outputs

pytestmark = pytest.mark.skipif(not IS_WINDOWS, reason="it tests Windows itself; make test-windows runs it")

IS_WINE = IS_WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")
AWKWARD_ARGUMENTS = [
    *("plain", "", "two words", "a,b", "a&b|c", "(x)", "x^2", "it's", "50%", "%PATH%", "$HOME", "<0.3", "x*", "-9.5"),
    *("`a b` >= 0", 'a\\"b & c', 'when = date(`day`, "%d/%m/%Y")', '"', "C:\\my data\\", "höhe [m]"),
]
PRINT_ARGUMENTS = "import json, sys; print(json.dumps(sys.argv[1:]))"

# These two scripts run pca in a hidden console of their own, so that nothing reaches the console of the tests.
PRESS_CTRL_C = """
import ctypes, os, subprocess, sys, time
kernel32 = ctypes.windll.kernel32
kernel32.SetConsoleCtrlHandler(None, False)
run = subprocess.Popen(sys.argv[1:], stdin=sys.stdin, stdout=sys.stdout, stderr=sys.stderr)
ignore = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(lambda event: True)
kernel32.SetConsoleCtrlHandler(ignore, True)
while not os.path.exists("press") and run.poll() is None:
    time.sleep(0.01)
kernel32.GenerateConsoleCtrlEvent(0, 0)
print(hex(run.wait()))
"""
READ_THE_SCREEN = """
import ctypes, msvcrt, os, subprocess, sys
kernel32 = ctypes.windll.kernel32
kernel32.SetConsoleOutputCP(437)
with open(os.open("CONOUT$", 2), "wb") as screen:
    subprocess.run(sys.argv[1:], stdout=screen, stderr=screen, check=True)
    text, handle = ctypes.create_unicode_buffer(2000), ctypes.c_void_p(msvcrt.get_osfhandle(screen.fileno()))
    kernel32.ReadConsoleOutputCharacterW(handle, text, 1999, 0, ctypes.byref(ctypes.c_uint()))
sys.stdout.buffer.write(text.value.encode())
"""


def in_a_console(script, *arguments, **settings):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.Popen(command, creationflags=subprocess.CREATE_NO_WINDOW, **pipes, **settings)


@pytest.mark.parametrize("output", ["out.csv", "out.xlsx", "out.npy"])
def test_ctrl_c_leaves_the_old_file_and_nothing_else(pca, output):
    pca("reduce", write(correlated(300, 4)), "--save-model", "m.json")
    write("old", output), os.mkdir("scratch")
    command = [*COMMAND, "transform", "-m", "m.json", "-q", "-o", output]
    with in_a_console(PRESS_CTRL_C, *command, env=os.environ | {"TMPDIR": os.path.abspath("scratch")}) as run:
        run.stdin.write(Path("data.csv").read_bytes())
        run.stdin.flush()
        wait_until(lambda: list(Path().glob("scratch/*/*" if output == "out.xlsx" else ".pca-*")))
        write("", "press")
        run.wait(60)
        assert (run.stdout.read().strip(), run.stderr.read()) == (b"0xc000013a", b"")
    assert Path(output).read_text() == "old"
    assert (sorted(os.listdir()), os.listdir("scratch")) == (["data.csv", "m.json", output, "press", "scratch"], [])


@pytest.mark.parametrize("options", [["-o", "-"], []], ids=["the table", "the preview"])
def test_a_console_shows_any_character_whatever_its_code_page(options):
    path = write(framed(correlated(4, 3)).assign(town="Łódź"))
    with in_a_console(READ_THE_SCREEN, *COMMAND, "reduce", path, "-q", *options) as run:
        shown, errors = run.communicate(timeout=120)
    assert shown.decode().count("Łódź") == 4, (shown, errors)
    assert (b"town,PC1" in shown) == bool(options)


def test_an_output_that_is_open_elsewhere_is_refused_before_the_input_is_read(pca):
    with open(write("old", "scores.csv")):
        run = pca("reduce", write(b"\xff"), "-o", "scores.csv", "--save-model", "m.json", status=1)
    says(run, "Can't write scores.csv: it is open in another program, such as Excel.", "Close it there")
    assert (sorted(os.listdir()), Path("scores.csv").read_text()) == (["data.csv", "scores.csv"], "old")


def test_an_output_that_is_opened_during_the_run_changes_no_file():
    with Outputs([]) as outputs:
        for name in (write("old", "a.csv"), "new.csv", write("old", "b.csv")):
            outputs.claim(name, "-o").write(b"new")
        with open("b.csv"), pytest.raises(PcaError, match=r"b\.csv: it is open in another program"):
            outputs.publish()
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"a.csv": "old", "b.csv": "old"}


def test_an_output_that_is_open_for_a_moment_is_replaced():
    with Outputs([]) as outputs:
        outputs.claim(write("old", "a.csv"), "-o").write(b"new")
        threading.Timer(0.1, open("a.csv").close).start()  # noqa: SIM115
        outputs.publish()
    assert Path("a.csv").read_text() == "new"


def test_a_replaced_file_keeps_its_access_list(pca):
    from pca_cli.system import windows

    inherited = windows.read_acl(write("old", "private.csv"))
    descriptor, size = ctypes.c_void_p(), ctypes.c_uint()
    convert = ctypes.windll.advapi32.ConvertStringSecurityDescriptorToSecurityDescriptorW
    # Only the system, the administrators and the owner have access, and nothing is inherited.
    assert convert("D:P(A;;FA;;;SY)(A;;FA;;;BA)(A;;FA;;;OW)", 1, ctypes.byref(descriptor), ctypes.byref(size))
    windows.write_acl("private.csv", ctypes.string_at(descriptor, size.value))
    private = windows.read_acl("private.csv")
    pca("reduce", WINE, "-o", "private.csv")
    assert windows.read_acl("private.csv") == private != inherited


def test_names_that_windows_would_confuse_or_refuse(pca):
    says(pca("reduce", WINE, "-o", "A.csv", "--loadings", "a.csv", status=2), "also the output of -o")
    says(pca("reduce", write(b"\xff"), "-o", "DATA.CSV", status=2), "also an input")
    says(pca("reduce", "data.csv", "-o", "what?.csv", status=1), "Can't write what?.csv")
    says(pca("reduce", "data.csv", "-o", "new/", status=1), "is a folder")
    assert os.listdir() == ["data.csv"]


def test_wildcards_in_file_names_are_expanded(pca):
    os.mkdir("runs [old]")
    names = [write(correlated(9, 3, seed), f"runs [old]\\day{seed}.csv") for seed in (1, 2, 3)]
    assert pca("reduce", "runs [old]\\day*.csv").out == pca("reduce", *names).out
    assert len(pca("reduce", "runs [old]/day?.csv").table) == 27
    says(pca("reduce", "night*.csv", status=1), "night*.csv: No such file")


def test_arguments_are_quoted_for_cmd(monkeypatch):
    monkeypatch.setattr(shell, "_quotes_for_windows", True)
    monkeypatch.setattr(shell, "_windows_shell", lambda: "cmd.exe")
    for argument in AWKWARD_ARGUMENTS:
        line = shell.join([sys.executable, "-S", write(PRINT_ARGUMENTS, "show.py"), argument, "end"])
        assert json.loads(subprocess.check_output(line, shell=True)) == [argument, "end"], line


@pytest.mark.parametrize("name", ["powershell.exe", "pwsh.exe"])
def test_arguments_are_quoted_for_powershell(monkeypatch, name):
    if not shutil.which(name) or IS_WINE:
        pytest.skip(f"there is no working {name}")
    monkeypatch.setattr(shell, "_quotes_for_windows", True)
    monkeypatch.setattr(shell, "_windows_shell", lambda: name)
    line = "& " + shell.join([sys.executable, write(PRINT_ARGUMENTS, "show.py"), *AWKWARD_ARGUMENTS])
    command = [name, "-NoProfile", "-ExecutionPolicy", "Bypass", "-File", write("\ufeff" + line, "show.ps1")]
    assert json.loads(subprocess.check_output(command)) == AWKWARD_ARGUMENTS


@pytest.mark.skipif(IS_WINE, reason="Wine 8 doesn't tell psutil the name of another process")
def test_the_shell_that_started_the_run_is_recognised():
    # A copy of cmd under PowerShell's name stands in for it.
    shutil.copy(os.environ["COMSPEC"], "pwsh.exe")
    script = write(
        "from pca_cli.system import shell; shell.quote_for_users_shell(); print(shell.quote('$x'))", "show.py"
    )
    environment = {name: value for name, value in os.environ.items() if name != "MSYSTEM"}
    for program, quoted in ((os.environ["COMSPEC"], b'"$x"'), (os.path.abspath("pwsh.exe"), b"'$x'")):
        assert subprocess.check_output([program, "/c", sys.executable, script], env=environment).strip() == quoted


def test_a_printed_fix_can_be_pasted_into_cmd(monkeypatch):
    monkeypatch.delenv("MSYSTEM", raising=False)
    table = framed(correlated(30, 3)).round(2).astype(str).rename(columns={"x2": "R&D, % of sales"})
    table.iloc[7, 2] = "see note"
    line = f'"{Path(sysconfig.get_path("scripts"), "pca.exe")}" reduce {write(table)} -q'
    said = subprocess.run(line, shell=True, capture_output=True).stderr.decode()
    fix = re.search(r"--exclude .*sales\S*?(?=[.,]\s)", said)
    assert fix, said
    pasted = subprocess.run(f"{line} {fix[0]}", shell=True, capture_output=True)
    assert pasted.stdout == process("reduce", "data.csv", "--exclude", "R&D, % of sales", check=True).stdout
