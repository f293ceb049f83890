"""The cards and dashboard filters of all exports, as nodes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from foreshock._estate import Mention, Node
from foreshock._readers.dashboards import Chart, nodes_of
from foreshock._readers.metabase.entities import Card, Export, Filter
from foreshock._readers.metabase.queries import CardReader, Reading, Shape
from foreshock._readers.scanning.reader import Context, Found

_TOOL = "metabase"
_DIALECTS = {"bigquery-cloud-sdk": "bigquery", "sparksql": "spark", "sqlserver": "tsql", "presto-jdbc": "presto",
             "starburst": "trino", "h2": ""}  # fmt: skip


def linked_nodes(found: Sequence[Found[Export]], context: Context) -> Iterator[Node]:
    known = Export()
    for each in found:
        for part in Export.__struct_fields__:
            getattr(known, part).update(getattr(each.facts, part))
    stated = {each.file: each.entry.dialect for each in found}

    def dialect(card: Card) -> str:
        engine = known.engines.get(card.database, "")
        return _DIALECTS.get(engine, engine) or stated.get(card.place.file) or context.dialect

    cards = {card.id: card for card in known.cards.values() if not card.is_archived}
    titles: dict[str, list[str]] = {}
    for dashboard in known.dashboards.values():
        for card in filter(None, map(known.cards.get, dashboard.cards)):
            titles.setdefault(card.id, []).append(dashboard.name)
    for card in cards.values():
        reading = CardReader(known, card, dialect(card)).read()
        chart = Chart(id=card.id, name=card.name, type="card", place=card.place, shown_whole=_whole(reading.shape))
        for node in _nodes(replace(chart, dashboards=tuple(titles.get(card.id, ()))), reading, dialect(card), context):
            # Where its table is unknown, only the names of its results tell what it reads.
            names = tuple(map(str.lower, card.outputs))
            yield replace(node, unplaced=(Mention(names, node.doubt),)) if node.doubt and not node.queries else node
    for key, dashboard in known.dashboards.items():
        for name, given in dashboard.filters.items():
            chart = Chart(
                id=f"{key}.{name}", name=given.name, type="filter", place=given.place, dashboards=(dashboard.name,)
            )
            wired = [(known.cards[each], target) for each, target in given.targets if each in known.cards]
            wired = [(card, target) for card, target in wired if card.id in cards]
            reading = _filtered(known, given, [(card, target, dialect(card)) for card, target in wired])
            yield from _nodes(chart, reading, dialect(wired[0][0]), context) if reading.fields else ()


def _whole(shape: Shape) -> tuple[str, ...]:
    return (shape.base,) if shape.base else ()


def _filtered(known: Export, given: Filter, wired: list[tuple[Card, object, str]]) -> Reading:
    """Only the columns that a filter is wired to. What else its cards need is their own verdict."""
    found = Reading()
    for card, target, dialect in wired:
        whole = CardReader(known, card, dialect).read()
        as_filter = replace(card, name=given.name, place=given.place, query_place=given.place)
        reader = CardReader(known, as_filter, dialect)
        reader.refer(target, whole.shape, "target")
        datasets = whole.datasets | reader.reading.datasets
        found.fields |= reader.reading.fields
        found.datasets |= datasets if whole.shape.base.startswith("card ") else {}
        found.datasets |= {each.dataset: datasets[each.dataset] for each in reader.reading.fields.values()}
        found.doubt = found.doubt or reader.reading.doubt
    return found


def _nodes(chart: Chart, reading: Reading, dialect: str, context: Context) -> list[Node]:
    chart = replace(chart, fields=tuple(reading.fields), datasets=tuple(reading.datasets), doubt=reading.doubt)
    made = nodes_of(_TOOL, reading.datasets.values(), reading.fields.values(), [chart], context, dialect=dialect)
    if made or not reading.doubt:
        return made
    place, doubt = chart.place, reading.doubt
    context.notes.append(f"{place.file}: `{chart.name}` is not checked: {doubt.reason}; {doubt.remedy}")
    return [
        Node(id=f"{_TOOL}.{chart.type}.{chart.id}", name=chart.name, tool=_TOOL, type=chart.type, file=place.file,
             first_line=place.line, source_code=place.code, doubt=doubt)
    ]  # fmt: skip
