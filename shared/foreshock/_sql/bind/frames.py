"""Steps of data frames that SQL has no words for, since what they do depends on which columns there are.

A frame's SQL writes one as `select columns('frame:drop/a/b') from t`: see `step`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from urllib.parse import quote, unquote

from msgspec.structs import replace

from foreshock._sql.bind.names import Names
from foreshock._sql.bind.values import Loss, Named, Opening, Relation, Value, combine, concatenate, either
from foreshock._sql.binding import Fault, Reading, split_origin

MARK = "frame:"
ESCAPE = "escape"
"""The clause of a fault that marks where a frame goes out of sight. Its `unless` says how."""
VALUE = "VALUE"
"""The one column of `whole` and `escape`."""
QUOTED = ("/*sql*/", "/*end*/")
"""Around a script's own SQL, among its steps."""


def step(name: str, *arguments: str) -> str:
    """The item of a SELECT list that calls one of the methods of `_Steps`."""
    return f"columns('{MARK}{'/'.join((name, *(quote(each, safe=' ', errors='replace') for each in arguments)))}')"


def escapes(sql: str) -> list[tuple[int, str]]:
    """Where and how frames escape whose columns the code has not listed. Each completes "its Python code ..."."""
    return [(match.start(), unquote(match[1])) for match in re.finditer(rf"columns\('{MARK}escape/([^'/]*)'", sql)]


def is_python(sql: str, at: int) -> bool:
    """Whether this place in a query stands for Python, rather than for SQL that someone wrote."""
    end = sql.rfind(f"{MARK}finish")
    return (
        end >= 0
        and (at <= end or "\n;\n" not in sql[end:])
        and sql.rfind(QUOTED[0], 0, max(at, 0)) <= sql.rfind(QUOTED[1], 0, max(at, 0))
    )


def apply_step(pattern: str, relations: Sequence[Relation], names: Names, at: int) -> Relation:
    name, *arguments = map(unquote, pattern.removeprefix(MARK).split("/"))
    result: Relation = getattr(_Steps(relations, names, at), name)(*arguments)
    return result


def _growth(relation: Relation) -> int:
    return sum(column.value.change == "added" for column in relation.columns) - len(relation.lost)


def _changed(old: Relation, columns: list[Named], lost: dict[str, Loss], absent: Iterable[str] = ()) -> Relation:
    present = {column.key.lower() for column in columns}
    new = old.having(columns).without(absent)
    new.lost = {name: loss for name, loss in lost.items() if name not in present}
    new.growth += _growth(new) - _growth(old)
    return new


def _table_of(value: Value) -> str:
    return split_origin(value.column or min(value.origins, default=""))[0]


class _Steps:
    def __init__(self, relations: Sequence[Relation], names: Names, at: int) -> None:
        self._all, self._one = relations, relations[0]
        self._names, self._key, self._at = names, names.rules.key, at

    def assign(self, name: str, place: str) -> Relation:
        """The last column replaces the one of that name, if there is one: in the `same` place, or `last`."""
        *columns, last = self._one.columns
        new = self._named(name, replace(last.value, change=last.value.change.replace("added", "")))
        placed = [new if column.key == new.key else column for column in columns]
        if place == "last" or not self._one.find(new.key):
            placed = [*(column for column in placed if column is not new), new]
        return _changed(self._one, placed, self._one.lost, [name])

    def drop(self, *names: str) -> Relation:
        """Those that are there."""
        keys, lower = set(map(self._key, names)), set(map(str.lower, names))
        lost = {name: loss for name, loss in self._one.lost.items() if name not in lower}
        return _changed(self._one, [column for column in self._one.columns if column.key not in keys], lost, names)

    def drop_one(self, name: str, side: str) -> Relation:
        """Of two columns that a join left under one name."""
        same = self._one.find(self._key(name))
        if len(same) < 2:
            return self._one if self._one.openings else self.drop(name)
        gone = same[0 if side == "left" else -1]
        return _changed(self._one, [column for column in self._one.columns if column is not gone], self._one.lost)

    def rename(self, *pairs: str) -> Relation:
        """Old and new names in turn. An old one that is not there is passed over."""
        names = dict(zip(pairs[::2], pairs[1::2], strict=True))
        relation = self._showing(self._one, names)
        by_key, by_lower = ({fold(old): new for old, new in names.items()} for fold in (self._key, str.lower))
        columns = [self._named(by_key.get(c.key, c.name), c.value) for c in relation.columns]
        lost = {by_lower.get(name, name).lower(): loss for name, loss in relation.lost.items()}
        read = (column.value.column for column in relation.columns if column.key in by_key)
        self._names.readings += [Reading(column, "SELECT", self._at) for column in read if column]
        return _changed(relation, columns, lost, [*names, *names.values()])

    def recase(self, case: str) -> Relation:
        fold = str.upper if case == "upper" else str.lower
        return self._one.having([self._named(fold(column.name), column.value) for column in self._one.columns])

    def only(self, name: str) -> Relation:
        return Relation(list(self._showing(self._one, [name]).find(self._key(name))), self._one.rows)

    def touch(self, *names: str) -> Relation:
        """Each of these columns that is there, or else of all, is worked out from itself and the last, which goes."""
        *columns, last = self._one.columns
        before, keys = self._showing(self._one.having(columns), names), set(map(self._key, names))
        after = before.map_values(0, [last.value])
        pairs = list(zip(before.columns, after.columns, strict=True))
        for old, new in pairs:
            new.value.change = old.value.change
        return before.having([new if old.key in keys else old for old, new in pairs]) if names else after

    def merge(self, how: str, left_suffix: str, right_suffix: str, *names: str) -> Relation:
        """`names` are the keys that come out once, then "", then names that both sides are thought to have."""
        keys, shared = names[: names.index("")], names[names.index("") + 1 :]
        left, right = (self._showing(side, [*keys, *shared]) for side in self._all)
        merged = {}
        for key in map(self._key, keys):
            for ours, theirs in zip(left.find(key), right.find(key), strict=False):
                value = {"right": theirs.value, "full": either(ours.value, theirs.value)}.get(how, ours.value)
                merged[key] = Named(ours.name, key, value)
        right = right.having([column for column in right.columns if column.key not in merged])
        lost = left.lost | right.lost
        columns = [merged.get(c.key) or self._suffixed(c, right, left_suffix, lost) for c in left.columns]
        columns += [self._suffixed(column, left, right_suffix, lost) for column in right.columns]
        for side, other in ((left, right), (right, left)):
            for name, loss in side.lost.items():
                if other.open_to(name) or any(column.key.lower() == name for column in other.columns):
                    lost |= {name + suffix.lower(): loss for suffix in (left_suffix, right_suffix)}
        # Had both sides had a name that the code reads, it would have failed before.
        gone = [name for name, loss in lost.items() if loss.certain and self._names.unchanged]
        return _changed(concatenate([left, right]), columns, lost, gone)

    def reach(self) -> Relation:
        """The first frame's columns, and those of the others that it lacks."""
        wide = self._one
        for other in self._all[1:]:
            more = [column for column in other.columns if not wide.find(column.key)]
            wide = _changed(wide, [*wide.columns, *more], other.lost | wide.lost)
            wide.openings += other.openings
        return wide

    def keys_first(self, *names: str) -> Relation:
        keys = list(map(self._key, names))
        return self._one.having(sorted(self._one.columns, key=lambda c: [*keys, c.key].index(c.key)))

    def same_names(self) -> Relation:
        """Both sides must have the same columns, in any order."""
        for side, other in (self._all, self._all[::-1]):
            lost = [name for name in other.lost if name not in side.lost and side.open_to(name)]
            extra = [c.name for c in side.columns if not other.find(c.key) and not other.open_to(c.key)]
            for name in (*lost, *extra):
                self._names.fault("width", name, "UNION", self._at, detail="would be on one side of the union only")
        return self.whole()

    def branches(self) -> Relation:
        """The frame after an `if`, from those of its two branches and the condition."""
        one, other, condition = self._all
        apart = {column.key: column.value.digest for column in one.told_apart(1).columns}
        columns = []
        for column in (*one.columns, *(each for each in other.columns if not one.find(each.key))):
            values = [
                each.value for side in (one, other) for each in self._showing(side, [column.name]).find(column.key)
            ]
            if len(values) < 2 or values[-1].digest not in (values[0].digest, apart.get(column.key)):
                value = replace(combine(0, [*values, condition.everything()]), change=column.value.change)
                column = Named(column.name, column.key, value)
            columns.append(column)
        lost = one.lost | other.lost
        for name in lost.keys() & {column.key.lower() for column in columns}:
            self._doubt(name, lost[name].table, "lost", "may still supply it, on one branch")
        both = replace(one, openings=(*one.openings, *(each for each in other.openings if each not in one.openings)))
        return _changed(both, columns, lost)

    def whole(self) -> Relation:
        """One value, to which every column adds."""
        return Relation([self._named(VALUE, self._one.everything())], self._one.rows)

    def escape(self, how: str, listed: str = "") -> Relation:
        """Code that we cannot follow gets the frame, and may mind any change to its columns."""
        changed = [column for column in self._one.columns if column.value.change]
        seen = sorted(self._one.everything().origins) if not listed else []
        self._names.readings += [Reading(each, "SELECT", self._at) for each in seen if not each.endswith("\t")]
        for name, loss in self._one.lost.items():
            self._doubt(name, loss.table, "lost", how)
        for column in changed:
            self._doubt(column.name, _table_of(column.value), column.value.change, how)
        if self._one.growth and not (changed or self._one.lost):
            self._doubt("", "", "reshaped", how)
        return self.whole()

    def may_name(self, pattern: str, how: str) -> Relation:
        """SQL with a gap, which a run may fill with any column whose name fits. `*` stands for the gap."""
        for name, loss in self._one.lost.items():
            if fnmatchcase(name, pattern):
                self._doubt(name, loss.table, "lost", how)
        fitting = [column for column in self._one.columns if fnmatchcase(column.name.lower(), pattern)]
        for column in (each for each in fitting if each.value.change == "retyped"):
            self._doubt(column.name, _table_of(column.value), "retyped", how)
        kept = combine(0, [column.value for column in fitting])
        return Relation([self._named(VALUE, replace(kept, digest=0))], self._one.rows)

    def spelled(self, *names: str) -> Relation:
        """Drivers differ in the letter case that they give names, so the code's own spelling is taken."""
        exact, wanted = set(names), {name.lower(): name for name in names}
        columns = self._one.columns
        renamed = [c if c.name in exact else self._named(wanted.get(c.name.lower(), c.name), c.value) for c in columns]
        return self._one.having(renamed)

    def gather(self) -> Relation:
        """All that a script ends in, as one result. The last column is what has no name of its own."""
        columns: dict[str, Named] = {}
        unnamed = []
        for column in (each for relation in self._all for each in relation.columns):
            if column.name in (VALUE, "="):
                unnamed.append(column.value)
            elif known := columns.get(column.key):
                columns[column.key] = Named(known.name, known.key, either(known.value, column.value))
            else:
                columns[column.key] = column
        openings = tuple(opening for relation in self._all for opening in relation.openings)
        lost = {name: loss for relation in self._all for name, loss in relation.lost.items()}
        return Relation([*columns.values(), self._named(VALUE, combine(0, unnamed))], self._one.rows, openings, lost)

    def unknown(self) -> Relation:
        """Columns that we cannot name, made of these."""
        return Relation([], self._one.rows, (Opening("", self._one.everything()),))

    def blur(self) -> Relation:
        """The last column goes, and stands for more that we cannot name."""
        *columns, last = self._one.columns
        return replace(self._one.having(columns), openings=(*self._one.openings, Opening("", last.value)))

    def unsettled(self, code: str, how: str) -> Relation:
        """A doubt that is new only when the code is."""
        self._doubt(code, "", "edited", how)
        return self._one

    def finish(self, *unsure: str) -> Relation:
        """The last column goes. Names within these ranges of the SQL may never be read, or not be columns."""
        ranges = [range(*map(int, each.split("-"))) for each in unsure]
        for fault in [each for each in self._names.faults if any(each.at in span for span in ranges)]:
            fault.unless = fault.unless or "the code does not need it there"
            if not fault.tables:
                self._names.faults.remove(fault)
        return self._one.having(self._one.columns[:-1])

    def _named(self, name: str, value: Value) -> Named:
        return Named(name, self._key(name), value)

    def _showing(self, relation: Relation, names: Iterable[str]) -> Relation:
        """With these taken out of its unknown columns, where they may be among them."""
        shown = []
        for name in dict.fromkeys(names):
            values = [opening.value_of(name) for opening in relation.open_to(name)]
            if values and not relation.find(self._key(name)) and name.lower() not in relation.lost:
                shown.append(self._named(name, values[0] if len(values) == 1 else combine(0, values)))
        return relation.having([*relation.columns, *shown]).without(c.name for c in shown) if shown else relation

    def _suffixed(self, column: Named, other: Relation, suffix: str, lost: dict[str, Loss]) -> Named:
        if not other.find(column.key):
            return column
        if column.value.change == "added":
            lost[column.key.lower()] = Loss(_table_of(column.value), True)
        return self._named(column.name + suffix, column.value)

    def _doubt(self, name: str, table: str, change: str, how: str) -> None:
        self._names.faults.append(Fault("missing", name, ESCAPE, self._at, (table,) if table else (), change, how))
