"""Applies each statement of a script to the catalog."""

from __future__ import annotations

import re
from contextlib import suppress
from itertools import pairwise

from foreshock._contracts.formats.ddl.altering import alter_table, alter_type, rename_column, rename_table
from foreshock._contracts.formats.ddl.catalog import Catalog, MismatchError, Table
from foreshock._contracts.formats.ddl.creating import create_domain, create_table, create_type
from foreshock._contracts.formats.ddl.statements import Cursor, Script, words
from foreshock._contracts.formats.entries import nearest

_MODIFIERS = words(
    "OR REPLACE GLOBAL LOCAL TEMP TEMPORARY UNLOGGED FOREIGN EXTERNAL TRANSIENT VOLATILE VIRTUAL MATERIALIZED SECURE "
    "DYNAMIC ICEBERG HYBRID STREAMING MULTISET RECURSIVE ONLINE IGNORE"
)
_VERBS = ("CREATE", "ALTER", "DROP", "RENAME")
_ROUTINES = ("FUNCTION", "PROCEDURE", "PROC", "TRIGGER", "EVENT", "MACRO", "TASK", "PUBLICATION", "EXTENSION", "POLICY")
_GUARDS = ("IF", "BEGIN", "ELSE", "ELSIF", "END", "EXCEPTION", "DECLARE")
_TABLE_STATEMENT = re.compile(r"\b(?:create|alter|drop)\s+table\b", re.IGNORECASE)


def run(catalog: Catalog, script: Script) -> None:
    for statement in script.statements():
        for each in _cut(statement):
            _apply(catalog, each)


def _starts(statement: Cursor) -> list[int]:
    """Where statements about tables and types begin."""
    starts, alters_table = [], False
    for at, (verb, noun) in enumerate(pairwise(token.word for token in statement.tokens)):
        is_about_column = alters_table and noun == "TYPE" and verb != "CREATE"  # As in `ALTER TABLE t DROP type`.
        if verb in _VERBS[:3] and noun in ("TABLE", "TYPE") and not is_about_column:
            starts.append(at)
            alters_table = (verb, noun) == ("ALTER", "TABLE")
    return starts


def _cut(statement: Cursor) -> list[Cursor]:
    """SQL Server needs no semicolons. Elsewhere a missing one must not hide the statement that follows."""
    head = [token.word for token in statement.tokens[:8]]
    is_routine = head[0] in _VERBS and "TABLE" not in head[:3] and any(word in _ROUTINES for word in head)
    starts = [at for at in _starts(statement) if at]
    if not starts or is_routine or head[0] in ("GRANT", "REVOKE", "DENY", "SHOW", "EXPLAIN", *_GUARDS):
        return [statement]
    if statement.script.dialect != "tsql":
        statement.at = starts[0]
        raise statement.error("expected a semicolon before this statement")
    bounds = zip([0, *starts], [*starts, None], strict=True)
    return [Cursor(statement.script, statement.tokens[start:end]) for start, end in bounds]


def _apply(catalog: Catalog, cursor: Cursor) -> None:
    verb = cursor.next().word
    modifiers = set()
    while verb in _VERBS and cursor.peek().word in _MODIFIERS:
        modifiers.add(cursor.next().word)
    if verb in _VERBS:
        _define(catalog, cursor, verb, modifiers)
    elif verb == "COMMENT" and cursor.take("ON"):
        _comment(catalog, cursor)
    elif verb == "DO":
        _block(catalog, cursor)
    elif verb in _GUARDS:
        _guarded(catalog, cursor)
    elif verb == "SET" and cursor.take("SEARCH_PATH TO", "SEARCH_PATH ="):
        schema = cursor.next().value.split(",")[0].strip().lower()
        catalog.tables.current = catalog.types.current = "" if schema in ("$user", "default") else schema
    elif verb == "USE":
        catalog.tables.current = cursor.tokens[-1].value.lower()
    elif verb == "SELECT" and cursor.skip_to("INTO") and cursor.peek().kind != "mark":
        catalog.note(cursor, "a table that SELECT INTO makes is not read")
    elif verb == "SP_RENAME" or (verb in ("EXEC", "EXECUTE") and cursor.skip_to("SP_RENAME")):
        _sp_rename(catalog, cursor)
    elif verb in ("EXECUTE", "EXEC", "PREPARE", "SET") and _TABLE_STATEMENT.search(cursor.rest()):
        catalog.note(cursor, "SQL that is put together as text is not read")
    elif verb not in ("TRUNCATE", "REPLACE", "REINDEX") and (near := nearest(verb, ("create", "alter", "drop"), 0.72)):
        raise cursor.error(f"unknown statement `{cursor.tokens[0].text}`. Did you mean {near.upper()}?")


def _define(catalog: Catalog, cursor: Cursor, verb: str, modifiers: set[str]) -> None:
    noun = cursor.peek().word
    if not cursor.peek(1).kind or (noun not in ("TABLE", "TABLESPACE") and nearest(noun, ("table",), 0.75)):
        raise cursor.unexpected(f"TABLE or another kind of object, and its name, after {verb}")
    cursor.next()
    if verb == "CREATE" and noun == "TABLE" and not cursor.take("FUNCTION"):
        create_table(catalog, cursor, modifiers)
    elif verb == "CREATE" and noun in ("TYPE", "DOMAIN"):
        (create_type if noun == "TYPE" else create_domain)(catalog, cursor)
    elif verb == "CREATE" and noun in ("VIEW", "SEQUENCE"):
        cursor.take("IF NOT EXISTS")
        if not catalog.tables.exactly(path := cursor.path()):
            catalog.tables.put(path, Table(path[-1], cursor.script.name, cursor.line, is_followed=False))
        if noun == "VIEW":
            catalog.note(cursor, f"the view `{path[-1]}` is not read")
    elif verb == "CREATE" and (cursor.peek().kind == "(" and noun not in ("CAST", "INDEX")):
        raise cursor.error("expected TABLE after CREATE")
    elif verb == "ALTER" and noun in ("TABLE", "TYPE"):
        (alter_table if noun == "TABLE" else alter_type)(catalog, cursor)
    elif verb == "ALTER" and noun == "DOMAIN" and not cursor.skip_to("OWNER TO"):
        catalog.note(cursor, "ALTER DOMAIN is not read")
    elif verb == "DROP" and noun in ("TABLE", "VIEW", "SEQUENCE", "TYPE", "DOMAIN", "SCHEMA"):
        _drop(catalog, cursor, noun)
    elif verb == "RENAME" and noun == "TABLE":
        for part in cursor.parts():
            old = part.path()
            part.take("TO")
            rename_table(catalog, old, part.path(), part)


def _drop(catalog: Catalog, cursor: Cursor, noun: str) -> None:
    may_be_absent = cursor.take("IF EXISTS")
    for part in cursor.parts():
        path = part.path()
        if noun == "SCHEMA":
            catalog.tables.drop_schema(path[-1])
            catalog.types.drop_schema(path[-1])
        elif noun in ("TYPE", "DOMAIN"):
            if (shape := catalog.types.pop(path)) and cursor.tokens[-1].word == "CASCADE":
                for _, table in catalog.tables.all():
                    table.columns = [
                        column
                        for column in table.columns
                        if (column.shape.item or column.shape).fields is not shape.fields
                    ]
        elif noun == "TABLE":
            # A dump made with --clean starts by dropping what it is about to create.
            if not may_be_absent and catalog.tables.all():
                catalog.table(path, part)
            catalog.tables.pop(path)
        elif (other := catalog.tables.find(path)) and not other.is_followed:
            catalog.tables.pop(path)


def _comment(catalog: Catalog, cursor: Cursor) -> None:
    noun = cursor.next().word
    if noun not in ("TABLE", "COLUMN"):
        return
    path = cursor.path()
    if noun == "COLUMN" and (len(path) < 2 or (catalog.types.find(path[:-1]) and not catalog.tables.find(path[:-1]))):
        return
    table = catalog.table(path if noun == "TABLE" else path[:-1], cursor)
    if not cursor.take("IS"):
        raise cursor.unexpected("IS")
    if table.is_followed:
        described = table if noun == "TABLE" else table.column(path[-1], cursor)
        described.description = "" if cursor.take("NULL") else cursor.string()


def _block(catalog: Catalog, cursor: Cursor) -> None:
    for body in (token for token in cursor.tokens if token.kind == "string"):
        script = Script(cursor.script.name, body.value, cursor.script.dialect, cursor.script.line(body.start))
        for statement in script.statements():
            _guarded(catalog, statement)


def _guarded(catalog: Catalog, cursor: Cursor) -> None:
    """Conditions are not worked out. They nearly always ask whether the change can be made, so it is if it can."""
    starts = _starts(cursor)
    if not starts and any(_TABLE_STATEMENT.search(token.text) for token in cursor.tokens):
        catalog.note(cursor, "SQL that is put together as text is not read")
    for start, end in zip(starts, [*starts[1:], None], strict=False):
        tokens = cursor.tokens[start:end]
        with suppress(MismatchError):
            _apply(catalog, Cursor(cursor.script, tokens[:-1] if tokens[-1].word == "END" else tokens))


def _sp_rename(catalog: Catalog, cursor: Cursor) -> None:
    texts = [re.sub(r"[\[\]]", "", token.value.lower()) for token in cursor.tokens if token.kind == "string"]
    if len(texts) < 2:
        raise cursor.error("sp_rename needs an old and a new name")
    old = texts[0].split(".")
    if texts[2:] in ([], ["object"]) and catalog.tables.find(old):
        rename_table(catalog, old, [texts[1]], cursor)
    elif len(old) > 1 and (texts[2:] == ["column"] or (not texts[2:] and catalog.tables.find(old[:-1]))):
        table = catalog.table(old[:-1], cursor)
        rename_column(table, table.column(old[-1], cursor), texts[1], cursor)
