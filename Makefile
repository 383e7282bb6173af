PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile
HAS_CHROMIUM := command -v chromium || command -v chromium-browser || command -v google-chrome

# Bytecode is written as modules are first imported, which is far quicker than compiling all of them.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: chromium constraints demo test

demo: .venv/demo-installed
	$(BIN)/ducklink demo

test: .venv/test-installed chromium
	$(HAS_CHROMIUM) || $(BIN)/playwright install --only-shell chromium
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

# The web page is tested in a real browser: the system's, or else the one that Playwright downloads.
chromium:
	if ! ($(HAS_CHROMIUM)) && [ "$$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release; then \
		apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium; \
	fi

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/demo-installed: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable '.[demo]'
	touch $@

# The tests run with the versions in constraints.txt; the package itself accepts ranges.
.venv/test-installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --constraint constraints.txt torch==2.13.0 --editable '.[all,dev]'
	touch $@

# Run this after adding a dependency: it pins what is new, and keeps the other pins.
# To upgrade a package, first delete its line; to upgrade all, empty the file.
constraints:
	$(PYTHON) -m venv --clear .venv/constraints
	.venv/constraints/bin/python -m pip install --quiet --no-compile --constraint constraints.txt \
		torch==2.13.0 --editable '.[all,dev]'
	echo '# The versions that `make test` installs. `make constraints` writes this file.' > constraints.txt
	.venv/constraints/bin/python -m pip list --format freeze --exclude-editable --exclude pip \
		| sed 's/+.*//' >> constraints.txt
	rm -r .venv/constraints
