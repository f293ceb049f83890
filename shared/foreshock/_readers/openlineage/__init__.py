"""OpenLineage events: `events` is their form, `history` what is kept of them, and `jobs` the nodes made from that."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from datetime import date

import msgspec

from foreshock._estate import Node
from foreshock._estate.observed import FRESH_DAYS, RUNS, aged
from foreshock._readers.openlineage.history import History
from foreshock._readers.openlineage.jobs import dataset_node, job_node
from foreshock._readers.openlineage.stream import Events
from foreshock._readers.scanning import Context, File, Found, Reader
from foreshock.errors import ForeshockError

_SIGNS = [
    re.compile(pattern)
    for pattern in (
        r'\A\s*[\[{]|\n\{\s*"',
        r'"event(Time|Type)"\s*:\s*"|"_?schemaURL"\s*:\s*"[^"]*openlineage',
        r'"(job|dataset|run)"\s*:\s*\{|"(producer|_?schemaURL)"\s*:\s*"[^"]*(?i:openlineage)',
        r'"(namespace|runId|producer|_producer)"\s*:\s*"',
    )
]
_OTHER_LANGUAGES = (".py", ".md", ".mdx", ".rst", ".ipynb", ".java", ".scala", ".js", ".ts", ".sh", ".sql")


class EventFile(msgspec.Struct):
    history: History
    problem: str = ""


class EventReader(Reader[EventFile]):
    facts = EventFile

    def recognises(self, file: File) -> bool:
        head = file.head
        is_candidate = '"event' in head or "schemaURL" in head
        return is_candidate and file.suffix not in _OTHER_LANGUAGES and all(sign.search(head) for sign in _SIGNS)

    def read(self, file: File) -> EventFile:
        history = History()
        with file.lines() as text:
            events = Events(text)
            for line, event in events:
                history.add(event, line)
        if events.faults and not events.count:
            raise ForeshockError(events.first_fault)
        for job in history.jobs.values():
            job.prune()
        more = f", and so were {events.faults - 1:,} more" if events.faults > 1 else ""
        return EventFile(history, f"an event was left out ({events.first_fault}){more}" if events.faults else "")

    def nodes(self, found: Sequence[Found[EventFile]], context: Context) -> Iterator[Node]:
        history = History()
        for each in found:
            history.absorb(each.facts.history, each.file)
            context.notes += [f"In {each.file}, {each.facts.problem}."] if each.facts.problem else []
        as_of = _as_of(history, context)
        for _, job in sorted(history.jobs.items()):
            if node := job_node(job, context.scopes, context.dialect):
                runs = {RUNS: msgspec.json.encode(job.latest_runs()).decode()}
                yield aged(msgspec.structs.replace(node, attributes=node.attributes | runs), as_of)
        yield from filter(None, (dataset_node(key, facts) for key, facts in sorted(history.datasets.items())))


def _as_of(history: History, context: Context) -> date:
    """Files are an export, which tells nothing of the days after its last event."""
    days = (run.at.date() for job in history.jobs.values() for run in job.latest_runs())
    last = min(max(days, default=context.today), context.today)
    if (context.today - last).days > FRESH_DAYS:
        context.notes.append(f"The scanned OpenLineage events end on {last}. Their jobs are judged as they were then.")
    return last


READER = EventReader()
