"""The audit of a project as its files are now."""

from __future__ import annotations

from foreshock.impact.locate import Locator
from foreshock.impact.unplaced import unplaced_notes
from foreshock.models import Change, ChangeKind
from foreshock.policy.audit import Audit, audit
from foreshock.project.compiling import Compiling
from foreshock.project.loading import Project
from foreshock.project.migrating import look_at
from foreshock.project.windows import marks_in, production_marks


def audit_project(project: Project, compiling: Compiling, table: str, column: str | None) -> Audit:
    sight = look_at(project, compiling)
    estate = sight.world.estate
    marks, faults = marks_in(project.root, sight.world, estate.nodes.values())
    marks.date_by(production_marks(project, sight.project_name))
    node = estate.find(table)
    removal = Change(id=node.id, table=node.name, column=column, kind=ChangeKind.DROP)
    notes = [f"The marks in {file} do not count. {fault}" for file, fault in faults.items()]
    notes += [*sight.notes, *unplaced_notes(estate, [removal], Locator(estate.root))]
    found = audit(sight.world, marks, node.id, column, notes)
    project.cache.save()
    return found
