"""FROM clauses to sources."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sqlglot import exp

from foreshock.estate import split_name, table_name
from foreshock.sql import ir
from foreshock.sql.dialects import Rules
from foreshock.sql.lower.syntax import checksum, offset
from foreshock.sql.lower.terms import Terms

_FLATTEN = "seq key path index value this"
_FUNCTION_COLUMNS = {
    **dict.fromkeys(("json_each", "jsonb_each", "json_each_text", "jsonb_each_text"), "key value"),
    **{f"{kind}_array_elements{text}": "value" for kind in ("json", "jsonb") for text in ("", "_text")},
    "split_to_table": "seq index value",
    "strtok_split_to_table": "seq index value",
    "generator": "",
}
_SERIES = (exp.GenerateSeries, exp.ExplodingGenerateSeries)


def table_ref(table: exp.Table) -> ir.TableRef:
    names = [part.name for part in table.parts]
    if isinstance(table.this, exp.DynamicIdentifier):
        names = split_name(table.this.name)
    return ir.TableRef(table_name(*names), offset(table.this) if table.this else 0)


def _joins_on(node: exp.Expr) -> list[exp.Expr]:
    return [*(node.args.get("joins") or ()), *(node.args.get("laterals") or ())]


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
        return (*self.chain(first.this), *self._joins(select)) if first else ()

    def chain(self, node: exp.Expr) -> list[ir.Source]:
        """A relation and the joins that hang on it."""
        return [self._source(node), *self._joins(node)]

    def pivot_statement(self, node: exp.Pivot) -> ir.Source:
        """DuckDB's `PIVOT t ON ... USING ...` and `UNPIVOT t ON ... INTO ...`."""
        source = self._source(node.this)
        into = node.args.get("into")
        made = None
        if node.args.get("unpivot"):
            made = self._names([into.this, *into.expressions]) if into else ("name", "value")
        source.pivots += (self._pivot(node, [*node.expressions, *(node.args.get("using") or ())], made),)
        return source

    def _joins(self, owner: exp.Expr) -> list[ir.Source]:
        return [self._joined(join) if isinstance(join, exp.Join) else self._source(join) for join in _joins_on(owner)]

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
            return self._partiql(node)
        alias = node.args.get("alias")
        name = alias.this if isinstance(alias, exp.TableAlias) else None
        columns = self._names(alias.columns) if isinstance(alias, exp.TableAlias) else ()
        source = ir.Source(self._body(node, name, columns), self._terms.key(name) if name else "")
        if not isinstance(source.body, ir.Function):
            source.columns = columns
        if not name and isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
            source.alias = self._terms.key(node.this)
        source.at = source.body.at if isinstance(source.body, ir.TableRef) else offset(name or node)
        for pivot in node.args.get("pivots") or ():
            source.pivots += (self._pivot_clause(pivot),)
            if pivot.alias:
                source.pivot_alias = self._terms.key(pivot.args["alias"].this)
        return source

    def _body(self, node: exp.Expr, name: exp.Expr | None, columns: tuple[str, ...]) -> Any:
        inner = node.this
        if isinstance(node, exp.Table) and isinstance(inner, exp.Identifier | exp.Dot | exp.DynamicIdentifier):
            return self._named(node)
        if isinstance(node, exp.Subquery):
            nests_joins = isinstance(inner, exp.Table | exp.TableFromRows) or (
                isinstance(inner, exp.Subquery) and _joins_on(inner)
            )
            return ir.Joined(tuple(self.chain(inner))) if nests_joins else ir.Derived(self._query(inner))
        if isinstance(node, exp.Lateral) and isinstance(inner, exp.Query):
            return ir.Derived(self._query(inner), True)
        if isinstance(node, exp.Query):
            return ir.Derived(self._query(node))
        wrapped = isinstance(node, exp.Table | exp.Lateral | exp.TableFromRows) and isinstance(inner, exp.Expr)
        function = inner if wrapped else node
        alias = self._terms.stored(name) if name else ""
        if isinstance(function, exp.Values):
            return self.values(function, columns)
        if isinstance(function, exp.Unnest):
            return self._unnest(function, alias, columns, bool(node.args.get("ordinality")))
        call = self._terms.call([function] if wrapped else [each.this for each in node.args.get("rows_from") or ()])
        known = columns or self._function_columns(function, alias)
        if known and not columns and node.args.get("ordinality"):
            known += ("ordinality",)
        if type(function) is exp.Explode and len(columns) == 1:
            return ir.Function(call.form, (self._terms.term(function.this),), columns, True)
        return ir.Function(checksum(call.form, node.args.get("outer")), call.parts, known)

    def _function_columns(self, function: exp.Expr, alias: str) -> tuple[str, ...] | None:
        parser = self._rules.parser
        if isinstance(function, _SERIES):
            own = "range" if function.args.get("is_end_exclusive") else "generate_series"
            return (own,) if parser == "duckdb" or not alias else (alias,)
        name = function.name.lower() if isinstance(function, exp.Anonymous) else function.key
        listed = _FLATTEN if (name, parser) == ("explode", "snowflake") else _FUNCTION_COLUMNS.get(name)
        return None if listed is None or parser == "duckdb" else tuple(map(self._rules.stored, listed.split()))

    def values(self, node: exp.Values, columns: tuple[str, ...] = ()) -> ir.Function:
        rows = [row.expressions if isinstance(row, exp.Tuple) else [row] for row in node.expressions]
        width = max(map(len, rows), default=0)
        by_column = [self._terms.call([row[place] for row in rows if place < len(row)]) for place in range(width)]
        first, prefix = {"duckdb": (0, "col"), "spark": (1, "col"), "databricks": (1, "col"), "trino": (0, "_col")}.get(
            self._rules.parser, (1, "column")
        )
        numbered = [self._rules.stored(f"{prefix}{first + place}") for place in range(len(columns), width)]
        return ir.Function(len(rows), tuple(by_column), (*columns, *numbered), True)

    def _unnest(self, node: exp.Unnest, alias: str, columns: tuple[str, ...], counted: bool) -> ir.Function:
        arrays = tuple(map(self._terms.term, node.expressions))
        parser = self._rules.parser
        if not columns and parser != "bigquery":
            columns = (alias if alias and parser == "postgres" else "unnest",)
        counter = node.args.get("offset") or counted
        if counter:
            columns = columns or ("f0_",)
            columns += (self._terms.stored(counter) if isinstance(counter, exp.Expr) else "ordinality",)
        spreads = parser == "bigquery" or (parser in ("trino", "athena") and columns[0] == "unnest")
        paired = len(columns) - bool(counter) <= len(arrays)
        return ir.Function(checksum("unnest"), arrays, columns, paired, spreads)

    def _partiql(self, node: exp.Expr) -> ir.Source:
        """Redshift's `t.items AS item AT place` and `UNPIVOT t.object AS value AT key`."""
        columns = [alias.args["alias"] for alias in node.find_all(exp.Alias)]
        columns += [index.expression for index in node.find_all(exp.AtIndex)]
        arguments = tuple(self._terms.term(alias.this) for alias in node.find_all(exp.Alias))
        return ir.Source(ir.Function(checksum(node.key), arguments, self._names(columns)), at=offset(node))

    def _pivot_clause(self, node: exp.Pivot) -> ir.Pivot:
        fields = node.args.get("fields") or []
        if node.args.get("unpivot"):
            values = [name for value in node.expressions for name in value.find_all(exp.Identifier)]
            listed = [entry for field in fields for entry in field.expressions]
            return self._pivot(node, listed, self._names([*(field.this for field in fields), *values]))
        static = node.args.get("columns") and not any(field.find(exp.PivotAny, exp.Query) for field in fields)
        made = self._names(node.args["columns"]) if static else None
        alias = node.args.get("alias")
        # An alias list renames by position, and only the data can tell how many columns come before ours.
        return self._pivot(node, [*node.expressions, *fields], None if alias and alias.columns else made)

    def _pivot(self, node: exp.Pivot, consumed: list[exp.Expr], made: tuple[str, ...] | None) -> ir.Pivot:
        group = node.args.get("group")
        return ir.Pivot(
            checksum(node.args.get("include_nulls"), made),
            offset(node),
            tuple(self._terms.term(part.this if isinstance(part, exp.Alias) else part) for part in consumed),
            made,
            bool(node.args.get("unpivot")),
            tuple(map(self._terms.term, group.expressions)) if group else None,
        )

    def _names(self, names: list[exp.Expr]) -> tuple[str, ...]:
        return tuple(self._terms.stored(name.find(exp.Identifier) or name) for name in names)
