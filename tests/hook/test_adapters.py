"""What the hook sends to each warehouse. The adapters are real, and their connections are recorders."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from foreshock._store import open_store
from support.dbt import REPO, DbtProject, environment
from support.programs import require_program

NOWHERE = {"host": "127.0.0.1", "port": 9}
DATABRICKS = {"type": "databricks", "host": "127.0.0.1", "http_path": "/sql/1.0/warehouses/none", "token": "none"}
OUTPUTS = {
    "snowflake": {"type": "snowflake", "account": "none", "user": "none", "password": "none", "database": "lake"},
    "bigquery": {"type": "bigquery", "method": "oauth-secrets", "token": "none", "project": "my-lake"},
    "databricks": {**DATABRICKS, "catalog": "lake"},
    "hive_metastore": {**DATABRICKS, "catalog": "hive_metastore"},
    "redshift": {"type": "redshift", **NOWHERE, "user": "none", "password": "none", "dbname": "lake"},
    "spark": {"type": "spark", "method": "thrift", **NOWHERE},
    "trino": {"type": "trino", **NOWHERE, "user": "none", "database": "lake"},
}
DEPTH, READERS = (40, 5) if os.environ.get("FORESHOCK_TEST_FULL_SIZE") else (7, 1)
"""At full size there are 200 models in the chains, and 1,000 others. The counts are the same."""
RUNS = {
    "one in an empty schema": {"select": f"m0_{DEPTH - 1}", "empty": True},
    "one": {"select": "m0_5"},
    "one changes": {"select": "m0_5", "with_old": ["m0_5"]},
    "many change": {"select": "tag:core", "with_old": ["m0_5", "m3_2"]},
}
# Statements at the start and the end of each run together. docs/dbt.md states these.
FOR_A_DATABASE = [2, 2, 3, 3]
COUNTS = {"redshift": [3, 4, 5, 5], "spark": [4, 4, 9, 17], "hive_metastore": [8, 8, 18, 34]}


def files(output):
    """A chain of models in each of 5 schemas, which reads sources in 3 more at every depth, and has other readers."""
    made, sources = {}, {f"raw_{each}": [] for each in range(3)}
    for chain in range(5):
        for depth in range(DEPTH):
            name, schema = f"m{chain}_{depth}", f"raw_{depth % 3}"
            sources[schema].append({"name": f"of_{name}"})
            source = f"{{{{ source('{schema}', 'of_{name}') }}}}"
            above = f"{{{{ ref('m{chain}_{depth - 1}') }}}}" if depth else source
            made[f"models/core/s{chain}/{name}.sql"] = f"select a.id, b.amount from {above} a, {source} b"
            for other in range(READERS):
                made[f"models/{name}_r{other}.sql"] = f"select id, amount from {{{{ ref('{name}') }}}}"
    made["models/m0_5_r0.sql"] = "select id, amount from {{ ref('m0_5') }} where old > 0"
    made["models/core/s0/m0_5.sql"] = """
        select {% for c in adapter.get_columns_in_relation(source('raw_2', 'of_m0_5')) %}
        cast(b.{{ c.name }} as {{ c.data_type }}) as {{ c.name }}{{ "," if not loop.last }}{% endfor %}
        from {{ ref('m0_4') }} a, {{ source('raw_2', 'of_m0_5') }} b
    """
    made["models/sources.yml"] = {"sources": [{"name": name, "tables": tables} for name, tables in sources.items()]}
    made["profiles.yml"] = {"shop": {"target": "dev", "outputs": {"dev": {**output, "schema": "dev", "threads": 1}}}}
    return made


def recorded(root, warehouse, runs):
    python = require_program(REPO / ".venvs" / "dbt-adapters" / "bin" / "python")
    core = {"+tags": "core", **{f"s{each}": {"+schema": f"s{each}"} for each in range(5)}}
    config = {"models": {"+materialized": "table", "shop": {"core": core}}}
    DbtProject.create(root, files(OUTPUTS[warehouse]), config=config)
    command = [python, Path(__file__).with_name("recorded_warehouse.py"), root, json.dumps(runs)]
    env = environment({"FORESHOCK_ON_BREAK": "warn"})
    done = subprocess.run(command, capture_output=True, text=True, env=env, cwd=root, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.slow
@pytest.mark.parametrize("warehouse", OUTPUTS)
def test_statements_are_few_and_their_answers_are_understood(warehouse, tmp_path):
    extra = {"forbidden": {"select": "m0_5", "with_old": ["m0_5"], "forbidden": "raw_1"}}
    runs = recorded(tmp_path, warehouse, {**RUNS, **(extra if warehouse == "bigquery" else {})})
    for name, run in runs.items():
        print(name, run["said"][:300], *(sql[:100] for sql in run["sent"]), sep="\n  ")
        assert "FAILED" not in run["said"]
        assert ("m0_5_r0.sql:1" in run["said"]) == (name == "forbidden" or "with_old" in RUNS[name])
    assert runs["one"]["said"] == "Foreshock: checked 1 relation, nothing breaks."
    assert [len(runs[name]["sent"]) for name in RUNS] == COUNTS.get(warehouse, FOR_A_DATABASE)
    store = open_store(tmp_path)
    built = store.baseline(store.environments("shop")[0])["model.shop.m0_5"].node
    assert built.queries[0].sql.count("(10,2)) as") == 2
