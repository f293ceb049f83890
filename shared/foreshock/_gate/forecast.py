"""The two futures of a run: the warehouse as it leaves it, and as it will be once every model is rebuilt."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from foreshock._estate import Estate, Node
from foreshock._gate.run import ColumnsOf, Run, inlined_inputs, is_built, names
from foreshock._gate.tables import Tables
from foreshock._impact import Outcome, World, compare
from foreshock._impact.views import ViewRule, view_rule
from foreshock._sql import Scopes
from foreshock.models import Evidence, Verdict

_Prepare = Callable[[Node, ColumnsOf], Node]


def faults_in(world: World, node_id: str) -> list[Evidence]:
    """A node's own faults, and those of the models that are inlined into it."""
    return [fault for each in (node_id, *inlined_inputs(world.estate, node_id)) for fault in world.faults(each)]


@dataclass
class Future:
    before: World
    after: Estate
    prepare: _Prepare
    edited: Collection[str]
    rebuilt: Collection[str] | None = None
    reached: set[str] = field(default_factory=set)
    """The nodes that the change led us to bind."""

    @cached_property
    def outcome(self) -> Outcome:
        def prepare(node: Node, columns_of: ColumnsOf) -> Node:
            self.reached.add(node.id)
            return self.prepare(node, columns_of)

        return compare(self.before, self.after, list(self.edited), prepare=prepare, rebuilt=self.rebuilt)

    def having(self, verdict: Verdict) -> list[str]:
        return [node_id for node_id, finding in self.outcome.findings.items() if finding.verdict is verdict]

    def faults(self, node_id: str) -> list[Evidence]:
        return faults_in(self.outcome.after, node_id)

    def causes(self, node_id: str) -> set[str]:
        """The other edited nodes that make this one fail."""
        finding = self.outcome.findings.get(node_id)
        if not finding or finding.verdict is not Verdict.BREAKS:
            return set()
        others = set(finding.causes) - {node_id}
        if others and node_id in self.edited:
            alone = Future(self.before, self.after, self.prepare, [node_id], {node_id})
            if len(self.faults(node_id)) <= len(own := alone.faults(node_id)) and self._same(node_id, own):
                return set()
        return others

    def _same(self, node_id: str, own: list[Evidence]) -> bool:
        places = {(fault.file, fault.line, fault.span) for fault in own}
        return all((fault.file, fault.line, fault.span) in places for fault in self.faults(node_id))


class Forecast:
    def __init__(self, run: Run, estate: Estate, tables: Tables, scopes: Scopes) -> None:
        self._run, self._estate, self._tables, self._scopes = run, estate, tables, scopes
        self._written = set(run.written)
        inlined = {each for node_id in self._written for each in inlined_inputs(estate, node_id)}
        inlined.update(node_id for node_id in run.selected if estate.nodes[node_id].is_inlined)
        tables.fetch(self._written)
        self._edited = {node_id for node_id in self._written if not self._is_same_without_sql(node_id)}
        self._edited.update(node_id for node_id in inlined if tables.is_edited(node_id))

    def selection_alone(self, also: Iterable[str]) -> Future:
        """Only what the run builds, and `also`. Most runs change nothing, and this is then all that we compile."""
        return self._left(self._tables.fetch({*self._written, *self._edited, *also}), set())

    def set_aside_unrecorded(self, future: Future) -> list[str]:
        """Nodes with no SQL and no record, such as those that query as they compile. Nothing shows an edit to them."""
        unrecorded = (each for each in self._run.written if self._tables.is_edited(each) is None)
        unknown = [each for each in unrecorded if future.outcome.after.node(each).doubt]
        self._edited.difference_update(unknown)
        return unknown

    def left_by_run(self, changed: Collection[str], also: Iterable[str]) -> Future:
        """What is not rebuilt keeps its columns and its deployed SQL, but a view may pass a change on."""
        below = self._estate.downstream(changed)
        wanted = self._tables.fetch({*self._written, *self._edited, *below, *also})
        views = {each for each in below if self.view_rule(each) not in (None, ViewRule.CASCADE)}
        # Another project rebuilds its models on its own schedule, with no check of ours in between.
        return self._left(wanted, views | {each for each in below if self._estate.nodes[each].is_of_other_project})

    def _left(self, node_ids: set[str], passing: set[str]) -> Future:
        tables, selected = self._tables, self._run.selected

        def prepare(node: Node, columns_of: ColumnsOf) -> Node:
            current = node.id in selected or node.is_inlined
            return (tables.current_sql if current else tables.deployed_sql)(node, columns_of)

        def as_deployed(node: Node, columns_of: ColumnsOf) -> Node:
            return self._as_built(node, columns_of) if node.id in self._edited else prepare(node, columns_of)

        before = self._part(map(tables.pinned, node_ids))
        after = before.replacing(map(tables.rebuilt, self._edited))
        world = World(before, self._scopes, prepare=as_deployed)
        return Future(world, after, prepare, self._edited, self._written | passing)

    def once_rebuilt(self, changed: Collection[str], suspects: Collection[str] = ()) -> Future:
        """Every consumer has the project's SQL on both sides, so only what `changed` does is new.

        Other parents keep their live columns, which is quick. Those above `suspects` follow the project as well.
        """
        tables, estate = self._tables, self._estate
        below = set(estate.downstream(changed))
        # What the run itself reads is not rebuilt first.
        predicted = below | (set(estate.upstream(suspects)) - set(estate.upstream(changed)))
        node_ids = tables.fetch(predicted)
        after = self._part((tables.rebuilt if each in predicted else tables.pinned)(each) for each in node_ids)

        def prepare(node: Node, columns_of: ColumnsOf) -> Node:
            return (self._as_built if node.id in changed else tables.current_sql)(node, columns_of)

        before = World(after.replacing(map(tables.pinned, changed)), self._scopes, prepare=prepare)
        return Future(before, after, tables.current_sql, changed)

    def as_project_stands(self, node_ids: Collection[str]) -> World:
        needed = self._tables.fetch(self._estate.upstream(node_ids))
        return World(self._part(map(self._tables.rebuilt, needed)), self._scopes, prepare=self._tables.current_sql)

    def changed(self, future: Future) -> set[str]:
        """The edited nodes whose columns or logic the run changes. One that fails changes nothing."""
        found = {change.id for change in future.outcome.changes}
        found -= {*future.having(Verdict.BLOCKED), *future.having(Verdict.BREAKS)} & self._written
        nodes = self._estate.nodes
        return {each for each in found if nodes[each].is_inlined or not future.faults(each)}

    def view_rule(self, node_id: str) -> ViewRule | None:
        """The rule for a view that is deployed in this target, and that the run does not rebuild."""
        node = self._estate.nodes[node_id]
        own = self._tables.own(node_id) if is_built(node) and node_id not in self._written else None
        return view_rule(node.dialect, bound=node_id not in self._run.unbound_views) if own and own.is_view else None

    def _as_built(self, node: Node, columns_of: ColumnsOf) -> Node:
        """With the SQL that built it, if that still explains its table. Otherwise only its columns are compared."""
        tables = self._tables
        if node.columns is None:
            return tables.deployed_sql(node, columns_of)
        if tables.is_edited(node.id) is not None and node.type != "seed":
            built = tables.deployed_sql(node, columns_of)
            if self._explains_table(built, columns_of):
                return built
            node = replace(node, logic=built.logic)
        return replace(node, queries=(), uses=(), doubt=None)

    def _explains_table(self, node: Node, columns_of: ColumnsOf) -> bool:
        """It does not when a parent has since gained or lost a column that a star takes."""
        parents = (self._estate.nodes[each] for each in self._estate.parents(node.id))
        inputs = [replace(each, columns=columns_of(each.id), columns_current=True, queries=()) for each in parents]
        alone = World(Estate([*inputs, replace(node, columns=None, on_schema_change=None)]), self._scopes)
        gives, has = names(alone.columns(node.id)), names(node.columns)
        if not (gives and self._tables.keeps_table(node.id)):
            return gives == has
        if node.on_schema_change == "append_new_columns":
            return set(gives) <= set(has)
        return node.on_schema_change == "ignore" or set(gives) == set(has)

    def _is_same_without_sql(self, node_id: str) -> bool:
        """As a Python model is when its code has not changed."""
        build = self._tables.build(node_id) if self._tables.is_edited(node_id) is False else None
        return bool(build and build.node.type != "seed" and not build.node.queries)

    def _part(self, nodes: Iterable[Node]) -> Estate:
        # In the project's order, so that reports do not vary from run to run.
        chosen = {node.id: node for node in nodes}
        return Estate((chosen[each] for each in self._estate.nodes if each in chosen), self._estate.root)
