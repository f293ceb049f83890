"""A data source's tables, custom SQL and joins. Of a connection, only its class, database and schema are kept."""

from __future__ import annotations

import re

from msgspec.structs import replace

from foreshock._readers.credentials import without_credentials
from foreshock._readers.dashboards import Dataset, Part, Place, Rows
from foreshock._readers.tableau.document import Element
from foreshock._readers.tableau.facts import Definition, Join
from foreshock._readers.tableau.formulas import parts_of, read_formula

_DIALECTS = {
    **{name: name for name in ("postgres", "redshift", "snowflake", "bigquery", "databricks", "spark", "athena")},
    **{name: name for name in ("mysql", "oracle", "teradata", "presto", "trino", "clickhouse", "duckdb")},
    **dict.fromkeys(("sqlserver", "azure_sql_dw", "azure_sqldb"), "tsql"),
    **dict.fromkeys(("greenplum", "alloydb"), "postgres"),
    **dict.fromkeys(("aurora", "mariadb", "memsql", "googlecloudsql"), "mysql"),
    "motherduck": "duckdb",
    "hive": "hive",
}
_NO_WAREHOUSE = re.compile(
    r"excel|text|csv|hyper|dataengine|google-|cloudfile|ogr|pdf|semistruct|stat-direct|msaccess|salesforce|webdata|sqlproxy"
)
_PARAMETER = re.compile(r"<\[?Parameters\]?\.[^>\n]*>")


class Relations:
    def __init__(self, source: Element) -> None:
        self._own = next(iter(source.all("connection")), Element("connection", {}, source.line))
        named = self._own.all("named-connections", "named-connection")
        self._connections = {each["name"]: inner for each in named for inner in each.all("connection")}
        self.datasets: dict[str, Dataset] = {}
        self.logical_tables: dict[str, str] = {}
        self.definitions: list[Definition] = []
        self.joins: list[Join] = []
        self.unread: list[str] = []
        logical = source.all("object-graph", "objects", "object")
        for table in logical:
            for properties in table.all("properties"):
                for relation in properties.all("relation") if properties["context"] != "extract" else ():
                    self._add(relation, table["id"])
        is_laid_out = bool(self.datasets)
        for relation in (*self._own.all("relation"), *source.all("relation")) if not is_laid_out else ():
            self._add(relation, "")
        for record in self._own.all("metadata-records", "metadata-record") if logical and not is_laid_out else ():
            if table_id := record.text_of("object-id"):
                self.logical_tables[parts_of(record.text_of("parent-name"))[-1]] = parts_of(table_id)[-1]

    @property
    def is_proxy(self) -> bool:
        return self._own["class"] == "sqlproxy"

    def initial_sql(self) -> list[Dataset]:
        return [
            replace(_on(each, "initial SQL", each.line), sql=(without_credentials(each["one-time-sql"]),))
            for each in (self._own, *self._connections.values())
            if each["one-time-sql"].strip()
        ]

    def _add(self, relation: Element, logical: str) -> None:
        kind, name = relation["type"], relation["name"] or (relation["table"] and parts_of(relation["table"])[-1])
        inner = relation.all("relation")
        for each in inner:
            self._add(each, logical)
        for clause in relation.all("clause"):
            self._join(clause, logical)
        if kind in ("join", "collection") or name in self.datasets:
            return
        connection = self._connections.get(relation["connection"]) or next(iter(self._connections.values()), self._own)
        dataset = _on(connection, name, relation.line)
        if members := [self.datasets[each["name"]] for each in inner if each["name"] in self.datasets]:
            dataset = _union(replace(members[0], id=name, name=name, place=dataset.place), members)
        elif _NO_WAREHOUSE.match(connection["class"]):
            pass
        elif kind == "text":
            dataset = _custom_sql(dataset, relation)
        elif kind in ("table", "") and relation["table"]:
            place = Place("", relation.line, relation["table"])
            dataset = replace(dataset, table=_table(relation["table"], connection), place=place)
        else:
            self.unread.append(f"the {kind} relation `{name}`")
        self.datasets[name], self.logical_tables[name] = dataset, logical

    def _join(self, clause: Element, logical: str) -> None:
        operands = [each["op"] for each in clause.below("expression") if not each.children]
        named = [reference for each in operands for reference in read_formula(each).references]
        text = " = ".join(" ".join(each.split()) for each in operands)
        tables = " and ".join(dict.fromkeys(table for table, _ in named if table))
        made = Definition(
            name=f"join {len(self.joins) + 1}",
            caption=tables,
            kind="join",
            place=Place("", clause.line, text),
            columns=tuple(each for each in named if each[0]),
            references=tuple(each for each in named if not each[0]),
        )
        self.definitions.append(made)
        self.joins.append(Join(made.name, (logical,)))


def _on(connection: Element, name: str, line: int) -> Dataset:
    kind = connection["class"]
    dialect = next((dialect for word, dialect in _DIALECTS.items() if word in kind), "")
    path = (_database(connection), connection["schema"])
    return Dataset(
        id=name, name=name, place=Place("", line, name), dialect=dialect, search_path=path if all(path) else ()
    )


def _database(connection: Element) -> str:
    name = connection["CATALOG"] or connection["dbname"]
    return name if re.fullmatch(r"[\w$ -]+", name) else ""  # Some drivers hold a path or a URL there.


def _table(written: str, connection: Element) -> tuple[str, ...]:
    parts = parts_of(written)
    if "bigquery" in connection["class"] or "[" not in written:
        parts = [each for part in parts for each in part.split(".")]
    if len(parts) == 1 and (schema := connection["schema"]):
        parts.insert(0, schema)
    database, dialect = _database(connection), _on(connection, "", 0).dialect
    levels = 2 if dialect in ("mysql", "hive", "spark", "clickhouse", "teradata") else 3
    is_short = len(parts) == levels - 1 and database and dialect != "oracle" and database.lower() != parts[0].lower()
    return (database, *parts) if is_short else tuple(parts)


def _custom_sql(dataset: Dataset, relation: Element) -> Dataset:
    """Tableau doubles `<` and `>`, to tell them from those around a parameter."""
    text = without_credentials(relation.text.replace("\r\n", "\n").replace("\r", "\n"))
    sql = _PARAMETER.sub("null", text).replace("<<", "<").replace(">>", ">")
    if "->>" in text and "->>>" not in text and not re.search(r"(?<!-)>>|<<", text):
        sql = _PARAMETER.sub("null", text)
    is_on_its_lines = text.count("\n") == relation.last_line - relation.line
    return replace(
        dataset, sql=(sql,), place=Place("", relation.line, sql if is_on_its_lines else " ".join(sql.split()))
    )


def _union(dataset: Dataset, members: list[Dataset]) -> Dataset:
    """Columns pair up by name, and one that a member lacks is null in its rows."""
    if not all(each.table or each.sql for each in members):
        return replace(dataset, table=(), sql=())
    union = " full union all by name " if dataset.dialect == "bigquery" else " union all by name "
    parts: list[Part] = []
    for each in members:
        parts += (union, "select * from ", Rows(each.id))
    return replace(dataset, table=(), sql=tuple(parts[1:]))
