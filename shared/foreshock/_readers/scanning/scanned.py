"""What a scan found, and how that stands to what the same files have published before."""

from __future__ import annotations

from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from foreshock._estate import Node

STALE = "stale"
"""The attribute of a node whose file can no longer be read. It holds the cause."""
PRODUCER = "scan"
"""The attribute of a published node that says which scan it came from."""
_NOTES_SHOWN = 5


class Unreadable(msgspec.Struct, frozen=True):
    file: str
    cause: str
    is_kept: bool = msgspec.field(default=False, name="stale")
    """What it said before still counts."""

    @property
    def note(self) -> str:
        kept = ". What it said before still counts, and is stale." if self.is_kept else ""
        return f"{self.file} cannot be read: {self.cause.rstrip('.') if kept else self.cause}{kept}"


class Scanned(msgspec.Struct):
    nodes: list[Node] = []
    remarks: list[str] = []
    unreadable: list[Unreadable] = []
    missing: list[str] = []
    """Paths that do not exist, and globs that match nothing."""
    unknown: list[str] = []
    """Files of no known kind."""
    files_read: int = 0

    @property
    def consumers(self) -> list[Node]:
        """Without the nodes that only tell of a table."""
        return [node for node in self.nodes if node.type != "dataset"]

    @property
    def notes(self) -> list[str]:
        missing = (f"{path} is listed under `scan:` and does not exist, so it was not read." for path in self.missing)
        return [*missing, *(each.note for each in self.unreadable), *self.remarks]

    @property
    def brief_notes(self) -> list[str]:
        """For an answer about something else."""
        notes = self.notes
        if len(notes) <= _NOTES_SHOWN + 1:
            return notes
        return [*notes[:_NOTES_SHOWN], f"`foreshock scan` lists {len(notes) - _NOTES_SHOWN} more notes like these."]

    def with_earlier(self, published: Iterable[Node]) -> Scanned:
        """Adds what was published of files that cannot be read here, as in a checkout with no cache."""
        lost = {each.file: each.cause for each in self.unreadable if not each.is_kept}
        lost |= dict.fromkeys(self.missing, "it does not exist")
        if not lost:
            return self
        from foreshock._readers.scanning.walking import is_under

        kept = [(path, node) for node in published for path in lost if is_under(node.file, path)]
        nodes = {node.id: node for node in (*self.nodes, *(as_stale(node, lost[path]) for path, node in kept))}
        paths = {path for path, _ in kept}
        unreadable = [replace(each, is_kept=each.is_kept or each.file in paths) for each in self.unreadable]
        gone = [f"What {path} published before still counts, and is stale." for path in self.missing if path in paths]
        return replace(self, nodes=list(nodes.values()), unreadable=unreadable, remarks=[*gone, *self.remarks])


def as_stale(node: Node, cause: str) -> Node:
    return replace(node, attributes={**node.attributes, STALE: cause})


def stale_notes(published: Iterable[Node]) -> list[str]:
    causes = {node.file: node.attributes[STALE] for node in published if STALE in node.attributes}
    return Scanned(unreadable=[Unreadable(file, cause, True) for file, cause in sorted(causes.items())]).brief_notes


def producer_of(project: str) -> str:
    """Of the consumers under a dbt project's `scan:`."""
    return f"scan.project.{project}"
