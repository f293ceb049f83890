"""Is anything that these tasks read broken now?"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from foreshock._estate import Doubt, Node, TableName
from foreshock._impact.outcome import described
from foreshock._report import describe_change
from foreshock._sql import Scopes
from foreshock._words import counted
from foreshock.errors import ForeshockError
from foreshock.models import AffectedNode, Evidence, ImpactReport, Verdict
from foreshock_airflow._checks.connections import Connections, Route
from foreshock_airflow._checks.finding import Finding
from foreshock_airflow._checks.live import Inputs, tables_of
from foreshock_airflow._checks.rendering import dag_nodes, task_node
from foreshock_airflow._checks.setup import open_store
from foreshock_airflow._checks.stored import Stored
from foreshock_airflow._checks.warehouse import live_columns
from foreshock_airflow._outline import of_loaded
from foreshock_airflow._settings import Settings
from foreshock_airflow._tasks import node_id, with_parents

_CHANGED = Doubt("its code has changed since its tables were noted", "let it run once")
_NO_CONNECTION = "names no connection through which to read its inputs"


def check_inputs(context: Any, fail_on: str, conn_id: str | None, seconds: float) -> Finding:
    """For the whole DAG."""
    dag, scopes = context["dag"], Scopes()
    check = _Check(context, conn_id, seconds, dag_nodes(context, scopes), scopes)
    if not any(map(tables_of, check.tasks)):
        raise ForeshockError(
            f"No task of {dag.dag_id} is known to read a table."
            " Declare the tables as inlets= of the tasks and add conn_id= to the sensor, or give it select= or table=."
        )
    return check.finding(fail_on)


def check_task(context: Any, fail_on: str, conn_id: str | None, seconds: float) -> Finding:
    """For the task that is about to run. One whose code names no table does not depend on the store being up."""
    scopes = Scopes()
    node = task_node(context, scopes)
    if not tables_of(node):
        return Finding(ImpactReport(changes=[], affected_nodes=[]), "a task that names no table")
    return _Check(context, conn_id, seconds, [node], scopes, lenient=True).finding(fail_on)


class _Check:
    """`lenient`: a task with no connection is unproven, where otherwise the check fails."""

    def __init__(
        self,
        context: Any,
        conn_id: str | None,
        seconds: float,
        nodes: Sequence[Node],
        scopes: Scopes,
        lenient: bool = False,
    ) -> None:
        self._run_id, self._seconds, self._lenient = str(context["run_id"]), seconds, lenient
        self._stored = Stored(open_store(), Settings.load().environment, [node.id for node in nodes])
        self._declaring = {node.id for node in nodes if node.queries or node.doubt}
        self._gate_id = "" if lenient else node_id(context["dag"].dag_id, context["task"].task_id)
        self._code = of_loaded(context["dag"], []).code
        self._from_runs: set[str] = set()
        self.tasks = [self._with_what_runs_saw(node) for node in nodes]
        self._inputs = Inputs(self.tasks, self._stored.built_tables(), scopes)
        self._connections = Connections(context["dag"], conn_id, self.tasks)
        self._found: dict[str, AffectedNode] = {}
        self._tables_read = 0

    def finding(self, fail_on: str) -> Finding:
        routes: dict[Route | None, list[Node]] = {}
        for task in self.tasks:
            routes.setdefault(self._connections.route(task), []).append(task)
        unreached = [task for task in routes.pop(None, ()) if self._inputs.of(task)]
        for route, tasks in routes.items():
            assert route
            self._bind(route, tasks)
        broken = [node for node in self._found.values() if node.verdict is Verdict.BREAKS]
        for task in unreached:
            reason = Evidence(
                file=task.file, line=None, message=f"it {_NO_CONNECTION}", help="add conn_id= to the gate"
            )
            self._found[task.id] = described(task, Verdict.UNPROVEN, [reason])
        mended = [task.id for task in self.tasks if task.id not in self._found]
        self._stored.settle(broken, mended, self._run_id)
        self._add_open_breaks()
        report = ImpactReport(changes=[], affected_nodes=list(self._found.values()), notes=self._accepted_notes())
        readers = sum(1 for task in self.tasks if tables_of(task))
        finding = Finding.at_threshold(
            report, f"{counted(self._tables_read, 'input')} of {counted(readers, 'task')}", fail_on
        )
        declared = [task for task in unreached if task.id in self._declaring or not self._tables_read]
        if declared and finding.is_open and not self._lenient:
            raise ForeshockError(f"The task {declared[0].name} {_NO_CONNECTION}. Add conn_id= to the sensor.")
        return finding

    def _accepted_notes(self) -> list[str]:
        """An acceptance lets the producer go ahead. It does not make this SQL run, so it only explains."""
        return [
            f"{node.name} has to migrate: `{describe_change(each.as_change())}` was accepted. {each.words}."
            for each in (self._stored.accepted() if self._found else ())
            for node in self._found.values()
            if node.verdict is Verdict.BREAKS and each.names(node.id, node.verdict)
        ]

    def _with_what_runs_saw(self, node: Node) -> Node:
        """Only a run shows the SQL of a Python task, or of a template that needs an XCom."""
        if (node.queries and not node.doubt) or node.id == self._gate_id:
            return node
        known = self._stored.consumers.get(node.id)
        if not known or not tables_of(known):
            return node
        if node.logic.startswith(known.logic):
            self._from_runs |= {node.id} if known.queries != node.queries else set()
            return replace(known, attributes=known.attributes | node.attributes)
        return replace(with_parents(node, tables_of(known)), doubt=node.doubt or _CHANGED)

    def _bind(self, route: Route, tasks: list[Node]) -> None:
        wanted = {each for task in tasks for each in self._inputs.of(task, with_targets=task.id in self._stored.breaks)}
        columns = {}
        if wanted:
            hook = self._connections.hook(route, tasks)
            columns = live_columns(hook, route.conn_id, route.dialect, wanted, self._seconds)
        self._tables_read += len(columns)
        world = self._inputs.world(tasks, columns)
        for task in tasks:
            missing = self._inputs.missing(task, columns)
            gone = [evidence for name, evidence in missing.items() if self._will_read(task, name)]
            if faults := [*gone, *world.faults(task.id)]:
                self._found[task.id] = described(task, Verdict.BREAKS, faults)
            elif doubts := [*missing.values(), *self._inputs.doubts(world, task)]:
                self._found[task.id] = described(task, Verdict.UNPROVEN, doubts)

    def _will_read(self, task: Node, table: TableName) -> bool:
        """An earlier run's table may have been that run's alone, as `staging_20260131` is."""
        return task.id not in self._from_runs or table[-1] in f"{self._code}{task.source_code}".lower()

    def _add_open_breaks(self) -> None:
        for task in self.tasks:
            found, known = self._found.get(task.id), self._stored.standing(task.id)
            if found and found.verdict is Verdict.UNPROVEN and known:
                self._found[task.id] = known
        for node in self._stored.above(self.tasks):
            if node.id not in self._found or self._found[node.id].verdict is not Verdict.BREAKS:
                self._found[node.id] = node
