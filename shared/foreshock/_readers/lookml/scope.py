"""What the names in LookML's SQL mean."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from foreshock._estate import Doubt
from foreshock._readers.dashboards import Alias, FieldRef, Part, Rows
from foreshock._readers.lexing import lexis
from foreshock._readers.lookml import liquid
from foreshock._readers.lookml.project import Block, Project
from foreshock._readers.placeholders import bindable

_REFERENCE = re.compile(r"\$\{\s*([\w.]+)(?:::\w+)?\s*\}")
_MARK = re.compile(r"lookml_(\d+)_mark")
_INTERVAL = re.compile(r"(?:second|minute|hour|day|week|month|quarter|year)s_(\w+)")
_NO_ALIAS = re.compile(
    r"\s*(?:$|[,)]|(?:where|join|left|right|inner|full|cross|on|using|group|order|having|qualify|limit|union)\b)", re.I
)
_AS_ARGUMENT = re.compile(r"\b(?:model|table)\s+$", re.IGNORECASE)
_TOO_MANY = Doubt(f"its Liquid gives more than {liquid.MOST_FORMS} forms of SQL", "check the other branches by hand")


@dataclass(eq=False)
class View:
    id: str
    block: Block

    @cached_property
    def fields(self) -> dict[str, Block]:
        return self.block.named("dimension", "dimension_group", "measure", "filter", "parameter")

    @cached_property
    def primary_key(self) -> list[str]:
        return [f"{self.id}.{name}" for name, each in self.fields.items() if each.text("primary_key") == "yes"]

    @cached_property
    def _other_names(self) -> dict[str, str]:
        names = {other: name for name, each in self.fields.items() for other in (name, *each.listed("alias"))}
        return {other.lower(): name for other, name in names.items()}

    def field_named(self, name: str) -> str | None:
        """`created_date` and `days_open` are the groups `created` and `open`."""
        if name in self.fields:
            return name
        words, interval = name.lower().split("_"), _INTERVAL.fullmatch(name.lower())
        groups = ["_".join(words[:count]) for count in range(len(words) - 1, 0, -1)]
        for each in (name.lower(), *(interval.groups() if interval else ()), *groups):
            if own := self._other_names.get(each):
                block = self.fields[own]
                is_group = block.key == "dimension_group" or block.text("type") in ("time", "duration")
                if is_group or each == name.lower():
                    return own
        return None


class Views:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._by_block: dict[Block, View] = {}
        self.aliases: dict[str, list[View]] = {}
        """What explores call a view, for the fields that refer to it by that name."""

    def of(self, block: Block) -> View:
        return self._by_block.setdefault(block, View(self.project.id_of(block), block))

    def find(self, name: str, file: str) -> View | None:
        block = self.project.find("view", name, file)
        return self.of(block) if block else None


class Sql(NamedTuple):
    forms: list[tuple[Part, ...]]
    doubt: Doubt | None = None


@dataclass
class Scope:
    """Where SQL stands: in a view, or in an explore with its joins."""

    views: Views
    file: str
    own: View | None
    dialect: str = ""
    joined: dict[str, View] = field(default_factory=dict)
    named: set[str] = field(default_factory=set)
    """The aliases that its SQL has named so far, whose joins it needs."""

    def fields(self, names: Iterable[str]) -> list[str]:
        return [f"{view.id}.{own}" for name in names for view, own in self.look_up(name)]

    def look_up(self, name: str) -> list[tuple[View, str]]:
        alias, _, short = name.strip().rpartition(".")
        views = self._views(alias) if alias else [self.own] if self.own else []
        self.named.update([alias] if alias else ())
        return [(view, own) for view in views if (own := view.field_named(short))]

    def sql(self, text: str) -> Sql:
        text = self.views.project.with_constants(text, self.file)
        forms = liquid.forms(text, self._parameter) if "{%" in text or "{{" in text else [text]
        read = [self._parts(form) for form in forms[: liquid.MOST_FORMS]]
        doubt = next((doubt for _, doubt in read if doubt), _TOO_MANY if len(forms) > len(read) else None)
        return Sql([parts for parts, _ in read], doubt)

    def _views(self, alias: str) -> list[View]:
        view = self.joined.get(alias) or self.views.find(alias, self.file)
        return [view] if view else self.views.aliases.get(alias, [])[:1]

    def _parameter(self, name: str) -> list[str]:
        for view, own in Scope(self.views, self.file, self.own, joined=self.joined).look_up(name):
            block = view.fields[own]
            if block.text("type") == "unquoted":
                return [each.text("value") for each in block.all("allowed_value")]
            return ["1" if block.text("type") == "number" else "null"]
        return []

    def _parts(self, text: str) -> tuple[tuple[Part, ...], Doubt | None]:
        marked: list[tuple[Part, ...]] = []

        def mark(parts: tuple[Part, ...]) -> str:
            marked.append(parts)
            return f"lookml_{len(marked) - 1}_mark"

        def replaced(found: re.Match[str]) -> str:
            if found["comment"]:
                return " " + "\n" * found[0].count("\n")
            if found["string"]:
                return _REFERENCE.sub("0", found[0])
            if found["alias"]:
                view = self.joined.get(found["alias"].lower())
                self.named.update([found["alias"].lower()] if view else ())
                return mark((Alias(view.id),)) if view else found[0]
            is_argument = _AS_ARGUMENT.search(text[max(0, found.start() - 40) : found.start()])
            needs_alias = not is_argument and bool(_NO_ALIAS.match(text, found.end()))
            return mark(self._reference(found[0].strip("`"), needs_alias))

        words = lexis(self.dialect)
        pattern = rf"(?P<comment>{words.comment})|`{_REFERENCE.pattern}`|(?P<string>{words.string}|{words.name})"
        text = re.sub(rf"{pattern}|{_REFERENCE.pattern}|(?<![\w.}}])(?P<alias>\w+)(?=\.)", replaced, text, flags=re.S)
        text, doubt = bindable(text, self.dialect) if "{%" in text or "{{" in text else (text, None)
        pieces = enumerate(_MARK.split(text))
        return tuple(part for n, piece in pieces for part in (marked[int(piece)] if n % 2 else (piece,)) if part), doubt

    def _reference(self, written: str, needs_alias: bool) -> tuple[Part, ...]:
        name = written[2:-1].partition("::")[0].strip()
        alias, _, short = name.rpartition(".")
        if name.upper() == "TABLE":
            return (Alias(self.own.id if self.own else ""),)
        if short.upper() == "SQL_TABLE_NAME":
            view = next(iter(self._views(alias)), None) if alias else self.own
            rows = Rows(view.id if view else "")
            return (rows, f" as {alias}") if alias and needs_alias else (rows,)
        return (FieldRef(next(iter(self.fields([name])), "")),)
