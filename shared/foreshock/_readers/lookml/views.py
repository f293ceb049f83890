"""A view as a dataset and its fields."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from foreshock._estate import Doubt, Mention, split_name
from foreshock._readers.dashboards import Alias, ColumnOf, Dataset, Field, FieldRef, Part, Rows, call
from foreshock._readers.lookml.explores import Catalog, Explore, one_of
from foreshock._readers.lookml.project import Block
from foreshock._readers.lookml.scope import Scope, View

_EXPRESSIONS = ("sql", "sql_latitude", "sql_longitude", "sql_start", "sql_end")
_NEEDED_FIELDS = (
    "filters",
    "required_fields",
    "start_location_field",
    "end_location_field",
    "based_on",
    "based_on_time",
)
_FIELD_LISTS = (*_NEEDED_FIELDS, "list_field")
_AGGREGATES = {
    "sum": "sum",
    "sum_distinct": "sum",
    "average": "avg",
    "average_distinct": "avg",
    "min": "min",
    "max": "max",
}
_TABLE = re.compile(r"""(?:[\w$*-]+|"[^"]+"|`[^`]+`|\[[^\]]+\]|\.)+""")
_ANY_TABLE = Doubt("Liquid chooses which table that name is a column of", "write `${TABLE}.` before the name")
_CREATE = re.compile(r"\s*create\b.*?\bas\b(?=[\s(]*(?:select|with)\b)", re.IGNORECASE | re.DOTALL)


class ViewMaker:
    def __init__(self, view: View, catalog: Catalog, joined_by_sql: Mapping[View, tuple[Explore, str]]) -> None:
        self.view, self._catalog = view, catalog
        self._source = view.block.last("sql_table_name", "derived_table")
        if self._source and self._source.key == "derived_table":
            self._source = view.block.named("derived_table")[self._source.value]
        self.explore_source = self._source.named("explore_source") if self._source else {}
        self.datasets = list(self._datasets(joined_by_sql.get(view)))
        """The view's own, then one for each other table or query that its Liquid may choose."""

    def define_fields(self) -> None:
        for name, block in self.view.fields.items():
            scope = self._scope(block)
            written = [found for key in _EXPRESSIONS if (found := block.last(key))]
            cases = block.all("case", "sql_case")[-1:]
            written += [each for case in cases for when in case.all("when") for each in when.all("sql")]
            needed = [FieldRef(key) for key in scope.fields(block.listed(*_FIELD_LISTS))]
            if not written and block.key in ("filter", "parameter"):
                continue
            written += block.all("sql_distinct_key")[-1:]
            made = Field(id=f"{self.view.id}.{name}", name=f"{self.view.block.value}.{name}", sql=(), place=block.place)
            made = replace(made, dataset=self.view.id, kind=block.key.replace("_", " "))
            values = [self._expression(made, each, scope) for each in written]
            if len(values) == 1:
                made = values[0]
            elif values:
                # Each has lines of its own, for evidence to point at.
                parts = [replace(each, id=f"{made.id}#{n}", is_listed=False) for n, each in enumerate(values)]
                made = replace(made, sql=call(FieldRef(self._catalog.add(each, scope)) for each in parts))
            elif block.text("type") not in ("count", "distance", "list", "period_over_period"):
                made = replace(made, sql=one_of((ColumnOf(each.id, _stored(name)),) for each in self.datasets))
            if block.key == "measure" and made.sql and block.text("type") in _AGGREGATES:
                made = replace(made, sql=(f"{_AGGREGATES[block.text('type')]}(", *made.sql, ")"))
            sql = call([made.sql or "1", *needed]) if needed else made.sql
            self._catalog.add(replace(made, sql=sql, is_listed=bool(sql)), scope)

    def _expression(self, made: Field, written: Block, scope: Scope) -> Field:
        forms, doubt = scope.sql(written.value)
        own, first = Alias(self.view.id), self.datasets[0]
        if not (first.table or first.sql):
            forms = [call(part for form in forms for part in form if isinstance(part, FieldRef))]
        others = [Alias(each.id) for each in self.datasets[1:]]
        if others and (bare := [part for form in forms if own not in form for part in form if isinstance(part, str)]):
            names = tuple(dict.fromkeys(re.findall(r"[^\W\d]\w*", " ".join(bare).lower())))
            made = replace(made, mentions=(Mention(names, _ANY_TABLE),))
        forms += [tuple(other if part == own else part for part in form) for other in others for form in forms]
        return replace(made, sql=one_of(dict.fromkeys(forms)), place=written.place, doubt=doubt)

    def _scope(self, block: Block) -> Scope:
        return Scope(self._catalog.views, block.place.file, self.view, self._catalog.dialect)

    def _datasets(self, joined: tuple[Explore, str] | None) -> Iterator[Dataset]:
        block, source = self.view.block, self._source
        dataset = Dataset(id=self.view.id, name=block.value, alias=block.value, place=block.place)
        if missing := self._catalog.views.project.missing.get(block):
            reason = f"its view extends `{missing}`, which no scanned file defines"
            dataset = replace(dataset, doubt=Doubt(reason, "add that project to `scan:`"))
        if source is None and joined:
            explore, alias = joined
            sql = explore.scope(explore.base).sql(explore.spread_by(alias)).forms[0]
            place = (explore.joins[alias].last("sql") or block).place
            yield replace(dataset, sql=sql, is_lateral=bool(sql), alias=alias, place=place)
        elif source is None:
            yield replace(dataset, table=(block.value,))
        elif written := source if source.key == "sql_table_name" else _query_of(source):
            forms, doubt = self._scope(written).sql(written.value)
            dataset = replace(dataset, place=written.place, doubt=dataset.doubt or doubt)
            for number, form in enumerate(forms):
                made = replace(dataset, id=f"{dataset.id}#{number}") if number else dataset
                yield _from_table(made, form) if written is source else replace(made, sql=_standing_alone(form))
        else:
            yield dataset


def _stored(name: str) -> str:
    """Looker writes the name without quotes, so its letter case does not count."""
    return name.lower()


def _query_of(derived: Block) -> Block | None:
    if found := derived.last("sql"):
        return found
    steps = [step for each in derived.all("create_process")[-1:] for step in each.all("sql_step")]
    steps = steps or derived.all("sql_create")[-1:]
    if not steps:
        return None
    # Several steps do not parse as one query, which leaves the tables that they name in doubt.
    text = ";\n".join(step.value for step in steps)
    create = _CREATE.match(text) if len(steps) == 1 else None
    return Block("sql", "\n" * create[0].count("\n") + text[create.end() :] if create else text, steps[0].place)


def _standing_alone(form: tuple[Part, ...]) -> tuple[Part, ...]:
    """A query may start with a comma, to go on with the WITH that Looker puts before it."""
    first = form[0] if form else ""
    return (re.sub(r"^(\s*),", r"\1with ", first), *form[1:]) if isinstance(first, str) else form


def _from_table(dataset: Dataset, form: tuple[Part, ...]) -> Dataset:
    """`sql_table_name` may also be a subquery, or another view's table."""
    text = "".join(part if isinstance(part, str) else "?" for part in form).strip()
    if _TABLE.fullmatch(text):
        return replace(dataset, table=tuple(split_name(text)))
    rows = [part for part in form if isinstance(part, Rows)]
    return replace(dataset, sql=("select * from ", *(rows if text.startswith("?") else form)))
