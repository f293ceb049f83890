# Every target sets up what it needs. The machine must have Python 3.10 or later; `lint` and `bundle` need Node too.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode
OTHER_DBTS := 1.9 1.12 1.8
AIRFLOW := 3.3
OTHER_AIRFLOWS := 2.11 3.1
EXPLORER := shared/foreshock/_explorer
NPM := npm --prefix $(EXPLORER)/web
NODE_MODULES := $(EXPLORER)/web/node_modules/.package-lock.json

.PHONY: help demo demo-airflow test test-all test-spark lint lint-explorer format bundle bench clean

help:
	@echo "make demo          watch Foreshock stop a breaking dbt run"
	@echo "make demo-airflow  start Airflow on this machine, with DAGs around the demo's dbt project"
	@echo "make test          run the tests, with the hook's on dbt $(OTHER_DBTS) too, and the plugin's on Airflow $(AIRFLOW)"
	@echo "make test-all      the same, then the slow tests, Celery, Spark (needs Java 17), and Airflow $(OTHER_AIRFLOWS)"
	@echo "make lint          check style, types and layers, and that the explorer's bundle matches its source"
	@echo "make format        fix style"
	@echo "make bundle        build the explorer's bundle, which is committed"
	@echo "make bench         measure speed and memory; options go in ARGS, as in ARGS=--help"
	@echo "make clean         remove all that these targets made"

demo: .venv/.demo
	@$(BIN)/python examples/demo.py

demo-airflow: .venv/.demo .venvs/airflow-$(AIRFLOW)/.ready
	@exec $(BIN)/python examples/demo_airflow.py --airflow .venvs/airflow-$(AIRFLOW) $(ARGS)

test: .venv/.dev $(OTHER_DBTS:%=.venvs/dbt-%/.ready) .venvs/airflow-$(AIRFLOW)/.ready
	$(BIN)/pytest --numprocesses 2 --dist loadscope -m 'not slow'
	@$(MAKE) --no-print-directory --jobs 2 --keep-going test-airflow-$(AIRFLOW) $(OTHER_DBTS:%=test-dbt-%)

test-all: test test-spark $(OTHER_AIRFLOWS:%=.venvs/airflow-%/.ready)
	$(BIN)/pytest -m 'slow and not spark'
	.venvs/airflow-$(AIRFLOW)/bin/pytest --quiet tests/airflow -m slow || test $$? = 5  # 5: none is marked
	@$(MAKE) --no-print-directory --jobs 2 --keep-going $(OTHER_AIRFLOWS:%=test-airflow-%)

test-spark: .venv/.dev .venvs/spark/.ready .venvs/airflow-$(AIRFLOW)/.ready
	.venvs/spark/bin/pytest --quiet -m spark $$(grep -rl --include='test_*.py' 'mark\.spark' tests)

test-airflow-%: .venv/.dev .venvs/airflow-%/.ready
	.venvs/airflow-$*/bin/pytest --quiet tests/airflow -m 'not slow'

test-dbt-%: .venv/.dev .venvs/dbt-%/.ready
	FORESHOCK_TEST_DBT=.venvs/dbt-$*/bin/dbt $(BIN)/pytest --quiet -m $(if $(filter 1.8,$*),dbt18,every_dbt)

lint: .venv/.dev .venvs/airflow-$(AIRFLOW)/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	.venvs/airflow-$(AIRFLOW)/bin/mypy --cache-dir .mypy_cache/airflow airflow_plugin
	$(BIN)/lint-imports
	@$(MAKE) --no-print-directory lint-explorer

lint-explorer: $(NODE_MODULES)
	$(NPM) run --silent check
	@fresh=$$(mktemp -d) && trap 'rm -rf "$$fresh"' EXIT && \
	$(NPM) run --silent build -- --logLevel error --outDir "$$fresh" && \
	{ diff -rq "$$fresh" $(EXPLORER)/bundle || { echo "The bundle differs from its source: run make bundle."; exit 1; }; }

bundle: $(NODE_MODULES)
	$(NPM) run --silent build

format: .venv/.dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: .venv/.dev .venvs/airflow-$(AIRFLOW)/.ready
	@$(BIN)/python -m bench $(ARGS)

clean:
	rm -rf .venv .venvs .demo .bench $(EXPLORER)/web/node_modules

$(NODE_MODULES): $(EXPLORER)/web/package-lock.json
	@node -e 'const [a, b] = process.versions.node.split(".").map(Number); process.exit(a * 100 + b < 2019 ? 1 : 0)' \
		|| { echo "Working on the explorer needs Node 20.19 or later, with npm."; exit 1; }
	$(NPM) ci --no-audit --no-fund
	@touch $@

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 10) and "Python 3.10 or later is needed: set PYTHON.")'
	@echo "Creating .venv"
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

.venv/.demo .venv/.dev: .venv/.%: pyproject.toml | $(BIN)/uv
	@echo "Installing Foreshock and its $* dependencies into .venv"
	@$(INSTALL) --python .venv --editable '.[fast,server]' --group $*
	@touch $@

.PRECIOUS: .venvs/dbt-%/.ready
.venvs/dbt-%/.ready: pyproject.toml .ci/dbt-excludes.txt | $(BIN)/uv
	@echo "Installing dbt $* into $(@D)"
	@$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(@D)
	@$(INSTALL) --python $(@D) --editable '.[fast]' --excludes .ci/dbt-excludes.txt 'dbt-core==$*.*' dbt-duckdb
	@touch $@

.PRECIOUS: .venvs/airflow-%/.ready
.venvs/airflow-%/.ready: pyproject.toml | $(BIN)/uv
	@echo "Installing Airflow $* into $(@D)"
	@$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(@D)
	@$(INSTALL) --python $(@D) --editable '.[airflow,fast]' --group airflow-dev 'apache-airflow==$*.*'
	@touch $@

.venvs/spark/.ready: pyproject.toml | $(BIN)/uv
	@echo "Installing Spark into $(@D)"
	@$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(@D)
	@$(INSTALL) --python $(@D) --editable '.[fast,spark]' --group spark-dev
	@touch $@
