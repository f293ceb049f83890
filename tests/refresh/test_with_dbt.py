"""Real dbt follows the printed plan, and real warehouses take its DDL."""

import json
import shlex
import shutil
import subprocess
import sys

import duckdb
import pytest

from foreshock._estate.facts import Building
from foreshock._refresh import plan_for
from support.dbt import environment
from support.estates import ask, model, world

NEW_ROWS = "{% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}"
DOWNSTREAM = ["model.shop.sales", "model.shop.large", "model.shop.totals.v2", "model.shop.fees"]
# One process and one parse for many commands, since both take longer than to build this project.
RUNNER = """
import json, pickle, sys
from dbt.cli.main import dbtRunner
ran, parsed = [], pickle.dumps(dbtRunner().invoke(["parse", "--quiet"]).result)
for arguments in json.loads(sys.argv[1]):
    done = dbtRunner(manifest=pickle.loads(parsed)).invoke([*arguments, "--quiet", "--no-write-json"])
    assert done.success, (arguments, done.exception)
    ran.append(sorted(each.node.unique_id for each in done.result))
print(json.dumps(ran))
"""


def incremental(sql, config=""):
    return f"{{{{ config(materialized='incremental'{config}) }}}} select * from ({sql}) {NEW_ROWS}"


FILES = {
    "seeds/raw_orders.csv": "id,cents,status\n1,500,paid\n2,1500,open\n3,2500,paid\n",
    "models/landed.sql": incremental("select * from {{ ref('raw_orders') }}"),
    "models/orders.sql": "select id, cents / 100 as amount, status from {{ ref('landed') }}",
    "models/inlined.sql": "{{ config(materialized='ephemeral') }} select * from {{ ref('sales') }}",
    "models/sales.sql": incremental("select id, amount from {{ ref('orders') }}", ", alias='Sales Facts'"),
    "models/large.sql": incremental("select id from {{ ref('inlined') }} where amount < 20"),
    "models/middle.sql": "{{ config(materialized='table') }} select * from {{ ref('inlined') }}",
    "models/totals_v1.sql": incremental("select id from {{ ref('middle') }}"),
    "models/totals_v2.sql": incremental("select id, sum(amount) over (order by id) as total from {{ ref('middle') }}"),
    "models/totals.yml": {"models": [{"name": "totals", "versions": [{"v": 1}, {"v": 2}]}]},
    "models/my fees/fees.sql": incremental("select id, total / 10 as fee from {{ ref('totals') }}"),
    # A careless selector would take these too: a folder named like the changed model, and a package's namesake.
    "models/orders/statuses.sql": incremental("select id, status from {{ ref('orders') }}"),
    "dbt_packages/other/dbt_project.yml": {"name": "other", "version": "1.0.0", "config-version": 2},
    "dbt_packages/other/models/fees.sql": incremental("select 1 as id", ", alias='other_fees'"),
}


def run_dbt(project, commands):
    command = [sys.executable, "-c", RUNNER, json.dumps(commands)]
    done = subprocess.run(command, cwd=project.root, env=environment(), capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def tables(path):
    with duckdb.connect(path) as database:
        names = [name for (name,) in database.sql("select table_name from information_schema.tables").fetchall()]
        return {name: database.sql(f'select * from dev."{name}" order by all').fetchall() for name in names}


def test_the_plan_is_enough_and_no_drop_in_it_is_needless(make_project):
    project = make_project(FILES, package=False)
    trials = ["dev", "scratch", "commands", "ddl", *DOWNSTREAM]
    files = {trial: project.root / "trials" / trial / "warehouse.duckdb" for trial in trials}
    for file in files.values():
        file.parent.mkdir(parents=True)
    outputs = {trial: {"type": "duckdb", "path": str(file), "schema": "dev"} for trial, file in files.items()}
    project.write({"profiles.yml": {"shop": {"target": "dev", "outputs": outputs}}})
    project.dbt("build").ok()

    question = ("impact", "orders", "--column", "amount")
    plan = json.loads(project.foreshock(*question, "--json").ok().output)["refresh"]
    positions = {drop["id"]: drop["position"] for drop in plan["drop"]}
    assert positions == {"model.shop.landed": "upstream", **dict.fromkeys(DOWNSTREAM, "downstream")}
    printed = project.foreshock(*question).ok().output
    assert all(command in printed for command in plan["commands"])

    project.edit("models/orders.sql", "/ 100", "/ 50")
    for trial in trials[2:]:
        shutil.copy(files["dev"], files[trial])
    for trial in trials[3:]:
        with duckdb.connect(files[trial]) as database:
            for drop in plan["drop"]:
                if drop["position"] != "upstream" and drop["id"] != trial:
                    database.sql(drop["ddl"])
    refresh, build = (shlex.split(command)[1:] for command in plan["commands"])
    runs = [(refresh, "commands"), (["build"], "scratch"), *((build, trial) for trial in trials[2:])]
    refreshed, *_ = run_dbt(project, [[*arguments, "--target", trial] for arguments, trial in runs])

    assert refreshed == sorted(["model.shop.orders", "model.shop.middle", *DOWNSTREAM])
    fresh = tables(files["scratch"])
    assert tables(files["commands"]) == tables(files["ddl"]) == fresh
    for left_out, table in zip(DOWNSTREAM, ["Sales Facts", "large", "totals_v2", "fees"], strict=True):
        assert tables(files[left_out])[table] != fresh[table]


def test_postgres_refuses_the_drop_just_when_the_plan_says_so(postgres, tmp_path):
    database = postgres.database()
    database.sql(tmp_path, 'create table "Or""ders" (id int); create view v as select id from "Or""ders"')
    stored = {"materialization": "incremental", "building": Building(sql_name='Public."Or""ders"')}
    nodes = (model("orders", "select 1 as id", **stored), model("v", "select id from orders", materialization="view"))
    (drop,) = plan_for(ask(world(*nodes, dialect="postgres"), "logic orders")).drop
    assert "view v depends" in drop.warnings[0]
    with pytest.raises(Exception, match="other objects depend on it"):
        database.sql(tmp_path, drop.ddl)
    database.sql(tmp_path, f"drop view v; {drop.ddl}")
    assert database.sql(tmp_path, "select count(*) from pg_tables where schemaname = 'public'") == [(0,)]
