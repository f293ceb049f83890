"""The audit of a project as its files are now."""

from __future__ import annotations

from foreshock._impact.locate import Locator
from foreshock._impact.unplaced import unplaced_notes
from foreshock._policy.audit import Audit, audit
from foreshock._policy.migration import Sight
from foreshock._project.compiling import Compiling
from foreshock._project.loading import Project
from foreshock._project.migrating import look_at
from foreshock._project.windows import marks_in, production_marks
from foreshock._readers.dbt import NOT_COMPILED
from foreshock._words import some
from foreshock.models import Change, ChangeKind


def audit_project(project: Project, compiling: Compiling, table: str, column: str | None) -> Audit:
    sight = look_at(project, compiling)
    found = _audit(project, sight, table, column)
    # `dbt run` compiles no tests, and one that may not read the column at all must not keep the checklist open.
    nodes = sight.world.estate.nodes
    lacking = [each.name for each in found.entries if each.how == "unproven" and nodes[each.id].doubt == NOT_COMPILED]
    if lacking and compiling.allowed:
        sight = look_at(project, compiling, f"The manifest holds no compiled SQL for {some(lacking)}")
        found = _audit(project, sight, table, column)
    project.cache.save()
    return found


def _audit(project: Project, sight: Sight, table: str, column: str | None) -> Audit:
    estate = sight.world.estate
    marks, faults = marks_in(project.root, sight.world, estate.nodes.values())
    marks.date_by(production_marks(project, sight.project_name))
    node = estate.find(table)
    removal = Change(id=node.id, table=node.name, column=column, kind=ChangeKind.DROP)
    notes = [f"The marks in {file} do not count. {fault}" for file, fault in faults.items()]
    notes += [*sight.notes, *unplaced_notes(estate, [removal], Locator(estate.root))]
    return audit(sight.world, marks, node.id, column, notes)
