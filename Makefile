# Every target sets up what it needs. The machine must have Python 3.10 or later; `lint` and `bundle` need Node too.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode
OTHER_DBTS := 1.9 1.12 1.8
AIRFLOW := 3.3
EXPLORER := shared/foreshock/_explorer
NPM := npm --prefix $(EXPLORER)/web
NODE_MODULES := $(EXPLORER)/web/node_modules/.package-lock.json

# A set is one virtualenv with both hosts. Its Python is a version that uv or pyenv has or can get, or a path.
SETS := oldest newest airflow2
SET_TESTS := engine readers contracts store server alerts consumers
PYTHON_oldest ?= 3.10
PYTHON_newest ?= >=3.13,<3.15
PYTHON_airflow2 ?= 3.12
# The hosts understate their own bounds: Airflow 3.1.0 does not start, and older Airflows read no password with a late
# cryptography, while dbt 1.9.0 needs a later protobuf.
NEEDS_oldest := 'dbt-core==1.9.0' 'apache-airflow~=3.1.8' 'protobuf>=5.29' 'cryptography<47'
NEEDS_newest := --editable '.[fast]' 'apache-airflow>=$(AIRFLOW)'
NEEDS_airflow2 := 'apache-airflow==2.11.*' 'cryptography<47'
SET = --python $(@D) --editable '.[airflow,dbt,lookml,protobuf,server,spark]' --excludes .ci/dbt-excludes.txt $(NEEDS_$*)

.PHONY: help demo demo-airflow test test-all test-slow test-spark $(SETS:%=test-%) lint lint-explorer format bundle bench clean

help:
	@echo "make demo          watch Foreshock stop a breaking dbt run"
	@echo "make demo-airflow  start Airflow on this machine, with DAGs around the demo's dbt project"
	@echo "make test          run the tests, with the hook's on dbt $(OTHER_DBTS) too, and the plugin's on Airflow $(AIRFLOW)"
	@echo "make test-all      the same, then each of these:"
	@echo "  test-oldest      Python 3.10, dbt 1.9, Airflow 3.1 and our lowest bounds, with pure sqlglot"
	@echo "  test-newest      the newest Python, dbt and Airflow, with compiled sqlglot"
	@echo "  test-airflow2    Airflow 2.11, with SQLAlchemy 1.4 and the newest pure sqlglot"
	@echo "  test-slow        installing with pip, Celery (needs Redis), and other long tests"
	@echo "  test-spark       local Spark (needs Java 17)"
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

test-all: test
	@$(MAKE) --no-print-directory --jobs 2 --keep-going test-slow $(SETS:%=test-%) test-spark

$(SETS:%=test-%): test-%: .venvs/%/.ready
	.venvs/$*/bin/pytest --quiet $(SET_TESTS:%=tests/%) -m 'not slow'
	.venvs/$*/bin/pytest --quiet tests/hook -m every_dbt
	.venvs/$*/bin/pytest --quiet tests/airflow -m 'not slow'

test-slow: .venv/.dev $(foreach name,airflow-$(AIRFLOW) oldest airflow2 dbt-adapters,.venvs/$(name)/.ready)
	$(BIN)/pytest --quiet -m 'slow and not spark'
	.venvs/airflow-$(AIRFLOW)/bin/pytest --quiet tests/airflow -m slow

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

# The oldest takes our lowest bounds first; the tests' own tools then move only what they must.
$(SETS:%=.venvs/%/.ready): .venvs/%/.ready: pyproject.toml Makefile .ci/dbt-excludes.txt | $(BIN)/uv
	@echo "Installing the $* set into $(@D)"
	@PYENV_VERSION=$$(pyenv versions --bare 2>/dev/null | sort -rV | paste -sd: -) \
		$(BIN)/uv venv --quiet --clear --no-project --python '$(PYTHON_$*)' $(@D) \
		|| { echo "The $* set needs Python $(PYTHON_$*): install it, or set PYTHON_$* to its path."; exit 1; }
	@$(if $(filter oldest,$*),$(INSTALL) $(SET) --resolution lowest-direct)
	@$(INSTALL) $(SET) --group set
	@touch $@

.venvs/dbt-adapters/.ready: pyproject.toml | $(BIN)/uv
	@echo "Installing dbt's adapters into $(@D)"
	@$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(@D)
	@$(INSTALL) --python $(@D) --editable . --group adapters
	@touch $@

.venvs/spark/.ready: pyproject.toml | $(BIN)/uv
	@echo "Installing Spark into $(@D)"
	@$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(@D)
	@$(INSTALL) --python $(@D) --editable '.[fast,spark]' --group spark-dev
	@touch $@
