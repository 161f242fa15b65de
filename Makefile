PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint format docs browser

demo: .venv/installed
	$(BIN)/trickgym train euchre --minutes 1

test: lint browser
	TRICKGYM_SMALL=1 OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile --nbmake tests notebooks
	.ci/check-install

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/installed
	$(BIN)/ruff check --fix --exit-zero .
	$(BIN)/ruff format .

# The browser tests need Chromium. Without root, install it yourself.
browser:
	command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| { apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium >/dev/null; }

docs: .venv/installed
	$(BIN)/python -m tests.generated

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
