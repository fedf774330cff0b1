# Each target makes .venv and installs what it needs. ARGS goes to its command:
#   make demo ARGS="--port 8080"
#   make test ARGS="-k retry"

NEW_ENOUGH := import sys; sys.exit(sys.version_info < (3, 11))
PYTHON ?= $(shell for name in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$name -c '$(NEW_ENOUGH)' 2>/dev/null && echo $$name && break; done)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -r

.PHONY: demo test bench lint format

demo: .venv/run.stamp
	@$(BIN)/python manage.py demo $(ARGS)

test: .venv/dev.stamp
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

bench: .venv/dev.stamp
	$(BIN)/python -m benchmarks $(ARGS)

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(SCRATCH) $(BIN)/mypy
	$(SCRATCH) $(BIN)/python manage.py makemigrations --check --dry-run

# The checks load the settings, and must leave a real workspace alone.
lint: SCRATCH := REPRISE_HOME=.venv/scratch DATABASE_URL=

format: .venv/dev.stamp
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Reprise needs Python 3.11 or later." >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/run.stamp: requirements.txt | $(BIN)/pip
	$(INSTALL) requirements.txt
	@touch $@

.venv/dev.stamp: requirements.txt requirements-dev.txt | $(BIN)/pip
	$(INSTALL) requirements-dev.txt
	@touch $@ .venv/run.stamp
