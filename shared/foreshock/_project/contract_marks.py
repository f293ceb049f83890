"""The marks in each `data_contract.yml`: those tied in foreshock.yml, and one beside dbt_project.yml."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from foreshock._config import Config
from foreshock._config.contracts import ContractEntry
from foreshock._estate import Column, Estate
from foreshock._policy.marks import Marks, Promise
from foreshock._words import letters
from foreshock.errors import ForeshockError

if TYPE_CHECKING:
    from foreshock._contracts.inventory import Field, Inventory, Shape

BESIDE = ("data_contract.yml", "data_contract.yaml")
_HAS_FIELDS = re.compile(r"""(?:^|[{,]) {0,4}["']?fields["']? *:""", re.MULTILINE)
_HAS_MARKS = re.compile("deprecat|remov")
ColumnsOf = Callable[[str], Iterable[Column]]


def contract_files(root: Path, config: Config) -> list[tuple[str, ContractEntry | None]]:
    """Those that may be of this format."""
    tied = [each for each in config.contracts if each.file.lower().endswith((".yml", ".yaml", ".json"))]
    taken = {(root / each.file).resolve() for each in tied}
    beside = [name for name in BESIDE if (root / name).is_file() and (root / name).resolve() not in taken]
    return [*((each.file, each) for each in tied), *((name, None) for name in beside)]


def add_contract_marks(
    marks: Marks, root: Path, config: Config, estate: Callable[[], Estate], columns_of: ColumnsOf
) -> dict[str, str]:
    """Gives, by file, why marks that it may hold do not count."""
    faults: dict[str, str] = {}
    for file, entry in contract_files(root, config):
        from foreshock._contracts.formats import read_contract
        from foreshock._contracts.formats.source import Source

        source, text = Source(root / file, file), ""
        try:
            if not _HAS_FIELDS.search(text := source.text) and entry:
                continue
            inventory = read_contract(source, entry.format if entry else None)
            if inventory.format == "data contract":
                table = _table(inventory, entry, estate())
                _add(marks, inventory, entry, table, columns_of(table))
        except ForeshockError as error:
            faults |= {file: str(error)} if _HAS_MARKS.search(text) else {}
    return faults


def _table(inventory: Inventory, entry: ContractEntry | None, estate: Estate) -> str:
    own = inventory.records[0].shape.name
    if not (entry or own):
        raise ForeshockError("It names no table. Add `table: NAME`, or tie it under `contracts:` in foreshock.yml.")
    is_whole_source = entry and entry.source and own and estate.known_as(f"{entry.source}.{own}")
    return estate.find(f"{entry.source}.{own}" if entry and is_whole_source else entry.target if entry else own).id


def _add(marks: Marks, inventory: Inventory, entry: ContractEntry | None, table: str, known: Iterable[Column]) -> None:
    names = [each.name for each in known]
    spelled = {letters(name): name for name in names}
    overrides = {path.lower(): name for path, name in entry.columns.items()} if entry else {}

    def column(path: str) -> str:
        exact = next((name for name in names if name.lower() == path.lower()), None)
        return overrides.get(path.lower()) or exact or spelled.get(letters(path), path)

    fields = dict(_fields(inventory.records[0].shape, ""))
    live = frozenset(letters(column(path)) for path in fields)
    marks.promises[table] = Promise(inventory.version, live, bool(entry and entry.payload))
    for mark in list(marks.by_table.get(table, {}).values()):
        marks.put(table, replace(mark, notice_days=inventory.notice_days) if mark.notice_days is None else mark)
    stated = [*((each.deprecation, each.line) for each in fields.values()), *((m, None) for m in inventory.removed)]
    for found, line in stated:
        if found:
            replacement = found.replacement and column(found.replacement)
            placed = replace(found, file=inventory.file, line=line)
            marks.add(table, replace(placed, column=column(found.column), replacement=replacement))


def _fields(shape: Shape, above: str) -> Iterator[tuple[str, Field]]:
    """This format has no references, so it has no cycles."""
    from foreshock._contracts.mapping import fields_of

    for name, field in fields_of(shape).items():
        yield above + name, field
        yield from _fields(field.shape, f"{above}{name}.")
