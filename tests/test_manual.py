"""The manual's examples run, say what it says they do, and cover every option."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from support import IS_WINDOWS, ROOT, SAMPLES

from pca_cli.cli.group import pca as commands

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")), ROOT / "CHANGELOG.md"]


def examples(page):
    return re.findall(r"^```(sh|console|python)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def in_bash(script, stop_on_error=False):
    """Run a script in bash, and return its exit status and all that it printed."""
    # make would start these very tests, or the benchmark, so it only has to know its target.
    script = f'make() {{ command make -n -C "{ROOT}" "$@"; }}\n{script}'
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    run = subprocess.run(
        ["bash", "-o", "pipefail", "-ec" if stop_on_error else "-c", script],
        env=os.environ | {"PATH": path, "PYTHONUTF8": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    return run.returncode, run.stdout


def without_a_shell(pca, script, stop_on_error=True):
    """Run a script of plain pca commands as `in_bash` would. At any other command, skip the rest of the test."""
    printed = ""
    for line in script.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        if not words:
            continue
        if words[0] != "pca" or re.search("[|<>;$]", re.sub("'[^']*'|\"[^\"]*\"", "", line)):
            pytest.skip(f"the page's earlier examples ran, but this one needs a POSIX shell: {line[:60]}")
        run = pca(*words[1:], status=(0, 1, 2, 3))
        printed += run.err + run.out
        if run.status and stop_on_error:
            return run.status, printed
    return 0, printed


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples(pca, page):
    shell = partial(without_a_shell, pca) if IS_WINDOWS else in_bash
    shutil.copytree(SAMPLES, "sample_data")
    for language, text in examples(page):
        if language == "python":
            subprocess.run([sys.executable, "-W", "error::UserWarning", "-c", text], check=True)
        elif language == "sh":
            status, printed = shell(text, stop_on_error=True)
            assert status == 0, printed
        else:
            for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
                status, printed = shell(command)
                assert (status != 0) == shown.startswith("error:"), printed
                assert set(shown.splitlines()) - {"…"} <= set(printed.splitlines()), printed


@pytest.mark.parametrize("name", commands.commands)
def test_every_option_is_in_the_manual_and_the_help(pca, name):
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    shown = pca(name, "--help").out
    assert f"Example:\n  pca {name} " in shown
    for param in commands.commands[name].get_params(None):
        for option in (option for option in (*param.opts, *param.secondary_opts) if option.startswith("-")):
            assert re.search(f"[` ]{option}[` ]", manual), option
            assert option in shown


@pytest.mark.parametrize("name", commands.commands)
def test_the_short_help_fits_a_page(pca, name):
    short, full = pca(name, "-h").out, pca(name, "--help").out
    assert short.count("\n") < min(50, full.count("\n"))


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            text = (page.parent / target if target else page).read_text("utf-8", "replace")  # or a picture
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in text.lower().replace(",", ""), (page.name, anchor)
