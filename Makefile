PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint bench

demo: $(VENV)/.installed
	mkdir -p demo
	$(BIN)/pca reduce sample_data/rail_synthetic.csv --encoding latin-1 \
	    --derive 'MINUTOS = minutes(TRAMO_HORARIO)' \
	    --filter "NUCLEO_CERCANIAS == 'BARCELONA'" --drop-time TRAMO_HORARIO=00:30-04:30 \
	    --group-by MINUTOS --agg sum --cols VIAJEROS_SUBIDOS,VIAJEROS_BAJADOS \
	    -o demo/scores.csv --plots demo/plots --color MINUTOS --report demo/report.html

test: $(VENV)/.installed-dev
	$(BIN)/pytest -q -n auto

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.installed-bench
	$(BIN)/python -m benchmarks $(CASES)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[$*]'
	touch $@
