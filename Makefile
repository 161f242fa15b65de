PYTHON ?= python3
DEVICE ?= cuda
TARGETS ?= windows 3.14
BIN := .venv/bin
PYTEST := TRICKGYM_SMALL=1 OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile

# Without bytecode, each of the tests' many processes would parse torch and numba afresh.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo quick test suite exhaustive gpu portability lint installs format docs browser

demo: .venv/installed
	$(BIN)/trickgym train euchre --minutes 1

quick: .venv/installed
	$(BIN)/ruff check .
	$(PYTEST) -q -m "not slow and not exhaustive" tests

test:
	$(MAKE) -j3 .venv/installed browser installs
	$(MAKE) -j2 lint suite

suite: .venv/installed
	$(PYTEST) -m "not exhaustive" tests

exhaustive: .venv/installed
	$(PYTEST) -m exhaustive tests
	$(PYTEST) --nbmake notebooks

# Installs nothing. It needs the `cuda` extra, pytest and NVIDIA's compute-sanitizer. DEVICE=cpu rehearses it.
gpu:
	$(or $(wildcard $(BIN)/python),$(PYTHON)) -m tests.gpu $(DEVICE)

# Needs micromamba, Wine and MinGW's binutils.
portability:
	PYTHON=$(PYTHON) .ci/portability "$(TARGETS)"

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

installs:
	PYTHON=$(PYTHON) .ci/check-install

format: .venv/installed
	$(BIN)/ruff check --fix --exit-zero .
	$(BIN)/ruff format .

# The browser tests need Chromium. Without root, install it yourself.
browser:
	command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| { apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium >/dev/null; }

docs: .venv/installed
	$(BIN)/python -m tests.generated

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable ".[dev]"
	touch $@
