"""Avro's named types, and where each is defined."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from foreshock._contracts.formats.source import Source
from foreshock._contracts.inventory import ContractError

NAMED = ("record", "error", "enum", "fixed")


class Definition(NamedTuple):
    schema: dict[str, Any]
    source: Source
    full_name: str

    @property
    def namespace(self) -> str:
        return self.full_name.rpartition(".")[0]

    @property
    def name(self) -> str:
        return self.full_name.rpartition(".")[2]


def is_named(schema: Any) -> bool:
    return isinstance(schema, dict) and schema.get("type") in NAMED


def define(schema: dict[str, Any], source: Source, namespace: str) -> Definition:
    name = schema.get("name")
    if not isinstance(name, str) or not name:
        raise source.fault(schema, "name", f"this {schema['type']} needs a `name`")
    namespace = schema.get("namespace", namespace) or ""
    return Definition(schema, source, name if "." in name or not namespace else f"{namespace}.{name}")


def top_level(source: Source) -> tuple[Any, str]:
    """The schema or schemas of a file, and their namespace."""
    document = source.document
    if isinstance(document, dict) and "protocol" in document and "type" not in document:
        if not isinstance(document.get("types"), list):
            raise source.fault(document, "types", "a protocol needs a list of `types`")
        return document["types"], str(document.get("namespace") or "")
    return document, ""


def _top_names(source: Source) -> set[str]:
    schema, namespace = top_level(source)
    entries = schema if isinstance(schema, list) else [schema]
    return {define(entry, source, namespace).full_name for entry in entries if is_named(entry)}


class Names:
    """A name means the definition in its own file, else in the contract's other files, else in one nearby."""

    def __init__(self, files: list[Source], nearby: Iterator[Source]) -> None:
        self._nearby = nearby
        self._by_file: dict[int, dict[str, Definition]] = {}
        self._anywhere: dict[str, Definition] = {}
        self.unreadable: list[ContractError] = []
        self._indexed: list[Source] = []  # Kept, since each is known by its `id`.
        for file in files:
            self._index(file)
        self._own = {name for file in files for name in _top_names(file)}

    def find(self, name: str, source: Source, namespace: str) -> Definition | None:
        spellings = [name] if "." in name or not namespace else [f"{namespace}.{name}", name]
        while True:
            for known in (self._by_file[id(source)], self._anywhere):
                if found := next((known[each] for each in spellings if each in known), None):
                    return found
            if (file := next(self._nearby, None)) is None:
                return None
            try:
                # Another version of this schema must not make up for a definition that this one has lost.
                if self._own.isdisjoint(_top_names(file)):
                    self._index(file)
            except ContractError as fault:  # It may have nothing to do with this contract.
                self.unreadable.append(fault)

    def _index(self, source: Source) -> None:
        if id(source) in self._by_file:
            return
        self._indexed.append(source)
        known = self._by_file[id(source)] = {}
        seen: set[int] = set()  # YAML's aliases may repeat a schema without end.
        waiting = [top_level(source)]
        while waiting:
            schema, namespace = waiting.pop()
            if not isinstance(schema, (dict, list)) or id(schema) in seen:
                continue
            seen.add(id(schema))
            if isinstance(schema, list):
                waiting += [(entry, namespace) for entry in reversed(schema)]
                continue
            if is_named(schema):
                definition = define(schema, source, namespace)
                if known.setdefault(definition.full_name, definition).schema != schema:
                    raise source.fault(schema, "name", f"`{definition.full_name}` is defined twice")
                namespace = definition.namespace
            waiting += [(schema.get(key), namespace) for key in ("type", "items", "values", "fields")]
        self._anywhere = known | self._anywhere
