"""FROM clauses to sources."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from sqlglot import exp

from foreshock._estate import split_name, table_name
from foreshock._sql import ir
from foreshock._sql.dialects import Rules
from foreshock._sql.lower.functions import Functions, named_table
from foreshock._sql.lower.patterns import match_recognize
from foreshock._sql.lower.pivots import pivot_clause, pivot_statement
from foreshock._sql.lower.roles import NAMED_IN_STRING
from foreshock._sql.lower.syntax import UnsupportedError, checksum, offset
from foreshock._sql.lower.terms import Terms

_ROW_PICKERS = frozenset(("sample", "version", "when", "changes"))


def table_ref(table: exp.Table) -> ir.TableRef:
    if not hasattr(table, "parts"):  # The parser takes almost anything where a table's name belongs.
        raise UnsupportedError("something other than a table's name", offset(table))
    names = [part.name for part in table.parts]
    if isinstance(table.this, NAMED_IN_STRING) or "in_string" in table.meta:
        names = split_name(table.this.name)
    return ir.TableRef(table_name(*names), offset(table.this) if table.this else 0)


def _joins_on(node: exp.Expr) -> list[exp.Expr]:
    joins, views = node.args.get("joins") or [], node.args.get("laterals") or []
    return sorted([*joins, *views], key=offset) if joins and views else joins or views


class Sources:
    """Lowers the FROM clause of one statement. `named` tells a CTE from a table."""

    def __init__(
        self,
        rules: Rules,
        terms: Terms,
        query: Callable[[exp.Expr], ir.Query],
        named: Callable[[exp.Table], ir.TableRef | ir.CteRef],
    ) -> None:
        self._rules, self._terms, self._query, self._named = rules, terms, query, named

    def of_select(self, select: exp.Expr) -> tuple[ir.Source, ...]:
        first = select.args.get("from_")
        return tuple(self._with_joins(self.chain(first.this), select)) if first else ()

    def chain(self, node: exp.Expr) -> list[ir.Source]:
        """A relation and the joins that hang on it."""
        return self._with_joins([self._source(node)], node)

    def pivot_statement(self, node: exp.Pivot) -> ir.Source:
        source = self._source(node.this)
        source.pivots += (pivot_statement(node, self._terms),)
        return source

    def _with_joins(self, sources: list[ir.Source], owner: exp.Expr) -> list[ir.Source]:
        for join in _joins_on(owner):
            sources.append(self._joined(join) if isinstance(join, exp.Join) else self._source(join))
            if isinstance(join, exp.Join) and join.args.get("pivots"):  # They take all that is joined so far.
                sources = [self._pivoted(ir.Source(ir.Joined(tuple(sources)), at=sources[0].at), join)]
        return sources

    def _joined(self, join: exp.Join) -> ir.Source:
        chain = self.chain(join.this)
        source = chain[0] if len(chain) == 1 else ir.Source(ir.Joined(tuple(chain)))
        kind = join.kind if join.kind in ("SEMI", "ANTI") else ""
        source.join = ir.Join(
            checksum(join.side, kind, join.method),
            source.at,
            tuple(self._terms.term(join.args[part]) for part in ("on", "match_condition") if join.args.get(part)),
            tuple(map(self._terms.ref, join.args.get("using") or ())),
            join.method == "NATURAL",
            join.side,
            bool(kind),
        )
        return source

    def _source(self, node: exp.Expr) -> ir.Source:
        if isinstance(node, exp.AtIndex | exp.Pivot):
            return ir.Source(self._functions().partiql(node), at=offset(node))
        if isinstance(node, exp.MatchRecognize):  # Older releases of sqlglot hang it on the SELECT.
            pattern = node.copy()
            pattern.set("this", None)
            pattern.set("joins", None)
            return match_recognize(pattern, tuple(self.chain(node.this)), self._terms)
        if isinstance(node, exp.Unnest) and "offset" not in node.args and self._rules.paths_in_from != "never":
            node = self._as_written(node)  # Nobody wrote UNNEST: the parser guessed it.
        alias = node.args.get("alias")
        name = alias.this if isinstance(alias, exp.TableAlias) else None
        columns = self._terms.names(alias.columns) if isinstance(alias, exp.TableAlias) else ()
        body = self._body(node, name, columns)
        source = ir.Source(body, self._terms.key(name) if name else "")
        if not isinstance(body, ir.Function) or body.element == "":
            source.columns = columns
        if not name and isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
            source.alias = self._terms.key(node.this)
        if isinstance(body, ir.Function) and body.element and isinstance(node, exp.Table):
            source.alias = ""  # It names the element.
        source.at = body.at if isinstance(body, ir.TableRef) else offset(name or node)
        if not _ROW_PICKERS.isdisjoint(node.args):
            pickers = [node.args[key] for key in sorted(_ROW_PICKERS) if node.args.get(key)]
            source.form = self._terms.call(pickers).form if pickers else 0
        return self._pivoted(source, node)

    def _pivoted(self, source: ir.Source, node: exp.Expr) -> ir.Source:
        for pivot in node.args.get("pivots") or ():
            source.pivots += (pivot_clause(pivot, self._terms),)
            if pivot.alias:
                source.pivot_alias = self._terms.key(pivot.args["alias"].this)
        return source

    def _body(self, node: exp.Expr, name: exp.Expr | None, columns: tuple[str, ...]) -> Any:
        inner = node.this
        if isinstance(node, exp.Table) and isinstance(inner, exp.Identifier | exp.Dot):
            if self._rules.paths_in_from != "never" and self._is_path(node.parts, node):
                return self._functions().path(node, self._terms.stored(name) if name else "")
            return self._named(node)
        if isinstance(inner, exp.SemanticView):
            self._named(inner.this)
            raise UnsupportedError("SEMANTIC_VIEW", offset(inner))
        if isinstance(node, exp.Subquery):
            nests_joins = isinstance(inner, exp.Table | exp.TableFromRows) or (
                isinstance(inner, exp.Subquery) and _joins_on(inner)
            )
            return ir.Joined(tuple(self.chain(inner))) if nests_joins else ir.Derived(self._query(inner))
        if isinstance(node, exp.Lateral) and isinstance(inner, exp.Query):
            return ir.Derived(self._query(inner), True)
        if isinstance(node, exp.Query):
            return ir.Derived(self._query(node))
        if isinstance(inner, exp.Expr) and (table := named_table(inner)):
            return self._named(table)
        return self._functions().lower(node, self._terms.stored(name) if name else "", columns)

    def _functions(self) -> Functions:
        return Functions(self._rules, self._terms, self._query)

    def _as_written(self, guess: exp.Unnest) -> exp.Expr:
        """sqlglot unnests the second name in `from sales.sales, sales.refunds`, though `sales` may be a schema."""
        if not isinstance(guess.expressions[0], exp.Column):
            return guess
        parts = guess.expressions[0].parts
        # dbt quotes each of a table's three parts, and BigQuery takes `sales.refunds` in one pair of quotes.
        quoted_apart = len(parts) == 2 and parts[0].args.get("quoted") and offset(parts[0]) < offset(parts[1])
        if len(parts) > 3 or (quoted_apart and self._is_path(parts, guess, may_be_quoted=True)):
            return guess
        names = dict(zip(("this", "db", "catalog"), reversed(parts), strict=False))
        written = guess.args.get("alias")
        alias = exp.TableAlias(this=written.columns[0].copy()) if written and written.columns else None
        table = exp.Table(**{key: part.copy() for key, part in names.items()}, alias=alias)
        guess.replace(table)
        return table

    def _is_path(self, parts: Sequence[exp.Expr], place: exp.Expr, may_be_quoted: bool = False) -> bool:
        """Whether `a.b` is a column of a table `a` that is in sight, rather than a table in the schema `a`."""
        if len(parts) < 2 or (parts[0].args.get("quoted") and not may_be_quoted):
            return False
        first, relations = parts[0].name.lower(), list(_in_sight(place))
        implicit = self._rules.paths_in_from == "always"
        if not implicit and any(first == _alias_that_is_a_schema(relation) for relation in relations):
            return False
        return any(first == name.lower() for relation in relations for name in _names_of(relation, implicit))


def _alias_that_is_a_schema(relation: exp.Expr) -> str:
    """`sales` in `sales.orders as sales`, where the name is known to be a schema's as well as an alias."""
    named_alike = isinstance(relation, exp.Table) and relation.db.lower() == relation.alias.lower()
    return relation.alias.lower() if named_alike else ""


def _in_sight(table: exp.Expr) -> Iterator[exp.Expr]:
    """The relations before this one in its FROM clause, and those of the queries that it is correlated with."""
    node, derived = table, False
    while parent := node.parent:
        if isinstance(parent, exp.From | exp.Join) and node.arg_key == "this":
            derived = isinstance(node, exp.Subquery)
        elif isinstance(parent, exp.Select):
            first, joins = parent.args.get("from_"), parent.args.get("joins") or []
            if first and node.arg_key not in ("with_", "from_") and not derived:
                yield from (link.this for link in (first, *joins[: node.index if node.arg_key == "joins" else None]))
            derived = False
        node = parent


def _names_of(relation: exp.Expr, implicit: bool) -> list[str]:
    if isinstance(relation, exp.AtIndex | exp.Pivot):
        return [alias.alias for alias in relation.find_all(exp.Alias)]
    if isinstance(relation, exp.Unnest):
        return relation.alias_column_names[:1]
    return [relation.alias_or_name if implicit else relation.alias]
