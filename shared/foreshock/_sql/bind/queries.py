"""Queries to relations."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from foreshock._sql import ir
from foreshock._sql.bind.names import Frame, Names
from foreshock._sql.bind.sets import apply_branch
from foreshock._sql.bind.sources import Sources
from foreshock._sql.bind.terms import Terms, renamed
from foreshock._sql.bind.values import Named, Opening, Relation, Value, combine, word_digest
from foreshock._sql.dialects import SORTS, Aliases

_ON_INPUT_ROWS = ("WHERE", "CONNECT BY")
_MAX_RECURSION_PASSES = 10


class Queries:
    def __init__(self, names: Names, table: Callable[[ir.TableRef], Relation], terms: type[Terms]) -> None:
        self._names = names
        self._table = table
        self._ctes: dict[int, Relation] = {}
        self._terms = terms(names, self._inner)
        self._sources = Sources(names, self._terms, self._inner, self._named)

    def relation(self, query: ir.Query) -> Relation:
        return self._inner(query, None)

    def _named(self, ref: ir.TableRef | ir.CteRef) -> Relation:
        if isinstance(ref, ir.TableRef):
            return self._table(ref)
        return self._ctes[ref.number]

    def _inner(self, query: ir.Query, outer: Frame | None) -> Relation:
        relation = self._query(query, outer)
        return relation.without_duplicates() if self._names.rules.renames_duplicates else relation

    def _query(self, query: ir.Query, outer: Frame | None) -> Relation:
        if isinstance(query, ir.Select):
            return self._select(query, outer)
        if isinstance(query, ir.With):
            for cte in query.ctes:
                self._cte(cte, outer)
            return self._query(query.body, outer)
        relation = self._query(query.first, outer)
        for branch in query.rest:
            relation = apply_branch(relation, self._query(branch.query, outer), branch, self._names)
        return relation

    def _cte(self, cte: ir.Cte, outer: Frame | None) -> None:
        def bind(query: ir.Query) -> Relation:
            relation = self._inner(query, outer)
            self._names.refuse_short_list(relation, cte.columns, cte.at)
            self._ctes[cte.number] = renamed(relation, cte.columns, self._names, cte.at)
            return self._ctes[cte.number]

        earlier = len(self._names.faults)
        if not cte.recursive:
            bind(cte.query)
        else:
            relation = bind(_anchor(cte.query))
            for done in range(_MAX_RECURSION_PASSES):
                previous, relation = relation, bind(cte.query)
                # A changed expression moves on by one column in each pass, even once the origins have settled.
                if done >= len(relation.columns) and _origins(previous) == _origins(relation):
                    break
        if cte.unread and self._names.rules.unread_ctes == "unknown":
            for fault in self._names.faults[earlier:]:
                fault.unless = "the warehouse skips this CTE, which nothing reads"

    def _select(self, select: ir.Select, outer: Frame | None) -> Relation:
        frame = Frame(outer)
        if len(select.sources) > 1 and self._names.rules.aliases_in_from:
            frame.early_alias = partial(self._early_alias, select, frame, set())
        rows = self._sources.enter(select.sources, frame)
        frame.early_alias = None
        self._terms.enter(select, frame)
        frame.clause, frame.grouped = "SELECT", bool(select.group or select.group_all)
        if outer and self._names.rules.later_aliases_hide:
            frame.named = {item.name.lower() for item in select.items if item.is_alias}
        kinds: list[str] = []
        output = frame.output = self._terms.items(select.items, frame, kinds)
        if select.group or select.group_all or "aggregate" in kinds:
            rows.append(self._grouping(select, frame, output, kinds))
        for clause, term in select.conditions:
            frame.clause = clause
            value = self._key(term, frame, output) if clause in SORTS else self._terms.value(term, frame)
            if clause != "WINDOW":
                rows.append(combine(word_digest(clause), [value]))
        if select.distinct:
            rows.append(output.everything())
        if "rows" in kinds or "columns" in kinds:
            sets = (c.value for c, kind in zip(output.columns, kinds, strict=True) if kind in ("rows", "columns"))
            rows += map(self._terms.unnested, sets)
        # A plain `select * from t` must leave digests alone: wrapping a table in a CTE changes nothing.
        output.rows = rows[0] if len(rows) == 1 and not select.form else combine(select.form, rows)
        if select.as_struct:
            return Relation([Named("f0_", "f0_", output.as_value())], output.rows)
        if select.as_value and output.columns:
            return _value_table(output)
        return output

    def _early_alias(self, select: ir.Select, frame: Frame, busy: set[str], key: str) -> Value | None:
        """An alias serves the FROM clause if the sources so far have all that it needs."""
        names = self._names
        item = next((item for item in select.items if item.is_alias and names.rules.key(item.name) == key), None)
        if item is None or item.kind != "scalar" or key in busy:
            return None
        earlier = len(names.faults)
        busy.add(key)
        value = self._terms.value(item.term, frame)
        busy.remove(key)
        failed = len(names.faults) > earlier
        del names.faults[earlier:]
        return None if failed else value

    def _key(self, term: ir.Term, frame: Frame, output: Relation) -> Value:
        if isinstance(term, ir.Position) and not term.of_input:
            return self._terms.position(term, output, frame.clause)
        if isinstance(term, ir.Ref):
            return self._names.resolve(term, frame, alone=True).value
        return self._terms.value(term, frame)

    def _grouping(self, select: ir.Select, frame: Frame, output: Relation, kinds: list[str]) -> Value:
        frame.clause = "GROUP BY"
        keys = frame.keys = [self._key(term, frame, output) for term in select.group]
        if select.group_all:
            keys += [c.value for c, kind in zip(output.columns, kinds, strict=True) if kind in ("scalar", "star")]
            keys += [opening.everything() for opening in output.openings]
        elif self._names.unchanged:
            self._check_captured_aliases(select, frame, keys)
        if self._names.unchanged:
            self._check_lateral_aliases(select, frame, output, keys)
        if output.growth and not select.group_all:
            self._check_grouping(select, output, kinds, keys)
        return combine(word_digest("GROUP BY"), keys if select.group_in_sets else sorted(keys, key=_digest))

    def _check_captured_aliases(self, select: ir.Select, frame: Frame, keys: list[Value]) -> None:
        """In `select upper(city) as place ... group by place`, a new column `place` wins over the alias."""
        for term, key in zip(select.group, keys, strict=True):
            if key.change == "added" and isinstance(term, ir.Ref) and term.parts[0] in frame.aliases:
                aliased, kind = frame.aliases[term.parts[0]]
                if not _is_grouped(aliased, keys):
                    detail = "would mean the new column rather than the alias, which is then not grouped"
                    unless = "its subquery reads only grouped columns of this query" if kind == "subquery" else ""
                    self._names.fault("grouping", term.parts[0], "GROUP BY", term.at, [key], detail, unless)

    def _check_lateral_aliases(self, select: ir.Select, frame: Frame, output: Relation, keys: list[Value]) -> None:
        """In `select sum(n) as total, total / 2 as half`, a new column `total` wins too, and is not grouped."""
        found = (column for name in frame.aliases for each in frame.relations for column in each.find(name))
        added = {each.key: each.value for each in found if each.value.change == "added"}
        if not added:
            return
        rules, grouped = self._names.rules, {key.digest for key in keys}
        places = [
            ("SELECT", item.term, item.kind == "aggregate", rules.key(item.name))
            for item in select.items
            if not any(column.value.digest in grouped for column in output.find(rules.key(item.name)))
        ]
        places += [(clause, term, True, "") for clause, term in select.conditions if clause not in _ON_INPUT_ROWS]
        for clause, term, may_aggregate, own_name in places:
            alone = clause in SORTS and isinstance(term, ir.Ref)
            if clause not in rules.aliases or rules.aliases[clause][not alone] is not Aliases.AFTER_COLUMNS:
                continue
            for ref in _bare_names(term):
                name = ref.parts[0]
                if (new := added.get(name)) and new.digest not in grouped and name != own_name:
                    # The name may stand in an aggregate's FILTER, or in a part that is itself a key.
                    filters = may_aggregate and frame.aliases[name][1] != "aggregate"
                    unsure = filters or rules.guessed or any(new.origins <= key.origins for key in keys)
                    detail = "would mean the new column rather than the alias, and that column is not grouped"
                    unless = "the warehouse allows that name here" if unsure else ""
                    self._names.fault("grouping", name, clause, ref.at, [new], detail, unless)

    def _check_grouping(self, select: ir.Select, output: Relation, kinds: list[str], keys: list[Value]) -> None:
        """`select *, count(*) ... group by 1, 2` fits one number of columns only."""
        at = next((item.term.at for item in select.items if isinstance(item.term, ir.Star)), 0)
        places = [term for term in select.group if isinstance(term, ir.Position)]
        if output.openings and places and self._names.unchanged:
            self._names.fault("grouping", "*", "SELECT", at, detail="no longer matches the positions in GROUP BY")
            return
        grouped = Counter(key.digest for key in keys)
        copies: dict[int, set[str]] = {}  # Two columns of one value, as `a` and `a as b`, need a key each.
        stars = (item.term for item in select.items if isinstance(item.term, ir.Star))
        replaced = {ref.parts[-1] for star in stars for ref, _ in star.replace}
        for column, kind in zip(output.columns, kinds, strict=True):
            if kind != "star":
                continue
            alike = copies.setdefault(column.value.digest, set())
            alike.add(column.key)
            has_key = len(alike) <= grouped[column.value.digest]
            if not (_is_grouped(column.value, keys) if column.key in replaced else has_key):
                detail = f"now gives `{column.name}`, which is not in GROUP BY"
                self._names.fault("grouping", "*", "SELECT", at, [column.value], detail)
        for place in places:
            if kinds[place.number - 1 : place.number] in (["aggregate"], ["window"]):
                self._names.fault("grouping", str(place.number), "GROUP BY", place.at, detail="now means an aggregate")


def _bare_names(term: ir.Term) -> Iterator[ir.Ref]:
    """The unqualified names in an expression, outside its aggregates and subqueries."""
    if isinstance(term, ir.Ref) and len(term.parts) == 1 and term.within != "aggregate":
        yield term
    elif isinstance(term, ir.Call | ir.Carry):
        for part in (term.value, *term.parts) if isinstance(term, ir.Carry) else term.parts:
            yield from _bare_names(part)


def _digest(value: Value) -> int:
    return value.digest


def _value_table(output: Relation) -> Relation:
    """The columns of `select as value x` are the fields of `x`, if it is a struct."""
    value = output.columns[0].value
    if value.fields:
        return replace(value.fields, rows=output.rows)
    return output if value.type else replace(output, openings=(Opening("", value),))


def _is_grouped(value: Value, keys: list[Value]) -> bool:
    """It is a key, or an expression over columns that are."""
    if any(key.digest == value.digest for key in keys):
        return True
    return not value.column and value.origins <= frozenset[str]().union(*(key.origins for key in keys if key.column))


def _anchor(query: ir.Query) -> ir.Query:
    if isinstance(query, ir.With):
        return ir.With(query.ctes, _anchor(query.body))
    if isinstance(query, ir.Select) and query.sources and isinstance(query.sources[0].body, ir.Derived):
        return _anchor(query.sources[0].body.query)
    return query.first if isinstance(query, ir.SetOperation) else query


def _origins(relation: Relation) -> list[frozenset[str]]:
    return [relation.rows.origins, *(column.value.origins for column in relation.columns)]
