"""What we keep of a syntax tree besides its names: where it stands, and a checksum of the rest."""

from __future__ import annotations

from zlib import crc32

from sqlglot import exp

from foreshock._sql import ir


class UnsupportedError(Exception):
    """SQL that parses, but whose effect on columns we do not model."""

    def __init__(self, what: str, at: int) -> None:
        super().__init__(f"uses {what}, which Foreshock cannot follow")
        self.at = at


def everything_from(*sources: ir.Source) -> ir.Select:
    return ir.Select((ir.Item(ir.Star(sources[0].at)),), sources)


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


def lambda_input(name: exp.Expr) -> exp.Expr | None:
    """The array whose elements a lambda's parameter stands for: `lines` for `x` in `filter(lines, x -> x.qty > 0)`."""
    function = name.find_ancestor(exp.Lambda)
    while function and all(parameter.name != name.name for parameter in function.expressions):
        function = function.find_ancestor(exp.Lambda)
    if not function or not function.parent or function.expressions[0].name != name.name:
        return None
    others = [argument for argument in function.parent.iter_expressions() if argument is not function]
    return others[0] if len(others) == 1 else None
