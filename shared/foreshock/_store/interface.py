"""What every store does, whether it is a database or a server."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Protocol

from foreshock._config import Production
from foreshock._estate import Node
from foreshock._store.records import Build, Environment, Notices, OpenBreak, SchemaVersion, TaskRun
from foreshock.models import AffectedNode


class Store(Protocol):
    """Each write is whole or absent, and each wait is bounded. Any method may raise StoreError."""

    def version(self) -> str:
        """Cheap. It changes when a baseline, a consumer, a break or what a task built does, not with a run's state."""

    def environments(self, project: str | None = None, production: Production | None = None) -> list[Environment]:
        """All, or a project's, the last written first. With `production`, only dbt's production environments.

        Without a project, what each project's own runs said of that comes before the rule given here.
        """

    def baseline(self, environment: Environment, node_ids: Collection[str] | None = None) -> dict[str, Build]:
        """What was last built, by node id."""

    def record(
        self,
        environment: Environment,
        nodes: Iterable[Node],
        run_id: str,
        inputs: Mapping[str, str] | None = None,
        is_production: bool | None = None,
    ) -> None:
        """Note that these nodes were built. One without queries keeps the SQL that was recorded before."""

    def history(self, environment: Environment, node_id: str) -> list[SchemaVersion]:
        """Each set of columns that the table has had, the newest first."""

    def publish(self, environment: Environment, producer: str, nodes: Iterable[Node], version: str = "") -> None:
        """Replace all that this producer has said. No nodes removes it, with their runs and open breaks.

        A node in doubt keeps the fuller SQL that was published for the same `version`, or the same `logic`.
        """

    def producers(self, environment: Environment) -> dict[str, str]:
        """Each with the version that it published."""

    def consumers(self, environment: Environment) -> list[Node]:
        """Published nodes, completed by what their runs saw. Where two producers name one node, the later wins."""

    def report_run(self, environment: Environment, run: TaskRun) -> None:
        """A report without `node` or `built` keeps those of the reports before it."""

    def latest_runs(self, environment: Environment, node_ids: Collection[str] | None = None) -> dict[str, TaskRun]:
        """By node id."""

    def successful_runs(self, environment: Environment, node_ids: Collection[str]) -> dict[str, TaskRun]:
        """The last of each node that ended well."""

    def forget(self, node_id: str) -> list[str]:
        """Remove a consumer, or all of a producer's, with runs and open breaks, everywhere. Gives the ids removed."""

    def open_breaks(self, environment: Environment) -> dict[str, OpenBreak]:
        """By node id. A break that its consumer has since mended is not among them."""

    def update_breaks(
        self, environment: Environment, opened: Iterable[AffectedNode], closed: Iterable[str], run_id: str
    ) -> None:
        """Open and close breaks. One that is open already keeps the run and the time that opened it."""

    def notices(self) -> Notices:
        """The alerts that are open or still to be sent."""

    def swap_notices(self, version: str, changed: Mapping[str, str | None]) -> bool:
        """Write these, and remove those given as None, only if no notice has changed since `version` was read."""


def dbt_environments(store: Store, named: Environment) -> list[Environment]:
    """The environments of dbt projects whose tables a named environment's consumers read."""
    if named == Environment.named():
        return store.environments(production=Production())
    return [each for each in store.environments() if each.target == named.target and not each.is_named]
