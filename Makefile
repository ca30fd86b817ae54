PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
ARGS ?=

# The pins are those of the published run. Where they have no build, the newest versions do.
install = $(BIN)/python -m pip install --quiet -c constraints.txt -e '.[$(1)]' || \
	{ echo "The pinned versions cannot be installed here. Trying without pins."; \
	  $(BIN)/python -m pip install --quiet -e '.[$(1)]'; }

.PHONY: reproduce atlas book test test-long test-lowest env env-bench lab lint bench bench-reading scale large baselines publish

reproduce: env
	$(BIN)/recfolio run $(ARGS)

atlas: env
	$(BIN)/recfolio run 10 11 12 $(ARGS)

book: env
	$(BIN)/python book/build.py $(ARGS)

test: env
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

# Whole runs of the notebooks, of nbgrader and of a cluster.
test-long: env
	$(BIN)/pytest -n 2 --dist worksteal -m long $(ARGS)

# Every lower bound of pyproject.toml as a pin, which includes Colab's pandas and kernel.
test-lowest:
	$(PYTHON) -m venv $(VENV)-lowest
	grep -oE '[a-z0-9-]+>=[0-9.]+' pyproject.toml | grep -v hatchling | sed 's/>=/==/' > $(VENV)-lowest/pins.txt
	$(VENV)-lowest/bin/pip install --quiet -c $(VENV)-lowest/pins.txt -e '.[cluster]' ipywidgets pytest pytest-xdist pytrec-eval-terrier
	$(VENV)-lowest/bin/pytest -n 2 --dist worksteal $(ARGS)

lab: env
	$(BIN)/jupyter lab notebooks $(ARGS)

lint: env
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: env-bench
	$(BIN)/python benchmarks/speed.py $(ARGS)

bench-reading: env
	$(BIN)/python benchmarks/reading.py

scale: env
	$(BIN)/python benchmarks/scale.py $(ARGS)

large: env
	$(BIN)/python benchmarks/large.py

baselines: env
	$(BIN)/python scripts/check_baselines.py $(ARGS)

publish: env
	$(BIN)/python scripts/publish.py $(ARGS)

env: $(VENV)/.installed
env-bench: $(VENV)/.installed-bench

$(VENV)/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("recfolio needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@echo "Installing the packages into $(VENV). The first time, this takes a few minutes."
	@$(call install,dev)
	@touch $@

$(VENV)/.installed-bench: $(VENV)/.installed
	@$(call install,bench)
	@touch $@
