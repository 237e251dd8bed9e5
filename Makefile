PYTHON ?= python3
UV := $(shell command -v uv)
BIN := .venv/bin
INSTALL := $(if $(UV),"$(UV)" pip install --compile-bytecode --python $(BIN)/python,$(BIN)/python -m pip install --disable-pip-version-check)

.PHONY: help demo test lint chaos bench kafka python
.DELETE_ON_ERROR:

help:
	@echo "make demo    watch the worker learn, filter, stop and resume"
	@echo "make test    run the tests"
	@echo "make lint    check style and types"
	@echo "make chaos   kill workers and brokers under load, and check that nothing is lost"
	@echo "make bench   measure speed and error beside river, scikit-learn and Vowpal Wabbit"
	@echo "make kafka   run a throwaway Apache Kafka on 127.0.0.1:9092 (needs Java 17 and Maven)"
	@echo
	@echo "Pass arguments with ARGS, as in: make demo ARGS='--bootstrap 127.0.0.1:9092'"

demo: .venv/has-demo
	@$(BIN)/streamnb demo $(ARGS)

test: .venv/has-test
	$(BIN)/python -m pytest -n 2 --dist worksteal $(ARGS)

lint: .venv/has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

chaos: .venv/has-test
	$(BIN)/python -m tests.chaos $(ARGS)
	$(if $(ARGS),,STREAMNB_CHAOS=1 $(BIN)/python -m pytest tests/chaos)

bench: .venv/has-bench
	@$(BIN)/python -m benchmarks $(ARGS)

kafka: python
	@$(PYTHON) deploy/kafka/broker.py $(ARGS)

.venv/has-demo: PROJECT := .
.venv/has-test: PROJECT := .[test]
.venv/has-lint: PROJECT := .[lint,fast]
.venv/has-bench: PROJECT := .[bench]

.venv/has-%: pyproject.toml .venv/pyvenv.cfg
	@echo "Installing what 'make $*' needs into .venv..." >&2
	@$(INSTALL) --quiet --editable '$(PROJECT)'
	@touch $@

.venv/pyvenv.cfg:
	@$(MAKE) --no-print-directory python
ifdef UV
	@"$(UV)" venv --quiet --allow-existing --python "$$(command -v $(PYTHON))" .venv
else
	@$(PYTHON) -c 'import ensurepip, venv' 2>/dev/null || { \
	  echo "$(PYTHON) has no venv module. Install it (on Debian and Ubuntu: apt install python3-venv), or install uv." >&2; exit 1; }
	@$(PYTHON) -m venv .venv
endif

python:
	@command -v $(PYTHON) >/dev/null || { \
	  echo "streamnb needs Python 3.11 or later, and there is no $(PYTHON) on the PATH. Install it, or name one: make PYTHON=python3.12" >&2; exit 1; }
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
	  echo "streamnb needs Python 3.11 or later, and $(PYTHON) is $$($(PYTHON) -V 2>&1). Install a newer one, or name one: make PYTHON=python3.12" >&2; exit 1; }
