"""discovery of 1,000 serialized DAGs with 10,000 SQL tasks"""

from __future__ import annotations

from collections.abc import Iterator

from bench.airflow import airflow_home, script
from bench.figures import Bench, Figure
from bench.processes import BenchError, progress

_DAGS, _TASKS = 1000, 10
_HEAD = """\
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sdk import DAG

with DAG("dag_{dag}", default_args={{"owner": "team_{team}"}}, params={{"mart": "mart"}}):
"""
_TASK = '''
    SQLExecuteQueryOperator(task_id="task_{task}", conn_id="shop", sql="""
        insert into reports.report_{dag}_{task} (region, total)
        select c.region, sum(o.amount_{task})
        from {{{{ params.mart }}}}.orders_{dag} o join mart.customers c on c.id = o.customer_id
        where o.day = '{{{{ ds }}}}' group by 1
    """)
'''


def measure(bench: Bench) -> Iterator[Figure]:
    home = bench.scratch / "airflow"
    env = airflow_home(home)
    for dag in range(_DAGS):
        tasks = "".join(_TASK.format(dag=dag, task=task) for task in range(_TASKS))
        (home / f"dags/dag_{dag}.py").write_text(_HEAD.format(dag=dag, team=dag % 20) + tasks)
    with script("discovering", env) as call:
        progress("Airflow serializes the DAGs")
        call("serialize")
        first, unchanged, restarted = (call("discover", restart) for restart in (True, False, True))
        edited_file = home / "dags/dag_0.py"
        edited_file.write_text(edited_file.read_text().replace("amount_0", "net_amount"))
        call("serialize", edited_file.name)
        edited = call("discover", False)
    if (first["published"], first["parsed"], edited["published"]) != (_DAGS, _DAGS * _TASKS, 1):
        raise BenchError(f"discovery should have published every DAG, then the edited one: {first}, {edited}")
    yield Figure("first pass", first["seconds"], " s", None, f"{first['parsed']:,} statements parsed")
    cases = ("nothing changed", unchanged, 0), ("after a restart", restarted, 0), ("one task edited", edited, 1)
    for case, result, limit in cases:
        detail = f"{result['seconds']:.2f} s, {result['seconds'] / first['seconds']:.1%} of the first pass"
        yield Figure(f"statements parsed, {case}", result["parsed"], "", limit, detail)
