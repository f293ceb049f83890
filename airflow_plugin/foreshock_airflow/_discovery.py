"""Publishes the tasks of serialized DAGs, so that a DAG counts before it has ever run."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from pathlib import Path

from foreshock._cache import Cache, digest
from foreshock._estate import Node
from foreshock._sql import Scopes
from foreshock._store import Environment, Store, TaskRun
from foreshock_airflow._crossings import Crossings, Ends, ends_of
from foreshock_airflow._metadata import Listing, Metadata
from foreshock_airflow._outline import DagOutline, of_serialized
from foreshock_airflow._publishing import (
    LOADED,
    VOLATILE,
    Version,
    content_of,
    crossed,
    published_versions,
    with_earlier,
)
from foreshock_airflow._secrets import described
from foreshock_airflow._statements import short_digest
from foreshock_airflow._tasks import CUT, DagReader, Lookups, node_id, producer_of

_FIRST_LOOK_BACK = timedelta(days=1)
_CLOCK_SKEW = timedelta(minutes=1)


@dataclass
class Outcome:
    published: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    unchanged: int = 0
    failed: dict[str, str] = field(default_factory=dict)
    """Why, by DAG id or by file."""


class Discovery:
    """Keep one from pass to pass: it remembers where each DAG meets others, and so reads only those that changed."""

    def __init__(self, store: Store, environment: Environment, cache_root: Path | None = None) -> None:
        self._store, self._environment = store, environment
        self._cache = Cache(cache_root)
        self._metadata = Metadata()
        self._ends: dict[str, tuple[str, Ends]] = {}
        self._code: dict[str, tuple[str, datetime]] = {}
        """The version of each DAG's file, and when it was first seen."""
        self._reported_until = datetime.now(timezone.utc) - _FIRST_LOOK_BACK
        self._earlier: dict[str, Node] | None = None

    def run(self) -> Outcome:
        """One pass. A DAG that cannot be read keeps its earlier facts, and hides no other."""
        outcome = Outcome()
        self._earlier = None
        versions = published_versions(self._store, self._environment)
        listing = self._metadata.listing()
        warehouses, connections = self._metadata.warehouses()
        crossings = self._crossings(listing, outcome)
        parents = {dag_id: crossings.parents(dag_id) for dag_id in listing.hashes if dag_id not in outcome.failed}
        keys = {each: digest(listing.hashes[each], connections, repr(parents[each]))[:16] for each in parents}
        due = [each for each, key in keys.items() if _is_due(versions.get(each), key)]
        lookups = Lookups(Scopes(self._cache), warehouses)
        try:
            for dag in self._outlines(due, outcome):
                version = versions.get(dag.dag_id, Version())
                self._publish(dag, lookups, parents[dag.dag_id], version, keys[dag.dag_id], outcome)
        finally:
            self._cache.save()
        self._remove(listing, versions, outcome)
        self._report_successes()
        outcome.unchanged = len(listing.hashes) - len(outcome.published) - len(outcome.failed)
        return outcome

    def _crossings(self, listing: Listing, outcome: Outcome) -> Crossings:
        kept = listing.hashes.keys() | listing.failing
        self._ends = {dag_id: each for dag_id, each in self._ends.items() if dag_id in kept}
        changed = [each for each, mark in listing.hashes.items() if self._ends.get(each, ("",))[0] != mark]
        for dag in self._outlines(changed, outcome):
            if self._code.get(dag.dag_id, ("",))[0] != (version := short_digest(dag.code)):
                self._code[dag.dag_id] = version, datetime.now(timezone.utc)
            self._ends[dag.dag_id] = listing.hashes[dag.dag_id], ends_of(dag)
        outcome.failed |= {
            each: "it changed while it was read" for each in changed if each not in self._ends
        } | outcome.failed
        return Crossings({dag_id: ends for dag_id, (_, ends) in self._ends.items()})

    def _outlines(self, dag_ids: list[str], outcome: Outcome) -> Iterator[DagOutline]:
        folder = self._metadata.dags_folder
        for dag_id, data, code in self._metadata.read(dag_ids):
            try:
                yield of_serialized(data, code, folder)
            except (LookupError, TypeError, ValueError, AttributeError) as error:
                outcome.failed[dag_id] = described(error)

    def _publish(
        self, dag: DagOutline, lookups: Lookups, parents: dict[str, list[str]], old: Version, key: str, outcome: Outcome
    ) -> None:
        reader = DagReader(dag, lookups)
        try:
            nodes = crossed(reader.nodes(), parents)
        except Exception as error:
            outcome.failed[dag.dag_id] = described(error)
            return
        flags = (*([LOADED] if LOADED in old.flags else []), *([VOLATILE] if reader.is_volatile else []))
        version = Version(key, content_of(nodes), flags)
        if version == old or not (nodes or old.content):
            return
        if LOADED in old.flags:
            nodes = [with_earlier(node, self._published().get(node.id)) for node in nodes]
        elif old.content:
            nodes = [
                with_earlier(node, self._published().get(node.id)) if node.doubt == CUT else node for node in nodes
            ]
        self._store.publish(self._environment, producer_of(dag.dag_id), nodes, str(version))
        outcome.published.append(dag.dag_id)

    def _report_successes(self) -> None:
        """Those of tasks that ran no SQL, which the listener leaves to us."""
        began = datetime.now(timezone.utc)
        rows = {node_id(row.dag_id, row.task_id): row for row in self._metadata.successes(self._reported_until)}
        known = self._store.latest_runs(self._environment, list(rows)) if rows else {}
        for each, row in rows.items():
            last = known.get(each)
            if last and (last.at > row.end_date or (last.run_id, last.state) == (row.run_id, "success")):
                continue
            # A run from before the file's last change did not run this code, and says nothing of it.
            is_current = row.end_date > self._code.get(row.dag_id, ("", began))[1]
            version = self._code[row.dag_id][0] if is_current else last.version if last else ""
            facts = {"run_id": row.run_id, "at": row.end_date, "attempt": row.try_number, "version": version}
            self._store.report_run(self._environment, TaskRun(node_id=each, state="success", **facts))
        self._reported_until = began - _CLOCK_SKEW

    def _published(self) -> dict[str, Node]:
        if self._earlier is None:
            self._earlier = {node.id: node for node in self._store.consumers(self._environment)}
        return self._earlier

    def _remove(self, listing: Listing, versions: dict[str, Version], outcome: Outcome) -> None:
        """A DAG that only `sync` has seen may not have reached the metadata yet."""
        for dag_id, version in versions.items():
            is_absent = dag_id not in listing.hashes and dag_id not in listing.failing
            if is_absent and (version.key or dag_id in listing.removed):
                self._store.publish(self._environment, producer_of(dag_id), [])
                outcome.removed.append(dag_id)


def _is_due(version: Version | None, key: str) -> bool:
    return version is None or version.key != key or VOLATILE in version.flags
