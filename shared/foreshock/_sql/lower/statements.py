"""Statements to queries with a target, so that INSERT, UPDATE, MERGE and the rest bind like SELECT."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

from sqlglot import exp

from foreshock._sql import ir
from foreshock._sql.lower.queries import Queries
from foreshock._sql.lower.sources import Sources, table_ref
from foreshock._sql.lower.syntax import UnsupportedError, everything_from, offset
from foreshock._sql.lower.terms import Terms

_READ_NO_COLUMNS = (
    *(exp.Transaction, exp.Commit, exp.Rollback, exp.Use, exp.Set, exp.Drop, exp.Pragma, exp.Semicolon, exp.Show),
    *(exp.TruncateTable, exp.Describe, exp.Refresh, exp.Uncache, exp.Attach, exp.Detach, exp.Install, exp.Declare),
)
_HARMLESS_COMMANDS = """
    set reset unset grant revoke vacuum analyze analyse begin start end commit rollback checkpoint lock show use
    refresh msck optimize load install drop notify comment
""".split()  # noqa: SIM905

_SEARCH_PATH = re.compile(r"""\bsearch_path\s*(?:=|to\b)\s*["']?(\w+)""", re.IGNORECASE)

_Statements = Iterator[ir.Statement]


class Statements:
    def __init__(self, queries: Queries) -> None:
        self._queries = queries

    def lower(self, node: exp.Expr) -> _Statements:
        kinds: tuple[tuple[Any, Callable[[Any], _Statements]], ...] = (
            ((exp.Query, exp.Values, exp.Pivot), self._query),
            (exp.Insert, self._insert),
            (exp.Update, self._update),
            (exp.Delete, self._delete),
            (exp.Merge, self._merge),
            ((exp.Create, exp.Cache), self._create),
            (exp.Copy, self._copy),
            (exp.Comment, self._comment),
            ((exp.Alter, exp.Grant, exp.Revoke, exp.Analyze), self._maintenance),
        )
        for classes, lower in kinds:
            if isinstance(node, classes):
                return lower(node)
        self._follow_schema(node)
        command = node.name if isinstance(node, exp.Command) else node.key
        if isinstance(node, _READ_NO_COLUMNS) or command.lower() in _HARMLESS_COMMANDS:
            return (ir.Statement(self._queries.query(query)) for query in _outermost_queries(node))
        raise UnsupportedError(command.upper() if isinstance(node, exp.Command) else "a statement", offset(node))

    def _follow_schema(self, node: exp.Expr) -> None:
        if isinstance(node, exp.Use) and node.text("kind").upper() in ("SCHEMA", ""):
            is_schema = node.text("kind") or node.this.args.get("db") or not self._queries.rules.use_names_database
            self._queries.schema = table_ref(node.this).name if is_schema else ()
        elif isinstance(node, exp.Set | exp.Command) and (path := _SEARCH_PATH.search(node.sql())):
            self._queries.schema = (path[1].lower(),)

    def _query(self, node: exp.Expr) -> _Statements:
        into = node.args.get("into")
        query = self._queries.query(node)
        stores = into and isinstance(into.this, exp.Table)
        yield ir.Statement(
            query, self._creation(into.this, bool(into.args.get("temporary"))) if into and stores else None
        )

    def _creation(self, table: exp.Table, temporary: bool = False) -> ir.Write:
        ref = table_ref(table) if temporary else self._queries.target(table)
        self._queries.created.add(ref.name)
        return ir.Write(ref, "create", temporary=temporary)

    def _insert(self, node: exp.Insert) -> _Statements:
        table, columns = self._target(node.this)
        body = node.expression or node.args.get("source")
        if body:
            query = self._queries.under_ctes(node, lambda: self._queries.query(body))
            write = ir.Write(self._queries.table(table), "insert", columns, bool(node.args.get("by_name")))
            yield ir.Statement(query, write)
        for clause in filter(None, map(node.args.get, ("conflict", "returning", "partition", "where"))):
            yield self._naming(table, list(clause.find_all(exp.Column)))

    def _update(self, node: exp.Update) -> _Statements:
        assigned = self._assignments(node)

        def rows(terms: Terms, sources: Sources) -> ir.Select:
            items = tuple(ir.Item(terms.term(value), "value") for _, value in assigned)
            return ir.Select(items, (*sources.chain(node.this), *sources.of_select(node)), _where(terms, node))

        yield self._writing(node, rows, "update", [column for column, _ in assigned])

    def _delete(self, node: exp.Delete) -> _Statements:
        node.set("this", node.this or node.args["tables"][0])

        def rows(terms: Terms, sources: Sources) -> ir.Select:
            tables = [node.this, *(node.args.get("using") or ())]
            return ir.Select((), tuple(link for table in tables for link in sources.chain(table)), _where(terms, node))

        yield self._writing(node, rows, "delete", [])

    def _merge(self, node: exp.Merge) -> _Statements:
        """One statement for each WHEN, after one for the match itself."""
        yield self._writing(node, lambda terms, sources: ir.Select((), _matched(node, terms, sources)), "delete", [])
        for when in node.args["whens"].expressions:
            yield self._when(node, when)

    def _when(self, merge: exp.Merge, when: exp.Expr) -> ir.Statement:
        action, condition = when.args["then"], when.args.get("condition")
        inserts = isinstance(action, exp.Insert)
        if inserts:
            columns = action.this.expressions if isinstance(action.this, exp.Tuple) else []
            values = action.expression.expressions if action.expression else []
        else:
            assigned = self._assignments(action)
            columns, values = [column for column, _ in assigned], [value for _, value in assigned]
        copies_all = not values and isinstance(action, exp.Insert | exp.Update)

        def rows(terms: Terms, sources: Sources) -> ir.Select:
            incoming = tuple(sources.chain(merge.args["using"]))
            items = tuple(ir.Item(terms.term(value), "value") for value in values)
            if copies_all:
                alias = incoming[0].alias
                items = (ir.Item(ir.Star(incoming[0].at, ir.Ref((alias,), incoming[0].at) if alias else None)),)
            tables = incoming if inserts else _matched(merge, terms, sources)
            tables = tables[:1] if when.args.get("source") else tables
            return ir.Select(items, tables, (("WHEN", terms.term(condition)),) if condition else ())

        mode = "insert" if inserts else "update" if isinstance(action, exp.Update) else "delete"
        return self._writing(merge, rows, mode, columns, by_name=copies_all and bool(action.find(exp.Star)))

    def _create(self, node: exp.Expr) -> _Statements:
        if isinstance(node.this, exp.Index):
            yield self._naming(node.this.args["table"], list(node.this.find_all(exp.Column)))
            return
        if node.text("kind").upper() not in ("TABLE", "VIEW", ""):
            if node.text("kind").upper() == "FUNCTION" and node.expression and _reads_a_table(node.expression):
                raise UnsupportedError("a function that reads a table", offset(node))
            return
        table, _ = self._target(node.this)
        terms, sources = self._queries.readers(node)
        listed = [part for part in node.this.expressions if isinstance(part, exp.ColumnDef | exp.Identifier)]
        names = tuple(terms.stored(part.find(exp.Identifier) or part) for part in listed)
        model = node.find(exp.LikeProperty, exp.Clone)
        query: ir.Query
        if isinstance(node.expression, exp.Expr):
            query = self._queries.under_ctes(node, lambda: self._queries.query(node.expression))
            query = everything_from(ir.Source(ir.Derived(query), columns=names, at=offset(table))) if names else query
        elif model:
            query = everything_from(*sources.chain(model.this))
        else:
            kinds = [part.args["kind"].sql().lower() if part.args.get("kind") else "" for part in listed]
            query = ir.Select(
                tuple(ir.Item(ir.Call(0, (), kind), name) for name, kind in zip(names, kinds, strict=True))
            )
        temporary = isinstance(node, exp.Cache) or bool(node.find(exp.TemporaryProperty, exp.VolatileProperty))
        if node.args.get("exists") and not temporary:
            # The table may be there already, with other columns.
            yield ir.Statement(query, names_only=True)
        else:
            yield ir.Statement(query, self._creation(table, temporary))

    def _copy(self, node: exp.Copy) -> _Statements:
        unloaded = [part for part in (node.this, *(node.args.get("files") or ())) if isinstance(part, exp.Query)]
        table, columns = self._target(node.this)
        if isinstance(table, exp.Table) and isinstance(table.this, exp.Identifier):
            if node.args.get("kind"):
                loaded = ir.Source(ir.Function(0, (), tuple(column.parts[-1] for column in columns) or None))
                yield ir.Statement(everything_from(loaded), ir.Write(self._queries.table(table), "insert", columns))
                return
            select = everything_from(*self._queries.readers(node)[1].chain(table))
            select.items = tuple(map(ir.Item, columns)) or select.items
            yield ir.Statement(select)
        elif not unloaded:  # Snowflake's COPY INTO @stage FROM table.
            unloaded = [part for part in node.args.get("files") or () if isinstance(part, exp.Table)]  # type: ignore[misc]
        for query in unloaded:
            yield ir.Statement(self._queries.query(query))

    def _comment(self, node: exp.Comment) -> _Statements:
        if isinstance(node.this, exp.Column) and node.this.table:
            *table, column = node.this.parts
            yield self._naming(exp.Table(**dict(zip(("this", "db", "catalog"), table[::-1], strict=False))), [column])

    def _maintenance(self, node: exp.Expr) -> _Statements:
        """ALTER, GRANT and ANALYZE need the columns that they name."""
        table = node.args.get("securable") or node.this
        if not isinstance(table, exp.Table):
            return
        if rename := node.find(exp.AlterRename):
            everything = everything_from(ir.Source(self._queries.table(table)))
            moved = exp.Table(**{**table.args, **{part: name for part, name in rename.this.args.items() if name}})
            yield ir.Statement(everything, self._creation(moved))
            return
        named: list[exp.Expr] = []
        for part in node.walk(prune=lambda part: isinstance(part, exp.Reference) or bool(_is_optional(part, node))):
            if isinstance(part, exp.Column) and part.arg_key != "to":
                named.append(part)
            elif isinstance(part, exp.AlterColumn):
                named.append(part.this)
            elif isinstance(part, exp.PrimaryKey | exp.ForeignKey | exp.Schema):
                named += [name for name in part.expressions if isinstance(name, exp.Identifier)]
        added = {column.name.lower() for column in node.find_all(exp.ColumnDef)}
        yield self._naming(table, [name for name in named if name.name.lower() not in added])

    def _naming(self, table: exp.Table, columns: list[Any]) -> ir.Statement:
        terms, _ = self._queries.readers(table)
        items = tuple(
            ir.Item(terms.ref(column.this if isinstance(column, exp.Column) else column)) for column in columns
        )
        return ir.Statement(ir.Select(items, (ir.Source(self._queries.table(table)),)), names_only=True)

    def _writing(
        self,
        node: exp.Expr,
        rows: Callable[[Terms, Sources], ir.Select],
        mode: Any,
        columns: list[exp.Expr],
        by_name: bool = False,
    ) -> ir.Statement:
        terms, sources = self._queries.readers(node)
        query = self._queries.under_ctes(node, lambda: rows(terms, sources))
        named = tuple(terms.ref(column.this if isinstance(column, exp.Column) else column) for column in columns)
        return ir.Statement(query, ir.Write(self._queries.table(self._target(node.this)[0]), mode, named, by_name))

    def _target(self, node: exp.Expr) -> tuple[Any, tuple[ir.Ref, ...]]:
        if not isinstance(node, exp.Schema):
            return node, ()
        terms, _ = self._queries.readers(node)
        return node.this, tuple(terms.ref(name) for name in node.expressions if isinstance(name, exp.Identifier))

    @staticmethod
    def _assignments(node: exp.Expr) -> list[tuple[exp.Expr, exp.Expr]]:
        pairs: list[tuple[exp.Expr, exp.Expr]] = []
        for assignment in (part for part in node.expressions if isinstance(part, exp.EQ)):
            left, right = assignment.this, assignment.expression
            columns = left.expressions if isinstance(left, exp.Tuple) else [left]
            values = right.expressions if isinstance(right, exp.Tuple) else [right] * len(columns)
            pairs += zip(columns, values, strict=False)
        return pairs


def _where(terms: Terms, node: exp.Expr) -> tuple[tuple[str, ir.Term], ...]:
    clauses = (("WHERE", node.args.get("where")), ("RETURNING", node.args.get("returning")))
    return tuple((name, terms.call([clause])) for name, clause in clauses if clause)


def _matched(merge: exp.Merge, terms: Terms, sources: Sources) -> tuple[ir.Source, ...]:
    incoming = sources.chain(merge.args["using"])
    on = (terms.term(merge.args["on"]),) if merge.args.get("on") else ()
    incoming[0].join = ir.Join(0, incoming[0].at, on, tuple(map(terms.ref, merge.args.get("using_cond") or ())))
    return (*sources.chain(merge.this), *incoming)


def _reads_a_table(body: exp.Expr) -> bool:
    own = {cte.alias for cte in body.find_all(exp.CTE)}
    return any(table.name and table.name not in own for table in body.find_all(exp.Table))


def _is_optional(part: exp.Expr, statement: exp.Expr) -> bool:
    return part is not statement and bool(part.args.get("exists"))


def _outermost_queries(node: exp.Expr) -> list[exp.Expr]:
    return [part for part in node.walk(prune=lambda part: isinstance(part, exp.Query)) if isinstance(part, exp.Query)]
