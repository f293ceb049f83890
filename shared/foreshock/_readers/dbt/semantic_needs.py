"""Which entities, dimensions and measures MetricFlow needs to answer for a metric or a saved query."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from foreshock._readers.dbt import jinja
from foreshock._readers.dbt.artifacts import Semantic

_SECTIONS = ("entities", "dimensions", "measures")
_METRIC_TIME = "metric_time"


class Element(NamedTuple):
    model: str
    """The id of its semantic model."""
    section: str
    name: str
    expr: str
    agg: str = ""
    metric: str = ""
    """The id of the metric that defines it, as simple metrics do in the newer spec."""


class _Home(NamedTuple):
    """Where a measure is aggregated, and so where the links to dimensions start."""

    model: str
    time: str


def field(value: Any, *path: str) -> Any:
    """A manifest on disk has dicts and strings where one in memory has objects and enums."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else getattr(value, key, None)
    return getattr(value, "value", value)


def _name(value: Any) -> str:
    return str((value if isinstance(value, str) else field(value, "name")) or "").lower()


class Layer:
    """A project's semantic models and metrics, by name."""

    def __init__(self, models: Mapping[str, Semantic], metrics: Mapping[str, Semantic]) -> None:
        self.models = models
        self.metrics = {metric.name.lower(): (key, metric) for key, metric in metrics.items()}
        self.parts = {
            (key, section, _name(part)): part
            for key, model in models.items()
            for section in _SECTIONS
            for part in getattr(model, section) or ()
        }
        self.measured_in = {name: key for key, section, name in self.parts if section == "measures"}
        self.keyed_by: dict[str, list[str]] = {}
        """By entity, the models that a join on it can lead to."""
        for (key, section, name), part in self.parts.items():
            if section == "entities" and field(part, "type") != "foreign":
                self.keyed_by.setdefault(name, []).append(key)
        for key, model in models.items():
            if model.primary_entity:
                self.keyed_by.setdefault(_name(model.primary_entity), []).append(key)

    def element(self, model: str, section: str, name: str) -> Element | None:
        if (part := self.parts.get((model, section, name))) is None:
            return None
        expr = field(part, "expr")
        written = field(part, "name") if expr is None else expr
        return Element(model, section, name, str(written), str(field(part, "agg") or ""))

    def elements(self, model: str) -> list[Element]:
        named = ((section, _name(part)) for section in _SECTIONS for part in getattr(self.models[model], section) or ())
        return [found for section, name in named if (found := self.element(model, section, name))]

    def linked(self, model: str, path: Sequence[str], section: str) -> list[Element]:
        """What `entity__entity__name` takes from `model`, with the keys of its joins. Empty if it leads nowhere."""
        link, *rest = path
        if not rest:
            return [found] if (found := self.element(model, section, link)) else []
        if len(rest) == 1 and model in self.keyed_by.get(link, ()) and (local := self.linked(model, rest, section)):
            return local
        near = self.element(model, "entities", link)
        for other in self.keyed_by.get(link, ()):
            far = self.element(other, "entities", link)
            if near and far and other != model and (beyond := self.linked(other, rest, section)):
                return [near, far, *self._validity(other), *beyond]
        return []

    def _validity(self, model: str) -> Iterator[Element]:
        for part in self.models[model].dimensions or ():
            if field(part, "type_params", "validity_params"):
                yield from self.linked(model, [_name(part)], "dimensions")


class Needs:
    def __init__(self, layer: Layer) -> None:
        self._layer = layer
        self._under_way: set[str] = set()
        self.elements: dict[Element, None] = {}
        self.unknown: list[str] = []
        """Names that lead to nothing."""

    def of_saved_query(self, params: Any) -> None:
        homes = [home for name in field(params, "metrics") or () for home in self.of_metric(_name(name), timed=False)]
        for text in field(params, "group_by") or ():
            self._reference(str(text), homes)
        self._filter(field(params, "where"), homes)

    def of_metric(self, name: str, *, timed: bool) -> list[_Home]:
        """`timed`: it is asked for over time."""
        if name not in self._layer.metrics or name in self._under_way:
            self.unknown.append(name)
            return []
        key, metric = self._layer.metrics[name]
        self._under_way.add(name)
        params = metric.type_params
        conversion, cumulative = field(params, "conversion_type_params"), field(params, "cumulative_type_params")
        windows = (field(each, window) for each in (params, cumulative) for window in ("window", "grain_to_date"))
        timed = timed or bool(conversion) or any(windows)
        base, converted = (self._inputs(key, side, timed) for side in _sides(params))
        self._filter(metric.filter, base)
        if conversion:
            self._conversion(conversion, base, converted)
        self._under_way.discard(name)
        if not base and not self.unknown:
            self.unknown.append(name)
        return base

    def _inputs(self, key: str, inputs: Sequence[tuple[str, Any]], timed: bool) -> list[_Home]:
        homes = []
        for kind, given in (each for each in inputs if each[1]):
            if kind == "metric":
                offset = field(given, "offset_window") or field(given, "offset_to_grain")
                found = self.of_metric(_name(given), timed=timed or bool(offset))
            elif kind == "measure":
                found = self._measure(_name(given), timed or bool(field(given, "join_to_timespine")))
            else:
                found = self._own_aggregation(key, given, timed)
            self._filter(field(given, "filter"), found)
            homes += found
        return homes

    def _measure(self, name: str, timed: bool) -> list[_Home]:
        model = self._layer.measured_in.get(name, "")
        self._take(model, [name], "measures")
        return [self._aggregated(model, self._layer.parts[model, "measures", name], timed)] if model else []

    def _own_aggregation(self, key: str, params: Any, timed: bool) -> list[_Home]:
        how, name = field(params, "metric_aggregation_params"), key.rpartition(".")[2]
        wanted = _name(field(how, "semantic_model"))
        model = next((each for each, found in self._layer.models.items() if found.name.lower() == wanted), "")
        if not model:
            self.unknown.append(wanted)
            return []
        expr = field(params, "expr") or field(how, "expr") or name
        self.elements[Element(model, "metrics", name, str(expr), str(field(how, "agg") or ""), key)] = None
        return [self._aggregated(model, how, timed)]

    def _aggregated(self, model: str, how: Any, timed: bool) -> _Home:
        time = field(how, "agg_time_dimension") or field(self._layer.models[model].defaults, "agg_time_dimension")
        if timed and time:
            self._take(model, [_name(time)], "dimensions")
        if window := field(how, "non_additive_dimension"):
            self._take(model, [_name(window)], "dimensions")
            for entity in field(window, "window_groupings") or ():
                self._take(model, [_name(entity)], "entities")
        return _Home(model, _name(time))

    def _conversion(self, params: Any, base: list[_Home], converted: list[_Home]) -> None:
        for homes, side in ((base, "base_property"), (converted, "conversion_property")):
            names = [field(each, side) for each in field(params, "constant_properties") or ()]
            for home in homes:
                for name in (field(params, "entity"), *names):
                    self._take(home.model, _name(name).split("__"), "entities", "dimensions")

    def _filter(self, given: Any, homes: list[_Home]) -> None:
        clauses = field(given, "where_filters") or (given if isinstance(given, list) else [given])
        for clause in filter(None, clauses):
            tags = jinja.tags(str(field(clause, "where_sql_template") or clause))
            for tag in (each for each in tags if each[1] == "{"):
                self._reference(jinja.piece_of(tag)[1], homes)

    def _reference(self, text: str, homes: list[_Home]) -> None:
        """`Dimension('customer__region')`, with any `.grain(...)` after it, or only such a name."""
        head, bracket, _ = text.strip().partition(")")
        call = jinja.literal_call(head + bracket) if bracket else jinja.Call("Dimension", [head], {})
        named = call and (call.args or [value for key, value in call.kwargs.items() if str(key).endswith("name")])
        if not (call and named):
            self.unknown.append(text.strip())
        elif call.name == "Metric":
            inner = self.of_metric(_name(named[0]), timed=False)
            for group in call.kwargs.get("group_by") or next(iter(call.args[1:]), ()):
                self._along(_name(group).split("__"), [*homes, *inner])
        else:
            links = call.kwargs.get("entity_path") or next((arg for arg in call.args if isinstance(arg, list)), ())
            self._along([*map(_name, links), *_name(named[0]).split("__")], homes)

    def _along(self, path: list[str], homes: list[_Home]) -> None:
        for home in homes:
            self._take(home.model, [home.time] if path[0] == _METRIC_TIME else path, "dimensions", "entities")

    def _take(self, model: str, path: list[str], *sections: str) -> None:
        ways = [(path, section) for section in sections]
        ways += [(path[:-1], "dimensions")] if len(path) > 2 else []  # The last part may be a grain.
        found = next(filter(None, (self._layer.linked(model, *way) for way in ways)), [])
        self.elements.update(dict.fromkeys(found))
        self.unknown += [] if found else ["__".join(path)]


def _sides(params: Any) -> tuple[list[tuple[str, Any]], list[tuple[str, Any]]]:
    """A metric's inputs by kind: those that its filter applies to, and the conversion events of a conversion."""
    conversion = field(params, "conversion_type_params")
    base, converted = (
        [(kind, field(conversion, f"{side}_{kind}")) for kind in ("measure", "metric")]
        for side in ("base", "conversion")
    )
    metrics = [
        field(params, "numerator"),
        field(params, "denominator"),
        field(params, "cumulative_type_params", "metric"),
        *(field(params, "metrics") or ()),
    ]
    own = ("own", params) if field(params, "metric_aggregation_params") else ("measure", field(params, "measure"))
    return [*base, own, *(("metric", each) for each in metrics)], converted
