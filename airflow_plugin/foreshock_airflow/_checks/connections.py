"""Through which connection a task's inputs are read."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import Any, NamedTuple

from foreshock._estate import Node, TableName, split_name, table_name
from foreshock.errors import ForeshockError
from foreshock_airflow._checks.finding import OutOfReachError
from foreshock_airflow._checks.live import tables_of
from foreshock_airflow._compat import from_airflow
from foreshock_airflow._connections import Warehouse, Warehouses
from foreshock_airflow._secrets import described
from foreshock_airflow._sensor_compat import exceptions


class Route(NamedTuple):
    conn_id: str
    dialect: str
    search_path: TableName


class Connections:
    def __init__(self, dag: Any, fallback: str | None, tasks: Sequence[Node]) -> None:
        self._dag, self._fallback = dag, fallback
        self._named = {route for route in map(_own_route, tasks) if route}
        self._warehouses = Warehouses()

    def route(self, task: Node) -> Route | None:
        """Its own, else the gate's, else the only one of its DAG that leads to the database which it names."""
        if own := _own_route(task):
            return own
        if self._fallback:
            warehouse = self._warehouses(self._fallback) or Warehouse()
            return Route(self._fallback, warehouse.dialect, warehouse.search_path)
        databases = {table_name(*split_name(text))[-3:-2] for text in tables_of(task)}
        fitting = [route for route in self._named if databases == {route.search_path[-2:-1]} != {()}]
        return min(fitting) if len({route.conn_id for route in fitting}) == 1 else None

    def hook(self, route: Route, tasks: Sequence[Node]) -> Any:
        """The gate's connection stands in for one that cannot run SQL, such as a cloud account's."""
        try:
            return self._hook(route, tasks)
        except ForeshockError as error:
            if isinstance(error, OutOfReachError) or self._fallback in (None, "", route.conn_id):
                raise
        return self._hook(route._replace(conn_id=str(self._fallback)), tasks)

    def _hook(self, route: Route, tasks: Sequence[Node]) -> Any:
        """An operator's own hook has its `database` and `hook_params`."""
        operators = [self._dag.task_dict.get(task.attributes.get("task_id")) for task in tasks]
        own = (op for op in operators if hasattr(op, "get_db_hook") and getattr(op, "conn_id", "") == route.conn_id)
        operator = next(own, None)
        try:
            connection = from_airflow("BaseHook").get_connection(route.conn_id)
        except exceptions.AirflowNotFoundException:
            raise ForeshockError(f"The connection `{route.conn_id}` is not defined for this worker. Add it.") from None
        except Exception as error:
            cause = f"Check the secrets backend. {described(error)}"
            raise OutOfReachError(f"The connection `{route.conn_id}` could not be read. {cause}") from None
        try:
            hook = operator.get_db_hook() if operator else _sql_hook(connection, operators[0])
        except Exception as error:
            cause = f"Install its provider on this worker. {described(error)}"
            raise ForeshockError(f"The connection `{route.conn_id}` gives no hook. {cause}") from None
        if not hasattr(hook, "get_records"):
            raise ForeshockError(f"The connection `{route.conn_id}` has no SQL hook. Add a conn_id= that has.")
        return hook


def _sql_hook(connection: Any, operator: Any) -> Any:
    if connection.conn_type != "google_cloud_platform":
        return connection.get_hook()
    # BigQuery's operators take this type of connection, whose own hook runs no SQL.
    return import_module("airflow.providers.google.cloud.hooks.bigquery").BigQueryHook(
        gcp_conn_id=connection.conn_id,
        use_legacy_sql=False,
        impersonation_chain=getattr(operator, "impersonation_chain", None),
    )


def _own_route(task: Node) -> Route | None:
    conn_id = task.attributes.get("conn_id")
    return Route(conn_id, task.dialect, task.search_path) if conn_id else None
