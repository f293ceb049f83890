"""Cards, dashboards and metadata, as facts. YAML refers to them by entity id or path, and the API by number."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from foreshock._estate.facts import Fact
from foreshock._readers.credentials import without_credentials
from foreshock._readers.dashboards import Place
from foreshock._readers.dashboards.places import Places, entries, mapping, text_of
from foreshock._readers.marked_yaml import load_marked, mappings
from foreshock._readers.scanning.files import File
from foreshock.errors import ForeshockError

_NAME = re.compile(r'"name"\s*:\s*("(?:[^"\\]|\\.)*")')
_OF_FIELD = re.compile(r"^serdes/meta:\n(?:[- ] .*\n)*?[- ] model: Field$", re.MULTILINE)
_FOREIGN_KEY = re.compile(r"^fk_target_field_id:(?! null)", re.MULTILINE)
_EXPORTED = {"created_at", "creator_id"}
"""Metabase writes these above a card's query. A card without them was written by hand, not cut short."""
_DEFINED = {"Segment": "segment", "Measure": "measure", "Metric": "metric", "LegacyMetric": "metric"}


class Card(Fact, frozen=True, kw_only=True):
    id: str
    name: str
    place: Place
    query_place: Place
    database: str
    stages: list[dict[str, Any]]
    """As in MBQL 5, though their clauses may be of either version."""
    outputs: tuple[str, ...]
    is_archived: bool


class Filter(Fact, frozen=True):
    name: str
    place: Place
    targets: list[tuple[str, Any]]
    """Pairs of a card and what the filter is wired to in it."""


class Dashboard(Fact, frozen=True):
    name: str
    cards: tuple[str, ...]
    filters: dict[str, Filter]


class Export(msgspec.Struct):
    cards: dict[str, Card] = {}
    """By entity id, and by number."""
    dashboards: dict[str, Dashboard] = {}
    snippets: dict[str, str] = {}
    definitions: dict[str, Any] = {}
    """By "segment ID", "measure ID" or "metric ID"."""
    engines: dict[str, str] = {}
    tables: dict[str, tuple[str, str]] = {}
    fields: dict[str, tuple[str, str]] = {}
    """A field's table, by number, and its name."""
    targets: dict[str, Any] = {}
    """What each foreign key points to."""


def stages_of(query: Any) -> list[dict[str, Any]]:
    """From the innermost, for a whole query, a join or a definition."""
    query = mapping(query)
    if "stages" in query:
        return entries(query["stages"])
    if isinstance(native := query.get("native"), dict):
        return [{**native, "native": native.get("query") or ""}]
    if isinstance(query.get("query"), dict):
        return stages_of(query["query"])
    inner = stages_of(query["source-query"]) if "source-query" in query else []
    return [*inner, {key: value for key, value in query.items() if key not in ("source-query", "source-metadata")}]


def read_yaml(file: File) -> Export:
    text = file.text()
    if _OF_FIELD.search(text) and not _FOREIGN_KEY.search(text):
        return Export()  # Most files of an export are such, and tell us nothing.
    entity, export, places = mapping(load_marked(text)), Export(), Places(file.name, text)
    model = text_of(mapping((entries(entity.get("serdes/meta")) or [{}])[-1]).get("model"))
    if not model and _is_card_by_hand(entity):
        model = "Card"
    if not model:
        raise ForeshockError("it has no `serdes/meta`, so it is cut short or is no Metabase export")
    if model == "Card":
        _add_card(export, entity, places.of(entity, "name"), places.of(entity, "dataset_query"))
    elif model == "Dashboard":
        _add_dashboard(export, entity, places.of(entity, "name"), places)
    elif model == "Field":
        path = [*(entity.get("table_id") or ()), entity.get("name")]
        export.targets |= {str(path): entity["fk_target_field_id"]} if entity.get("fk_target_field_id") else {}
    else:
        _add_other(export, entity, _DEFINED.get(model, ""))
    return export


def _is_card_by_hand(entity: dict[str, Any]) -> bool:
    first = next(iter(stages_of(entity.get("dataset_query"))), {})
    has_source = any(first.get(key) for key in ("native", "source-table", "source-card"))
    return has_source and bool(entity.get("name")) and not entity.keys() & _EXPORTED


def read_json(file: File) -> Export:
    export, lines = Export(), _name_lines(file.text())
    try:
        for entity in mappings(file.json()):
            name = text_of(entity.get("name"))
            place = Place(file.name, lines.get(name, 1), name)
            if entity.get("dataset_query") and name:
                _add_card(export, entity, place, Place(file.name, place.line))
            elif "dashcards" in entity or "ordered_cards" in entity:
                _add_dashboard(export, entity, place, None)
            else:
                _add_other(export, entity, _kind_of(entity.get("definition")))
    except RecursionError:
        raise ForeshockError("it is nested too deeply") from None
    return export


def _name_lines(text: str) -> dict[str, int]:
    lines: dict[str, int] = {}
    line, at = 1, 0
    for found in _NAME.finditer(text):
        line, at = line + text.count("\n", at, found.start()), found.start()
        try:
            lines.setdefault(json.loads(found[1]), line)
        except ValueError:
            continue
    return lines


def _kind_of(definition: Any) -> str:
    if not isinstance(definition, dict):
        return ""
    is_aggregate = any("aggregation" in stage for stage in stages_of(definition))
    return "segment" if not is_aggregate else "measure" if "stages" in definition else "metric"


def _keys(entity: dict[str, Any]) -> list[str]:
    return [key for key in (text_of(entity.get("entity_id")), text_of(entity.get("id"))) if key]


def _add_card(export: Export, entity: dict[str, Any], place: Place, query_place: Place) -> None:
    if "dataset_query" not in entity:
        raise ForeshockError("its card has no `dataset_query`")
    query, columns = mapping(entity["dataset_query"]), entries(entity.get("result_metadata"))
    stages = [
        {**stage, "native": without_credentials(text_of(stage["native"]))} if "native" in stage else stage
        for stage in stages_of(query)
    ]
    keys = _keys(entity) or [text_of(entity.get("name"))]
    card = Card(
        id=keys[0],
        name=text_of(entity.get("name")) or keys[0],
        place=place,
        query_place=query_place,
        database=text_of(query.get("database") or entity.get("database_id")),
        stages=stages,
        outputs=tuple(text_of(each.get("lib/desired-column-alias") or each.get("name")) for each in columns),
        is_archived=entity.get("archived") is True,
    )
    export.cards |= dict.fromkeys(keys, card)
    export.targets |= {str(each.get("id")): to for each in columns if (to := each.get("fk_target_field_id"))}


def _add_dashboard(export: Export, entity: dict[str, Any], place: Place, places: Places | None) -> None:
    if entity.get("archived") is True:
        return
    tiles = entries(entity.get("dashcards") or entity.get("ordered_cards"))
    wires = [(tile, wire) for tile in tiles for wire in entries(tile.get("parameter_mappings"))]
    filters = {
        text_of(each.get("id")): Filter(
            text_of(each.get("name")),
            places.of(each, "name") if places else place,
            [
                (text_of(wire.get("card_id") or tile.get("card_id")), wire.get("target"))
                for tile, wire in wires
                if wire.get("parameter_id") == each.get("id")
            ],
        )
        for each in entries(entity.get("parameters"))
    }
    name = text_of(entity.get("name"))
    export.dashboards[(*_keys(entity), name)[0]] = Dashboard(name, tuple(_cards_on(tiles)), filters)


def _cards_on(tiles: list[dict[str, Any]]) -> Iterator[str]:
    for tile in tiles:
        yield text_of(tile.get("card_id"))
        yield from (text_of(each.get("card_id") or each.get("id")) for each in entries(tile.get("series")))


def _add_other(export: Export, entity: dict[str, Any], defines: str) -> None:
    """Of a database we keep only its engine: its `details` hold its password."""
    key, name = text_of(entity.get("id")), text_of(entity.get("name"))
    if defines:
        export.definitions |= {f"{defines} {each}": entity.get("definition") for each in _keys(entity)}
    elif "engine" in entity and name:
        export.engines[key or name] = text_of(entity["engine"])
    elif isinstance(entity.get("content"), str) and name:
        export.snippets[name] = without_credentials(entity["content"])
    elif key and name and "table_id" in entity:
        path = entity.get("nfc_path")
        export.fields[key] = text_of(entity["table_id"]), text_of(path[0]) if isinstance(path, list) and path else name
        export.targets |= {key: entity["fk_target_field_id"]} if entity.get("fk_target_field_id") else {}
    elif key.isdecimal() and name and "schema" in entity:
        export.tables[key] = text_of(entity["schema"]), name
        export.fields |= {text_of(e.get("id")): (key, text_of(e.get("name"))) for e in entries(entity.get("fields"))}
