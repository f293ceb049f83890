"""How the values of two shapes differ, leaving their members aside."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf, nextafter

from foreshock._contracts.diff.rules import Finding, quoted
from foreshock._contracts.inventory import Shape
from foreshock._contracts.shapes import CONTAINERS, type_name
from foreshock._words import plural

NUMBERS = ("integer", "decimal", "float")
"""Narrowest first."""
_Step = tuple[bool, str]
"""Whether it narrows, and what it is."""


def incompatible(old: Shape, new: Shape) -> Finding:
    unread = "; a remote definition is not read" * bool(old.remote or new.remote)
    return Finding("type_changed", f"changed {_from_to(old, new)}{unread}")


def compare_values(old: Shape, new: Shape, same_format: bool) -> list[Finding]:
    if old.is_unstated != new.is_unstated:
        note = "no longer states its type" if new.is_unstated else f"now states its type, `{type_name(new)}`"
        return [Finding("description_changed", note), *_enum(old, new)]
    if old.remote != new.remote:
        return [incompatible(old, new)]
    if old.kind != new.kind:
        if same_format and old.meaning.get("encoding") != new.meaning.get("encoding"):
            return [incompatible(old, new)]
        if new.kind == "any" or old.kind == "null":
            return [Finding("type_widened", f"widened {_from_to(old, new)}")]
        if old.kind == "any" or new.kind == "null":
            return [Finding("type_narrowed", f"narrowed {_from_to(old, new)}")]
        if old.kind not in NUMBERS or new.kind not in NUMBERS or _loses_exactness(old, new):
            return [incompatible(old, new)]
    return [*_width(old, new), *_meaning(old, new, same_format), *_enum(old, new)]


def _loses_exactness(old: Shape, new: Shape) -> bool:
    """JSON's `number` has no width, and so holds any decimal."""
    return old.kind == "decimal" and new.kind == "float" and new.precision is not None


def _from_to(old: Shape, new: Shape) -> str:
    before, after = type_name(old), type_name(new)
    return f"from `{before}` to `{after}`" if before != after else f"from `{old.kind}` to `{new.kind}`"


def _width(old: Shape, new: Shape) -> Iterator[Finding]:
    """One change however many bounds move: it narrows if any of them does."""
    sizes, rules = list(_sizes(old, new)), list(_rules(old, new))
    if not sizes and not rules:
        return
    narrows = any(step[0] for step in sizes + rules)
    is_respelled = old.kind != new.kind or (old.kind not in CONTAINERS and type_name(old) != type_name(new))
    details = ", ".join(text for way, text in (rules if is_respelled else sizes + rules) if way == narrows and text)
    message = ("narrowed" if narrows else "widened") + f" {_from_to(old, new)}" * is_respelled
    yield Finding("type_narrowed" if narrows else "type_widened", message + f": {details}" * bool(details))


def _sizes(old: Shape, new: Shape) -> Iterator[_Step]:
    if old.kind != new.kind:
        yield NUMBERS.index(new.kind) < NUMBERS.index(old.kind) or _has_too_few_digits(old, new), ""
    else:
        yield from _bound("length", old.length, new.length)
        yield from _bound("scale", _scale(old), _scale(new))
        yield from _bound("digits" if old.kind == "decimal" else "precision", _digits(old), _digits(new))
    # An enum's values say more than its bounds do.
    if old.values is None or new.values is None:
        yield from _bound("minimum", old.minimum, new.minimum, sign=-1)
        yield from _bound("maximum", old.maximum, new.maximum)


def _scale(shape: Shape) -> int | None:
    return shape.scale or 0 if shape.kind == "decimal" and shape.precision is not None else shape.scale


def _digits(shape: Shape) -> int | None:
    """Of a decimal, those before the point."""
    if shape.kind == "decimal" and shape.precision is not None:
        return shape.precision - (shape.scale or 0)
    return shape.precision


def _has_too_few_digits(old: Shape, new: Shape) -> bool:
    if old.kind != "integer" or new.kind != "decimal" or (digits := _digits(new)) is None:
        return False
    return old.maximum is None or old.maximum >= 10 ** min(digits, 100)


def _bound(name: str, old: float | None, new: float | None, sign: int = 1) -> Iterator[_Step]:
    if old != new:
        before, after = (inf if each is None else sign * each for each in (old, new))
        yield after < before, f"{name} {_number(old, sign)} -> {_number(new, sign)}"


def _number(bound: float | None, sign: int) -> str:
    """An exclusive bound is kept as the nearest float inside it."""
    if isinstance(bound, float) and len(repr(outside := nextafter(bound, sign * inf))) + 2 < len(repr(bound)):
        return f"{'below' if sign > 0 else 'above'} {repr(outside + 0).removesuffix('.0')}"
    return "none" if bound is None else str(bound)


def _rules(old: Shape, new: Shape) -> Iterator[_Step]:
    for name in sorted(old.limits.keys() | new.limits.keys()):
        before, after = old.limits.get(name), new.limits.get(name)
        if before != after:
            yield _is_tighter(name, before, after), f"{name} {_said(before)} -> {_said(after)}"
    if (old.values is None) != (new.values is None):
        yield (True, f"now only {quoted(new.values)}") if new.values is not None else (False, "no longer an enum")


def _is_tighter(name: str, before: str | None, after: str | None) -> bool:
    if before is None or after is None:
        return after is not None
    try:
        old, new = float(before), float(after)
    except ValueError:
        return True
    if "min" in name.lower():
        return new > old
    if "max" in name.lower():
        return new < old
    return not (name == "multipleOf" and new and round(old / new, 9).is_integer())


def _said(text: str | None) -> str:
    return "none" if text is None else f"`{text}`"


def _meaning(old: Shape, new: Shape, same_format: bool) -> Iterator[Finding]:
    """Two formats have words for different things, so between them only what both state counts."""
    names = old.meaning.keys() | new.meaning.keys() if same_format else old.meaning.keys() & new.meaning.keys()
    changed = [
        f"{name} changed from {_said(old.meaning.get(name))} to {_said(new.meaning.get(name))}"
        for name in sorted(names)
        if old.meaning.get(name) != new.meaning.get(name)
    ]
    if changed:
        yield Finding("meaning_changed", ", ".join(changed))


def _enum(old: Shape, new: Shape) -> Iterator[Finding]:
    if old.values is None or new.values is None:
        return
    before, after = old.values, new.values
    gone, come = [each for each in before if each not in after], [each for each in after if each not in before]
    heirs = {after[each]: each for each in come if after[each] is not None}
    renames = ", ".join(f"`{each}` is now `{heirs[before[each]]}`" for each in gone if before[each] in heirs)
    for finding in enum_changes(gone, come):
        is_told = renames and finding.kind == "enum_value_removed"
        yield finding._replace(message=f"{finding.message}: by its number, {renames}") if is_told else finding
    moved = [name for name, number in before.items() if number is not None and after.get(name) not in (None, number)]
    if moved:
        yield Finding("number_changed", f"has another number for {quoted(moved)}", values=tuple(moved))


def enum_changes(gone: list[str], come: list[str]) -> Iterator[Finding]:
    if gone:
        yield Finding("enum_value_removed", f"lost the {plural(len(gone), 'value')} {quoted(gone)}", values=tuple(gone))
    if come:
        yield Finding("enum_value_added", f"gained the {plural(len(come), 'value')} {quoted(come)}", values=tuple(come))
