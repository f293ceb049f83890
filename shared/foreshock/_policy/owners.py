"""How to reach an owner."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from foreshock._config.owners import HANDLE, Contact
from foreshock._estate import Node


def owner_names(owner: str | None) -> list[str]:
    """A node may have several owners, as in "finance, growth"."""
    return [name for part in (owner or "").split(",") if (name := part.strip())]


def contact_of(who: Node | str | None, owners: Mapping[str, Contact], estate_nodes: Iterable[Node] = ()) -> Contact:
    """`owners` is the section of foreshock.yml. Reviewers that it names replace those that the project gives.

    An owner that is a handle, as those of CODEOWNERS are, is its own reviewer. Where `who` is a name, `estate_nodes`
    are searched for the handles that a dbt group gives it. Of several owners' channels, the first is taken.
    """
    owner = (who.owner if isinstance(who, Node) else who) or ""
    listed = {_key(name): contact for name, contact in owners.items()}
    names = [owner] if _key(owner) in listed else owner_names(owner)
    contacts = [listed.get(_key(name), Contact()) for name in names]
    reviewers = [handle for contact in contacts for handle in contact.reviewers]
    if unset := [name for name, contact in zip(names, contacts, strict=True) if not contact.reviewers]:
        nodes = [who] if isinstance(who, Node) else (n for n in estate_nodes if _is_owner(owner, n))
        carried = [handle for node in nodes for handle in node.owner_handles]
        reviewers += [*carried, *(name for name in unset if name.startswith("@") and re.match(HANDLE, name))]
    handles: dict[str, str] = {}
    for handle in reviewers:
        handles.setdefault(_key(handle), f"@{handle.lstrip('@')}")
    return Contact(
        reviewers=tuple(handles.values()),
        slack=next((contact.slack for contact in contacts if contact.slack), None),
        jira=next((contact.jira for contact in contacts if contact.jira), None),
    )


def reviewers_of(
    who: Node | str | None, owners: Mapping[str, Contact], estate_nodes: Iterable[Node] = ()
) -> tuple[str, ...]:
    """Handles on the code host: `@user`, `@org/team`."""
    return contact_of(who, owners, estate_nodes).reviewers


def _is_owner(name: str, node: Node) -> bool:
    return bool(node.owner_handles) and _key(name) in map(_key, (node.owner or "", *owner_names(node.owner)))


def _key(name: str) -> str:
    return name.strip().lstrip("@").casefold()
