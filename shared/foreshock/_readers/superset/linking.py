"""The assets of all exports, joined by uuid."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from foreshock._estate import Doubt, Mention, Node
from foreshock._readers.dashboards import Chart, ColumnOf, Dataset, Field, FieldRef, Part, Place, nodes_of
from foreshock._readers.placeholders import bindable
from foreshock._readers.scanning.reader import Context, Found
from foreshock._readers.superset.assets import Consumer, Export, Source
from foreshock._readers.superset.controls import Need

_IDLE = Doubt("its time filter reads that column once a range is chosen", "give the chart another time column")
_UNSURE = Doubt("we cannot tell whether that setting is a column", "save the chart again and export it, or check it")
_NUMERIC = ("SUM", "AVG")
_VALUE_TAG = re.compile(r"\{\{-? *(?:filter_values|current_user\w*)\([^()\n]*\) *(?:\| *where_in *)?-?\}\}")
_TAG_OF_LITERAL = re.compile(r"""(\{\{-?\s*)["'(\[\d]""")


def linked_nodes(found: Sequence[Found[Export]], context: Context) -> list[Node]:
    linker = _Linker(found, context)
    charts = list(linker.charts())
    fields = linker.fields.values()
    return nodes_of("superset", linker.datasets.values(), fields, charts, context, knows_charts=bool(charts))


class _Linker:
    def __init__(self, found: Sequence[Found[Export]], context: Context) -> None:
        self._context = context
        exports = [each.facts for each in found]
        self._sources = {key: each for export in exports for key, each in export.sources.items()}
        self._charts = {key: each for export in exports for key, each in export.charts.items()}
        self._dashboards = {key: each for export in exports for key, each in export.dashboards.items()}
        dialects = {key: each for export in exports for key, each in export.dialects.items()}
        self.datasets: dict[str, Dataset] = {}
        self.fields: dict[str, Field] = {}
        for each in found:
            for key, source in each.facts.sources.items():
                if source is self._sources[key]:
                    self._define(key, source, dialects.get(source.database) or each.entry.dialect or context.dialect)

    def _define(self, key: str, source: Source, dialect: str) -> None:
        sql, doubt = _bindable(source.sql, dialect)
        self.datasets[key] = Dataset(
            id=key,
            name=source.name,
            place=source.place,
            table=() if sql else (*source.search_path, source.name),
            sql=(sql,) if sql else (),
            alias="virtual_table" if sql else "",
            dialect=dialect,
            search_path=source.search_path,
            doubt=doubt,
        )
        for kind, definitions in (("column", source.columns), ("metric", source.metrics)):
            for name, each in ((name, each) for name, each in definitions.items() if each.sql):
                field = self._expression(f"{key}.{kind}.{name}", name, key, each.sql, each.place)
                shown = "calculated column" if kind == "column" else kind
                # Superset gives every dataset this metric, and it reads no column.
                self.fields[field.id] = replace(field, kind=shown, is_listed=each.sql.lower() != "count(*)")

    def _expression(self, key: str, name: str, dataset: str, text: str, place: Place) -> Field:
        sql, doubt = _bindable(text, self.datasets[dataset].dialect)
        return Field(
            id=key, name=name, dataset=dataset, sql=(sql,), place=place, kind="custom SQL", is_listed=False, doubt=doubt
        )

    def charts(self) -> Iterator[Chart]:
        titles: dict[str, list[str]] = {}
        for dashboard in self._dashboards.values():
            for chart in dashboard.charts:
                titles.setdefault(chart, []).append(dashboard.title)
        for key, each in self._charts.items():
            yield from self._chart(key, each, "chart", titles.get(key, []))
        for key, dashboard in self._dashboards.items():
            for name, each in dashboard.filters.items():
                yield from self._chart(f"{key}.{name}", each, "filter", [dashboard.title])

    def _chart(self, key: str, given: Consumer, kind: str, dashboards: list[str]) -> Iterator[Chart]:
        if given.source not in self._sources:
            where = f"{given.place.file}: the dataset of the {kind} `{given.name}`"
            self._context.notes.append(f"{where} is not among the scanned files, so it is not checked")
            return
        fields, mentions = [], []
        for number, (need, place) in enumerate(given.needs):
            if field := self._field(f"{key}.{number}", given.source, need, place):
                fields.append(self.fields.setdefault(field.id, field))
            elif need.kind in ("idle", "maybe", "column"):
                names = self._names_behind(given.source, need.text)
                mentions.append(Mention(names, _IDLE if need.kind == "idle" else _UNSURE))
        # Custom SQL would be ambiguous beside a second table.
        if given.filtered and fields and isinstance(fields[0].sql[0], ColumnOf) and len(fields) == 1:
            fields += self._filtered_columns(key, given, fields[0])
        yield Chart(
            id=key,
            name=given.name,
            type=kind,
            place=given.place,
            fields=tuple(field.id for field in fields),
            datasets=(given.source,),
            dashboards=tuple(dashboards),
            mentions=tuple(mentions),
        )

    def _field(self, key: str, dataset: str, need: Need, place: Place) -> Field | None:
        source, text = self._sources[dataset], need.text
        if need.kind in ("metric", "either") and text in source.metrics:
            return self.fields.get(f"{dataset}.metric.{text}")
        is_column = text in source.columns or (need.kind == "column" and not source.columns)
        if need.kind in ("idle", "maybe") or not is_column:
            name = " ".join(text.split())[:40]
            return self._expression(key, name, dataset, text, place) if need.kind == "sql" else None
        calculated = self.fields.get(f"{dataset}.column.{text}")
        if calculated and need.aggregate not in _NUMERIC:
            return calculated
        value: Part = FieldRef(calculated.id) if calculated else ColumnOf(dataset, text)
        sql = (f"{need.aggregate}(", value, ")") if need.aggregate in _NUMERIC else (value,)
        return Field(id=key, name=need.control, dataset=dataset, sql=sql, place=place, kind="control", is_listed=False)

    def _names_behind(self, dataset: str, name: str) -> tuple[str, ...]:
        source = self._sources[dataset]
        defined = source.columns.get(name) or source.metrics.get(name)
        return tuple(re.findall(r"\w+", defined.sql.lower())) if defined and defined.sql else (name.lower(),)

    def _filtered_columns(self, key: str, given: Consumer, own: Field) -> Iterator[Field]:
        """A filter applies to each chart in its scope whose table has a column of that name."""
        name = given.needs[0][0].text
        for other in dict.fromkeys(self._charts[each].source for each in given.filtered if each in self._charts):
            source = self._sources.get(other)
            column = source.columns.get(name) if source and not source.sql and other != given.source else None
            if column and not column.sql:
                field = replace(own, id=f"{key}.{other}", dataset=other, sql=(ColumnOf(other, name),))
                yield self.fields.setdefault(field.id, field)


def _bindable(text: str, dialect: str) -> tuple[str, Doubt | None]:
    """Superset's idiom for a list of values is a tag that starts with a string."""
    text = _VALUE_TAG.sub(lambda tag: "(null)".ljust(len(tag[0])), text)
    return bindable(_TAG_OF_LITERAL.sub(r"\1x", text), dialect)
