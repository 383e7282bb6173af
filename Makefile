PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile

# Bytecode is written as modules are first imported, which is far quicker than compiling all of them.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test

demo: .venv/demo-installed
	$(BIN)/ducklink demo

test: .venv/test-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/demo-installed: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable '.[demo]'
	touch $@

# The tests run with one release of torch; the package itself accepts a range.
.venv/test-installed: pyproject.toml | $(BIN)/python
	$(INSTALL) torch==2.13.0 --editable '.[all,dev]'
	touch $@
