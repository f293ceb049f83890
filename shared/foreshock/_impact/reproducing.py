"""Renders a node's template as dbt did, and if that gives dbt's SQL, again with the columns that a change leaves."""

from __future__ import annotations

from typing import NamedTuple

from msgspec.structs import replace

from foreshock._estate import Column, Doubt, Query
from foreshock._estate.templates import Occasion, Rendering, Templates, Warehouse
from foreshock._impact.constant_tests import returns_rows
from foreshock._impact.rewriting import LET_DBT_DECIDE, Question, Rewrite
from foreshock._impact.seen_columns import Past, SeenColumns
from foreshock._readers.dbt.rendering.likeness import attempts, is_alike

_ANY_OTHER = "foreshock_any_other_column"
_OTHER_TYPES = ("integer", "timestamp")
_CATALOG = "run `dbt docs generate` once the tables are built, so that their columns are known"
_UNLIKE = "rendering it here does not give the SQL in the manifest, as when that was compiled with other vars"


class _UnsettledError(Exception):
    def __init__(self, why: str, remedy: str = LET_DBT_DECIDE) -> None:
        self.doubt = Doubt(f"its Jinja looks up that table's columns, but {why}", remedy)


class _Written(NamedTuple):
    """Both sides of `is_incremental()`."""

    queries: tuple[Query, ...]
    refusal: str
    seen: frozenset[str]
    asked: frozenset[str]


def work_out(templates: Templates, question: Question) -> Rewrite:
    try:
        return _Reproduction(templates, question).rewrite()
    except _UnsettledError as error:
        return Rewrite(doubt=error.doubt)


class _Reproduction:
    def __init__(self, templates: Templates, question: Question) -> None:
        self._templates, self._question, self._node = templates, question, question.node
        self._columns = SeenColumns(question)
        self._compiled = [query.sql for query in self._node.queries if query.role != "hook"]

    def rewrite(self) -> Rewrite:
        past, occasion = self._reproduce()
        before = self._write(past.today, occasion)
        after = self._write_after(self._columns.after(past.today), occasion, before)
        self._require_known(past, occasion, after)
        strangers = tuple(sorted((before.seen | after.seen) - {self._node.id, *self._node.parents}))
        return replace(self._compare(before, after), strangers=strangers)

    def _reproduce(self) -> tuple[Past, Occasion]:
        obstacles = []
        for past in self._columns.pasts():
            for occasion, rendering in attempts(self._templates, self._node.id, past.then):
                if rendering.is_whole and self._is_compiled(rendering):
                    return past, occasion
                obstacles.append(rendering.obstacle)
        raise _UnsettledError(f"it {obstacles[0]}" if obstacles[0] else _UNLIKE)

    def _is_compiled(self, rendering: Rendering) -> bool:
        # SQL shows which columns a table has, but not always in which order.
        guessed = any(map(self._columns.is_guessed, rendering.seen))
        return any(is_alike(rendering.sql, sql, in_any_order=guessed) for sql in self._compiled)

    def _write(self, warehouse: Warehouse, occasion: Occasion) -> _Written:
        """What `dbt run` would write, or else, where that needs the warehouse, what the manifest's command would."""
        for command in dict.fromkeys(("run", occasion.command)):
            sides = [self._render(warehouse, occasion._replace(incremental=False, command=command))]
            if "incremental" in sides[0].asked:
                sides.append(self._render(warehouse, occasion._replace(incremental=True, command=command)))
            if not (obstacle := next(filter(None, (side.obstacle for side in sides)), "")):
                queries = (
                    Query(sides[0].sql),
                    *(Query(s.sql, "increment") for s in sides[1:] if s.sql != sides[0].sql),
                )
                refusal = next(filter(None, (side.refusal for side in sides)), "")
                seen = frozenset(table for side in sides for table in side.seen)
                return _Written(queries, refusal, seen, frozenset(name for side in sides for name in side.asked))
            if any(side.obstacle and "command" not in side.asked for side in sides):
                break
        raise _UnsettledError(f"it {obstacle}")

    def _render(self, warehouse: Warehouse, occasion: Occasion) -> Rendering:
        return self._templates.render(self._node.id, warehouse, occasion)

    def _write_after(self, warehouse: Warehouse, occasion: Occasion, before: _Written) -> _Written:
        """A what-if question gives no type for a new column, and the template may pick columns by type."""
        after = self._write(warehouse, occasion)
        if "unknown_type" in after.asked and "unknown_type" not in before.asked:
            for kind in _OTHER_TYPES:
                other = self._write(warehouse, occasion._replace(unknown_type=kind))
                if other.refusal != after.refusal or (other.queries == before.queries) != (
                    after.queries == before.queries
                ):
                    raise _UnsettledError("what it writes depends on the new column's type")
        return after

    def _require_known(self, past: Past, occasion: Occasion, after: _Written) -> None:
        """A template that writes out every column needs them all: from the table, or else from the compiled SQL."""
        guessed = set(filter(self._columns.is_guessed, after.seen))
        if after.refusal and guessed:
            raise _UnsettledError(f"not all of them are known, and it may raise an error: {after.refusal}", _CATALOG)
        if blind := {table for table in guessed if not (past.shows_columns and self._columns.is_shown(table))}:

            def with_another(table: str) -> tuple[Column, ...] | None:
                return (*(past.today(table) or ()), Column(_ANY_OTHER)) if table in blind else past.today(table)

            if any(_ANY_OTHER in query.sql.lower() for query in self._write(with_another, occasion).queries):
                raise _UnsettledError("neither the manifest nor a catalog tells what they are", _CATALOG)

    def _compare(self, before: _Written, after: _Written) -> Rewrite:
        if self._question.is_edited:
            if after.refusal:
                return _refused(after)
            return Rewrite() if self._is_current(after) else Rewrite(after=after.queries)
        if before.refusal:
            raise _UnsettledError(f"with the columns that it has today it raises an error: {before.refusal}")
        if after.refusal:
            return _refused(after)
        if before.queries == after.queries and self._is_current(before):
            return Rewrite()
        return (self._node.is_test and self._as_constant_test(before, after)) or Rewrite(before.queries, after.queries)

    def _is_current(self, written: _Written) -> bool:
        """Whether the manifest's SQL says as much."""
        guessed = any(map(self._columns.is_guessed, written.seen))
        return any(is_alike(q.sql, sql, in_any_order=guessed) for q in written.queries for sql in self._compiled)

    def _as_constant_test(self, before: _Written, after: _Written) -> Rewrite | None:
        # The warehouse may spell a new type otherwise than the asker did.
        retyped = "types" in after.asked and any(table.retyped for table in self._question.changed.values())
        was, now = (None if retyped else returns_rows(each.queries[0].sql) for each in (before, after))
        if was is not None and was == now:
            return Rewrite()
        if was is False and now and self._templates.fails_on_any_row(self._node.id):
            return Rewrite(refusal="it tests the table's columns, and would no longer pass")
        return None


def _refused(written: _Written) -> Rewrite:
    return Rewrite(refusal=f"its Jinja would raise an error: {written.refusal}")
