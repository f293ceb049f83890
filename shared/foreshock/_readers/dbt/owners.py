"""Who answers for a node."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from foreshock._readers.codeowners import CodeOwners
from foreshock._readers.dbt.artifacts import Manifest, Resource

_HANDLE_KEYS = ("github", "gitlab", "reviewers")


class Owners:
    def __init__(self, manifest: Manifest, root: Path) -> None:
        self._groups = {
            group.name: {**_fields(group.settings.get("meta")), **_fields(group.owner)}
            for group in (manifest.groups or {}).values()
        }
        self._code_owners = CodeOwners(root)

    def facts(self, resource: Resource, file: str, tested: Resource | None = None) -> dict[str, Any]:
        """A node's `owner` and `owner_handles`: its own, else those of the table that it tests, else its file's."""
        owner = self._declared(resource) or (tested and self._declared(tested)) or list(self._code_owners.of(file))
        return {"owner": _name(owner), "owner_handles": _handles(owner)}

    def _declared(self, resource: Resource) -> Any:
        """The most specific of: an exposure's owner, `meta.owner`, the group's owner, the group."""
        settings = resource.settings
        metas = (settings.get("meta"), resource.meta, resource.source_meta)
        for owner in (_fields(resource.owner), *(_fields(meta).get("owner") for meta in metas)):
            if _name(owner):
                return owner
        group = resource.group or settings.get("group")
        if not isinstance(group, str):
            return None
        owner = self._groups.get(group, {})
        return owner if _name(owner) else {**owner, "name": group}


def _fields(value: Any) -> dict[str, Any]:
    """In memory an owner is an object, which keeps the keys that dbt does not know apart."""
    fields = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    return {str(key).lower(): item for key, item in {**(fields.get("_extra") or {}), **fields}.items()}


def _name(owner: Any) -> str | None:
    if isinstance(owner, list):
        return ", ".join(filter(None, map(_name, owner))) or None
    if isinstance(owner, dict):
        fields = _fields(owner)
        return _name(fields.get("team") or fields.get("name") or fields.get("email"))
    return str(owner) if owner else None


def _handles(owner: Any) -> tuple[str, ...]:
    if isinstance(owner, list):
        return tuple(handle for each in owner for handle in _handles(each))
    given = " ".join(_name(_fields(owner).get(key)) or "" for key in _HANDLE_KEYS)
    return tuple(f"@{word.lstrip('@')}" for word in re.split(r"[,\s]+", given) if re.fullmatch(r"@?[\w./-]+", word))
