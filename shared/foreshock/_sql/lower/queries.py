"""Queries to scopes. CTE names are settled here, so that the binder sees only numbers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from sqlglot import exp

from foreshock._estate import TableName
from foreshock._sql import ir
from foreshock._sql.dialects import Rules
from foreshock._sql.lower.patterns import match_recognize
from foreshock._sql.lower.sources import Sources, table_ref
from foreshock._sql.lower.syntax import UnsupportedError, checksum, everything_from, offset
from foreshock._sql.lower.terms import Terms

_FILTERS = {"where": "WHERE", "prewhere": "WHERE", "connect": "CONNECT BY", "having": "HAVING", "qualify": "QUALIFY"}
_SORTS = ("order", "sort", "cluster", "distribute")
_LIMITS = ("limit", "offset", "sample")
_PIPE_STAGE = "__tmp"
"""sqlglot turns the stages of pipe syntax into CTEs whose names begin so."""
_GROUPINGS = (exp.GroupingSets, exp.Rollup, exp.Cube, exp.Tuple, exp.Paren)


@dataclass
class _Visible:
    """A CTE that can be named, and the CTEs that it names itself."""

    number: int
    reads: set[int] = field(default_factory=set)
    hidden_in: exp.Expr | None = None
    """The first branch of a CTE that may recur, where its name still means what it meant before."""
    shadows: _Visible | None = None


class Queries:
    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.tables: dict[TableName, None] = {}
        self.created: set[TableName] = set()
        self.schema: TableName = ()
        """Set by USE or SET search_path."""
        self._ctes: dict[str, _Visible] = {}
        self._numbers = count()
        self._reads: set[int] = set()
        self._names = Terms(rules, self.query)

    def query(self, node: exp.Expr) -> ir.Query:
        return self.under_ctes(node, lambda: self._body(node))

    def under_ctes(self, node: exp.Expr, lower_body: Callable[[], ir.Query]) -> ir.Query:
        clause = node.args.get("with_")
        if not clause:
            return lower_body()
        outer, outer_reads = self._ctes, self._reads
        self._ctes = dict(outer)
        defined = [self._cte(cte, bool(clause.args.get("recursive"))) for cte in clause.expressions]
        read = self._reads = set()
        body = lower_body()
        for cte, visible in reversed(defined):
            cte.unread = cte.number not in read
            if not cte.unread:
                read |= visible.reads
        outer_reads |= read
        self._ctes, self._reads = outer, outer_reads
        skips = self.rules.unread_ctes == "skipped"
        return ir.With(tuple(cte for cte, _ in defined if not (skips and cte.unread)), body)

    def readers(self, node: exp.Expr) -> tuple[Terms, Sources]:
        windows = node.args.get("windows") or ()
        if self.rules.sensed:
            from foreshock._sql.lower.senses import SensedSources, SensedTerms

            sensed = SensedTerms(self.rules, self.query, windows)
            return sensed, SensedSources(self.rules, sensed, self.query, self.named)
        terms = Terms(self.rules, self.query, windows)
        return terms, Sources(self.rules, terms, self.query, self.named)

    def named(self, table: exp.Table) -> ir.TableRef | ir.CteRef:
        visible = None if table.args.get("db") else self._ctes.get(self._names.key(table.this))
        while visible and visible.hidden_in and _is_inside(table, visible.hidden_in):
            visible = visible.shadows
        if visible:
            self._reads.add(visible.number)
            return ir.CteRef(visible.number)
        return self.table(table)

    def table(self, table: exp.Table) -> ir.TableRef:
        ref = self.target(table)
        if ref.name not in self.created:
            self.tables[ref.name] = None
        return ref

    def target(self, table: exp.Table) -> ir.TableRef:
        ref = table_ref(table)
        if len(ref.name) == 1 and ref.name not in self.created:
            ref.name = (*self.schema, *ref.name)
        return ref

    def _cte(self, cte: exp.Expr, recursive: bool) -> tuple[ir.Cte, _Visible]:
        alias = cte.args["alias"]
        key, visible = self._names.key(alias.this), _Visible(next(self._numbers))
        first = cte.this.unnest()
        if (recursive or self.rules.recursion_is_implied) and isinstance(first, exp.Union):
            while isinstance(first, exp.SetOperation):
                first = first.this.unnest()
            visible.hidden_in, visible.shadows = first, self._ctes.get(key)
            self._ctes[key] = visible
        self._reads = set()
        query = self.query(cte.this)
        visible.reads, visible.hidden_in, self._ctes[key] = self._reads, None, visible
        columns = tuple(map(self._names.stored, alias.columns))
        return ir.Cte(visible.number, query, offset(alias), columns, visible.number in visible.reads), visible

    def _body(self, node: exp.Expr) -> ir.Query:
        if isinstance(node, exp.Select):
            return self._select(node)
        terms, sources = self.readers(node)
        if isinstance(node, exp.SetOperation):
            return self._sorted(node, self._set_operation(node), terms)
        if isinstance(node, exp.Subquery | exp.Paren) and not node.args.get("pivots"):
            return self._sorted(node, self.query(node.this), terms)
        if isinstance(node, exp.Pivot):
            return self._sorted(node, everything_from(sources.pivot_statement(node)), terms)
        if isinstance(node, exp.Values | exp.Table | exp.Subquery | exp.Unnest):
            return everything_from(*sources.chain(node))
        raise UnsupportedError(node.key.upper(), offset(node))

    def _set_operation(self, node: exp.SetOperation) -> ir.SetOperation:
        # A long union nests to the left, deeper than Python may recurse.
        chain = [node]
        while isinstance(left := chain[-1].this, exp.SetOperation) and not any(map(left.args.get, ("with_", "limit"))):
            chain.append(left)
        first = self.query(left)
        rest = [
            ir.Branch(
                self.query(step.expression),
                step.key.upper(),
                offset(step.expression),
                bool(step.args.get("distinct")),
                self._pairing(step) if step.args.get("by_name") else "",
                tuple(map(self._names.ref, step.args.get("on") or ())),
            )
            for step in reversed(chain)
        ]
        return ir.SetOperation(first, tuple(rest))

    def _pairing(self, step: exp.SetOperation) -> Any:
        return step.side.lower() or {"inner": "inner", "outer": "full"}.get(step.kind.lower(), self.rules.by_name)

    def _sorted(self, node: exp.Expr, query: ir.Query, terms: Terms) -> ir.Query:
        """ORDER BY and LIMIT on something other than a SELECT."""
        if not any(map(node.args.get, (*_SORTS, *_LIMITS))):
            return query
        select = everything_from(ir.Source(ir.Derived(query)))
        self._add_modifiers(node, select, terms)
        return select

    def _select(self, node: exp.Select) -> ir.Select:
        terms, sources = self.readers(node)
        items = self._script_outputs(node.expressions, terms)
        items = items or tuple(item for expression in node.expressions for item in terms.items(expression))
        select = ir.Select(items, sources.of_select(node))
        if pattern := node.args.get("match"):
            select.sources = (match_recognize(pattern, select.sources, terms),)
        if select.sources and select.sources[0].alias.startswith(_PIPE_STAGE):
            _refuse_earlier_aliases(node)
        if excluded := node.args.get("exclude"):  # Redshift's EXCLUDE follows the whole list.
            for star in (item.term for item in items if isinstance(item.term, ir.Star)):
                star.exclude += tuple(map(terms.ref, excluded))
        select.conditions = tuple(
            (clause, terms.call([node.args[arg]])) for arg, clause in _FILTERS.items() if node.args.get(arg)
        )
        if group := node.args.get("group"):
            select.group = tuple(_key(terms, key) for key in _grouping_keys(group))
            select.group_all = bool(group.args.get("all"))
            if group.find(*_GROUPINGS[:4]):
                select.form = checksum(*_grouping_sets(group))
                select.group_in_sets = True
        if distinct := node.args.get("distinct"):
            on = distinct.args.get("on")
            select.distinct = not on
            select.conditions += tuple(("DISTINCT ON", _key(terms, key)) for key in (_grouping_keys(on) if on else ()))
        for window in node.args.get("windows") or ():
            select.conditions += (("WINDOW", terms.call(list(window.iter_expressions()))),)
        if kind := node.args.get("kind"):
            # Read as a table, a struct's fields are the columns.
            is_table = _is_table(node)
            select.as_struct, select.as_value = kind == "STRUCT" and not is_table, kind == "VALUE" and is_table
        self._add_modifiers(node, select, terms)
        return select

    def _script_outputs(self, listed: list[exp.Expr], terms: Terms) -> tuple[ir.Item, ...]:
        """In Spark's `transform(a, b) using 'script' as (x, y)`, any input may decide any output, and the rows."""
        script = listed[0].unalias() if listed else None
        if not isinstance(script, exp.QueryTransform):
            return ()
        if schema := script.args.get("schema"):
            names = terms.names(schema.expressions)
        elif script is not listed[0]:  # With no brackets, the later names parse as columns.
            names = terms.names([listed[0].args["alias"], *listed[1:]])
        else:
            names = ("key", "value")
        inputs = terms.call([*script.expressions, script.args["command_script"]])
        return tuple(ir.Item(ir.Call(place, (inputs,)), name, kind="rows") for place, name in enumerate(names))

    def _add_modifiers(self, node: exp.Expr, select: ir.Select, terms: Terms) -> None:
        for sort in filter(None, map(node.args.get, _SORTS)):
            for entry in sort.expressions:
                key = entry.this if isinstance(entry, exp.Ordered) else entry
                everything = _is_all(key)
                select.conditions += (("ORDER BY", ir.Position(0, 0) if everything else _key(terms, key)),)
                select.form = checksum(select.form, bool(entry.args.get("desc")), entry.args.get("nulls_first"))
        if limits := list(filter(None, map(node.args.get, _LIMITS))):
            select.conditions += (("LIMIT", terms.call(limits)),)


def _is_inside(node: exp.Expr | None, ancestor: exp.Expr) -> bool:
    while node is not None and node is not ancestor:
        node = node.parent
    return node is not None


def _is_table(query: exp.Expr) -> bool:
    """Whether a query stands for a table, rather than for a value."""
    while isinstance(query.parent, exp.Subquery | exp.SetOperation):
        query = query.parent
    return query.parent is None or isinstance(query.parent, exp.From | exp.Join | exp.CTE | exp.DDL)


def _refuse_earlier_aliases(stage: exp.Select) -> None:
    """`|> extend` keeps the aliases of its input's tables, but the CTE that sqlglot makes of it does not."""
    own = [part for key, part in stage.args.items() if key != "with_" and part]
    nodes = [
        node for part in own for node in (part if isinstance(part, list) else [part]) if isinstance(node, exp.Expr)
    ]
    relations = (exp.Table, exp.Subquery)
    hidden = {table.alias_or_name.lower() for table in stage.root().find_all(*relations)}
    hidden -= {table.alias_or_name.lower() for node in nodes for table in node.find_all(*relations)}
    for column in (column for node in nodes for column in node.find_all(exp.Column)):
        if column.table and column.parts[0].name.lower() in hidden:
            raise UnsupportedError("a table's alias in a later stage of a pipe", offset(column))


def _is_all(key: exp.Expr) -> bool:
    """ORDER BY ALL, which parses as a column in most dialects."""
    if type(key) is exp.Column:
        return key.name.upper() == "ALL" and not key.table and not key.this.args.get("quoted")
    return type(key) is exp.Var and key.name.upper() == "ALL"


def _key(terms: Terms, key: exp.Expr) -> ir.Term:
    """A grouping or sorting key, where a number means a place in the SELECT list."""
    return ir.Position(int(key.name), offset(key)) if type(key) is exp.Literal and key.is_int else terms.term(key)


def _grouping_sets(node: exp.Expr) -> list[object]:
    """How the keys are bracketed."""
    return [
        node.key,
        *(_grouping_sets(part) if isinstance(part, _GROUPINGS) else 0 for part in node.iter_expressions()),
    ]


def _grouping_keys(node: exp.Expr) -> Iterator[exp.Expr]:
    for child in node.iter_expressions():
        if isinstance(child, _GROUPINGS):
            yield from _grouping_keys(child)
        else:
            yield child
