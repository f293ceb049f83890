"""A tie's mapping, with what matched nothing on either side."""

from __future__ import annotations

from collections.abc import Iterator

from foreshock._contracts.inventory import Shape
from foreshock._contracts.links import Link
from foreshock._contracts.mapping import field_at, fields_of
from foreshock._contracts.shapes import holders
from foreshock._estate.names import short_name
from foreshock._impact import World
from foreshock._project.ties import Tie
from foreshock._report.field_map import FieldMap, Mapped


def field_map(tie: Tie, world: World) -> FieldMap:
    mapping, mapped, strays = tie.mapping, [], []
    for link in mapping.links:
        place = "" if link.is_whole else None
        mapped.append(
            Mapped(field=".".join(link.path), table=link.table, column=link.column, how=link.how, json_path=place)
        )
        for path, is_known in _paths_read(link, tie.record.shape, world):
            if is_known:
                field = ".".join((*link.path, path))
                mapped.append(Mapped(field=field, table=link.table, column=link.column, how="path", json_path=path))
            else:
                strays.append(f"{link.column}.{path}")
    ambiguous: dict[str, list[str]] = {}
    for link in mapping.ambiguous:
        ambiguous.setdefault(_column(tie, link.table, link.column or ""), []).append(".".join(link.path))
    return FieldMap(
        contract=tie.entry.file,
        record=tie.record.name,
        table=tie.table.id,
        mapped=mapped,
        ambiguous=ambiguous,
        unmatched_fields=[".".join(path) for path in mapping.unmatched_fields()],
        unmatched_columns=[_column(tie, *each) for each in mapping.unmatched_columns],
        unmatched_paths=strays,
        warnings=[*flaws(tie, world), *_guesswork(tie, world)],
    )


def flaws(tie: Tie, world: World) -> Iterator[str]:
    """What would let a change to the contract pass unseen."""
    mapping, name = tie.mapping, short_name(tie.table.id)
    table = world.table(tie.table.id)
    for field, side in mapping.stale_overrides.items():
        if side == "field":
            yield f"`columns` names the field `{field}`, which {tie.record.name or tie.entry.file} does not have."
        elif table.complete:
            yield f"`columns` gives `{field}` a column that {name} does not have."
    payload = (tie.entry.payload or "").strip('"`').lower()
    if payload and table.complete and all(column.name.lower() != payload for column in table.columns):
        yield f"`payload` names `{tie.entry.payload}`, a column that {name} does not have."
    if not mapping.links and not mapping.ambiguous:
        yield f"No field of {tie.entry.file} matches a column of {name}. If one holds them all, name it as `payload`."


def _guesswork(tie: Tie, world: World) -> Iterator[str]:
    if not world.table(tie.table.id).complete:
        yield "Its columns are unknown, so these are the names that its readers use. Run `dbt docs generate`."


def _column(tie: Tie, table: str, column: str) -> str:
    return column if table == tie.table.id else f"{short_name(table)}.{column}"


def _paths_read(link: Link, record: Shape, world: World) -> list[tuple[str, bool]]:
    """Each with whether the contract allows for it."""
    if not link.is_whole:
        return []
    from foreshock._impact.payloads import paths_read

    found = field_at(record, link.path)
    reads = (read for read in paths_read(world, link.table, link.column or "") if read.path and not read.doubt)
    return list({".".join(read.path): _allows(found.shape if found else record, read.path) for read in reads}.items())


def _allows(shape: Shape, path: tuple[str, ...]) -> bool:
    if not path or path[0] == "*" or any(each.kind in ("any", "map") for each in holders(shape)):
        return True
    fields = fields_of(shape).values()
    return any(path[0] in (each.name, *each.stored_names) and _allows(each.shape, path[1:]) for each in fields)
