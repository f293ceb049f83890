"""Would this change break anyone?"""

from __future__ import annotations

from typing import TYPE_CHECKING

from foreshock.models import ChangeKind
from foreshock.project import Project, StoredProject
from foreshock.report import describe_change
from foreshock_airflow.checks.finding import Finding
from foreshock_airflow.checks.setup import open_store, project_root
from foreshock_airflow.settings import Settings

if TYPE_CHECKING:
    from foreshock_airflow.sensor import ImpactSensor


def check_change(sensor: ImpactSensor) -> Finding:
    """From the project's artifacts, or with no project on this worker, from the store's record of it."""
    store, root = open_store(), project_root(sensor.project_dir)
    project = Project(root, store) if root else StoredProject(store, environment=Settings.load().environment.target)
    kind = ChangeKind(sensor.change) if sensor.change else None
    report = project.what_if(sensor.table or "", sensor.column, kind, sensor.to, None)
    checked = ", ".join(f"`{describe_change(change)}`" for change in report.changes)
    return Finding.at_threshold(report, checked, sensor.fail_on)
