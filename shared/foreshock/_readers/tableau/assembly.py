"""Puts workbooks and the published data sources that they use together as datasets, fields and charts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath

from msgspec.structs import replace

from foreshock._estate import Doubt, Mention
from foreshock._readers.dashboards import Chart, ColumnOf, Dataset, Field, FieldRef, Part, Place, Rows, call
from foreshock._readers.tableau.facts import Book, Definition, Reference, Sheet, Source
from foreshock._readers.tableau.formulas import under_instance
from foreshock._words import letters

_RAW = Doubt("a RAWSQL calculation passes that name to the warehouse", "pass the field as an argument, such as %1")


class Placed:
    """A data source in its file."""

    def __init__(self, source: Source, file: str, neighbours: dict[str, Placed]) -> None:
        self.source, self.file, self._neighbours = source, file, neighbours
        self.id = f"{file}.{source.name}" if source.name else file
        self.definitions = {each.name: each for each in source.definitions}
        self._captions = {each.caption: each for each in source.definitions if each.caption and each.kind != "filter"}
        self.published: Placed | None = None
        self.has_unseen_charts = False

    def find(self, reference: Reference) -> tuple[Placed, Definition] | None:
        source, name = reference
        if source:
            return self._neighbours[source].find(("", name)) if source in self._neighbours else None
        for each in (name, *under_instance(name)):
            own = self.definitions.get(each) or self._captions.get(each)
            if self.published:
                # The workbook's copy of a published field may be older than the field.
                for remote in (each, *(column for _, column in (own.columns if own else ()))):
                    if found := self.published.find(("", remote)):
                        return found
            if own:
                return self, own
        return None

    def datasets(self) -> Iterator[Dataset]:
        for each in self.source.relations:
            sql = tuple(Rows(f"{self.id}.{part.dataset}") if isinstance(part, Rows) else part for part in each.sql)
            place = replace(each.place, file=self.file)
            yield replace(
                each, id=f"{self.id}.{each.id}", sql=sql, place=place, has_unseen_charts=self.has_unseen_charts
            )

    def fields(self) -> Iterator[Field]:
        inputs = {each.name: self.inputs(each) for each in self.source.definitions}
        in_formulas = {used.name for found in inputs.values() for owner, used in found if owner is self}
        for each in self.source.definitions:
            parts = self._columns(each)
            for owner, used in inputs[each.name]:
                # A column is written into its formula, which is where a reader looks for it.
                is_column = used.kind == "field" and each.kind == "calculation"
                parts += (is_column and owner._columns(used)) or [FieldRef(f"{owner.id}.{used.name}")]
            is_shown_apart = each.is_declared and not (each.kind == "field" and each.name in in_formulas)
            is_copy = (self.find(("", each.name)) or (self,))[0] is not self
            dataset = next(iter(self._relations_read(each)), "")
            yield Field(
                id=f"{self.id}.{each.name}",
                name=each.caption or each.name,
                kind=each.kind,
                sql=call(parts),
                dataset=dataset,
                place=replace(each.place, file=self.file),
                is_listed=(is_shown_apart or self.has_unseen_charts) and not (each.is_hidden or is_copy),
                mentions=(Mention(each.raw_names, _RAW),) if each.raw_names else (),
            )

    def inputs(self, definition: Definition) -> list[tuple[Placed, Definition]]:
        named = (*definition.references, *(("", word) for word in definition.words))
        return [found for each in named if (found := self.find(each))]

    def conditions(self, used: Iterable[Definition]) -> tuple[list[str], list[str]]:
        """Its filters, and the joins that these fields need; then the relations that they read."""
        tables = self.source.logical_tables
        filters = [self.definitions[name] for name in self.source.filters]
        reached = closure([(self, each) for each in filters])
        read = [*used, *(each for owner, each in reached if owner is self)]
        needed = {tables[name] for each in read for relation, _ in each.columns for name in self._meant(relation)}
        needed = _connected(needed or set(list(tables.values())[:1]), [each.ends for each in self.source.joins])
        joins = [each.definition for each in self.source.joins if needed.issuperset(each.ends)]
        relations = [name for name in self._outermost() if tables[name] in needed]
        return [f"{self.id}.{name}" for name in (*self.source.filters, *joins)], [f"{self.id}.{r}" for r in relations]

    def _outermost(self) -> list[str]:
        members = {part.dataset for each in self.source.relations for part in each.sql if isinstance(part, Rows)}
        return [each.id for each in self.source.relations if each.id not in members]

    def _meant(self, relation: str) -> list[str]:
        """Any of them, for a column whose relation is not recorded."""
        return [relation] if relation in self.source.logical_tables else self._outermost()

    def _columns(self, definition: Definition) -> list[Part]:
        meant = [(self._meant(relation), column) for relation, column in definition.columns if column]
        return [ColumnOf(f"{self.id}.{each}", column) for relations, column in meant for each in relations]

    def _relations_read(self, definition: Definition) -> Iterator[str]:
        for owner, each in closure([(self, definition)]):
            yield from (f"{owner.id}.{name}" for relation, _ in each.columns for name in owner._meant(relation))
        if definition.raw_names:
            yield from (f"{self.id}.{name}" for name in self._outermost())


def closure(start: Iterable[tuple[Placed, Definition]]) -> list[tuple[Placed, Definition]]:
    found = {(owner, each.name): (owner, each) for owner, each in start}
    waiting = list(found.values())
    for owner, each in waiting:
        for other, used in owner.inputs(each):
            if (other, used.name) not in found:
                found[other, used.name] = other, used
                waiting.append((other, used))
    return waiting


def _connected(needed: set[str], joins: list[tuple[str, ...]]) -> set[str]:
    """With the logical tables that lie between them: what is left when all other leaves are cut off."""
    links = [set(ends) for ends in joins if len(ends) == 2]
    kept = needed.union(*links)
    while leaves := {each for each in kept - needed if sum(each in link and link <= kept for link in links) < 2}:
        kept -= leaves
    return kept


class Assembly:
    def __init__(self, books: Mapping[str, Book]) -> None:
        self._books = books
        self._by_file: dict[str, dict[str, Placed]] = {file: {} for file in books}
        for file, book in books.items():
            self._by_file[file].update({each.name: Placed(each, file, self._by_file[file]) for each in book.sources})
        self.sources = [each for found in self._by_file.values() for each in found.values()]
        self.notes = [f"{each.file}: {what} is not read" for each in self.sources for what in each.source.unread]
        self.notes += (
            f"{file}: the worksheet `{sheet.name}` names no data source of its workbook, so it is not checked"
            for file, book in books.items()
            for sheet in book.sheets
            if any(source != "Parameters" for source, _ in sheet.references)
            and self._by_file[file].keys().isdisjoint((*sheet.sources, *(source for source, _ in sheet.references)))
        )
        apart = [each for each in self.sources if not books[each.file].is_workbook]
        for each in apart:
            each.has_unseen_charts = True
        for each in self.sources:
            if each.source.is_proxy:
                self._link(each, [other for other in apart if not other.source.is_proxy])

    def charts(self) -> Iterator[Chart]:
        for file, book in self._books.items():
            yield from (self._chart(sheet, file) for sheet in book.sheets)

    def _link(self, proxy: Placed, published: list[Placed]) -> None:
        """By its id on the server if that settles it, or else by its name."""
        names = {letters(each) for each in (*proxy.source.known_as, proxy.source.caption)}
        found = [each for each in published if set(each.source.known_as) & set(proxy.source.known_as)] or [
            each for each in published if names & {letters(each.source.caption), letters(PurePosixPath(each.file).stem)}
        ]
        if found and all(each.source == found[0].source for each in found):
            proxy.published = found[0]
            for each in found:
                each.has_unseen_charts = False
        else:
            problem = "several scanned files define" if found else "no scanned .tds or .tdsx file defines"
            self.notes.append(
                f"{proxy.file} uses the published data source `{proxy.source.caption}`, which {problem}, "
                "so its worksheets are not checked"
            )

    def _chart(self, sheet: Sheet, file: str) -> Chart:
        sources = self._by_file[file]
        named = [
            found
            for source, name in sheet.references
            if source in sources and (found := sources[source].find(("", name)))
        ]
        used = closure(named)
        own = [sources[name] for name in sheet.sources if name in sources]
        fields, datasets = [f"{owner.id}.{each.name}" for owner, each in named], []
        for source in dict.fromkeys(
            (*own, *(each.published for each in own if each.published), *(each for each, _ in used))
        ):
            conditions, relations = source.conditions(each for owner, each in used if owner is source)
            fields += conditions
            datasets += relations
        return Chart(
            id=f"{file}.{sheet.name}",
            name=sheet.name,
            place=Place(file, sheet.line, f"<worksheet name='{sheet.name}'>"),
            fields=tuple(fields),
            datasets=tuple(datasets),
            dashboards=sheet.dashboards,
        )
