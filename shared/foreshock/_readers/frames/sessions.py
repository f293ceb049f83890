"""A Spark or Snowpark session, or a DuckDB connection."""

from __future__ import annotations

import re
from dataclasses import replace

from foreshock._readers.frames.state import State
from foreshock._readers.frames.values import (
    NO_ROWS,
    Call,
    Const,
    Frame,
    Given,
    Items,
    Kind,
    Table,
    Unclear,
    Value,
    first_text,
    is_text,
)

_IS_QUERY = re.compile(r"(?:\s|\(|--[^\n]*\n)*(?:select|with|from)\b", re.IGNORECASE)
_NAME_PART = re.compile(r"""[\w$]+|"[^"]+"|`[^`]+`""")
_FROM_FRAME = ("createDataFrame", "create_dataframe", "from_df", "df")


def session(state: State, kind: Kind) -> Given:
    def nameable() -> dict[str, Table]:
        """DuckDB finds a frame by the name of its Python variable."""
        variables = state.variables.items() if kind == "duckdb" else ()
        return {name: value.held for name, value in variables if isinstance(value, Frame)} | state.views

    def sql(call: Call) -> Value:
        text, tables = call.get(0, "query", "sqlQuery"), nameable()
        if isinstance(text, Const) and is_text(text):
            if _IS_QUERY.match(text.value) and len(call.args) + len(call.kwargs) == 1:
                return state.frame(state.query(text, kind, tables))
            words = set(re.findall(r"\w+", text.value.lower()))
            tables = {name: table for name, table in tables.items() if name.lower() in words}
        how = "runs SQL that Foreshock cannot follow"
        return state.arguments(call, *(Frame(table) for table in tables.values()), how=how)

    def table(call: Call) -> Value:
        name = call.get(0, "name", "tableName")
        if isinstance(name, Const) and name.value in state.views:
            return state.frame(state.views[name.value])
        if isinstance(name, Const) and is_text(name) and _is_table_name(name.value):
            return state.table(name.value, kind, name.at)
        return state.arguments(call, *(Frame(each) for each in state.views.values()))

    def from_frame(call: Call) -> Value:
        data = call.get(0, "data", "df")
        if isinstance(data, Items) and data.held == ():
            return NO_ROWS
        if not isinstance(data, Frame) or len(call.args) + len(call.kwargs) > 1:
            raise Unclear
        return state.frame(replace(state.without_index(data.held), kind=kind))

    def register(call: Call) -> Value:
        name, data = first_text(call.get(0, "view_name")).value, call.get(1, "python_object")
        if not (isinstance(data, Frame) and name.isidentifier()):
            raise Unclear
        state.views[name] = data.held
        return Const(None)

    calls = {"table": table, "register": register} | dict.fromkeys(_FROM_FRAME, from_frame)
    calls |= dict.fromkeys(("sql", "query", "execute"), sql)
    members: dict[str, Value] = {name: Given(name, call=call) for name, call in calls.items()}
    return Given("session", members | {"read": Given("read", {"table": members["table"]})})


def _is_table_name(text: str) -> bool:
    return not _NAME_PART.sub("", text).strip(".")
