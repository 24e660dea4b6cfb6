# `make run` and `make test` need only Python 3.11 or later.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: run test lint slow chaos bench load screenshots lock

run: $(VENV)/requirements.txt
	@exec $(BIN)/python manage.py demo

test: $(VENV)/tests/requirements.txt
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

lint: $(VENV)/tests/requirements.txt
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

slow: $(VENV)/tests/requirements.txt
	$(BIN)/pytest -n 2 --dist worksteal -m slow $(ARGS)

chaos: $(VENV)/tests/requirements.txt
	$(BIN)/python -m tests.chaos $(ARGS)

bench: $(VENV)/tests/benchmarks/requirements.txt
	$(BIN)/python -m tests.benchmarks.bench $(ARGS)

load: $(VENV)/tests/requirements.txt
	$(BIN)/python -m tests.benchmarks.load $(ARGS)

screenshots: $(VENV)/tests/requirements.txt
	$(BIN)/python -m tests.journeys.screenshots

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=...")'
	$(PYTHON) -m venv $(VENV) || (rm -f $@; exit 1)

# A copy of each requirements file marks it as installed.
$(VENV)/%.txt: %.txt requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -r requirements.txt -r $<
	@mkdir -p $(@D) && cp $< $@

$(VENV)/tests/benchmarks/requirements.txt: $(VENV)/tests/requirements.txt
.PRECIOUS: $(VENV)/%.txt

# Pins what pyproject.toml asks for. Needs uv.
COMPILE = uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
lock:
	$(COMPILE) pyproject.toml -o requirements.txt
	$(COMPILE) --group dev -c requirements.txt -o tests/requirements.txt
	$(COMPILE) --group bench -c requirements.txt -o tests/benchmarks/requirements.txt
