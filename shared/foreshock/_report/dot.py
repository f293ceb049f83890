"""A diagram in Graphviz's language."""

from __future__ import annotations

from collections.abc import Iterable

from foreshock._report.diagram import COLOURS, Arrow, Box, Diagram
from foreshock._report.style import printable

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_SETTINGS = (
    'graph [rankdir=LR, fontname=Helvetica, fontsize=11, style=rounded, color="#9ca3af"]',
    'node [shape=box, style="rounded,filled", fillcolor="#f9fafb", color="#6b7280", fontname=Helvetica, fontsize=11]',
    'edge [color="#6b7280", fontname=Helvetica, fontsize=9]',
)


def render_dot(boxes: Iterable[Box], arrows: Iterable[Arrow]) -> str:
    """Without a final newline. An arrow to a box that is not given is left out."""
    diagram = Diagram(boxes, arrows)
    lines = list(_SETTINGS)
    for number, (group, names) in enumerate(diagram.groups.items()):
        drawn = [_box(name, diagram.boxes[name]) for name in names]
        inner = (f"  {each}" for each in (f"label={_quoted(group)}", *drawn))
        lines += [f"subgraph cluster_{number} {{", *inner, "}"] if group else drawn
    lines += map(_arrow, diagram.arrows)
    return "\n  ".join(["digraph lineage {", *lines]) + "\n}"


def _box(name: str, box: Box) -> str:
    colours = ', fillcolor="{}", color="{}"'.format(*COLOURS[box.look]) if box.look else ""
    return f"{name} [label={_quoted(*box.lines)}{colours}]"


def _arrow(arrow: Arrow) -> str:
    looks = ", ".join(filter(None, (arrow.label and f"label={_quoted(arrow.label)}", "style=dashed" * arrow.dashed)))
    return f"{arrow.source} -> {arrow.target}" + (f" [{looks}]" if looks else "")


def _quoted(*lines: str) -> str:
    return '"' + "\\n".join(printable(each).translate(_ESCAPES) for each in lines) + '"'
