"""The classes and `Table`s of SQLAlchemy and SQLModel, as one file writes them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import accumulate

from foreshock._readers.code.facts import Mapped
from foreshock._readers.frames.expressions import dotted

_COLUMN_MAKERS = ("Column", "mapped_column")
_WRAPPERS = ("deferred", "column_property")
_USES_LIBRARY = re.compile(r"sqlalchemy|sqlmodel|__tablename__|\bdb\.Column\(", re.IGNORECASE)
_REFLECTS = "its columns are looked up when it runs, so it reads whichever its code names"
_COMPUTED = "some of its columns are worked out when it runs"


def mapped_in(source: str, tree: ast.Module) -> list[Mapped]:
    return list(_File(source, tree).mapped()) if _USES_LIBRARY.search(source) else []


def _called(node: ast.AST | None) -> str:
    return dotted(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else ""


def _keyword(node: ast.expr | None, name: str) -> ast.expr | None:
    return next((each.value for each in getattr(node, "keywords", ()) if each.arg == name), None)


def _assigned(body: list[ast.stmt]) -> Iterator[tuple[str, ast.stmt, ast.expr | None]]:
    """A `declared_attr` counts as an assignment of what it returns."""
    for node in body:
        if isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            yield from [(target.id, node, node.value)] if isinstance(target, ast.Name) else []
        elif isinstance(node, ast.FunctionDef) and any("declared_attr" in dotted(d) for d in node.decorator_list):
            returned = [each.value for each in ast.walk(node) if isinstance(each, ast.Return) and each.value]
            yield from [(node.name, node, returned[-1])] if returned else []


class _File:
    def __init__(self, source: str, tree: ast.Module) -> None:
        self._tree = tree
        self._starts = list(accumulate((len(line) + 1 for line in source.split("\n")), initial=0))
        self._globals = {name: value for name, _, value in _assigned(tree.body) if value}

    def mapped(self) -> Iterator[Mapped]:
        for name, value in self._globals.items():
            if _called(value) in ("declarative_base", "MetaData", "SQLAlchemy"):
                yield Mapped(name, self._at(value), schema=self._schema(value), is_abstract=True)
        for node in ast.walk(self._tree):
            if isinstance(node, ast.ClassDef):
                yield self._class(node)
            elif isinstance(node, ast.Call) and _called(node) == "Table" and len(node.args) > 1:
                yield self._table(node)

    def _at(self, node: ast.expr | ast.stmt) -> int:
        return self._starts[node.lineno - 1]

    def _known(self, node: ast.expr | None) -> ast.expr | None:
        return self._globals.get(node.id, node) if isinstance(node, ast.Name) else node

    def _text(self, node: ast.expr | None) -> str:
        node = self._known(node)
        return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""

    def _schema(self, node: ast.expr | None) -> str:
        """Of table arguments, of a MetaData, or of a call that is given one."""
        node = self._known(node)
        if isinstance(node, ast.Tuple) and node.elts:
            node = self._known(node.elts[-1])
        if isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            return next((self._text(value) for key, value in pairs if self._text(key) == "schema"), "")
        return self._text(_keyword(node, "schema") or _keyword(self._known(_keyword(node, "metadata")), "schema"))

    def _table(self, node: ast.Call) -> Mapped:
        made = [each for each in node.args[2:] if _called(each) in _COLUMN_MAKERS]
        columns = {name: (name, self._at(each)) for each in made if (name := self._column_name(each))}
        is_partial = len(columns) < len(made) or any(isinstance(each, ast.Starred) for each in node.args)
        reflects = _keyword(node, "autoload_with") or _keyword(node, "autoload")
        name = self._text(node.args[0]) if columns or reflects else ""
        schema = self._schema(node) or self._schema(node.args[1])
        doubt = _REFLECTS if reflects else _COMPUTED if is_partial else ""
        return Mapped(name, self._at(node), table=name, schema=schema, columns=columns, doubt=doubt)

    def _column_name(self, node: ast.expr) -> str:
        return self._text(_keyword(node, "name") or next(iter(getattr(node, "args", ())), None))

    def _class(self, node: ast.ClassDef) -> Mapped:
        own = {name: value for name, _, value in _assigned(node.body)}
        columns, fields = dict[str, tuple[str, int]](), dict[str, tuple[str, int]]()
        for name, statement, value in _assigned(node.body):
            value = (
                value.args[0] if isinstance(value, ast.Call) and value.args and _called(value) in _WRAPPERS else value
            )
            maker = _keyword(value, "sa_column") or value
            hint = ast.unparse(statement.annotation) if isinstance(statement, ast.AnnAssign) else ""
            if maker and _called(maker) in _COLUMN_MAKERS:
                columns[name] = self._column_name(maker) or name, self._at(statement)
            elif re.match(r"""['"]?(?:\w+\.)*Mapped\[""", hint) and value is None:
                columns[name] = name, self._at(statement)
            elif hint and name[0] != "_" and "ClassVar" not in hint and _called(value) != "Relationship":
                fields[name] = self._field_name(value) or name, self._at(statement)
            elif name[0] != "_":
                columns[name] = "", self._at(statement)  # It hides a column of a base.
        bases = tuple(dotted(base).rpartition(".")[2] for base in node.bases)
        is_table = getattr(_keyword(node, "table"), "value", False) is True  # type: ignore[arg-type]
        naming = own.get("__tablename__")
        return Mapped(
            node.name,
            self._at(node),
            bases,
            self._text(naming) or (node.name.lower() if is_table and naming is None else ""),
            self._schema(own.get("__table_args__")) or self._schema(own.get("metadata")),
            columns,
            fields,
            is_abstract=getattr(own.get("__abstract__"), "value", False) is True,
            is_named_by_class=naming is not None and ast.unparse(naming).endswith(".__name__.lower()"),
            takes_fields=is_table,
            doubt=_REFLECTS if "autoload" in ast.unparse(own.get("__table_args__") or ast.Constant(0)) else "",
        )

    def _field_name(self, value: ast.expr | None) -> str:
        options = _keyword(value, "sa_column_kwargs")
        pairs = zip(options.keys, options.values, strict=True) if isinstance(options, ast.Dict) else ()
        return next((self._text(each) for key, each in pairs if self._text(key) == "name"), "")
