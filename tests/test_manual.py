"""The manual's examples run, say what it says they do, and cover every option."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, SAMPLES

from pca_cli.cli.main import pca as commands

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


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
    for param in commands.commands[name].params:
        for option in (option for option in (*param.opts, *param.secondary_opts) if option.startswith("-")):
            assert re.search(f"[` ]{option}[` ]", manual), option
            assert option in shown


def test_every_model_field_is_documented():
    page, model = (
        (ROOT / "docs/model-format.md").read_text("utf-8"),
        json.loads((ROOT / "tests/reference/model_v1.json").read_text()),
    )
    fields = [*model, *(name for value in model.values() if isinstance(value, dict) for name in value)]
    assert [name for name in fields if f"`{name}`" not in page] == []


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            text = (page.parent / target if target else page).read_text("utf-8")
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in text.lower(), (page.name, anchor)
