"""The store behind a Foreshock server."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, cast

import msgspec

from foreshock._config import Production
from foreshock._estate import Node
from foreshock._store.calls import call_named
from foreshock._store.interface import Store
from foreshock._store.link import MOST_BODY_BYTES, Link
from foreshock._store.records import REVISIONS, Build, Environment, Notices, OpenBreak, SchemaVersion, TaskRun
from foreshock.models import AffectedNode

_BATCH_BYTES = MOST_BODY_BYTES // 4


class RemoteStore(Store):
    def __init__(self, url: str, api_key: str | None = None, wait_seconds: float = 5) -> None:
        self._link = Link(url, api_key, wait_seconds)

    def version(self) -> str:
        return cast(str, self._call("version"))

    def environments(self, project: str | None = None, production: Production | None = None) -> list[Environment]:
        return list(self._call("environments", project=project, production=production))

    def baseline(self, environment: Environment, node_ids: Collection[str] | None = None) -> dict[str, Build]:
        return dict(self._call("baseline", environment=environment, node_ids=_listed(node_ids)))

    def record(
        self,
        environment: Environment,
        nodes: Iterable[Node],
        run_id: str,
        inputs: Mapping[str, str] | None = None,
        is_production: bool | None = None,
    ) -> None:
        """A large project goes in several requests. Each node's record stands by itself."""
        for batch in _batches(nodes):
            own = {node.id: inputs[node.id] for node in batch if inputs and node.id in inputs}
            self._call(
                "record", environment=environment, nodes=batch, run_id=run_id, inputs=own, is_production=is_production
            )

    def history(self, environment: Environment, node_id: str) -> list[SchemaVersion]:
        return list(self._call("history", environment=environment, node_id=node_id))

    def publish(self, environment: Environment, producer: str, nodes: Iterable[Node], version: str = "") -> None:
        self._call("publish", environment=environment, producer=producer, nodes=list(nodes), version=version)

    def producers(self, environment: Environment) -> dict[str, str]:
        return dict(self._call("producers", environment=environment))

    def consumers(self, environment: Environment) -> list[Node]:
        return list(self._call("consumers", environment=environment))

    def report_run(self, environment: Environment, run: TaskRun) -> None:
        self._call("report_run", environment=environment, run=run)

    def latest_runs(self, environment: Environment, node_ids: Collection[str] | None = None) -> dict[str, TaskRun]:
        return dict(self._call("latest_runs", environment=environment, node_ids=_listed(node_ids)))

    def successful_runs(self, environment: Environment, node_ids: Collection[str]) -> dict[str, TaskRun]:
        return dict(self._call("successful_runs", environment=environment, node_ids=list(node_ids)))

    def forget(self, node_id: str) -> list[str]:
        return list(self._call("forget", node_id=node_id))

    def open_breaks(self, environment: Environment) -> dict[str, OpenBreak]:
        return dict(self._call("open_breaks", environment=environment))

    def update_breaks(
        self, environment: Environment, opened: Iterable[AffectedNode], closed: Iterable[str], run_id: str
    ) -> None:
        self._call("update_breaks", environment=environment, opened=list(opened), closed=list(closed), run_id=run_id)

    def notices(self) -> Notices:
        return cast(Notices, self._call("notices"))

    def swap_notices(self, version: str, changed: Mapping[str, str | None]) -> bool:
        return bool(self._call("swap_notices", version=version, changed=dict(changed)))

    def _call(self, name: str, **arguments: object) -> Any:
        body = msgspec.json.encode(arguments, enc_hook=_plain)
        return self._link.post(f"/store/{name}?revision={REVISIONS[-1]}", body, call_named(name).result)


def _listed(node_ids: Collection[str] | None) -> list[str] | None:
    return None if node_ids is None else list(node_ids)


def _batches(nodes: Iterable[Node]) -> Iterator[list[Node]]:
    batch: list[Node] = []
    filled = 0
    for node in nodes:
        size = len(msgspec.json.encode(node))
        if batch and filled + size > _BATCH_BYTES:
            yield batch
            batch, filled = [], 0
        batch.append(node)
        filled += size
    yield batch


def _plain(value: object) -> str:
    """msgspec refuses subclasses of str, and dbt gives its database and schema as such."""
    if isinstance(value, str):
        return str(value)
    raise TypeError(f"A {type(value).__name__} cannot be sent to the server.")
