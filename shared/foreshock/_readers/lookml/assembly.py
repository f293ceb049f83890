"""Puts the files of LookML projects together as datasets, fields and charts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from foreshock._readers.dashboards import Chart, Dataset, Field, Place
from foreshock._readers.lookml.explores import Catalog, Explore
from foreshock._readers.lookml.project import Block, Project
from foreshock._readers.lookml.scope import Scope, View, Views
from foreshock._readers.lookml.tiles import Dashboard, Request, Tile
from foreshock._readers.lookml.views import ViewMaker


class Assembly:
    def __init__(self, project: Project, dialect: str) -> None:
        self._project, self._views = project, Views(project)
        self._catalog = Catalog(self._views, dialect)
        self._explores = {block: Explore(block, self._catalog) for block in project.every("explore")}
        self.unknown: dict[str, str] = {}
        """What is named but not defined, with a file that names it."""
        joined_by_sql: dict[View, tuple[Explore, str]] = {}
        for explore in self._explores.values():
            for alias, view in explore.views.items():
                self._views.aliases.setdefault(alias, []).append(view)
                if alias in explore.joins and explore.joins[alias].last("sql"):
                    is_plain = " on " in " ".join(explore.joins[alias].text("sql").lower().split())
                    joined_by_sql |= {} if is_plain and not explore.spread_by(alias) else {view: (explore, alias)}
        views = [self._views.of(each) for each in project.every("view")]
        views += (view for explore in self._explores.values() for view in explore.views.values())
        self._makers = [ViewMaker(each, self._catalog, joined_by_sql) for each in dict.fromkeys(views)]
        for maker in self._makers:
            maker.define_fields()
        for explore in self._explores.values():
            explore.define_conditions()

    @property
    def fields(self) -> list[Field]:
        return list(self._catalog.fields.values())

    def datasets(self) -> Iterator[Dataset]:
        for maker in self._makers:
            own, *others = maker.datasets
            fields, views = self._explore_source(maker)
            reads = [self._read(each) for each in (*views, *(other.id for other in others))]
            yield replace(own, conditions=(*fields, *reads))
            yield from others
            for derived in maker.view.block.named("derived_table").values():
                yield from self._trigger(derived, "sql_trigger_value", own.id)
        for file in self._project.files.values():
            for group in file.all("datagroup"):
                yield from self._trigger(group, "sql_trigger", f"{file.place.file}:{group.value}")

    def charts(self, dashboards: Mapping[str, Sequence[Dashboard]]) -> Iterator[Chart]:
        everywhere = [(file, each) for file, found in dashboards.items() for each in found]
        for file, dashboard in everywhere:
            is_unique = sum(each.name == dashboard.name for _, each in everywhere) == 1
            prefix = dashboard.name if is_unique else f"{file}:{dashboard.name}"
            tiles = {} if dashboard.is_template else _tiles(file, dashboard, everywhere, ())
            for key, (source, tile) in tiles.items():
                queries = [self._query(request, source) for request in tile.requests]
                yield Chart(
                    id=f"{prefix}.{key}",
                    name=tile.title or tile.name,
                    type="filter" if tile.is_filter else "chart",
                    place=Place(source, tile.line, tile.code),
                    fields=tuple(field for fields, _ in queries for field in fields),
                    datasets=tuple(view for _, views in queries for view in views),
                    dashboards=(dashboard.title or dashboard.name,),
                )

    def _query(self, request: Request, file: str) -> tuple[list[str], list[str]]:
        names = (*request.shown, *request.others)
        if not names:
            return [], []
        model = self._project.model_file(self._project.with_constants(request.model, file), file)
        block = self._project.find("explore", request.explore, model)
        explore = self._explores.get(block) if block else None
        scope = explore.scope() if explore else Scope(self._views, file, None)
        unknown = [f"the field `{name}`" for name in names if not scope.look_up(name)]
        for each in unknown if explore else [f"the explore `{request.explore}`"]:
            self.unknown.setdefault(each, file)
        return explore.query(names, request.shown) if explore else (scope.fields(names), [])

    def _explore_source(self, maker: ViewMaker) -> tuple[list[str], list[str]]:
        """A table that is derived from an explore fails with any field that it is made of."""
        for name, source in list(maker.explore_source.items())[-1:]:
            columns = [each.text("field") or column for column, each in source.named("column").items()]
            others = source.listed("filters", "sorts", "sort")
            others += [each.text("to_field") for each in source.all("bind_filters")]
            return self._query(Request("", name, (), (*columns, *others)), source.place.file)
        return [], []

    def _read(self, dataset: str) -> str:
        """A field that only reads a dataset's rows."""
        made = Field(id=f"{dataset}#rows", name="rows", dataset=dataset, sql=(), is_listed=False)
        return self._catalog.add(made, Scope(self._views, "", None))

    def _trigger(self, block: Block, key: str, owner: str) -> Iterator[Dataset]:
        if found := block.last(key):
            forms, doubt = Scope(self._views, found.place.file, None, self._catalog.dialect).sql(found.value)
            name = f"{key} of {owner.rpartition(':')[2]}"
            yield Dataset(id=f"{owner}.{key}", name=name, sql=forms[0], place=found.place, doubt=doubt)


def _tiles(
    file: str, dashboard: Dashboard, everywhere: list[tuple[str, Dashboard]], passed: tuple[str, ...]
) -> dict[str, tuple[str, Tile]]:
    """With those of the dashboards that it extends, each with its file."""
    found: dict[str, tuple[str, Tile]] = {}
    for source, other in everywhere:
        if other.name in dashboard.extends and other.name not in passed:
            found |= _tiles(source, other, everywhere, (*passed, other.name))
    inherited = set(found)
    for tile in dashboard.tiles:
        key = name = f"filter.{tile.name}" if tile.is_filter else tile.name
        if key in inherited and len(tile.requests) == 1:
            old, new = found[key][1], tile.requests[0]
            stated = {each: value for each in new.__struct_fields__ if (value := getattr(new, each))}
            requests = (replace(old.requests[0], **stated), *old.requests[1:])
            tile = replace(tile, title=tile.title or old.title, requests=requests)
        number = 1
        while key in found and key not in inherited:
            number += 1
            key = f"{name}.{number}"
        inherited.discard(key)
        found[key] = file, tile
    return found
