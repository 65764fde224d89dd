PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint test-engines bench

demo: $(VENV)/.dev
	@mkdir -p demo
	$(BIN)/python examples/credit_data.py demo/credit.csv
	$(BIN)/foldwise fit demo/credit.csv --target Status --goal 'recall>=0.8' --out demo/run
	$(BIN)/foldwise predict demo/run/model.json demo/credit.csv --reasons 2 --out demo/scored.csv
	@echo "Open demo/run/report.html in a browser. The scored rows are in demo/scored.csv."

test: $(VENV)/.dev
	$(BIN)/pytest -q -n 2 --dist loadgroup

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-engines: $(VENV)/.engines
	bash scripts/engines.sh
	$(BIN)/pytest -q -m engines

# ONLY="search binning" reruns those parts and keeps the rest of the page.
bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[$*]'
	@touch $@
