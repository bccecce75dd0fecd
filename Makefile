PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
READY = $(VENV)/.installed

MINDSPORE = .venv-mindspore
EXPORTS = .venv-exports
MINDSPORE_1 = .venv-mindspore-1
PYTHON_3_7 ?= python3.7
PROGRAMS = tests/samples/programs
FUZZ_CASES ?= 100000

.PHONY: test-exports install demo test lint fuzz bench test-linalg test-mindspore test-onnx test-simplify test-stablehlo
.PHONY: samples samples-dat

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

fuzz: $(READY)
	ANF_FUZZ_CASES=$(FUZZ_CASES) $(BIN)/pytest --quiet -n auto -k test_fuzz

test-linalg: $(READY)
	ANF_WHOLE_SUITE=1 $(BIN)/pytest --quiet -n auto tests/transforms/linalg

test-simplify: $(READY)
	ANF_WHOLE_SUITE=1 $(BIN)/pytest --quiet -n auto tests/transforms/test_simplify_*.py

test-onnx: $(READY)
	ANF_WHOLE_SUITE=1 $(BIN)/pytest --quiet -n auto tests/printer/onnx_export

test-stablehlo: $(READY)
	ANF_WHOLE_SUITE=1 $(BIN)/pytest --quiet -n auto tests/transforms/lowering/test_stablehlo_suite.py

bench: $(READY)
	$(BIN)/pip install --quiet --disable-pip-version-check -e '.[bench]'
	$(BIN)/python benchmarks/run.py $(SECTIONS)

# MindSpore 2.10 fails on NumPy 2.
$(MINDSPORE)/.installed: pyproject.toml
	$(PYTHON) -m venv $(MINDSPORE)
	$(MINDSPORE)/bin/pip install --quiet --disable-pip-version-check \
		mindspore==2.10.0 'numpy<2' pytest -e .
	touch $@

test-mindspore: $(MINDSPORE)/.installed
	$(MINDSPORE)/bin/pytest --quiet tests/mindspore
	$(MINDSPORE)/bin/pytest --quiet tests/test_docs.py -k dumps.md

$(EXPORTS)/.installed: pyproject.toml
	$(PYTHON) -m venv $(EXPORTS)
	$(EXPORTS)/bin/pip install --quiet --disable-pip-version-check \
		jax==0.10.2 flax==0.12.8 optax==0.2.9 torch==2.13.0 torch-mlir==20261001 pytest -e .
	touch $@

test-exports: $(EXPORTS)/.installed
	$(EXPORTS)/bin/pytest --quiet tests/exports

samples: $(MINDSPORE)/.installed $(EXPORTS)/.installed
	$(MINDSPORE)/bin/python $(PROGRAMS)/with_mindspore.py
	$(EXPORTS)/bin/python $(PROGRAMS)/with_jax.py
	$(EXPORTS)/bin/python $(PROGRAMS)/with_torch.py

$(MINDSPORE_1)/.installed:
	$(PYTHON_3_7) -m venv $(MINDSPORE_1)
	$(MINDSPORE_1)/bin/pip install --quiet --disable-pip-version-check \
		mindspore==1.0.0 'protobuf<3.21'
	touch $@

samples-dat: $(MINDSPORE_1)/.installed
	$(MINDSPORE_1)/bin/python $(PROGRAMS)/with_mindspore_1.py
