"""Writes the query that a tool would send for some fields, so that the binder judges it like any other."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field

from foreshock._estate import Query
from foreshock._estate.facts import Excerpt
from foreshock._estate.names import quoted_name
from foreshock._readers.dashboards.model import Alias, ColumnOf, Dataset, Field, FieldRef, Part, Rows
from foreshock._sql.dialects import quote_of

_DEEPEST = 6
"""Fields are written into those that use them, so that types are followed. Deeper ones become items of their own."""
_PLAIN = re.compile(r"[a-z_][a-z0-9_]*|[A-Z_][A-Z0-9_]*")
_KEYWORDS = """
    all and any as asc between by case cast create cross default desc distinct else end except false fetch for from full
    group having in inner insert intersect interval into is join lateral left like limit natural not null offset on or
    order outer over partition qualify right select set table then true union unnest update using values when where
    window with
"""
_RESERVED = frozenset(_KEYWORDS.split())
_RESERVED_AFTER_DOT = ("select", "not")


@dataclass(eq=False)
class _Piece:
    """SQL that stands for one definition."""

    of: Field | Dataset
    what: str
    starts: list[tuple[int, int]] = field(default_factory=list)


_Text = list[tuple[str, _Piece | None]]


class QueryWriter:
    """Writes one query. `fields` and `datasets` then hold all that it needed."""

    def __init__(
        self,
        datasets: Mapping[str, Dataset],
        fields: Mapping[str, Field],
        dialect: str,
        readable: Callable[[Field], Field] = lambda each: each,
    ) -> None:
        self._known_datasets, self._known_fields, self._readable = datasets, fields, readable
        self._quote = quote_of(dialect)
        self.fields: dict[str, Field] = {}
        self.datasets: dict[str, Dataset] = {}
        self._waiting: list[str] = []
        self._aliases: dict[str, str] = {}
        self._sources: list[_Text] = []
        self._ctes: list[_Text] = []
        self._cte_names: dict[str, str] = {}
        self._remark = ""

    def write(
        self, fields: Iterable[str], datasets: Iterable[str], remark: str = "", whole: Iterable[str] = ()
    ) -> Query | None:
        """None if it reads no table. `remark` follows each field's name in evidence."""
        self._remark = remark
        self._waiting += fields
        for dataset in datasets:
            self._alias(dataset)
        items: dict[str, _Text] = {}
        for wanted in self._waiting:
            if wanted in self._known_fields and wanted not in self.fields:
                name = _unused(f"field_{_word(self._known_fields[wanted].name)}", items)
                items[name] = [*self._field(wanted, ()), (f" as {name}", None)]
        items |= {f"{alias}.*": [(f"{alias}.*", None)] for alias in map(self._alias, whole) if alias}
        if not self._sources:
            return None
        start = _listed("with ", self._ctes)
        selected = _listed("\nselect ", list(items.values()) or [[("1", None)]])
        return _query([*start, *selected, *_listed("\nfrom ", self._sources)])

    def _field(self, key: str, path: tuple[str, ...]) -> _Text:
        found = self._known_fields.get(key)
        if found is None or key in path:
            return [("null", None)]
        found = self._readable(found)
        if len(path) >= _DEEPEST or (key in self.fields and any(isinstance(part, FieldRef) for part in found.sql)):
            self._waiting.append(key)
            return [("null", None)]
        self.fields[key] = found
        self._alias(found.dataset)
        user = self._known_fields[path[0]].name if path else found.name
        note = self._remark if user == found.name else f" (used by `{user}`{self._remark.replace(' (', ', ')[:-1]})"
        piece = _Piece(found, f"the {found.kind} `{found.name}`{note}")
        return [("(", None), *self._parts(found.sql or ("null",), piece, (*path, key)), ("\n)", None)]

    def _parts(self, parts: Iterable[Part], piece: _Piece, path: tuple[str, ...]) -> _Text:
        text: _Text = []
        for part in parts:
            match part:
                case FieldRef():
                    text += self._field(part.field, path)
                case ColumnOf():
                    alias = self._alias(part.dataset)
                    text.append((f"{alias}.{self._quoted(part.name, _RESERVED_AFTER_DOT)}" if alias else "null", piece))
                case Alias():
                    text.append((self._alias(part.dataset) or "outside", piece))
                case Rows():
                    text.append((self._rows(part.dataset), piece))
                case _:
                    text.append((part, piece))
        return text

    def _alias(self, key: str) -> str:
        """Adds the dataset to FROM."""
        dataset = self._known_datasets.get(key)
        if dataset is None or key in self._aliases:
            return self._aliases.get(key, "")
        self.datasets[key] = dataset
        self._waiting += dataset.conditions
        if not (dataset.table or dataset.sql):
            return self._aliases.setdefault(key, "")
        name = _word(dataset.alias or (dataset.table or (dataset.name,))[-1])
        alias = self._aliases[key] = _unused(f"{name}_" if name in _RESERVED else name, self._aliases.values())
        piece = _Piece(dataset, f"the SQL of `{dataset.name}`")
        source = self._parts(dataset.sql, piece, ()) if dataset.is_lateral else [(self._rows(key), piece)]
        self._sources.append([*source, (f" as {alias}", None)])
        return alias

    def _rows(self, key: str) -> str:
        dataset = self._known_datasets.get(key)
        if dataset is None or not (dataset.table or dataset.sql):
            self._waiting += dataset.conditions if dataset else ()
            return "outside_rows()"
        self.datasets[key] = dataset
        if not dataset.sql:
            return ".".join(map(self._quoted, dataset.table))
        if key not in self._cte_names:
            name = self._cte_names[key] = _unused(f"dataset_{_word(dataset.name)}", self._cte_names.values())
            *parts, last = dataset.sql
            parts.append(re.sub(r";\s*(--[^\n]*\s*)*$", "", last) if isinstance(last, str) else last)
            body = self._parts(parts, _Piece(dataset, f"the SQL of `{dataset.name}`"), ())
            self._ctes.append([(f"{name} as (", None), *body, ("\n)", None)])
        return self._cte_names[key]

    def _quoted(self, name: str, reserved: Container[str] = _RESERVED) -> str:
        if _PLAIN.fullmatch(name) and name.lower() not in reserved:
            return name
        return quoted_name([name], self._quote)


def _word(name: str) -> str:
    word = re.sub(r"[^a-z0-9_]+", "_", name.lower())
    return word if word[:1].isalpha() else f"t{word}"


def _unused(name: str, taken: Iterable[str]) -> str:
    names = set(taken)
    return next(each for n in range(len(names) + 1) if (each := f"{name}_{n + 1}" if n else name) not in names)


def _listed(keyword: str, entries: list[_Text]) -> _Text:
    return [each for index, entry in enumerate(entries) for each in ((",\n" if index else keyword, None), *entry)]


def _query(text: _Text) -> Query:
    lines: dict[_Piece, int] = {}
    at, last = 0, None
    for sql, piece in text:
        if piece:
            if piece is not last:
                piece.starts.append((at, lines.setdefault(piece, 0)))
            lines[piece] += sql.count("\n")
        at, last = at + len(sql), piece
    starts: dict[tuple[str, str, int, str], list[tuple[int, int]]] = {}
    for piece in lines:
        place = piece.of.place
        starts.setdefault((piece.what, place.file, place.line, place.code), []).extend(piece.starts)
    excerpts = tuple(Excerpt(*key, tuple(found)) for key, found in starts.items())
    return Query("".join(sql for sql, _ in text), excerpts=excerpts)
