"""An outline of the graph as boxes and arrows."""

from __future__ import annotations

from typing import TYPE_CHECKING

from foreshock._report.diagram import Arrow, Box
from foreshock.models import Verdict

if TYPE_CHECKING:
    from foreshock._walk.edges import ColumnRef
    from foreshock._walk.outline import Outline

_LABELS = {"rows": "decides rows", "named": "only named"}


def drawing(outline: Outline) -> tuple[list[Box], list[Arrow]]:
    """Columns stand in a frame for their table."""
    focus, nodes = outline.focus, {node.id: node for node in outline.nodes}
    doubted = {each.node for each in outline.unproven}
    of_columns = bool(focus and focus.column)
    arrows = [
        Arrow(
            _id(link.source),
            _id(link.target),
            _LABELS.get(link.role or "", ""),
            link.indirect or (of_columns and link.role != "value"),
        )
        for link in outline.edges
    ]
    if not focus or not of_columns:
        start = focus and focus.node
        return [Box(key, node.name, detail=node.kind, is_focus=key == start) for key, node in nodes.items()], arrows

    def box(ref: ColumnRef) -> Box:
        node, verdict = nodes[ref.node], Verdict.UNPROVEN if ref.node in doubted else None
        label = ref.column or ("(any column)" if verdict else "(rows)")
        return Box(_id(ref), label, verdict, f"{node.name} [{node.kind}]", is_focus=ref == focus)

    return [box(focus), *(box(ref) for link in outline.edges for ref in (link.source, link.target))], arrows


def _id(ref: ColumnRef) -> str:
    return f"{ref.node}\t{ref.column.lower()}" if ref.column else ref.node
