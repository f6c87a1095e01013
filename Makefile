# Each target sets up what it needs in .venv. ARGS is passed on, as in `make test ARGS="-k sessions"`.

PYTHON ?= python3
BIN := .venv/bin
ENSEMBLE := models/identification/ensemble
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile --constraint constraints.txt

.PHONY: help demo stack test chaos bench lint

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## /{printf "make %-6s %s\n", $$1, $$2}' Makefile

demo: .venv/has-runtime .venv/kernels ## Run the service on generated traffic, with no outside server
	$(BIN)/clickprint demo $(ARGS)

stack: .venv/has-runtime ## Run Kafka and Redis on loopback, without Docker
	$(BIN)/python -m deploy.local $(ARGS)

test: .venv/has-test .venv/kernels ## Run all tests, those on real Kafka and Redis included
	$(BIN)/pytest $(ARGS)

chaos: .venv/has-test .venv/kernels ## Run the long fault suite
	CLICKPRINT_CHAOS=long $(BIN)/pytest tests/chaos $(ARGS)

bench: .venv/has-test .venv/kernels ## Measure every speed figure beside its peers
	$(BIN)/python -m benchmarks $(ARGS)

lint: .venv/has-test ## Check style, types and the import rule
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Numba's cache misses a change to a function that compiled code calls in another file.
.venv/kernels: $(shell find $(ENSEMBLE) -name '*.py') | $(BIN)/pip
	@find $(ENSEMBLE) -name '*.nb[ic]' -delete
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/has-runtime: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	@touch $@

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable '.[$*]'
	@touch $@
