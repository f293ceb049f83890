"""What a scan found, for people and as JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from foreshock._estate import Node
from foreshock._readers.scanning.scanned import STALE, Scanned
from foreshock._report.style import printable, width
from foreshock._words import in_a_line, plural

_NODES_SHOWN, _NAMES_SHOWN, _WIDEST = 20, 3, 48


def scan_data(scanned: Scanned, published: Mapping[str, Any] | None) -> dict[str, Any]:
    jobs = {node.id for node in scanned.nodes}
    return {
        "consumers": [_fields(node, jobs) for node in scanned.consumers],
        "files_read": scanned.files_read,
        "unreadable": [{"file": each.file, "cause": each.cause, "stale": each.is_kept} for each in scanned.unreadable],
        "missing": scanned.missing,
        "unknown": scanned.unknown,
        "notes": scanned.remarks,
        "published": published,
    }


def scan_text(scanned: Scanned, published: Mapping[str, Any] | None, show_all: bool) -> str:
    lines = []
    jobs = {node.id for node in scanned.nodes}
    by_tool: dict[str, list[Node]] = {}
    for node in scanned.consumers:
        by_tool.setdefault(node.tool, []).append(node)
    for tool, nodes in sorted(by_tool.items()):
        shown = nodes if show_all or len(nodes) <= _NODES_SHOWN + 1 else nodes[:_NODES_SHOWN]
        lines += [f"{tool} ({len(nodes)})", *_rows(shown, jobs)]
        lines += [f"  and {len(nodes) - len(shown)} more: --all lists them", ""] if nodes[len(shown) :] else [""]
    lines += (f"warning: {each.note}" for each in scanned.unreadable)
    lines += ["help: mend or export each again, or leave it out with `exclude`"] if scanned.unreadable else []
    lines += (f"note: {remark}" for remark in scanned.remarks)
    lines += (f"of no known kind: {file}" for file in (scanned.unknown if show_all else ()))
    lines += [_summary(scanned), *(_sent(published) if published else ())]
    return "\n".join(map(printable, lines))


def _fields(node: Node, jobs: set[str]) -> dict[str, Any]:
    return {
        "id": node.id,
        "name": node.name,
        "tool": node.tool,
        "type": node.type,
        "file": node.file,
        "owner_team": node.owner,
        "reads": _tables(node, jobs),
        "writes": node.writes,
        "is_advisory": node.is_advisory,
        "unproven": node.doubt and node.doubt.reason,
        "stale": STALE in node.attributes,
    }


def _tables(node: Node, jobs: set[str]) -> list[str]:
    return [each for each in dict.fromkeys((*node.parents, *(use.table for use in node.uses))) if each not in jobs]


def _rows(nodes: Sequence[Node], jobs: set[str]) -> list[str]:
    names = [printable(node.name) for node in nodes]
    widest, widest_type = min(_WIDEST, max(map(width, names))), max(len(node.type) for node in nodes)
    files = [printable(node.file) if node.file != node.name else "" for node in nodes]
    widest_file = min(_WIDEST, max(map(width, files)))
    lines = []
    for node, name, file in zip(nodes, names, files, strict=True):
        marks = (node.owner, "warns only" * node.is_advisory, "stale" * (STALE in node.attributes))
        facts = (file + " " * (widest_file - width(file)), _some("reads", _tables(node, jobs)))
        aside = ", ".join(filter(None, marks))
        rest = "  ".join(filter(None, (*facts, _some("writes", node.writes), aside and f"({aside})")))
        lines.append(f"  {name}{' ' * (widest - width(name))}  {node.type:{widest_type}}  {rest}".rstrip())
        lines += [f"    unproven: {node.doubt.reason}"] if node.doubt else []
    return lines


def _some(verb: str, names: Sequence[str]) -> str:
    return f"{verb} {in_a_line(names, _NAMES_SHOWN)}" if names else ""


def _summary(scanned: Scanned) -> str:
    parts = [f"Found {_count(len(scanned.consumers), 'consumer')} in {_count(scanned.files_read, 'file')}."]
    if scanned.unreadable:
        parts.append(f"{_count(len(scanned.unreadable), 'file')} could not be read.")
    if scanned.unknown:
        kinds = Counter(f".{end.lower()}" for file in scanned.unknown if "/" not in (end := f"/{file}".split(".")[-1]))
        common = ", ".join(kind for kind, _ in kinds.most_common(4))
        parts.append(f"Passed over {_count(len(scanned.unknown), 'other file')}{common and f' ({common})'}.")
    return " ".join(parts)


def _sent(published: Mapping[str, Any]) -> list[str]:
    count = _count(published["consumers"], "consumer")
    lines = [f"Published {count} to {published['environment']}, as {published['producer']}."]
    lines += [f"{_some('Removed', published['removed'])}."] if published["removed"] else []
    lines += [f"Kept {_count(published['kept'], 'consumer')} from other paths."] if published["kept"] else []
    return lines


def _count(number: int, noun: str) -> str:
    return f"{number:,} {plural(number, noun)}"
