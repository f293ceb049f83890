"""How the fields of two objects differ, leaving their shapes aside."""

from __future__ import annotations

from collections.abc import Iterator

from foreshock._contracts.diff.moves import find_moves, left_behind
from foreshock._contracts.diff.renames import Match, stored_names, take_certain, take_guesses
from foreshock._contracts.diff.rules import Finding, Path, quoted
from foreshock._contracts.inventory import Field, Record, Shape


def match_fields(old: Shape, new: Shape) -> tuple[list[Match], list[Finding]]:
    """The fields that both have, and a finding for each of the others."""
    gone, come = dict(old.fields), dict(new.fields)
    matches = take_certain(gone, come)
    if not gone and not come:
        return matches, []
    moves = find_moves(gone, come, matches)
    removed = dict(left_behind(gone, {move.path for move in moves}))
    added = dict(left_behind(come, {move.to for move in moves}))
    guesses = take_guesses(_outermost(removed), _outermost(added), old, new)
    for guess in guesses:
        del removed[guess.path], added[guess.to]
    findings = [removal(path, field) for path, field in removed.items()]
    findings += [addition(path, field) for path, field in added.items()]
    return matches + moves + guesses, findings


def _outermost(fields: dict[Path, Field]) -> dict[str, Field]:
    return {path[0]: field for path, field in fields.items() if len(path) == 1}


def removal(path: Path = (), field: Field | None = None) -> Finding:
    return Finding("removed", "was removed", path, field=field)


def addition(path: Path, field: Field) -> Finding:
    return Finding("added", f"was added, {'required' if field.required else 'optional'}", path, path, field=field)


def compare_field(match: Match, same_format: bool) -> Iterator[Finding]:
    """The paths are the caller's to add, but for a new name."""
    old, new = match.old, match.new
    if match.how != "name":
        yield _new_name(match)
    elif same_format and old.stored_names != new.stored_names:
        lost = [name for name in stored_names(old) if name not in stored_names(new)]
        if lost:
            stored = stored_names(new)
            yield Finding("renamed", f"is stored as {quoted(stored)}, no longer as {quoted(lost)}", to=stored[:1])
    if old.number != new.number and old.number is not None and new.number is not None:
        yield Finding("number_changed", f"changed its number from {old.number} to {new.number}")
    if old.required != new.required or old.shape.nullable != new.shape.nullable:
        yield from _presence(old, new, same_format)
    if old.default != new.default and same_format and not _is_for_null(old, new):
        before, after = ("none" if each.default is None else f"`{each.default}`" for each in (old, new))
        yield Finding("default_changed", f"default changed from {before} to {after}")
    if old.description != new.description or old.stability != new.stability:
        yield from compare_notes(old, new)


def _is_for_null(old: Field, new: Field) -> bool:
    """`default: null` comes and goes with nullability, which is the change."""
    return old.shape.nullable != new.shape.nullable and {old.default, new.default} <= {None, "null"}


def _new_name(match: Match) -> Finding:
    name = ".".join(match.to)
    if match.how == "move":
        return Finding("reshaped", f"moved to `{name}`", to=match.to)
    if match.how == "guess":
        message = f"was removed, or renamed to `{name}`: the rename is a guess"
        return Finding("renamed", message, to=match.to, is_guess=True)
    if match.how in ("alias", "stored name"):
        how = "with an alias for the old name" if match.how == "alias" else "and is stored under the same name"
        return Finding("aliased", f"was renamed to `{name}`, {how}", to=match.to)
    proof = f", under the same number {match.old.number}" * (match.how == "number")
    return Finding("renamed", f"was renamed to `{name}`{proof}", to=match.to)


def _presence(old: Field, new: Field, same_format: bool) -> Iterator[Finding]:
    """Formats differ in whether a missing value is absent or null, so between two only "always has a value" counts."""
    if not same_format and (old.required and not old.shape.nullable) == (new.required and not new.shape.nullable):
        return
    nullability = nullability_change(old.shape, new.shape)
    if old.required != new.required:
        message = "became required" if new.required else "became optional"
        yield Finding("required_changed", message + f", and {nullability}" * bool(nullability))
    elif nullability:
        yield Finding("nullable_changed", nullability)


def nullability_change(old: Shape, new: Shape) -> str:
    """Empty if there is none. A JSON value of any type may be null without saying so."""
    if old.nullable == new.nullable or (old.kind != new.kind and "any" in (old.kind, new.kind)):
        return ""
    return "may now be null" if new.nullable else "may no longer be null"


def compare_notes(old: Field | Record, new: Field | Record) -> Iterator[Finding]:
    if old.description.split() != new.description.split():
        yield Finding("description_changed", "description changed")
    if old.stability != new.stability:
        yield Finding("stability_changed", f"was {old.stability}, and is now {new.stability}")
