"""What would happen if one table changed."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from foreshock._estate import Column, Node, split_name
from foreshock._estate.facts import CONTRACT, Landing
from foreshock._estate.graph import nearest_matches
from foreshock._impact.outcome import Outcome
from foreshock._impact.propagation import Propagation, Settings
from foreshock._impact.shifts import Shift
from foreshock._impact.tables import by_name, reshaped
from foreshock._impact.world import World
from foreshock._sql import types
from foreshock._sql.binding import ROWS, Table, origin
from foreshock._sql.dialects import rules_for
from foreshock._words import listed
from foreshock.errors import ForeshockError, UnknownNameError
from foreshock.models import Change, ChangeKind

_NEEDS_TO = {ChangeKind.RENAME: "the new name", ChangeKind.RETYPE: "the new type"}


def what_if(
    world: World,
    table: str,
    column: str | Sequence[str] | None = None,
    kind: ChangeKind | None = None,
    to: str | None = None,
    additive: bool = False,
) -> Outcome:
    """Several columns change together. `additive` columns are new, though the SQL may have them already."""
    typed = [column] if isinstance(column, str) else list(column or ())
    if additive and kind not in (None, ChangeKind.ADD):
        raise ForeshockError(
            f"`additive` (--additive) means that columns are added, so it cannot go with `{kind}`. Drop one."
        )
    kind = None if additive else kind
    _check_arguments(typed, kind, to)
    node = world.estate.find(table)
    if node.type == CONTRACT:
        return _of_contract(world, node, typed, ChangeKind.ADD if additive and typed else kind, to)
    old = world.table(node.id)
    if additive and any(_spelled(node, each).lower() not in by_name(old.columns) for each in typed):
        kind = ChangeKind.ADD
    columns = list({name.lower(): name for name in (stored_name(node, old, each, kind) for each in typed)}.values())
    shift = _column_shift(node, old, columns, kind, to or "") if columns else _table_shift(kind)
    outcome = _followed(world, {node.id: shift}, kind)
    outcome.changes = _changes(node, columns, kind, to)
    outcome.notes = [note for each in columns for note in _notes(world, node, each, kind)]
    return outcome


def _table_shift(kind: ChangeKind | None) -> Shift:
    return Shift(dropped=True) if kind in (ChangeKind.DROP, ChangeKind.RENAME) else Shift(drifted={ROWS})


def _followed(world: World, seeds: dict[str, Shift], kind: ChangeKind | None) -> Outcome:
    for node_id, shift in seeds.items():
        shift.causes = frozenset({node_id})
    settings = Settings(asks_who_reads=kind is None, additions_pass=kind is ChangeKind.ADD)
    return Propagation(world, world.estate, settings).run(seeds)


def _changes(node: Node, columns: list[str], kind: ChangeKind | None, to: str | None) -> list[Change]:
    whole = Change(id=node.id, table=node.name, kind=kind, to=to)
    return [replace(whole, column=each) for each in columns] or [whole]


def _of_contract(world: World, contract: Node, typed: list[str], kind: ChangeKind | None, to: str | None) -> Outcome:
    """The change starts at the sources, so the verdicts and depths are those of a change to their columns."""
    from foreshock._impact.landing import field_named, landings_of, where_it_lands

    sources = world.estate.children(contract.id)
    if kind is ChangeKind.ADD:
        new = [stored_name(contract, world.table(contract.id), each, kind) for each in typed]
        landed = {name: [Landing(source, name.replace(".", "_")) for source in sources] for name in new}
    else:
        typed = list(dict.fromkeys(field_named(contract, each) for each in typed))
        landed = {name: landings_of(contract, name) for name in typed}
    seeds = {} if typed else {source: _table_shift(kind) for source in sources}
    for source in sources:
        if here := [each for landings in landed.values() for each in landings if each.table == source]:
            seeds[source] = _landed_shift(world, here, kind, to or "")
    outcome = _followed(world, seeds, kind)
    outcome.changes = _changes(contract, typed, kind, to)
    outcome.notes = [where_it_lands(*each) for each in landed.items() if kind is not ChangeKind.ADD]
    return outcome


def _landed_shift(world: World, landings: list[Landing], kind: ChangeKind | None, to: str) -> Shift:
    if not all(each.column for each in landings):
        return _table_shift(kind)
    node, old = world.estate.nodes[landings[0].table], world.table(landings[0].table)
    columns = list(dict.fromkeys(each.column for each in landings if not each.path))
    if kind is ChangeKind.RENAME and len(columns) > 1:
        kind = ChangeKind.DROP  # A flattened object's new columns have names that nothing reads yet.
    shift = _column_shift(node, old, columns, kind, to) if columns else Shift()
    for each in (each for each in landings if each.path and each.column not in columns):
        name = each.column.lower()
        shift.drifted.add(name)
        shift.paths = {**shift.paths, name: shift.paths.get(name, frozenset()) | {each.path}}
    return shift


def _check_arguments(columns: list[str], kind: ChangeKind | None, to: str | None) -> None:
    if kind in _NEEDS_TO and not to:
        raise ForeshockError(f"A {kind} needs {_NEEDS_TO[kind]}: pass it as `to` (--to).")
    if to and kind not in _NEEDS_TO:
        raise ForeshockError("`to` (--to) goes only with a rename or a retype.")
    if not columns and kind in (ChangeKind.ADD, ChangeKind.RETYPE):
        raise ForeshockError(f"Say which column to {kind}: pass it as `column` (--column).")
    if kind is ChangeKind.RENAME and len(set(columns)) > 1:
        raise ForeshockError("Several columns cannot take one new name. Ask about one rename at a time.")
    if not all(column.strip() for column in columns):
        raise ForeshockError("The column's name is empty. Leave it out to ask about the whole table.")


def _spelled(node: Node, name: str) -> str:
    """A name that a person typed, as the warehouse would store it."""
    quoted = name[0] in '"`'
    return rules_for(node.dialect).stored(".".join(split_name(name)) if quoted else name, quoted or " " in name)


def stored_name(node: Node, table: Table, typed: str, kind: ChangeKind | None) -> str:
    name = _spelled(node, typed)
    same = [column.name for column in table.columns if column.name.lower() == name.lower()]
    known = table.complete and not table.dated
    if kind is ChangeKind.ADD:
        if same and known:
            advice = "If you have just added it, use `additive` (--additive)."
            raise ForeshockError(f"{node.name} already has a column `{same[0]}`. {advice}")
        return name
    if not same and (table.complete or name.lower() in table.absent):
        stale = " If it is newer than the catalog, run `dbt docs generate`." if table.dated else ""
        nearest = nearest_matches(name, (column.name for column in table.columns))
        raise UnknownNameError(f"{node.name} has no column `{typed}`.{nearest}{stale}")
    return typed if typed in same else next(iter(same), name)


def _column_shift(node: Node, old: Table, columns: list[str], kind: ChangeKind | None, to: str) -> Shift:
    names = {column.lower() for column in columns}
    match kind:
        case ChangeKind.ADD:
            others = tuple(each for each in old.columns if each.name.lower() not in names)
            return Shift(table=reshaped(replace(old, columns=others), (*others, *map(Column, columns)), old.complete))
        case ChangeKind.DROP:
            fields = _with_fields(old, names) - names
            kept = tuple(each for each in old.columns if each.name not in columns and each.name.lower() not in fields)
            return Shift(table=_losing(old, kept, *sorted(names)))
        case ChangeKind.RENAME:
            return Shift(table=_renamed(node, old, columns[0], _spelled(node, to)))
        case ChangeKind.RETYPE:
            return _retyped(old, columns, to, rules_for(node.dialect).parser)
    return Shift(drifted=_with_fields(old, names))


def _with_fields(table: Table, names: set[str]) -> set[str]:
    paths = tuple(f"{name}." for name in names)
    return names | {lower for lower in by_name(table.columns) if lower.startswith(paths)}


def _retyped(old: Table, columns: list[str], to: str, parser: str) -> Shift:
    known = by_name(old.columns)
    was = {column.lower(): known.get(column.lower(), Column(column)).type for column in columns}
    was = {name: kind for name, kind in was.items() if not types.same_type(kind, to, parser)}
    if not was:
        return Shift()
    known = known | {column.lower(): Column(column, to) for column in columns if column.lower() in was}
    table = replace(reshaped(old, tuple(known.values()), old.complete), added=frozenset(), growth=0)
    table.retyped, table.retyped_from = frozenset(was), was
    narrowed = {name for name, kind in was.items() if not types.widens(kind, to, parser)}
    return Shift(table=table, drifted=_with_fields(old, narrowed))


def _losing(old: Table, columns: tuple[Column, ...], *names: str) -> Table:
    table = reshaped(old, columns, old.complete)
    if unseen := [name for name in names if name not in by_name(old.columns)]:
        # We have only the asker's word that the table has them.
        lost = table.lost | dict.fromkeys(unseen, False)
        table = replace(table, lost=lost, absent=table.absent.union(unseen), growth=table.growth - len(unseen))
    return table


def _renamed(node: Node, old: Table, column: str, to: str) -> Table:
    path = column.rpartition(".")[0]
    to = f"{path}.{to}" if path.lower() in by_name(old.columns) and "." not in to else to
    key = rules_for(node.dialect).key
    if any(key(each.name) == key(to) and each.name != column for each in old.columns):
        raise ForeshockError(f"{node.name} already has a column `{to}`. Give another name as `to` (--to).")
    moved = {c.name: to + c.name[len(column) :] for c in old.columns if f"{c.name}.".startswith(f"{column}.")}
    columns = tuple(Column(moved.get(each.name, each.name), each.type) for each in old.columns)
    table = _losing(old, columns if moved else (*columns, Column(to)), column.lower())
    table.renamed_from = {new.lower(): name.lower() for name, new in (moved or {column: to}).items()}
    return table


def _notes(world: World, node: Node, column: str, kind: ChangeKind | None) -> list[str]:
    notes = []
    table = world.table(node.id)
    if kind is not ChangeKind.ADD and column.lower() not in by_name(table.columns):
        notes.append(
            f"Not all columns of {node.name} are known, so `{column}` is taken on trust. "
            "`dbt docs generate` would settle that."
        )
    if kind in (ChangeKind.DROP, ChangeKind.RENAME) and (node.uses or node.contract or len(node.queries) > 1):
        own = [each for each in world.binding(node.id).readings if each.origin == origin(node.id, column)]
        places = [each.clause if each.query < 0 else f"{node.queries[each.query].role} SQL" for each in own]
        if places := list(dict.fromkeys([*places, *(["contract"] if node.contract else [])])):
            notes.append(f"{node.name} itself names `{column}` in its {listed(places)}: change that too.")
    return notes
