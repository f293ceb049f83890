"""The names that one node's template sees, and the record of what it asked."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from functools import cache, partial
from typing import Any

from foreshock import _estate as estate
from foreshock._estate.templates import Occasion, Warehouse
from foreshock._readers.dbt import jinja
from foreshock._readers.dbt.rendering.library import Library
from foreshock._readers.dbt.rendering.relations import Column, Columns, Relation, Relations, quoted
from foreshock._readers.dbt.rendering.sandbox import Returned, StandIn, UnknowableError, unknowable

_REQUIRED = object()
_BARE_CALL = re.compile(r"\s*(?:env_var|ref|var|source|doc)\s*\(.+\)\s*")
_QUERY = unknowable("runs a query")


class _Lazy(Mapping[str, Any]):
    """Jinja asks for the names that it needs, one by one."""

    def __init__(self, find: Callable[[str], Any]) -> None:
        self._find = find
        self._found: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._found:
            self._found[name] = self._find(name)
        return self._found[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._found)

    def __len__(self) -> int:
        return len(self._found)

    def __bool__(self) -> bool:
        return True


class Context:
    def __init__(
        self, library: Library, helpers: Mapping[str, Any], node_id: str, warehouse: Warehouse, occasion: Occasion
    ) -> None:
        self._library, self._helpers, self._warehouse, self._occasion = library, helpers, warehouse, occasion
        self.scope = library.scope(node_id)
        self.seen: dict[str, tuple[estate.Column, ...] | None] = {}
        self.asked: set[str] = set()
        self._package = self.scope.resource.package_name
        self._vars = _Lazy(lambda name: deepcopy(library.files.vars(self._package)[name]))
        self._builtins = _Lazy(self._builtin)
        self._macros = _Lazy(lambda key: library.sandbox.macro(library.macros.text(key), self.names))
        self.names: Mapping[str, Any] = _Lazy(self._name)

    def render(self, source: str) -> str:
        return self._library.sandbox.text(source, self.names)

    def ask(self, field: str) -> Any:
        self.asked.add(field)
        return getattr(self._occasion, field)

    def _name(self, name: str) -> Any:
        library = self._library
        key = library.macro_for(self._package, name)
        if name in library.packages and not (key and key != library.macro_in("dbt", name)):
            return _Lazy(lambda member: self._macro(library.macro_in(name, member)))
        return self._macro(key) if key else self._builtins[name]

    def _macro(self, key: str | None) -> Callable[..., Any]:
        if key is None:
            raise KeyError(key)
        name = key.rpartition(".")[2]
        own = {"is_incremental": self._is_incremental, "get_columns_in_relation": self.columns_in, "statement": _QUERY}
        if name in own and key == self._library.macro_in("dbt", name):
            return own[name]  # type: ignore[return-value]

        def call(*args: Any, **kwargs: Any) -> Any:
            try:
                return self._macros[key](*args, **kwargs)
            except Returned as returned:
                return returned.args[0]

        # Lists of columns ask for a type's name hundreds of times, each through two more macros.
        return cache(call) if key.startswith("macro.dbt.type_") else call

    def _builtin(self, name: str) -> Any:
        if name in self._helpers:
            return self._helpers[name]
        library, node_id, resource = self._library, self.scope.id, self.scope.resource
        makers: dict[str, Callable[[], Any]] = {
            "ref": lambda: partial(self._table, "ref"),
            "source": lambda: partial(self._table, "source"),
            "this": lambda: library.relation(node_id, resource),
            "var": lambda: Var(self._vars, self.render),
            "config": lambda: Config(resource.settings),
            "adapter": lambda: Adapter(self, library),
            "api": lambda: {"Relation": Relations(library.adapter), "Column": Columns(library.adapter)},
            "target": lambda: Target(self, library),
            "flags": lambda: Flags(self),
            "render": lambda: self.render,
            "graph": lambda: library.graph,
            "model": lambda: library.graph["nodes"][node_id],
            "database": lambda: resource.database,
            "schema": lambda: resource.schema,
            "project_name": lambda: library.files.project,
            "builtins": lambda: self._builtins,
            "context": lambda: self.names,
            "_dbt_generic_test_kwargs": self._test_arguments,
        }
        return makers[name]()

    def _test_arguments(self) -> dict[str, Any]:
        def rendered(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: rendered(each) for key, each in value.items()}
            if isinstance(value, list):
                return list(map(rendered, value))
            if not isinstance(value, str):
                return value
            return self._library.sandbox.value(
                f"{{{{ {value} }}}}" if _BARE_CALL.fullmatch(value) else value, self.names
            )

        test = self.scope.resource.test_metadata
        given = (test and test.kwargs) or {}
        return {key: value if key == "column_name" else rendered(value) for key, value in given.items()}

    def _is_incremental(self) -> bool:
        return self.scope.resource.settings.get("materialized") == "incremental" and self.ask("incremental")

    def _table(self, function: str, /, *args: Any, **kwargs: Any) -> Relation:
        call, tables = jinja.Call(function, list(args), dict(kwargs.items())), self._library.tables
        key = self.scope.meant_by(call) or self.scope.meant_by(call, tables)
        if key is None:
            raise UnknowableError(f"names `{'.'.join(map(str, args))}`, which the manifest lacks")
        return self._library.relation(key, tables[key])

    def dispatch(self, name: str, namespace: str | None) -> Callable[..., Any]:
        key = self._library.dispatched(self._package, name, namespace)
        return self._macro(key) if key else unknowable(f"calls `{name}`, which the manifest lacks")

    def _node_of(self, relation: Relation) -> str | None:
        found = [relation.node_id] if relation.node_id else self._library.tables_named(relation)
        return min(found, key=lambda key: key not in self.scope.resource.parents, default=None)

    def _look_up(self, node_id: str) -> tuple[estate.Column, ...] | None:
        if node_id not in self.seen:
            self.seen[node_id] = self._warehouse(node_id)
        return self.seen[node_id]

    def existing(self, relation: Relation) -> Relation | None:
        key = self._node_of(relation)
        if key is None or self._look_up(key) is None:
            return None
        return self._library.relation(key, self._library.tables[key])

    def columns_in(self, relation: Any) -> list[Column]:
        key = self._node_of(relation) if isinstance(relation, Relation) else None
        if key is None:
            raise UnknowableError(f"looks up {relation}, which is not a table of the project")
        columns = () if relation.is_cte else self._look_up(key) or ()  # The warehouse knows no ephemeral model.
        return [Column(self._library.adapter, each.name, partial(self._type_of, each)) for each in columns]

    def _type_of(self, column: estate.Column) -> str:
        self.asked.add("types")
        return column.type or self.ask("unknown_type")


class Var(StandIn):
    def __init__(self, values: Mapping[str, Any], render: Callable[[str], str]) -> None:
        self._values, self._render = values, render

    def has_var(self, var_name: str) -> bool:
        return var_name in self._values

    def __call__(self, var_name: str, default: Any = _REQUIRED) -> Any:
        if self.has_var(var_name):
            value = self._values[var_name]
            return self._render(value) if isinstance(value, str) else value
        if default is _REQUIRED:
            raise UnknowableError(f"needs the var `{var_name}`, which dbt_project.yml does not set")
        return default


class Config(StandIn):
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings = settings

    def __call__(self, *_args: Any, **_kwargs: Any) -> str:
        return ""

    def get(self, name: str, default: Any = None, validator: Any = None) -> Any:
        value = self._settings.get(name)
        return self.meta_get(name, default) if value is None else deepcopy(value)

    def meta_get(self, name: str, default: Any = None) -> Any:
        return deepcopy((self._settings.get("meta") or {}).get(name, default))

    require, meta_require = get, meta_get


class _Switch(StandIn):
    def __init__(self, is_on: bool) -> None:
        self.no_warn = is_on

    def __bool__(self) -> bool:
        return self.no_warn


class Adapter(StandIn):
    execute = staticmethod(_QUERY)

    def __init__(self, context: Context, library: Library) -> None:
        self._context, self._kind = context, library.adapter
        self.behavior = _Lazy(lambda name: _Switch(bool((library.files.settings.get("flags") or {}).get(name))))
        self.get_columns_in_relation = context.columns_in

    def type(self) -> str:
        return self._kind

    def quote(self, identifier: Any) -> str:
        return quoted(self._kind, identifier)

    def dispatch(self, macro_name: str, macro_namespace: str | None = None) -> Callable[..., Any]:
        return self._context.dispatch(macro_name, macro_namespace)

    def get_relation(self, database: str, schema: str, identifier: str) -> Relation | None:
        return self._context.existing(Relation(self._kind, database, schema, identifier))

    def get_missing_columns(self, from_relation: Relation, to_relation: Relation) -> list[Column]:
        present = {column.name for column in self._context.columns_in(to_relation)}
        return [column for column in self._context.columns_in(from_relation) if column.name not in present]


class Target(StandIn):
    def __init__(self, context: Context, library: Library) -> None:
        self._context, self._library = context, library
        self.type = library.adapter

    name = target_name = property(lambda self: self._context.ask("target"))
    database = dbname = project = catalog = property(lambda self: self._library.default_place[0])
    schema = dataset = property(lambda self: self._library.default_place[1])


class Flags(StandIn):
    def __init__(self, context: Context) -> None:
        self._context = context

    WHICH = property(lambda self: self._context.ask("command"))
    FULL_REFRESH = EMPTY = STORE_FAILURES = False
