"""FROM clauses: tables, joins, table functions and pivots."""

from __future__ import annotations

from collections.abc import Callable

from msgspec.structs import replace

from foreshock._sql import ir
from foreshock._sql.bind.names import Frame, Names
from foreshock._sql.bind.terms import Terms, renamed
from foreshock._sql.bind.values import (
    NOTHING,
    Named,
    Opening,
    Relation,
    Value,
    combine,
    concatenate,
    derive,
    either,
    word_digest,
)
from foreshock._sql.binding import Fault
from foreshock._sql.signatures import refuses


def _length(array: Value) -> Value:
    """How many elements an array of structs has does not depend on their fields."""
    return Value(frozenset((array.column,)), word_digest(array.column)) if array.fields and array.column else array


class Sources:
    def __init__(
        self,
        names: Names,
        terms: Terms,
        query: Callable[[ir.Query, Frame | None], Relation],
        named: Callable[[ir.TableRef | ir.CteRef], Relation],
    ) -> None:
        self._names, self._terms, self._query, self._named = names, terms, query, named
        self._rules = names.rules

    def enter(self, sources: tuple[ir.Source, ...], frame: Frame) -> list[Value]:
        """Puts the sources in the frame, and returns what decides their rows."""
        rows: list[Value] = []
        for source in sources:
            join = source.join
            frame.clause, frame.outer_join = "FROM", bool(join and join.side in ("RIGHT", "FULL"))
            relation = self._relation(source, frame)
            rows.append(relation.rows)
            frame.entered.append(relation.rows)
            if join and (join.using or join.natural):
                rows += self._join_on_names(join, relation, frame)
            else:
                frame.relations.append(relation)
            if alias := source.pivot_alias or source.alias:
                frame.tables.setdefault(alias, []).append(relation)
            if join:
                frame.clause = "JOIN"
                rows.append(combine(join.form, [self._terms.value(term, frame) for term in join.on]))
                if join.filters_only:
                    frame.tables.pop(alias, None)
                    frame.relations[:] = [each for each in frame.relations if each is not relation]
        return rows

    def _relation(self, source: ir.Source, frame: Frame) -> Relation:
        relation = self._body(source, frame)
        self._names.refuse_short_list(relation, source.columns, source.at)
        relation = renamed(relation, source.columns, self._names, source.at)
        if source.form:
            relation = replace(relation, rows=combine(source.form, [relation.rows]))
        for pivot in source.pivots:
            relation = renamed(self._pivot(pivot, relation, source, frame), pivot.columns, self._names, pivot.at)
        if frame.relations or frame.outer:
            earlier = [each for level in frame.outward() for each in level.entered]
            if any(not relation.rows.origins.isdisjoint(each.origins) for each in earlier):
                return relation.told_apart(len(earlier))
        return relation

    def _body(self, source: ir.Source, frame: Frame) -> Relation:
        match body := source.body:
            case ir.TableRef() | ir.CteRef():
                return self._named(body)
            case ir.Derived():
                return self._query(
                    body.query, frame if body.lateral or self._rules.subqueries_are_lateral else frame.outer
                )
            case ir.Function():
                return self._function(body, frame, source.at)
            case ir.Joined():
                inner = Frame(frame.outer)
                rows = self.enter(body.sources, inner)
                frame.tables |= {} if source.alias else inner.tables
                return concatenate(inner.relations, combine(0, rows))

    def _function(self, function: ir.Function, frame: Frame, at: int) -> Relation:
        arguments = [self._terms.value(argument, frame) for argument in function.arguments]
        arguments += [self._given_whole(self._query(query, frame), at) for query in function.inputs]
        whole = combine(function.form, arguments)
        relation = Relation([], combine(function.form, [self._terms.unnested(_length(each)) for each in arguments]))
        if function.columns is None:
            relation.openings = (Opening("", whole),)
        for place, name in enumerate(function.columns or ()):
            if function.paired and place < len(arguments):
                value = derive(function.form, arguments[place])
            else:
                value = combine(place, [relation.rows if function.paired or function.element is not None else whole])
            relation.columns.append(Named(name, self._rules.key(name), value))
        if function.element is None:
            return relation
        return concatenate([self._elements(function, arguments[0], frame), relation], relation.rows)

    def _elements(self, function: ir.Function, array: Value, frame: Frame) -> Relation:
        """In `unnest(lines) as line`, `line` is the element. If that is a struct, `*` gives its fields instead."""
        name = function.element or "f0_"
        whole = Relation([Named(name, self._rules.key(name), derive(function.form, array))], NOTHING)
        if function.element and self._rules.range_variables_win:
            frame.preferred[self._rules.key(name)] = [whole]
        if not function.spreads_fields or (array.type and not array.fields and "struct" not in array.type.lower()):
            return whole
        return array.fields or Relation([], NOTHING, (Opening("", array),))

    def _given_whole(self, table: Relation, at: int) -> Value:
        for name, loss in table.lost.items():
            unless = "the function that is given this table does not need it"
            self._names.faults.append(Fault("missing", name, "FROM", at, (loss.table,), unless=unless))
        return combine(0, [table.rows, table.everything()])

    def _join_on_names(self, join: ir.Join, right: Relation, frame: Frame) -> list[Value]:
        """USING and NATURAL: each shared name must be on both sides, and comes out once."""
        left = concatenate(frame.relations)
        refs = list(join.using)
        conditions: list[Value] = []
        if join.natural:
            refs = [ir.Ref((column.key,), join.at) for column in left.columns if right.find(column.key)]
            if left.openings or right.openings:
                conditions += [left.everything(), right.everything()]
            elif not refs and self._rules.natural_joins_need_a_column:
                self._names.fault("width", "NATURAL JOIN", "NATURAL JOIN", join.at, detail="has no column to join on")
        clause = "NATURAL JOIN" if join.natural else "USING"
        merged: dict[str, Named] = {}
        twins: list[Named] = []
        for ref in refs:
            sides = (Frame(None, clause, frame.relations, preferred=frame.preferred), Frame(None, clause, [right]))
            for side, relation in zip(sides, (left, right), strict=True) if self._rules.using_takes_first else ():
                if len(same := relation.find(ref.parts[0])) > 1:
                    side.relations = [Relation([same[0]], NOTHING)]
                    twins += same[1:]
            ours, theirs = (self._names.resolve(ref, side) for side in sides)
            self._check_types("mix" if join.side == "FULL" else "equal", ours.value, theirs.value, ref, clause)
            conditions += [ours.value, theirs.value]
            value = {"RIGHT": theirs.value, "FULL": either(ours.value, theirs.value)}.get(join.side, ours.value)
            merged[ref.parts[0]] = Named(ours.name, ref.parts[0], value)
        if not join.filters_only:
            joined = self._joined(left, right, merged)
            frame.relations = [joined.having([*joined.columns, *twins]) if twins else joined]
            if self._rules.using_columns_win:
                frame.preferred |= {key: [Relation([column], NOTHING)] for key, column in merged.items()}
        return conditions

    def _joined(self, left: Relation, right: Relation, merged: dict[str, Named]) -> Relation:
        def certainly_lost(relation: Relation) -> list[str]:
            return [name for name, loss in relation.lost.items() if loss.certain and self._names.unchanged]

        joined = concatenate(
            [left.without([*merged, *certainly_lost(right)]), right.without([*merged, *certainly_lost(left)])]
        )
        if self._rules.using_columns_first or not all(map(left.find, merged)):
            return joined.having([*merged.values(), *(each for each in joined.columns if each.key not in merged)])
        others = (column for column in right.columns if column.key not in merged)
        return joined.having([*(merged.get(column.key, column) for column in left.columns), *others])

    def _check_types(self, operator: str, one: Value, other: Value, ref: ir.Ref, clause: str) -> None:
        if "retyped" in (one.change, other.change) and refuses(self._rules, operator, one.type, other.type):
            changed = one if one.change else other
            unless = "" if refuses(self._rules, "equal", one.type, other.type) else "nothing reads the merged column"
            self._names.fault("type", ref.parts[0], clause, ref.at, [changed], changed.type, unless)

    def _pivot(self, pivot: ir.Pivot, relation: Relation, source: ir.Source, frame: Frame) -> Relation:
        """A pivot groups by every column that it does not name, so an added column changes its rows."""
        tables = (frame.tables if isinstance(source.body, ir.Joined) else {}) | {source.alias: [relation]}
        inner = Frame(frame.outer, "UNPIVOT" if pivot.unpivots else "PIVOT", [relation], tables)
        made = combine(pivot.form, [self._terms.value(term, inner) for term in pivot.consumed])
        consumed = {key for term in pivot.consumed for key in self._keys(term, inner)}
        kept = relation.having([column for column in relation.columns if column.key not in consumed]).without(consumed)
        kept.lost = {name: loss for name, loss in kept.lost.items() if name not in map(str.lower, consumed)}
        if pivot.group is not None:
            kept = self._terms.items(tuple(map(ir.Item, pivot.group)), inner)
        if pivot.made is None:
            new = Relation([], NOTHING, (Opening("", made),))
        else:
            columns = [Named(name, self._rules.key(name), combine(word_digest(name), [made])) for name in pivot.made]
            new = Relation(columns, NOTHING)
        pivoted = concatenate(
            [kept, new], combine(pivot.form, [relation.rows, made if pivot.unpivots else kept.everything()])
        )
        if pivot.unpivots and any(isinstance(term, ir.Star) for term in pivot.consumed):
            added = sum(column.value.change == "added" for column in kept.columns)
            return replace(pivoted, growth=added - len(pivoted.lost))
        return pivoted

    def _keys(self, term: ir.Term, frame: Frame) -> list[str]:
        """The columns that a term names."""
        match term:
            case ir.Ref():
                return [term.parts[-1]]
            case ir.Star():
                picked = self._terms.star(term, frame)
                return [*(column.key for column in picked.columns), *picked.lost]
            case ir.Call():
                return [key for part in term.parts for key in self._keys(part, frame)]
            case ir.Carry():
                return [key for part in (term.value, *term.parts) for key in self._keys(part, frame)]
        return []
