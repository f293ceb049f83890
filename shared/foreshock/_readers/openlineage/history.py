"""What is kept of any number of events. Adding one twice, or in another order, comes to the same."""

from __future__ import annotations

import re
from collections.abc import Iterable
from datetime import datetime, timezone
from hashlib import blake2b
from typing import NamedTuple, TypeVar

import msgspec

from foreshock._estate import Column, TableName
from foreshock._estate.names import spelled
from foreshock._readers.openlineage.events import Dataset, Event, Facet
from foreshock._readers.openlineage.telling import Told, columns_of, links_of, name_of, owner_in, told_by, tool_of

_Fact = TypeVar("_Fact")
_NEVER = datetime.min.replace(tzinfo=timezone.utc)
_STATES = {"COMPLETE": "success", "FAIL": "failed", "ABORT": "aborted"}
_BY_FINALITY = ("running", "success", "declared", "aborted", "failed")  # Spark may send COMPLETE after FAIL.
_MOST_RUNS, _MOST_OVERTAKEN, _MOST_TELLINGS = 200, 20, 50
_PASSWORD = re.compile(r"(?<=://)[^/@:]*:[^/]*@")


class Place(NamedTuple):
    at: datetime
    file: str
    line: int


class RunSummary(NamedTuple):
    run_id: str
    state: str
    at: datetime


class Run(msgspec.Struct, array_like=True):
    """A job event counts as a run of its own, in the state `declared`."""

    id: str
    at: datetime
    state: str
    parent: str
    told: dict[str, Place]
    """By key in `Job.told`, the last event that said it."""

    def absorb(self, other: Run) -> None:
        self.at, self.parent = max(self.at, other.at), max(self.parent, other.parent)
        self.state = max(self.state, other.state, key=_BY_FINALITY.index)
        for key, place in other.told.items():
            self.told[key] = max(place, self.told.get(key, place))
        if len(self.told) > _MOST_TELLINGS:
            self.told = dict(sorted(self.told.items(), key=lambda each: (each[1].at, each[0]))[-_MOST_TELLINGS:])

    @property
    def is_whole(self) -> bool:
        return bool(self.told) and self.state in ("success", "declared")


class Job(msgspec.Struct):
    namespace: str
    name: str
    tool: tuple[int, str] = (0, "")
    owner: tuple[datetime, str] = (_NEVER, "")
    runs: dict[str, Run] = {}
    told: dict[str, Told] = {}
    """By digest, since most runs say the same."""

    def absorb(self, other: Job) -> None:
        self.tool, self.owner = max(self.tool, other.tool), max(self.owner, other.owner)
        self.told.update(other.told)
        for run in other.runs.values():
            self.runs.setdefault(run.id, Run(run.id, run.at, run.state, "", {})).absorb(run)
        if max(len(self.runs), len(self.told) // _MOST_TELLINGS) > 2 * _MOST_RUNS:
            self.prune()

    def counting(self) -> list[Run]:
        """The last complete run, and the latest one if that is another: it may not have reached all that it does."""
        telling = [run for run in self._newest_first() if run.told]
        whole = next((run for run in telling if run.is_whole), None)
        beside = [run for run in telling if whole and run.is_whole and self._are_one(run, whole)]
        return list({run.id: run for run in (*telling[:1], *beside)}.values())

    def latest_runs(self) -> list[RunSummary]:
        """The latest, and the latest that succeeded."""
        runs = [run for run in self._newest_first() if run.state != "declared"]
        found = (*runs[:1], *[run for run in runs if run.state == "success"][:1])
        return list(dict.fromkeys(RunSummary(run.id, run.state, run.at) for run in found))

    def prune(self) -> None:
        """Keeps the runs that count, and those that may once their other events have come."""
        runs = self._newest_first()
        whole = next((run for run in runs if run.is_whole), None)
        recent = [run for run in runs if not whole or run.at >= whole.at or self._are_one(run, whole)]
        overtaken = [run for run in runs if run.state == "running" and whole and run.at < whole.at]
        named = [self.runs[each.run_id] for each in self.latest_runs()]
        distinct = {tuple(sorted(run.told)): run for run in reversed(self.counting())}.values()
        kept = (*recent[:_MOST_RUNS], *overtaken[:_MOST_OVERTAKEN], *named, *list(distinct)[-_MOST_RUNS // 2 :])
        self.runs = {run.id: run for run in (*kept, *([whole] if whole else ()))}
        self.told = {key: self.told[key] for run in self.runs.values() for key in run.told}

    def _are_one(self, run: Run, other: Run) -> bool:
        """Spark reports each action of an application as a run, and several may go by one job's name."""
        return run is other or (self.tool[1] == "spark" and bool(run.parent) and run.parent == other.parent)

    def _newest_first(self) -> list[Run]:
        return sorted(self.runs.values(), key=lambda run: (run.at, run.id), reverse=True)


class Table(msgspec.Struct):
    """Each fact with the time of the last event that gave it."""

    columns: tuple[datetime, tuple[tuple[str, str], ...]] = (_NEVER, ())
    owner: tuple[datetime, str] = (_NEVER, "")
    links: tuple[datetime, tuple[TableName, ...]] = (_NEVER, ())

    def absorb(self, other: Table) -> None:
        self.columns, self.owner = max(self.columns, other.columns), max(self.owner, other.owner)
        self.links = max(self.links, other.links)

    @property
    def declared_columns(self) -> tuple[Column, ...]:
        return tuple(Column(*each) for each in self.columns[1])


class History(msgspec.Struct):
    jobs: dict[str, Job] = {}
    datasets: dict[str, Table] = {}

    def add(self, event: Event, line: int = 0) -> None:
        at = event.at
        self._add_tables(filter(None, (*(event.inputs or ()), *(event.outputs or ()), event.dataset)), at)
        told = told_by(event)
        # A dataset event that has lineage describes a view, which reads as a job does.
        if named := event.job or (event.dataset if told.edges else None):
            ownership = named.facets.ownership if named.facets else None
            owner = _dated(owner_in(ownership), ownership, at)
            job = Job(_PASSWORD.sub("", named.namespace), named.name, tool_of(event), owner)
            if told.inputs or told.outputs or told.sql:
                job.told[blake2b(msgspec.msgpack.encode(told), digest_size=10).hexdigest()] = told
            run = _run_of(event, at, dict.fromkeys(job.told, Place(at, "", line)))
            job.runs[run.id] = run
            self._add_job(job)

    def absorb(self, other: History, file: str) -> None:
        for job in other.jobs.values():
            for run in job.runs.values():
                run.told = {key: place._replace(file=file) for key, place in run.told.items()}
            self._add_job(job)
        for key, table in other.datasets.items():
            self.datasets.setdefault(key, Table()).absorb(table)

    def _add_job(self, job: Job) -> None:
        self.jobs.setdefault(f"{job.namespace}/{job.name}", Job(job.namespace, job.name)).absorb(job)

    def _add_tables(self, datasets: Iterable[Dataset], at: datetime) -> None:
        for each in datasets:
            if each.facets and (name := name_of(each)):
                columns = tuple((column.name, column.type) for column in columns_of(each))
                table = Table(
                    _dated(columns, each.facets.schema, at),
                    _dated(owner_in(each.facets.ownership), each.facets.ownership, at),
                    _dated(links_of(each), each.facets.symlinks, at),
                )
                if table != Table():
                    self.datasets.setdefault(spelled(name), Table()).absorb(table)


def _dated(fact: _Fact, facet: Facet | None, at: datetime) -> tuple[datetime, _Fact]:
    """An event that is silent leaves the earlier fact standing. One that deletes the facet does not."""
    return at if fact or (facet and facet.is_deleted) else _NEVER, fact


def _run_of(event: Event, at: datetime, told: dict[str, Place]) -> Run:
    if not event.run:
        return Run(at.isoformat(), at, "declared", "", told)
    parent = event.run.facets and event.run.facets.parent
    state = _STATES.get((event.event_type or "").upper(), "running")
    return Run(event.run.run_id, at, state, (parent and parent.run and parent.run.run_id) or "", told)
