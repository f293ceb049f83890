"""A check of one contract's change, for the repository of the service that owns it."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from foreshock._config.contracts import ContractEntry
from foreshock._contracts.inventory import Inventory
from foreshock._impact.propagation import Propagation, Settings
from foreshock._project.checking import Checked, reported
from foreshock._project.field_tracing import trace
from foreshock._project.layout import read_layout
from foreshock._project.loading import Project
from foreshock._project.tie_versions import Versions


def check_contract(project: Project, entries: Sequence[ContractEntry], old: Inventory, new: Inventory) -> Checked:
    """Against the project's artifacts as they are."""
    world, notes = project.current()
    versions = [Versions(entry, old, new) for entry in entries]
    traced = trace(versions, world, world.estate, lambda seeds: Propagation(world, world.estate, Settings()).run(seeds))
    report = reported(traced.outcome, traced.fields)
    report = replace(report, notes=list(dict.fromkeys([*old.notes, *new.notes, *notes, *report.notes])))
    project.cache.save()
    name = read_layout(project.root, project.cache).name or project.root.name
    found = traced.objections, traced.fields
    return Checked(project, report, traced.outcome, world, name, old.file, [], *found, contract=entries[0].file)
