"""The dbt commands that rebuild a set of nodes, each after its inputs."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Iterable, Sequence

from foreshock._estate import Estate, Node
from foreshock._estate.graph import depth_first
from foreshock._refresh.steps import role_of, selector_of

_FULL, _RUN = "dbt run --select {} --full-refresh", "dbt run --select {}"
_SEED, _SNAPSHOT = "dbt seed --select {} --full-refresh", "dbt snapshot --select {}"
BUILD = "dbt build --select {}"
_OUTSIDE = "outside"


def build_order(estate: Estate, node_ids: Collection[str]) -> list[str]:
    """By the longest way from a source, then by id, so that all plans agree on the order."""
    levels: dict[str, int] = {}
    inputs = {node_id: estate.parents(node_id) for node_id in estate.upstream(node_ids)}
    if _has_cycle(inputs):
        # dbt allows none, so a job reads what comes of its own writing. It does not wait for that.
        for job in (each for each in inputs if estate.nodes[each].is_job):
            below = set(estate.downstream([job]))
            inputs[job] = [parent for parent in inputs[job] if parent not in below]
    for node_id in depth_first(node_ids, inputs.__getitem__):
        levels[node_id] = 1 + max((levels.get(parent, 0) for parent in inputs[node_id]), default=0)
    return sorted(node_ids, key=lambda node_id: (levels[node_id], node_id))


def _has_cycle(inputs: dict[str, list[str]]) -> bool:
    """`inputs` is in build order, as far as there is one."""
    places = {node_id: place for place, node_id in enumerate(inputs)}
    return any(places[parent] > places[node_id] for node_id, parents in inputs.items() for parent in parents)


def between(estate: Estate, targets: Iterable[str], ends: Collection[str]) -> list[str]:
    """The nodes on any way from a target to one of `ends`, both included, in build order."""
    above = set(estate.upstream(ends))

    def onward(node_id: str) -> list[str]:
        return [child for child in estate.children(node_id) if child in above]

    return build_order(estate, list(depth_first(above.intersection(targets), onward)))


def refresh_commands(
    estate: Estate, way: Sequence[str], refreshed: Collection[str], reached: Collection[str]
) -> list[str]:
    """One command as a rule. A node on the way that must keep its rows, or is no model, splits it in two."""
    stages: list[tuple[str, list[str]]] = []
    stage_of: dict[str, int] = {}
    for node_id in way:
        earliest = max((stage_of.get(parent, 0) for parent in estate.parents(node_id)), default=0)
        stage_of[node_id] = earliest
        if commands := commands_for(estate, node_id, node_id in refreshed, node_id in reached):
            fitting = (index for index in range(earliest, len(stages)) if stages[index][0] in commands)
            stage = stage_of[node_id] = next(fitting, len(stages))
            if stage == len(stages):
                stages.append((commands[0], []))
            stages[stage][1].append(selector_of(estate.nodes[node_id]))
    return [command.format(shlex.join(selectors)) for command, selectors in stages if command != _OUTSIDE]


def commands_for(estate: Estate, node_id: str, is_refreshed: bool, is_reached: bool) -> tuple[str, ...]:
    """Any of these will do. None does for a table that keeps its rows, and that the change passes by."""
    role = role_of(estate.nodes[node_id])
    if role == "seed":
        return (_SEED,)
    if is_refreshed:
        return (_FULL,)
    if role in ("rebuilds", "managed"):
        return (_FULL, _RUN)
    if not is_reached:
        return ()
    if role in ("drop", "history", "custom"):
        return (_RUN,)
    return {"snapshot": (_SNAPSHOT,), "job": (_OUTSIDE,)}.get(role, ())


def build_command(estate: Estate, starts: Collection[str]) -> list[str]:
    """Builds and tests these nodes and all below them."""

    def known_to_dbt(node_id: str) -> list[str]:
        return [child for child in estate.children(node_id) if estate.nodes[child].type in ("model", "snapshot")]

    below = (child for start in starts for child in known_to_dbt(start)) if len(starts) > 1 else ()
    covered = set(depth_first(below, known_to_dbt))
    roots = (estate.nodes[each] for each in build_order(estate, starts) if each not in covered)
    selectors = list(map(with_descendants, roots))
    return [BUILD.format(shlex.join(selectors))] if selectors else []


def with_descendants(node: Node) -> str:
    return "+,".join(selector_of(node).split(",")) + "+"
