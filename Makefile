PYTHON ?= python3
VENV ?= .venv
FUZZ_SECONDS ?= 60
BIN := $(VENV)/bin
export VENV

.PHONY: demo test lint test-bounds test-windows fuzz bench compile install-dev

demo test:
	$(PYTHON) tasks.py $@

# Biome lints the explorer's script, and needs Node.js.
lint:
	$(PYTHON) tasks.py lint
	npx --yes @biomejs/biome@2.6.12 ci

install-dev:
	$(PYTHON) tasks.py install dev

# TESTS holds pytest's arguments. Without them, every test runs.
test-windows: install-dev
	tests/under_wine.sh $(TESTS)

# The loops read untrusted bytes, so their tests also run against a build that checks every index.
test-bounds: install-dev
	rm -rf build/checked/lib
	PCA_BOUNDS_CHECKS=1 $(BIN)/python setup.py -q build --build-base build/checked --build-lib build/checked/lib
	PCA_BOUNDS_CHECKS=1 PYTHONPATH=$(CURDIR)/build/checked/lib $(BIN)/pytest -q -n auto tests/reading \
	    tests/shaping/test_groups.py tests/formats/test_lines.py tests/formats/test_json_members.py \
	    tests/formats/test_writing.py tests/fitting/test_float32.py -W error::pytest.PytestUnraisableExceptionWarning

# Not part of CI. It needs GCC's address and undefined-behaviour sanitizers.
fuzz: install-dev
	rm -rf build/fuzz
	CFLAGS='-fsanitize=address,undefined -fno-sanitize-recover=all' \
	    $(BIN)/python setup.py -q build --build-base build/fuzz --build-lib build/fuzz/lib
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" ASAN_OPTIONS=detect_leaks=0 \
	    PYTHONMALLOC=malloc PYTHONPATH=$(CURDIR)/build/fuzz/lib $(BIN)/python tests/fuzz_loop.py $(FUZZ_SECONDS)

bench:
	$(PYTHON) tasks.py install bench
	$(BIN)/python -m benchmarks $(CASES)
	$(if $(CASES),,$(BIN)/python -m benchmarks.gil)

# After an edit to a compiled module, this is quicker than installing again.
compile:
	$(BIN)/python setup.py -q build_ext --inplace
