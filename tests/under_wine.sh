#!/usr/bin/env bash
# Builds the Windows wheel with MinGW, installs it in a Windows Python under Wine, and tests it there.
# The arguments are pytest's. `make test-windows` calls this, once the Linux environment is ready.
#
# The first run installs Wine and MinGW with apt-get, and fetches Python from conda-forge with micromamba.
# Everything else that it needs goes into $PCA_WINE_HOME. The wheel is left in dist/.
set -euo pipefail
cd "$(dirname "$0")/.."
linux_python=$(realpath --no-symlinks "${VENV:-.venv}/bin/python")
# This is outside the project because Wine's folder links to /, and build tools follow links.
home=${PCA_WINE_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/pca-wine}
gcc=x86_64-w64-mingw32-gcc
uv=$home/tools/bin/uv
export WINEPREFIX=$home/wine WINEDEBUG=-all
# Skip the .NET, browser and debugger prompts. numpy needs Microsoft's C runtime, which comes with this Python.
export WINEDLLOVERRIDES='mscoree,mshtml,winedbg.exe=;ucrtbase=n,b'

# Under Wine 8, Python can't start if a standard stream is a Linux file, so all three are pipes.
windows_python() {
  true | wine "$home/python/python.exe" "$@" 2>&1 | cat
}

install_wine_and_mingw() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  if ((EUID != 0)); then as_root=(sudo "${as_root[@]}"); fi
  "${as_root[@]}" apt-get -qq update
  "${as_root[@]}" apt-get -qq install --no-install-recommends wine wine64 gcc-mingw-w64-x86-64-win32 >/dev/null
}

install_windows_python() {
  if ! command -v micromamba >/dev/null; then
    echo "Install micromamba, which fetches Python for Windows, and run this again." >&2
    exit 1
  fi
  mkdir -p "$home"
  # Later versions of Python don't start under Wine 8.
  micromamba create --quiet --yes --prefix "$home/python" --platform win-64 --channel conda-forge python=3.11
  wine winecfg -v win10 >"$home/wine.log" 2>&1
  # Rust libraries, such as Polars, get random bytes from ProcessPrng, which Wine 8 lacks.
  $gcc -shared -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" -x c - -ladvapi32 <<'C'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T count) { return RtlGenRandom(bytes, count); }
C
  # Dask starts by waiting for the clock to stand still, as Windows's does for a 64th of a second and Wine's never does.
  cat >"$home/python/Lib/sitecustomize.py" <<'PYTHON'
import functools, time
time.time = functools.partial(lambda exact: int(exact() * 64) / 64, time.time)
time.monotonic = functools.partial(lambda exact: int(exact() * 64) / 64, time.monotonic)
PYTHON
  "$linux_python" -m venv "$home/tools"
  "$home/tools/bin/pip" install --quiet uv
  touch "$home/ready"
}

# The wheel is built from the source distribution, which shows that nothing is missing from that.
build_wheel() {
  cat >"$home/build.cfg" <<CONFIG
[build_ext]
libraries = python3
library_dirs = $home/python
[bdist_wheel]
plat_name = win_amd64
CONFIG
  rm -f dist/*-win_amd64.whl
  CC=$gcc LDSHARED="$gcc -shared -static-libgcc -s" CFLAGS="-DMS_WIN64 -I$home/python/include" \
    SETUPTOOLS_EXT_SUFFIX=.pyd DIST_EXTRA_CONFIG=$home/build.cfg PCA_REQUIRE_COMPILED=1 \
    "$uv" build --quiet --python "$linux_python"
}

# uv fetches the dependencies from outside Wine, which is quicker. Windows's own pip makes pca.exe.
install_wheel() {
  "$uv" pip install --quiet --python "$linux_python" --python-platform windows --python-version 3.11 \
    --only-binary :all: --target "$home/python/Lib/site-packages" pip "$1[test]"
  windows_python -m pip install --quiet --no-index --no-deps --force-reinstall --no-warn-script-location "$1"
}

cross_models() {
  local folder=$home/crossing
  rm -rf "$folder"
  "$linux_python" tests/running/crossing.py fit "$folder/linux"
  windows_python tests/running/crossing.py score "$folder/linux"
  windows_python tests/running/crossing.py fit "$folder/windows"
  "$linux_python" tests/running/crossing.py score "$folder/windows"
}

if ! command -v wine >/dev/null || ! command -v $gcc >/dev/null; then install_wine_and_mingw; fi
if [[ ! -e $home/ready ]]; then install_windows_python; fi
build_wheel
install_wheel dist/*-win_amd64.whl
cross_models
# -P keeps the source folder off the path, so that the tests import the wheel.
PYTHONUTF8=1 PCA_REQUIRE_COMPILED=1 windows_python -u -P -m pytest -q -rfEs -n auto --dist worksteal -p no:cacheprovider "$@"
