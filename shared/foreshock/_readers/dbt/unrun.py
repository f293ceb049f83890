"""Jinja branches that did not run when the project was compiled, and that another setting would run.

The names in such a branch become a mention: a doubt if the target or the environment chooses, since production may
take the branch, and a note if a var does. The compiled SQL tells which branches ran. Where it cannot, as for a branch
that only sets a variable, only names that it does not hold count.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from foreshock._estate import Doubt, Mention, Node
from foreshock._readers.dbt import jinja
from foreshock._readers.dbt.artifacts import Manifest
from foreshock._readers.dbt.choices import Choices, Context, Found, Skipped
from foreshock._readers.dbt.conditions import Need
from foreshock._readers.dbt.config import Reads
from foreshock._readers.dbt.files import ProjectFiles, with_lf
from foreshock._readers.dbt.macros import Macros, Reach
from foreshock._readers.dbt.template import Scope

_MAY_CHOOSE = re.compile(
    # Most conditions ask for no more than the warehouse's type or the end of a loop, and most loops are over a list.
    r"\b(?:el)?if\b"
    r"(?!\s+(?:target\.type[\s!=]+(?:not )?(?:in)?[\s(\[]*(?:['\"]\w+['\"][\s,)\]]*)+|not loop\.last\s*)-?%)"
    r"|\bfor\s[\w\s,]+?\sin\s+[^\s\[]|\[\s*(?:target|env_var|var)\b"
)
_IF, _PICKS = re.compile(r"if\b"), re.compile(r"\[\s*(?:target|env_var|var)\b")  # Apart, each is found faster.
_ONLY_IN_A_RUN = ("`flags.WHICH", "`run_query")
"""What `dbt compile` lacks, and each `dbt run` has."""
_REMEDIES = {
    Need.DEPLOYMENT: "check that branch by hand, since production may take it",
    Need.VAR: "check that branch, or compile with the `--vars` that take it",
}


def read_unrun(scope: Scope, code: str, sql: str, reach: Reach, reads: Reads) -> None:
    """Adds a mention of the names in each such branch of `code`, which compiled to `sql`."""
    if found := _names(scope, code, [sql], reach):
        file = scope.files.path(scope.resource.package_name, scope.resource.original_file_path)
        source = "" if file.endswith((".yml", ".yaml")) else scope.files.text_holding(file, code)
        reads.mentions += _mentions(found, source.find(code))


class UnrunBranches:
    """The same for nodes that are read first and compiled later, as in dbt's hook."""

    def __init__(self, manifest: Manifest, root: Path, cli_vars: Mapping[str, Any] | None = None) -> None:
        self._manifest = manifest
        self._files = ProjectFiles(root, manifest.metadata.project_name, cli_vars)
        self._macros = Macros(manifest, self._files.project)
        self._known: dict[tuple[str, ...], tuple[Mention, ...]] = {}

    def mentions(self, node: Node) -> tuple[Mention, ...]:
        """Of the branches that ran in none of the node's forms."""
        resource = self._manifest.nodes.get(node.id)
        sqls = [query.sql for query in node.queries if query.role != "hook"]
        if not (resource and sqls) or resource.test_metadata or resource.language == "python":
            return ()
        if (key := (node.id, *sqls)) not in self._known:
            scope, code = Scope(node.id, resource, {}, self._macros, self._files), with_lf(resource.raw_code or "")
            found = _names(scope, code, sqls, scope.reach("\n".join(jinja.tags(code))))
            self._known[key] = tuple(_mentions(found, node.source_code.find(code)))
        return self._known[key]


def _names(scope: Scope, code: str, sqls: Sequence[str], reach: Reach) -> list[Found]:
    context = Context(scope, sqls, reach)
    if not (context.choosing_macros or _may_choose(context, code)):
        return []
    try:
        return list(Choices(context, code).names())
    except RecursionError:  # nested more deeply than Jinja itself can follow
        return []


def _may_choose(context: Context, code: str) -> bool:
    """Quick, and false for most templates."""
    if not ("{%" in code or _chooses_inline(code)):
        return False
    has_blocks = "endset" in code
    tags = (tag for tag in jinja.tags(code) if tag[1] == "%" or has_blocks or _chooses_inline(tag))
    logic = "".join(tag for tag in tags if not ("config" in tag and jinja.is_config(jinja.piece_of(tag).body)))
    return bool(_MAY_CHOOSE.search(logic)) and context.may_vary(logic)


def _chooses_inline(text: str) -> bool:
    return bool(_IF.search(text) or _PICKS.search(text))


def _mentions(found: Iterable[Found], offset: int) -> Iterable[Mention]:
    places: dict[Skipped, dict[str, int]] = {}
    for skipped, name, at in found:
        places.setdefault(skipped._replace(is_certain=True), {}).setdefault(name, at + offset)
    for skipped, names in places.items():
        settings = sorted(f"`{name}`" for need, name in skipped.causes if need is skipped.need)
        reason = f"that branch of its Jinja did not run here, but depends on {' and '.join(settings[:3])}"
        offsets = tuple(names.values()) if offset >= 0 else ()
        doubt = Doubt(reason, _REMEDIES[skipped.need])
        is_deployed = bool(settings) and all(setting.startswith(_ONLY_IN_A_RUN) for setting in settings)
        yield Mention(tuple(names), doubt, skipped.need is Need.VAR, offsets, is_deployed)
