"""A job's notes, as a node in the store."""

from __future__ import annotations

import linecache
import os
import uuid
from collections.abc import Iterable

from msgspec.structs import replace

from foreshock._estate import Doubt, Node, split_name, table_name
from foreshock._estate.addresses import identify, location
from foreshock._estate.names import spelled
from foreshock._readers.credentials import code_without_credentials, without_credentials
from foreshock._readers.declared.statements import Access, Piece, Place, assembled, with_stated
from foreshock._readers.jobs import with_tables
from foreshock._readers.placeholders import bindable
from foreshock._sdk.notes import Notes, Said, warn
from foreshock._sql import Scopes
from foreshock._store import Environment, TaskRun, open_store
from foreshock._store.opening import setting
from foreshock._store.records import PRODUCTION
from foreshock.errors import ForeshockError

_MOST_LINES = 60
_UNSAID = Doubt("no run has said what it reads", "call `job.reads` or `job.sql`, and run it")


def publish(notes: Notes, state: str, seconds: float) -> None:
    """What it reads goes with the run, so that a run which fails early takes nothing away."""
    store = open_store(wait_seconds=seconds / 2)
    environment = Environment.named(setting("FORESHOCK_ENVIRONMENT") or PRODUCTION)
    job = _outline(notes)
    seen = _as_run(job, notes)
    store.publish(environment, job.id, [replace(job, doubt=_UNSAID)])
    run_id = notes.options.get("run_id") or str(uuid.uuid4())
    store.report_run(environment, TaskRun(node_id=job.id, run_id=run_id, state=state, node=seen))


def _outline(notes: Notes) -> Node:
    tool = "_".join(notes.options.get("tool", "custom").lower().split())
    if tool in ("dbt", "table", "airflow"):
        raise ForeshockError(f"the tool `{tool}` is taken: name the one that runs the job")
    return Node(
        id=f"{tool}.{notes.name}",
        name=notes.name,
        tool=tool,
        type="job",
        file=_place(*notes.place).file,
        owner=notes.options.get("owner"),
    )


def _as_run(job: Node, notes: Notes) -> Node | None:
    dialect = notes.options.get("dialect", "").lower()
    scripts = [(bindable(without_credentials(each.text), dialect), _place(*each.place)) for each in notes.sql]
    reads, writes = _accesses(notes.reads, "job.reads", notes), _accesses(notes.writes, "job.writes", notes)
    doubts = [Doubt(f"a call of {call} was wrong", "see its log") for call, counts in notes.faults.items() if counts]
    job = replace(
        job,
        dialect=dialect,
        search_path=table_name(*split_name(notes.options.get("schema", ""))),
        queries=tuple(assembled([Piece(script.sql, "its SQL", place)]) for script, place in scripts),
        doubt=next(filter(None, (*doubts, *(script.doubt for script, _ in scripts))), None),
    )
    scopes = Scopes()
    job = with_stated(with_tables(job, scopes), reads, writes, scopes)
    return job if job.parents or job.writes or job.doubt else None


def _accesses(said: Iterable[Said], call: str, notes: Notes) -> list[Access]:
    found = []
    for each in said:
        if name := location(each.text) if each.is_path else identify(each.text):
            found.append(Access(spelled(name), each.columns, _place(*each.place)))
        else:
            warn(f"the call of {call} on line {each.place[1]} is wrong", "it names no table, path or topic")
            notes.faults[call] = True
    return found


def _place(path: str, line: int) -> Place:
    """The call's lines, up to its closing bracket."""
    lines, depth = [], 0
    for number in range(line, line + _MOST_LINES):
        lines.append(text := linecache.getline(path, number))
        depth += text.count("(") - text.count(")")
        if depth <= 0:
            break
    try:
        relative = os.path.relpath(path)
    except (OSError, ValueError):  # The working folder is gone, or on another drive.
        relative = ".."
    file = os.path.basename(path) if relative.startswith("..") else relative.replace(os.sep, "/")
    return Place(file, line, code_without_credentials("".join(lines).rstrip()))
