"""What a chart's controls name. Each type of chart has its own, but they hold the same few kinds of value."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, Literal

from foreshock._estate.facts import Fact
from foreshock._readers.credentials import without_credentials
from foreshock._readers.dashboards.places import entries, mapping, text_of
from foreshock.errors import ForeshockError

Kind = Literal["column", "metric", "either", "sql", "idle", "maybe"]
"""`idle`: a time column with no range yet. `maybe`: text in a control that we do not know."""

_COLUMNS = re.compile(
    r"(?:groupby|columns|all_columns|column|entity|series|source|target|x_axis|dimension|id|parent|name|js_columns"
    r"|line_column|geojson|series_columns|(?:source|target)_category|start_time|end_time|y_axis|tooltip_columns"
    r"|mapbox_label|point_radius|groupbyRows|groupbyColumns)(?:_[bxy])?"
)
_METRICS = re.compile(r"(?:\w+_)?metrics?(?:_[b2])?|x|y|size")
_SPATIAL = ("lonCol", "latCol", "lonlatCol", "geohashCol")
_ONLY_RAW, _ONLY_AGGREGATE = ("all_columns", "order_by_cols"), ("groupby", "metrics", "percent_metrics")
_OVER_TIME = re.compile(r"echarts_(?:timeseries|area).*|mixed_timeseries|big_number|line|area|bar|compare|cal_heatmap"
                        r"|time_table|time_pivot|horizon|rose|dual_line|paired_ttest")  # fmt: skip
_BUILT_IN = re.compile(
    r"deck_.*|big_number_total|pop_kpi|.*table|handlebars|mapbox|(?:world|country)_map|para|partition|chord|bullet"
    r"|word_cloud|dist_bar|filter_box|pie|funnel|radar|waterfall|box_plot|(?:gauge|graph|tree|gantt)_chart"
    r"|(?:pivot_table|treemap|sunburst|heatmap|histogram|sankey|bubble)(?:_v2)?"
)
_NO_RANGE = ("", "No filter")


class Need(Fact, frozen=True, array_like=True):
    kind: Kind
    text: str
    control: str
    aggregate: str = ""


def embedded(asset: dict[str, Any], key: str) -> dict[str, Any]:
    """A mapping, which some versions write as a string of JSON."""
    value = asset.get(key)
    try:
        return mapping(json.loads(value) if isinstance(value, str) and value.strip() else value)
    except (ValueError, RecursionError) as error:
        raise ForeshockError(f"its `{key}` is not valid JSON: {error}") from None


def chart_needs(viz_type: str, params: dict[str, Any], queries: list[dict[str, Any]]) -> list[Need]:
    """Dashboards draw a chart from its `params`, and reports from its saved `queries`."""
    over_time = bool(_OVER_TIME.fullmatch(viz_type))
    is_known = over_time or bool(queries or _BUILT_IN.fullmatch(viz_type))
    # A table keeps the controls of the mode that it is not in.
    mode = text_of(params.get("query_mode"))
    unused = {"raw": (*_ONLY_AGGREGATE, "timeseries_limit_metric"), "aggregate": _ONLY_RAW}.get(mode, ())
    needs = [
        need for key, value in params.items() if key not in unused for need in _control(key, value, is_known=is_known)
    ]
    has_axis = (over_time and not params.get("x_axis")) or bool(params.get("include_time"))
    needs += _time_column(params, "granularity_sqla", has_axis)
    for query in queries:
        needs += (need for key, value in query.items() for need in _control(key, value, is_known=True))
        needs += _time_column(query, "granularity", has_axis)
    return needs


def filter_needs(given: dict[str, Any], target: dict[str, Any]) -> list[Need]:
    return [
        *_values("column", mapping(target.get("column")).get("name"), "targets"),
        *(need for key in ("adhoc_filters", "sortMetric") for need in _values("metric", given.get(key), key)),
        *_time_column(given, "granularity_sqla", has_axis=False),
    ]


def _time_column(settings: dict[str, Any], key: str, has_axis: bool) -> Iterator[Need]:
    is_read = has_axis or text_of(settings.get("time_range")) not in _NO_RANGE
    return _values("column" if is_read else "idle", settings.get(key), key)


def _control(key: str, value: Any, *, is_known: bool) -> Iterator[Need]:
    if _COLUMNS.fullmatch(key):
        yield from _values("column", value, key)
    elif _METRICS.fullmatch(key):
        yield from _values("metric", value, key)
    elif key in ("orderby", "order_by_cols"):
        for each in value if isinstance(value, list) else [value]:
            yield from _values("either", _sorted_by(each), key)
    elif key in ("where", "having"):
        yield from _values("sql", value, key)
    elif key == "extras":
        yield from (need for clause in ("where", "having") for need in _values("sql", mapping(value).get(clause), key))
    elif key == "column_collection":
        return  # Only how a time table lays out its metrics.
    elif key != "granularity_sqla":
        yield from _values(None if is_known or key == "viz_type" else "maybe", value, key)


def _sorted_by(entry: Any) -> Any:
    """`[what, ascending]`, which a raw table keeps as a string of JSON."""
    try:
        entry = json.loads(entry) if isinstance(entry, str) and entry.startswith("[") else entry
    except ValueError:
        return entry
    return entry[0] if isinstance(entry, list) and entry else entry


def _values(kind: Kind | None, value: Any, key: str) -> Iterator[Need]:
    """`kind` is what plain text means here. Ad hoc values say what they are, in any control."""
    if isinstance(value, list):
        yield from (need for each in value for need in _values(kind, each, key))
    elif isinstance(value, dict):
        yield from _ad_hoc(value, key)
    elif kind and not isinstance(value, bool) and (text := text_of(value)):
        yield Need(kind, without_credentials(text), key)


def _ad_hoc(value: dict[str, Any], key: str) -> Iterator[Need]:
    if value.get("expressionType") != "SIMPLE" and value.get("sqlExpression"):
        yield from _values("sql", value["sqlExpression"], key)
    elif "subject" in value or "col" in value:
        operator, operand = value.get("operator") or value.get("op"), value.get("comparator") or value.get("val")
        is_idle = operator == "TEMPORAL_RANGE" and text_of(operand) in _NO_RANGE
        kind: Kind = "idle" if is_idle else "either" if value.get("clause") == "HAVING" else "column"
        yield from _values(kind, value.get("subject") or value.get("col"), key)
    elif name := text_of((mapping(value.get("column")) or value).get("column_name")):
        yield Need("column", name, key, text_of(value.get("aggregate")))
    elif value.get("type") == "metric":
        yield from _values("metric", value.get("value"), key)
    else:
        used = {"latlong": _SPATIAL[:2], "delimited": _SPATIAL[2:3], "geohash": _SPATIAL[3:]}
        for part in used.get(text_of(value.get("type")), ()):
            yield from _values("column", value.get(part), key)
        for inner in entries([value.get("column"), value.get("metric")]):
            yield from _ad_hoc(inner, key)
