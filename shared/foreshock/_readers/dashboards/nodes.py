"""One node for each chart, and one for each field that no chart uses."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from foreshock._estate import Doubt, Mention, Node, table_name
from foreshock._readers.dashboards.model import Alias, Chart, Dataset, Field, Place, call
from foreshock._readers.dashboards.query import QueryWriter
from foreshock._readers.scanning.reader import Context

_MOST_REPEATED = 30_000
"""Characters of a dataset's SQL, over all the nodes of its unshown fields. Beyond that, they share one node."""
_MOST_DASHBOARDS = 3
_UNSHOWN = " (shown on no chart)"


def nodes_of(
    tool: str,
    datasets: Iterable[Dataset],
    fields: Iterable[Field],
    charts: Iterable[Chart],
    context: Context,
    *,
    dialect: str = "",
    knows_charts: bool = True,
) -> list[Node]:
    """`dialect` is for datasets that state none. Without `knows_charts`, any field may be on a chart, and blocks."""
    maker = _Maker(tool, datasets, fields, context, dialect or context.dialect)
    made = [maker.node(chart) for chart in charts]
    for unshown in (maker.unshown_fields, maker.unread_datasets):
        for each in list(unshown()):
            made.append(maker.node(each, _UNSHOWN if knows_charts and not maker.may_be_shown(each) else ""))
    return [node for node in made if node]


class _Maker:
    def __init__(
        self, tool: str, datasets: Iterable[Dataset], fields: Iterable[Field], context: Context, dialect: str
    ) -> None:
        self._tool, self._scopes, self._dialect = tool, context.scopes, dialect
        self._datasets = {each.id: each for each in datasets}
        self._fields = {each.id: each for each in fields}
        self._used_fields: set[str] = set()
        self._used_datasets: set[str] = set()

    def node(self, chart: Chart, remark: str = "") -> Node | None:
        dialect = self._dialect
        writer = QueryWriter(self._datasets, self._fields, dialect)
        query = writer.write(chart.fields, chart.datasets, remark, chart.shown_whole)
        self._used_fields.update(writer.fields)
        self._used_datasets.update(writer.datasets)
        if query is None:
            return None
        datasets = sorted(writer.datasets.values(), key=lambda each: not each.sql)
        if (stated := next((each.dialect for each in datasets if each.dialect), dialect)) != dialect:
            dialect, writer = stated, QueryWriter(self._datasets, self._fields, stated)
            query = writer.write(chart.fields, chart.datasets, remark, chart.shown_whole) or query
        if self._scopes.get(query.sql, dialect).error:
            writer = QueryWriter(self._datasets, self._fields, dialect, lambda each: self._readable(each, dialect))
            query = writer.write(chart.fields, chart.datasets, remark, chart.shown_whole) or query
        parts: list[Chart | Dataset | Field] = [chart, *datasets, *writer.fields.values()]
        mentions = dict.fromkeys(mention for part in parts for mention in part.mentions)
        return Node(
            id=f"{self._tool}.{chart.type}.{chart.id}",
            name=_name(chart),
            tool=self._tool,
            type=chart.type,
            file=chart.place.file,
            first_line=chart.place.line,
            source_code=chart.place.code or chart.name,
            owner=chart.owner or next((each.owner for each in datasets if each.owner), None),
            attributes={"dashboards": ", ".join(chart.dashboards)} if chart.dashboards else {},
            is_advisory=bool(remark),
            dialect=dialect,
            search_path=table_name(*next((each.search_path for each in datasets if each.search_path), ())),
            queries=(query,),
            doubt=next((part.doubt for part in parts if part.doubt), None),
            # With places, a mention does not count a column that is only added.
            mentions=tuple(replace(each, at=(0,) * len(each.names)) for each in mentions),
        )

    def may_be_shown(self, chart: Chart) -> bool:
        keys = (*chart.datasets, *(self._fields[key].dataset for key in chart.fields))
        return any(self._datasets[key].has_unseen_charts for key in keys if key in self._datasets)

    def _readable(self, field: Field, dialect: str) -> Field:
        """So that one field that does not parse casts no doubt on the columns that it does not name."""
        text = "".join(part if isinstance(part, str) else "x" for part in field.sql)
        if not field.sql or not self._scopes.get(f"select ({text}\n) as x", dialect).error:
            return field
        written = " ".join(part for part in field.sql if isinstance(part, str)).lower()
        quoted = re.findall(r'["`\[]([^"`\]\n]+)["`\]]', written)
        names = tuple(dict.fromkeys((*re.findall(r"[^\W\d][\w$]*", written), *quoted)))
        doubt = Doubt(f"the SQL of the {field.kind} `{field.name}` cannot be parsed", f"check it in {field.place.file}")
        sql = call(part for part in field.sql if not isinstance(part, str | Alias))
        return replace(field, sql=sql, mentions=(*field.mentions, Mention(names, doubt)))

    def unshown_fields(self) -> Iterator[Chart]:
        by_dataset: dict[str, list[Field]] = {}
        for field in self._fields.values():
            if field.is_listed and field.id not in self._used_fields:
                by_dataset.setdefault(field.dataset, []).append(field)
        for key, fields in by_dataset.items():
            dataset = self._datasets.get(key)
            alone = QueryWriter(self._datasets, self._fields, self._dialect).write((), (key,))
            size = len(alone.sql) if alone and alone.sql.startswith("with") else 0
            if dataset and len(fields) > 1 and size * len(fields) > _MOST_REPEATED:
                ids, name = tuple(each.id for each in fields), f"fields of {dataset.name}"
                yield Chart(id=f"{key}.*", name=name, type="field", place=_first_line(dataset), fields=ids)
            else:
                for each in fields:
                    yield Chart(id=each.id, name=each.name, type="field", place=_first_line(each), fields=(each.id,))

    def unread_datasets(self) -> Iterator[Chart]:
        for key, each in self._datasets.items():
            if key not in self._used_datasets and not each.is_lateral:
                yield Chart(id=key, name=each.name, type="dataset", place=_first_line(each), datasets=(key,))


def _first_line(of: Dataset | Field) -> Place:
    return replace(of.place, code=of.place.code.partition("\n")[0])


def _name(chart: Chart) -> str:
    titles = list(dict.fromkeys(chart.dashboards))
    if len(titles) > _MOST_DASHBOARDS:
        titles[_MOST_DASHBOARDS - 1 :] = [f"{len(titles) - _MOST_DASHBOARDS + 1} more"]
    return f"{chart.name} (on {', '.join(titles)})" if titles else chart.name
