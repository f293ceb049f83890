"""From two versions of a tied contract to verdicts."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from foreshock._contracts.effects import Effect
from foreshock._contracts.links import FieldPath, TiedChange
from foreshock._estate import Estate
from foreshock._impact import Outcome, World
from foreshock._impact.field_shifts import change_of, finish, seeds_of
from foreshock._impact.radius import radii
from foreshock._impact.shifts import Shift
from foreshock._policy.objection import Objection
from foreshock._project.tie_versions import Versions, effects_between
from foreshock.models import Change, Evidence

Run = Callable[[dict[str, Shift]], Outcome]


class Traced(NamedTuple):
    outcome: Outcome
    fields: list[TiedChange]
    objections: list[Objection]


def trace(versions: Sequence[Versions], before: World, after: Estate, run: Run) -> Traced:
    """`run` carries changes to tables, with whatever else has changed, down the graph."""
    found = [(each, *pair) for each in versions for pair in effects_between(each, before, after)]
    effects = [effect for _, _, effect in found]
    seeded = [each for each in effects if after.nodes[each.table].type == "source"]
    outcome = run(seeds_of(seeded, before, after))
    # What a model gives is for its SQL to say. Its contract speaks only where that is as it was.
    spoken_for = {*outcome.edited, *outcome.findings} - {each.table for each in seeded}
    heard = [each for each in effects if each.table not in spoken_for or each.kind == "values"]
    if any(after.nodes[each.table].type != "source" for each in heard):
        outcome = run(seeds_of(heard, before, after))
    finish(outcome, heard)
    traced, reached = Traced(outcome, [], []), radii(outcome) if found else {}
    heirs = {each.field.to for each in effects if each.field.to}
    for version, owner, effect in found:
        change = _among(outcome.changes, change_of(effect, after))
        tied = TiedChange(
            contract=version.entry.file,
            owner=owner,
            field=effect.field,
            table=effect.table,
            column=effect.column,
            inside=effect.inside,
            change=change,
            reaches=tuple(node.id for node in reached[change]) if change else (),
            is_doubtful=effect.kind == "doubt",
        )
        traced.fields.append(tied)
        traced.objections.extend(_objections(effect, tied, outcome, heirs))
    return traced


def _among(changes: list[Change], wanted: Change | None) -> Change | None:
    if wanted is None or wanted in changes:
        return wanted
    place = wanted.id, (wanted.column or "").lower()
    return next((each for each in changes if (each.id, (each.column or "").lower()) == place), None)


def _objections(effect: Effect, tied: TiedChange, outcome: Outcome, heirs: set[FieldPath]) -> Iterator[Objection]:
    if effect.kind == "doubt":
        table = outcome.after.estate.nodes[effect.table]
        evidence = Evidence(
            file=effect.field.file or tied.contract,
            line=effect.field.line,
            message=f"`{effect.field.field}` changes, and `{effect.column}` may hold it or another field",
            help="say which field it holds, under `columns` in foreshock.yml",
        )
        yield Objection(
            rule="ambiguous-field", id=table.id, name=table.name, owner_team=table.owner, evidence=evidence, fails=False
        )
    elif effect.inside and effect.kind in ("drop", "rename") and tied.change:
        yield from _reading_nulls(effect, tied.change, outcome.after, heirs)


def _reading_nulls(effect: Effect, change: Change, world: World, heirs: set[FieldPath]) -> Iterator[Objection]:
    """The warehouse raises no error for a path that is gone, so no verdict would stop this.

    A column that also takes one of the `heirs`, the new paths, reads the old one only for old rows.
    """
    from foreshock._impact.payloads import paths_read

    message = f"it reads `{change.column}`, which the contract no longer sends, and would get only nulls"
    advice = f"read `{effect.to}`, or both while old rows remain" if effect.to else "stop reading it, or keep the field"
    reads = [read for read in paths_read(world, effect.table, effect.column or "") if not read.doubt]
    above = len(effect.field.path) - sum(key != "*" for key in effect.inside)
    fresh = (read for read in reads if any(read.names(heir[above:]) for heir in heirs))
    mended = {(read.node, column) for read in fresh for column in read.columns or [""]}
    for read in reads:
        is_mended = all((read.node, column) in mended for column in read.columns or [""])
        if len(read.path) >= len(effect.inside) and read.matches(effect.inside) and not is_mended:
            reader = world.estate.nodes[read.node]
            yield Objection(
                rule="reads-removed-field",
                id=reader.id,
                name=reader.name,
                owner_team=reader.owner,
                evidence=replace(read.evidence, message=message, help=advice),
                fails=not reader.is_advisory,
                table=change.id,
                column=change.column,
            )
