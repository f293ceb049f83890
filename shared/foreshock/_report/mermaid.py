"""A diagram as Mermaid text."""

from __future__ import annotations

import re
from collections.abc import Iterable

from foreshock._report.diagram import COLOURS, INK, Arrow, Box, Diagram
from foreshock._report.style import printable

__all__ = ["MOST_ARROWS", "MOST_CHARACTERS", "Arrow", "Box", "render_mermaid"]

MOST_ARROWS, MOST_CHARACTERS = 500, 50_000
"""With its default settings, Mermaid draws nothing larger."""

_SYNTAX = re.compile(
    r"""
      [^\w .,()-]                                       # Mermaid, HTML or Markdown may give any other sign a meaning
    | (?<!\w)_+ | _+(?!\w)                              # emphasis
    | ^[ -] | [.)](?=\ |$)(?<=\d.) | (?<=www)\.         # code blocks, lists and links
    | (?<=direction)\                                   # a statement, even within quotes
    | \ufb02                                            # Mermaid's own mark for an entity
    """,
    re.VERBOSE | re.IGNORECASE,
)


def render_mermaid(boxes: Iterable[Box], arrows: Iterable[Arrow]) -> str:
    """Without a fence or a final newline. An arrow to a box that is not given is left out."""
    diagram = Diagram(boxes, arrows)
    lines = []
    for number, (group, names) in enumerate(diagram.groups.items()):
        drawn = [f"{name}[{_quoted(*diagram.boxes[name].lines)}]" for name in names]
        lines += [f"subgraph g{number}[{_quoted(group)}]", *(f"  {each}" for each in drawn), "end"] if group else drawn
    for arrow in diagram.arrows:
        label = f"|{_quoted(arrow.label)}|" if arrow.label else ""
        lines.append(f"{arrow.source} {'-.->' if arrow.dashed else '-->'}{label} {arrow.target}")
    # Left to itself, Mermaid may give a frame the colour of a verdict.
    lines += (f"style g{number} fill:none,stroke:#9ca3af" for number, group in enumerate(diagram.groups) if group)
    for look, (fill, border) in COLOURS.items():
        if names := [name for name, box in diagram.boxes.items() if box.look == look]:
            lines += [f"classDef {look} fill:{fill},stroke:{border},color:{INK}", f"class {','.join(names)} {look}"]
    return "\n  ".join(["flowchart LR", *lines])


def _quoted(*lines: str) -> str:
    escaped = (_SYNTAX.sub(lambda found: "".join(f"#{ord(c)};" for c in found[0]), printable(each)) for each in lines)
    return f'"{"<br>".join(escaped) or "#32;"}"'
