"""Joins a JSON Schema and those that it refers to in a registry into one document."""

from __future__ import annotations

from typing import Any
from urllib.parse import urlsplit

from foreshock._contracts.formats.embedded import Embedded

_HOME = "x-registry-references"


def bundled(root: Embedded, remote: frozenset[str]) -> Any:
    """`{"$ref": "address.json#/a"}` becomes `{"$ref": "#/x-registry-references/0/a"}`."""
    places = {id(root): "#"}
    parts: dict[str, Any] = {}

    def target(reference: str, within: Embedded) -> str:
        name, _, pointer = reference.partition("#")
        other = within.references.get(name) if name else within
        if other is None:
            return f"registry://{reference}" if name in remote and not urlsplit(name).scheme else reference
        if pointer and not pointer.startswith("/"):
            return f"#{pointer}"
        if id(other) not in places:
            key = str(len(places))
            places[id(other)] = f"#/{_HOME}/{key}"
            parts[key] = part = copy(other.parsed(), other)
            if isinstance(part, dict):
                part.pop("$id", None)
        return places[id(other)] + pointer

    def copy(value: Any, within: Embedded) -> Any:
        if isinstance(value, list):
            return [copy(entry, within) for entry in value]
        if not isinstance(value, dict):
            return value
        return {
            key: target(entry, within) if key == "$ref" and isinstance(entry, str) else copy(entry, within)
            for key, entry in value.items()
        }

    document = copy(root.parsed(), root)
    return {**document, _HOME: parts} if parts else document
