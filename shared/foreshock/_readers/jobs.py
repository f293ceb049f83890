"""Which tables a job's SQL reads and writes."""

from __future__ import annotations

import re

from msgspec.structs import replace

from foreshock._estate import Node, TableName, split_name, table_name
from foreshock._estate.names import spelled
from foreshock._sql import Scopes

_PART = r"""(?:"[^"\n]+"|`[^`\n]+`|(?<![\w$])[^\W\d][\w$]*)"""
_NAME = rf"{_PART}(?:\.{_PART})*"
_NAMED = re.compile(rf"\b(from|join|using|into|update|table)\s+(?:if\s+(?:not\s+)?exists\s+)?({_NAME})", re.IGNORECASE)
_DOTTED = re.compile(rf"{_PART}(?:\.{_PART})+")
_CTE = re.compile(rf"({_PART})\s+as\s*\(", re.IGNORECASE)
_ALIAS = re.compile(rf"\b(?:from|join|,)\s*{_NAME}\s+(?:as\s+)?(\w+)|\)\s*(?:as\s+)?(\w+)", re.IGNORECASE)
_NO_TABLES = frozenset(("select", "set", "lateral", "unnest", "table", "values", "stdin"))


def with_tables(job: Node, scopes: Scopes) -> Node:
    """The job with the tables of its SQL among its `parents` and `writes`. Statements share temporary tables only
    within one query."""
    read: list[TableName] = []
    written: list[TableName] = []
    created: list[TableName] = []
    for query in job.queries:
        script = scopes.get(query.sql, job.dialect)
        writes = [statement.write for statement in script.statements if statement.write]
        temporary = {write.table.name for write in writes if write.temporary}
        read += script.tables
        written += (write.table.name for write in writes if write.table.name not in temporary)
        created += (write.table.name for write in writes if write.mode == "create" and not write.temporary)
        if script.error:
            guessed_read, guessed_written = tables_in_text(query.sql)
            read, written = read + guessed_read, written + guessed_written

    def named(known: tuple[str, ...], names: list[TableName]) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*known, *(spelled(job.qualified(name)) for name in names if name))))

    return replace(
        job, parents=named(job.parents, read), writes=named(job.writes, written), creates=named(job.creates, created)
    )


def tables_in_text(sql: str) -> tuple[list[TableName], list[TableName]]:
    """What SQL that does not parse seems to read, and to write. One name too many costs only an `unproven`."""
    own = {name.strip('"`').lower() for name in _CTE.findall(sql)} | _NO_TABLES
    named = [(word.lower(), table_name(*split_name(text))) for word, text in _NAMED.findall(sql)]
    named = [(word, name) for word, name in named if name and ".".join(name) not in own]
    aliases = {word.lower() for pair in _ALIAS.findall(sql) for word in pair} | {name[-1] for _, name in named} | own
    listed = (table_name(*split_name(text)) for text in _DOTTED.findall(sql))
    read = [name for _, name in named] + [name for name in listed if name and name[0] not in aliases]
    return read, [name for word, name in named if word in ("into", "update", "table")]
