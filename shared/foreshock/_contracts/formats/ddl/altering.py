"""ALTER TABLE and ALTER TYPE."""

from __future__ import annotations

from contextlib import suppress

from foreshock._contracts.formats.ddl.catalog import Catalog, MismatchError, Table, mismatch
from foreshock._contracts.formats.ddl.columns import (
    CLAUSES,
    add_check,
    add_entries,
    read_clauses,
    read_column,
    read_default,
    read_description,
    read_type,
)
from foreshock._contracts.formats.ddl.statements import Cursor, words
from foreshock._contracts.inventory import Field

_IDLE_ACTIONS = words(
    "OWNER ENABLE DISABLE FORCE NO SET RESET UNSET CLUSTER REPLICA VALIDATE DETACH INHERIT OF NOT ENGINE "
    "AUTO_INCREMENT ALGORITHM LOCK CONVERT DEFAULT CHARACTER CHARSET COLLATE ROW_FORMAT KEY_BLOCK_SIZE ORDER "
    "PARTITION REORGANIZE REMOVE TRUNCATE COALESCE EXCHANGE ANALYZE OPTIMIZE REBUILD REPAIR DISCARD IMPORT CHECK "
    "NOCHECK SUSPEND RESUME RECLUSTER OPTIONS APPEND MOVE SWITCH REFRESH UPDATE DELETE MATERIALIZE TABLESPACE"
)
_NOT_COLUMNS = (
    "ROW ACCESS", "CLUSTERING KEY", "SEARCH OPTIMIZATION", "SYSTEM VERSIONING",
)  # fmt: skip
_NOT_COLUMNS_IF_NAMED = ("INDEX", "KEY", "UNIQUE", "PARTITION")
_IDLE_CHANGES = (
    "SET STATISTICS", "SET STORAGE", "SET COMPRESSION", "SET GENERATED", "SET VISIBLE", "SET INVISIBLE",
    "SET MASKING", "SET MASK", "SET TAG", "SET TAGS", "SET EXPRESSION", "SET INCREMENT", "SET START", "SET MINVALUE",
    "SET MAXVALUE", "SET CACHE", "SET CYCLE", "SET NO", "DROP IDENTITY", "DROP EXPRESSION", "DROP MASK",
    "ADD GENERATED", "RESTART", "RESET", "UNSET", "ENCODE", "OPTIONS", "FIRST", "AFTER",
)  # fmt: skip


def alter_table(catalog: Catalog, cursor: Cursor) -> None:
    may_be_absent = cursor.take("IF EXISTS")
    cursor.take("ONLY")
    path = cursor.path()
    cursor.take("*", "WITH CHECK", "WITH NOCHECK")
    if cursor.take("ON CLUSTER"):
        cursor.next()
    if (may_be_absent or cursor.peek().word == "OWNER") and not catalog.tables.find(path):
        return
    if not catalog.tables.all() and cursor.skip_to("DROP CONSTRAINT", "DROP DEFAULT"):
        return  # A dump made with --clean starts by undoing what it is about to create.
    table = catalog.table(path, cursor)
    if not cursor:
        raise cursor.unexpected(f"a change to `{table.name}`")
    if cursor.tokens[-1].word == ",":
        raise cursor.script.error(cursor.tokens[-1].start, "expected another change after this comma")
    _Alteration(catalog, table, path).apply(cursor.parts())


def rename_table(catalog: Catalog, old: list[str], new: list[str], cursor: Cursor) -> None:
    table = catalog.table(old, cursor)
    if catalog.tables.exactly(new if len(new) > 1 else [catalog.tables.schema_of(old), *new]) not in (None, table):
        raise mismatch(cursor, f"there is already a table `{'.'.join(new)}`")
    table.former_names += (table.name,) * (table.name != new[-1])
    table.name = new[-1]
    catalog.tables.move(old, new)


def rename_column(table: Table, column: Field, name: str, cursor: Cursor) -> None:
    if name != column.name:
        table.refuse_second(name, cursor)
        column.former_names = tuple(each for each in (*column.former_names, column.name) if each != name)
        column.name, column.file, column.line = name, cursor.script.name, cursor.line


class _Alteration:
    def __init__(self, catalog: Catalog, table: Table, path: list[str]) -> None:
        self.catalog, self.table, self.path = catalog, table, path

    def apply(self, actions: list[Cursor]) -> None:
        verbs = {"ADD": self._add, "DROP": self._drop, "ALTER": self._alter, "MODIFY": self._modify}
        verbs |= {"CHANGE": self._change, "RENAME": self._rename}
        verb = None
        for action in actions:
            if self._whole_table(action) or not self.table.is_followed:
                continue
            if action.peek().word in verbs:
                verb = verbs[action.next().word]
            elif action.peek().word in _IDLE_ACTIONS:
                continue
            elif verb is None:  # Otherwise it is a further column, as in `DROP COLUMN a, b`.
                raise action.unexpected("ADD, DROP, ALTER, RENAME or another change")
            verb(action)
        for heir in self.table.heirs:
            with suppress(MismatchError):
                inherited = [Cursor(each.script, each.tokens) for each in actions if _is_inherited(each)]
                _Alteration(self.catalog, heir, [heir.name]).apply(inherited)

    def _whole_table(self, action: Cursor) -> bool:
        tables = self.catalog.tables
        if action.take("RENAME TO", "RENAME AS") or (_renames_table(action) and action.take("RENAME")):
            rename_table(self.catalog, self.path, new := action.path(), action)
            self.path = new
        elif action.take("SET SCHEMA"):
            rename_table(self.catalog, self.path, new := [action.name(), self.table.name], action)
            self.path = new
        elif action.take("SWAP WITH"):
            other = self.catalog.table(action.path(), action)
            other.columns, self.table.columns = self.table.columns, other.columns
            other.checks, self.table.checks = self.table.checks, other.checks
        elif action.take("ATTACH PARTITION"):
            if partition := tables.find(action.path()):
                partition.is_followed = False
        elif action.take("COMMENT =", "COMMENT", "SET COMMENT ="):
            self.table.description = action.string()
        else:
            return False
        return True

    def _add(self, action: Cursor) -> None:
        is_column = action.take("COLUMN", "COLUMNS")
        may_exist = action.take("IF NOT EXISTS")
        if not is_column and (action.take(*_NOT_COLUMNS, "DEFAULT") or _is_partition(action)):
            return
        entries = action.group().parts() if action.peek().kind == "(" else [action]
        new = [each for each in entries if not (may_exist and self.table.find(each.peek().value))]
        add_entries(self.catalog, self.table, new)

    def _drop(self, action: Cursor) -> None:
        if action.take("CONSTRAINT", "CHECK"):
            action.take("IF EXISTS")
            name = action.name().lower()
            self.table.checks = [check for check in self.table.checks if check[0] != name]
            return
        is_named = action.peek(1).kind and action.peek(1).word not in ("CASCADE", "RESTRICT")
        if action.take("PRIMARY KEY", "FOREIGN KEY", *_NOT_COLUMNS) or (
            is_named and action.take(*_NOT_COLUMNS_IF_NAMED)
        ):
            return
        action.take("COLUMN", "COLUMNS")
        may_be_absent = action.take("IF EXISTS")
        for part in action.group().parts() if action.peek().kind == "(" else [action]:
            name = part.name()
            if not may_be_absent or self.table.find(name):
                column = self.table.column(name, part)
                self.table.columns.remove(column)
                self.table.checks = [check for check in self.table.checks if check[1] is not column]
        action.take("CASCADE CONSTRAINTS", "CASCADE", "RESTRICT")
        _expect_end(action)

    def _rename(self, action: Cursor) -> None:
        if action.take("CONSTRAINT"):
            old, new = action.name().lower(), _new_name(action).lower()
            self.table.checks = [(new if name == old else name, held, of) for name, held, of in self.table.checks]
        elif not (action.peek(1).word != "TO" and action.take("INDEX", "KEY")) and (column := self._target(action)):
            rename_column(self.table, column, _new_name(action), action)
            _expect_end(action)

    def _target(self, action: Cursor) -> Field | None:
        action.take("COLUMN")
        may_be_absent = action.take("IF EXISTS")
        name = action.name()
        return self.table.find(name) if may_be_absent else self.table.column(name, action)

    def _alter(self, action: Cursor) -> None:
        is_other = action.peek().word in ("CONSTRAINT", "INDEX", "CHECK", "DISTKEY", "DISTSTYLE", "SORTKEY", "COMPOUND")
        if (is_other and not self.table.find(action.peek().text)) or not (column := self._target(action)):
            return
        column.file, column.line = action.script.name, action.line
        if action.take("SET NOT NULL", "NOT NULL"):
            column.required = True
        elif action.take("DROP NOT NULL", "NULL"):
            column.required = False
        elif action.take("SET DEFAULT", "DEFAULT"):
            column.default = read_default(action)
        elif action.take("DROP DEFAULT"):
            column.default = None
        elif action.take("COMMENT"):
            column.description = action.string()
        elif action.take("SET OPTIONS"):
            column.description = read_description(action.group()) or column.description
        elif action.take(*_IDLE_CHANGES) or (action.peek().word == "SET" and action.peek(1).kind == "("):
            return
        elif action.take("SET DATA TYPE", "SET TYPE", "TYPE") and action:
            column.shape = read_type(self.catalog, action)
            if action.take("USING", "COLLATE"):
                return
        elif action and action.peek().word not in ("SET", "DROP"):  # SQL Server states the whole column again.
            column.shape, column.required = read_type(self.catalog, action), False
            read_clauses(column, action, 0)
        else:
            raise action.unexpected(f"a change to `{column.name}`")
        _expect_end(action)

    def _modify(self, action: Cursor) -> None:
        for part in action.group().parts() if action.peek().kind == "(" else [action]:
            part.take("COLUMN")
            if part.peek(1).word in CLAUSES | {"SET", "DROP", "UNSET", "TYPE"} and part.peek(2).kind != "(":
                self._alter(part)
            elif column := self._target(part):
                part.at -= 1
                self._restate(column, part)

    def _change(self, action: Cursor) -> None:
        if column := self._target(action):
            self._restate(column, action)

    def _restate(self, column: Field, action: Cursor) -> None:
        """MySQL forgets what is not stated again. Oracle and Snowflake keep it."""
        new, checks = read_column(self.catalog, self.table, action)
        if new.name.lower() != column.name.lower():
            rename_column(self.table, column, new.name, action)
        keeps = action.script.dialect in ("oracle", "snowflake")
        column.shape, column.file, column.line = new.shape, new.file, new.line
        column.required = new.required or column in self.table.key or (keeps and column.required)
        column.default = column.default if keeps and new.default is None else new.default
        column.description = new.description or (column.description if keeps else "")
        for name, condition in checks:
            add_check(self.table, name, condition)


def _renames_table(action: Cursor) -> bool:
    """MySQL needs no TO."""
    return len(action.tokens) == 2 and action.peek(1).word not in ("COLUMN", "TO")


def _is_partition(action: Cursor) -> bool:
    return action.peek().word == "PARTITION" and action.peek(1).kind == "("


def _is_inherited(action: Cursor) -> bool:
    head = [token.word for token in action.tokens[:2]]
    return head[0] in ("ADD", "DROP", "ALTER", "RENAME") and head[-1] not in ("TO", "PRIMARY", "CONSTRAINT")


def _new_name(action: Cursor) -> str:
    if not action.take("TO"):
        raise action.unexpected("TO")
    return action.name()


def _expect_end(action: Cursor) -> None:
    if action:
        raise action.unexpected("a comma or a semicolon")


def alter_type(catalog: Catalog, cursor: Cursor) -> None:
    """The columns of a type share its values and fields, so these change in place."""
    path = cursor.path()
    if cursor.take("OWNER TO"):
        return
    if (shape := catalog.types.find(path)) is None:
        raise mismatch(cursor, f"no earlier statement creates the type `{'.'.join(path)}`")
    values = shape.values if shape.values is not None else {}
    if cursor.take("RENAME TO"):
        catalog.types.move(path, cursor.path())
    elif cursor.take("SET SCHEMA"):
        catalog.types.move(path, [cursor.name(), path[-1]])
    elif cursor.take("ADD VALUE IF NOT EXISTS", "ADD VALUE"):
        values[cursor.string()] = None
    elif cursor.take("RENAME VALUE", "DROP VALUE"):
        if (old := cursor.string()) not in values:
            raise mismatch(cursor, f"`{path[-1]}` has no value `{old}`")
        del values[old]
        if cursor.take("TO"):
            values[cursor.string()] = None
    elif cursor.peek(1).word == "ATTRIBUTE":
        row = Table(path[-1], cursor.script.name, cursor.line, list(shape.fields.values()))
        tokens = [token for token in cursor.tokens[cursor.at :] if token.word not in ("ATTRIBUTE", "CASCADE")]
        _Alteration(catalog, row, path).apply(Cursor(cursor.script, tokens).parts())
        shape.fields.clear()
        shape.fields.update(row.shape().fields)
    elif not cursor.take("SET"):
        raise cursor.unexpected("ADD VALUE, RENAME VALUE or another change")
