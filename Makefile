# Every target sets up what it needs. The machine must have Python 3.10 or later.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --editable '.[fast]'
OTHER_DBTS := 1.9 1.12 1.8

.PHONY: help demo test lint format bench clean

help:
	@echo "make demo    watch Foreshock stop a breaking dbt run"
	@echo "make test    run the tests, then the hook's on dbt $(OTHER_DBTS)"
	@echo "make lint    check style, types and layers"
	@echo "make format  fix style"
	@echo "make bench   measure speed and memory; options go in ARGS, as in ARGS=--help"
	@echo "make clean   remove all that these targets made"

demo: .venv/.demo
	@$(BIN)/python examples/demo.py

test: .venv/.dev $(OTHER_DBTS:%=.venvs/dbt-%/.ready)
	$(BIN)/pytest --numprocesses 2 --dist loadscope
	@$(MAKE) --no-print-directory --jobs 2 --keep-going $(OTHER_DBTS:%=test-dbt-%)

test-dbt-%: .venv/.dev .venvs/dbt-%/.ready
	FORESHOCK_TEST_DBT=.venvs/dbt-$*/bin/dbt $(BIN)/pytest --quiet -m $(if $(filter 1.8,$*),dbt18,every_dbt)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: .venv/.demo
	@$(BIN)/python -m bench $(ARGS)

clean:
	rm -rf .venv .venvs .demo .bench

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 10) and "Python 3.10 or later is needed: set PYTHON.")'
	@echo "Creating .venv"
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

.venv/.demo .venv/.dev: .venv/.%: pyproject.toml | $(BIN)/uv
	@echo "Installing Foreshock and its $* dependencies into .venv"
	@$(INSTALL) --python .venv --group $*
	@touch $@

.PRECIOUS: .venvs/dbt-%/.ready
.venvs/dbt-%/.ready: pyproject.toml .ci/dbt-excludes.txt | $(BIN)/uv
	@echo "Installing dbt $* into $(@D)"
	@$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(@D)
	@$(INSTALL) --python $(@D) --excludes .ci/dbt-excludes.txt 'dbt-core==$*.*' dbt-duckdb
	@touch $@
