"""The type that a loader would give a field's column."""

from __future__ import annotations

from foreshock._contracts.inventory import Shape
from foreshock._sql import types

_PLAIN = {"bytes": "binary", "boolean": "boolean", "date": "date", "time": "time", "duration": "interval"}


def column_type(shape: Shape, stored: str = "") -> str:
    """Empty where the contract leaves it open. Sizes count only if the column's `stored` type shows that they do."""
    match shape.kind:
        case "string":
            is_sized = shape.length and types.length(stored) < 65535
            return f"varchar({shape.length})" if is_sized else "varchar"
        case "integer":
            bounds = shape.minimum, shape.maximum
            is_small = all(each is not None and -(2**31) <= each < 2**31 for each in bounds)
            return "integer" if is_small else "bigint"
        case "decimal":
            return f"decimal({shape.precision}, {shape.scale or 0})" if shape.precision else "decimal(38, 9)"
        case "float":
            return "real" if shape.precision == 32 else "double"
        case "timestamp":
            return "timestamptz" if types.has_time_zone(stored) else "timestamp"
        case "object" | "array" | "map":
            return "json"
    return _PLAIN.get(shape.kind, "")


def retype(old: Shape, new: Shape, stored: str, parser: str) -> tuple[str, str] | None:
    """The column's type before and after. None if it can stay, as a `bigint` can for any integer."""
    was, to = column_type(old, stored), column_type(new, stored)
    if not to or was == to or (stored and types.same_type(stored, to, parser)):
        return None
    is_roomy = old.kind == new.kind and not types.same_type(stored, was, parser) and types.widens(to, stored, parser)
    is_converted = types.family(stored) != types.family(was) == types.family(to)
    if stored and (is_roomy or is_converted):
        return None
    return stored or was, to
