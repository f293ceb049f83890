"""Python text to the few kinds of statement that are followed."""

from __future__ import annotations

import ast
import warnings
from typing import Any

_MOST_REPAIRS = 20


def parsed(lines: list[str], first: int) -> tuple[list[ast.stmt], list[int]]:
    """The statements of lines that start at this line number, and the indexes of the lines that had to be left out."""
    lines, skipped = list(lines), list[int]()
    indent = next((line for line in lines if line.strip() and not line.lstrip().startswith("#")), "")[:1].isspace()
    for _ in range(_MOST_REPAIRS):
        try:
            tree = _parse("\n".join(["if 1:", *lines] if indent else lines))
            return _Plain().visit(ast.increment_lineno(tree, first - 1 - indent)).body, skipped
        except SyntaxError as error:
            index = (error.lineno or 0) - 1 - indent
            if not 0 <= index < len(lines) or index in skipped:
                break
            skipped.append(index)
            line = lines[index]
            lines[index] = line[: len(line) - len(line.lstrip())] + ("if _:" if line.rstrip()[-1:] == ":" else "0")
        except (ValueError, RecursionError, MemoryError):
            break
    return [], list(range(len(lines)))


def is_python(code: str) -> bool:
    try:
        return bool(_parse(code))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False


def _parse(code: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(code)


class _Plain(ast.NodeTransformer):
    """Whether code waits makes no difference to what it reads."""

    def visit(self, node: ast.AST) -> Any:
        node = self.generic_visit(node)
        name = type(node).__name__
        if isinstance(node, ast.Await):
            return node.value
        if name.startswith("Async") or name == "TryStar":
            plain = getattr(ast, name.removeprefix("Async").removesuffix("Star"))
            return ast.copy_location(plain(**dict(ast.iter_fields(node))), node)
        if isinstance(node, ast.Match):
            rest: list[ast.stmt] = []
            for case in reversed(node.cases):
                test = ast.copy_location(ast.Name("_case", ast.Load()), node)
                rest = [ast.copy_location(ast.If(test, case.body, rest), node)]
            return [ast.copy_location(ast.Expr(node.subject), node), *rest]
        return ast.copy_location(ast.Pass(), node) if name == "TypeAlias" else node
