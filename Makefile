PYTHON ?= python3
VENV ?= .venv
FUZZ_SECONDS ?= 60
BIN := $(VENV)/bin
COMPILED := $(shell grep -rlx --include='*.py' 'import cython' pca_cli)

.PHONY: demo test test-bounds fuzz lint bench compile

demo: $(VENV)/.installed
	mkdir -p demo
	$(BIN)/pca reduce sample_data/rail_synthetic.csv --encoding latin-1 \
	    --derive 'MINUTOS = minutes(TRAMO_HORARIO)' \
	    --filter "NUCLEO_CERCANIAS == 'BARCELONA'" --drop-time TRAMO_HORARIO=00:30-04:30 \
	    --group-by MINUTOS --agg sum --cols VIAJEROS_SUBIDOS,VIAJEROS_BAJADOS \
	    -o demo/scores.csv --plots demo/plots --color MINUTOS --report demo/report.html

test: $(VENV)/.installed-dev
	$(BIN)/pytest -q -n auto

# The loops read untrusted bytes, so their tests also run against a build that checks every index.
test-bounds: $(VENV)/.installed-dev
	rm -rf build/checked/lib
	PCA_BOUNDS_CHECKS=1 $(BIN)/python setup.py -q build --build-base build/checked --build-lib build/checked/lib
	PCA_BOUNDS_CHECKS=1 PYTHONPATH=$(CURDIR)/build/checked/lib $(BIN)/pytest -q -n auto tests/reading \
	    -W error::pytest.PytestUnraisableExceptionWarning

# Not part of CI. It needs GCC's address and undefined-behaviour sanitizers.
fuzz: $(VENV)/.installed-dev
	rm -rf build/fuzz
	CFLAGS='-fsanitize=address,undefined -fno-sanitize-recover=all' \
	    $(BIN)/python setup.py -q build --build-base build/fuzz --build-lib build/fuzz/lib
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" ASAN_OPTIONS=detect_leaks=0 \
	    PYTHONMALLOC=malloc PYTHONPATH=$(CURDIR)/build/fuzz/lib $(BIN)/python tests/fuzz_loop.py $(FUZZ_SECONDS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.installed-bench
	$(BIN)/python -m benchmarks $(CASES)

# After an edit, this is quicker than installing again. An old build would hide the edited file, so it goes first.
compile: build/.compiled

build/.compiled: setup.py $(COMPILED)
	rm -f $(patsubst %.py,%.*.so,$(COMPILED))
	$(BIN)/python setup.py -q build_ext --inplace --force
	mkdir -p build && touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml setup.py $(COMPILED) | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	$(BIN)/python -m compileall -q pca_cli
	touch $@

$(VENV)/.installed-%: pyproject.toml setup.py $(COMPILED) | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[$*]'
	$(BIN)/python -m compileall -q pca_cli
	touch $@
