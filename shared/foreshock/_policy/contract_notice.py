"""The notice that one version of a contract gives, held against the next."""

from __future__ import annotations

from collections.abc import Iterable

from foreshock._contracts.changes import FieldChange
from foreshock._contracts.inventory import Inventory
from foreshock._contracts.mapping import field_at
from foreshock._policy.notice import TOO_EARLY, obstacles
from foreshock._policy.objection import Objection
from foreshock.models import Evidence


def notice_objections(old: Inventory, new: Inventory, changes: Iterable[FieldChange]) -> list[Objection]:
    """One for each deprecated field that goes too early. Only the old version's mark counts."""
    found = []
    for change in (each for each in changes if each.kind in ("removed", "renamed")):
        records = [each for each in old.records if each.name == change.record] or old.records[:1]
        field = field_at(records[0].shape, change.path) if records else None
        if field and field.deprecation and (held := list(obstacles(field.deprecation, new.version))):
            message = f"`{change.field}` is deprecated and would go, but " + "; and ".join(each.cause for each in held)
            evidence = Evidence(file=field.file or old.file, line=field.line, message=message, help=held[0].advice)
            found.append(
                Objection(rule=TOO_EARLY, id=change.field, name=change.field, owner_team=new.owner, evidence=evidence)
            )
    return found
