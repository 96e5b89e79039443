PYTHON ?= python3
BIN := .venv/bin
PINS := -c constraints.txt
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-postgres lint bench accuracy train chaos local-model

demo: .venv/.base
	$(BIN)/truecron demo

test: .venv/.dev
	$(BIN)/pytest -n 4 --dist loadgroup -q -m 'not slow'

test-slow: .venv/.dev
	$(BIN)/pytest -n 2 --dist loadgroup -q -m slow

test-postgres: .venv/.dev
	$(BIN)/pytest -n 4 --dist loadgroup -q -m 'not slow' --postgres

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.bench
	$(BIN)/python -m bench $(ARGS)

accuracy: .venv/.base
	$(BIN)/python -m accuracy $(ARGS)

train: .venv/.train
	$(BIN)/python -m training $(ARGS)

chaos: .venv/.dev
	$(BIN)/python -m chaos $(ARGS)

local-model: .venv/.dev
	$(BIN)/python tests/local_model/build.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q $(PINS) -e .
	@touch $@

.venv/.dev .venv/.bench .venv/.train: .venv/.%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q $(PINS) -e '.[$*]'
	@touch $@
