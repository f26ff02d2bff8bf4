"""The manual's examples run, say what it says they do, and cover every option."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, SAMPLES

from pca_cli.cli.group import pca as commands

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")), ROOT / "CHANGELOG.md"]


def examples(page):
    return re.findall(r"^```(sh|console|python)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def shell(script):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", script],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        env=os.environ | {"PATH": path, "PYTHONUTF8": "1"},
    )


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples(page):
    os.symlink(SAMPLES, "sample_data")
    for language, text in examples(page):
        if language == "python":
            subprocess.run([sys.executable, "-W", "error::UserWarning", "-c", text], check=True)
        elif language == "sh":
            # make would start these very tests, or the benchmark, so it only has to know its target.
            run = shell(f'set -e; make() {{ command make -n -C "{ROOT}" "$@"; }}\n{text}')
            assert run.returncode == 0, run.stdout
        else:
            for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
                run = shell(command)
                assert (run.returncode != 0) == shown.startswith("error:"), run.stdout
                assert set(shown.splitlines()) - {"…"} <= set(run.stdout.splitlines()), run.stdout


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
