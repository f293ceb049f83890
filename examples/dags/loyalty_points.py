"""The Loyalty team reads a dbt model. The dbt project does not know that."""

from airflow.providers.common.compat.sdk import DAG, Param
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

from foreshock_airflow import ImpactSensor

with DAG(
    dag_id="loyalty_points",
    schedule=None,
    default_args={"owner": "Loyalty"},
    tags=["loyalty"],
    params={"points_per_unit": Param(1, type="integer")},
):
    inputs_ok = ImpactSensor(task_id="inputs_ok", deferrable=True, poke_interval=12)
    award_points = SQLExecuteQueryOperator(task_id="award_points", conn_id="warehouse", sql="sql/award_points.sql")
    inputs_ok >> award_points
