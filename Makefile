PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test

demo: .venv/demo-installed
	$(BIN)/ducklink demo

test: .venv/test-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/demo-installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[demo]'
	touch $@

# The tests run with one release of torch; the package itself accepts a range.
.venv/test-installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet torch==2.13.0 --editable '.[all,dev]'
	touch $@
