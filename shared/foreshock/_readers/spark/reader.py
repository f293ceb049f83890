"""One job for each application name, from its latest complete run."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone

from foreshock._estate import Node, Query, Use
from foreshock._estate.facts import Excerpt
from foreshock._estate.names import spelled
from foreshock._estate.observed import OBSERVED_ON
from foreshock._readers.scanning.files import File
from foreshock._readers.scanning.reader import Context, Found, Reader
from foreshock._readers.spark.compression import codec_of, text_of
from foreshock._readers.spark.doubts import DOUBTS
from foreshock._readers.spark.events import EVENT, Log, LogReader
from foreshock._readers.spark.statements import Statement
from foreshock._readers.stated import DIALECT, stated_query
from foreshock.errors import ForeshockError

_PART = re.compile(r"events_(\d+)_.+|eventlog(?:-[\d-]+)?(?:\.gz)?")
_SPARKS_NAME = re.compile(
    r"(events_\d+_)?(app-\d+-\d+|application_\d+_\d+(_\d+)?|local-\d+|spark-[0-9a-f]{32})"
    r"(\.(zstd|lz4|lzf|snappy))?(\.inprogress|\.compact)?"
)
_NO_CODE = "…"
"""Stands for the log's text, so that no evidence opens a file that is huge and holds secrets."""
_FIRST_EVENTS = ("SparkListener", "DBCEventLogging")


@dataclass
class _Run:
    place: str
    """Its file, or the folder of its parts."""
    parts: list[Found[Log]]

    def __post_init__(self) -> None:
        self.parts.sort(key=lambda part: (_number(part), part.file.endswith("eventlog"), part.file))
        self.logs = [part.facts for part in self.parts]
        self.start = next((log for log in self.logs if log.name), Log())
        self.ended = max(log.ended for log in self.logs)
        self.statements: dict[Statement, Excerpt] = {}
        for part in self.parts:
            for each in part.facts.statements:
                place = Excerpt(f"the plan of its query {each.execution_id}", part.file, each.line, "", ((0, 0),))
                self.statements.setdefault(each.statement, place)

    def gaps(self) -> set[str]:
        numbers = sorted({_number(part) for part in self.parts})
        found = {
            "unfinished": not self.ended,
            "failed": next((log.failed for log in reversed(self.logs) if log.failed is not None), False),
            "plan": any(log.lacks_plans for log in self.logs),
            "compacted": any(part.file.endswith(".compact") for part in self.parts),
            "parts": numbers != list(range(1, len(numbers) + 1)) or any(log.is_cut for log in self.logs[:-1]),
        }
        return {gap for gap, applies in found.items() if applies}

    def attributes(self) -> dict[str, str]:
        moment = datetime.fromtimestamp((self.ended or self.start.started) // 1000, timezone.utc)
        state = "running" if not self.ended else "failed" if "failed" in self.gaps() else "success"
        told = {"run_id": self.start.run_id, "run_state": state, "run_time": moment.isoformat()}
        return told | {OBSERVED_ON: moment.date().isoformat()}

    def rank(self) -> tuple[bool, bool, int, str]:
        return bool(self.statements), not self.gaps() & {"unfinished", "failed"}, self.start.started, self.place


class SparkReader(Reader[Log]):
    facts = Log

    def recognises(self, file: File) -> bool:
        if _SPARKS_NAME.fullmatch(file.path.name):
            return True
        if not codec_of(file):
            return _starts_a_log(file.head)
        try:
            with text_of(file) as text:
                return _starts_a_log(text.read(200))
        except ForeshockError:
            return file.suffix in (".zstd", ".lzf", ".inprogress") or bool(_PART.fullmatch(file.path.name))

    def read(self, file: File) -> Log:
        with text_of(file) as text:
            return LogReader().read(text)

    def nodes(self, found: Sequence[Found[Log]], context: Context) -> Iterable[Node]:
        by_name: dict[str, list[_Run]] = {}
        for run in _runs(found):
            if run.start.name:
                by_name.setdefault(run.start.name, []).append(run)
            elif run.statements or run.ended or not run.place.endswith(".inprogress"):
                context.notes.append(f"{run.place} is left out: the event that names its application is missing")
        latest = [max(runs, key=_Run.rank) for runs in by_name.values()]
        for run in latest:
            if not _is_a_job(run) and not run.ended and not run.place.endswith(".inprogress"):
                context.notes.append(f"{run.place} ends before its first query is complete, so its job is not checked")
        return [_job(run, context) for run in latest if _is_a_job(run)]


def _is_a_job(run: _Run) -> bool:
    return bool(run.statements) or "plan" in run.gaps()


def _starts_a_log(text: str) -> bool:
    return bool((event := EVENT.match(text)) and (event[1].startswith(_FIRST_EVENTS) or "org.apache.spark" in event[0]))


def _number(part: Found[Log]) -> int:
    named = _PART.fullmatch(posixpath.basename(part.file))
    return int(named[1]) if named and named[1] else 1


def _runs(found: Sequence[Found[Log]]) -> Iterator[_Run]:
    parts: dict[tuple[str, str], list[Found[Log]]] = {}
    for each in found:
        folder, name = posixpath.split(each.file)
        if _PART.fullmatch(name):
            application = re.sub(r"^events_\d+_([^.]*).*|^eventlog.*", r"\1", name)
            parts.setdefault((folder or ".", application), []).append(each)
        else:
            yield _Run(each.file, [each])
    yield from (_Run(folder, files) for (folder, _), files in parts.items())


def _job(run: _Run, context: Context) -> Node:
    gaps = run.gaps().union(*(each.gaps for each in run.statements))
    doubt = next((doubt for gap, doubt in DOUBTS.items() if gap in gaps), None)
    # A table that has no name cannot lead a question to the job, so the user must hear of it here.
    for gap in sorted(gaps & {"location", "source", "target", "plan", "depth"}):
        context.notes.append(f"{run.place} is read in part: {DOUBTS[gap].reason}")
    first = run.parts[0]
    sent = {name for each in run.statements for name, _ in each.sent}
    fetched = (read for each in run.statements for read in each.fetched if read.table[0] not in sent)
    cut = {spelled(table) for each in run.statements for table in each.cut_tables}
    return Node(
        id=f"spark.{run.start.name}",
        name=run.start.name,
        tool="spark",
        type="job",
        file=first.file,
        owner=next((log.owner for log in run.logs if log.owner), None),
        attributes=run.attributes(),
        dialect=DIALECT,
        queries=tuple(_query(statement, place) for statement, place in run.statements.items()),
        source_code=_NO_CODE,
        uses=tuple(dict.fromkeys(Use(spelled(table), spelled(column), "scan", "named") for table, column in fetched)),
        same_tables=tuple(dict.fromkeys(pair for each in run.statements for pair in each.same_tables)),
        doubt=doubt,
        doubted_parents=tuple(sorted(cut)) if gaps == {"fields"} and cut.isdisjoint(sent) else (),
    )


def _query(statement: Statement, place: Excerpt) -> Query:
    query = stated_query(statement.target, dict(statement.columns), statement.rows, creates=statement.creates)
    sent = "".join(f"create temporary table {name} as\n{sql}\n;\n" for name, sql in statement.sent)
    return Query(sent + query.sql, excerpts=(place,))
