PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint format docs

demo: .venv/installed
	$(BIN)/trickgym train euchre --minutes 0.5

test: lint
	$(BIN)/pytest -n 2 --dist loadfile
	.ci/check-install

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/installed
	$(BIN)/ruff check --fix --exit-zero .
	$(BIN)/ruff format .

docs: .venv/installed
	$(BIN)/python -m tests.generated

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
