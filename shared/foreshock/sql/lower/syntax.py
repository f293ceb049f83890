"""What we keep of a syntax tree besides its names: where it stands, and a checksum of the rest."""

from __future__ import annotations

from zlib import crc32

from sqlglot import exp


def checksum(*words: object) -> int:
    return crc32("\0".join(map(str, words)).encode(errors="replace"))


def offset(node: exp.Expr) -> int:
    """Where the first token of `node` that knows its place begins, or 0."""
    return next((int(part.meta["start"]) for part in node.walk(bfs=False) if "start" in part.meta), 0)


def describe(node: exp.Expr, form: list[str], below: list[exp.Expr]) -> None:
    """Adds the node's own words to `form`, and its children to `below`."""
    form.append(node.key)
    for name, value in node.args.items():
        if value is None or value is False:
            continue
        if isinstance(value, exp.Expr):
            below.append(value)
            form.append(name)
        elif type(value) is list:
            below += [child for child in value if isinstance(child, exp.Expr)]
            form.append(str(len(value)))
        else:
            form.append(name if value is True else str(value))
