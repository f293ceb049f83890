"""A small diagram of the ways from the changes to the breaks, and to the nearest of what else they affect."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise

from foreshock._report.contract_paths import MOST_FIELDS, ContractPaths
from foreshock._report.diagram import Arrow, Box, shortened
from foreshock._report.dot import render_dot
from foreshock._report.mermaid import render_mermaid
from foreshock._report.review import Review
from foreshock._words import counted, in_a_line
from foreshock.models import AffectedNode, Verdict

_MOST_ALONE = 60


def render_paths(review: Review, form: str, show_all: bool) -> str:
    """The diagram alone, as `mermaid` or `dot`."""
    boxes, arrows, left_out = affected_paths(review, None if show_all else _MOST_ALONE)
    if left_out:
        boxes.append(Box("\tleft out", f"Not drawn: {counted(left_out, 'more affected node')}", detail="see --all"))
    return (render_dot if form == "dot" else render_mermaid)(boxes, arrows) + "\n"


def affected_paths(review: Review, most_boxes: int | None) -> tuple[list[Box], list[Arrow], int]:
    """And how many affected nodes it leaves out. Tests are drawn only where they miss a field's enum value."""
    contracts = ContractPaths(review, len(review.fields) if most_boxes is None else min(MOST_FIELDS, most_boxes))
    tests = contracts.judging_values()
    nodes = {n.id: n for n in review.report.affected_nodes if n.type not in ("test", "unit_test") or n.id in tests}

    def rank(node: AffectedNode) -> tuple[object, ...]:
        # A service's team knows the dashboards, and hardly the models in between.
        is_end = bool(review.fields) and not contracts.is_table(node.id)
        return node.verdict is not Verdict.BREAKS, not is_end, node.depth, node.id

    drawn, arrows = _ways(sorted(nodes.values(), key=rank), most_boxes)
    changed: dict[str, list[str]] = {}
    for change in review.report.changes:
        changed.setdefault(change.id, []).append(f"{change.kind} {change.column or ''}".strip())
    boxes = [
        Box(
            node_id,
            shortened(review.name(node_id)),
            nodes[node_id].verdict if node_id in nodes else None,
            detail=shortened(in_a_line(changed.get(node_id, []), 1)),
            is_focus=node_id in changed,
        )
        for node_id in drawn
    ]
    if contracts.shown:
        boxes, arrows = contracts.before(boxes, arrows)
    return boxes, arrows, len(nodes.keys() - drawn.keys())


def _ways(nodes: Iterable[AffectedNode], most_boxes: int | None) -> tuple[dict[str, None], list[Arrow]]:
    drawn: dict[str, None] = {}
    arrows: list[Arrow] = []
    for node in nodes:
        path = [*node.via, node.id]
        if most_boxes is None or len(drawn.keys() | path) <= most_boxes:
            drawn |= dict.fromkeys(path)
            arrows += (Arrow(source, target) for source, target in pairwise(path))
    return drawn, arrows
