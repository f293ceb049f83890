"""Where a script's frames end: in displays, plots, files, tables and loops over rows."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Sequence
from dataclasses import replace

from foreshock._estate import split_name
from foreshock._readers.code.exploring import SUMMARIES, Exploring
from foreshock._readers.code.magics import VARIABLE, Magic
from foreshock._readers.code.plan import quoted
from foreshock._readers.code.sources import MAGIC, chain
from foreshock._readers.code.texts import forms, is_string
from foreshock._readers.frames import constants
from foreshock._readers.frames.expressions import dotted, is_logging
from foreshock._readers.frames.state import UNFOLLOWED
from foreshock._readers.frames.values import (
    Accessor,
    Call,
    Col,
    Const,
    Entries,
    Expr,
    Frame,
    Items,
    Outside,
    Row,
    Table,
    Value,
    spread,
    unknown,
)
from foreshock._readers.placeholders import GAP


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SUMMARY, _NAMES, _ROWS, _PAIRS, _PLACES, _CHART, _WRITER = (
    "summary",
    "names",
    "rows",
    "pairs",
    "iloc",
    "chart",
    "write",
)
_LOOKS = {"T": _SUMMARY, "style": _SUMMARY, "iloc": _PLACES, "write": _WRITER, "writeStream": _WRITER}
_LOOKS |= dict.fromkeys(("columns", "dtypes", "shape", "schema", "size", "ndim", "description", "rowcount"), _NAMES)
_LOOKS |= {"plot": _CHART, "hvplot": _CHART}
_EXPORTS = _words("""show display to_csv to_parquet to_excel to_json to_html to_markdown to_string to_latex to_feather
    to_pickle to_clipboard write_csv write_parquet""")
_TO_PANDAS = _words("to_dataframe DataFrame fetch_pandas_all fetch_df fetchdf df to_df as_pandas to_pandas")
_SAME = _words("result mappings load option options format compute cache persist collect_async")
_FETCHES = _words("fetchall fetchmany collect take itertuples toLocalIterator to_records")
_PLOTS = _words("plot hist boxplot hvplot")
_CHARTING = (
    "seaborn.",
    "plotly.",
    "altair.",
    "matplotlib.",
    "streamlit.",
    "IPython.",
    "tabulate.",
    "pprint.",
    "plotnine.",
)
_CHANNELS = _words("""x y z hue col row size style weights units color symbol text facet_row facet_col hover_name
    hover_data names values path vars x_vars y_vars by column columns c s subset lat lon locations theta r tooltip
    line_group animation_frame dimensions error_x error_y x_start x_end detail opacity shape order""")
_FIELD = re.compile(r"(?:\w+\()?([^():]*)\)?(?::[QONTG])?")
_LOST_WRITE = "writes the frame to a table whose name is not a constant"


class Script(Exploring):
    def __init__(self, code: str, tree: ast.Module, magics: Sequence[Magic] = ()) -> None:
        super().__init__(code, tree)
        self._magics = magics

    def expr(self, value: Value, at: int, how: str = UNFOLLOWED) -> Expr:
        if isinstance(value, Accessor) and value.name in (_NAMES, _CHART, _SUMMARY if how == UNFOLLOWED else ""):
            # Marked as escaped, so that code under a test of it counts as guarded.
            rows = self.plan.rows(value.frame.held).parts
            marked = (p._replace(table=replace(p.table, escaped=True)) for p in rows if isinstance(p, Col) and p.table)
            return Expr(unknown(value.name).form, tuple(marked))
        return super().expr(value, at, how)

    def _shown(self, value: Value) -> Value:
        for each in spread([value]):
            if isinstance(each, Frame | Row) or (isinstance(each, Accessor) and each.name != _NAMES):
                self.plan.show(_table_of(each))
        return unknown("shown") if isinstance(value, Frame | Row | Accessor) else value

    def _effect(self, node: ast.Expr) -> None:
        if isinstance(node.value, ast.Name | ast.Tuple):
            self._shown(self.value(node.value))
        else:
            super()._effect(node)

    def _call(self, node: ast.Call) -> Value:
        if dotted(node.func) == MAGIC and (magic := self._magic(node)):
            text = self.filled(Const(magic.sql, magic.sql.places[0][1]), VARIABLE, self.variables.get, self.at(node))
            return self.run_sql(text, magic.kind, magic.dialect, self.at(node))
        if not is_logging(node):
            return super()._call(node)
        for value in self._arguments(node, "").args:
            self._shown(value)
        return Const(None)

    def _magic(self, node: ast.Call) -> Magic | None:
        return next((each for each in self._magics if each.line == node.lineno), None)

    def _iterated(self, node: ast.expr) -> Value:
        """One turn stands for every row."""
        value = super()._iterated(node)
        if isinstance(value, Frame) and _is_result(node):
            value = Accessor(value, _ROWS)
        if not (isinstance(value, Accessor) and value.name in (_ROWS, _PAIRS)):
            return value
        row = Row(value.frame.held)
        self.plan.rows(row.table)
        return Items((row if value.name == _ROWS else Items((unknown("label"), row)),))

    def _member(self, node: ast.Attribute, owner: Value) -> Value:
        if isinstance(owner, Frame) and node.attr in _LOOKS and not (node.attr == "columns" and owner.held.listed):
            return self._look(owner, _LOOKS[node.attr])
        if isinstance(owner, Accessor) and owner.name in (_SUMMARY, _NAMES, _CHART):
            if owner.name == _SUMMARY and node.attr not in (*_LOOKS, "loc", "index", "values"):
                self.column(owner.frame.held, Const(node.attr, self.at(node)), True)
            return owner
        return super()._member(node, owner)

    def _look(self, frame: Frame, name: str) -> Accessor:
        if name == _SUMMARY:
            self.plan.show(frame.held)
        return Accessor(Frame(frame.held), name)

    def _item(self, owner: Value, key: Value, at: int) -> Value:
        if not isinstance(owner, Accessor) or owner.name in ("loc", "na"):
            return super()._item(owner, key, at)
        table = owner.frame.held
        if owner.name in (_SUMMARY, _NAMES, _CHART):
            for name in spread([key]):
                if isinstance(name, Const) and is_string(name):
                    self.column(table, name, True)
            return owner
        if isinstance(key, Items):
            return self.mixed("[]", [owner.frame], at, "takes columns by their position")
        if isinstance(key, Const) and isinstance(key.value, slice):
            return owner.frame if owner.name == _PLACES else owner
        return Row(table)

    def invoke(self, function: Value, call: Call) -> Value:
        path = function.path if isinstance(function, Outside) else ""
        given = [*call.args, *call.kwargs.values()]
        data = next((each for each in given if isinstance(each, Frame | Accessor)), None)
        if data and path.startswith(_CHARTING):
            return self._chart(data if isinstance(data, Frame) else data.frame, call)
        if isinstance(data, Accessor) and data.name == _SUMMARY and (path in dir(builtins) or "numpy." in path):
            return data
        if isinstance(data, Accessor) and data.name == _ROWS:
            if path == "len":
                return self.plan.rows(data.frame.held)
            if path == "list":
                return data
            names = call.get(None, "columns")
            if call.name in ("DataFrame", "from_records") and not (names and constants.members(names)):
                return self.frame(replace(data.frame.held, kind="pandas"))
        if isinstance(data, Frame) and path.endswith((".write_pandas", ".to_gbq")):
            return self._write(
                data.held, call.get(1 + path.endswith("pandas"), "table_name", "destination_table"), call
            )
        return super().invoke(function, call)

    def _method(self, node: ast.Attribute, owner: Value, call: Call) -> Value:
        found: Value | None = None
        if isinstance(owner, Frame) and call.name == "all" and _is_result(node.value):
            found = Accessor(owner, _ROWS)
        elif isinstance(owner, Frame):
            found = self._of_frame(owner, call)
        elif isinstance(owner, Accessor):
            found = self._of_accessor(owner, call)
        elif isinstance(owner, Expr) and call.name.startswith("load_table_from_dataframe"):
            data = call.get(0, "dataframe")
            found = self._write(data.held, call.get(1, "destination"), call) if isinstance(data, Frame) else None
        return super()._method(node, owner, call) if found is None else found

    def _of_frame(self, frame: Frame, call: Call) -> Value | None:
        table, name = frame.held, call.name
        is_pandas = table.kind == "pandas"
        if name in _TO_PANDAS:
            return self.frame(replace(table, kind="pandas"))
        if name in _SAME or name == "close":
            return frame
        if name in _EXPORTS or name in _PLOTS:
            return self._chart(frame, call)
        if name in ("to_sql", "to_gbq", "to_table"):
            return self._write(table, call.get(0, "name", "destination_table"), call)
        if name == "writeTo":
            return self._write(table, call.get(0, "table"), call, "append")
        if name in _FETCHES or (name == "to_dict" and getattr(call.get(0, "orient"), "value", "") == "records"):
            return Accessor(Frame(table), _ROWS)
        if name in ("iterrows", "keys"):
            return Accessor(Frame(table), _PAIRS if name == "iterrows" else _NAMES)
        if name in ("fetchone", "first", "one", "one_or_none") or (name == "head" and not is_pandas and not call.args):
            return Row(table)
        if name in ("head", "tail") and not is_pandas:
            return Accessor(Frame(table), _ROWS)
        if name == "select_dtypes":
            return self.frame(table)
        is_summary = name in SUMMARIES and (is_pandas or name in ("describe", "summary"))
        if is_summary and "axis" not in call.kwargs:
            self._channels(
                table, replace(call, kwargs={"subset": Items(tuple(spread(call.args))), **call.kwargs}), True
            )
            return self._look(frame, _SUMMARY)
        return None

    def _of_accessor(self, owner: Accessor, call: Call) -> Value | None:
        table = owner.frame.held
        if owner.name == _CHART:
            is_pandas = call.name in ("bar", "barh", "line", "scatter", "area", "pie", "hist", "box", "hexbin", "kde")
            return self._chart(owner.frame, call) if is_pandas or call.name == "encode" else owner
        if owner.name in (_SUMMARY, _NAMES):
            self._channels(table, call, True)
            return owner
        if not owner.name.startswith(_WRITER):
            return None
        mode = str(getattr(call.get(0 if call.name == "mode" else None, "mode"), "value", "")) or owner.name
        if call.name in ("partitionBy", "sortBy", "bucketBy", "clusterBy"):
            self._channels(table, Call("", call.at, [], {"by": Items(tuple(spread(call.args)))}))
        elif call.name in ("saveAsTable", "save_as_table", "insertInto", "toTable"):
            return self._write(table, call.get(0, "name", "tableName", "table_name"), call, mode)
        elif call.name == "jdbc":
            return self._write(table, call.get(1, "table"), call, mode)
        elif call.name in ("save", "parquet", "csv", "json", "orc", "text", "start"):
            self.plan.show(table)
        return owner._replace(name=f"{_WRITER} {mode.rpartition(' ')[2]}")

    def _chart(self, frame: Frame, call: Call) -> Value:
        if not self._channels(frame.held, call) and call.name != "Chart":
            self.plan.show(frame.held)
        return Accessor(Frame(frame.held), _CHART)

    def _channels(self, table: Table, call: Call, unsure: bool = False) -> bool:
        """Reads the columns that a plot's arguments name. False if it shows the others too."""
        given = {name: value for name, value in call.kwargs.items() if name in _CHANNELS}
        if call.name in _PLOTS | {"encode", "bar", "barh", "line", "scatter", "area", "histogram", "pie", "box"}:
            given |= dict(zip("xy", (each for each in call.args if not isinstance(each, Frame)), strict=False))
        for channel, value in given.items():
            # `color="red"` and `style="--"` name no column.
            is_sure = not unsure and channel not in ("color", "c", "s", "style", "size", "text", "order", "shape")
            for name in constants.members(value) or () if isinstance(value, Entries) else spread([value]):
                if isinstance(name, Const) and is_string(name):
                    field = _FIELD.fullmatch(name.value) if call.name == "encode" else None
                    if text := field[1] if field else name.value:
                        self.column(table, Const(text, name.at), not is_sure)
                elif channel in ("x", "y") and isinstance(name, Expr) and not name.is_column:
                    self.plan.whole(table, call.at, "plots a column whose name is not a constant")
        is_pandas = call.name in _PLOTS | {"bar", "barh", "line", "area"}
        return bool(given.keys() & ({"y", "column"} if is_pandas else {"x", "y", "values", "vars", "columns"}))

    def _write(self, table: Table, name: Value | None, call: Call, mode: str = "") -> Value:
        schema = call.get(None, "schema")
        parts = [form for each in (schema, name) if is_string(each) for form in forms(each, call.at)]
        named = split_name(".".join(parts).replace(GAP, "\uffff"))
        named = named[max((place + 1 for place, part in enumerate(named) if "\uffff" in part), default=0) :]
        if not named or not is_string(name) or len(forms(name, call.at)) > 1:
            self.plan.whole(table, call.at, _LOST_WRITE)
            return Const(None)
        if getattr(call.get(None, "index"), "value", True) is False:
            table = self.without_index(table)
        mode = str(getattr(call.get(None, "if_exists", "mode"), "value", mode))
        if call.name == "insertInto":
            statement = f"insert into {quoted(named)} "
        elif mode.endswith("append") or call.name in ("write_pandas", "toTable"):
            statement = f"insert into {quoted(named)} by name "
        else:
            statement = f"create table {quoted(named)} as "
        self.plan.write(table, statement, call.at)
        return unknown("written")


def _is_result(node: ast.expr) -> bool:
    """Whether it is called like a cursor, which gives rows where a frame gives the names of its columns."""
    return bool(re.search(r"cur|res|row|job|query|execute", chain(node), re.IGNORECASE))


def _table_of(value: Frame | Row | Accessor) -> Table:
    return value.table if isinstance(value, Row) else value.held if isinstance(value, Frame) else value.frame.held
