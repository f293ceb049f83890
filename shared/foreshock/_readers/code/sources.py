"""Where a script's frames come from: the calls that run SQL or read a table."""

from __future__ import annotations

import ast
import re
from collections import Counter
from dataclasses import replace
from itertools import product

from foreshock._readers.code import sql_text, texts
from foreshock._readers.code.flow import Flow
from foreshock._readers.code.plan import ScriptPlan
from foreshock._readers.code.strings import FIELD, WRAPPERS
from foreshock._readers.code.texts import forms, is_string
from foreshock._readers.frames import constants
from foreshock._readers.frames.branches import Merger
from foreshock._readers.frames.expressions import dotted
from foreshock._readers.frames.values import (
    Call,
    Const,
    Expr,
    Frame,
    Function,
    Given,
    Kind,
    Outside,
    Placed,
    Table,
    Value,
    unknown,
)
from foreshock._readers.placeholders import GAP

_READS = ("read_sql", "read_sql_query", "read_gbq", "read_gbq_query", "get_pandas_df", "get_df", "read_database")
_READS_TABLE = ("read_sql", "read_sql_table", "read_gbq", "read_gbq_table", "read_table_from_catalog")
_EXECUTES = ("execute", "executemany", "executescript", "exec_driver_sql", "query", "query_and_wait", "sql", "raw_sql")
RUNNERS = frozenset((*_READS, *_EXECUTES))
_SQL_KEYWORDS = ("sql", "query", "sqlQuery", "query_or_table", "statement", "operation", "table_name", "tableName")
_SESSION = re.compile(r"spark|session|context|\bread(?:Stream)?\b|duck|\bcon(?:n|nection)?\b", re.IGNORECASE)
_TABLE_NAME = re.compile(rf'(?:[\w${GAP}-]+|"[^"]+"|`[^`]+`)(?:\.(?:[\w${GAP}-]+|"[^"]+"|`[^`]+`))*')
_OPERATOR = re.compile(r"\w*(?:Operator|Sensor)(?:Async)?")
_TAKES_NO_SQL = re.compile(r"\w*(?:Error|Exception|Warning)|len|str|isinstance|compile|append|write|markdown")
MAGIC = "_foreshock_sql"
"""Called in place of a notebook's SQL, with the index of that text."""


def is_operator(callee: str) -> bool:
    """Airflow's plugin reports the SQL of these, as tasks."""
    return bool(_OPERATOR.fullmatch(callee.removesuffix("(**)").removesuffix(".partial").rpartition(".")[2]))


def imported(tree: ast.Module) -> str:
    """The names of all that the code imports."""
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom))
    return " ".join(f"{getattr(node, 'module', '')} {each.name}" for node in imports for each in node.names)


class Sources(Flow):
    plan: ScriptPlan

    def __init__(self, code: str, tree: ast.Module) -> None:
        super().__init__(code, tree)
        self.plan = ScriptPlan()
        self.accounted: set[int] = set()
        """The places of the strings that have been read as SQL, or are another reader's."""
        self.dialects: Counter[str] = Counter()
        self.unknown_tables: dict[int, str] = {}
        """By place, the SQL that reads each, where there is any."""
        self.from_helpers: set[str] = set()
        """The results of functions that were given SQL, and may return other things than a frame."""
        self.imports = imported(tree)
        self._results: dict[tuple[object, ...], Table | None] = {}

    def run_sql(self, text: Value, kind: Kind, dialect: str, at: int) -> Value:
        """The frame of its last statement, if that is a query."""
        self.dialects[dialect] += 1
        tables = [table for form in forms(text, at) if (table := self._run_form(form, kind, dialect))]
        found: Value = self.frame(tables[0]) if tables else unknown("result")
        for table in tables[1:]:
            found = Merger(self, unknown("form"), at).value(found, self.frame(table))
        return found

    def _run_form(self, text: Placed, kind: Kind, dialect: str) -> Table | None:
        self.accounted.update(source for _, source in text.places)
        self._budget -= len(text) // 100
        table = None
        for statement in sql_text.statements(text, dialect):
            sql, table = statement.sql, None
            views = self._named_in(sql, dialect)
            key = (str(sql), sql.places, kind, *views.values())
            if key not in self._results:
                self._results[key] = self._run_statement(statement, kind, views)
            table = self._results[key]
        return table

    def _run_statement(self, statement: sql_text.Statement, kind: Kind, views: dict[str, Table]) -> Table | None:
        sql = statement.sql
        self.unknown_tables |= {} if statement.unknown_table is None else {statement.unknown_table: str(sql)}
        if statement.unknown_table is not None and not statement.tables():
            return None
        for pattern, at in statement.unknown_columns:
            for name in statement.tables():
                if name[-1] not in views:
                    self.plan.may_name(name, pattern, at)
            for view in views.values():
                self.plan.whole(view, at, "fills in a part of its SQL when it runs")
        if temporary := sql_text.TEMPORARY.match(sql):
            self.views[temporary[1]] = self.plan.source(texts.cut(sql, temporary.end(), len(sql)), "spark", views)
        elif statement.is_query:
            return self.plan.source(sql, kind, views)
        else:
            self.plan.statement(sql, views)
        return None

    def _named_in(self, sql: str, dialect: str) -> dict[str, Table]:
        """DuckDB also finds a frame by the name of its variable."""
        variables = self.variables.items() if dialect == "duckdb" else ()
        known = {name: value.held for name, value in variables if isinstance(value, Frame)} | self.views
        words = (
            set(re.findall(r"(?:\bfrom|\bjoin|\busing|,)\s*[`\"]?(\w+)\b(?![`\"]?\.)", sql.lower())) if known else ()
        )
        return {name.lower(): table for name, table in known.items() if name.lower() in words}

    def invoke(self, function: Value, call: Call) -> Value:
        if isinstance(function, Outside | Expr):
            callee = function.path if isinstance(function, Outside) else call.name
            if (found := self._source(callee, call)) is not None:
                return found
        return super().invoke(function, call)

    def _method(self, node: ast.Attribute, owner: Value, call: Call) -> Value:
        if isinstance(owner, Outside):
            return self._left_in(node, self.invoke(Outside(f"{owner.path}.{call.name}"), call), call)
        is_cursor = isinstance(owner, Frame) and call.name.startswith("execute")
        if is_cursor or (isinstance(owner, Expr) and not owner.is_column and not is_string(owner)):
            if (found := self._source(f"{chain(node.value)}.{call.name}", call)) is not None:
                return self._left_in(node, found, call)
            if is_cursor:
                return self._left_in(node, unknown("result"), call)
        return super()._method(node, owner, call)

    def _left_in(self, node: ast.Attribute, result: Value, call: Call) -> Value:
        """A cursor holds the rows of what it last executed."""
        if call.name == "execute" and re.search(r"cur|\bcs?$", dotted(node.value), re.IGNORECASE):
            self.bind(node.value, result)
        return result

    def _source(self, callee: str, call: Call) -> Value | None:
        owner, _, name = callee.removesuffix("(**)").rpartition(".")
        given = [*call.args, *call.kwargs.values()]
        if is_operator(callee) and "airflow" in self.imports:
            self._account_for(given)
            return unknown("task")
        if name in WRAPPERS or _TAKES_NO_SQL.fullmatch(name):
            return None
        kind, dialect = self._library(owner, name)
        first = call.get(0, *_SQL_KEYWORDS)
        for text in filter(is_string, [first, *given] if first else given):
            is_run = name in RUNNERS and text is first
            if any(sql_text.is_sql(form, is_run=is_run) for form in forms(text, call.at)):
                result = self.run_sql(
                    self._with_arguments(text, call) if name == "sql" else text, kind, dialect, call.at
                )
                self.from_helpers |= {result.held.name} if isinstance(result, Frame) and not is_run else set()
                return self._shaped(result, call)
        is_session = bool(_SESSION.search(owner))
        if name in _READS_TABLE or (name == "table" and is_session and first and not isinstance(first, Frame)):
            return self._table(first, call, kind, dialect)
        if name in ("jdbc", "option", "options") and is_session:
            is_option = name == "option" and getattr(first, "value", "") in ("dbtable", "table")
            table = call.get(1, "table") if name == "jdbc" or is_option else call.get(None, "dbtable", "table")
            return self._table(table, Call(name, call.at), "spark", dialect) if table else None
        if name in _READS or (name == "sql" and is_session and not is_string(first)):
            self.unknown_tables.setdefault(call.at, "")
        return self._from_frame(name, call, kind)

    def _with_arguments(self, text: Value, call: Call) -> Value:
        """`spark.sql("select * from {sales}", sales=frame)`."""
        if not any(f"{{{name}}}" in form for form in forms(text, call.at) for name in call.kwargs):
            return text
        frames = {name: value.held for name, value in call.kwargs.items() if isinstance(value, Frame)}
        self.views |= {f"given_{name}": table for name, table in frames.items()}
        given: dict[str, Value] = {name: Const(f"given_{name}", call.at) for name in frames}
        return self.filled(text, FIELD, given.get, call.at)

    def _from_frame(self, name: str, call: Call, kind: Kind) -> Value | None:
        first, second = call.get(0, "data"), call.get(1)
        if name in ("createDataFrame", "create_dataframe") and isinstance(first, Frame) and second is None:
            return self.frame(replace(self.without_index(first.held), kind=kind))
        if name == "register" and isinstance(first, Const) and isinstance(second, Frame):
            self.views[re.sub(r"\W", "_", str(first.value))] = second.held
            return Const(None)
        return None

    def _library(self, owner: str, name: str) -> tuple[Kind, str]:
        """The kind of frame that a call gives, and the dialect that it suggests."""
        if "gbq" in name or (name.startswith("query") and "bigquery" in self.imports):
            return "pandas", "bigquery"
        if name.startswith("read_") or name in _READS:
            return "pandas", ""
        is_spark = bool(re.search(r"spark|sql_?context", owner, re.IGNORECASE))
        if "duck" in owner or ("duckdb" in self.imports and not is_spark):
            return "duckdb", "duckdb"
        if "snowpark" in self.imports and not is_spark:
            return "snowpark", "snowflake"
        if name in ("jdbc", "option", "options"):
            return "spark", ""
        is_spark |= name in ("sql", "table", "createDataFrame") and "pyspark" in self.imports
        return ("spark", "spark") if is_spark else ("pandas", "")

    def _table(self, name: Value | None, call: Call, kind: Kind, dialect: str) -> Value:
        if isinstance(name, Const) and is_string(name) and name.value in self.views:
            return self.frame(replace(self.views[name.value], kind=kind))
        schema = call.get(2 if call.name == "read_sql_table" else None, "schema")
        parts = [*([forms(schema, call.at), forms(Const("."), 0)] if schema else []), forms(name, call.at)]
        names = list(map(texts.joined, product(*parts)))
        start = Placed.of("select * from ", [(0, names[0].places[-1][1])])
        whole = [
            texts.joined((start, _spelled(each))) for each in names if _TABLE_NAME.fullmatch(each) or each[:1] == "("
        ]
        if len(whole) < len(names) or not is_string(name):
            self.unknown_tables.setdefault(call.at, "")
        if not whole or not is_string(name):
            return unknown("table")
        frame = self.run_sql(texts.Template(1, forms=tuple(whole)), kind, dialect, call.at)
        columns = call.get(None, "columns")
        return self._shaped(self._item(frame, columns, call.at) if columns else frame, call)

    def _shaped(self, frame: Value, call: Call) -> Value:
        if not isinstance(frame, Frame):
            return frame
        for name in constants.members(index := call.get(None, "index_col") or Const(None)) or [index]:
            if isinstance(name, Const) and is_string(name):
                self.column(frame.held, name)
        return constants.listed(self, [frame]) if call.get(None, "chunksize") else frame

    def _account_for(self, values: list[Value]) -> None:
        for value in values:
            if is_string(value):
                self.accounted.update(source for form in forms(value, 0) for _, source in form.places)
            elif not isinstance(value, Function | Given):
                self._budget -= 1
                held = getattr(value, "held", None) if self._budget > 0 else None
                inner = [each for _, each in held.values()] if isinstance(held, dict) else constants.members(value)
                self._account_for([each for each in inner or () if each is not value])


def _spelled(name: Placed) -> Placed:
    """BigQuery's projects have hyphens."""
    tick = Placed.of("`", name.places[:1])
    return texts.joined((tick, name, tick)) if re.fullmatch(r"[^`\"(]*-[^`\"]*", name) else name


def chain(node: ast.expr) -> str:
    """`spark.read.format` for `spark.read.format("delta")`."""
    if isinstance(node, ast.Attribute):
        return f"{chain(node.value)}.{node.attr}"
    return chain(node.func) if isinstance(node, ast.Call) else dotted(node)
