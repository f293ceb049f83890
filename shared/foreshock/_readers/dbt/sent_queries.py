"""Queries that a template sends while it is compiled. A manifest holds neither them nor their results."""

from __future__ import annotations

import re

from msgspec.structs import replace

from foreshock._estate import Doubt, Mention
from foreshock._readers.dbt import jinja
from foreshock._readers.dbt.template import Scope

_QUERIED = Doubt("its Jinja queries the warehouse as it compiles", "check that query")
_ASSIGNED = re.compile(r"set\s+([\w\s,]+)|for\s+([\w\s,]+?)\s+in\b|(?:do\s+)?(\w+)\.(?:append|extend|update)\b")
_Unit = list[jinja.Piece]
"""One tag, or a whole `set` or `call` block."""


def sent_queries(scope: Scope, code: str) -> Mention:
    """The names that the queries could hold. New values can reshape the model only if it asks for a list of them."""
    units = _units(code)
    sending = [unit for unit in units if scope.reach(_code(unit)).queries]
    pieces = [piece for unit in _with_their_variables(sending, units) for piece in unit]
    is_deployed = not scope.reach("\n".join(jinja.tags(code))).lists_values
    return replace(scope.mention(pieces, _QUERIED), is_deployed=is_deployed)


def _units(code: str) -> list[_Unit]:
    units: list[_Unit] = []
    open_blocks = 0
    for piece in jinja.pieces(code):
        if open_blocks:
            units[-1].append(piece)
        elif piece.kind != "text":
            units.append([piece])
        if piece.kind in ("set", "call", "endset", "endcall"):
            open_blocks = max(0, open_blocks + piece.nesting)
    return units


def _with_their_variables(chosen: list[_Unit], units: list[_Unit]) -> list[_Unit]:
    setters: dict[str, list[_Unit]] = {}
    for unit in units:
        if assigned := _ASSIGNED.match(unit[0].body):
            for name in jinja.words("".join(filter(None, assigned.groups()))):
                setters.setdefault(name, []).append(unit)
    found = list(chosen)
    for unit in found:  # grows
        for name in sorted(jinja.words(_code(unit))):
            found += setters.pop(name, ())
    return found


def _code(unit: _Unit) -> str:
    return "\n".join(body for kind, body in unit if kind != "text")
