"""Where a `$ref` leads, among local files. Nothing is fetched."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin

from foreshock._contracts.formats.entries import Entry
from foreshock._contracts.formats.source import Source
from foreshock._contracts.inventory import ContractError

_REMOTE = re.compile(r"[a-zA-Z][\w+.-]+:|//")
_ANCHORS = ("$anchor", "$dynamicAnchor")
_EXAMPLES = frozenset(("example", "examples", "default", "const", "enum"))
_NAMED_PARTS = frozenset(("properties", "$defs", "definitions", "schemas", "responses"))
_MAY_IDENTIFY = re.compile(r"\$(?:id|anchor|dynamicAnchor|schema)\b")


class Part(NamedTuple):
    """A piece of a document."""

    value: Any
    source: Source
    name: str = ""
    """Of the definition, if a reference led here."""

    def fault(self, key: str | int | None, cause: str) -> ContractError:
        return self.source.fault(self.value, key, cause)

    def wrong(self, key: str | int, wanted: str) -> ContractError:
        value = self.value[key]
        kind = "a mapping" if isinstance(value, dict) else "a list" if isinstance(value, list) else None
        shown = f"{'the text ' * isinstance(value, str)}`{str(value)[:60]}`"
        found = "empty" if value in (None, "", []) else kind or shown
        subject = f"`{key}`" if isinstance(key, str) else f"item {key + 1}"
        return self.fault(key, f"{subject} must be {wanted}, not {found}")

    def refuse_slip_of(self, key: str) -> None:
        """For a key that holds fields: misspelt, it would read as all of them removed."""
        if key not in self.value:
            Entry(self.source, self.value).refuse_slips((key,))

    def mapping(self, key: str | int) -> Part:
        """One that is absent is empty."""
        value = self.value.get(key, {}) if isinstance(self.value, dict) else self.value[key]
        if not isinstance(value, dict):
            raise self.wrong(key, "a mapping")
        return Part(value, self.source)

    def schema(self, key: str | int, name: str = "") -> Part:
        if not isinstance(value := self.value[key], dict | bool):
            raise self.wrong(key, "a schema, such as `{type: string}`")
        return Part(value, self.source, name)

    def schemas(self, key: str) -> list[Part]:
        """The one, the list or none, that a keyword holds."""
        if isinstance(listed := self.value.get(key, []), list):
            return [Part(listed, self.source).schema(index) for index in range(len(listed))]
        return [self.schema(key)]


class References:
    def __init__(self, root: Source) -> None:
        self.sources: dict[int, Source] = {}
        self.notes: dict[str, None] = {}
        self._found: dict[tuple[int, str, str], Part | str] = {}
        self._resources: dict[str, Part] = {}
        self._anchors: dict[tuple[int, str], Part] = {}
        self._scopes: dict[int, tuple[str, Part]] = {}
        """For a mapping at or below an `$id`: that address, and the schema that has it."""
        self._open(root)

    @property
    def files(self) -> list[str]:
        return [os.path.abspath(source.path) for source in self.sources.values()]

    def target(self, part: Part, key: str = "$ref") -> Part | str:
        """Or the address, if it is remote."""
        if not isinstance(ref := part.value[key], str):
            raise part.wrong(key, "text (in YAML, quote a reference that starts with `#`)")
        base, resource = self._scopes.get(id(part.value)) or ("", Part(part.source.document, part.source))
        if (known := (id(resource.value), base, ref)) not in self._found:
            self._found[known] = self._find(part, key, base, resource)
        return self._found[known]

    def _followed(self, part: Part) -> Part | str:
        passed = set()
        while "$ref" in part.value:
            if id(part.value) in passed:
                raise part.fault("$ref", f"the reference `{part.value['$ref']}` leads only to itself")
            passed.add(id(part.value))
            if isinstance(target := self.target(part), str):
                return target
            if not isinstance(target.value, dict):
                raise part.fault("$ref", f"the reference `{part.value['$ref']}` does not lead to a mapping")
            part = target
        return part

    def section(self, holder: Part, key: str | int) -> Part:
        """Specifications that are split into files put a `$ref` wherever a mapping belongs. A remote one is empty."""
        target = self._followed(holder.mapping(key))
        return Part({}, holder.source) if isinstance(target, str) else target

    def _find(self, part: Part, key: str, base: str, resource: Part) -> Part | str:
        ref = part.value[key]
        address, _, fragment = ref.partition("#")
        if address:
            if (other := self._resource(part, key, base, address)) is None:
                self.notes[f"The remote reference {(remote := _joined(base, ref))} was not fetched."] = None
                return remote
            resource = other
        found = self._within(resource, unquote(fragment))
        if found is None and not address:  # Bundlers leave an `$id` in place, and point from the file's top.
            found = self._within(Part(part.source.document, part.source), unquote(fragment))
        if found is None:
            raise part.fault(key, f"the reference `{ref}` leads to nothing")
        return found

    def _resource(self, part: Part, key: str, base: str, address: str) -> Part | None:
        whole = _joined(base, address)
        if _REMOTE.match(whole) and whole in self._resources:
            return self._resources[whole]
        path, folder = address, posixpath.dirname(base) + "/"
        if _REMOTE.match(address):
            if not (base and address.startswith(folder)):
                return None
            path = address.removeprefix(folder)
        for name in (unquote(path), f"{unquote(path)}.json", f"{unquote(path)}.schema.json"):
            if "\0" not in name and os.path.isfile(part.source.path.parent / name):
                return self._open(part.source.beside(name))
        if whole in self._resources or _REMOTE.match(whole):
            return self._resources.get(whole)
        raise part.fault(key, f"the reference `{part.value[key]}` names a file that does not exist")

    def _within(self, resource: Part, fragment: str) -> Part | None:
        if not fragment.startswith("/"):
            return self._anchors.get((id(resource.value), fragment)) if fragment else resource
        value, name = resource.value, ""
        for step in fragment[1:].split("/"):
            name = step.replace("~1", "/").replace("~0", "~")
            if isinstance(value, dict) and name in value:
                value = value[name]
            elif isinstance(value, list) and name.isdecimal() and len(name) < 9 and int(name) < len(value):
                value = value[int(name)]
            else:
                return None
        return Part(value, resource.source, name)

    def _open(self, source: Source) -> Part:
        top = Part(source.document, source, source.path.name.partition(".")[0])
        if id(source) not in self.sources:
            self.sources[id(source)] = source
            if isinstance(top.value, dict) and _MAY_IDENTIFY.search(source.text):
                is_old = re.search("draft-0[34]", str(top.value.get("$schema")))
                self._index(top.value, "", top, "id" if is_old else "$id")
        return top

    def _index(self, value: dict[str, Any], base: str, resource: Part, id_key: str) -> None:
        anchors = [value[key] for key in _ANCHORS if isinstance(value.get(key), str)]
        if isinstance(identity := value.get(id_key), str):
            address, _, anchor = identity.partition("#")
            anchors.append(anchor)
            if address:
                base = _joined(base, address)
                resource = Part(value, resource.source, posixpath.basename(base).partition(".")[0])
                self._resources.setdefault(base, resource)
        for anchor in filter(None, anchors):
            self._anchors.setdefault((id(resource.value), anchor), Part(value, resource.source, anchor))
        if base:
            self._scopes[id(value)] = base, resource
        for inner in _inner_mappings(value):
            self._index(inner, base, resource, id_key)


def _inner_mappings(value: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for key, inner in value.items():
        if key in _NAMED_PARTS and isinstance(inner, dict):
            inner = list(inner.values())
        if key not in _EXAMPLES:
            yield from (each for each in (inner if isinstance(inner, list) else [inner]) if isinstance(each, dict))


def _joined(base: str, ref: str) -> str:
    try:
        return urljoin(base, ref)
    except ValueError:
        return ref
