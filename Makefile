PYTHON ?= python3
# Another interpreter, as in `make test PYTHON=python3.13`, gets an environment of its own.
VENV ?= .venv$(if $(filter python3,$(PYTHON)),,-$(notdir $(PYTHON)))
BIN := $(VENV)/bin
# `dev` brings PyTorch on Python 3.11 only. Elsewhere add `neural`, or the neural tests skip.
EXTRAS ?= dev,cluster

.PHONY: demo docs figures test test-lowest install-dev benchmark

demo: $(VENV)/installed
	$(BIN)/actr-parse demo --out demo

docs: $(VENV)/installed-docs
	NO_MKDOCS_2_WARNING=1 PATH="$(abspath $(BIN)):$$PATH" mkdocs build

figures: $(VENV)/installed
	$(BIN)/python experiments/manual_figures.py

test: install-dev docs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n 2 --dist loadfile

# The oldest versions that setup.cfg allows. PyTorch is left out, so the neural tests skip.
LOWEST ?= .venv-lowest
test-lowest: $(LOWEST)/installed
	$(LOWEST)/bin/pytest -n 2 --dist loadfile

$(LOWEST)/installed: setup.cfg
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python -m pip install --quiet uv
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --editable '.[cluster]'
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) hypothesis pytest pytest-xdist 'setuptools>=70.1'
	touch $@

benchmark: install-dev
	$(BIN)/python experiments/benchmark.py

install-dev: $(VENV)/installed-$(EXTRAS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/installed-%: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@ $(VENV)/installed
