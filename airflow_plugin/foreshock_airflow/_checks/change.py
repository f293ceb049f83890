"""Would this change break anyone?"""

from __future__ import annotations

from typing import TYPE_CHECKING

from foreshock._gate.accepted import stored_accepted
from foreshock._policy.accepted_file import read_accepted
from foreshock._policy.blame import Blame
from foreshock._policy.cover import Cover
from foreshock._project import Project, StoredProject
from foreshock._report import describe_change
from foreshock.models import ChangeKind
from foreshock_airflow._checks.finding import Finding
from foreshock_airflow._checks.setup import open_store, project_root
from foreshock_airflow._settings import Settings

if TYPE_CHECKING:
    from foreshock_airflow.sensor import ImpactSensor


def check_change(sensor: ImpactSensor) -> Finding:
    """From the project's artifacts, or with no project on this worker, from the store's record of it."""
    store, root, environment = open_store(), project_root(sensor.project_dir), Settings.load().environment.target
    project = Project(root, store) if root else StoredProject(store, environment=environment)
    kind = ChangeKind(sensor.change) if sensor.change else None
    report = project.what_if(sensor.table or "", sensor.column, kind, sensor.to, None)
    checked = ", ".join(f"`{describe_change(change)}`" for change in report.changes)
    finding = Finding.at_threshold(report, checked, sensor.fail_on)
    acceptances = read_accepted(root) if root else stored_accepted(store, environment)
    if not (acceptances and finding.holding):
        return finding
    # There is one change, so all that it reaches is its doing.
    cover = Cover(acceptances, Blame.in_report(report, project.current()[0].estate), drift_counts=lambda _: False)
    return finding.excusing({node.id: words for node in finding.holding if (words := cover.excuse(node.id))})
