"""The contracts that foreshock.yml ties to tables, each with its fields mapped to columns."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from foreshock._config import CONFIG_FILE, read_config
from foreshock._config.contracts import ContractEntry
from foreshock._contracts.formats import read_contract
from foreshock._contracts.formats.source import Source
from foreshock._contracts.inventory import Inventory, Record
from foreshock._contracts.mapping import Landing, Mapping, map_fields
from foreshock._contracts.naming import spellings
from foreshock._contracts.shapes import record_named
from foreshock._estate import Estate, Node
from foreshock._estate.graph import depth_first, nearest_matches
from foreshock._estate.names import short_name
from foreshock._impact import World
from foreshock._sql.binding import EVERY, ROWS, split_origin
from foreshock.errors import ForeshockError, UnknownNameError


class BrokenTie(ForeshockError):
    def __init__(self, entry: ContractEntry, cause: str) -> None:
        super().__init__(f"{entry.file} cannot be tied to `{entry.target}`: {cause}")


class Reading(NamedTuple):
    file: str
    format: str | None
    dialect: str | None
    import_paths: tuple[str, ...]


@dataclass
class Tie:
    """One record of a contract, and the table in which it lands."""

    entry: ContractEntry
    inventory: Inventory
    record: Record
    table: Node
    mapping: Mapping

    @property
    def owner(self) -> str | None:
        return self.entry.owner or self.inventory.owner or self.table.owner


def load_ties(root: Path, world: World, entries: Sequence[ContractEntry] | None = None) -> tuple[list[Tie], list[str]]:
    """With why each of the others cannot be read."""
    ties, faults, read = [], [], cache(partial(read_tied, root))
    for entry in read_config(root).contracts if entries is None else entries:
        try:
            ties += ties_of(entry, read(reading_of(entry)), world)
        except ForeshockError as fault:
            faults.append(str(fault))
    return ties, faults


def entries_named(root: Path, name: str | None) -> list[ContractEntry]:
    """Those of one file or one source, or all."""
    entries = list(read_config(root).contracts)
    if not entries:
        raise ForeshockError(
            f"{root / CONFIG_FILE} ties no contract. Add one, as in "
            "`contracts: [{file: openapi.yml, record: Order, source: shop.orders}]`."
        )
    if name is None:
        return entries
    if found := entries_of_file(root, Path(name), entries) or _entries_of_target(name, entries):
        return found
    known = (word for each in entries for word in (each.file, each.target))
    raise ForeshockError(f"{CONFIG_FILE} ties no file or source `{name}`.{nearest_matches(name, known)}")


def entries_for(
    root: Path, entries: Sequence[ContractEntry], files: Sequence[Path], source: str | None, record: str | None
) -> list[ContractEntry]:
    """Those of a contract, of which `files` are versions. `source` chooses among them, or stands in for one."""
    own = next(filter(None, (entries_of_file(root, file, entries) for file in reversed(files))), [])
    if source:
        own = _entries_of_target(source, own) or _entries_of_target(source, entries)
        own = own or [ContractEntry(str(files[-1]), source=source)]
    if not record:
        return own
    named = [each for each in own if (each.record or "").lower() == record.lower()]
    return named or [replace(each, record=record) for each in own if source or (not each.record and len(own) == 1)]


def _entries_of_target(name: str, entries: Sequence[ContractEntry]) -> list[ContractEntry]:
    """An entry for a whole source is narrowed to the table that is named."""
    own = [each for each in entries if f"{each.target}.".lower().startswith(f"{name}.".lower())]
    whole = (each for each in entries if each.source and name.lower().startswith(f"{each.source}.".lower()))
    return own or [replace(each, source=name) for each in whole]


def entries_of_file(root: Path, file: Path, entries: Sequence[ContractEntry]) -> list[ContractEntry]:
    """By its path. Else by its name, with as many of its folders as fit: another checkout has it elsewhere."""

    def fit(entry: ContractEntry) -> int:
        own, given = (path.resolve().parts[::-1] for path in (path_of(root, entry.file), file))
        return len(list(takewhile(bool, map(eq, own, given))))

    best = max(map(fit, entries), default=0)
    return [each for each in entries if best and fit(each) == best]


def path_of(root: Path, typed: str) -> Path:
    return Path(os.path.abspath(root / os.path.expanduser(typed.replace("\\", "/"))))


def source_of(root: Path, entry: ContractEntry | Reading) -> Source:
    imports = tuple(path_of(root, each) for each in entry.import_paths)
    return Source(path_of(root, entry.file), entry.file, entry.dialect or "", imports)


def reading_of(entry: ContractEntry) -> Reading:
    """Equal for the entries that read one file in one way."""
    return Reading(entry.file, entry.format, entry.dialect, entry.import_paths)


def read_tied(root: Path, entry: ContractEntry | Reading) -> Inventory:
    return read_contract(source_of(root, entry), entry.format)


def ties_of(entry: ContractEntry, inventory: Inventory, world: World) -> list[Tie]:
    pairs = pairs_of(entry, inventory, world.estate)
    return [tie(entry, inventory, record, table, world) for record, table in pairs]


def pairs_of(entry: ContractEntry, inventory: Inventory, estate: Estate) -> list[tuple[Record, Node]]:
    tables, is_whole_source = tables_of(entry, estate)
    records = [_record_named(entry, inventory)] if entry.record else _candidates(inventory)
    if len(records) == len(tables) == 1:
        return [(records[0], tables[0])]
    pairs = [(found[0], table) for table in tables if len(found := _records_for(table, records)) == 1]
    if pairs:
        return pairs
    if is_whole_source:
        raise BrokenTie(entry, f"none of its tables is named like a record. Name one, as `{tables[0].aliases[0]}`.")
    names = [record.name for record in records]
    raise BrokenTie(
        entry, f"it has {len(names)} records. Name one with `record`.{nearest_matches(tables[0].name, names)}"
    )


def tie(
    entry: ContractEntry,
    inventory: Inventory,
    record: Record,
    table: Node,
    world: World,
    assumed: dict[str, list[str]] | None = None,
) -> Tie:
    """`assumed` are further columns, by the id of their table."""
    name = table.relation[-1].lower()
    beside = [node for node in _siblings(table, world.estate) if node.relation[-1].lower().startswith(name)]
    own, *others = (_landing(node, world, (assumed or {}).get(node.id, ())) for node in (table, *beside))
    mapping = map_fields(record.shape, own, others, _overrides(entry, record, inventory), entry.payload)
    return Tie(entry, inventory, record, table, mapping)


def tables_of(entry: ContractEntry, estate: Estate) -> tuple[list[Node], bool]:
    """And whether the entry names a whole source."""
    kinds = ("source",) if entry.source else ("model", "seed", "snapshot")
    nodes, name = [node for node in estate.nodes.values() if node.type in kinds], entry.target.lower()
    if entry.source and (whole := [node for node in nodes if node.id.split(".")[2].lower() == name]):
        return whole, True
    found = [node for node in nodes if name in map(str.lower, (node.id, node.name, *node.aliases))]
    if len(found) > 1:
        raise BrokenTie(entry, f"that fits several. Name one of: {', '.join(sorted(node.id for node in found))}.")
    if not found:
        known = (short_name(node.id) for node in nodes)
        raise BrokenTie(entry, f"the project has no such {kinds[0]}.{nearest_matches(name, known)}")
    return found, False


def names_table(record: str, table: Node, loosely: bool = False) -> bool:
    """`loosely`, `Order` names `orders`."""
    names = set(spellings(record.rpartition(".")[2]))
    if loosely:
        names |= {plural for name in names for plural in (f"{name}s", f"{name}es", f"{name[:-1]}ies")}
    return not names.isdisjoint((table.name.rpartition(".")[2].lower(), table.relation[-1].lower()))


def _candidates(inventory: Inventory) -> list[Record]:
    """An enum is no table's record, and a request is one only where nothing else could be."""
    records = [each for each in inventory.records if each.shape.values is None] or inventory.records
    return [each for each in records if not each.is_input] or records


def _records_for(table: Node, records: list[Record]) -> list[Record]:
    for loosely in (False, True):
        if found := [record for record in records if names_table(record.name, table, loosely)]:
            schema = ".".join(table.relation[-2:-1]).lower()
            in_schema = [record for record in found if schema in record.name.lower().split(".")[:-1]]
            return in_schema or found
    return []


def _record_named(entry: ContractEntry, inventory: Inventory) -> Record:
    try:
        return record_named(entry.record or "", inventory)
    except UnknownNameError as fault:
        raise BrokenTie(entry, str(fault)) from None


def _overrides(entry: ContractEntry, record: Record, inventory: Inventory) -> dict[str, str]:
    """A path may start with its record's name, as `contract show` lists it. It then holds for that record alone."""

    def start(path: str, of: Record) -> int:
        names = (f"{name.lower()}." for name in (of.name, of.name.rpartition(".")[2]) if name)
        return next((len(name) for name in names if path.lower().startswith(name)), 0)

    own = {name.lower() for name in record.shape.fields}
    overrides = {}
    for path, column in entry.columns.items():
        if path.partition(".")[0].lower() in own:
            overrides[path] = column
        elif start(path, record) or not any(start(path, other) for other in inventory.records):
            overrides[path[start(path, record) :]] = column
    return overrides


def _siblings(table: Node, estate: Estate) -> Iterator[Node]:
    source = ".".join(table.id.split(".")[:3]) + "."
    return (estate.nodes[each] for each in estate.nodes if each.startswith(source) and each != table.id)


def _landing(node: Node, world: World, assumed: Sequence[str]) -> Landing:
    table = world.table(node.id)
    columns = {column.name.lower(): column.name for column in table.columns}
    named = names_read(world, node.id) if table.dated or not table.complete else ()
    columns |= {name.lower(): name for name in (*named, *assumed) if name.lower() not in columns}
    return Landing(node.id, node.relation[-1], tuple(columns.values()))


def names_read(world: World, table: str) -> list[str]:
    """What its readers call its columns, and the readers of those who take them all with a `*`."""

    def passing(parent: str) -> list[str]:
        readers = world.estate.children(parent)
        world.analyse(readers)
        return [each for each in readers if (result := world.binding(each).result) and parent in result.passes]

    names: dict[str, None] = {}
    for parent in depth_first([table], passing):
        own = {column.name.lower() for column in world.table(parent).columns} if parent != table else set()
        readings = (reading for each in world.estate.children(parent) for reading in world.binding(each).readings)
        origins = (split_origin(reading.origin) for reading in readings)
        names |= {name: None for read, name in origins if read == parent and name not in (ROWS, EVERY, *own)}
    return list(names)
