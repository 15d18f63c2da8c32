PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-oldest lint docs bench papers calibration

demo: $(VENV)/.product
	$(BIN)/driftgraph demo

test: $(VENV)/.development
	$(BIN)/pytest -n auto --dist loadfile

# Each `name>=version` of pyproject.toml is installed as `name==version`; what those require is the newest that fits.
OLDEST := $(VENV)/oldest
OLDEST_TESTS ?= tests/api tests/data tests/engine tests/numerics tests/plugins/ci_tests tests/report tests/spec

test-oldest: $(OLDEST)/.installed
	$(OLDEST)/bin/pytest $(OLDEST_TESTS) --ignore tests/report/test_browser.py

$(OLDEST)/.installed: pyproject.toml
	$(PYTHON) -m venv --clear $(OLDEST)
	sed -n '/^dependencies/,/^.dependency-groups/p' $< | grep -o '"[^"]*>=[^"]*"' \
		| sed 's/"//g; s/\[.*\]//; s/>=/==/' > $(OLDEST)/minimums.txt
	$(OLDEST)/bin/python -m pip install --quiet 'pip>=25.1'
	$(OLDEST)/bin/python -m pip install --quiet --no-compile --constraint $(OLDEST)/minimums.txt \
		--editable '.[adjustment,dask,learners,networkx,parquet,spss]' --group oldest
	touch $@

lint: $(VENV)/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.product
	$(BIN)/python docs/generate_reference.py
	$(BIN)/python docs/draw_demo.py

# Sachs runs only where you have put your own copy of its data.
BENCHMARKS := $(filter-out $(if $(wildcard data/sachs/data.csv),,%/sachs.toml),$(wildcard specs/benchmarks/*.toml))

bench: $(VENV)/.development
	for spec in $(BENCHMARKS); do $(BIN)/driftgraph compare $$spec --overwrite || exit; done

papers: $(VENV)/.product
	for spec in specs/papers/*.toml; do $(BIN)/driftgraph compare $$spec --overwrite || exit; done

# Refits the weights of the default orientation on simulations and real tables, and redraws docs/reliability.png.
calibration: $(VENV)/.development
	$(BIN)/python -m pip install --quiet --group calibration
	$(BIN)/python benchmarks/calibration

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("driftgraph needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.development: pyproject.toml plugins/peers/pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet 'pip>=25.1'
	$(BIN)/python -m pip install --quiet --editable '.[dask,learners,networkx,parquet]' --editable plugins/peers --group dev
	touch $@ $(VENV)/.product
