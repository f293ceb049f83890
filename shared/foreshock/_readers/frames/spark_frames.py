"""What the frames of PySpark and Snowpark do, and DuckDB's relations, whose strings are SQL."""

from __future__ import annotations

import re
from dataclasses import replace

from foreshock._readers.frames import spark_columns
from foreshock._readers.frames.pandas_frames import Handler, relabel
from foreshock._readers.frames.plan import Item, named_items
from foreshock._readers.frames.state import State
from foreshock._readers.frames.values import (
    NOT_CONSTANT,
    Call,
    Col,
    Const,
    Entries,
    Expr,
    Grouped,
    Items,
    Sql,
    Table,
    Unclear,
    Value,
    combined,
    entries,
    first_text,
    is_text,
    spread,
    texts,
)

_FURTHEST_BEHIND = 8
_QUALIFIED = re.compile(r"'[^']*'|\b(\w+)\.(\w+)")
_NAME_LIST = re.compile(r"\s*\w+(?:\s*,\s*\w+)*\s*")


def plain(name: str) -> str:
    """Snowpark spells PySpark's `withColumn` both so and `with_column`."""
    return name.replace("_", "").lower()


def subscript(state: State, table: Table, key: Value, at: int) -> Table | Expr:
    if isinstance(key, Const) and is_text(key):
        return Expr(1, (), True, f"{table.name}.*", table) if key.value == "*" else state.column(table, key)
    return (_select if isinstance(key, Items) else _filter)(state, table, Call("[]", at, [key]))


def _condition(state: State, table: Table, value: Value | None, at: int) -> Expr:
    """A column, or SQL, in which an alias may name a side of an earlier join."""
    found = spark_columns.sql(state, value, at)
    text = found.parts[0] if found.parts and not found.form else None
    if not (isinstance(text, Sql) and table.aliases):
        return found
    read: list[Expr] = []

    def lifted(match: re.Match[str]) -> str:
        side = table.aliases.get((match[1] or "").lower())
        read.extend([state.column(side, Const(match[2], text.at + match.start()))] if side else [])
        return "null".ljust(len(match[0])) if side else match[0]

    rest = text._replace(text=_QUALIFIED.sub(lifted, text.text))
    return combined("sql", [Expr(0, (rest,)), *read], True)


def _items(state: State, table: Table, values: list[Value], at: int, is_sql: bool) -> list[Item]:
    items: list[Item] = []
    for value in spread(values):
        found = spark_columns.sql(state, value, at) if is_sql else spark_columns.column(state, value, at)
        first, (side, _, last) = found.parts[0] if found.parts else None, found.name.rpartition(".")
        if isinstance(first, Sql) and not (found.form or found.name):
            if any(re.search(rf"\b{re.escape(alias)}\.", first.text, re.IGNORECASE) for alias in table.aliases):
                raise Unclear("names an aliased frame in SQL")
            items.append(first)
        elif last == "*":
            if side and not (found.home or side.lower() in table.aliases):
                raise Unclear
            items.append(found.home or table.aliases.get(side.lower(), table))
        else:
            is_path = table.kind == "spark" and isinstance(first, Col) and first.name == found.name
            items.append((last if is_path and "`" not in found.name else found.name, found))
    return items


def _projected(state: State, table: Table, items: list[Item], at: int, groups: Grouped | None = None) -> Table:
    """The library makes up a name for a column that was given none."""
    unnamed = [value for name, value in named_items(items) if not name]
    kept = [item for item in items if isinstance(item, Table | Sql) or item[0]]
    kept += [("=", combined("unnamed", unnamed))] if unnamed else []
    made = state.plan.select(table, kept, groups.keys if groups else None, groups.how if groups else "")
    return state.plan.step(made, at, "blur") if unnamed else made


def _select(state: State, table: Table, call: Call) -> Table:
    if call.kwargs:
        raise Unclear
    is_sql = table.kind == "duckdb" or plain(call.name) == "selectexpr"
    return _hiding(table, _projected(state, table, _items(state, table, call.args, call.at, is_sql), call.at))


def _hiding(before: Table, after: Table) -> Table:
    return after if after.kind == "duckdb" else replace(after, behind=(before, *before.behind)[:_FURTHEST_BEHIND])


def _rows_by(state: State, table: Table, condition: Expr, at: int) -> Table:
    if table.behind:
        wider = state.plan.step(table, at, "reach", others=table.behind)
        condition = state.plan.whole(state.plan.select(wider, [("=", condition)]), at)
    return state.plan.where(table, condition)


def _filter(state: State, table: Table, call: Call) -> Table:
    condition = _condition(state, table, call.get(0, "condition", "expr", "filter_expr"), call.at)
    return _rows_by(state, table, condition, call.at)


def _with_columns(state: State, table: Table, call: Call) -> Table:
    first, second = call.get(0, "colName", "col_name", "col_names"), call.get(1, "col", "values")
    pairs = entries(first) if second is None else list(zip(texts(first), spread([second]), strict=False))
    before = table
    for name, value in pairs:
        found = spark_columns.column(state, value, call.at)
        if len(pairs) > 1:  # Each sees the frame as it was.
            parts = (p._replace(table=p.table or before) if isinstance(p, Col) else p for p in found.parts)
            found = replace(found, parts=tuple(parts))
        table = state.plan.assign(table, name.value, found, call.at)
    return table


def _rename(state: State, table: Table, call: Call) -> Table:
    first, second = call.get(0, "existing", "colsMap", "col_or_mapper"), call.get(1, "new", "new_column")
    pairs = entries(first) if second is None else [(_name_of(first), second)]
    if table.kind == "snowpark":
        state.columns(table, *(old for old, _ in pairs))
    names = (state.plan.stored(table, name.value) for pair in pairs for name in texts(*pair))
    return _hiding(table, state.plan.step(table, call.at, "rename", *names))


def _name_of(value: Value | None) -> Const:
    column = value.column if isinstance(value, Expr) else None
    return Const(column.name, column.at) if column else first_text(value)


def _drop(state: State, table: Table, call: Call) -> Table:
    for value in spread(call.args):
        name, column = _name_of(value).value, value.column if isinstance(value, Expr) else None
        alias, _, rest = name.partition(".")
        side = column and (column.table or (table.aliases.get(alias.lower()) if rest else None))
        if column and side:
            which = "right" if side.name in table.right else "left"
            table = state.plan.step(table, call.at, "drop_one", name if column.table else rest, which)
        else:
            table = _hiding(table, state.plan.step(table, call.at, "drop", state.plan.stored(table, name)))
    return table


def _sort(state: State, table: Table, call: Call) -> Table:
    if table.kind == "duckdb":
        keys = ", ".join(text.value for text in texts(*call.args))
        text = Sql(keys, first_text(*call.args).at if call.args else call.at, state.unsure)
        return state.plan.derive(table, [f"select * from {table.name} order by ", text, "\n"], True)
    read = spark_columns.columns(state, call.args, call.at)
    return _rows_by(state, table, combined("sort", [*read, state.options(call, len(call.args))]), call.at)


def _some_rows(state: State, table: Table, call: Call) -> Table:
    return state.plan.where(table, state.arguments(call))


def _count(state: State, table: Table, call: Call) -> Expr:
    if call.args or call.kwargs:
        raise Unclear
    return state.plan.rows(table)


def _by_subset(state: State, table: Table, call: Call) -> Table:
    is_dropna = call.name == "dropna"
    subset = [call.get(2, "subset")] if is_dropna else [*call.args, call.get(None, "subset")]
    keys = state.columns(table, *subset) or [state.plan.whole(table, call.at)]
    return state.plan.where(table, combined("by", [*keys, state.options(call, 0 if is_dropna else 1000, "subset")]))


def _fill(state: State, table: Table, call: Call) -> Table:
    value, subset = call.get(0, "value"), call.get(1, "subset")
    by_column = (
        entries(value) if isinstance(value, Entries) else [(name, value or Const(None)) for name in texts(subset)]
    )
    if not by_column:
        return state.plan.step_with(table, state.arguments(call), call.at, "touch")
    for name, filler in by_column:
        filled = state.mixed("fill", [state.column(table, name), filler], call.at)
        table = state.plan.assign(table, name.value, filled, call.at)
    return table


def _repartition(state: State, table: Table, call: Call) -> Table:
    state.plan.where(table, combined("", spark_columns.columns(state, call.args, call.at)))
    return table


def _alias(state: State, table: Table, call: Call) -> Table:
    named = state.plan.select(table, [table])
    return replace(named, aliases={first_text(call.get(0, "alias", "name")).value.lower(): named})


def _join(state: State, left: Table, call: Call) -> Table:
    right = state.as_table(call.get(0, "other", "right", "other_rel"), left.kind, call.at)
    on = call.get(1, "on", "condition", "using_columns")
    how = plain(str(call.constant(2, "how") or call.constant(None, "join_type", "inner")))
    how = "full" if how in ("outer", "fullouter") else how.removesuffix("outer")
    if left.kind == "duckdb" and isinstance(on, Const) and is_text(on):
        on = (
            Items(tuple(Const(name.strip(), on.at) for name in on.value.split(",")))
            if _NAME_LIST.fullmatch(on.value)
            else on
        )
    given = spread([on])
    names = texts(*given) if all(map(is_text, given)) and (left.kind != "duckdb" or isinstance(on, Items)) else []
    keys = [state.plan.stored(left, name.value) for name in names]
    read = [*state.columns(left, *names), *state.columns(right, *names)]
    if given and not names:
        both = state.plan.join(left, right, combined(""), "", ["", "", ""], call.at)
        matched = state.plan.where(both, combined("", [_condition(state, both, each, call.at) for each in given]))
        read = [state.plan.rows(matched)]
    if how.endswith(("semi", "anti")):
        return state.plan.where(left, combined(how, [*read, state.plan.rows(right)]))
    suffixes = [str(call.constant(None, name, "")) for name in ("lsuffix", "rsuffix")]
    if left.kind == "snowpark":  # Without any, it makes up names for the columns that both sides have.
        suffixes = [suffix.upper() for suffix in suffixes] if any(suffixes) else ["_LEFT", "_RIGHT"]
    joined = state.plan.join(left, right, combined("on", read), how, [*suffixes, *keys, ""], call.at)
    return state.plan.step(joined, call.at, "keys_first", *keys) if keys and left.kind != "duckdb" else joined


def _set_operation(operator: str) -> Handler:
    def handler(state: State, table: Table, call: Call) -> Table:
        other = state.as_table(call.get(0, "other", "union_rel", "other_rel"), table.kind, call.at)
        lenient = call.constant(1, "allowMissingColumns") or call.constant(None, "allow_missing_columns")
        if "name" in operator and not lenient:
            state.plan.step(table, call.at, "same_names", others=[other])
        distinct = table.kind == "snowpark" and plain(call.name) in ("union", "unionbyname")
        united = operator.replace(" all", " distinct") if distinct else operator
        branch = Sql(f"select * from {other.name}", call.at, state.unsure)
        return state.plan.derive(table, [f"select * from {table.name} {united} ", branch], True)

    return handler


def _group(state: State, table: Table, call: Call) -> Grouped:
    return Grouped(table, tuple(spark_columns.columns(state, call.args, call.at)), plain(call.name))


def group_method(state: State, groups: Grouped, call: Call) -> Table | Grouped:
    table, values = groups.table, list[Value]()
    library = "snowpark" if table.kind == "snowpark" else ""
    if call.name == "count" and not call.args:
        values = [replace(combined("count", is_column=True), name="count")]
    elif call.name in ("sum", "min", "max", "avg", "mean") and call.args:
        name = call.name.replace("mean", "avg")
        values = [spark_columns.function(state, library, Call(name, call.at, [each])) for each in spread(call.args)]
    elif call.name == "agg" and isinstance(call.get(0), Entries):
        calls = (Call(first_text(function).value, call.at, [name]) for name, function in entries(call.get(0)))
        values = [spark_columns.function(state, library, each) for each in calls]
    elif call.name == "agg" and not any(map(is_text, spread(call.args))):
        values = call.args
    if not values or call.kwargs:
        raise Unclear
    return _projected(state, table, _items(state, table, [*groups.keys, *values], call.at, False), call.at, groups)


def _aggregate(state: State, table: Table, call: Call) -> Table:
    """DuckDB groups by all that is not aggregated, unless it is told otherwise."""
    items, keys = texts(call.get(0, "aggr_expr") or Const(None)), texts(call.get(1, "group_expr"))
    listed = Sql(", ".join(item.value for item in items), items[0].at if items else call.at, state.unsure)
    grouping = Sql(keys[0].value, keys[0].at, state.unsure) if keys and keys[0].value else Sql("all", call.at)
    return state.plan.derive(table, ["select ", listed, f"\nfrom {table.name} group by ", grouping, "\n"], True)


def _query(state: State, table: Table, call: Call) -> Table:
    names = texts(call.get(0, "virtual_table_name"), call.get(1, "sql_query"))
    if len(names) != 2:
        raise Unclear(NOT_CONSTANT)
    return state.query(names[1], table.kind, {names[0].value: table})


def _view(state: State, table: Table, call: Call) -> Table:
    name = first_text(call.get(0, "name", "view_name")).value
    if not name.isidentifier():
        raise Unclear
    state.views[name] = table
    return table


METHODS: dict[str, Handler] = {
    **dict.fromkeys(("select", "selectexpr", "project"), _select),
    **dict.fromkeys(("filter", "where"), _filter),
    **dict.fromkeys(("withcolumn", "withcolumns"), _with_columns),
    **dict.fromkeys(("withcolumnrenamed", "withcolumnsrenamed", "rename"), _rename),
    **dict.fromkeys(("sort", "orderby", "order", "sortwithinpartitions"), _sort),
    **dict.fromkeys(("limit", "sample", "offset"), _some_rows),
    **dict.fromkeys(("distinct", "dropduplicates", "dropna"), _by_subset),
    **dict.fromkeys(("repartition", "coalesce"), _repartition),
    **dict.fromkeys(("cache", "persist", "unpersist", "cacheresult", "hint"), lambda state, table, call: table),
    **dict.fromkeys(("alias", "setalias"), _alias),
    **dict.fromkeys(("join", "crossjoin", "cross"), _join),
    **dict.fromkeys(("union", "unionall"), _set_operation("union all")),
    **dict.fromkeys(("unionbyname", "unionallbyname"), _set_operation("union all by name")),
    **dict.fromkeys(("subtract", "except", "exceptall", "minus"), _set_operation("except distinct")),
    **dict.fromkeys(("intersect", "intersectall"), _set_operation("intersect distinct")),
    **dict.fromkeys(("groupby", "rollup", "cube"), _group),
    **dict.fromkeys(("createorreplacetempview", "createtempview", "createview", "toview"), _view),
    **dict.fromkeys(("count", "isempty"), _count),
    "agg": lambda state, table, call: group_method(state, Grouped(table, ()), call),
    "aggregate": _aggregate,
    "col": lambda state, table, call: subscript(state, table, first_text(call.get(0)), call.at),
    "drop": _drop,
    "fillna": _fill,
    "query": _query,
    "todf": lambda state, table, call: relabel(state, table, Items(tuple(spread(call.args))), call.at),
}
