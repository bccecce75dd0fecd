PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
READY = $(VENV)/.installed

.PHONY: install demo test lint

install: $(READY)

$(READY): pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check -e '.[dev]'
	touch $@

demo: $(READY)
	$(BIN)/xdsl-opt examples/loop.dat -p anf-dce,anf-validate -t anf
	@echo
	$(BIN)/anf dead examples/loop.dat

test: $(READY)
	$(BIN)/lit --succinct --verbose lit-tests
	$(BIN)/pytest --quiet -n auto

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright --pythonpath $(BIN)/python
	$(BIN)/lint-imports
