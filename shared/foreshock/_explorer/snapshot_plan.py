"""The ready-made pieces of every refresh plan, which the page's `offline/plan.ts` picks from and joins."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping

import msgspec

from foreshock._estate import Estate
from foreshock._estate.graph import depth_first
from foreshock._estate.names import short_name
from foreshock._impact import World
from foreshock._refresh import words
from foreshock._refresh.commands import BUILD, build_order, commands_for, with_descendants
from foreshock._refresh.feeding import inputs_of
from foreshock._refresh.planning import ABSORBING, KEEPING
from foreshock._refresh.steps import role_of, step_of
from foreshock._sql.binding import EVERY, ROWS, Origin, origin, split_origin

Feeds = dict[str, list[tuple[int, str]]]
"""By a node's column: the inputs' numbers and columns that feed it."""


def plan_pieces(estate: Estate, node_ids: list[str]) -> dict[str, object]:
    ranks = {node_id: rank for rank, node_id in enumerate(build_order(estate, node_ids))}
    return {
        "ranks": [ranks[node_id] for node_id in node_ids],
        "steps": [_step(estate, node_id) for node_id in node_ids],
        "words": {**words.WORDS, "build": BUILD},
        "mostNamed": words.MOST_NAMED,
    }


def _step(estate: Estate, node_id: str) -> dict[str, object]:
    node, step = estate.nodes[node_id], step_of(estate, node_id)
    cases = {"refreshed": (True, True), "reached": (False, True), "passed": (False, False)}
    found = {
        **msgspec.to_builtins(step),
        "name": short_name(node_id),
        "selector": step.selector and shlex.quote(step.selector),
        "onward": node.tool == "dbt" and node.relation and shlex.quote(with_descendants(node)),
        "absorbing": node.on_schema_change in ABSORBING,
        "stored": bool(node.relation),
        "commands": {case: commands_for(estate, node_id, *flags) for case, flags in cases.items()},
        **words.about(node),
    }
    return {key: value for key, value in found.items() if value}


def feeds(world: World, columns: Mapping[str, Iterable[str]], numbers: Mapping[str, int]) -> dict[str, Feeds]:
    """Only what can lead up to a table that keeps its rows. A column that is left out is fed by all above it."""
    estate = world.estate
    below = set(estate.downstream(node.id for node in estate.nodes.values() if role_of(node) in KEEPING))
    found: dict[str, Feeds] = {}

    def inputs(column: Origin) -> list[Origin]:
        table, name = split_origin(column)
        if name in (EVERY, ROWS):
            return []
        kept = sorted({each for each in inputs_of(world, table, name) if split_origin(each)[0] in below})
        found.setdefault(table, {})[name] = [(numbers[node], each) for node, each in map(split_origin, kept)]
        return kept

    list(depth_first((origin(table, name.lower()) for table in sorted(below) for name in columns[table]), inputs))
    return found
