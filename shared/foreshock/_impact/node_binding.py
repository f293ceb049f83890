"""Binds all that one node does: its queries, its hooks, the uses that it states, and what it has promised."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from foreshock._estate import Node, TableName, Use, split_name
from foreshock._impact.promises import broken_promises
from foreshock._impact.results import NO_RESULT, merged, of_writes
from foreshock._impact.tables import result_table
from foreshock._sql import Scopes, ir
from foreshock._sql.bind import Binder
from foreshock._sql.binding import ROWS, Binding, Fault, Reading, Result, Table, Written, origin
from foreshock._sql.dialects import Rules, rules_for, with_types


@dataclass
class Surroundings:
    """The tables around a node."""

    named: Callable[[TableName], str]
    """The id of the table that a name in its SQL means."""
    table: Callable[[str], Table]
    """Never asked for the node's own."""
    own: Callable[[Result | None], Table]
    """The node's table once its query has returned this, or before it has run."""
    written: Callable[[], list[Written]]
    """What jobs write into the node."""
    typed_table: Callable[[str], Table]
    """Like `table`, with types worked out where none are stored."""
    stored: Table | None = None
    """The table that an incremental run would write into."""
    unchanged: bool = False
    typed: bool = False
    """Follow types through expressions."""
    settled: bool = True
    """No change has reached its inputs, so their stored types still hold."""


def bind_node(node: Node, around: Surroundings, scopes: Scopes, binder: Binder) -> Binding:
    if node.writers:
        return Binding(of_writes(around.written()))
    rules = rules_for(node.dialect)

    def bind(index: int, own: Table, typed: bool = around.typed) -> Binding:
        other = around.typed_table if typed and around.unchanged else around.table

        def lookup(name: TableName) -> Table:
            table = around.named(name)
            return own if table == node.id else other(table)

        script = scopes.get(node.queries[index].sql, with_types(node.dialect) if typed else node.dialect)
        binding = binder.bind(script, rules, lookup, around.unchanged)
        if typed and not around.settled:
            binding.faults = tuple(fault for fault in binding.faults if not _rests_on_stored_types(fault))
        return _numbered(binding, index) if index else binding

    main = next((index for index, query in enumerate(node.queries) if query.role != "hook"), None)
    first = Binding() if main is None else bind(main, around.own(None))
    reads_itself = any(reading.origin == origin(node.id, ROWS) for reading in first.readings)
    others = [index for index in range(len(node.queries)) if index != main or reads_itself]
    own = around.own(first.result) if others else None
    bound = {index: bind(index, own) for index in others if own} if others else {}
    parts = [*([] if main in bound else [first]), *bound.values()]

    result = first.result
    for index, binding in bound.items():
        if binding.result and node.queries[index].role != "hook":
            result = merged([result, binding.result], adding_columns=node.is_job) if result else binding.result
    writes = tuple(written for part in parts for written in part.writes)
    if node.is_job and writes:
        result = of_writes([*writes, *([Written("", "insert", result)] if result else [])])
    plain = first.result
    if node.contract and around.typed and main is not None:
        plain = bind(main, around.own(None), typed=False).result
    faults = list(broken_promises(node, first.result, plain, around.stored, rules)) if first.result and plain else []
    shared = _found_somewhere(node, around, rules, binder) if node.uses else set()
    for index, use in enumerate(node.uses):
        table = around.table(use.table) if use.table != node.id else None
        table = table or (result_table(node.id, first.result) if first.result else around.own(None))
        parts.append(_bind_use(use, -1 - index, table, rules, binder))
        if use.is_shared and use.column in shared:
            parts[-1].faults = tuple(fault for fault in parts[-1].faults if fault.tables)
        if use.role != "named":
            result = replace(
                result or NO_RESULT, rows=(result or NO_RESULT).rows | {r.origin for r in parts[-1].readings}
            )
    result = replace(result, complete=False) if result and node.hides_columns else result
    return Binding(
        result,
        writes,
        tuple(reading for part in parts for reading in part.readings),
        (*(fault for part in parts for fault in part.faults), *faults),
        tuple(unread for part in parts for unread in part.unread),
    )


def _found_somewhere(node: Node, around: Surroundings, rules: Rules, binder: Binder) -> set[str]:
    """Those of its shared uses' columns that some table has, or has just lost."""
    bound = ((use, _bind_use(use, -1, around.table(use.table), rules, binder)) for use in node.uses if use.is_shared)
    return {use.column for use, binding in bound if all(fault.tables for fault in binding.faults)}


def _rests_on_stored_types(fault: Fault) -> bool:
    """An operator that is refused with no retype to blame. An edit above may have changed a type unseen."""
    return fault.kind == "type" and not fault.tables and fault.clause not in ("UNION", "INTERSECT", "EXCEPT")


def _numbered(binding: Binding, query: int) -> Binding:
    for reading in binding.readings:
        reading.query = query
    for fault in binding.faults:
        fault.query = query
    binding.unread = tuple((query, at, error) for _, at, error in binding.unread)
    return binding


def _bind_use(use: Use, number: int, table: Table, rules: Rules, binder: Binder) -> Binding:
    quoted = bool(re.match(r'["`\[]', use.column))
    ref = ir.Ref(tuple(rules.key(rules.stored(part, quoted)) for part in split_name(use.column)) or ("",), 0)
    select = ir.Select((ir.Item(ref),), (ir.Source(ir.TableRef(("",), 0)),))
    bound = binder.bind(ir.Script((ir.Statement(select),)), rules, lambda _: table)
    readings = [Reading(reading.origin, use.clause, 0, number) for reading in bound.readings]
    return Binding(None, (), tuple(readings), tuple(replace(f, clause=use.clause, query=number) for f in bound.faults))
