"""Edits to a dbt model's enforced contract. Its SQL may keep to the new one, but readers were promised the old."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from foreshock._estate import Estate, Node
from foreshock._estate.names import with_version
from foreshock._impact.locate import Locator, Remark
from foreshock._impact.promises import redeclared
from foreshock._impact.tables import by_name
from foreshock._policy.objection import Objection
from foreshock._sql import types
from foreshock._sql.dialects import rules_for

_NEW_VERSION = "publish this as a new version of the model, with a `deprecation_date` on the old one"


class _Breach(NamedTuple):
    rule: str
    message: str
    advice: str | None
    column: str = ""
    fails: bool = True


def contract_breaches(earlier: Iterable[Node], estate: Estate) -> list[Objection]:
    """The removal of what was marked deprecated is left to the rules of its window."""
    locator, found = Locator(estate.root), []
    for old in (node for node in earlier if node.contract and node.tool == "dbt"):
        new = estate.nodes.get(old.id)
        node = new or old
        in_yaml = replace(node, file=node.config_file or node.file, anchor=(node.name,), source_code="", first_line=1)
        for breach in _edits(old, new) if new else _deletion(old):
            [evidence] = locator.evidence([Remark(in_yaml, breach.message, breach.advice, breach.column)])
            found.append(
                Objection(
                    rule=breach.rule,
                    id=node.id,
                    name=with_version(node.id, node.name),
                    owner_team=node.owner,
                    evidence=evidence,
                    fails=breach.fails,
                )
            )
    return found


def _deletion(old: Node) -> Iterator[_Breach]:
    if "" not in _marked(old):
        advice = "put it back with a `deprecation_date`, and remove it after that day"
        yield _Breach("contracted-model-removed", "it has an enforced contract, and is deleted or disabled", advice)


def _edits(old: Node, new: Node) -> Iterator[_Breach]:
    if not new.contract:
        yield _Breach("contract-not-enforced", "its contract would no longer be enforced", _NEW_VERSION)
        return
    for name in sorted(by_name(old.declared_columns).keys() - by_name(new.declared_columns).keys() - _marked(old)):
        advice = f"mark `{name}` as deprecated first, or {_NEW_VERSION}"
        yield _Breach("contract-column-removed", f"its contract would no longer promise `{name}`", advice, name)
    for name, (was, now) in redeclared(old, new).items():
        change = f"`{name}` from `{was}` to `{now}`"
        if types.widens(was, now, rules_for(new.dialect).parser):
            yield _Breach("contract-type-widened", f"its contract widens {change}", None, name, fails=False)
        elif types.family(was) == types.family(now) != "" and types.widens(now, was, rules_for(new.dialect).parser):
            yield _Breach("contract-type-narrowed", f"its contract narrows {change}", _NEW_VERSION, name)
        else:
            yield _Breach("contract-type-changed", f"its contract changes {change}", _NEW_VERSION, name)


def _marked(node: Node) -> set[str]:
    return {each.column.lower() for each in node.deprecations}
