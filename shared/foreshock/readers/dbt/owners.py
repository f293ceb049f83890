"""Who answers for a node."""

from __future__ import annotations

from typing import Any

from foreshock.readers.dbt.artifacts import Manifest, Resource


class Owners:
    def __init__(self, manifest: Manifest) -> None:
        self._groups = {group.name: _name(group.owner) for group in (manifest.groups or {}).values()}

    def of(self, resource: Resource) -> str | None:
        """The most specific of: an exposure's owner, `meta.owner`, the group's owner, the group."""
        settings = resource.settings
        if resource.owner and (name := _name(resource.owner)):
            return name
        for meta in (settings.get("meta"), resource.meta, resource.source_meta):
            if meta and isinstance(meta, dict) and (name := _name(meta.get("owner"))):
                return name
        group = resource.group or settings.get("group")
        return self._groups.get(group) or group if isinstance(group, str) else None


def _name(owner: Any) -> str | None:
    if isinstance(owner, list):
        return ", ".join(filter(None, map(_name, owner))) or None
    if isinstance(owner, dict):
        return _name(owner.get("team") or owner.get("name") or owner.get("email"))
    if hasattr(owner, "email"):
        return _name(owner.name or owner.email)
    return str(owner) if owner else None
