"""All that leans on dbt's internals. It is tested on each supported version of dbt."""

from __future__ import annotations

import contextvars
import copy
import gc
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, TypeVar

_Result = TypeVar("_Result")


def plugins_offering(name: str, value: object) -> list[type]:
    """A dbt plugin that adds one entry to Jinja's `modules`. Without it the macros say that nothing was checked."""
    try:
        from dbt.context import base
        from dbt.plugins import dbtPlugin

        original = base.get_context_modules
    except (ImportError, AttributeError):
        return []

    def initialize(_plugin: object) -> None:
        if not getattr(base.get_context_modules, "offers_foreshock", False):
            modules: Any = lambda wrapped=base.get_context_modules: {**wrapped(), name: value}  # noqa: E731
            modules.offers_foreshock = True
            base.get_context_modules = modules

    return [type("Foreshock", (dbtPlugin,), {"initialize": initialize})] if callable(original) else []


def variable(context: dict[str, Any], name: str) -> tuple[object, object]:
    """A var's value on the command line, and in the project, where it may be scoped to the project's own name."""
    config = context["builtins"]["ref"].config
    scoped = config.vars.to_dict().get(config.project_name) or {}
    return config.cli_vars.get(name), context["var"](name, scoped.get(name) if isinstance(scoped, dict) else None)


def say(context: dict[str, Any], text: str, *, loudly: bool = False) -> None:
    """Log a line. A loud one shows under --quiet too. Neither is a dbt warning, which --warn-error would raise."""
    try:
        from dbt_common.events.base_types import EventLevel
        from dbt_common.events.functions import fire_event
        from dbt_common.events.types import Note

        fire_event(Note(msg=text), level=EventLevel.ERROR if loudly else EventLevel.INFO)
    except ImportError:
        context["log"](text, info=True)


@contextmanager
def light_collector() -> Iterator[None]:
    """Keeps the cycle collector from walking dbt's whole manifest again and again while we allocate."""
    thresholds, ours = gc.get_threshold(), not gc.get_freeze_count()
    if ours:
        gc.freeze()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        if ours:
            gc.unfreeze()


class Invocation:
    """One dbt command, seen from its on-run-start hook."""

    def __init__(self, context: dict[str, Any]) -> None:
        from dbt.adapters.factory import get_adapter

        resolver = context["builtins"]["ref"]
        self.manifest: Any = resolver.manifest
        self.config: Any = resolver.config
        self.adapter: Any = get_adapter(self.config)
        self.run_id = str(context["invocation_id"])
        self.can_stop = tuple(map(int, context["dbt_version"].split(".")[:2])) >= (1, 9)
        self.selected = _selected_by_task() or set(context["selected_resources"])
        self._listed: dict[tuple[str, str], dict[str, Any]] = {}
        self._refusals: dict[tuple[str, str], Exception] = {}

    def flag(self, name: str) -> Any:
        return getattr(self.config.args, name, None)

    def on_own_connection(self, work: Callable[[], _Result]) -> _Result:
        """dbt keeps a connection for each thread. Ours must leave no transaction on the one that users' hooks get."""
        results: list[_Result] = []
        errors: list[BaseException] = []

        def connected() -> None:
            try:
                with self.adapter.connection_named("foreshock"):
                    results.append(work())
            except BaseException as error:
                errors.append(error)

        thread = threading.Thread(target=contextvars.copy_context().run, args=[connected], daemon=True)
        thread.start()
        thread.join()
        if errors:
            raise errors[0]
        return results[0]

    def relation(self, node: Any) -> Any:
        """The relation of a node, or of its `defer_relation`. Sources do not follow the project's quoting."""
        quoting = type("Unset", (), {"quoting": {}}) if node.resource_type == "source" else self.config
        return self.adapter.Relation.create_from(quoting, node)

    def existing(self, database: str | None, schema: str, identifier: str, quoting: Any = None) -> Any:
        """The relation if it exists. dbt's cache is read but never filled: that could change what it builds."""
        key = ((database or "").lower(), schema.lower())
        if key in self._refusals:
            raise self._refusals[key]
        if key not in self._listed:
            try:
                found = self._relations_in(database, schema, quoting.to_dict() if quoting else self.config.quoting)
            except Exception as error:
                self._refusals[key] = error
                raise
            # From dbt 1.11 a listing has functions too, which may share a table's name.
            self._listed[key] = {each.identifier.lower(): each for each in found if each.type != "function"}
        return self._listed[key].get(identifier.strip('"`').lower())

    def _relations_in(self, database: str | None, schema: str, quoting: dict[str, bool]) -> Any:
        if (database, schema) in self.adapter.cache:
            return self.adapter.cache.get_relations(database, schema)
        place = self.adapter.Relation.create(database, schema, "", quote_policy=quoting)
        return self.adapter.list_relations_without_caching(place.without_identifier())

    def is_cached(self, database: str | None, schema: str, identifier: str) -> bool | None:
        """Whether the relation exists, or None if it would take a statement to tell."""
        return bool(self.existing(database, schema, identifier)) if (database, schema) in self.adapter.cache else None

    def forget_relations(self) -> None:
        self._listed.clear()
        self._refusals.clear()

    def catalog(self, relations: list[Any]) -> list[dict[str, Any]] | None:
        """The columns of these relations, one query for each database. None if the adapter cannot do that."""
        from dbt.adapters.capability import Capability

        if not self.adapter.supports(Capability.SchemaMetadataByRelations):
            return None
        schemas = frozenset((relation.database, relation.schema) for relation in relations)
        rows = []
        # The public call starts threads of its own, and turns a failure into a warning that --warn-error raises.
        for database, group in self.adapter._get_catalog_relations_by_info_schema(relations).items():
            table = self.adapter._get_one_catalog_by_relations(database, group, schemas)
            rows += [{key.lower(): value for key, value in row.items()} for row in table.rows]
        return rows

    def query(self, sql: str) -> list[Any]:
        """Through the adapter, so that it is logged, and has the project's query comment and retries."""
        return [row.values() for row in self.adapter.execute(sql, auto_begin=True, fetch=True)[1].rows]

    def in_catalog(self, name: str) -> AbstractContextManager[Any]:
        """Databricks shows the tables of the session's catalog only."""
        enter = getattr(self.adapter, "_catalog", None)
        return enter(name) if enter and name else nullcontext()

    def rows(self, sql: str) -> list[Any]:
        """Run a query of our own, without the cost of dbt's events and result tables."""
        cursor = self.adapter.connections.get_thread_connection().handle.cursor()
        cursor.execute(sql)
        return list(cursor.fetchall())

    def recover(self) -> None:
        """After a failed query, some warehouses refuse every other until the transaction ends."""
        self.adapter.connections.rollback_if_open()

    def renderer(self, node: Any, adapter: object, is_incremental: Callable[[], bool]) -> Callable[[str], str]:
        """Renders Jinja as `node` would, on a copy of it, with nothing logged or written and `adapter` standing in."""
        from dbt.clients import jinja
        from dbt.context.providers import generate_runtime_model_context

        node = copy.deepcopy(node)
        node.compiled = True  # Or env_var() would note its use in the manifest.
        context = generate_runtime_model_context(node, self.config, self.manifest)
        context["adapter"]._adapter = adapter
        # Our `ref` is never deferred, limited or sampled: names only lead to nodes, whose columns we choose.
        context["builtins"]["ref"].create_relation = self._plain_relation
        context["builtins"]["source"].config = _WithoutSampling(self.config)
        quiet = dict.fromkeys(("log", "print", "write"), _nothing)
        own = {**quiet, "var": _CopyingVar(context["var"]), "graph": dict(context["graph"])}
        context["builtins"].update(own)
        context.update({name: value for name, value in own.items() if not hasattr(context[name], "macro")})
        context["exceptions"] = {**context["exceptions"], "warn": _nothing}
        context["is_incremental"] = is_incremental
        # A copy, because from dbt 1.12 a package's namespace is a view of the manifest's own macros.
        context["dbt"] = {**context["dbt"], "is_incremental": is_incremental}
        if getattr(node, "test_metadata", None):
            jinja.add_rendered_test_kwargs(context, node)
        return lambda template: str(jinja.get_rendered(template, context, node))

    def _plain_relation(self, node: Any) -> Any:
        return self.adapter.Relation.create_ephemeral_from(node) if node.is_ephemeral_model else self.relation(node)


def _selected_by_task() -> set[str]:
    """From the running task, because `selected_resources` is empty under `dbt retry` and lacks unit tests."""
    frame: Any = sys._getframe()
    while frame and not (frame.f_code.co_name == "before_run" and "selected_uids" in frame.f_locals):
        frame = frame.f_back
    if not frame:
        return set()
    unit_tests: Iterable[str] = getattr(frame.f_locals.get("self"), "selected_unit_tests", ())
    return {*frame.f_locals["selected_uids"], *unit_tests}


def _nothing(*_arguments: object, **_options: object) -> str:
    return ""


class _WithoutSampling:
    """dbt's configuration, with --empty and --sample switched off."""

    def __init__(self, config: Any) -> None:
        self._config = config
        self.args = type("Arguments", (), {"EMPTY": False, "sample": None})

    def __getattr__(self, name: str) -> Any:
        return getattr(self._config, name)


class _CopyingVar:
    """Templates append to the lists that var() gives them, and dbt would see that when it compiles."""

    def __init__(self, var: Any) -> None:
        self._var = var
        self._copies: dict[int, Any] = {}

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        value = self._var(*arguments, **options)
        return copy.deepcopy(value, self._copies) if isinstance(value, (list, dict)) else value

    def __getattr__(self, name: str) -> Any:
        return getattr(self._var, name)
