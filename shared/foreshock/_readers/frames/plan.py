"""Writes the steps of frames as a chain of CTEs, and remembers where in the code each name came from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from foreshock._estate import Query
from foreshock._estate.names import quoted_name
from foreshock._readers.frames.values import Col, Expr, Kind, Part, Placed, Sql, Table, Unreadable, Whole, combined
from foreshock._sql.bind.frames import VALUE, step
from foreshock._sql.dialects import quote_of

_MOST_STEPS = 5000


def named_items(items: Iterable[Item]) -> list[tuple[str, Expr]]:
    return [item for item in items if not isinstance(item, Table | Sql)]


Item = tuple[str, Expr] | Table | Sql
"""Of a SELECT list: a value under a name, all columns of a table, or SQL."""


class Plan:
    def __init__(self, dialect: str) -> None:
        self._quote = quote_of(dialect)
        self._steps: list[Sequence[Part]] = []
        self._needs: dict[Table, list[Col]] = {}
        self._vague: set[str] = set()

    def read(self, source: Sequence[Part], kind: Kind) -> Table:
        """`source` is a whole query."""
        name = self._add(source)
        return Table(name, kind, name, past=frozenset({name}))

    def need(self, column: Col) -> None:
        """The code fails without this column, whatever becomes of its values."""
        if column.table:
            self._needs.setdefault(column.table, []).append(column)

    def derive(self, table: Table, query: Sequence[Part], new_rows: bool = False, **changes: Any) -> Table:
        name = self._add(query)
        facts = {"rows": name if new_rows else table.rows, "listed": None, "past": table.past | {name}} | changes
        return replace(table, name=name, **facts)

    def step(self, table: Table, at: int, name: str, *arguments: str, others: Sequence[Table] = ()) -> Table:
        tables = ", ".join(f"{each.name} t{place}" for place, each in enumerate((table, *others)))
        made = self.derive(table, ["select ", Sql(step(name, *arguments), at), f" from {tables}"])
        self._vague |= {made.name} if name in ("unknown", "blur") else set()
        return replace(made, past=made.past.union(*(each.past for each in others)))

    def has_unknown_columns(self, table: Table) -> bool:
        return table.listed is None and not self._vague.isdisjoint(table.past)

    def step_with(self, table: Table, value: Expr, at: int, name: str, *arguments: str) -> Table:
        """For the steps that take a value as their last column."""
        return self.step(self.select(table, [table, ("=", value)]), at, name, *arguments)

    def select(
        self, table: Table, items: Sequence[Item], keys: Sequence[Expr] | None = None, how: str = "", **changes: Any
    ) -> Table:
        """With `keys`, in groups."""
        stars = [item.name for item in items if isinstance(item, Table) and item.name != table.name]
        query: list[Part] = ["select ", *_listed(self._item(item, table) for item in items or [("_", combined(""))])]
        query.append(f" from {', '.join((table.name, *dict.fromkeys(stars)))}")
        multipliers = [value for _, value in named_items(items) if value.multiplies]
        query += [" where ", *self.value(combined("", multipliers), table)] if multipliers else []
        if keys is not None:
            query += [" group by ", *_listed(self.value(key, table) for key in (*keys, combined(how)))]
        names = [name for name, _ in named_items(items)]
        index = changes.get("index", table.index)
        listed = tuple(name for name in names if name not in index) if len(names) == len(items) else None
        return self.derive(table, query, keys is not None or bool(multipliers), listed=listed, **changes)

    def assign(self, table: Table, name: str, value: Expr, at: int) -> Table:
        place = "last" if table.kind == "snowpark" else "same"
        assigned = self.step_with(table, value, at, "assign", self.stored(table, name), place)
        return replace(assigned, listed=table.listed and tuple(dict.fromkeys((*table.listed, name))))

    def where(self, table: Table, condition: Expr) -> Table:
        """Any step that decides which rows there are, or their order."""
        query = [f"select * from {table.name} where ", *self.value(combined("rows", [condition]), table)]
        return self.derive(table, query, True, listed=table.listed)

    def union(self, tables: Sequence[Table], operator: str) -> Table:
        united = self.derive(tables[0], [f" {operator} ".join(f"select * from {each.name}" for each in tables)], True)
        return replace(united, past=united.past.union(*(each.past for each in tables)))

    def join(
        self, left: Table, right: Table, condition: Expr, how: str, names: Sequence[str], at: int, **changes: Any
    ) -> Table:
        """`names` are the arguments of the `merge` step."""
        sides = {left.name: "l", right.name: "r"} if left.name != right.name else {}
        query: list[Part] = ["select ", Sql(step("merge", how, *names), at), f" from {left.name} l join {right.name} r"]
        query += [" on ", *self.value(combined(how, [condition]), None, sides)]
        changes |= {"aliases": {**left.aliases, **right.aliases}, "right": right.past - left.past}
        joined = self.derive(left, query, True, **changes)
        return replace(joined, past=joined.past | right.past)

    def whole(self, table: Table, at: int, how: str = "") -> Expr:
        """A value to which every column adds. With `how`, the frame escapes."""
        made = (
            self.step(table, at, "escape", how, *(["listed"] if table.listed else []))
            if how
            else self.step(table, at, "whole")
        )
        return combined("whole", [Expr(0, (Col(replace(made, kind="pandas", escaped=bool(how)), VALUE, at),))])

    def rows(self, table: Table) -> Expr:
        """A value that depends on nothing but which rows there are."""
        counted = self.select(table, [(VALUE, combined("rows"))], kind="pandas")
        return combined("rows", [Expr(0, (Col(counted, VALUE, 0),))])

    def constant(self, items: Sequence[tuple[str, Expr]], kind: Kind) -> Table:
        """A frame that is made of values rather than of another frame."""
        return self.select(self.read(["select 1 as one"], kind), items)

    def stored(self, table: Table | None, name: str) -> str:
        """Snowpark takes a plain name in upper case, as Snowflake does."""
        if table and table.kind != "pandas" and len(name) > 2 and name[0] == name[-1] and name[0] in '"`':
            return name[1:-1]
        return name.upper() if table and table.kind == "snowpark" and name.isascii() and name.isidentifier() else name

    def value(self, value: Expr, table: Table | None, sides: dict[str, str] | None = None) -> list[Part]:
        """As SQL within a SELECT from `table`."""
        parts = [self._part(part, table, sides or {}) for part in value.parts]
        return [f"py_{value.form}(", *_listed(parts), ")"] if value.form else parts[0]

    def query(self, result: Table, at: int) -> Query:
        """Steps whose frames go nowhere are bound too, since Python runs them all the same."""
        for table, columns in self._needs.items():
            self.select(table, [("=", combined("", (Expr(0, (column,)) for column in columns)))])
        return self.written(range(len(self._steps)), result.name, at)

    def written(self, numbers: Sequence[int], result: str, at: int, before: str = "") -> Query:
        """The steps with these numbers, as one query after the text `before`."""
        unread = ", ".join(f"(select 1 from _f{number}) as c{number}" for number in numbers)
        last = f"select *, (select 1 from (select {unread}) s) as checked from {result}"
        steps = [*((number, self._steps[number]) for number in numbers), (len(self._steps), [last])]
        text = [before]
        places, unsure, size = [(0, at)] if before else [], [], len(before)
        for number, parts in steps:
            for part in (f"{'with' if number == steps[0][0] else ','}\n_f{number} as (", *parts, ")"):
                if isinstance(part, Sql):
                    # On a line of its own, so that a line of the SQL means one line of the code.
                    within = part.text.places if isinstance(part.text, Placed) else [(0, part.at)]
                    places += [(size + 1 + offset, source) for offset, source in within]
                    unsure += [f"{size}-{size + len(part.text) + 1}"] if part.unsure else []
                text.append(f"\n{part.text}" if isinstance(part, Sql) else str(part))
                size += len(text[-1])
        text.append(f"\nselect {step('finish', *unsure)} from _f{len(self._steps)}")
        return Query("".join(text), places=(*places, (size, at)))

    def _add(self, query: Sequence[Part]) -> str:
        if len(self._steps) > _MOST_STEPS:
            raise Unreadable(f"takes more than {_MOST_STEPS} steps")
        self._steps.append(query)
        return f"_f{len(self._steps) - 1}"

    def _quoted(self, name: str) -> str:
        name = (name or "_").replace("\\", "_") if self._quote == "`" else name or "_"
        return quoted_name([name], self._quote)

    def _item(self, item: Item, table: Table) -> list[Part]:
        if isinstance(item, Table):
            return [f"{item.name}.*"]
        if isinstance(item, Sql):
            return [item, "\n"]
        name, value = item
        return [*self.value(value, table), f" as {self._quoted(self.stored(table, name))}" if name else ""]

    def _part(self, part: Col | Sql | Whole, table: Table | None, sides: dict[str, str]) -> list[Part]:
        if isinstance(part, Sql):
            return ["(", part, "\n)"] if table or sides else ["null"]
        if isinstance(part, Whole):
            return self.value(self.whole(table, part.at, part.how), None) if table else ["null"]
        owner = part.table or table
        if owner is None or (part.table is None and owner.kind == "pandas"):
            return ["null"]
        path = [part.name]
        if owner.kind == "spark" and "`" not in part.name:
            path = part.name.split(".")
            if len(path) > 1 and path[0].lower() in owner.aliases:
                owner = owner.aliases[path.pop(0).lower()]
        qualifier = sides.get(owner.name, owner.name)
        name = Sql(".".join((qualifier, *(self._quoted(self.stored(owner, n)) for n in path))), part.at, part.unsure)
        is_here = owner.name in sides or (table and owner.name == table.name)
        return [name] if is_here else ["(select ", name, f" from {owner.name})"]


def _listed(items: Iterable[list[Part]]) -> list[Part]:
    return [part for item in items for part in (", ", *item)][1:]
