"""From a DAG to the nodes of its tasks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace as with_fields
from functools import cache, cached_property
from typing import Any

from msgspec.structs import replace

from foreshock._estate import Doubt, Node, Query
from foreshock._estate.names import TableName, is_location, spelled, split_name, table_name
from foreshock._readers.codeowners import CodeOwners
from foreshock._readers.credentials import code_without_credentials, without_credentials
from foreshock._readers.jobs import tables_in_text, with_tables
from foreshock._readers.placeholders import bindable
from foreshock._sql import Scopes
from foreshock_airflow._connections import Warehouse, Warehouses, first_schema
from foreshock_airflow._operators import Shape, runs_dbt, shape_of, table_of_asset, value_at
from foreshock_airflow._outline import DagOutline, TaskOutline, of_loaded
from foreshock_airflow._sources import Sources, is_file_name
from foreshock_airflow._statements import logic_of, written_sql
from foreshock_airflow._templates import (
    GAP,
    Rendered,
    Renderer,
    Variables,
    is_template,
    without_jinja,
)

_SYNC = "run `foreshock airflow sync`, or let the task run once"
_RUN = "let the task run once"
CUT = Doubt("Airflow's metadata holds only the start of its SQL", _SYNC)
_INLET = Doubt("it declares the table as an inlet, which names no columns", "let it run once, if it uses a SQL hook")
_COPIED = Doubt("it copies the whole table, and what reads the copy is not known", "check the copy's readers by hand")
WHOLE_TABLE_DOUBTS = (_INLET, _COPIED)
_DEFAULT_OWNER = "airflow"
_NO_WAREHOUSE = ("aws_", "slack_", "dest", "wasb_", "sftp_")


def producer_of(dag_id: str) -> str:
    return f"airflow.{dag_id}"


def node_id(dag_id: str, task_id: str) -> str:
    return f"{producer_of(dag_id)}.{task_id}"


def nodes_of(dag: Any, rendered: Mapping[str, Sequence[str]] | None = None, scopes: Scopes | None = None) -> list[Node]:
    """Of a loaded DAG. `rendered` gives, by task id, SQL that takes the place of the task's templates."""
    return DagReader(of_loaded(dag), Lookups(scopes)).nodes(rendered or {})


class Lookups:
    """What the DAGs of one reading share."""

    def __init__(self, scopes: Scopes | None = None, warehouses: Warehouses | None = None) -> None:
        self.scopes = scopes or Scopes()
        self.warehouses = warehouses or Warehouses()
        self.variables = Variables()
        self.code_owners = cache(CodeOwners)


class DagReader:
    def __init__(self, dag: DagOutline, lookups: Lookups) -> None:
        self._dag, self._lookups = dag, lookups
        self._sources = Sources(dag)
        self.is_volatile = False
        """Its nodes can change while the serialized DAG does not: they lean on a Variable, or on a file."""

    def nodes(self, rendered: Mapping[str, Sequence[str]] | None = None) -> list[Node]:
        above: dict[str, list[str]] = {}
        for task in self._dag.tasks:
            for below in task.downstream:
                above.setdefault(below, []).append(node_id(self._dag.dag_id, task.task_id))
        awaited = [spelled(name) for name in map(table_of_asset, self._dag.scheduled_on) if name]
        nodes = []
        for task in self._dag.tasks:
            node = self.node(task, (rendered or {}).get(task.task_id))
            nodes.append(with_parents(node, sorted(above.get(task.task_id, awaited))))
        return nodes

    def node(self, task: TaskOutline, rendered: Sequence[str] | None = None) -> Node:
        """Without the tasks that it runs after."""
        node = self.bare_node(task)
        shape = shape_of(task)
        variants = [with_fields(task, fields=self._fields(task, shape, each)) for each in task.expansions]
        for variant in variants:
            node = self._with_work(node, variant, shape, rendered)
        node = with_tables(node, self._lookups.scopes)
        return _with_assets(node, task)

    def bare_node(self, task: TaskOutline) -> Node:
        dag = self._dag
        owner = task.owner.strip()
        return Node(
            id=node_id(dag.dag_id, task.task_id),
            name=f"{dag.dag_id}.{task.task_id}",
            tool="airflow",
            type="task",
            file=dag.file,
            owner=self._file_owner if owner.lower() in ("", _DEFAULT_OWNER) else owner,
            tags=dag.tags,
            attributes={"dag_id": dag.dag_id, "task_id": task.task_id, "operator": task.classes[0]},
            logic=logic_of(dag, task, self._sources),
        )

    @cached_property
    def _file_owner(self) -> str | None:
        path = self._dag.path
        return ", ".join(self._lookups.code_owners(path.parent).of(path.name)) or None

    def placed(self, node: Node, statements: list[str]) -> Node:
        place = self._sources.place(node.attributes["task_id"], statements)
        text = code_without_credentials(place.text.removeprefix("\ufeff"))
        return replace(node, file=place.file, first_line=place.first_line, source_code=text or "\n")

    def _fields(self, task: TaskOutline, shape: Shape, expansion: Mapping[str, Any]) -> dict[str, Any]:
        is_serialized_worker = len(task.classes) == 1 and (shape != Shape() or "sql" in task.fields)
        written = self._sources.arguments(task.task_id) if is_serialized_worker else {}
        written.pop("params", None)
        return {**written, **task.fields, **expansion}

    def _with_work(self, node: Node, task: TaskOutline, shape: Shape, rendered: Sequence[str] | None) -> Node:
        written = written_sql(task.task_id, task.fields, shape, self._sources)
        self.is_volatile |= written.was_cut
        if not (written.statements or shape.reads or shape.writes):
            return node
        conn_id, warehouse = self._connection(task, shape)
        if "conn_id" not in node.attributes:
            node = replace(node, dialect=warehouse.dialect, search_path=warehouse.search_path)
            node = self.placed(node, written.statements)
            node = replace(node, attributes=node.attributes | {"conn_id": conn_id})
        if rendered is not None:
            node = with_statements(node, [Rendered(each) for each in rendered], warehouse)
        elif written.is_cut:
            node = _with_named_tables(node, without_jinja(self._head(task, written.statements)), warehouse, CUT)
        elif written.statements:
            node = with_statements(node, [self._statement(task, each) for each in written.statements], warehouse)
        elif copied := self._tables(task, shape.reads, warehouse):
            node = replace(with_parents(node, copied), doubt=node.doubt or _COPIED)
        if shape.write_connection:
            warehouse = (
                self._lookups.warehouses(self._text(task, task.fields.get(shape.write_connection))) or Warehouse()
            )
        return _with_writes(node, self._tables(task, shape.writes, warehouse))

    def _head(self, task: TaskOutline, statements: list[str]) -> str:
        """Of cut SQL. Its last word may be half a name, and its last tag half a tag."""
        head = "\n".join(statements).rstrip("._$" + "".join(filter(str.isalnum, set(statements[-1]))))
        for opening, closing in (("{{", "}}"), ("{%", "%}")):
            head = head[: head.rfind(opening)] if head.rfind(opening) > head.rfind(closing) else head
        return self._render(task, head).text

    def _statement(self, task: TaskOutline, template: str) -> Rendered:
        if is_file_name(template):
            self.is_volatile = True
            return Rendered(GAP, f"its file {template} could not be read")
        return self._render(task, template)

    def _render(self, task: TaskOutline, template: str) -> Rendered:
        if not is_template(template):
            return Rendered(template)
        expanded = task.fields.get("params")
        params = {**task.params, **(expanded if type(expanded) is dict else {})}
        asked = self._lookups.variables.asked
        rendered = self._renderer.render(template, self._dag.dag_id, task.task_id, params)
        self.is_volatile |= asked != self._lookups.variables.asked or "include" in template
        return rendered

    def _text(self, task: TaskOutline, value: object) -> str:
        return self._render(task, value).text if isinstance(value, str) else ""

    def _tables(self, task: TaskOutline, paths: tuple[str, ...], warehouse: Warehouse) -> list[str]:
        *outer, last = [value_at(task.fields, path) for path in paths] or [None]
        prefix = [self._text(task, each) for each in outer]
        # BigQuery writes `project:dataset.table$partition`.
        texts = [self._text(task, each) for each in (last if isinstance(last, (list, tuple)) else [last])]
        names = [split_name(text.replace(":", ".").partition("$")[0]) for text in texts if text]
        return _spelled(
            (table_name(*prefix[: max(0, len(prefix) + 1 - len(name))], *name) for name in names), warehouse
        )

    def _connection(self, task: TaskOutline, shape: Shape) -> tuple[str, Warehouse]:
        fields = task.fields
        # Beside another connection, Google's leads only to a bucket.
        others = sorted(
            (key for key in fields if key.endswith("conn_id")), key=lambda key: (key != "conn_id", "gcp_" in key)
        )
        keys = [shape.connection] if shape.connection else [key for key in others if not key.startswith(_NO_WAREHOUSE)]
        conn_id = next((text for key in keys if (text := self._text(task, fields.get(key)))), "")
        found = self._lookups.warehouses(conn_id) or Warehouse()
        self.is_volatile |= conn_id in self._lookups.warehouses.failed
        if shape.dialect and found.dialect != shape.dialect:
            found = found._replace(dialect=shape.dialect)
        own = {"schema": fields.get(shape.schema)} if shape.schema else {"database": fields.get("database")}
        for options in (fields.get("hook_params"), fields.get("sql_hook_params"), own):
            if isinstance(options, dict):
                found = found.overridden(*(self._text(task, options.get(key)) for key in ("database", "schema")))
                found = found._replace(schema=first_schema(options.get("options")) or found.schema)
        if found.dialect in ("snowflake", "databricks") and not shape.writes:
            found = found.overridden(*(self._text(task, fields.get(key)) for key in ("catalog", "schema")))
        return conn_id, found

    @cached_property
    def _renderer(self) -> Renderer:
        return Renderer(self._sources.read, self._dag.macros, self._dag.filters, self._lookups.variables)


def with_statements(node: Node, statements: Sequence[Rendered], warehouse: Warehouse) -> Node:
    """One query for statements that share a session, and with it their temporary tables."""
    known = []
    for statement in statements:
        if statement.problem:
            node = _with_named_tables(node, statement.text, warehouse, Doubt(statement.problem, _RUN))
        if sql := statement.as_query.removeprefix("\ufeff").rstrip():
            sql, doubt = bindable(sql, warehouse.dialect)
            node = replace(node, doubt=node.doubt or doubt)
            known.append(without_credentials(sql))
    query = Query("\n;\n".join(known))
    if (warehouse.dialect, warehouse.search_path) != (node.dialect, node.search_path):
        return _with_named_tables(node, query.sql, warehouse, Doubt("it uses several connections", "split the task"))
    return replace(node, queries=(*node.queries, query)) if known and query not in node.queries else node


def with_parents(node: Node, parents: Iterable[str]) -> Node:
    return replace(node, parents=tuple(dict.fromkeys((*node.parents, *parents))))


def _with_writes(node: Node, tables: Iterable[str]) -> Node:
    return replace(node, writes=tuple(dict.fromkeys((*node.writes, *tables))))


def _with_named_tables(node: Node, text: str, warehouse: Warehouse, doubt: Doubt) -> Node:
    read, written = tables_in_text(text)
    node = _with_writes(with_parents(node, _spelled(read, warehouse)), _spelled(written, warehouse))
    return replace(node, doubt=node.doubt or doubt)


def _with_assets(node: Node, task: TaskOutline) -> Node:
    node = _with_writes(node, (spelled(name) for name in map(table_of_asset, task.outlets) if name))
    if runs_dbt(task):
        return node
    return with_inlets(node, map(table_of_asset, task.inlets))


def with_inlets(node: Node, inlets: Iterable[TableName]) -> Node:
    """An inlet puts the task in doubt, unless its SQL says what it reads of that table."""
    read = [table_name(*split_name(each)) for each in node.parents]
    unread = [name for name in inlets if name and not any(name[-len(each) :] == each[-len(name) :] for each in read)]
    # Files are what such SQL loads, and say nothing against it.
    is_in_doubt = any(not (node.queries and is_location(name)) for name in unread)
    return replace(with_parents(node, map(spelled, unread)), doubt=node.doubt or (_INLET if is_in_doubt else None))


def _spelled(names: Iterable[TableName], warehouse: Warehouse) -> list[str]:
    """A name whose schema is a gap stands by its last part, which matches a table in any schema."""
    path = warehouse.search_path
    found = []
    for name in names:
        gaps = [place for place, part in enumerate(name) if GAP in part]
        known = name[gaps[-1] + 1 :] if gaps else (*path[: max(0, len(path) + 1 - len(name))], *name)
        found += [spelled(known)] if name and known else []
    return found
