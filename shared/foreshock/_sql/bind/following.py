"""A binder that follows the content of some columns: which JSON paths are taken, and what meets an enum value.

Each `Trace` stands among a value's origins as a marker, and so flows through CTEs, joins and unions as columns do.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from msgspec.structs import replace

from foreshock._sql import ir
from foreshock._sql.bind import Binder
from foreshock._sql.bind.names import Frame, Names, _Search
from foreshock._sql.bind.terms import Terms
from foreshock._sql.bind.values import NOTHING, Named, Relation, Value, combine, derive, word_digest
from foreshock._sql.binding import Origin, origin
from foreshock._sql.dialects import Rules
from foreshock._sql.traces import State, Trace

_FOLDS: dict[str, Callable[[str], str]] = {"same": str, "lower": str.lower, "upper": str.upper}
_Holding = tuple[int, str]
"""The expression with this digest holds this enum value."""
_Truth = dict[_Holding, bool]
"""What a condition gives then, where that is certain."""


class FollowingBinder(Binder):
    """Needs SQL that was lowered under `Rules.sensed`. `field` is the path at which enum values stand."""

    def __init__(self, followed: Mapping[Origin, Iterable[Trace]], field: Sequence[str] | None = None) -> None:
        super().__init__()
        self.field = field
        self._traces = {column: tuple(traces) for column, traces in followed.items()}
        self._markers: dict[Trace, Origin] = {}

    def traces(self, origins: Iterable[Origin]) -> list[Trace]:
        return [trace for each in sorted(self._traces.keys() & origins) for trace in self._traces[each]]

    def others(self, origins: frozenset[Origin]) -> frozenset[Origin]:
        return origins.difference(self._traces)

    def marked(self, value: Value, traces: Iterable[Trace]) -> Value:
        """With these too."""
        markers = {self._marker(trace) for trace in traces}
        return replace(value, origins=value.origins | markers) if markers else value

    def changed(self, value: Value, change: Callable[[Trace], Trace | None]) -> Value:
        if not (traces := self.traces(value.origins)):
            return value
        return self.marked(replace(value, origins=self.others(value.origins)), filter(None, map(change, traces)))

    def _marker(self, trace: Trace) -> Origin:
        if trace not in self._markers:
            self._markers[trace] = origin("", str(len(self._markers)))
            self._traces[self._markers[trace]] = (trace,)
        return self._markers[trace]

    def _resolvers(self, script: ir.Script, rules: Rules, unchanged: bool) -> tuple[Names, type[Terms]]:
        return _FollowingNames(rules, self, id(script)), _FollowingTerms


class _FollowingNames(Names):
    def __init__(self, rules: Rules, binder: FollowingBinder, script: int) -> None:
        super().__init__(rules, False)
        self.binder, self.script = binder, script

    def spent(self, value: Value, state: State = "used", at: int = -1, detail: str = "") -> Value:
        """It is no longer the piece itself."""

        def change(trace: Trace) -> Trace:
            if trace.state != "intact":
                return trace
            placed = trace._replace(script=self.script, at=at, detail=detail) if at >= 0 else trace
            return placed._replace(state=state)

        return self.binder.changed(value, change)

    def taken(self, value: Value, keys: tuple[ir.Key, ...], at: int, state: State = "intact") -> Value:
        def change(trace: Trace) -> Trace | None:
            if trace.state == "used":  # The document was rewritten on its way here.
                return trace._replace(state="opaque", script=self.script, at=at)
            if trace.state != "intact" or not (keys or state != "intact"):
                return trace
            path = (*trace.path, *keys)
            deeper = trace._replace(path=path, state=state, script=self.script, at=at)
            return deeper if self.binder.field is None or deeper.overlaps(self.binder.field) else None

        return self.binder.changed(value, change)

    def whole(self, value: Value) -> Value:
        """A struct is no document, though a field of it is. PostgreSQL's alias of a function is its one column."""
        return value if value.fields is None or _is_one_value(value.fields) else self.spent(value)

    def member(self, value: Value, key: str, ref: ir.Ref, clause: str) -> Named:
        found = super().member(value, key, ref, clause)
        return found if value.fields else replace(found, value=self.taken(found.value, ((key, True),), ref.at))

    def _bare(self, search: _Search, frame: Frame, alone: bool) -> Named:
        """In `from raw, json_array_elements(lines) line`, `line` is hardly one of the unknown columns of `raw`."""
        found, row = super()._bare(search, frame, alone), self.table(ir.Ref((search.key,), 0), frame)
        return replace(found, value=row.as_value()) if search.possible and row and _is_one_value(row) else found

    def _note_absence(self, relations: Sequence[Relation], search: _Search) -> None:
        """A column that we cannot name may be any piece of what went into it."""
        earlier = len(search.possible)
        super()._note_absence(relations, search)
        search.possible[earlier:] = [
            each if each.column else self.spent(each, "opaque", search.ref.at) for each in search.possible[earlier:]
        ]


class _FollowingTerms(Terms):
    _names: _FollowingNames

    def __init__(self, names: Names, query: Callable[[ir.Query, Frame | None], Relation]) -> None:
        super().__init__(names, query)
        self._binder = self._names.binder
        self._truths: dict[int, _Truth] = {}
        """By the `id` of a term."""
        self._compared: list[tuple[Trace, ir.Sense]] = []
        self._wrapped: dict[int, int] = {}
        """From the digest of `lower(status)` to that of `status`."""
        self._arrays: dict[int, Value] = {}
        """From the digest of a `field` to the array whose length gives the rows."""
        self._filters: dict[int, tuple[Frame, set[_Holding]]] = {}
        self._barred: set[_Holding] = set()
        """What cannot be so in this branch of a CASE."""

    def enter(self, select: ir.Select, frame: Frame) -> None:
        """A value that WHERE keeps out reaches nothing after it."""
        for clause, term in select.conditions if self._binder.field is not None else ():
            if clause == "WHERE" and isinstance(term, ir.Call) and len(term.parts) == 1:
                frame.clause = clause
                self.value(term, frame)
                self._filters[id(frame)] = frame, _giving(False, self._truths.get(id(term.parts[0]), {}))

    def unnested(self, array: Value) -> Value:
        return self._names.spent(self._arrays.pop(array.digest, array), "shallow")

    def value(self, term: ir.Term, frame: Frame) -> Value:
        return self._admitted(self._names.whole(self._value(term, frame)), frame)

    def star(self, star: ir.Star, frame: Frame) -> Relation:
        relation = super().star(star, frame)
        return relation.having([replace(c, value=self._admitted(c.value, frame)) for c in relation.columns])

    def _item(self, item: ir.Item, frame: Frame) -> Named:
        column = super()._item(item, frame)
        return replace(column, value=self._admitted(self._names.whole(column.value), frame))

    def _admitted(self, value: Value, frame: Frame) -> Value:
        filtered = self._filters[id(frame)][1] if id(frame) in self._filters and frame.clause != "WHERE" else set()
        barred = {held for digest, held in filtered | self._barred if digest == value.digest}
        if not barred:
            return value
        return self._binder.changed(value, lambda t: None if t.state == "intact" and t.value in barred else t)

    def _value(self, term: ir.Term, frame: Frame) -> Value:
        spent = self._names.spent
        match term:
            case ir.Call(sense=ir.Sense(kind="case") as sense):
                return self._case(term, sense, frame)
            case ir.Call():
                parts = [self.value(part, frame) for part in term.parts]
                if term.sense:
                    return self._sensed(term, term.sense, parts)
                return spent(combine(term.form, parts, term.type))
            case ir.Carry():
                others = [spent(self.value(part, frame)) for part in term.parts]
                return derive(term.form, self.value(term.value, frame), others, term.same_type)
            case ir.Member():
                return self._names.member(self.value(term.value, frame), term.field.parts[0], term.field, "").value
            case ir.Nested():
                earlier, relation = len(self._compared), self._query(term.query, frame)
                del self._compared[earlier:]
                only = relation.columns[0].value if len(relation.columns) == 1 else spent(relation.everything())
                return derive(0, NOTHING if term.rows_only else only, [spent(relation.rows)], True)
        return super().value(term, frame)

    def _sensed(self, term: ir.Call, sense: ir.Sense, parts: list[Value]) -> Value:
        names, value = self._names, combine(term.form, parts)
        match sense.kind:
            case "path" | "computed":
                taken = names.taken(parts[0], sense.keys, sense.at, "intact" if sense.kind == "path" else "computed")
                return combine(term.form, [taken, *map(names.spent, parts[1:])])
            case "field":
                self._arrays[value.digest] = parts[0]
                return names.taken(value, sense.keys, sense.at)
            case "same" | "lower" | "upper":
                if len(holders := [part for part in parts if self._held(part)]) == 1:
                    self._wrapped[value.digest] = holders[0].digest
                fold = _FOLDS[sense.kind]
                return self._binder.changed(value, lambda trace: trace._replace(spelled=fold(trace.spelled)))
            case "shallow":
                return names.spent(value, "shallow")
            case "opaque":
                return names.spent(value, "opaque", sense.at, sense.name)
            case "among" | "like":
                return self._binder.marked(names.spent(value), self._compare(term, sense, parts[0]))
        truths = [self._truths.get(id(part), {}) for part in term.parts]
        self._truths[id(term)] = _joined(sense.kind, truths)
        if sense.kind == "not":
            value = self._binder.changed(value, lambda t: t._replace(state="excluded") if t.state == "unlisted" else t)
        return names.spent(value)

    def _held(self, value: Value) -> list[Trace]:
        """The enum values that it can be."""
        field = self._binder.field
        traces = self._binder.traces(value.origins) if field is not None else ()
        return [trace for trace in traces if trace.state == "intact" and trace.is_at(field or ())]

    def _compare(self, term: ir.Call, sense: ir.Sense, tested: Value) -> list[Trace]:
        found, outcomes = [], dict[str, set[bool]]()
        for trace in self._held(tested):
            self._compared.append((trace, sense))
            at = _place_of(trace.spelled, sense)
            outcomes.setdefault(trace.value or "", set()).add(at is not None)
            here = trace._replace(script=self._names.script)
            if at is not None and sense.kind == "among":
                found.append(here._replace(state="compared", at=at))
            elif at is None and sense.kind == "among" and len(named := _named([sense])) > 1:
                found.append(here._replace(state="unlisted", at=sense.literals[0][1], named=named))
        digests = [tested.digest]
        while digests[-1] in self._wrapped:
            digests.append(self._wrapped[digests[-1]])
        certain = {held: True in each for held, each in outcomes.items() if len(each) == 1}
        self._truths[id(term)] = {(digest, held): truth for held, truth in certain.items() for digest in digests}
        return found

    def _case(self, term: ir.Call, sense: ir.Sense, frame: Frame) -> Value:
        outer, start = self._barred, len(self._compared)
        conditions = [self._names.spent(self.value(part, frame)) for part in term.parts[:-1:2]]
        tests, results, caught = self._compared[start:], [], set[_Holding]()
        for place in range(0, len(term.parts), 2):
            truth = self._truths.get(id(term.parts[place]), {}) if term.parts[place + 1 :] else {}
            self._barred = outer | caught | _giving(False, truth)
            results.append(self.value(term.parts[min(place + 1, len(term.parts) - 1)], frame))
            caught |= _giving(True, truth)
        self._barred = outer
        del self._compared[start:]
        has_else = len(term.parts) % 2 == 1
        passed = {trace.value for trace in self._binder.traces(results[-1].origins)} if has_else else set()
        unknown = []
        for trace in {trace for trace, _ in tests if trace.value not in passed}:
            senses = [each for other, each in tests if (other.origin, other.value) == (trace.origin, trace.value)]
            own = [(other, each) for other, each in tests if other.value == trace.value]
            if len(named := _named(senses)) > 1 and all(_place_of(t.spelled, each) is None for t, each in own):
                goes = "other" if any(held == trace.value for _, held in caught) else "else" if has_else else "null"
                state: State = "unflagged" if sense.is_flag and goes != "other" else "unknown"
                unknown.append(
                    trace._replace(state=state, script=self._names.script, at=sense.at, detail=goes, named=named)
                )
        conditions = [self._binder.changed(each, _unless_list) for each in conditions]
        return self._binder.marked(combine(word_digest("case"), [*conditions, *results]), unknown)


def _is_one_value(relation: Relation) -> bool:
    return [column.key for column in relation.columns] == ["value"]


def _unless_list(trace: Trace) -> Trace | None:
    """The lists in a CASE are judged together."""
    return None if trace.state in ("unlisted", "excluded") else trace


def _place_of(value: str, sense: ir.Sense) -> int | None:
    """Of the literal that it matches."""
    found = (at for text, at in sense.literals if (re.match(text, value) if sense.kind == "like" else text == value))
    return next(found, None)


def _named(senses: Iterable[ir.Sense]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text for each in senses if each.kind == "among" for text, _ in each.literals if text))


def _giving(outcome: bool, truth: _Truth) -> set[_Holding]:
    return {holding for holding, each in truth.items() if each is outcome}


def _joined(operator: str, truths: list[_Truth]) -> _Truth:
    if operator == "not":
        return {holding: not each for holding, each in truths[0].items()}
    decisive = operator == "or"
    unanimous = set.intersection(*(_giving(not decisive, truth) for truth in truths))
    decided = set[_Holding]().union(*(_giving(decisive, truth) for truth in truths))
    return dict.fromkeys(unanimous, not decisive) | dict.fromkeys(decided, decisive)
