"""Data Platform builds the dbt project. Nothing here mentions Foreshock but the choice of `on_break`."""

from airflow.providers.common.compat.sdk import DAG, Param
from airflow.providers.standard.operators.bash import BashOperator

with DAG(
    dag_id="build_outfitter",
    schedule=None,
    default_args={"owner": "Data Platform"},
    tags=["dbt"],
    params={
        "select": Param("*", type="string", description="What dbt is to build."),
        "on_break": Param("fail", enum=["fail", "warn"], description="`warn` forces a breaking change through."),
    },
):
    BashOperator(
        task_id="dbt_build",
        bash_command='cd "$OUTFITTER_DIR" && "$OUTFITTER_DBT" build --target prod --select "$SELECT"',
        env={"SELECT": "{{ params.select }}", "FORESHOCK_ON_BREAK": "{{ params.on_break }}"},
        append_env=True,
    )
