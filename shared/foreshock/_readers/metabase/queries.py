"""What a card reads: the fields of its MBQL, or its native SQL with the tags filled in."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from foreshock._estate import Doubt
from foreshock._estate.names import spelled
from foreshock._readers.dashboards import ColumnOf, Dataset, Field, Part, Place, Rows
from foreshock._readers.dashboards.places import entries, mapping, naming, text_of
from foreshock._readers.metabase.entities import Card, Export, stages_of
from foreshock._sql.dialects import quote_of

_TAG = re.compile(r"\{\{([^{}]+)\}\}")
_OPTIONAL = re.compile(r"\[\[((?:(?!\]\]|\{\{).)*\{\{.*?)(#?)\]\]", re.DOTALL)
_CLAUSES = {
    "fields": "columns", "aggregation": "summary", "breakout": "grouping", "filter": "filter", "filters": "filter",
    "expressions": "custom columns", "order-by": "sorting",
}  # fmt: skip
_MOST_SNIPPETS = 100
_DEEPEST = 50


@dataclass
class Shape:
    """The columns that a stage passes on."""

    base: str = ""
    """The dataset whose columns all pass. Empty after a list of fields or a summary, which name all that they need."""
    computed: set[str] = field(default_factory=set)
    joined: dict[str, Shape] = field(default_factory=dict)


@dataclass
class Reading:
    """All that one card needs, with the cards that it is built on."""

    shape: Shape = field(default_factory=Shape)
    fields: dict[str, Field] = field(default_factory=dict)
    datasets: dict[str, Dataset] = field(default_factory=dict)
    doubt: Doubt | None = None


class CardReader:
    def __init__(self, known: Export, card: Card, dialect: str, above: tuple[str, ...] = ()) -> None:
        self._known, self._card, self._dialect, self._above = known, card, dialect, (*above, card.id)
        self._snippets = 0
        self.reading = Reading()

    def read(self) -> Reading:
        self.reading.shape = self._stages(self._card.stages, Shape())
        return self.reading

    def _stages(self, stages: list[dict[str, Any]], shape: Shape) -> Shape:
        for stage in stages:
            if "native" in stage:
                shape = self._native(stage)
                continue
            shape = self._source(stage) or shape
            shape = Shape(shape.base, set(shape.computed), dict(shape.joined))
            for join in entries(stage.get("joins")):
                own = {key: value for key, value in join.items() if key != "fields"}
                shape.joined[text_of(join.get("alias"))] = self._stages(stages_of(own), Shape())
                self.refer([join.get(key) for key in ("condition", "conditions", "fields")], shape, "join")
            for key, clause in _CLAUSES.items():
                self.refer(stage.get(key), shape, clause)
            shape.computed.update(_computed(stage.get("expressions")))
            if any(stage.get(key) for key in ("fields", "aggregation", "breakout")):
                shape = Shape()
        return shape

    def _source(self, stage: dict[str, Any]) -> Shape | None:
        table = stage.get("source-table")
        if card := stage.get("source-card") or (isinstance(table, str) and table.removeprefix("card__")):
            return self._other_card(text_of(card))
        return Shape(self._table(table)) if table else None

    def _other_card(self, key: str) -> Shape:
        card = self._known.cards.get(key)
        if len(self._above) > _DEEPEST:
            too_deep = Doubt(f"it is built on more than {_DEEPEST} cards in a row", "build it on fewer")
            self.reading.doubt = self.reading.doubt or too_deep
            return Shape()
        if card is None or card.id in self._above:
            self._lacks(f"it is built on card {key}", "export that card too")
            return Shape()
        reader = CardReader(self._known, card, self._dialect, self._above)
        reader.reading = self.reading
        return reader._stages(card.stages, Shape())

    def _table(self, given: Any) -> str:
        """A path starts with what Metabase calls the connection, which is not the database's name."""
        parts = given[1:3] if isinstance(given, list) else list(self._known.tables.get(text_of(given)) or ())
        if not (name := tuple(filter(None, map(text_of, parts)))):
            self._lacks(f"it reads table {given}", "save the reply of /api/database/ID/metadata beside it")
            return ""
        key = f"table {'.'.join(name)}"
        place = self._place(name[-1])
        self.reading.datasets.setdefault(key, Dataset(id=key, name=name[-1], table=name, place=place))
        return key

    def _lacks(self, what: str, remedy: str) -> None:
        self.reading.doubt = self.reading.doubt or Doubt(f"{what}, which is not among the scanned files", remedy)

    def refer(self, clause: Any, shape: Shape, where: str) -> None:
        """Follows a clause of either version: options stand second in MBQL 5, and last before it."""
        if not isinstance(clause, list):
            for each in clause.values() if isinstance(clause, dict) else ():
                self.refer(each, shape, where)
            return
        kind, *arguments = clause or [None]
        options = next(iter(entries(arguments)), {})
        target = next((each for each in arguments if not isinstance(each, dict)), None)
        if kind in ("field", "field-id", "field-literal") and target is not None:
            self._field(target, options, shape, where)
        elif kind == "metric" and "metric " + text_of(target) not in self._known.definitions:
            self._other_card(text_of(target))
        elif kind in ("segment", "measure", "metric"):
            self._definition(f"{kind} {text_of(target)}", shape)
        else:
            for each in clause:
                self.refer(each, shape, where)

    def _definition(self, key: str, shape: Shape) -> None:
        if key not in self._known.definitions or key in self._above:
            self._lacks(f"it uses {key}", "export its definition too")
            return
        outer, self._above = self._above, (*self._above, key)
        self._stages(stages_of(self._known.definitions[key]), shape)
        self._above = outer

    def _field(self, target: Any, options: dict[str, Any], shape: Shape, where: str) -> None:
        if link := options.get("source-field"):
            self._field(link, {}, shape, "join")
            if key := self._known.targets.get(str(link)):
                self._field(key, {}, Shape(), "join")
        within = Shape() if link else shape.joined.get(text_of(options.get("join-alias")), shape)
        if isinstance(target, str):
            self._named(target, within, where)
        elif not (found := self._stored(target)):
            self._lacks(f"it reads field {target}", "save the reply of /api/database/ID/metadata beside it")
        elif within.base.startswith("card "):  # A native model's column, which someone has mapped to that field.
            self._named(found[1], within, where)
        else:
            self._column(self._table(found[0]), found[1], where)

    def _stored(self, target: Any) -> tuple[Any, str] | None:
        if isinstance(target, list) and len(target) > 3:
            return target[:3], text_of(target[3]).partition(" → ")[0]  # The arrow leads into JSON.
        return self._known.fields.get(text_of(target))

    def _named(self, name: str, shape: Shape, where: str) -> None:
        alias, _, rest = name.partition("__")
        if rest and alias in shape.joined:
            self._named(rest, shape.joined[alias], where)
        elif name not in shape.computed:
            self._column(shape.base, name, where)

    def _column(self, dataset: str, name: str, where: str) -> None:
        key = f"{self._card.id} {dataset} {name}"
        if dataset and key not in self.reading.fields:
            self.reading.fields[key] = Field(
                id=key,
                name=self._card.name,
                dataset=dataset,
                sql=(ColumnOf(dataset, name),),
                place=self._place(name),
                kind=f"{where} of",
                is_listed=False,
            )

    def _place(self, name: str) -> Place:
        return naming(name, self._card.query_place) or Place(self._card.place.file, self._card.place.line)

    def _native(self, stage: dict[str, Any]) -> Shape:
        if "collection" in stage or stage["native"].lstrip().startswith(("[{", "[\n", '{"')):
            return Shape()  # A query of a document store.
        given = stage.get("template-tags")
        tags = mapping(given) or {text_of(each.get("name")): each for each in entries(given)}
        key, card = f"card {self._card.id}", self._card
        sql = tuple(self._filled(text_of(stage["native"]), tags))
        whole = card.query_place if card.query_place.code else Place(card.place.file, card.place.line, _flat(sql))
        self.reading.datasets[key] = Dataset(id=key, name=card.name, sql=sql, place=whole, dialect=self._dialect)
        return Shape(key)

    def _filled(self, text: str, tags: dict[str, Any]) -> Iterator[Part]:
        """With every optional clause, since a viewer may set any of them."""
        text = _OPTIONAL.sub(lambda found: found[1] + ("--" if found[2] else ""), text)
        for index, piece in enumerate(_TAG.split(text)):
            yield from self._tag(piece.strip(), tags) if index % 2 else [piece]

    def _tag(self, name: str, tags: dict[str, Any]) -> Iterator[Part]:
        tag = mapping(tags.get(name))
        if name.lower().startswith("snippet:"):
            self._snippets += 1
            content = self._known.snippets.get(name.partition(":")[2].strip())
            if self._snippets > _MOST_SNIPPETS:
                too_many = Doubt(f"it uses more than {_MOST_SNIPPETS} snippets", "use fewer")
                self.reading.doubt = self.reading.doubt or too_many
            elif content is None:
                self._lacks(f"it uses the {name}", "export that snippet too")
            yield from ["null"] if content is None or self._snippets > _MOST_SNIPPETS else self._filled(content, tags)
        elif name.startswith("#"):
            yield from self._subquery(text_of(tag.get("card-id")) or name[1:].partition("-")[0])
        elif tag.get("type") == "table":
            yield Rows(self._table(tag.get("table-id")))
        elif alias := text_of(tag.get("alias")):
            yield f"({alias} is null)"
        else:
            self.refer(tag.get("dimension"), Shape(), "field filter")
            yield "(1 = 1)" if tag.get("type") == "dimension" else "(null)"

    def _subquery(self, key: str) -> Iterator[Part]:
        """The columns that MBQL lists or computes are already among our fields, so here their names will do."""
        shape, card = self._other_card(key), self._known.cards.get(key)
        outputs = card.outputs if card else ()
        names = [*shape.computed, *(each for each in outputs if "__" in each)] if shape.base else outputs
        nulls = [f"null as {spelled([each], quote_of(self._dialect))}" for each in sorted(set(names)) if each]
        if shape.base or not nulls:
            yield from (f"(select {', '.join(['*', *nulls])} from ", Rows(shape.base), ")")
        else:
            yield f"(select {', '.join(nulls)})"


def _computed(expressions: Any) -> list[str]:
    if isinstance(expressions, list):
        options = (each for clause in expressions for each in entries(clause)[:1])
        return [text_of(each.get("lib/expression-name")) for each in options]
    return list(mapping(expressions))


def _flat(sql: tuple[Part, ...]) -> str:
    """JSON keeps a query on one line."""
    return " ".join("".join(part for part in sql if isinstance(part, str)).split())
