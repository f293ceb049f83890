"""What a plan says of one node, whatever the question. The offline page carries these, and so holds no rule."""

from __future__ import annotations

from typing import Literal

import msgspec

from foreshock._estate import Estate, Node
from foreshock._estate.names import short_name
from foreshock._refresh.ddl import drop_table, refusing_views
from foreshock._words import joined

Role = Literal[
    "drop", "history", "snapshot", "rebuilds", "managed", "custom", "inlined", "seed", "source", "test", "exposure",
    "job", "other",
]  # fmt: skip
"""`drop`: an incremental model. `history`: one that refuses a full refresh. `managed`: the warehouse keeps it fresh."""

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("view", "table", "external", ""), "rebuilds"),
    **dict.fromkeys(("materialized_view", "dynamic_table"), "managed"),
    "ephemeral": "inlined",
}
_TYPES: dict[str, Role] = {
    "snapshot": "snapshot", "seed": "seed", "source": "source", "test": "test", "unit_test": "test",
    "exposure": "exposure",
}  # fmt: skip
_WHY_KEPT = {"snapshot": "is a snapshot", "history": "has `full_refresh: false`"}
_LOSES_HISTORY = "optional, and not in the commands: it loses any history that its inputs no longer hold"
_IN_BATCHES = "it is a microbatch model: a full refresh runs every batch since `begin`, and keeps nothing older"


class Step(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    role: Role
    selector: str = ""
    """Not yet quoted for a shell."""
    ddl: str = ""
    drop_warnings: list[str] = []
    """For its entry in the drop list."""
    upstream_warnings: list[str] = []
    """When it lies above the change: for its entry, or for the plan as a whole if it gets none."""
    warning: str = ""
    """For the plan as a whole, when the change reaches it."""


def role_of(node: Node) -> Role:
    if node.tool != "dbt":
        return "job" if node.is_job and node.writes else "other"
    if node.type != "model":
        return _TYPES.get(node.type, "other")
    if node.materialization != "incremental":
        return _ROLES.get(node.materialization, "custom")
    refresh = node.building.full_refresh
    return "drop" if refresh is None else "rebuilds" if refresh else "history"


def selector_of(node: Node) -> str:
    return node.building.selector or node.name


def step_of(estate: Estate, node_id: str) -> Step:
    node = estate.nodes[node_id]
    role = role_of(node)
    if role in _WHY_KEPT:
        kept = f"{short_name(node_id)} {_WHY_KEPT[role]}: its history cannot be rebuilt, so never drop it."
        below = f"{kept} Its old rows stay as they are, there and in what reads it."
        return Step(role=role, selector=selector_of(node), warning=below, upstream_warnings=[f"Upstream, {kept}"])
    if role != "drop":
        selector = selector_of(node) if node.tool == "dbt" else ""
        return Step(role=role, selector=selector, warning=_unknown_kind(node) if role == "custom" else "")
    warnings = [_IN_BATCHES] if node.building.in_batches else []
    if views := refusing_views(estate, node):
        names = joined(map(short_name, views))
        subject = f"view {names} depends" if len(views) == 1 else f"views {names} depend"
        warnings.append(f"the {subject} on it, so the warehouse would refuse this DROP: use `--full-refresh`")
    return Step(
        role=role,
        selector=selector_of(node),
        ddl=drop_table(node),
        drop_warnings=warnings,
        upstream_warnings=[_LOSES_HISTORY, *warnings],
    )


def _unknown_kind(node: Node) -> str:
    return (
        f"{short_name(node.id)} has the materialization `{node.materialization}`, which the commands run as usual. "
        "If that keeps rows between runs, give it a full refresh too."
    )
