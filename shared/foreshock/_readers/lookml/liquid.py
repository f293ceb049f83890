"""The forms that SQL with Liquid in it can take. Each keeps its text on the lines where it was written."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

MOST_FORMS = 24
_TAG = re.compile(r"(\{%.*?%\}|\{\{.*?\}\})", re.DOTALL)
_COMMENT = re.compile(r"\{%-?\s*comment\s*-?%\}.*?\{%-?\s*endcomment\s*-?%\}", re.DOTALL)
_PARAMETER = re.compile(r"parameter\s+([\w.]+)|([\w.]+)\._parameter_value")
_FIXED = {
    **dict.fromkeys(("condition", "incrementcondition"), "uses("),
    **dict.fromkeys(("endcondition", "endincrementcondition"), ")"),
    **dict.fromkeys(("date_start", "date_end"), "null"),
    "_view._name": "${TABLE}",
}


def forms(text: str, parameter: Callable[[str], Sequence[str]]) -> list[str]:
    """Between them they hold every branch, up to one more than `MOST_FORMS`. Tags that we cannot fill in are left.

    `parameter` gives the SQL that one may stand for, or nothing if it may be any.

    >>> forms("{% if a %}x{% else %}y{% endif %} + 1", lambda name: ())
    ['x + 1', 'y + 1']
    """
    pieces = _TAG.split(_COMMENT.sub(lambda found: _lines(found[0]), text))
    # Each open `if` has its finished branches, and the forms of what came before it.
    opened: list[tuple[list[list[str]], list[str]]] = []
    current = [""]
    for index, piece in enumerate(pieces):
        tag = piece[2:-2].strip("- \t\n") if index % 2 else ""
        word = next(iter(tag.split()), "")
        if word in ("if", "unless", "case"):
            opened.append(([], current))
            current = [_lines(piece)]
        elif word in ("elsif", "else", "when") and opened:
            opened[-1][0].append(current)
            current = [_lines(piece)]
        elif word in ("endif", "endunless", "endcase") and opened:
            branches, before = opened.pop()
            current = _joined(_joined(before, _either([*branches, current])), [_lines(piece)])
        elif named := _PARAMETER.fullmatch(tag):
            values = parameter(named[1] or named[2]) or [f"{{{{ {named[1] or named[2]} }}}}"]
            current = _joined(current, [value + _lines(piece) for value in values])
        elif piece.startswith("{{") and (known := _assigned(tag, text)):
            current = _joined(current, [value + _lines(piece) for value in known])
        else:
            current = _joined(current, [_FIXED[word] + _lines(piece) if word in _FIXED else piece])
    for branches, before in reversed(opened):
        current = _joined(before, _either([*branches, current]))
    return list(dict.fromkeys(current))


def _assigned(name: str, text: str) -> list[str]:
    """What `{{ name }}` can be, if it is only ever given constants."""
    if name.endswith(("._in_query", "._is_selected", "._is_filtered")):
        return ["true"]
    given = re.findall(rf"\{{%-?\s*(?:assign|capture|for)\s+{re.escape(name)}\b(.*?)-?%\}}", text, re.DOTALL)
    constants = [re.fullmatch(r"""'([^'\n]*)'|"([^"\n]*)"|(-?[\d.]+)""", each.strip("= \t\n")) for each in given]
    return [each[each.lastindex or 0] for each in constants if each] if all(constants) else []


def _either(branches: list[list[str]]) -> list[str]:
    blanks = [_lines(branch[0]) for branch in branches]
    found = [
        "".join((*blanks[:index], form, *blanks[index + 1 :]))
        for index, branch in enumerate(branches)
        for form in branch
        if form.strip()
    ]
    return found or ["".join(blanks)]


def _joined(first: list[str], second: list[str]) -> list[str]:
    """Branches pair up in order, since two `if`s on one condition must agree."""
    count = min(max(len(first), len(second)), MOST_FORMS + 1)
    return [first[min(n, len(first) - 1)] + second[min(n, len(second) - 1)] for n in range(count)]


def _lines(text: str) -> str:
    return "\n" * text.count("\n")
