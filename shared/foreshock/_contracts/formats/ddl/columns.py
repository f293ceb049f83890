"""One entry of a table's definition: a column or a constraint."""

from __future__ import annotations

from foreshock._contracts.formats.ddl.catalog import Catalog, Table
from foreshock._contracts.formats.ddl.expressions import default_of, enums_of, parse
from foreshock._contracts.formats.ddl.statements import Cursor, words
from foreshock._contracts.inventory import Field, Shape

_BEFORE_A_NAME = (
    "COLLATE", "REFERENCES", "CHARACTER SET", "CHARSET", "ENCODE", "STORAGE", "COMPRESSION", "AFTER",
    "MASKING POLICY", "MASK", "SRID", "USING INDEX TABLESPACE",
)  # fmt: skip
CLAUSES = words(
    "NOT NULL PRIMARY DEFAULT CHECK COMMENT CONSTRAINT OPTIONS GENERATED UNIQUE REFERENCES COLLATE CHARSET ENCODE AS "
    "ON STORAGE COMPRESSION AFTER FIRST AUTO_INCREMENT AUTOINCREMENT IDENTITY USING MASKING MASK SRID DISTKEY SORTKEY "
    "TAG INVISIBLE VISIBLE CODEC TTL MATERIALIZED ALIAS FOREIGN SPARSE ROWGUIDCOL ENABLE"
)
_IDLE = CLAUSES | words(
    "KEY ASC DESC ALWAYS STORED VIRTUAL PERSISTED DELETE UPDATE CASCADE RESTRICT NO ACTION DEFERRABLE INITIALLY "
    "DEFERRED IMMEDIATE MATCH FULL SIMPLE PARTIAL NULLS DISTINCT ENFORCED CLUSTERED NONCLUSTERED WITH START INCREMENT "
    "ORDER NOORDER INHERIT VALID CURRENT_TIMESTAMP NOW FOR REPLICATION VALUES CONFLICT REPLACE IGNORE ABORT FAIL "
    "ROLLBACK"
)
_SERIALS = words("serial smallserial bigserial serial2 serial4 serial8")
_TYPE_ENDS = CLAUSES | {"CHARACTER"}


def read_type(catalog: Catalog, cursor: Cursor) -> Shape:
    line, start = cursor.line, cursor.at
    text = cursor.until(_TYPE_ENDS)
    if text.upper() == "NATIONAL":
        text += " " + cursor.until(_TYPE_ENDS)
    if cursor.at - start > 1 and cursor.peek(-1).word == "WITH":
        cursor.at -= 1
        text = text[: -len(" WITH")]
    return catalog.shape(text, cursor.script, line)


def read_default(cursor: Cursor) -> str | None:
    start = cursor.peek().start
    text = cursor.until(CLAUSES | {"WITH", "FOR"})
    while text and cursor.peek().word == "WITH" and cursor.peek(1).word in ("TIME", "LOCAL"):
        text += " " + cursor.until(CLAUSES)
    parsed = parse(text, cursor.script.dialect) if text else None
    if parsed is None:
        raise cursor.script.error(start, f"the default `{text[:60]}` does not parse. Is a comma missing?")
    return default_of(parsed)


def read_description(options: Cursor) -> str:
    """Of BigQuery's `OPTIONS (...)`."""
    return next((part.string() for part in options.parts() if part.take("DESCRIPTION =") and not part.take("NULL")), "")


def read_column(catalog: Catalog, table: Table, cursor: Cursor) -> tuple[Field, list[tuple[str, Cursor]]]:
    """With its checks, to be applied once the table has all its columns."""
    start, line = cursor.at, cursor.line
    column = Field(cursor.name(), Shape("any"), file=cursor.script.name, line=line)
    if cursor and cursor.peek().word not in CLAUSES - {"TAG", "ALIAS", "MASK", "STORAGE", "COMPRESSION"}:
        column.shape = read_type(catalog, cursor)
    elif cursor.script.dialect != "sqlite" and cursor.peek().word not in ("AS", "GENERATED"):
        raise cursor.error(f"the column `{column.name}` of `{table.name}` has no type")
    column.required = column.shape.spelled.lower() in _SERIALS
    if cursor.script.dialect == "clickhouse":
        column.required = "nullable(" not in column.shape.spelled.lower()
    if any(token.word == "PRIMARY" for token in cursor.tokens[cursor.at :]):
        table.key.append(column)
    return column, read_clauses(column, cursor, start)


def read_clauses(column: Field, cursor: Cursor, start: int) -> list[tuple[str, Cursor]]:
    checks, constraint, is_vouched = [], "", False
    while cursor:
        if cursor.take("NOT NULL", "PRIMARY KEY", "IDENTITY", "AUTO_INCREMENT"):
            column.required = True
        elif cursor.take("SET NULL", "SET DEFAULT", "BY DEFAULT ON NULL", "BY DEFAULT"):
            continue
        elif cursor.take("CONSTRAINT"):
            constraint = cursor.name()
        elif cursor.take("DEFAULT"):
            column.default = read_default(cursor)
        elif cursor.take("CHECK"):
            checks.append((constraint, cursor.group()))
            constraint = ""
        elif cursor.take("COMMENT"):
            column.description = cursor.string()
        elif cursor.take("OPTIONS"):
            column.description = read_description(cursor.group()) or column.description
        elif cursor.take(*_BEFORE_A_NAME):
            _ = cursor.string() if cursor.peek().kind == "string" else cursor.path()
        else:
            is_known = cursor.peek().word in _IDLE or cursor.peek().kind == "(" or cursor.peek().word.isdecimal()
            is_cut_short = cursor.peek().word in ("NOT", "PRIMARY") and not cursor.peek(1).kind
            is_vouched = is_vouched or (not is_known and _parses(cursor, start))
            if is_cut_short or not (is_known or is_vouched):
                raise cursor.error(f"unexpected `{cursor.peek().text[:40]}` in `{column.name}`. Is a comma missing?")
            cursor.next()
    return checks


def _parses(cursor: Cursor, start: int) -> bool:
    return parse(f"CREATE TABLE t ({cursor.text(cursor.tokens[start:])})", cursor.script.dialect) is not None


def is_constraint(cursor: Cursor) -> bool:
    """Or an index. `key` and `index` are names of columns too."""
    first, second, third = cursor.peek(), cursor.peek(1), cursor.peek(2)
    if first.word in ("KEY", "INDEX"):
        listed = second if second.kind == "(" else third
        if listed.kind != "(" or not listed.inner:
            return third.word == "USING" or cursor.peek(3).word == "TYPE"
        return (
            listed.inner[0].kind != "string" and not listed.inner[0].word.isdecimal() and listed.inner[0].word != "MAX"
        )
    if first.word in ("FULLTEXT", "SPATIAL", "EXCLUDE", "PERIOD"):
        return second.kind == "(" or second.word in ("KEY", "INDEX", "USING", "FOR")
    if first.word == "PROJECTION":
        return cursor.script.dialect == "clickhouse"
    return first.word in ("CONSTRAINT", "PRIMARY", "FOREIGN", "UNIQUE", "CHECK")


def add_constraint(table: Table, cursor: Cursor) -> None:
    name = cursor.name() if cursor.take("CONSTRAINT") and cursor.peek().word not in CLAUSES else ""
    if not cursor:
        raise cursor.unexpected("a constraint")
    if cursor.take("CHECK"):
        add_check(table, name, cursor.group())
    elif cursor.take("PRIMARY KEY") and not cursor.take("USING INDEX"):
        while cursor and cursor.peek().kind != "(":
            cursor.next()
        for part in cursor.group().parts():
            table.key.append(column := table.column(part.name(), part))
            column.required = True


def add_check(table: Table, name: str, condition: Cursor) -> None:
    parsed = parse(condition.rest(), condition.script.dialect) if condition else None
    if parsed is None:
        raise condition.error("this CHECK does not parse")
    for column_name, values in enums_of(parsed):
        column = table.column(column_name, condition)
        table.checks.append((name.lower() or _unnamed(table, column, condition.script.dialect), column, values))


def _unnamed(table: Table, column: Field, dialect: str) -> str:
    """The name by which a later migration drops it."""
    taken = {name for name, _, _ in table.checks}
    numbers = range(1, len(taken) + 2)
    if dialect == "mysql":
        names = [f"{table.name}_chk_{number}" for number in numbers]
    else:
        names = [f"{table.name}_{column.name}_check{number - 1 or ''}" for number in numbers]
    return next(name.lower() for name in names if name.lower() not in taken)


def add_entries(catalog: Catalog, table: Table, entries: list[Cursor], inherited: frozenset[str] = frozenset()) -> None:
    checks, constraints = [], []
    for entry in entries:
        if is_constraint(entry):
            constraints.append(entry)
            continue
        column, own = read_column(catalog, table, entry)
        if column.name in inherited:
            table.column(column.name, entry).required |= column.required
        else:
            table.refuse_second(column.name, entry)
            table.columns.append(column)
        checks += own
    for name, condition in checks:
        add_check(table, name, condition)
    for entry in constraints:
        add_constraint(table, entry)
