"""A workbook's or data source's XML as facts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from foreshock._readers.credentials import code_without_credentials
from foreshock._readers.dashboards import Place
from foreshock._readers.tableau.document import Element
from foreshock._readers.tableau.facts import Book, Definition, Join, Reference, Sheet, Source
from foreshock._readers.tableau.formulas import name_of, parts_of, read_formula, references_in
from foreshock._readers.tableau.relations import Relations
from foreshock.errors import ForeshockError

_NAMING = ("column", "field", "level", "using", "dimension-to-sort", "measure-to-sort-by", "ordering-field")


def read_book(root: Element) -> Book:
    if root.tag == "datasource":
        return Book((_source(root, []),), is_workbook=False)
    if root.tag != "workbook":
        raise ForeshockError("its XML is neither a workbook nor a data source")
    sheets = root.all("worksheets", "worksheet")
    copies: dict[str, list[Element]] = {}
    for each in (found for sheet in sheets for found in sheet.below("datasource-dependencies")):
        copies.setdefault(each["datasource"], []).extend(each.all("column"))
    sources = [each for each in root.all("datasources", "datasource") if each["name"] != "Parameters"]
    shown_on = _dashboards(root)
    return Book(
        tuple(_source(each, copies.get(each["name"], [])) for each in sources),
        tuple(_sheet(each, shown_on.get(each["name"], [])) for each in sheets),
    )


def _source(source: Element, copies: list[Element]) -> Source:
    """`copies` are the worksheets' own records of its fields, which alone hold a calculation typed on a shelf."""
    relations = Relations(source)
    found = {each.name: each for each in _columns(source)}
    own = source.all("column")
    declared = {each["name"] for each in own}
    for column in (*(each for each in copies if each["name"] not in declared), *own):
        name = name_of(column["name"])
        if column["name"] in declared or name not in found:
            found[name] = _declared(column, found.get(name), relations)
    found |= {each.name: each for each in map(_set, source.all("group"))}
    filters = list(_filters(source))
    related = {
        Join(f"relationship {number}", tuple(end["object-id"] for end in each.children if end["object-id"])): each
        for number, each in enumerate(source.all("object-graph", "relationships", "relationship"), 1)
    }
    names = [each["id"] for each in source.all("repository-location")]
    names += [each["dbname"] for each in source.all("connection") if relations.is_proxy]
    return Source(
        name=source["name"] or source["formatted-name"],
        caption=source["caption"] or source["formatted-name"] or source["name"],
        known_as=tuple(filter(None, names)),
        is_proxy=relations.is_proxy,
        relations=tuple(relations.datasets.values()),
        logical_tables=relations.logical_tables,
        definitions=(*found.values(), *filters, *relations.definitions, *map(_relationship, related, related.values())),
        joins=(*relations.joins, *related),
        filters=tuple(each.name for each in filters),
        initial_sql=tuple(relations.initial_sql()),
        unread=tuple(relations.unread),
    )


def _columns(source: Element) -> Iterator[Definition]:
    def column(local: str, relation: str, remote: str, line: int) -> Definition:
        place = Place("", line, f"[{relation}].[{remote}]")
        return Definition(name=local, place=place, columns=((relation, remote),), is_declared=False)

    for each in source.all("connection", "metadata-records", "metadata-record"):
        if each["class"] != "capability" and (remote := each.text_of("remote-name")):
            local, line = name_of(each.text_of("local-name") or remote), each.all("remote-name")[0].line
            yield column(local, name_of(each.text_of("parent-name")), remote, line)
    for each in source.all("connection", "cols", "map"):
        *relation, remote = parts_of(each["value"])
        yield column(name_of(each["key"]), "".join(relation[-1:]), remote, each.line)


def _declared(column: Element, found: Definition | None, relations: Relations) -> Definition:
    name = name_of(column["name"])
    made = Definition(name=name, caption=column["caption"], is_hidden=column["hidden"] == "true")
    for each in column.all("calculation"):
        formula = code_without_credentials(each["formula"] or each["column"])
        references, words, raw = read_formula(formula)
        place = Place("", each.line, " ".join(formula.split()))
        return replace(made, kind="calculation", place=place, references=references, words=words, raw_names=raw)
    if column["datatype"] == "table":
        tables = [relation for relation, logical in relations.logical_tables.items() if logical == name]
        return replace(made, columns=tuple((each, "") for each in tables), is_declared=False, is_hidden=True)
    if found:
        return replace(made, place=found.place, columns=found.columns)
    # Without a record, only a name such as `id (users)` says which of several tables it is from.
    relation = next((each for each in relations.datasets if name.endswith(f" ({each})")), "")
    remote = name.removesuffix(f" ({relation})")
    return replace(made, place=Place("", column.line, column["name"]), columns=((relation, remote),))


def _set(group: Element) -> Definition:
    references = _named(group.below())
    place = Place("", group.line, " ".join(f"[{name}]" for _, name in references))
    name, is_hidden = name_of(group["name"]), group["hidden"] == "true"
    return Definition(
        name=name, caption=group["caption"], kind="set", place=place, references=references, is_hidden=is_hidden
    )


def _filters(source: Element) -> Iterator[Definition]:
    extracts = [each for each in source.all("extract") if each["enabled"] != "false"]
    for number, each in enumerate((found for owner in (source, *extracts) for found in owner.all("filter")), 1):
        caption, place = name_of(each["column"]), Place("", each.line, each["column"])
        yield Definition(
            name=f"filter {number}", caption=caption, kind="filter", place=place, references=_named(each.below())
        )


def _relationship(join: Join, element: Element) -> Definition:
    operands = [each["op"] for each in element.below("expression") if not each.children]
    references = tuple(reference for each in operands for reference in read_formula(each).references)
    text = " = ".join(" ".join(each.split()) for each in operands)
    place = Place("", element.line, text)
    return Definition(name=join.definition, caption=text, kind="relationship", place=place, references=references)


def _named(elements: Iterable[Element]) -> tuple[Reference, ...]:
    found: list[Reference] = []
    for each in elements:
        found += (reference for key in _NAMING for reference in references_in(each[key]))
        found += read_formula(each["expression"]).references
        found += references_in(each.text) if each.tag in ("rows", "cols", "column") else ()
    return tuple(dict.fromkeys(found))


def _sheet(sheet: Element, dashboards: list[str]) -> Sheet:
    dependencies = list(sheet.below("datasource-dependencies"))
    references = [each for each in _named(sheet.below()) if each[0]]
    for each in dependencies:
        names = [column["name"] for column in each.all("column")] + [
            use["column"] for use in each.all("column-instance")
        ]
        references += [(each["datasource"], name_of(name)) for name in names]
    sources = [each["name"] for each in sheet.below("datasource")] + [each["datasource"] for each in dependencies]
    return Sheet(
        sheet["name"], sheet.line, tuple(dict.fromkeys(sources)), tuple(dict.fromkeys(references)), tuple(dashboards)
    )


def _dashboards(root: Element) -> dict[str, list[str]]:
    """By worksheet. A story counts as a dashboard."""
    found: dict[str, list[str]] = {}
    for dashboard in root.all("dashboards", "dashboard"):
        for name in dict.fromkeys(each["captured-sheet"] or each["name"] for each in dashboard.below() if _shows(each)):
            found.setdefault(name, []).append(dashboard["name"])
    return found


def _shows(element: Element) -> bool:
    return element.tag in ("zone", "story-point")
