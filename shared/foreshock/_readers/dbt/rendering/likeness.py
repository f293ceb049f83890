"""Whether we have rendered what dbt did. Only then is a rendering trusted."""

from __future__ import annotations

import re
from collections.abc import Iterator

from foreshock._estate.templates import Occasion, Rendering, Templates, Warehouse

CAST_TYPE = r"[a-z_][\w ]*(?:\([\d, ]*\))?(?:\[\])*"
_CAST_END = re.compile(rf"\bas\s+{CAST_TYPE}\s*\)")
_QUALIFIERS = re.compile(r"(?<![\w.-])[\w-]+\.[\w-]+\.(?=\w)")
_TOKEN = re.compile(r"\w+|\S")
_COMMANDS = ("run", "compile", "generate", "build")
_TARGETS = ("dev", "prod", "ci", "default", "production")


def is_alike(one: str, other: str, *, in_any_order: bool = False) -> bool:
    """Apart from white space, letter case, quotes, schemas, and the types in casts, which each adapter spells anew."""
    if one == other:
        return True
    ours, theirs = _tokens(one), _tokens(other)
    return sorted(ours) == sorted(theirs) if in_any_order else ours == theirs


def _tokens(sql: str) -> list[str]:
    bare = sql.lower().replace('"', "").replace("`", "")
    return _TOKEN.findall(_CAST_END.sub("as ?)", _QUALIFIERS.sub("", bare)))


def attempts(templates: Templates, node_id: str, warehouse: Warehouse) -> Iterator[tuple[Occasion, Rendering]]:
    """The node's SQL on each occasion that it can tell from another."""
    for incremental in (False, True):
        asked: set[str] = set()
        for target in _TARGETS:
            for command in _COMMANDS:
                occasion = Occasion(incremental, command, target)
                rendering = templates.render(node_id, warehouse, occasion)
                yield occasion, rendering
                asked |= rendering.asked
                if "command" not in rendering.asked:
                    break
            if "target" not in asked:
                break
        if "incremental" not in asked:
            break
