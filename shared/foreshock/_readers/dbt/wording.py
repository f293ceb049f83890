"""The parts of what the user wrote for a node, each without its layout. `Node.logic` is one digest of them all."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from foreshock._readers.dbt import jinja
from foreshock._readers.dbt.artifacts import Manifest, Resource
from foreshock._readers.dbt.config import hooks
from foreshock._readers.dbt.files import ProjectFiles
from foreshock._readers.dbt.logic import NOT_LOGIC
from foreshock._readers.dbt.macros import Macros
from foreshock._readers.enclosing import Enclosing

_SQL_WORD = Enclosing(
    r"""(?x)
      (?P<comment> --[^\n]* | /\*.*?\*/ )
    | (?P<text> '(?:[^'\\]|\\[^']|\\'(?![\s,)])|\\)*' | "[^"]*" | `[^`]*` | \$\$.*?\$\$ | (?<=[.:])(?<!::)\w+ )
    | \w+ | \S
    """,
    "/*",
)
_JINJA_WORD = re.compile(rf"{jinja.STRING.pattern}|\w+|\S", re.DOTALL)
_CONFIG = re.compile(r"config\s*\(")


class Wording(NamedTuple):
    code: str
    """Without its `config()`."""
    macros: str
    checksum: str | None
    """Of the whole file, which is all there is to know of a seed."""
    settings: dict[str, Any]


def wordings(manifest: Manifest, root: Path, node_ids: Iterable[str]) -> dict[str, Wording]:
    macros = Macros(manifest, ProjectFiles(root, manifest.metadata.project_name).project)

    def wording(resource: Resource) -> Wording:
        code = resource.raw_code or ""
        called = "\n".join(tag for tag in jinja.tags(code) if not _CONFIG.match(jinja.piece_of(tag).body))
        settings = {key: value for key, value in (resource.unrendered_config or {}).items() if key not in NOT_LOGIC}
        return Wording(
            _plain_python(code) if resource.language == "python" else _plain_template(code),
            macros.reach(called, resource.package_name).digest,
            resource.file_checksum,
            settings | {"hooks": [_plain_template(sql) for _, sql in hooks(resource.settings)]},
        )

    return {key: wording(manifest.nodes[key]) for key in node_ids if key in manifest.nodes}


def plain_sql(sql: str) -> str:
    """The same whatever the white space, comments and case of keywords. A word after `.` or `:` may be a JSON key."""
    words = (found["text"] or found[0].lower() for found in _SQL_WORD.finditer(sql) if not found["comment"])
    return " ".join(words).replace(" . ", ".")


def _plain_template(code: str) -> str:
    """Tags count even within an SQL comment, since Jinja runs them there."""
    tags = []

    def set_aside(found: re.Match[str]) -> str:
        body = jinja.piece_of(found[0]).body
        if found[0][1] == "#" or _CONFIG.match(body):
            return ""
        words = (f"'{word[1:-1]}'" if word[0] == '"' else word for word in _JINJA_WORD.findall(body))
        tags.append(" ".join(words))
        return f"{{{found[0][1]}}}"

    return "\n".join([plain_sql(jinja.TAG.sub(set_aside, code)), *tags])


def _plain_python(code: str) -> str:
    try:
        return ast.dump(ast.parse(code))
    except (SyntaxError, ValueError):
        return code
