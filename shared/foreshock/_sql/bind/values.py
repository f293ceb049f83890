"""Values and relations as the binder sees them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from zlib import crc32

import msgspec
from msgspec.structs import replace

from foreshock._sql import types
from foreshock._sql.binding import EVERY, ROWS, Origin, Output, Result, Table, origin
from foreshock._sql.dialects import Rules


def word_digest(word: str) -> int:
    """Unlike `hash`, the same in every process."""
    return crc32(word.encode(errors="replace"))


class Value(msgspec.Struct, gc=False):
    origins: frozenset[Origin]
    digest: int
    type: str = ""
    column: Origin = ""
    """Set while the value is still an input's column, untouched."""
    change: str = ""
    """`added` or `retyped`, when the change did that to the column."""
    fields: Relation | None = None
    """Of a struct or a whole row. An array has those of its elements."""
    retyped_from: str = ""

    def type_before(self) -> str:
        return self.retyped_from if self.change == "retyped" else self.type

    def typed(self, was: str, now: str) -> Value:
        """Sets its type, and the type that it would have without the change."""
        self.type, self.retyped_from, self.change = now, was, "retyped" if now and now != was else ""
        return self


NOTHING = Value(frozenset(), 0)


def combine(form: int, values: Sequence[Value], type_name: str = "") -> Value:
    if len(values) == 1:
        return Value(values[0].origins, hash((form, values[0].digest)), type_name)
    origins = NOTHING.origins.union(*[value.origins for value in values])
    return Value(origins, hash((form, *[value.digest for value in values])), type_name)


def derive(form: int, value: Value, others: Sequence[Value] = (), same_type: bool = False) -> Value:
    """`value` as picked by `others`, with its fields kept apart."""
    derived = combine(form, [value, *others], value.type if same_type else "")
    if same_type and value.change == "retyped":
        derived.typed(value.retyped_from, value.type)
    if value.fields:
        derived.fields = value.fields.map_values(form, others)
    return derived


def either(one: Value, other: Value, form: int = 0) -> Value:
    """A column that takes its values from both, as under UNION."""
    merged = combine(form, [one, other], one.type)
    sides = [each for each in (one, other) if each is not NOTHING]  # A side that lacks the column gives nulls.
    if one.type != other.type:
        alike = len({types.family(each.type) for each in sides}) == 1
        merged.type = types.common([each.type for each in sides]) if alike else ""
    if "retyped" in (one.change, other.change):
        merged.typed(types.common([each.type_before() for each in sides]), types.common([each.type for each in sides]))
        reprinted = any(types.notation(each.type) != types.notation(each.type_before()) for each in sides)
        if reprinted and types.family(merged.type) == "text":
            merged.digest = hash((merged.digest, 1))
    if one.fields and other.fields and len(one.fields.columns) == len(other.fields.columns):
        pairs = zip(one.fields.columns, other.fields.columns, strict=True)
        merged.fields = one.fields.having([Named(a.name, a.key, either(a.value, b.value, form)) for a, b in pairs])
    return merged


class Named(msgspec.Struct, gc=False):
    name: str
    key: str
    value: Value


class Opening(msgspec.Struct, gc=False):
    """Columns that a relation has, but that we cannot name."""

    table: str = ""
    """The input that they come from under their own names, if any."""
    extra: Value = msgspec.field(default_factory=lambda: NOTHING)
    absent: frozenset[str] = frozenset()

    def value_of(self, name: str) -> Value:
        if not self.table:
            return combine(word_digest(name.lower()), [self.extra])
        column = origin(self.table, name)
        value = Value(frozenset((column,)), word_digest(column), "", column)
        return value if self.extra is NOTHING else replace(combine(0, [value, self.extra]), column=column)

    def everything(self) -> Value:
        return combine(word_digest(",".join(sorted(self.absent))), [self.value_of(EVERY)])


class Loss(msgspec.Struct, gc=False):
    table: str
    certain: bool


class Relation(msgspec.Struct, gc=False):
    columns: list[Named]
    rows: Value
    openings: tuple[Opening, ...] = ()
    lost: dict[str, Loss] = {}
    """By lower-case name: columns that would be here but for the change."""
    growth: int = 0
    dated: bool = False
    index: dict[str, list[Named]] | None = None

    def find(self, key: str) -> Sequence[Named]:
        if self.index is None:
            self.index = {column.key: [column] for column in self.columns}
            if len(self.index) < len(self.columns):
                self.index = {}
                for column in self.columns:
                    self.index.setdefault(column.key, []).append(column)
        return self.index.get(key, ())

    def open_to(self, key: str) -> list[Opening]:
        return [opening for opening in self.openings if key.lower() not in opening.absent]

    def having(self, columns: list[Named]) -> Relation:
        return replace(self, columns=columns, index=None)

    def without(self, names: Iterable[str]) -> Relation:
        """The same, but known not to have these among its unknown columns."""
        absent = frozenset(name.lower() for name in names)
        return replace(self, openings=tuple(replace(each, absent=each.absent | absent) for each in self.openings))

    def without_duplicates(self) -> Relation:
        """DuckDB calls the second `id` `id_1`."""
        self.find("")
        if self.index is None or len(self.index) == len(self.columns):
            return self
        taken: dict[str, int] = {}
        columns = []
        for column in self.columns:
            unique = column
            while unique.key in taken:
                taken[column.key] += 1
                unique = Named(f"{column.name}_{taken[column.key]}", f"{column.key}_{taken[column.key]}", column.value)
            taken[unique.key] = 0
            columns.append(unique)
        return self.having(columns)

    def map_values(self, form: int, others: Sequence[Value]) -> Relation:
        mapped = self.having([Named(c.name, c.key, derive(form, c.value, others, True)) for c in self.columns])
        mapped.openings = tuple(replace(each, extra=combine(form, [each.extra, *others])) for each in self.openings)
        return mapped

    def told_apart(self, place: int) -> Relation:
        """The same under other digests, so that the two sides of a self-join differ."""
        columns = [Named(c.name, c.key, replace(c.value, digest=hash((place, c.value.digest)))) for c in self.columns]
        apart = self.having(columns)
        apart.openings = tuple(replace(each, extra=combine(place, [each.extra])) for each in self.openings)
        return apart

    def everything(self) -> Value:
        return combine(0, [column.value for column in self.columns] + [each.everything() for each in self.openings])

    def as_value(self) -> Value:
        """Its names are part of it, as `to_json` shows."""
        names = word_digest(" ".join(column.key for column in self.columns))
        return replace(combine(names, [self.everything()]), fields=self)


def concatenate(relations: Sequence[Relation], rows: Value = NOTHING) -> Relation:
    """The columns of all, side by side."""
    if len(relations) == 1:
        return replace(relations[0], rows=rows)
    return Relation(
        [column for relation in relations for column in relation.columns],
        rows,
        tuple(opening for relation in relations for opening in relation.openings),
        {name: loss for relation in relations for name, loss in relation.lost.items()},
        sum(relation.growth for relation in relations),
        any(relation.dated for relation in relations),
    )


def relation_of(table: Table, rules: Rules) -> Relation:
    rows = origin(table.id, ROWS)
    relation = Relation([], Value(frozenset((rows,)), word_digest(rows)), growth=table.growth, dated=table.dated)
    if not table.complete:
        relation.openings = (Opening(table.id, NOTHING, table.absent),)
    values: dict[str, Value] = {}
    for name, type_name in ((column.name, column.type) for column in table.columns):
        lower = name.lower()
        column = origin(table.id, lower)
        was = origin(table.id, table.renamed_from[lower]) if lower in table.renamed_from else column
        change = "added" if lower in table.added else "retyped" if lower in table.retyped else ""
        value = values[lower] = Value(frozenset((column,)), word_digest(was), type_name, column, change)
        if change:
            value.retyped_from = table.retyped_from.get(lower, "")
        holder, own = _holder(relation, values, name, column) if "." in name else (relation, name)
        holder.columns.append(Named(own, rules.key(own), value))
    for name, certain in table.lost.items():
        holder, own = _holder(relation, values, name, None)
        holder.lost[own] = Loss(table.id, certain)
    return relation


def _holder(relation: Relation, values: dict[str, Value], name: str, column: Origin | None) -> tuple[Relation, str]:
    """The struct that `a.b` is a field of, and its name there. Whoever reads `a` whole reads that field too."""
    path, _, own = name.rpartition(".")
    struct = values.get(path.lower())
    if struct is None:
        return relation, name
    while column and path.lower() in values:
        values[path.lower()].origins |= {column}
        values[path.lower()].digest = hash((values[path.lower()].digest, word_digest(own.lower())))
        path = path.rpartition(".")[0]
    struct.fields = struct.fields or Relation([], NOTHING, dated=relation.dated)
    return struct.fields, own


def result_of(relation: Relation) -> Result:
    openings = relation.openings
    return Result(
        tuple(_outputs(relation, "")),
        relation.rows.origins,
        relation.rows.digest,
        not openings,
        tuple(dict.fromkeys(opening.table for opening in openings if opening.table)),
        NOTHING.origins.union(*(opening.extra.origins for opening in openings)),
        frozenset.intersection(*(opening.absent for opening in openings)) if openings else frozenset(),
        {name: loss.certain for name, loss in relation.lost.items()},
        relation.growth,
        relation.dated,
        hash(tuple((word_digest(opening.table), opening.extra.digest) for opening in openings)),
    )


def _outputs(relation: Relation, path: str) -> Iterator[Output]:
    for column in relation.columns:
        value = column.value
        was = value.retyped_from if value.change == "retyped" else None
        yield Output(path + column.name, value.origins, value.digest, value.type, bool(path), was)
        if value.fields and not value.fields.openings:
            yield from _outputs(value.fields, f"{path}{column.name}.")
