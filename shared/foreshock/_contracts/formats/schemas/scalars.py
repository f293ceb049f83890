"""What several schemas that all apply say about one value: its types, enum, bounds and meaning."""

from __future__ import annotations

import json
import math
from typing import Any

from foreshock._contracts.formats.schemas.keywords import MEANINGS, TYPES, is_number, types_of
from foreshock._contracts.inventory import Kind, Shape

Said = dict[str, list[Any]]
"""For each keyword, its value in each of the schemas."""

_KINDS: dict[str, Kind] = {
    "object": "object", "array": "array", "string": "string", "integer": "integer", "number": "float",
    "boolean": "boolean", "null": "null", "file": "bytes", "any": "any",
}  # fmt: skip
_TEXT_KINDS: dict[str, Kind] = {
    "date-time": "timestamp", "date": "date", "time": "time", "duration": "duration",
    "byte": "bytes", "base64": "bytes",
}  # fmt: skip
_FLOAT_BITS = {"float": 32, "double": 64}
_WIDTHS = {
    **{f"int{bits}": (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": (0, 2**bits - 1) for bits in (8, 16, 32, 64)},
}
_HINTS = {
    "object": ("properties", "additionalProperties", "patternProperties", "required"),
    "array": ("items", "prefixItems"),
    "string": ("pattern", "minLength", "maxLength"),
    "number": ("minimum", "maximum", "multipleOf"),
}
_SIZES = {"string": "Length", "array": "Items", "object": "Properties"}
_VALUE_TYPES = ((bool, "boolean"), (str, "string"), (dict, "object"), (list, "array"), (type(None), "null"))


def as_text(value: Any) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else repr(value)
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True, ensure_ascii=False)


def types_allowed(said: Said) -> list[str]:
    """Empty if the schemas contradict each other."""
    if "type" in said:
        if len(said["type"]) == 1 and isinstance(only := said["type"][0], str):
            return [only]
        lists = [types_of({"type": each}) for each in said["type"]]
        named = [
            name for name in TYPES if all(name in each or (name == "integer" and "number" in each) for each in lists)
        ]
    elif values := _values(said):
        named = [name for name in TYPES if name in set(map(_type_of, values.values()))]
    else:
        return [next((name for name, keys in _HINTS.items() if any(key in said for key in keys)), "any")]
    return [name for name in named if name != "integer" or "number" not in named]


def is_marked_nullable(said: Said) -> bool:
    return True in said.get("nullable", ()) or True in said.get("x-nullable", ())


def plain_shape(said: Said, type_: str, is_only_type: bool) -> Shape:
    """All but the fields and the items."""
    shape = Shape(_KINDS[type_], type_)
    if (values := _values(said)) is not None:
        fitting = (type_, "integer") if type_ == "number" else (type_,)
        kept = [
            text for text, value in values.items() if value is not None and (is_only_type or _type_of(value) in fitting)
        ]
        shape.values = dict.fromkeys(kept)
    for key in said.keys() & MEANINGS.keys():
        shape.meaning[MEANINGS[key]] = max(_all_of(said[key]), shape.meaning.get(MEANINGS[key], ""))
    if formats := said.get("format") or said.get("contentEncoding"):
        _set_format(shape, type_, _all_of(formats))
    if type_ in ("integer", "number"):
        _set_bounds(shape, said)
    elif type_ in _SIZES:
        _set_sizes(shape, said, type_)
    return shape


def _values(said: Said) -> dict[str, Any] | None:
    lists = [*said.get("enum", ()), *said.get("x-extensible-enum", ())]
    if "const" in said:
        lists += [[value] for value in said["const"]]
    if not lists:
        return None
    first, *others = ({"\0" if value is None else as_text(value): value for value in each} for each in lists)
    return {text: value for text, value in first.items() if all(text in other for other in others)}


def _type_of(value: Any) -> str:
    if is_number(value):
        return "integer" if isinstance(value, int) or value.is_integer() else "number"
    return next((name for kind, name in _VALUE_TYPES if isinstance(value, kind)), "number")


def _all_of(values: list[Any]) -> str:
    return " and ".join(sorted(set(map(as_text, values))))


def _set_format(shape: Shape, type_: str, format_: str) -> None:
    shape.spelled = f"{type_}({format_})"
    if type_ == "string" and format_ in _TEXT_KINDS:
        shape.kind = _TEXT_KINDS[format_]
    elif type_ in ("integer", "number") and format_ in _WIDTHS:
        shape.minimum, shape.maximum = _WIDTHS[format_]
    elif type_ == "number" and format_ in _FLOAT_BITS:
        shape.precision = _FLOAT_BITS[format_]
    else:
        shape.meaning["format"] = format_


def _set_bounds(shape: Shape, said: Said) -> None:
    is_whole = shape.kind == "integer"
    if lows := _bounds(said, "minimum", "exclusiveMinimum", 1, is_whole):
        shape.minimum = max(lows if shape.minimum is None else [*lows, shape.minimum])
    if highs := _bounds(said, "maximum", "exclusiveMaximum", -1, is_whole):
        shape.maximum = min(highs if shape.maximum is None else [*highs, shape.maximum])
    if "multipleOf" in said:
        shape.limits["multipleOf"] = _all_of(said["multipleOf"])


def _bounds(said: Said, key: str, exclusive_key: str, inward: int, is_whole: bool) -> list[float]:
    """Inclusive. Draft 4 marks a bound as exclusive with `true`, and later drafts give the number."""
    exclusive = said.get(exclusive_key, ())
    is_marked = any(each is True for each in exclusive)
    given = [(each, is_marked) for each in said.get(key, ())] + [(each, True) for each in exclusive if is_number(each)]
    bounds: list[float] = []
    for bound, is_exclusive in given:
        if abs(bound) > 1e308:
            continue
        if is_whole:
            whole = math.ceil(bound) if inward > 0 else math.floor(bound)
            bounds.append(whole + inward if is_exclusive and whole == bound else whole)
        else:
            bounds.append(math.nextafter(bound, inward * math.inf) if is_exclusive else bound + 0)
    return bounds


def _set_sizes(shape: Shape, said: Said, type_: str) -> None:
    least, most = f"min{_SIZES[type_]}", f"max{_SIZES[type_]}"
    if most in said:
        shape.length = int(min(said[most]))
    if least in said and (size := int(max(said[least]))):
        shape.limits[least] = str(size)
    if type_ == "string" and "pattern" in said:
        shape.limits["pattern"] = _all_of(said["pattern"])
    for key, strictest in (("minContains", max), ("maxContains", min)):
        if key in said:
            shape.limits[key] = str(int(strictest(said[key])))
    if type_ == "array" and True in said.get("uniqueItems", ()):
        shape.limits["uniqueItems"] = "true"
