"""What stands in FROM and is no table: table functions, UNNEST, VALUES and paths into a column."""

from __future__ import annotations

from collections.abc import Callable

from sqlglot import exp

from foreshock._sql import ir
from foreshock._sql.dialects import Rules
from foreshock._sql.lower.roles import NAMED_IN_STRING
from foreshock._sql.lower.syntax import UnsupportedError, checksum, offset
from foreshock._sql.lower.terms import Terms

_SERIES = (exp.GenerateSeries, exp.ExplodingGenerateSeries)
_ARRAYS_OF_SCALARS = (
    *("split", "regexpextractall", "jsonextractarray", "jsonvaluearray"),
    *("generateseries", "generatedatearray", "generatetimestamparray"),
)
_TABLE_NAMES = (exp.Literal, exp.Column, exp.Parameter, exp.Placeholder)
_TABLE_NAMERS = ("query_table", "identifier")
_UNNEST = checksum("unnest")


def named_table(function: exp.Expr) -> exp.Table | None:
    """The table that `table('a.b')`, `identifier('a.b')` or `query_table('a.b')` stands for."""
    argument = function
    if isinstance(function, NAMED_IN_STRING):
        argument = function.this
    elif isinstance(function, exp.Anonymous) and function.name.lower() == "query":
        raise UnsupportedError("SQL in a string", offset(function))
    elif isinstance(function, exp.Anonymous) and function.name.lower() in _TABLE_NAMERS and function.expressions:
        argument = function.expressions[0]
    elif not (isinstance(function.parent, exp.TableFromRows) and isinstance(function, _TABLE_NAMES)):
        return None
    if argument.is_string:
        table = exp.Table(this=argument.copy())
        table.meta["in_string"] = True
        return table
    if isinstance(argument, exp.Column):
        return exp.Table(**dict(zip(("this", "db", "catalog"), argument.copy().parts[::-1], strict=False)))
    raise UnsupportedError("a table whose name is worked out as it runs", offset(function))


class Functions:
    def __init__(self, rules: Rules, terms: Terms, query: Callable[[exp.Expr], ir.Query]) -> None:
        self._rules, self._terms, self._query = rules, terms, query

    def lower(self, node: exp.Expr, alias: str, columns: tuple[str, ...]) -> ir.Function:
        """`alias` and `columns` are the stored names in `... as alias (columns)`."""
        wrapped = isinstance(node, exp.Table | exp.Lateral | exp.TableFromRows) and isinstance(node.this, exp.Expr)
        function = node.this if wrapped else node
        if not wrapped and isinstance(node.this, exp.Table | exp.Query):  # A later sqlglot may know more than we do.
            raise UnsupportedError(node.key.upper(), offset(node))
        counted = bool(node.args.get("ordinality"))
        if isinstance(function, exp.Values):
            return self._values(function, columns)
        if isinstance(function, exp.Unnest):
            return self._unnest(function, alias, columns, counted)
        name = function.name.lower() if isinstance(function, exp.Anonymous) else function.key
        own = self._own_columns(function, name, alias)
        if own is None and (generator := self._generator(function, name, columns, node.args.get("outer"))):
            return generator
        inputs = self._take_tables(function) if wrapped and own is None else ()
        call = self._terms.call([function] if wrapped else [each.this for each in node.args.get("rows_from") or ()])
        if own is not None:
            columns += (*own, *(("ordinality",) if counted else ()))[len(columns) :]
        known = columns if columns or own is not None else None
        return ir.Function(checksum(call.form, node.args.get("outer")), call.parts, known, inputs=inputs)

    def path(self, table: exp.Table, alias: str) -> ir.Function:
        """`from orders as o, o.lines as line`."""
        ref = ir.Ref(tuple(map(self._terms.key, table.parts)), offset(table.parts[0]))
        element = alias or self._terms.stored(table.parts[-1])
        return ir.Function(_UNNEST, (ref,), (), spreads_fields=self._rules.unnest_spreads_structs, element=element)

    def partiql(self, node: exp.Expr) -> ir.Function:
        """Redshift's `t.items AS item AT place` and `UNPIVOT t.object AS value AT key`."""
        aliases = list(node.find_all(exp.Alias))
        columns = [*(alias.args["alias"] for alias in aliases), *(at.expression for at in node.find_all(exp.AtIndex))]
        arguments = tuple(self._terms.term(alias.this) for alias in aliases)
        return ir.Function(checksum(node.key), arguments, self._terms.names(columns))

    def _own_columns(self, function: exp.Expr, name: str, alias: str) -> tuple[str, ...] | None:
        if isinstance(function, _SERIES):
            own = "range" if function.args.get("is_end_exclusive") else "generate_series"
            return (alias if alias and self._rules.alias_names_column else own,)
        listed = self._rules.function_columns.get(name)
        return None if listed is None else tuple(map(self._rules.stored, listed.split()))

    def _generator(self, function: exp.Expr, name: str, columns: tuple[str, ...], outer: object) -> ir.Function | None:
        """Spark's ways to unnest an array, which keep a struct's fields apart."""
        kind = name.replace("_", "").removesuffix("outer")
        if kind != "inline" and (kind, len(columns)) not in (("explode", 1), ("posexplode", 2)):
            return None
        form = checksum(name, bool(outer))
        array = self._terms.term(next(function.iter_expressions()))
        if kind == "inline":
            return ir.Function(form, (array,), (), spreads_fields=True, element="")
        return ir.Function(form, (ir.Call(0), array) if kind == "posexplode" else (array,), columns, True)

    def _take_tables(self, function: exp.Expr) -> tuple[ir.Query, ...]:
        """Takes the whole tables out of a function's arguments, as in `ml.predict(model m, table t)`."""
        inputs = []
        for argument in list((function.this if isinstance(function, exp.Window) else function).iter_expressions()):
            argument = argument.expression if isinstance(argument, exp.Kwarg) else argument
            table: exp.Expr | None = argument
            if argument.key == "tableargument":  # Only in newer releases of sqlglot.
                table = argument.this
            elif isinstance(argument, exp.TableFromRows):
                table = named_table(argument.this) or argument.this
            elif isinstance(argument, exp.Anonymous) and argument.name.lower() == "table" and argument.expressions:
                table = exp.TableFromRows(this=argument.expressions[0].copy()).this
                table = named_table(table) or table
            is_model = argument.arg_key == "this" and "params_struct" in function.arg_types
            if isinstance(table, exp.Table | exp.Query) and not is_model:
                inputs.append(self._query(table))
                argument.replace(exp.Null())
        return tuple(inputs)

    def _values(self, node: exp.Values, columns: tuple[str, ...]) -> ir.Function:
        rows = [row.expressions if isinstance(row, exp.Tuple) else [row] for row in node.expressions]
        width = max(map(len, rows), default=0)
        by_column = [self._terms.call([row[place] for row in rows if place < len(row)]) for place in range(width)]
        prefix, first = self._rules.values_columns
        numbered = [self._rules.stored(f"{prefix}{first + place}") for place in range(len(columns), width)]
        return ir.Function(len(rows), tuple(by_column), (*columns, *numbered), True)

    def _unnest(self, node: exp.Unnest, alias: str, columns: tuple[str, ...], counted: bool) -> ir.Function:
        rules = self._rules
        arrays = tuple(map(self._array if rules.unnest_spreads_structs else self._terms.term, node.expressions))
        counter = node.args.get("offset") or counted
        last = (self._terms.stored(counter) if isinstance(counter, exp.Expr) else "ordinality",) if counter else ()
        if len(arrays) == 1 and (rules.range_variables_win or (rules.unnest_spreads_structs and not columns)):
            spreads = not _holds_scalars(node.expressions[0])
            return ir.Function(_UNNEST, arrays, last, spreads_fields=spreads, element=columns[0] if columns else "")
        columns = columns or (alias if alias and rules.alias_names_column else "unnest",)
        return ir.Function(_UNNEST, arrays, columns + last, len(columns) <= len(arrays))

    def _array(self, node: exp.Expr) -> ir.Term:
        """`[struct(a as x), struct(b)]` has the fields that its first element names."""
        rows = node.expressions if isinstance(node, exp.Array) else []
        if not rows or not all(isinstance(row, exp.Struct | exp.Tuple) for row in rows):
            return self._terms.term(node)
        named = rows[0].expressions
        if not all(isinstance(field, exp.PropertyEQ) for field in named) or len({len(r.expressions) for r in rows}) > 1:
            return self._terms.term(node)
        by_field = zip(*([_value_of(field) for field in row.expressions] for row in rows), strict=True)
        names = (self._terms.stored(field.this) for field in named)
        return ir.Record(tuple(ir.Item(self._terms.call(list(v)), n) for v, n in zip(by_field, names, strict=True)))


def _value_of(field: exp.Expr) -> exp.Expr:
    value: exp.Expr = field.expression if isinstance(field, exp.PropertyEQ) else field
    return value


def _holds_scalars(array: exp.Expr) -> bool:
    if isinstance(array, exp.Array):
        return any(isinstance(element, exp.Literal) for element in array.expressions)
    return array.key in _ARRAYS_OF_SCALARS
