"""Streams one file of an event log. Of the environment, which holds secrets, only the owner is kept."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import IO, TypeVar

import msgspec

from foreshock._estate.names import is_location
from foreshock._readers.scanning.files import bounded_lines
from foreshock._readers.spark.plans import Plan, Summary, plan_of
from foreshock._readers.spark.statements import Statement, statement_of, write_in
from foreshock._readers.spark.tables import Table
from foreshock.errors import ForeshockError

OWNER_SETTING = "spark.foreshock.owner"
EVENT = re.compile(r'\s*\{\s*"Event"\s*:\s*"(?:[\w.$]+[.$])?(\w+)"')
_RUN_NO_QUERY = re.compile(r"(CreateView|Explain|Describe)\w*")

Event = TypeVar("Event")


class Logged(msgspec.Struct, array_like=True):
    statement: Statement
    line: int
    execution_id: int
    """As Spark's SQL tab shows it."""


class Log(msgspec.Struct, omit_defaults=True):
    """What one file says. A run may span several."""

    name: str = ""
    run_id: str = ""
    owner: str = ""
    started: int = 0
    """In milliseconds since 1970, as `ended` is."""
    ended: int = 0
    failed: bool | None = None
    """Whether the last thing to end in it failed. None if nothing did."""
    is_cut: bool = False
    lacks_plans: bool = False
    statements: list[Logged] = []
    """The first of each that is alike."""


class _Application(msgspec.Struct):
    name: str = msgspec.field(name="App Name", default="")
    id: str = msgspec.field(name="App ID", default="")
    time: int = msgspec.field(name="Timestamp", default=0)
    exit_code: int | None = msgspec.field(name="ExitCode", default=None)


class _Environment(msgspec.Struct):
    settings: dict[str, object] = msgspec.field(name="Spark Properties", default={})


class _JobEnd(msgspec.Struct):
    result: dict[str, object] = msgspec.field(name="Job Result", default={})


class _Execution(msgspec.Struct, rename="camel"):
    execution_id: int
    root_execution_id: int | None = None
    physical_plan_description: str = ""
    spark_plan_info: Summary = msgspec.field(default_factory=Summary)
    error_message: str | None = None


@dataclass
class _Command:
    """A write that may leave its work to a query of its own, whose plan then says more."""

    logged: Logged
    target: Table
    is_over_jdbc: bool

    def is_done_by(self, kind: str) -> bool:
        """By a nested query with this operator at its top. Others may be a table format's own bookkeeping."""
        return (
            kind == "DeserializeToObject"
            if self.is_over_jdbc
            else kind == "WriteFiles" and bool(self.logged.statement.gaps)
        )


class LogReader:
    def __init__(self) -> None:
        self._log = Log()
        self._statements: dict[Statement, Logged] = {}
        self._line = 0
        self._commands: dict[int, _Command] = {}
        self._handlers = {
            "SparkListenerApplicationStart": self._application_start,
            "SparkListenerApplicationEnd": self._application_end,
            "SparkListenerEnvironmentUpdate": self._environment,
            "SparkListenerJobEnd": self._job_end,
            "SparkListenerSQLExecutionStart": self._execution_start,
            "SparkListenerSQLExecutionEnd": self._execution_end,
        }

    def read(self, text: IO[str]) -> Log:
        for number, line in enumerate(bounded_lines(text), 1):
            self._line = number
            try:
                self._take(line)
            except msgspec.DecodeError as error:
                if line.endswith("\n"):
                    raise ForeshockError(f"line {number} is no Spark event: {error}") from None
                self._log.is_cut = True
        for command in self._commands.values():
            self._keep(command.logged)
        self._log.statements = list(self._statements.values())
        return self._log

    def _keep(self, logged: Logged) -> None:
        statement = logged.statement
        if statement.target or statement.rows or statement.gaps or any(reads for _, reads in statement.columns):
            self._statements.setdefault(statement, logged)

    def _take(self, line: str) -> None:
        event = EVENT.match(line)
        if event and (handler := self._handlers.get(event[1])):
            handler(line)
        elif line.strip() and not (event and line.endswith("\n")):
            name = _decoded(line, dict[str, object]).get("Event")  # Another writer may order the keys otherwise.
            if handler := self._handlers.get(str(name).rpartition(".")[2]):
                handler(line)

    def _application_start(self, line: str) -> None:
        event = _decoded(line, _Application)
        self._log.name, self._log.run_id, self._log.started = event.name, event.id, event.time

    def _application_end(self, line: str) -> None:
        event = _decoded(line, _Application)
        self._log.ended, self._log.failed = event.time or 1, bool(event.exit_code) or self._log.failed

    def _environment(self, line: str) -> None:
        self._log.owner = str(_decoded(line, _Environment).settings.get(OWNER_SETTING, self._log.owner))

    def _job_end(self, line: str) -> None:
        result = _decoded(line, _JobEnd).result
        if "cancelled" not in str(result.get("Exception", "")):  # Spark cancels the stages that it finds it can skip.
            self._log.failed = result.get("Result") == "JobFailed"

    def _execution_start(self, line: str) -> None:
        try:
            event = _decoded(line, _Execution)
            plan = plan_of(event.physical_plan_description, event.spark_plan_info)
            self._log.lacks_plans |= not plan.root.name
            self._trace(event, plan)
        except RecursionError:
            self._keep(Logged(Statement(gaps=("depth",)), self._line, -1))

    def _trace(self, event: _Execution, plan: Plan) -> None:
        root = event.execution_id if event.root_execution_id in (None, -1) else event.root_execution_id or 0
        outer, kind = self._commands.get(root), _top_kind(plan)
        if _RUN_NO_QUERY.fullmatch(kind):
            return
        if write := write_in(plan):
            command, target = write
            if outer and _is_written_as(outer.target, target):
                path = target.name if is_location(target.name) else target.path
                target = replace(outer.target, path=path, awaits_files=False)
            elif outer:
                self._keep(outer.logged)  # One root, such as a streaming batch, may write several tables.
            logged = Logged(statement_of(plan, command, target), self._line, root)
            self._commands[root] = _Command(logged, target, ".jdbc." in command.text)
        elif outer and outer.is_done_by(kind):
            outer.logged.statement = statement_of(plan, None, outer.target)
        else:
            self._keep(Logged(statement_of(plan, None, None), self._line, event.execution_id))

    def _execution_end(self, line: str) -> None:
        event = _decoded(line, _Execution)
        if event.error_message is not None:
            self._log.failed = bool(event.error_message)
        if command := self._commands.pop(event.execution_id, None):
            self._keep(command.logged)


def _is_written_as(outer: Table, inner: Table) -> bool:
    """Whether a nested write is the outer one, known by its path or by a longer or shorter name."""
    if not outer.name or not inner.name:
        return bool(outer.name)
    return outer.name[-1] == inner.name[-1] or (outer.awaits_files and is_location(inner.name))


def _top_kind(plan: Plan) -> str:
    kinds = (each.kind for each in plan.root.walk())
    return next((kind for kind in kinds if kind not in ("AdaptiveSparkPlan", "WholeStageCodegen")), "")


def _decoded(line: str, shape: type[Event]) -> Event:
    return msgspec.json.decode(line, type=shape)
