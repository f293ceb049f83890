"""`$ref`, `allOf`, `oneOf` and `anyOf`, undone: a schema becomes alternatives, each a list of parts that all apply."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any

from foreshock._contracts.formats.schemas.keywords import CHOICES, REFERENCES, SHAPING, check
from foreshock._contracts.formats.schemas.references import Part, References
from foreshock._contracts.formats.schemas.scalars import as_text

MOST_ALTERNATIVES = 5_000
MOST_STEPS = 500_000
"""Beyond those that the size of the files accounts for."""
_LINKS = frozenset((*REFERENCES, "allOf"))
_ONLY_RULES = frozenset(("required", "not", "dependentRequired", "minProperties", "maxProperties"))
_NAMED = ("properties", "patternProperties", "dependentSchemas", "dependencies", "dependentRequired")


class Combiner:
    def __init__(self, references: References) -> None:
        self._references = references
        self._flat: dict[int, list[Part]] = {}
        self._remote: dict[str, dict[str, str]] = {}
        self._steps = 0
        self.walked: set[int] = set()
        """The identity of each schema that was reached."""

    def parts(self, schemas: Iterable[Part]) -> list[Part]:
        """Outer ones first. A remote one is `{"$remote": address}`."""
        found: dict[int, Part] = {}
        for schema in schemas:
            if isinstance(schema.value, dict):
                if id(schema.value) not in self._flat:
                    self._flat[id(schema.value)] = self._flattened(schema)
                for part in self._flat[id(schema.value)]:
                    found.setdefault(id(part.value), part)
        return list(found.values())

    def alternatives(self, parts: list[Part]) -> Iterator[list[Part]]:
        """The parts of the chosen options come after the given ones."""
        pending: list[tuple[list[Part], frozenset[tuple[int, str]]]] = [(parts, frozenset())]
        count = 0
        while pending:
            chosen, settled = pending.pop()
            self.spend(chosen)
            choices = ((part, key) for part in chosen for key in CHOICES if key in part.value)
            if not (choice := next((each for each in choices if (id(each[0].value), each[1]) not in settled), None)):
                yield chosen
                continue
            holder, key = choice
            options = self._options(holder, key, chosen)
            if (count := count + len(options)) > MOST_ALTERNATIVES:
                raise holder.fault(key, f"it expands to more than the limit of {MOST_ALTERNATIVES:,} alternatives")
            pending += [([*chosen, *more], settled | {(id(holder.value), key)}) for more in reversed(options)]

    def is_only_rules(self, holder: Part, key: str) -> bool:
        """Such as "either `email` or `phone` is required", which makes no union."""
        shaping = {name for part in self.parts(holder.schemas(key)) for name in part.value if name in SHAPING}
        return bool(shaping) and shaping <= _ONLY_RULES

    def outline(self, part: Part) -> str:
        """The same text for the same rule, however its keys are ordered and wherever its pieces are defined."""
        return json.dumps(self._outlined(part, frozenset()), sort_keys=True, ensure_ascii=False)

    def spend(self, parts: list[Part], steps: int = 0) -> None:
        self._steps += steps or len(parts)
        if self._steps > MOST_STEPS:
            allowed = MOST_STEPS + sum(len(source.text) for source in self._references.sources.values()) // 2
            if self._steps > allowed:
                raise parts[0].fault(None, f"its schemas expand past the limit of {allowed:,} steps")

    def _flattened(self, schema: Part) -> list[Part]:
        found: dict[int, Part] = {}
        pending = [schema]
        while pending:
            part = pending.pop()
            if not isinstance(part.value, dict) or id(part.value) in found:
                continue
            found[id(part.value)] = part
            if id(part.value) not in self.walked:
                self.walked.add(id(part.value))
                check(part)
            if not _LINKS.isdisjoint(part.value):
                pending += reversed(part.schemas("allOf"))
                pending += [self._target(part, key) for key in REFERENCES if key in part.value]
        parts = list(found.values())
        if all("$ref" in part.value and SHAPING.isdisjoint(part.value) for part in parts):
            self._refuse_loop(parts[-1])
        self.spend(parts)
        return parts

    def _refuse_loop(self, last: Part) -> None:
        if isinstance(self._target(last, "$ref").value, dict):
            raise last.fault("$ref", f"the reference `{last.value['$ref']}` leads only to itself")

    def _target(self, part: Part, key: str) -> Part:
        target = self._references.target(part, key)
        if isinstance(target, str):
            return Part(self._remote.setdefault(target, {"$remote": target}), part.source)
        if not isinstance(target.value, dict | bool):
            raise part.fault(key, f"the reference `{part.value[key]}` does not lead to a schema")
        return target

    def _options(self, holder: Part, key: str, chosen: list[Part]) -> list[list[Part]]:
        if self.is_only_rules(holder, key):
            return [[]]
        known = {id(part.value) for part in chosen}
        options = []
        for option in holder.schemas(key):
            parts = self.parts([option])
            more = [part for part in parts if id(part.value) not in known]
            is_back = any(part.value is holder.value for part in parts)
            if is_back and all(SHAPING.isdisjoint(part.value) for part in more):
                # A `Cat` that extends the `Pet` that lists it has made the choice. A union in itself adds nothing.
                if any(part.value is not holder.value and not SHAPING.isdisjoint(part.value) for part in parts):
                    return [[]]
            elif option.value is not False:
                options.append(more)
        return options or [[]]

    def _outlined(self, part: Part, outer: frozenset[int]) -> Any:
        value, source = part.value, part.source
        if isinstance(value, list):
            return sorted((self._outlined(Part(each, source), outer) for each in value), key=as_text)
        if not isinstance(value, dict) or id(value) in outer:
            return "…" if isinstance(value, dict) else value
        self.spend([part], 10)
        outer |= {id(value)}
        outline: dict[str, Any] = {}
        for each in self.parts([part]):
            for key in sorted(each.value.keys() & SHAPING):
                inner = each.value[key]
                if key in _NAMED:
                    named = {name: self._outlined(Part(inner[name], each.source), outer) for name in sorted(inner)}
                    outline.setdefault(key, {}).update(named)
                elif key in ("const", "enum"):
                    outline["enum"] = sorted(map(as_text, inner if key == "enum" else [inner]))
                else:
                    outline[key] = self._outlined(Part(inner, each.source), outer)
        return outline
