"""Follows the content of a column from node to node. Only contracts ask, so its SQL is lowered only then."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from foreshock._estate import Node, Query
from foreshock._impact.locate import Remark
from foreshock._impact.results import NO_RESULT
from foreshock._impact.world import World
from foreshock._sql.bind.following import FollowingBinder
from foreshock._sql.binding import EVERY, ROWS, Binding, Origin, Table, origin, split_origin
from foreshock._sql.dialects import with_senses
from foreshock._sql.traces import Trace

Followed = Mapping[Origin, Iterable[Trace]]


class _SensedWorld(World):
    def __init__(self, world: World, binder: FollowingBinder) -> None:
        super().__init__(world.estate, world.scopes, live=world.live)
        self.binder, self._world = binder, world

    def table(self, node_id: str) -> Table:
        return self._world.table(node_id)

    def binding(self, node_id: str) -> Binding:
        return self.bind(self._world.node(node_id))

    def bind(self, node: Node) -> Binding:
        return super().bind(replace(node, dialect=with_senses(node.dialect)))


class Passage:
    """What one node does with the followed columns."""

    def __init__(self, world: World, node: Node, followed: Followed, field: Sequence[str] | None = None) -> None:
        self.node = node
        self.binder = FollowingBinder(_with_other_names(world, followed), field)
        self.binding = _SensedWorld(world, self.binder).bind(node)
        self.result = self.binding.result or NO_RESULT
        scripts = (world.scopes.get(query.sql, with_senses(node.dialect)) for query in node.queries)
        self._queries = {id(script): number for number, script in enumerate(scripts)}

    def traces(self) -> Iterator[tuple[str, Trace]]:
        """Each with the output that it goes into, or ROWS."""
        for output in self.result.outputs:
            yield from ((output.name, trace) for trace in self.binder.traces(output.origins))
        tests_presence = bool(self.node.uses) and all(use.clause == "not_null test" for use in self.node.uses)
        for trace in self.binder.traces(self.result.rows | self.result.feeds_unknown):
            if trace.state == "intact":
                trace = trace._replace(state="shallow" if tests_presence else "used")
            yield ROWS, trace

    def passed(self, columns: Iterable[Origin]) -> Iterator[tuple[str, Origin]]:
        """Those that come through a star over unknown columns, each with its name."""
        named = {output.name.lower() for output in self.result.outputs} | self.result.absent
        for column in columns:
            table, name = split_origin(column)
            if table in self.result.passes and name not in named:
                yield name, column

    def query_of(self, trace: Trace) -> int | None:
        """The query in which the trace has its place, if that is in this node."""
        return self._queries.get(trace.script)

    def remark(self, trace: Trace, message: str, advice: str | None = None, name: str = "") -> Remark:
        return Remark(self.node, message, advice, name, self.query_of(trace), trace.at)


def _with_other_names(world: World, followed: Followed) -> dict[Origin, list[Trace]]:
    """A column is also read through its struct's fields, and as one of all the columns of its table."""
    found: dict[Origin, list[Trace]] = {}
    for column, traces in followed.items():
        table, name = split_origin(column)
        found.setdefault(column, []).extend(traces)
        found.setdefault(origin(table, EVERY), []).extend(trace._replace(state="used") for trace in traces)
        for field in (each.name for each in world.table(table).columns if each.name.lower().startswith(f"{name}.")):
            keys = tuple((key, True) for key in field[len(name) + 1 :].split("."))
            found.setdefault(origin(table, field), [trace._replace(path=trace.path + keys) for trace in traces])
    return found


@dataclass
class Arrival:
    passage: Passage
    via: tuple[str, ...]
    """The tables through which the content came, from the first."""


def follow(world: World, start: Sequence[Trace], field: Sequence[str] | None = None) -> Iterator[Arrival]:
    """Each node that the content of one column reaches as it is, whole or in pieces, in build order."""
    source = split_origin(start[0].origin)[0]
    held: dict[str, dict[Origin, set[Trace]]] = {source: {start[0].origin: set(start)}}
    routes: dict[str, tuple[str, ...]] = {source: (source,)}
    for node_id in world.estate.downstream([source]):
        parents = [each for each in world.estate.parents(node_id) if each in held]
        if node_id == source or not parents:
            continue
        followed = {column: traces for parent in parents for column, traces in held[parent].items()}
        node = world.node(node_id)
        if node.accepted and field is not None:
            node = replace(node, queries=(Query(node.accepted.sql),), uses=())
        elif not (node.doubt or _reads(world.binding(node_id), followed)):
            continue
        passage = Passage(world, node, followed, field)
        via = min((routes[parent] for parent in parents), key=len)
        yield Arrival(passage, via)
        # The tables that a job writes are bound with its SQL, so they need what it was given.
        if passed := followed if node.writes else _held_by(passage, followed):
            held[node_id], routes[node_id] = passed, (*via, node_id)


def _reads(binding: Binding, followed: Followed) -> bool:
    result = binding.result or NO_RESULT
    tables = {split_origin(column)[0] for column in followed}
    read = result.rows.union(result.feeds_unknown, *(output.origins for output in result.outputs))
    names = {each.partition("\t")[0] + "\t" + each.partition("\t")[2].partition(".")[0] for each in read}
    every = {origin(table, EVERY) for table in tables}
    return bool(binding.unread or tables.intersection(result.passes) or (read | names) & {*followed, *every})


def _held_by(passage: Passage, followed: Followed) -> dict[Origin, set[Trace]]:
    intact = [(name, trace) for name, trace in passage.traces() if trace.state == "intact"]
    intact += [(name, trace) for name, column in passage.passed(followed) for trace in followed[column]]
    held: dict[Origin, set[Trace]] = {}
    for name, trace in intact:
        column = origin(passage.node.id, name)
        held.setdefault(column, set()).add(trace._replace(origin=column, script=0, at=-1))
    return held
