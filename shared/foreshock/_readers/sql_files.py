"""Plain `.sql` files. Each is one consumer, whose statements share their temporary tables, or a Flink script."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from foreshock._estate import Node, Query
from foreshock._readers.credentials import without_credentials
from foreshock._readers.flink.jobs import flink_nodes, flink_scripts
from foreshock._readers.flink.text import is_flink, without_secrets
from foreshock._readers.lexing import blank, outside_quotes, statement_spans
from foreshock._readers.placeholders import bindable, places
from foreshock._readers.scanning import Context, File, Found, Reader
from foreshock._sql import Scopes
from foreshock.errors import ForeshockError

MOST_CHARACTERS = 5 << 20
_SUFFIXES = (".sql", ".psql", ".pgsql", ".hql", ".bqsql")
_DBT_TAG = re.compile(r"\{\{-?\s*(?:ref|source|config)\s*\(|\{%-?\s*(?:macro|test|snapshot|materialization)\b")
_COPIED_ROWS = re.compile(r"(?ims)^(copy\b[^;]*\bfrom\s+stdin\b[^;]*;)(.*?^\\\.[ \t]*$)")
# What psql, SnowSQL, sqlcmd, SQL*Plus and DuckDB's shell act on themselves.
_CLIENT_COMMAND = (
    r"\\[a-zA-Z!?][^\n]*|^[ \t]*(?i:go)[ \t]*$|^/[ \t]*$|^![a-z]+\b[^\n]*"
    r"|^\.(?:mode|headers?|timer|output|once|read|open|print|echo|bail|quit|exit)\b(?![(.])[^\n]*"
)
_SENDS = re.compile(r"\\(?:g|gx|gset|gexec|gdesc|watch|crosstabview)\b|\s*go\s*$|/", re.IGNORECASE)
_COPY = re.compile(r"\\(copy\s.*\b(?:to|from)\s)", re.IGNORECASE)


class SqlFiles(Reader[str]):
    facts = str

    def recognises(self, file: File) -> bool:
        return file.suffix in _SUFFIXES and not _belongs_to_dbt(file)

    def read(self, file: File) -> str:
        text = file.text()
        if "\0" in text:
            raise ForeshockError("it is not text")
        text = _COPIED_ROWS.sub(lambda found: found[1] + "\n" * found[2].count("\n"), text)
        if len(text) > MOST_CHARACTERS:
            raise ForeshockError(f"it holds more than {MOST_CHARACTERS >> 20} MB of SQL")
        return without_credentials(without_secrets(text) if is_flink(text) else text)

    def nodes(self, found: Sequence[Found[str]], context: Context) -> Iterator[Node]:
        flink = flink_scripts(found)
        yield from flink_nodes(found, flink, context)
        found = [each for each in found if each.file not in flink]
        dialects = [each.entry.dialect or context.dialect for each in found]
        scripts = [
            (bindable(without_client_commands(each.facts, dialect), dialect), dialect)
            for each, dialect in zip(found, dialects, strict=True)
        ]
        context.scopes.load((script.sql, dialect) for script, dialect in scripts)
        for each, (script, dialect) in zip(found, scripts, strict=True):
            if script.sql.strip():
                yield Node(
                    id=f"sql.{each.file}",
                    name=PurePosixPath(each.file).name,
                    tool="sql",
                    type="script",
                    file=each.file,
                    queries=script_queries(script.sql, each.facts, dialect, context.scopes),
                    source_code=each.facts,
                    doubt=script.doubt,
                )


def script_queries(sql: str, source: str, dialect: str, scopes: Scopes, start: int = 0) -> tuple[Query, ...]:
    """One query for all statements that can be read, and one for each that cannot. `sql` is at `start` of `source`."""
    unread, kept, at = list[Query](), list[str](), 0
    if scopes.get(sql, dialect).error and len(spans := statement_spans(sql, dialect)) > 1:
        scopes.load((sql[low:high], dialect) for low, high in spans)
        for low, high in spans:
            if scopes.get(sql[low:high], dialect).error:
                unread.append(Query(sql[low:high], places=places(sql[low:high], source, start + low)))
                kept += sql[at:low], blank(sql[low:high])
                at = high
    rest = "".join((*kept, sql[at:]))
    return (Query(rest, places=places(rest, source, start)), *unread) if rest.strip() else tuple(unread)


def without_client_commands(text: str, dialect: str) -> str:
    """Offsets stay."""

    def replaced(found: re.Match[str]) -> str:
        if not (command := found["code"]):
            return found[0]
        if copy := _COPY.match(command):
            return f" {copy[1]}x;".ljust(len(command)) if len(command) >= copy.end() + 2 else blank(command)
        return (";" if _SENDS.match(command) else "").ljust(len(command))

    return outside_quotes(_CLIENT_COMMAND, dialect).sub(replaced, text)


def _belongs_to_dbt(file: File) -> bool:
    """A dbt project's own SQL counts through its manifest."""
    return bool(_DBT_TAG.search(file.head)) and any((up / "dbt_project.yml").is_file() for up in file.path.parents)


READER = SqlFiles()
