"""The checklist for moving everyone off a column or a table."""

from __future__ import annotations

from datetime import date

import msgspec

from foreshock._impact import World
from foreshock._impact.what_if import stored_name
from foreshock._policy import notice
from foreshock._policy.acceptance import today
from foreshock._policy.marks import Marks
from foreshock._policy.readers import Reader, Readers, called
from foreshock._policy.windows import at_mark
from foreshock.errors import UnknownNameError


class Audit(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    table: str
    column: str | None
    today: date
    deprecated: bool = False
    replacement: str | None = None
    notice_from: date | None = None
    removal_date: date | None = None
    removable_on: date | None = None
    days_left: int | None = None
    removal_target: str | None = None
    obstacles: list[str] = []
    """Why it could not go today, even with no reader."""
    entries: list[Reader]
    """By owner."""
    follow: list[Reader]
    """Those with nothing to do before it goes: stars that pass it on, and its own tests."""
    notes: list[str] = []


def audit(world: World, marks: Marks, name: str, typed: str | None, notes: list[str]) -> Audit:
    table = world.estate.find(name)
    column = _column(world, marks, table.id, typed) if typed is not None else ""
    readers = sorted(
        Readers(world, table.id, column).by_id.values(),
        key=lambda each: (not each.owner_team, (each.owner_team or "").lower(), each.type.endswith("test"), each.id),
    )
    entries, follow = ([each for each in readers if each.must_act is wanted] for wanted in (True, False))
    found = Audit(
        id=table.id,
        table=called(table),
        column=column or None,
        today=today(),
        entries=entries,
        follow=follow,
        notes=notes,
    )
    if not (mark := marks.get(table.id, column) or marks.get(table.id, "")):
        return found
    where = at_mark(table, mark, world.estate.root, "")
    return msgspec.structs.replace(
        found,
        deprecated=True,
        replacement=mark.replacement or None,
        notice_from=notice.notice_start(mark),
        removal_date=mark.removal_on,
        removable_on=notice.first_day(mark),
        days_left=notice.days_left(mark),
        removal_target=mark.removal_target or None,
        obstacles=[each.cause for each in notice.obstacles(mark, marks.version(table.id))],
        notes=[*([f"{where.file}:{where.line}: {mark.fault}."] if mark.fault else []), *notes],
    )


def _column(world: World, marks: Marks, table: str, typed: str) -> str:
    """It may be gone already, if a mark or a reader still names it."""
    if not typed.strip():
        raise UnknownNameError("The column's name is empty. Leave it out to audit the whole table.")
    try:
        return stored_name(world.estate.nodes[table], world.table(table), typed, None)
    except UnknownNameError:
        if marks.get(table, typed) or any(each.how == "names" for each in Readers(world, table, typed).by_id.values()):
            return typed
        raise
