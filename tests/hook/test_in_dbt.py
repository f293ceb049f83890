"""The hook in real dbt. Each run costs seconds, so one run often shows several things."""

import json
import subprocess

import pytest

from foreshock._estate import Node, Query
from foreshock._store import open_store
from support import dbt_executable
from support.dbt import dbt_version

STAGING = "models/stg.sql"
FILES = {
    "seeds/raw.csv": "id,status,amount,note,spare\n1,paid,5,a,x\n2,open,7,b,y\n",
    STAGING: "select\n  id,\n  status,\n  amount,\n  note,\n  spare\nfrom {{ ref('raw') }}\n",
    "models/paid.sql": """
        {{ config(materialized='ephemeral') }}
        select * from {{ ref('stg') }}
    """,
    "models/mart.sql": """
        select id
        from {{ ref('paid') }}
        where status = 'paid'
    """,
    "models/log.sql": """
        {{ config(materialized='incremental') }}
        select id from {{ ref('stg') }}
        {% if is_incremental() %}
        where amount > (select max(id) from {{ this }})
        {% endif %}
    """,
    "models/listed.sql": """
        {{ log('LISTED IS COMPILING', info=true) if execute }}
        {% do var('extras').append('1 as one') if execute %}
        select {% for column in adapter.get_columns_in_relation(ref('stg')) %}{{ column.name }}, {% endfor %}
        {{ var('extras') | join(', ') if execute }} from {{ ref('stg') }}
    """,
    "models/notes_v1.sql": "select note from {{ ref('listed') }}",
    "models/audited.sql": """
        {% do run_query('create table if not exists main.audit (n int); insert into main.audit values (1)') %}
        select id from {{ ref('paid') }}
    """,
    "snapshots/history.sql": """
        {% snapshot history %}
        {{ config(target_schema='dev', unique_key='id', strategy='check', check_cols=['status']) }}
        select * from {{ ref('stg') }}
        {% endsnapshot %}
    """,
    "models/schema.yml": {
        "version": 2,
        "models": [
            {"name": "stg", "columns": [{"name": "spare", "tests": ["not_null"]}]},
            {"name": "notes", "versions": [{"v": 1}]},
        ],
    },
}
CONFIG = {"models": {"+materialized": "table"}, "vars": {"extras": []}}


@pytest.fixture(scope="module")
def built(make_project):
    project = make_project(FILES, config=CONFIG)
    project.first_run = project.dbt("build").ok()
    return project


@pytest.fixture
def project(built, copy_project):
    return copy_project(built)


def without(project, *columns):
    for column in columns:
        project.edit(STAGING, f"  {column},\n", "")
    return project


def store_of(project):
    store = open_store(project.root)
    return store, store.environments("shop")[0]


def foreshock_lines(run):
    return [line for line in run.output.splitlines() if "Foreshock" in line or "warning:" in line]


@pytest.mark.every_dbt
def test_checking_leaves_no_trace_on_what_dbt_builds(built):
    assert built.sql("select count(*) from main.audit") == [(1,)]
    assert built.first_run.output.count("LISTED IS COMPILING") == 1
    assert built.columns("listed")[-2:] == ["spare", "one"]
    assert "FORESHOCK FAILED" not in built.first_run.output
    store, here = store_of(built)
    baseline = {build.node.name: build.node for build in store.baseline(here).values()}
    assert set(baseline) == {"raw", "stg", "paid", "mart", "log", "listed", "notes", "audited", "history"}
    assert [query.role for query in baseline["log"].queries] == ["build", "increment"]
    assert baseline["audited"].queries[0].sql.split() == ["select", "id", "from", "__dbt__cte__paid"]
    assert [column.name for column in baseline["listed"].columns] == built.columns("listed")


@pytest.mark.every_dbt
def test_a_first_run_is_stopped_with_each_kind_of_consumer_named(project):
    (project.root / ".foreshock/store.db").unlink()
    run = without(project, "status", "amount", "note").dbt("--quiet", "run", "-s", "stg")
    assert run.stopped
    for expected in ("models/mart.sql:3", "models/log.sql:4", "models/notes_v1.sql:1", "snapshot history"):
        assert run.output.count(expected) == 1
    for expected in ("--exclude stg+", "FORESHOCK_ON_BREAK=warn", "dbt retry", "unproven, so may be affected: audited"):
        assert expected in run.output
    assert "model listed" not in run.output
    assert "status" in project.columns("stg")
    assert project.sql("select count(*) from main.audit") == [(1,)]


def test_a_run_that_changes_nothing_gets_one_line_and_reuses_recorded_sql(project):
    run = project.edit(STAGING, "select", "-- a comment\nselect").dbt("--warn-error", "run").ok()
    assert [line.partition("  ")[2] for line in foreshock_lines(run)] == [
        "Foreshock: checked 6 relations, nothing breaks."
    ]


@pytest.mark.every_dbt
def test_warn_opens_a_break_and_retry_is_checked_too(project):
    run = without(project, "amount").dbt("--warn-error", "run", "-s", "stg", "log", on_break="warn")
    assert (run.names("success"), run.names("error")) == ({"stg"}, {"log"})
    store, here = store_of(project)
    assert list(store.open_breaks(here)) == ["model.shop.log"]
    retry = project.edit("models/log.sql", "amount", "id").dbt("retry").ok()
    assert "checked 1 relation" in retry.output
    assert store.open_breaks(here) == {}


def test_build_stops_for_a_selected_test_and_run_only_warns(project):
    project.edit(STAGING, "note,\n  spare", "note")
    stopped = project.dbt("build", "-s", "stg", on_break="nonsense")
    assert stopped.stopped
    assert "not_null_stg_spare" in stopped.output
    assert "must be fail, warn or off" in stopped.output
    assert "tests that will break: not_null_stg_spare" in project.dbt("--warn-error", "run", "-s", "stg").ok().output


def test_a_seed_changes_columns_only_under_full_refresh(project):
    project.write({"seeds/raw.csv": b"\xef\xbb\xbfid,amount,note,spare\r\n1,5,a,x\r\n"})
    stopped = project.dbt("seed", "--full-refresh")
    assert stopped.stopped
    assert "models/stg.sql:3" in stopped.output
    plain = project.dbt("seed")
    assert not plain.stopped
    assert "only --full-refresh loads: raw" in plain.output


def test_an_edit_to_an_ephemeral_model_is_a_change(project):
    run = project.edit("models/paid.sql", "select *", "select id").dbt("run", "-s", "paid+")
    assert run.stopped
    assert "models/mart.sql:3" in run.output


def test_a_model_that_refuses_full_refresh_keeps_its_rule(project):
    project.edit("models/log.sql", "'incremental'", "'incremental', full_refresh=false")
    run = project.edit("models/log.sql", "select id from", "select 1 as n from").dbt("run", "-s", "log", "-f")
    assert "1 selected node will fail" in run.output
    assert run.names("error") == {"log"}


def test_an_empty_run_records_columns_but_no_sql(project):
    project.edit(STAGING, "  id,", "  id, 1 as extra,").dbt("run", "-s", "stg", "--empty").ok()
    store, here = store_of(project)
    node = store.baseline(here)["model.shop.stg"].node
    assert "extra" in [column.name for column in node.columns]
    assert "extra" not in node.queries[0].sql


@pytest.mark.slow
def test_favor_state_reads_productions_parent_and_productions_consumers_warn(project):
    project.dbt("build", "-s", "+stg", "--target", "prod").ok()
    state = project.save_state()
    store, production = store_of(project)
    sql = (Query("select spare from prod.stg"),)
    task = Node(id="task.load", name="load", tool="airflow", type="task", parents=("prod.stg",), queries=sql)
    store.publish(production, "airflow", [task])
    project.sql("alter table dev.raw drop column status")
    project.edit(STAGING, "note,\n  spare", "note")
    run = project.dbt("run", "-s", "stg", "--defer", "--favor-state", "--state", state).ok()
    assert "`foreshock check` will fail: load" in run.output
    assert "selected node will fail" not in run.output
    assert "spare" in store.baseline(production)["model.shop.stg"].node.queries[0].sql
    stopped = project.dbt("run", "-s", "stg", "--target", "prod")
    assert stopped.stopped
    assert "airflow task load" in stopped.output


def test_a_damaged_store_and_cache_do_not_stop_the_check(project):
    project.write({".foreshock/store.db": b"rubbish" * 99, ".foreshock/cache.db": b"rubbish" * 99})
    run = without(project, "status").dbt("run", "-s", "stg")
    assert run.stopped
    assert "store.db cannot be used" in run.output
    assert "models/mart.sql:3" in run.output


def test_a_fault_in_foreshock_is_loud_and_dbt_goes_on(project):
    project.write({"broken/sqlalchemy.py": "raise RuntimeError('half installed')"})
    env = {"PYTHONPATH": str(project.root / "broken")}
    run = without(project, "status").dbt("--quiet", "--warn-error", "run", "-s", "stg", env=env).ok()
    assert "FORESHOCK FAILED: NOTHING WAS CHECKED" in run.output
    assert "half installed" in run.output


def test_without_the_python_side_one_line_says_so(project):
    project.write({"absent/dbt_foreshock.py": ""})
    run = project.dbt("run", "-s", "stg", env={"PYTHONPATH": str(project.root / "absent")}).ok()
    (line,) = foreshock_lines(run)
    assert "nothing was checked" in line
    assert "foreshock check" in line


def test_compile_and_a_bare_off_are_left_alone(project):
    without(project, "status")
    assert not foreshock_lines(project.dbt("compile", "-s", "stg").ok())
    assert not foreshock_lines(project.dbt("run", "-s", "stg", "--vars", "foreshock_on_break: off").ok())


def test_the_plugin_imports_nothing_until_a_run():
    ask = "import dbt_foreshock, sys; assert dbt_foreshock.plugins; print(*sys.modules)"
    loaded = subprocess.check_output([dbt_executable().with_name("python"), "-c", ask], text=True).split()
    assert not {"foreshock", "sqlglot", "sqlalchemy", "msgspec"} & set(loaded)


def test_postgres_names_the_views_that_go_and_keeps_users_hooks_whole(make_project, postgres):
    files = {
        "models/stg.sql": "{{ config(materialized='table') }} select 1 as id",
        "models/wide.sql": "select * from {{ ref('stg') }}",
    }
    hooks = {"on-run-start": ["create table if not exists public.runs (n int)", "insert into public.runs values (1)"]}
    project = make_project(files, config=hooks, warehouse=postgres.database())
    project.dbt("run").ok()
    run = project.dbt("run", "-s", "stg").ok()
    assert "by cascade: wide" in run.output
    assert "--select wide" in run.output
    assert project.columns("wide") == []
    assert project.sql("select count(*) from public.runs") == [(2,)]


@pytest.mark.dbt18
def test_dbt_18_reports_and_says_that_it_cannot_stop(project):
    run = without(project, "status").dbt("run", "-s", "stg").ok()
    assert run.output.count("models/mart.sql:3") == 1
    assert "cannot stop the run" in run.output


@pytest.mark.slow
def test_functions_batches_samples_and_json_logs(make_project, postgres):
    if dbt_version() < (1, 11):
        pytest.skip("functions came with dbt 1.11")
    batches = "incremental_strategy='microbatch', event_time='at', batch_size='year', begin='2024-01-01'"
    count = {"name": "paid", "arguments": [], "returns": {"data_type": "bigint"}}
    files = {
        STAGING: """
            {{ config(materialized='table', event_time='at') }}
            select 1 as id, 'paid' as status, 5 as amount, now() as at
        """,
        "models/log.sql": f"""
            {{{{ config(materialized='incremental', unique_key='id', {batches}) }}}}
            select id, at, amount from {{{{ ref('stg') }}}}
        """,
        "functions/paid.sql": "select count(*) from {{ ref('stg') }} where status = 'paid'",
        "functions/schema.yml": {"functions": [count]},
        "models/mart.sql": "{{ config(materialized='table') }} select {{ function('paid') }}() as n",
    }
    project = make_project(files, warehouse=postgres.database())
    assert "checked 3 relations, nothing breaks" in project.dbt("build", "--threads", "4").ok().output
    store, here = store_of(project)
    assert "at >=" not in store.baseline(here)["model.shop.log"].node.queries[0].sql
    project.edit(STAGING, "'paid' as status, 5 as amount, ", "")
    run = project.dbt("build", "--sample", "3 days", "--log-format", "json")
    assert run.stopped
    said = "\n".join(json.loads(line)["info"]["msg"] for line in run.output.splitlines())
    assert "models/log.sql:2" in said
