"""Terms to values, and stars to columns."""

from __future__ import annotations

import re
from collections.abc import Callable

from msgspec.structs import replace

from foreshock._sql import ir
from foreshock._sql.bind import frames
from foreshock._sql.bind.inference import infer
from foreshock._sql.bind.names import Frame, Names
from foreshock._sql.bind.values import (
    NOTHING,
    Named,
    Opening,
    Relation,
    Value,
    combine,
    concatenate,
    derive,
    word_digest,
)


class Terms:
    def __init__(self, names: Names, query: Callable[[ir.Query, Frame | None], Relation]) -> None:
        self._names = names
        self._rules = names.rules
        self._query = query

    def value(self, term: ir.Term, frame: Frame) -> Value:
        if type(term) is ir.Ref:
            return self._names.resolve(term, frame).value
        if type(term) is ir.Call:
            parts = [self.value(part, frame) for part in term.parts]
            value = combine(term.form, parts, term.type)
            return infer(value, term, parts, frame, self._names) if term.shape else value
        match term:
            case ir.Carry():
                others = [self.value(part, frame) for part in term.parts]
                carried = self.value(term.value, frame)
                value = derive(term.form, carried, others, term.same_type)
                return infer(value, term, [carried, *others], frame, self._names) if term.shape else value
            case ir.Member():
                holder, key = self.value(term.value, frame), term.field.parts[0]
                if holder.fields is None:  # Unlike a struct's fields, the keys of a map or of JSON have case.
                    return combine(word_digest(key), [holder])
                return self._names.member(holder, key, term.field, frame.clause).value
            case ir.Record():
                return self.items(term.fields, frame).as_value()
            case ir.Nested():
                return self._nested(term, frame)
            case ir.Star():
                return self.star(term, frame).as_value()
            case ir.Position():
                table = self._names.table(term.table, frame) if term.table else None
                return self.position(term, table or concatenate(frame.relations), frame.clause)
        raise AssertionError(term)

    def enter(self, select: ir.Select, frame: Frame) -> None:
        """Called between a SELECT's sources and its list."""

    def unnested(self, array: Value) -> Value:
        """What decides the number of rows that it gives."""
        return array

    def position(self, term: ir.Position, relation: Relation, clause: str) -> Value:
        if relation.openings or term.number == 0:
            return relation.everything()
        if term.number > len(relation.columns):
            self._names.fault("width", str(term.number), clause, term.at, detail="is past the last column")
            return NOTHING
        return relation.columns[term.number - 1].value

    def items(self, items: tuple[ir.Item, ...], frame: Frame, kinds: list[str] | None = None) -> Relation:
        """A SELECT list. `kinds` gains the kind of each column, or `star`."""
        parts: list[Relation] = []
        listed: Relation | None = None
        for item in items:
            if type(item.term) is ir.Star or item.each or item.kind == "columns":
                listed = None
                parts.append(self._spread(item, frame))
                if kinds is not None:
                    kinds += [item.kind if item.each else "star"] * len(parts[-1].columns)
                continue
            if listed is None:
                listed = Relation([], NOTHING)
                parts.append(listed)
            listed.columns.append(self._item(item, frame))
            if kinds is not None:
                kinds.append(item.kind)
        whole = concatenate(parts)
        if (
            not (whole.columns or whole.openings)
            and items
            and isinstance(star := items[0].term, ir.Star)
            and star.exclude
        ):
            self._names.fault("width", "*", frame.clause, star.at, detail="leaves no column")
        return whole

    def _item(self, item: ir.Item, frame: Frame) -> Named:
        if not item.name and type(item.term) is ir.Ref:
            return self._names.resolve(item.term, frame)
        column = Named(item.name, self._rules.key(item.name), self.value(item.term, frame))
        if item.is_alias:
            frame.aliases[column.key] = (column.value, "subquery" if type(item.term) is ir.Nested else item.kind)
        return column

    def _spread(self, item: ir.Item, frame: Frame) -> Relation:
        if type(item.term) is ir.Star and not item.name:
            return self.star(item.term, frame)
        if item.each:
            mapped = self.star(item.each, frame).map_values(0, [self.value(item.term, frame)])
            return _under_alias(mapped, item.each.pattern, item.name) if item.name else mapped
        column = self._item(item, frame)
        if item.name and item.kind != "columns":
            return Relation([column], NOTHING)
        fields = column.value.fields  # `unnest(address)` and `inline(lines)` give these as columns.
        return Relation([column], NOTHING, (Opening("", column.value),), fields.lost if fields else {})

    def star(self, star: ir.Star, frame: Frame) -> Relation:
        """`* exclude (secret)` still needs `secret` to exist."""
        if star.pattern and star.pattern.startswith(frames.MARK):
            return frames.apply_step(star.pattern, frame.relations, self._names, star.at)
        relation = self._star_input(star, frame)
        if star.pattern is not None:
            relation = self._matching(relation, star, frame.clause)
        if star.exclude:
            relation, star = self._without_fields(relation, star, frame)
        if star.exclude or star.replace or star.rename:
            relation = self._modified(relation, star, frame)
        if not star.exact:
            return Relation([], NOTHING, (Opening("", relation.everything()),), relation.lost)
        return relation

    def _star_input(self, star: ir.Star, frame: Frame) -> Relation:
        if star.of is None:
            return concatenate(frame.relations)
        if type(star.of) is ir.Ref and (table := self._names.table(star.of, frame)):
            return table
        value = self.value(star.of, frame)
        return value.fields or Relation([], NOTHING, (Opening("", value),))

    def _without_fields(self, relation: Relation, star: ir.Star, frame: Frame) -> tuple[Relation, ir.Star]:
        """Applies `* except (address.zip)`, and returns the star with the whole columns that are left to exclude."""
        columns = []
        for ref in star.exclude:
            if len(ref.parts) == 1 or self._names.table(ir.Ref(ref.parts[:-1], ref.at), frame):
                columns.append(ref)
            else:
                self._names.resolve(ref, Frame(None, "EXCLUDE", [relation], frame.tables))
                relation = _without_path(relation, ref.parts[ref.parts[0] in frame.tables :])
        return relation, replace(star, exclude=tuple(columns))

    def _modified(self, relation: Relation, star: ir.Star, frame: Frame) -> Relation:
        def named(ref: ir.Ref, clause: str) -> list[Named]:
            holder = self._names.table(ir.Ref(ref.parts[:-1], ref.at), frame) if len(ref.parts) > 1 else relation
            return self._names.all_named(holder or relation, ref, clause)

        gone = {id(column) for ref in star.exclude for column in named(ref, "EXCLUDE")}
        swapped: dict[int, Named] = {}
        for ref, term in star.replace:
            for column in named(ref, "REPLACE"):
                swapped[id(column)] = Named(column.name, column.key, self.value(term, frame))
        for ref, name in star.rename:
            optional = not self._rules.rename_needs_column
            if optional and not (relation.find(ref.parts[-1]) or relation.open_to(ref.parts[-1])):
                if loss := relation.lost.get(ref.parts[-1].lower()):
                    relation = replace(relation, lost=relation.lost | {name.lower(): loss})
                continue
            for column in named(ref, "RENAME"):
                new = swapped[id(column)] = Named(name, self._rules.key(name), swapped.get(id(column), column).value)
                frame.aliases[new.key] = (new.value, "scalar")
        columns = [swapped.get(id(column), column) for column in relation.columns if id(column) not in gone]
        known = set(map(id, relation.columns)) if swapped else ()
        columns += [column for old, column in swapped.items() if old not in known]  # Found among unknown columns.
        refs = [*star.exclude, *(ref for ref, _ in star.replace), *(ref for ref, _ in star.rename)]
        modified = relation.having(columns).without(ref.parts[-1] for ref in refs)
        modified.lost = {
            name: loss for name, loss in relation.lost.items() if all(name != r.parts[-1].lower() for r in refs)
        }
        return modified

    def _matching(self, relation: Relation, star: ir.Star, clause: str) -> Relation:
        try:
            matches = re.compile(star.pattern or "").search
        except re.error:
            return Relation([], NOTHING, (Opening("", relation.everything()),))
        picked = relation.having([column for column in relation.columns if matches(column.name)])
        picked.lost = {name: loss for name, loss in relation.lost.items() if matches(name)}
        picked.growth = sum(column.value.change == "added" for column in picked.columns) - len(picked.lost)
        if not picked.columns and not picked.openings:
            self._names.fault("width", "*", clause, star.at, detail="matches no column")
        return picked

    def _nested(self, term: ir.Nested, frame: Frame) -> Value:
        relation = self._query(term.query, frame)
        if term.rows_only:
            return combine(word_digest("exists"), [relation.rows])
        if relation.growth and self._names.unchanged:
            self._names.fault("width", "*", frame.clause, _first_star(term.query), detail=_WIDTH_OF_SUBQUERY)
        only = relation.columns[0].value if len(relation.columns) == 1 and not relation.openings else None
        return derive(0, only or relation.everything(), [relation.rows], True)


_WIDTH_OF_SUBQUERY = "no longer gives its subquery the number of columns that is expected of it"


def _under_alias(relation: Relation, pattern: str | None, alias: str) -> Relation:
    r"""`columns('kwh_(.*)') as '\1'` names each column after what it matched."""
    try:
        search = re.compile(pattern or ".*").search
    except re.error:
        return relation

    def name(old: str) -> str:
        found = search(old)
        groups = dict(enumerate((found[0], *found.groups()))) if found else {}
        return re.sub(r"\\(\d)", lambda number: groups.get(int(number[1])) or "", alias)

    named = relation.having([Named(name(c.name), name(c.name).lower(), c.value) for c in relation.columns])
    named.lost = {name(old).lower(): loss for old, loss in relation.lost.items()}
    named.openings = tuple(Opening("", opening.everything()) for opening in relation.openings)
    return named


def _without_path(relation: Relation, path: tuple[str, ...]) -> Relation:
    columns = []
    for column in relation.columns:
        if column.key != path[0] or (len(path) > 1 and not column.value.fields):
            columns.append(column)
        elif len(path) > 1 and column.value.fields:
            columns.append(replace(column, value=_without_path(column.value.fields, path[1:]).as_value()))
    return relation.having(columns)


def _first_star(query: ir.Query) -> int:
    while not isinstance(query, ir.Select):
        query = query.body if isinstance(query, ir.With) else query.first
    return next((item.term.at for item in query.items if isinstance(item.term, ir.Star)), 0)


def renamed(relation: Relation, names: tuple[str, ...], resolver: Names, at: int) -> Relation:
    """`t (a, b)` renames by position, so that another column may come to stand under a name."""
    if not names:
        return relation
    key = resolver.rules.key
    if relation.openings:
        anything = relation.everything()
        return replace(relation.having([Named(name, key(name), anything) for name in names]), lost={})
    if len(names) > len(relation.columns):
        resolver.fault("width", names[-1], "FROM", at, detail="is one name more than there are columns")
    values = [column.value for column in relation.columns] + [NOTHING] * len(names)
    columns = [Named(name, key(name), value) for name, value in zip(names, values, strict=False)]
    relation = relation.having(columns + relation.columns[len(names) :])
    return relation.without_duplicates() if resolver.rules.renames_duplicates else relation
