"""One dbt run: the check at its start, and the record at its end."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from dbt_foreshock import _alerting as alerting
from dbt_foreshock import _internals as internals
from dbt_foreshock import _messages as messages
from dbt_foreshock._project import Project
from dbt_foreshock._sharing import (
    is_read_by_servers,
    report_to_airflow,
    share_accepted,
    share_marks,
    share_outline,
    share_scanned,
)
from foreshock._cache import Cache
from foreshock._config import Config, read_config
from foreshock._estate import Node, Query
from foreshock._gate import Decision, Memory, Run, decide
from foreshock._gate.run import Columns, inlined_inputs, inputs_digest, stored_inputs
from foreshock._policy.acceptance import Acceptance
from foreshock._policy.accepted_file import read_accepted
from foreshock._readers.dbt.compiled import own_sql
from foreshock._readers.scanning.scanned import Scanned
from foreshock._store import Environment, StoreError, open_store
from foreshock.errors import ForeshockError


class Hook:
    def __init__(self, context: dict[str, Any], mode: str) -> None:
        self._context, self._mode = context, mode
        self._dbt = internals.Invocation(context)
        self._project = Project(self._dbt)
        config, credentials = self._dbt.config, self._dbt.config.credentials
        self._here = Environment(
            config.project_name, credentials.database or "", credentials.schema, config.target_name
        )
        self._checked: tuple[Memory, Run, Decision] | None = None
        self._config = Config()
        self._accepted: list[Acceptance] = []
        self._scanned: Scanned | None = None
        """None while the project's `scan:` is unknown."""
        self.store_fault = ""

    def judge(self) -> tuple[Memory, Run, Decision]:
        reach = self._project.within_reach()
        cache = Cache(self._project.root)
        self._read_settings(cache)
        memory = self._recall(reach)
        memory.aliases = self._config.aliases
        everything = self._project.everything()
        run = self._project.run(everything if memory.has_consumers else reach)
        decision = self._dbt.on_own_connection(lambda: decide(run, memory, cache, self._accepted))
        decision.notes += self._project.notes()
        cache.save()
        return memory, run, decision

    def start(self) -> str:
        """The report if the run must stop, and otherwise nothing."""
        memory, run, decision = self.judge()
        everything = self._project.everything()
        if decision.stops and self._mode == "fail" and self._dbt.can_stop:
            self._say_each(alerting.run_stopped(self._project.root, self._config, memory, decision))
            return messages.stopped(decision)
        outside = {node.id for node in (*memory.consumers, *memory.scanned.nodes)}
        decision.mended |= {key: [] for key in memory.open_breaks if key not in everything and key not in outside}
        self._checked = memory, run, decision
        unread = memory.scanned.missing or memory.scanned.unreadable
        self._say(messages.going_ahead(decision, self._mode), loudly=bool(decision.stops or unread))
        return ""

    def _read_settings(self, cache: Cache) -> None:
        try:
            self._config = read_config(self._project.root)
        except ForeshockError as error:
            self._say(f"Foreshock: {str(error).rstrip('.')}. Checking with the default settings.", loudly=True)
        else:
            self._scan(cache)
        try:
            self._accepted = read_accepted(self._project.root)
        except Exception as error:  # Whatever it is: a hook that fails lets dbt run.
            self._say(f"Foreshock: {str(error).rstrip('.')}. Checking as if no break were accepted.", loudly=True)

    def _scan(self, cache: Cache) -> None:
        if not self._config.scan:
            self._scanned = Scanned()
            return
        try:
            from foreshock._project.scanning import Scan

            scan = Scan(self._project.root, self._config.scan, cache)
            self._scanned = scan.read(self._here.project, self._dbt.adapter.type())
        except Exception as error:  # The project's own models are still worth checking.
            self._say(f"Foreshock: the scan failed ({error!r}). Checking without its consumers.", loudly=True)

    def _recall(self, node_ids: set[str]) -> Memory:
        production = self._config.production
        try:
            return Memory.recall(open_store(self._project.root), self._here, production, node_ids, self._scanned)
        except StoreError as error:
            self.store_fault = str(error)
            self._say(f"Foreshock: {error} Checking without the baseline and outside consumers.", loudly=True)
            return Memory.without_store(self._here, production, self._scanned)

    def end(self, results: Iterable[Any]) -> None:
        if not self._checked:
            return
        memory, run, decision = self._checked
        ended = {result.node.unique_id: result for result in results}
        built = {key: ended[key].node for key in run.written if key in ended and ended[key].status == "success"}
        worked = {key for key, result in ended.items() if result.status in ("success", "pass", "warn", "fail")}
        opened = [node for node in decision.failing if node.id in ended and ended[node.id].status == "error"]
        broken = (node for node in (*decision.stops, *decision.allowed) if node.id not in worked)
        opened += (node for node in broken if built.keys() & decision.causes[node.id])
        opened += decision.missed
        closed = worked | {key for key, needed in decision.mended.items() if built.keys() >= set(needed)}
        nodes, inputs = self._dbt.on_own_connection(lambda: self._as_built(run, built))
        try:
            store = open_store(self._project.root)
            # Breaks first: while the record lags, the next run can find those that a kill has lost.
            if opened or (closed := closed & store.open_breaks(self._here).keys()):
                store.update_breaks(self._here, opened, closed, self._dbt.run_id)
            if nodes:
                store.record(
                    self._here, nodes, self._dbt.run_id, inputs, None if self.store_fault else memory.is_production
                )
            report_to_airflow(store, built)
            if nodes and memory.is_production:
                share_marks(store, memory, self._project)
            if nodes and is_read_by_servers(memory):
                share_accepted(store, memory, self._accepted)
                if self._scanned and not self.store_fault:
                    share_scanned(store, memory)
                self._dbt.on_own_connection(lambda: share_outline(store, memory, self._project))
        except StoreError as error:
            cause = "" if str(error) == self.store_fault else f" {error}"
            self._say(f"Foreshock: this run was not recorded.{cause}", loudly=True)
        root = self._project.root
        self._say_each(alerting.run_ended(root, self._config, memory, decision, nodes, worked, decision.accepted))

    def _as_built(self, run: Run, built: dict[str, Any]) -> tuple[list[Node], dict[str, str]]:
        """The nodes to record, and the digests of the inputs of those that only dbt could compile."""
        self._dbt.forget_relations()
        warehouse = self._project.warehouse()
        warehouse.stored(built)

        def columns_of(node_id: str) -> Columns | None:
            stored = None if run.estate.nodes[node_id].is_inlined else warehouse.stored([node_id]).get(node_id)
            return stored.columns if stored else None

        partial = self._dbt.flag("EMPTY") or self._dbt.flag("sample")
        nodes, inputs = [], {}
        for key, resource in built.items():
            node = run.estate.nodes[key]
            node = replace(node, queries=(), logic="") if partial else self._project.compile(node, columns_of)
            sql = own_sql(resource) if node.doubt and not partial else ""
            if sql and resource.language == "sql":
                node = replace(node, queries=(Query(self._project.mask(sql, resource.raw_code)), *node.queries))
                node = replace(node, doubt=None)
                warehouse.stored(stored_inputs(run.estate, key))
                inputs[key] = inputs_digest(run.estate, key, columns_of)
            nodes.append(replace(node, columns=columns_of(key), columns_current=True))
        inlined = {each for key in built for each in inlined_inputs(run.estate, key)} if not partial else ()
        return nodes + [self._project.compile(run.estate.nodes[key], columns_of) for key in inlined], inputs

    def _say_each(self, lines: list[str]) -> None:
        for line in lines:
            self._say(line)

    def _say(self, text: str, *, loudly: bool = False) -> None:
        internals.say(self._context, text, loudly=loudly)
