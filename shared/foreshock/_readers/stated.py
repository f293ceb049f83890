"""Lineage that a tool states column by column, written as SQL so that the binder judges it like any other."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from foreshock._estate import Query, TableName
from foreshock._estate.names import quoted_name

DIALECT = "duckdb"
"""Of the node that holds such a query. Letter case never matters in it."""

_HEADING = "-- Not the job's own SQL: this stands for the lineage that its tool reported.\n"
_ROLES = {
    "FILTER": ("filtered_by", "its filter"),
    "JOIN": ("joined_on", "its join"),
    "GROUP_BY": ("grouped_by", "its grouping"),
    "SORT": ("sorted_by", "its sort order"),
    "WINDOW": ("windowed_by", "its window"),
    "": ("rows_decided_by", "what decides its rows"),
}
_OUTPUT = re.compile(r'\) as "((?:[^"]|"")*)",?$')
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


class Read(NamedTuple):
    table: TableName
    column: tuple[str, ...]
    """A name, or the path to a struct's field. Empty for only the table's rows."""


def stated_query(
    target: TableName,
    columns: Mapping[str, Iterable[Read]],
    rows: Iterable[Read] | Mapping[str, Iterable[Read]] = (),
    *,
    creates: bool = False,
) -> Query:
    """`columns` gives what feeds each output, and `rows` what filters, joins, groups or sorts, by role if known.

    With no `target`, the outputs go to the job itself. `creates` says that they are all of the target's columns.
    """
    aliases: dict[TableName, str] = {}

    def alias(table: TableName) -> str:
        if table not in aliases:
            aliases[table] = table[-1] if table[-1] not in aliases.values() else f"{table[-1]} ({len(aliases) + 1})"
        return aliases[table]

    def arguments(reads: Iterable[Read]) -> str:
        named = [(alias(table), column) for table, column in dict.fromkeys(reads)]
        return ", ".join(quoted_name((table, *column)) for table, column in named if column)

    items = [f"made_from({arguments(reads)}) as {quoted_name((name,))}" for name, reads in columns.items()]
    by_role = [(role, arguments(reads)) for role, reads in (rows if isinstance(rows, Mapping) else {"": rows}).items()]
    conditions = [f"{_ROLES.get(role, _ROLES[''])[0]}({text})" for role, text in by_role if text]
    lines = ["select", "  " + (",\n  ".join(items) or "1")]
    if aliases:
        lines.append(
            "from " + ", ".join(f"{quoted_name(table)} as {quoted_name((name,))}" for table, name in aliases.items())
        )
    if conditions:
        lines.append("where " + "\n  and ".join(conditions))
    if target and creates:
        lines.insert(0, f"create table {quoted_name(target)} as")
    elif target:
        listed = f" ({', '.join(quoted_name((name,)) for name in columns)})" if columns else ""
        lines.insert(0, f"insert into {quoted_name(target)}{listed}")
    return Query(_HEADING + "\n".join(lines))


def is_stated(query: Query) -> bool:
    return query.sql.startswith(_HEADING)


def role_at(query: Query, at: int) -> str:
    """What the column at this offset of a stated query does, to follow "`status` in"."""
    line = _line_at(query, at)
    if line.startswith("  made_from(") and (output := _OUTPUT.search(line)):
        return f"what feeds `{_unquoted(output[1])}`"
    if line.startswith(("insert ", "create ")):
        return "what it writes"
    return _ROLES[subtype_at(query, at)][1] if line.startswith(("where ", "  and ")) else "its lineage"


def subtype_at(query: Query, at: int) -> str:
    """The key in `rows` of the column at this offset, or nothing."""
    function = _line_at(query, at).partition("(")[0].rpartition(" ")[2]
    return next((role for role, (name, _) in _ROLES.items() if name == function), "")


def in_words(expression: str) -> str:
    """A piece of a stated query, for people.

    >>> in_words('made_from("orders"."price") as "total"'), in_words('where joined_on("a"."id") and sorted_by("a"."b")')
    ('made from orders.price', 'joined on a.id and sorted by a.b')
    """
    text = _OUTPUT.sub(")", expression.removeprefix("where ")).replace("made_from()", "made from no column")
    text = re.sub(r'(\w+)\((?=")', lambda call: f"{call[1].replace('_', ' ')} ", text)
    return _QUOTED.sub(lambda name: _unquoted(name[1]), re.sub(r'(?<=")\)', "", text))


def _line_at(query: Query, at: int) -> str:
    return query.sql[query.sql.rfind("\n", 0, max(at, 0)) + 1 :].partition("\n")[0]


def _unquoted(name: str) -> str:
    return name.replace('""', '"')
