"""CREATE TABLE, TYPE and DOMAIN."""

from __future__ import annotations

from dataclasses import replace

from sqlglot import exp

from foreshock._contracts.formats.ddl.catalog import Catalog, Table, mismatch
from foreshock._contracts.formats.ddl.columns import add_check, add_entries, read_clauses, read_description, read_type
from foreshock._contracts.formats.ddl.expressions import parse
from foreshock._contracts.formats.ddl.statements import Cursor
from foreshock._contracts.inventory import Field, Shape

_QUERY_STARTS = ("SELECT", "WITH", "TABLE", "FROM", "VALUES")


def create_table(catalog: Catalog, cursor: Cursor, modifiers: set[str]) -> None:
    may_exist, line = cursor.take("IF NOT EXISTS"), cursor.line
    path = cursor.path()
    is_temporary = bool(modifiers & {"TEMP", "TEMPORARY", "VOLATILE"}) or path[-1].startswith("#")
    table = Table(path[-1], cursor.script.name, line, is_temporary=is_temporary)
    if (existing := catalog.tables.exactly(path)) and "REPLACE" not in modifiers and not existing.is_temporary:
        if may_exist or is_temporary:
            return
        if existing.is_followed:
            cursor.at = 0
            raise mismatch(cursor, f"the table `{table.name}` is already created at {existing.file}:{existing.line}")
    if cursor.take("ON CLUSTER"):
        cursor.next()
    is_query = cursor.peek(1).word in ("", "GRANTS", *_QUERY_STARTS)
    if cursor.take("PARTITION OF") or "VIRTUAL" in modifiers:
        table.is_followed = False
    elif cursor.take("LIKE", "CLONE", "SHALLOW CLONE", "DEEP CLONE") or (not is_query and cursor.take("AS", "COPY")):
        _copy(catalog.table(cursor.path(), cursor), table, everything=True)
    elif cursor.take("OF"):
        row = catalog.shape(cursor.path()[-1], cursor.script, line)
        table.columns = [replace(column) for column in row.fields.values()]
    else:
        _define(catalog, table, cursor)
    catalog.tables.put(path, table)
    catalog.has_had_table = True


def _define(catalog: Catalog, table: Table, cursor: Cursor) -> None:
    entries = cursor.group().parts() if cursor.peek().kind == "(" else None
    query = _options(catalog, table, cursor, entries)
    if query is not None and all(len(entry.tokens) == 1 for entry in entries or ()):
        table.columns = _selected(catalog, table, query)
        for column, entry in zip(table.columns, entries or (), strict=False):
            column.name = entry.name()
        return
    if entries is None:
        raise cursor.unexpected(f"the columns of `{table.name}`")
    inherited = frozenset(column.name for column in table.columns)
    for entry in entries:
        if entry.take("LIKE"):
            like = catalog.table(entry.path(), entry)
            _copy(like, table, entry.skip_to("INCLUDING ALL") or cursor.script.dialect == "mysql")
    add_entries(catalog, table, [entry for entry in entries if not entry.at], inherited)


def _options(catalog: Catalog, table: Table, cursor: Cursor, entries: list[Cursor] | None) -> Cursor | None:
    """Reads what follows the columns, and gives the query, if there is one."""
    while cursor:
        following = cursor.peek(1).inner[0] if cursor.peek(1).inner else cursor.peek(1)
        if cursor.peek().word == "SELECT" or (following.word in _QUERY_STARTS and cursor.take("AS")):
            return cursor
        if cursor.take("INHERITS"):
            for part in cursor.group().parts():
                parent = catalog.table(part.path(), part)
                parent.heirs.append(table)
                _copy(parent, table, everything=True)
        elif cursor.take("COMMENT =", "COMMENT"):
            table.description = cursor.string()
        elif cursor.take("OPTIONS"):
            table.description = read_description(cursor.group()) or table.description
        elif cursor.take("PARTITIONED BY") and cursor.peek().kind == "(" and entries is not None:
            entries += [part for part in cursor.group().parts() if part.peek(1).kind == "word"]
        elif cursor.peek().word in ("NOT", "NULL", "PRIMARY") and cursor.script.dialect != "clickhouse":
            raise cursor.error(f"unexpected `{cursor.peek().text}` after the columns of `{table.name}`")
        else:
            cursor.next()
    return None


def _copy(source: Table, table: Table, everything: bool) -> None:
    for column in source.columns:
        if table.find(column.name):
            continue
        copy = replace(column, former_names=(), default=column.default if everything else None)
        table.columns.append(copy)
        table.checks += [(name, copy, values) for name, held, values in source.checks if held is column and everything]


def _selected(catalog: Catalog, table: Table, cursor: Cursor) -> list[Field]:
    """The names that a query gives. A type is known where it is cast, or passed on from a known table."""
    sql = f"SELECT * FROM {cursor.rest()}" if cursor.take("TABLE") else cursor.rest()
    for ending in (" WITH NO DATA", " WITH DATA"):
        sql = sql[: -len(ending)] if sql.upper().endswith(ending) else sql
    query = parse(sql, cursor.script.dialect)
    if not isinstance(query, exp.Query):
        raise cursor.error(f"the query that makes `{table.name}` does not parse")
    query = query.unnest()
    while isinstance(query, exp.SetOperation):
        query = query.this.unnest()
    clauses = [query.args.get("from_"), *query.args.get("joins", ())]
    sources = {
        read.alias_or_name.lower(): catalog.tables.find([part.name for part in read.parts])
        if isinstance(read, exp.Table) and read.name and not query.args.get("with_")
        else None
        for read in (clause.this for clause in clauses if clause)
    }
    columns = []
    for output in query.expressions:
        value = output.unalias()
        qualifier = value.table.lower() if isinstance(value, exp.Column) else ""
        tables = [sources.get(qualifier)] if qualifier else list(sources.values())
        known = [each for each in tables if each and each.is_followed]
        if output.is_star:
            star = output.find(exp.Star)
            if len(known) < len(tables) or (star and any(star.args.values())):
                catalog.note(cursor, f"`{table.name}` is not read: what its `*` stands for is not known")
                table.is_followed = False
            columns += [Field(column.name, column.shape) for each in known for column in each.columns]
            continue
        passed = [column for each in known if isinstance(value, exp.Column) and (column := each.find(value.name))]
        shape = passed[0].shape if passed else Shape("any")
        if isinstance(value, exp.Cast):
            shape = catalog.shape(value.to.sql(cursor.script.dialect or "postgres"), cursor.script, table.line)
        columns.append(Field(output.output_name.lower() or value.key, shape))
    return [replace(column, file=table.file, line=table.line) for column in columns]


def create_type(catalog: Catalog, cursor: Cursor) -> None:
    may_exist = cursor.take("IF NOT EXISTS")
    path = cursor.path()
    if (may_exist and catalog.types.exactly(path)) or not cursor.take("AS", "FROM"):
        return
    if cursor.take("ENUM"):
        shape = Shape("string", values=dict.fromkeys(_label(part) for part in cursor.group().parts()))
    elif cursor.peek().kind == "(":
        row = Table(path[-1], cursor.script.name, cursor.line)
        add_entries(catalog, row, cursor.group().parts())
        shape = row.shape()
    elif cursor.peek().word in ("RANGE", "TABLE", "OBJECT"):
        return
    else:
        shape = read_type(catalog, cursor)
    catalog.types.put(path, replace(shape, name=path[-1]))


def _label(cursor: Cursor) -> str:
    if len(cursor.tokens) > 1:
        raise cursor.error("expected a comma between the values of this enum")
    return cursor.string()


def create_domain(catalog: Catalog, cursor: Cursor) -> None:
    path = cursor.path()
    cursor.take("AS")
    value = Field("value", read_type(catalog, cursor))
    row = Table(path[-1], cursor.script.name, cursor.line, [value])
    for name, condition in read_clauses(value, cursor, 0):
        add_check(row, name, condition)
    catalog.types.put(path, replace(row.shape().fields["value"].shape, name=path[-1], nullable=False))
