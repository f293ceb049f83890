"""A node for each mapped table. Loading a model selects every column that it maps."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from os.path import commonpath

from foreshock._estate import Doubt, Node, Query, split_name
from foreshock._readers.code.facts import QUOTE, Code, Mapped
from foreshock._readers.code.plan import quoted
from foreshock._readers.scanning import Context, Found
from foreshock._sql.dialects import quote_of, rules_for

_MOST_BASES = 50
_Defined = tuple[Found[Code], Mapped]


def mapping_nodes(found: Sequence[Found[Code]], context: Context) -> Iterator[Node]:
    defined: dict[str, list[_Defined]] = {}
    for file in found:
        for mapped in file.facts.mapped:
            defined.setdefault(mapped.name, []).append((file, mapped))
    for file in found:
        for mapped in (each for each in file.facts.mapped if not each.is_abstract):
            line = _with_bases(file, mapped, defined)
            if table := _table(line):
                yield _node(line, table, file.entry.dialect or context.dialect)


def _with_bases(file: Found[Code], mapped: Mapped, defined: dict[str, list[_Defined]]) -> list[_Defined]:
    """Nearest first. Of several classes with a base's name, that in the nearest file is taken."""
    line = [(file, mapped)]
    for home, heir in line:
        for name in heir.bases if len(line) < _MOST_BASES else ():
            others = [each for each in defined.get(name, ()) if all(each[1] is not seen for _, seen in line)]
            line += sorted(others, key=lambda each: -len(commonpath((f"/{each[0].file}", f"/{home.file}"))))[:1]
    return line


def _table(line: list[_Defined]) -> str:
    own, *bases = (mapped for _, mapped in line)
    has_columns = any(name for _, each in line for name, _ in each.columns.values())
    if own.table or not (has_columns and own.bases):
        return own.table
    if any(each.is_named_by_class for each in (own, *bases)):
        return own.name.lower()
    # A class with no table of its own adds its columns to its parent's. Flask-SQLAlchemy names one after the class.
    inherited = next((each.table for each in bases if each.table), "")
    is_flask = any("Model" in each.bases for each in (own, *bases))
    return inherited or (re.sub(r"((?<=[a-z0-9])[A-Z]|(?!^)[A-Z](?=[a-z]))", r"_\1", own.name).lower() * is_flask)


def _columns(line: list[_Defined], table: str) -> dict[str, int]:
    """By name, the place that evidence shows. Under joined inheritance, a parent keeps its columns to itself."""
    file, own = line[0]
    parents = [each for _, each in line[1:] if each.table and each.table != table and not each.is_abstract]
    theirs = {name for each in parents for name in (each.name, *each.bases)}
    by_attribute: dict[str, tuple[str, int]] = {}
    for home, mapped in (each for each in reversed(line) if each[1] is own or each[1].name not in theirs):
        listed = (mapped.fields if own.takes_fields else {}) | mapped.columns
        by_attribute |= {key: (name, at if home is file else own.at) for key, (name, at) in listed.items()}
    return {name: at for name, at in by_attribute.values() if name}


def _node(line: list[_Defined], table: str, dialect: str) -> Node:
    file, own = line[0]
    schema = next((each.schema for _, each in line if each.schema), "")
    rules, sql, places = rules_for(dialect), "select", [(0, own.at)]
    for name, at in _columns(line, table).items():
        # SQLAlchemy quotes only a name that is not all in lower case.
        sql += f"{',' if len(places) > 1 else ''}\n"
        places.append((len(sql), at))
        sql += quoted([rules.stored(name, name != name.lower())])
    sql += "\n" if len(places) > 1 else " 1\n"
    places.append((len(sql), own.at))
    sql += f"from {quoted((*(split_name(schema) if schema else ()), table))}"
    moved, source = _within(file.facts.source, places)
    return Node(
        id=f"sqlalchemy.{file.file}.{own.name}",
        name=own.name,
        tool="sqlalchemy",
        type="mapping",
        file=file.file,
        dialect=dialect,
        queries=(Query(sql.replace(QUOTE, quote_of(dialect)), places=moved),),
        source_code=source,
        doubt=Doubt(own.doubt, "list its columns in the model") if own.doubt else None,
    )


def _within(source: str, places: list[tuple[int, int]]) -> tuple[tuple[tuple[int, int], ...], str]:
    """The places in a text that holds only their own lines, since one file may map a thousand tables."""
    text, moved, end = "", {}, 0
    for at in sorted({at for _, at in places}):
        text += "\n" * source.count("\n", end, at)
        moved[at], end = len(text), at
        text += source[at : source.find("\n", at) if source.find("\n", at) >= 0 else None]
    return tuple((offset, moved[at]) for offset, at in places), text
