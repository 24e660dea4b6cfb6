# `make run` and `make test` need only Python 3.11 or later. `make lint` also needs npm, and
# `make integration` skips a test whose server or browser is not installed.
PYTHON ?= python3
VENV ?= .venv
# Looked up at each use, since the virtualenv may not be there yet.
BIN = $(VENV)/$(shell test -d $(VENV)/Scripts && echo Scripts || echo bin)
PIP = $(BIN)/python -m pip install --quiet --disable-pip-version-check
WHEELS ?= --only-binary :all:
NO_WHEELS = The dependencies were not installed. Unless the network failed, they have no wheels for \
	this platform or this Python (an Intel Mac has none). See Platforms in README.md.

.PHONY: run test integration lint lint-pages slow chaos chaos-cluster bench load screenshots messages lock

run: $(VENV)/requirements.txt
	@exec $(BIN)/python manage.py demo

test: $(VENV)/tests/requirements.txt
	$(BIN)/pytest -n 2 -m "not integration and not slow" $(ARGS)

# More workers than cores, because these tests often wait for a clock.
integration: $(VENV)/tests/requirements.txt
	$(BIN)/pytest -n 4 -m "integration and not slow" $(ARGS)

lint: $(VENV)/tests/requirements.txt lint-pages
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Holds the scripts and styles to the oldest browsers, which package.json names.
lint-pages: node_modules/.package-lock.json
	npm run --silent lint

node_modules/.package-lock.json: package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund --loglevel=error

slow: $(VENV)/tests/requirements.txt
	$(BIN)/pytest -n 2 -m slow $(ARGS)

chaos: $(VENV)/tests/requirements.txt
	$(BIN)/python -m tests.chaos $(ARGS)

chaos-cluster: $(VENV)/tests/requirements.txt $(VENV)/deploy/cluster/requirements.txt
	$(BIN)/python -m tests.chaos.cluster $(ARGS)

bench: $(VENV)/tests/benchmarks/requirements.txt
	$(BIN)/python -m tests.benchmarks.bench $(ARGS)

load: $(VENV)/tests/requirements.txt
	$(BIN)/python -m tests.benchmarks.load $(ARGS)

screenshots: $(VENV)/tests/requirements.txt
	$(BIN)/python -m tests.journeys.screenshots

messages: $(VENV)/requirements.txt
	$(BIN)/python -m tests.languages.messages $(ARGS)

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=...")'
	$(PYTHON) -m venv $(VENV) || (rm -f $@; exit 1)

# A copy of each requirements file marks it as installed.
$(VENV)/%.txt: %.txt requirements.txt | $(VENV)/pyvenv.cfg
	@$(PIP) $(WHEELS) -r requirements.txt || (echo "$(NO_WHEELS)" >&2; exit 1)
	$(PIP) -r requirements.txt -r $<
	@mkdir -p $(@D) && cp $< $@

$(VENV)/tests/benchmarks/requirements.txt: $(VENV)/tests/requirements.txt
.PRECIOUS: $(VENV)/%.txt

# Pins what pyproject.toml asks for. Needs uv.
COMPILE = uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
lock:
	$(COMPILE) pyproject.toml -o requirements.txt
	$(COMPILE) pyproject.toml --extra s3 -c requirements.txt | grep -vxFf requirements.txt > deploy/cluster/requirements.txt
	$(COMPILE) --group dev -c requirements.txt -o tests/requirements.txt
	$(COMPILE) --group bench -c requirements.txt -o tests/benchmarks/requirements.txt
