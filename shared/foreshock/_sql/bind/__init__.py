"""Scopes and input columns to uses and outputs: what the warehouse does before it runs a query."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from msgspec.structs import replace

from foreshock._estate import TableName
from foreshock._sql import ir
from foreshock._sql.bind.names import Frame, Names
from foreshock._sql.bind.queries import Queries
from foreshock._sql.bind.terms import Terms
from foreshock._sql.bind.values import NOTHING, Named, Opening, Relation, either, relation_of, result_of
from foreshock._sql.binding import ROWS, Binding, Reading, Table, Written, origin
from foreshock._sql.dialects import Rules

Lookup = Callable[[TableName], Table]


class Binder:
    """Binds scripts. It remembers each table that it has seen, since most have many readers."""

    def __init__(self) -> None:
        self._relations: dict[tuple[str, str | None], tuple[Table, Relation]] = {}

    def bind(self, script: ir.Script, rules: Rules, lookup: Lookup, unchanged: bool = False) -> Binding:
        """`unchanged`: this very SQL ran before the change that the tables show."""

        def find(name: TableName) -> tuple[str, Relation]:
            table = lookup(name)
            seen = self._relations.get((table.id, rules.folds_to))
            if seen is None or seen[0] is not table:
                seen = self._relations[table.id, rules.folds_to] = table, relation_of(table, rules)
            return table.id, seen[1]

        return _Script(*self._resolvers(script, rules, unchanged), find).bind(script)

    def _resolvers(self, script: ir.Script, rules: Rules, unchanged: bool) -> tuple[Names, type[Terms]]:
        return Names(rules, unchanged), Terms


class _Script:
    """The statements of one script, each of which sees the tables that the earlier ones made."""

    def __init__(self, names: Names, terms: type[Terms], find: Callable[[TableName], tuple[str, Relation]]) -> None:
        self._names = names
        self._terms = terms
        self._find = find
        self._made: dict[TableName, Relation] = {}
        self._temporary: set[TableName] = set()

    def bind(self, script: ir.Script) -> Binding:
        queries = Queries(self._names, self._read, self._terms)
        result, writes = None, list[Written]()
        for statement in script.statements:
            relation = queries.relation(statement.query)
            if statement.write:
                writes += self._write(statement.write, relation)
            elif not statement.names_only:
                writes += [Written("", "insert", result)] if result else []
                result = result_of(relation)
        faults = {(fault.kind, fault.name, fault.at): fault for fault in self._names.faults}
        unread = ((0, script.error_at, script.error),) if script.error else ()
        return Binding(result, tuple(writes), tuple(self._names.readings), tuple(faults.values()), unread)

    def _read(self, ref: ir.TableRef) -> Relation:
        if ref.name in self._made:
            return self._made[ref.name]
        table, relation = self._find(ref.name)
        self._names.readings.append(Reading(origin(table, ROWS), "FROM", ref.at))
        return relation

    def _write(self, write: ir.Write, relation: Relation) -> list[Written]:
        name = write.table.name
        if write.mode == "create":
            self._made[name] = relation
            self._temporary |= {name} if write.temporary else set()
            self._names.refuse_duplicates(relation, write.table.at)
        else:
            target = self._read(write.table)
            relation = self._under_target_names(write, relation, target)
            if name in self._made:
                self._made[name] = _filled(target, relation, write.mode)
        return [] if name in self._temporary else [Written(self._find(name)[0], write.mode, result_of(relation))]

    def _under_target_names(self, write: ir.Write, relation: Relation, target: Relation) -> Relation:
        clause = write.mode.upper()
        refs = (
            [ir.Ref((column.key,), write.table.at) for column in relation.columns] if write.by_name else write.columns
        )
        filled = [self._names.resolve(ref, Frame(None, clause, [target])) for ref in refs]
        if write.mode == "delete" or write.by_name:
            return relation
        if not refs:
            filled = target.columns
        self._check_width(write, relation, target if not refs else Relation(filled, NOTHING))
        if not refs and target.openings:
            return Relation([], relation.rows, (Opening("", relation.everything()),))
        values = [relation.everything()] * len(filled) if relation.openings else [c.value for c in relation.columns]
        columns = [Named(column.name, column.key, value) for column, value in zip(filled, values, strict=False)]
        return Relation(columns, relation.rows)

    def _check_width(self, write: ir.Write, given: Relation, wanted: Relation) -> None:
        if given.openings or wanted.openings:
            spare = wanted.growth - given.growth if self._names.unchanged else 0
            detail = "no longer gets as many values as it has columns"
        else:
            spare = len(wanted.columns) - len(given.columns)
            detail = f"gets {len(given.columns)} values for {len(wanted.columns)} columns"
        if spare < 0 or (spare > 0 and (write.columns or not self._names.rules.short_inserts)):
            self._names.fault("width", write.table.name[-1], write.mode.upper(), write.table.at, detail=detail)


def _filled(table: Relation, written: Relation, mode: Literal["insert", "update", "delete"]) -> Relation:
    """A table of the script's own, after a later statement wrote to it."""
    columns = []
    for column in table.columns:
        value = column.value
        for new in written.find(column.key):
            value = either(value, either(new.value, written.rows) if mode == "update" else new.value)
        columns.append(Named(column.name, column.key, value))
    return replace(table.having(columns), rows=table.rows if mode == "update" else either(table.rows, written.rows))
