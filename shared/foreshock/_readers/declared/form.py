"""The YAML form for any other consumer, and the lines on which its parts stand."""

from __future__ import annotations

from typing import Annotated

import msgspec
from yaml import MappingNode, ScalarNode
from yaml import Node as Value

from foreshock._config.document import Document, line_of
from foreshock._config.reading import parse_yaml
from foreshock._estate.addresses import identify
from foreshock._estate.names import spelled
from foreshock._readers.credentials import without_credentials
from foreshock._readers.declared.facts import Declared
from foreshock._readers.declared.statements import Access, Place
from foreshock._readers.declared.syncs import Mapped
from foreshock._words import letters

_Text = Annotated[str, msgspec.Meta(min_length=1)]
_Tables = dict[_Text, tuple[_Text, ...]] | tuple[_Text, ...]


class _Consumer(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: _Text
    tool: _Text = "custom"
    type: _Text | None = None
    owner: str | None = None
    description: str = ""
    blocks: bool = True
    dialect: str = ""
    schema: str = ""
    query: _Text | None = None
    table: _Text | None = None
    destination: str = ""
    mapping: dict[_Text, _Text] = {}
    """Each field of the destination, with its column. One without is named like its column."""
    reads: _Tables = ()
    writes: _Tables = ()

    def __post_init__(self) -> None:
        if not (self.query or self.table or self.reads or self.writes):
            raise ValueError(f"`{self.name}` needs a `query`, a `table`, `reads` or `writes`.")
        if self.query and self.table:
            raise ValueError(f"`{self.name}` has a `query` and a `table`. Keep one.")
        if self.mapping and not (self.query or self.table):
            raise ValueError(f"the `mapping` of `{self.name}` needs a `query` or a `table` as its source.")
        if self.tool.lower() in ("dbt", "table"):
            raise ValueError(f"`tool: {self.tool}` is taken. Name the tool that runs `{self.name}`.")
        for name in filter(None, (self.table, *self.reads, *self.writes)):
            if not identify(name):
                raise ValueError(f"`{without_credentials(name)}` is no table's name, path or topic.")


class _Form(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    consumers: tuple[_Consumer, ...]
    version: int = 1


def read_form(text: str, file: str) -> list[Declared]:
    form, lines = parse_yaml(text.encode(), _Form, file), _Lines(text, file)
    found: dict[tuple[str, str], Declared] = {}
    for consumer, value in zip(form.consumers, lines.consumers(), strict=True):
        declared = lines.declared(consumer, value)
        if (earlier := found.setdefault((declared.tool, declared.name), declared)) is not declared:
            raise lines.document.fault(line_of(value), f"`{consumer.name}` is already on line {earlier.place.line}.")
    return list(found.values())


class _Lines:
    def __init__(self, text: str, file: str) -> None:
        self.document = Document(text.encode(), file)
        self._file, self._lines = file, text.split("\n")

    def consumers(self) -> list[Value]:
        listed = self._keys(self.document.root)["consumers"][1]
        values = [listed] if isinstance(listed, MappingNode) else listed.value
        return [value for value in values if isinstance(value, MappingNode)]

    def declared(self, consumer: _Consumer, value: Value) -> Declared:
        keys = self._keys(value)
        source = keys.get("query" if consumer.query else "table")
        fields = self._entries(keys["mapping"][1]) if "mapping" in keys else {}
        return Declared(
            name=consumer.name,
            tool="_".join(consumer.tool.lower().split()),
            type=consumer.type or ("sync" if fields or consumer.destination else "job"),
            owner=consumer.owner,
            description=consumer.description,
            blocks=consumer.blocks,
            dialect=consumer.dialect.lower(),
            schema=consumer.schema,
            destination=consumer.destination,
            place=self._place(*keys["name"]),
            query=without_credentials(consumer.query or ""),
            table=_plain(consumer.table or ""),
            source=self._place(source[1], source[1]) if source else None,
            mapping=tuple(Mapped(key, consumer.mapping.get(key, key), place) for key, place in fields.items()),
            reads=self._accesses(consumer.reads, keys.get("reads")),
            writes=self._accesses(consumer.writes, keys.get("writes")),
        )

    def _accesses(self, tables: _Tables, pair: tuple[Value, Value] | None) -> tuple[Access, ...]:
        if not pair:
            return ()
        places = self._entries(pair[1])
        columns = tables if isinstance(tables, dict) else dict.fromkeys(tables, ())
        return tuple(
            Access(_plain(key), names, places.get(key) or self._place(*pair)) for key, names in columns.items()
        )

    def _keys(self, value: Value) -> dict[str, tuple[Value, Value]]:
        return self.document.pairs(value, letters)

    def _entries(self, value: Value) -> dict[str, Place]:
        return {name: self._place(*pair) for name, pair in self.document.pairs(value, str.strip).items()}

    def _place(self, first: Value, last: Value) -> Place:
        is_block = isinstance(first, ScalarNode) and first.style in ("|", ">")
        start = line_of(first) - (not is_block)
        end = last.end_mark.line + bool(self._lines[last.end_mark.line][: last.end_mark.column].strip())
        return Place(self._file, start + 1, without_credentials("\n".join(self._lines[start : max(end, start + 1)])))


def _plain(table: str) -> str:
    """Without what an address may hold beside the table, such as a password."""
    return spelled(identify(table))
