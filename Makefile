PYTHON ?= $(shell command -v python3.11 || command -v python3)
BIN := .venv/bin
READY := .venv/ready

.PHONY: demo test lint benchmarks circuits reference

demo: $(READY)
	$(BIN)/qcircsim run renewal:32 --memory 8 --steps 20 --shots 10000 --seed 1

test: $(READY)
	$(BIN)/pytest --numprocesses auto

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

circuits: $(READY)
	$(BIN)/python -m experiments.export_circuits

reference: $(READY)
	$(BIN)/python -m experiments.write_reference

benchmarks: $(READY)
	$(BIN)/pip install --quiet --editable ".[peers]"
	$(BIN)/python -m experiments.benchmarks --write

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
