PYTHON ?= python3
BIN := .venv/bin
EXTRAS := .[cli,plot,sklearn,dask]

.PHONY: demo test test-public lint bench

demo: .venv/.base
	$(BIN)/python examples/airline_sentiment.py
	$(BIN)/python examples/decoding.py

test: lint
	$(BIN)/pytest -n 2 --dist loadfile

test-public: .venv/.test
	$(if $(PROBMODELS_DATA),,$(error PROBMODELS_DATA must name the folder of public data))
	$(BIN)/pytest -n 2 --dist loadfile -m public_data

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

bench: .venv/.bench
	$(BIN)/python -m benchmarks $(SUITES)

$(BIN)/python:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.test .venv/.bench: .venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable "$(EXTRAS)" --group $*
	touch $@
