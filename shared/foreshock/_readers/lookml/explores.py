"""Explores: which joins and conditions a query of some fields needs."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from foreshock._readers.dashboards import Field, FieldRef, Part, call
from foreshock._readers.lookml.project import Block
from foreshock._readers.lookml.scope import Scope, View, Views

_SPREAD = re.compile(r"\b(?:unnest|flatten|explode)\s*\(", re.IGNORECASE)
_ON = re.compile(r"(?:(?!\bjoin\b).)*\bjoin\b.*?\bon\b", re.IGNORECASE | re.DOTALL)
_REPEATABLE = ("count", "sum", "average", "median", "percentile")


@dataclass
class Catalog:
    """The fields of a project, as they are made."""

    views: Views
    dialect: str
    fields: dict[str, Field] = field(default_factory=dict)
    aliases: dict[str, set[str]] = field(default_factory=dict)
    """By field, the joins that it names."""

    def add(self, made: Field, scope: Scope) -> str:
        self.fields[made.id], self.aliases[made.id] = made, scope.named
        return made.id


def one_of(forms: Iterable[tuple[Part, ...]]) -> tuple[Part, ...]:
    """One expression that reads what all of these do."""
    written = [form for form in forms if any(not isinstance(part, str) or part.strip() for part in form)]
    return written[0] if len(written) == 1 else call(written)


class Explore:
    def __init__(self, block: Block, catalog: Catalog) -> None:
        self.block, self._catalog = block, catalog
        self.id = catalog.views.project.id_of(block)
        self.joins = block.named("join")
        self.base = block.text("view_name") or block.value
        sources = {self.base: block, **self.joins}
        found = {
            name: catalog.views.find(each.text("from") or name, block.place.file) for name, each in sources.items()
        }
        self.views = {name: view for name, view in found.items() if view}
        for name, view in self.views.items():
            if table := sources[name].last("sql_table_name"):
                self.views[name] = View(f"{self.id}.{name}", replace(view.block, items=[*view.block.items, table]))
        self._conditions: dict[str, list[str]] = {}

    def scope(self, alias: str = "") -> Scope:
        own = self.views.get(alias or self.base)
        return Scope(self._catalog.views, self.block.place.file, own, self._catalog.dialect, self.views)

    def define_conditions(self) -> None:
        name = f"explore {self.block.value}"
        keys = ("sql_always_where", "sql_always_having")
        self._conditions[self.base] = [
            self._condition(f"{key} of {name}", "condition", self.base, found)
            for key in keys
            if (found := self.block.last(key))
        ]
        for alias, join in self.joins.items():
            keys_of_join = (("sql_on", "sql", "foreign_key", "sql_foreign_key"), ("sql_where",))
            self._conditions[alias] = [
                self._condition(f"{alias}{'.sql_where' if n else ''} in {name}", "join", alias, found)
                for n, keys in enumerate(keys_of_join)
                if (found := join.last(*keys))
            ]

    def spread_by(self, alias: str) -> str:
        """The `unnest(...)` that a join's own SQL gives this alias to, on its own line."""
        text = self.joins[alias].last("sql")
        found = _SPREAD.search(text.value) if text else None
        if not (text and found):
            return ""
        depth = 0
        for at in range(found.end() - 1, len(text.value)):
            depth += {"(": 1, ")": -1}.get(text.value[at], 0)
            if not depth:
                lateral = "lateral " if found[0].lower().startswith("flatten") else ""
                return "\n" * text.value.count("\n", 0, found.start()) + lateral + text.value[found.start() : at + 1]
        return ""

    def query(self, names: Iterable[str], shown: Iterable[str] = ()) -> tuple[list[str], list[str]]:
        """The ids of all fields and views that Looker's SQL for these fields holds. `shown` are among `names`."""
        scope, names = self.scope(), list(names)
        filters = [name for each in self.block.all("always_filter") for name in each.listed("filters")]
        for each in self.block.all("conditionally_filter"):
            is_lifted = set(scope.fields(each.listed("unless"))) & set(scope.fields(set(names) - set(shown)))
            filters += [] if is_lifted else each.listed("filters")
        scope = self.scope()
        fields = scope.fields([*names, *filters, *self.block.listed("access_filter")])
        for name in shown:
            for view, own in scope.look_up(name):
                beside = self.scope(name.rpartition(".")[0])
                beside.own, beside.named = view, scope.named
                fields += beside.fields(view.fields[own].listed("shows", "order_by_field"))
        aliases = self._with_joins(fields, [self.base, *self.block.listed("always_join"), *sorted(scope.named)])
        for name in names:
            for view, own in scope.look_up(name):
                if self._needs_key(name.rpartition(".")[0] or self.base, view.fields[own], aliases):
                    fields += view.primary_key
        return list(dict.fromkeys(fields)), [self.views[each].id for each in aliases if each in self.views]

    def _with_joins(self, fields: list[str], wanted: list[str]) -> list[str]:
        """Adds to `fields` the conditions of every join that they lead to."""
        aliases: dict[str, None] = {}
        waiting, seen = list(fields), set()
        while wanted or waiting:
            if wanted and (alias := wanted.pop(0)) not in aliases:
                aliases[alias] = None
                fields += self._conditions.get(alias, ())
                waiting += self._conditions.get(alias, ())
                wanted += self.joins[alias].listed("required_joins") if alias in self.joins else ()
            if waiting and (key := waiting.pop()) not in seen and key in self._catalog.fields:
                seen.add(key)
                wanted += sorted(self._catalog.aliases[key])
                waiting += (part.field for part in self._catalog.fields[key].sql if isinstance(part, FieldRef))
        return list(aliases)

    def _needs_key(self, alias: str, measure: Block, aliases: list[str]) -> bool:
        """Looker counts a joined view by its primary key, and sums by it where a join repeats the view's rows."""
        kind = measure.text("type")
        if measure.key != "measure" or kind not in _REPEATABLE or measure.last("sql_distinct_key"):
            return False
        kinds = {each: self.joins[each].text("relationship") or "many_to_one" for each in aliases if each in self.joins}
        is_repeated = kinds.get(alias, "").startswith("many") or any(
            each != alias and relationship.endswith("many") for each, relationship in kinds.items()
        )
        is_symmetric = is_repeated and self.block.text("symmetric_aggregates") != "no"
        return is_symmetric or (kind == "count" and alias != self.base)

    def _condition(self, name: str, kind: str, alias: str, found: Block) -> str:
        scope, view, text = self.scope(alias), self.views.get(alias), found.value
        if found.key == "sql" and (on := _ON.match(text)):
            text = "\n" * on[0].count("\n") + text[on.end() :]
        elif found.key == "sql":
            text = f"uses({', '.join(re.findall(r'[$][{][^}]*(?<!SQL_TABLE_NAME)[}]', text))})"
        elif found.key == "foreign_key":
            text = f"${{{text if '.' in text else f'{self.base}.{text}'}}}"
        forms, doubt = scope.sql(text)
        if view and found.key.endswith("foreign_key"):
            forms += [(FieldRef(key),) for key in view.primary_key]
        made = Field(
            id=f"{self.id}.{alias}.{found.key}",
            name=name,
            kind=kind,
            dataset=view.id if view else "",
            sql=one_of(forms),
            place=found.place,
            doubt=doubt,
        )
        return self._catalog.add(made, scope)
