"""One YAML file of an export, as facts. Files refer to each other by uuid."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import msgspec

from foreshock._estate.facts import Fact
from foreshock._readers.credentials import without_credentials
from foreshock._readers.dashboards import Place
from foreshock._readers.dashboards.places import Places, entries, mapping, text_of
from foreshock._readers.marked_yaml import load_marked
from foreshock._readers.superset.controls import Need, chart_needs, embedded, filter_needs
from foreshock.errors import ForeshockError

_DIALECTS = {
    "postgresql": "postgres", "awsathena": "athena", "mssql": "tsql", "clickhousedb": "clickhouse", "mariadb": "mysql",
}  # fmt: skip


class Definition(Fact, frozen=True):
    sql: str
    """Empty for a column of the table itself."""
    place: Place


class Source(Fact, frozen=True, kw_only=True):
    """What Superset calls a dataset."""

    name: str
    place: Place
    database: str
    search_path: tuple[str, ...]
    sql: str
    columns: dict[str, Definition]
    metrics: dict[str, Definition]


class Consumer(Fact, frozen=True, kw_only=True):
    """A chart, or a dashboard's filter."""

    name: str
    place: Place
    source: str
    needs: tuple[tuple[Need, Place], ...]
    filtered: tuple[str, ...] = ()
    """The charts that a filter applies to."""


class Dashboard(Fact, frozen=True):
    title: str
    charts: tuple[str, ...]
    filters: dict[str, Consumer]


class Export(msgspec.Struct):
    dialects: dict[str, str] = {}
    sources: dict[str, Source] = {}
    charts: dict[str, Consumer] = {}
    dashboards: dict[str, Dashboard] = {}
    unread: list[str] = []


def read_asset(text: str, file: str, export: Export) -> None:
    asset = mapping(load_marked(text))
    key, places = text_of(asset.get("uuid")), Places(file, text)
    # Only dashboards need a chart's uuid. Superset writes it above `dataset_uuid`, so such a file is not cut short.
    key = key or (file if "slice_name" in asset and asset.get("dataset_uuid") else "")
    if not key:
        raise ForeshockError("it has no `uuid`, so it is cut short or is no Superset export")
    if "slice_name" in asset:
        export.charts[key] = _chart(asset, places)
    elif asset.get("table_name"):
        export.sources[key] = _source(asset, places)
    elif "dashboard_title" in asset:
        export.dashboards[key] = _dashboard(asset, places)
    elif "sqlalchemy_uri" in asset:
        scheme, found, _ = text_of(asset["sqlalchemy_uri"]).lower().partition("://")
        engine = scheme.partition("+")[0] if found and scheme.partition("+")[0].isalnum() else ""
        export.dialects[key] = _DIALECTS.get(engine, engine)
    else:
        raise ForeshockError("it has none of `slice_name`, `table_name`, `dashboard_title` and `sqlalchemy_uri`")


def _source(asset: dict[str, Any], places: Places) -> Source:
    def defined(section: str, name: str) -> dict[str, Definition]:
        return {
            text_of(each.get(name)): Definition(sql, places.of(each, "expression") if sql else Place())
            for each in entries(asset.get(section))
            for sql in [without_credentials(text_of(each.get("expression")))]
        }

    sql = without_credentials(text_of(asset.get("sql")))
    return Source(
        name=text_of(asset["table_name"]),
        place=places.of(asset, "sql" if sql else "table_name"),
        database=text_of(asset.get("database_uuid")),
        search_path=tuple(filter(None, (text_of(asset.get(key)) for key in ("catalog", "schema")))),
        sql=sql,
        columns=defined("columns", "column_name"),
        metrics=defined("metrics", "metric_name"),
    )


def _chart(asset: dict[str, Any], places: Places) -> Consumer:
    if "dataset_uuid" not in asset:
        raise ForeshockError("its chart has no `dataset_uuid`")
    params, queries = embedded(asset, "params"), entries(embedded(asset, "query_context").get("queries"))

    def place(need: Need) -> Place:
        named = (places.naming(need.text, params, need.control), places.naming(need.text, asset, "params"))
        return (
            named[0] or named[1] or places.naming(need.text, asset, "query_context") or places.of(asset, "slice_name")
        )

    return Consumer(
        name=text_of(asset["slice_name"]),
        place=places.of(asset, "slice_name"),
        source=text_of(asset["dataset_uuid"]),
        needs=_placed(chart_needs(text_of(asset.get("viz_type")), params, queries), place),
    )


def _placed(needs: list[Need], place: Callable[[Need], Place]) -> tuple[tuple[Need, Place], ...]:
    first = {(need.kind, need.text, need.aggregate): need for need in reversed(needs)}
    return tuple((need, place(need)) for need in reversed(first.values()))


def _dashboard(asset: dict[str, Any], places: Places) -> Dashboard:
    tiles = [each for each in entries(list(embedded(asset, "position").values())) if each.get("type") == "CHART"]
    filters = {}
    for number, each in enumerate(entries(embedded(asset, "metadata").get("native_filter_configuration"))):
        for target in (target for target in entries(each.get("targets"))[:1] if _is_of_column(target)):
            filters[text_of(each.get("id")) or str(number)] = _filter(each, target, tiles, places)
    return Dashboard(text_of(asset["dashboard_title"]), tuple(map(_chart_of, tiles)), filters)


def _is_of_column(target: dict[str, Any]) -> bool:
    """A filter of the time range or grain has none."""
    return bool(target.get("datasetUuid") and mapping(target.get("column")).get("name"))


def _chart_of(tile: dict[str, Any]) -> str:
    return text_of(mapping(tile.get("meta")).get("uuid"))


def _filter(given: dict[str, Any], target: dict[str, Any], tiles: list[dict[str, Any]], places: Places) -> Consumer:
    scope, home = mapping(given.get("scope")), places.of(given, "name")
    roots, excluded = _listed(scope.get("rootPath")) or ["ROOT_ID"], _listed(scope.get("excluded"))
    within = (tile for tile in tiles if any(root in ["ROOT_ID", *_listed(tile.get("parents"))] for root in roots))
    return Consumer(
        name=text_of(given.get("name")),
        place=home,
        source=text_of(target["datasetUuid"]),
        needs=_placed(filter_needs(given, target), lambda need: places.naming(need.text, given, need.control) or home),
        filtered=tuple(_chart_of(tile) for tile in within if mapping(tile.get("meta")).get("chartId") not in excluded),
    )


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
