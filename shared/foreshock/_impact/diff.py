"""What happens when one estate becomes another."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator

from msgspec.structs import replace

from foreshock._estate import Estate, Node
from foreshock._impact.locate import Remark
from foreshock._impact.outcome import Finding, Outcome
from foreshock._impact.propagation import Propagation, Settings
from foreshock._impact.shifts import Shift
from foreshock._impact.tables import by_name
from foreshock._impact.world import Prepare, World, builds_from_sql
from foreshock._sql.binding import ROWS
from foreshock.models import Change, ChangeKind, Verdict


def compare(
    before: World,
    after: Estate,
    edited: Iterable[str] | None = None,
    *,
    prepare: Prepare | None = None,
    full_refresh: bool | Container[str] = False,
    rebuilt: Container[str] | None = None,
    seeds: dict[str, Shift] | None = None,
) -> Outcome:
    """`edited` are the nodes whose code or stored columns differ; by default they are found.

    Only faults that are new count. `on_schema_change` applies against the old columns, except under `full_refresh`.
    With `rebuilt`, only those nodes pass a change on. `seeds` are changes to tables that neither estate shows.
    """
    old = before.estate.nodes
    if edited is None:
        edited = [node.id for node in after.nodes.values() if node.id not in old or _is_edited(old[node.id], node)]
        before = _sharing_unedited(before, after, set(edited))
    edited = dict.fromkeys(node_id for node_id in edited if node_id in after.nodes)
    removed = [node for node in old.values() if node.id not in after.nodes and _is_own_table(node)]
    if prepare is None:
        nodes = (after.nodes[node_id] for node_id in edited)
        before.scopes.load((query.sql, node.dialect) for node in nodes for query in node.queries)
    propagation = Propagation(before, after, Settings(edited, prepare, full_refresh, rebuilt))
    dropped = {node.id: Shift(causes=frozenset({node.id}), dropped=True) for node in removed}
    outcome = propagation.run(dropped | (seeds or {}))
    outcome.edited = frozenset(edited)
    heirs = _heirs(removed, [after.nodes[node_id] for node_id in edited if node_id not in old])
    outcome.changes = [_removal(node, heirs.get(node.id)) for node in removed]
    renamed = {heir.id for heir in heirs.values()}
    for node_id in edited:
        node = after.nodes[node_id]
        if _is_own_table(node) and node_id not in renamed:
            outcome.changes += _changes(node, propagation.shifts.get(node_id), is_new=node_id not in old)
    _add_abandoned(outcome, before.estate, after)
    return outcome


def restate_incrementals(outcome: Outcome) -> None:
    """Gives an incremental model's changes as its author made them, whatever `on_schema_change` lets through."""
    held_back = outcome.outgrown & outcome.edited
    refreshed = outcome.again(held_back).shifts if held_back else {}
    for node_id in sorted(held_back):
        if (shift := refreshed.get(node_id)) and shift.table:
            outcome.as_written[node_id] = shift
            others = [change for change in outcome.changes if change.id != node_id]
            outcome.changes = [*others, *_changes(outcome.after.estate.nodes[node_id], shift, is_new=False)]


def _heirs(removed: list[Node], added: list[Node]) -> dict[str, Node]:
    """By a removed table's id, the one new table that has its code under another name."""
    twins: dict[str, tuple[list[Node], list[Node]]] = {}
    for side, nodes in enumerate((removed, added)):
        for node in (each for each in nodes if each.logic and _is_own_table(each)):
            twins.setdefault(node.logic, ([], []))[side].append(node)
    pairs = ((old[0], new[0]) for old, new in twins.values() if len(old) == len(new) == 1)
    return {old.id: new for old, new in pairs if old.name != new.name}


def _removal(node: Node, heir: Node | None) -> Change:
    kind, to = (ChangeKind.RENAME, heir.name) if heir else (ChangeKind.DROP, None)
    return Change(id=node.id, table=node.name, kind=kind, to=to)


def _add_abandoned(outcome: Outcome, before: Estate, after: Estate) -> None:
    """dbt leaves the table of a model that is gone or has moved, so its outside readers go stale."""
    for reader in after.nodes.values():
        earlier = before.nodes.get(reader.id) if reader.tool != "dbt" and not reader.writers else None
        for table in map(before.nodes.__getitem__, before.parents(reader.id) if earlier else ()):
            if table.tool == "dbt" and table.type != "source" and table.id not in reader.parents:
                remark = Remark(
                    reader, f"it reads {table.name}, which no model would build any longer", None, table.name
                )
                finding = Finding(Verdict.BLOCKED, (table.id,), frozenset({table.id}), [remark], [])
                outcome.findings.setdefault(reader.id, finding)


def _is_own_table(node: Node) -> bool:
    """Other tables are known only as long as some job names them."""
    return bool(node.relation) and not node.is_test and node.type != "table" and not node.is_of_other_project


def _is_edited(old: Node, new: Node) -> bool:
    if old.logic != new.logic:
        return True
    # Only a table that is not built from SQL can change its columns with no edit.
    return not new.queries and not new.doubt and None not in (old.columns, new.columns) and old.columns != new.columns


def _sharing_unedited(before: World, after: Estate, edited: set[str]) -> World:
    """Compiled SQL differs without any edit (schemas, dates), so both sides take an unedited node's from one."""

    def shared(old: Node, new: Node) -> Node:
        names = tuple(filter(None, (old.relation, *old.other_relations, new.relation, *new.other_relations)))
        if new.id in edited:
            return replace(old, other_relations=names)
        stored = old if old.columns is not None else new
        new = new if new.tool == "dbt" else old  # Its names may have meant other tables.
        if before.rewriter and new.inspects and builds_from_sql(old) and not old.doubt:
            new = replace(new, queries=old.queries)  # The later SQL may already follow the changed columns.
        return replace(new, other_relations=names, columns=stored.columns, columns_current=stored.columns_current)

    old = before.estate.nodes
    both = (shared(old[node.id], node) for node in after.nodes.values() if node.id in old)
    return World(before.estate.replacing(both), before.scopes, live=before.live, rewriter=before.rewriter)


def _changes(node: Node, shift: Shift | None, is_new: bool) -> Iterator[Change]:
    def change(kind: ChangeKind, column: str | None = None, to: str | None = None) -> Change:
        return Change(id=node.id, table=node.name, column=column, kind=kind, to=to)

    if is_new or shift is None:
        yield from [change(ChangeKind.ADD)] if is_new else []
        return
    if table := shift.table:
        columns = by_name(table.columns)
        yield from (change(ChangeKind.RENAME, old, columns[new].name) for new, old in table.renamed_from.items())
        yield from (change(ChangeKind.DROP, name) for name in table.lost if name not in table.renamed_from.values())
        yield from (change(ChangeKind.RETYPE, name, columns[name].type) for name in sorted(table.retyped))
        yield from (change(ChangeKind.ADD, columns[n].name) for n in sorted(table.added - table.renamed_from.keys()))
    if ROWS in shift.drifted or not (shift.table or shift.drifted):
        yield change(ChangeKind.LOGIC)
    else:
        # Narrowing accounts for a column's drift. Widening does not: its expression has changed too.
        yield from (
            change(ChangeKind.LOGIC, name) for name in sorted(shift.drifted - set(table.narrowed if table else ()))
        )
