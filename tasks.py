"""Run the demo, the tests or the linters on any system, in a virtual environment that this script sets up.

python tasks.py demo
python tasks.py test [PYTEST_ARGUMENT...]
python tasks.py lint
python tasks.py install [EXTRA]
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ENVIRONMENT = Path(os.environ.get("VENV", ".venv"))
PROGRAMS = ENVIRONMENT / ("Scripts" if sys.platform == "win32" else "bin")


def run(program: str, *arguments: str) -> None:
    """Run one of the environment's programs, and exit if it fails."""
    print(program, *arguments, flush=True)
    if status := subprocess.call([PROGRAMS / program, *arguments]):
        sys.exit(status)


def install(extra: str = "") -> None:
    """Install the project for editing, unless nothing that the installation depends on has changed."""
    stamp = ENVIRONMENT / (f".installed-{extra}" if extra else ".installed")
    compiled = [path for path in Path("pca_cli").rglob("*.py") if b"import cython" in path.read_bytes().splitlines()]
    last_change = max(path.stat().st_mtime for path in (Path("pyproject.toml"), Path("setup.py"), *compiled))
    if stamp.exists() and stamp.stat().st_mtime >= last_change:
        return
    if not PROGRAMS.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=sys.platform != "win32")
    run("python", "-m", "pip", "install", "-q", "-e", f".[{extra}]" if extra else ".")
    run("python", "-m", "compileall", "-q", "pca_cli")
    stamp.touch()


def demo() -> None:
    install()
    os.makedirs("demo", exist_ok=True)
    run(
        *("pca", "reduce", "sample_data/rail_synthetic.csv", "--encoding", "latin-1"),
        *("--derive", "MINUTOS = minutes(TRAMO_HORARIO)"),
        *("--filter", "NUCLEO_CERCANIAS == 'BARCELONA'", "--drop-time", "TRAMO_HORARIO=00:30-04:30"),
        *("--group-by", "MINUTOS", "--agg", "sum", "--cols", "VIAJEROS_SUBIDOS,VIAJEROS_BAJADOS"),
        *("-o", "demo/scores.csv", "--plots", "demo/plots", "--color", "MINUTOS", "--report", "demo/report.html"),
    )


def test(*arguments: str) -> None:
    install("dev")
    if sys.platform == "win32":
        os.environ["PYTHONUTF8"] = "1"  # The tests read their own files as UTF-8.
    run("pytest", "-q", "-n", "auto", *arguments)


def lint() -> None:
    install("dev")
    run("ruff", "check", ".")
    run("ruff", "format", "--check", ".")
    run("mypy")
    for platform in ("linux", "darwin", "win32"):
        if platform != sys.platform:
            run("mypy", "--platform", platform, "--cache-dir", f".mypy_cache/{platform}", "-p", "pca_cli.system")
    run("lint-imports")


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (demo, test, lint, install)}
    if len(sys.argv) < 2 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    os.chdir(Path(__file__).resolve().parent)
    tasks[sys.argv[1]](*sys.argv[2:])
