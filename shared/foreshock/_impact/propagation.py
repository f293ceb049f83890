"""Carries a change down the graph in build order, binding again only where an input's columns differ."""

from __future__ import annotations

from collections.abc import Collection, Container
from dataclasses import dataclass, replace

from foreshock._estate import Estate, Node, split_name
from foreshock._estate.facts import SchemaChangeRule
from foreshock._impact.explain import Explainer
from foreshock._impact.judgement import Case, Judge, Reason
from foreshock._impact.node_binding import bind_node
from foreshock._impact.outcome import Finding, Outcome
from foreshock._impact.promises import with_declared_types
from foreshock._impact.rewriting import Question, with_sql
from foreshock._impact.shifts import Shift, Shifts
from foreshock._impact.tables import by_name, changed_table, differs, inferred_table, reshaped, stated_table
from foreshock._impact.world import Prepare, World, builds_from_sql
from foreshock._sql.binding import ROWS, Binding, Result, Table, origin, split_origin
from foreshock._sql.scopes import paused_collector
from foreshock.models import Verdict

_MOST_IDLE_ROUNDS = 4
"""That reach no further node or column. Digests can go on changing for ever in a loop of jobs."""


@dataclass
class Settings:
    edited: Collection[str] = ()
    prepare: Prepare | None = None
    full_refresh: bool | Container[str] = False
    rebuilt: Container[str] | None = None
    """If given, only these pass a change on."""
    asks_who_reads: bool = False
    additions_pass: bool = False
    """Follow an added column through incremental tables that ignore it, as their next full refresh will."""


class _ChangedWorld(World):
    """The world after a change. Whatever the change has not reached is as it was."""

    def __init__(self, before: World, estate: Estate, prepare: Prepare | None, tables: dict[str, Table]) -> None:
        super().__init__(estate, before.scopes, prepare, live=before.live)
        self.binder = before.binder
        self._before = before
        self._reshaped = tables

    def table(self, node_id: str) -> Table:
        if node_id in self._reshaped:
            return self._reshaped[node_id]
        is_new = node_id in self.estate.nodes and node_id not in self._before.estate.nodes
        return super().table(node_id) if is_new else self._before.table(node_id)

    def keep(self, node_id: str, binding: Binding) -> None:
        self._bindings[node_id] = binding

    def _unsettled_parents(self, node_id: str) -> list[str]:
        return []


class Propagation:
    def __init__(self, before: World, estate: Estate, settings: Settings) -> None:
        self.shifts = Shifts()
        self._before = before
        self._settings = settings
        self._after = _ChangedWorld(before, estate, settings.prepare, self.shifts.tables)
        named = (
            Estate([*before.estate.nodes.values(), *estate.nodes.values()]) if estate is not before.estate else estate
        )
        self._judge = Judge(self.shifts, Explainer(named, self.shifts.tables))
        self._outcome = Outcome(self._after, before, self.shifts, self._again)
        self._seeds: dict[str, Shift] = {}

    def _again(self, refreshed: Container[str]) -> Outcome:
        settings = replace(self._settings, full_refresh=refreshed, additions_pass=False)
        return Propagation(self._before, self._after.estate, settings).run(self._seeds)

    def run(self, seeds: dict[str, Shift]) -> Outcome:
        estate, self._seeds = self._after.estate, seeds
        self._outcome.origins = [*seeds, *self._settings.edited]
        for node_id, shift in seeds.items():
            self.shifts.record(node_id, shift)
        order = [each for each in estate.downstream([*seeds, *self._settings.edited]) if each not in seeds]
        reached = {*self._settings.edited, *(child for node_id in seeds for child in estate.children(node_id))}
        with paused_collector():
            # Only jobs that read what they write, or what comes of it, leave anything for another round.
            idle = 0
            while idle < _MOST_IDLE_ROUNDS:
                extent = self.shifts.extent()
                reached.difference_update(seeds)
                for node_id in filter(reached.__contains__, order if reached else ()):
                    if self._needs_binding(node_id) and not self._before.is_bound(node_id):
                        self._load(list(filter(self._needs_binding, reached)))
                    reached.discard(node_id)
                    if self._visit(node_id):
                        reached.update(estate.children(node_id))
                idle += self.shifts.extent() == extent
        return self._outcome

    def _load(self, node_ids: list[str]) -> None:
        """All that is known to be needed, at once: the cache is read in one go, and SQL is lowered in parallel."""
        self._before.analyse(node_ids)
        if self._before.rewriter:
            self._before.rewriter.load(each for each in node_ids if self._after.estate.nodes[each].inspects)
        if self._settings.prepare is None:
            rebound = (each for each in node_ids if any(shift.table for shift in self._inputs(each).values()))
            nodes = map(self._after.node, rebound)
            self._before.scopes.load((query.sql, node.dialect) for node in nodes for query in node.queries)

    def _inputs(self, node_id: str) -> dict[str, Shift]:
        parents = self._after.estate.nodes[node_id].parents
        shifts = {parent: self.shifts[parent] for parent in parents if parent in self.shifts and parent != node_id}
        # What a node has passed on itself is no news when it comes round again.
        return {parent: shift for parent, shift in shifts.items() if node_id not in shift.via}

    def _needs_binding(self, node_id: str) -> bool:
        """A node that is only blocked, or that states its uses and none of a changed column, can do without."""
        if node_id not in self._before.estate.nodes:
            return False
        if node_id in self._settings.edited:
            return True
        node = self._after.estate.nodes[node_id]
        changed = [
            shift
            for shift in self._inputs(node_id).values()
            if shift.needs_rebinding or shift.drifted or shift.inlined_faults
        ]
        if node.queries or node.doubt or node.mentions or not node.uses or not changed or node.type == "exposure":
            return bool(changed)
        used = {ROWS, *(part.lower() for use in node.uses for part in split_name(use.column)[:1])}
        return any(
            shift.inlined_faults or any(name.partition(".")[0] in used for name in shift.names()) for shift in changed
        )

    def _visit(self, node_id: str) -> bool:
        """Judges a node, and says whether anything is passed on to its readers."""
        case = self._case(node_id)
        if case.now.result and self.shifts.has_paths:
            from foreshock._impact.payloads import narrowed

            case.narrowed = narrowed(self._after, case.node, self.shifts)
        reasons = self._judge.reasons(case)
        if case.reshapes and case.node.on_schema_change:
            self._outcome.outgrown.add(node_id)
        if (notes := self._judge.notes(case)) and all(reason.verdict is not Verdict.BREAKS for reason in reasons):
            self._outcome.asides[node_id] = notes
        if self._settings.asks_who_reads:
            reasons = [
                reason._replace(verdict=Verdict.READS) if reason.verdict is Verdict.DRIFTS else reason
                for reason in reasons
            ]
            reasons = reasons or self._judge.named_readings(case)
        shift = Shift(table=case.new, drifted=case.drifted, paths=case.paths)
        if reasons:
            self._find(case, reasons, shift)
        if node_id in self._settings.edited:
            shift.via, shift.causes = (), shift.causes | {node_id}
        rebuilt = self._settings.rebuilt
        if not shift or case.node.is_test or not (rebuilt is None or node_id in rebuilt or case.node.is_inlined):
            return False
        if case.node.is_job:
            shift.relays = bool(case.node.writes and (shift.table or shift.drifted))
            shift.table, shift.drifted = None, shift.drifted & {ROWS} if case.node.doubt else set()
        is_news = shift != self.shifts.get(node_id)
        self.shifts.record(node_id, shift)
        return is_news

    def _find(self, case: Case, reasons: list[Reason], shift: Shift) -> None:
        node = case.node
        verdict = max((reason.verdict for reason in reasons), key=lambda verdict: verdict.gravity)
        gravest = [reason for reason in reasons if reason.verdict is verdict]
        inputs = [table for reason in gravest for table in reason.inputs if table in case.inputs]
        nearest = min(inputs, key=lambda table: len(case.inputs[table].via), default=None)
        shift.via = (*case.inputs[nearest].via, nearest) if nearest else ()
        causes = frozenset[str]().union(*(case.inputs[table].causes for table in inputs)) or frozenset({node.id})
        shift.causes = causes.union(*(case.inputs[t].causes for r in reasons for t in r.inputs if t in case.inputs))
        remarks = [remark for reason in gravest for remark in reason.remarks]
        columns = _columns(case, verdict)
        stopper = next((each.stopped_by for each in case.inputs.values() if each.stopped_by), "")
        if verdict is Verdict.BREAKS:
            # A broken model keeps its old table.
            shift.table, shift.drifted, shift.stopped_by, shift.causes = None, set(), node.id, causes
            shift.inlined_faults = remarks if node.is_inlined else []
        elif verdict is Verdict.UNPROVEN:
            above = [case.inputs[table].doubted for table in inputs]
            shift.doubted, shift.stopped_by = above[0] if above and all(above) else node.id, stopper
            if node.doubt or (node.inspects and not case.recompiled):
                shift.table = None
        else:
            shift.stopped_by = stopper
        if not (node.is_test and verdict is Verdict.RESHAPED):
            self._outcome.findings[node.id] = Finding(verdict, shift.via, causes, remarks, columns)

    def _case(self, node_id: str) -> Case:
        inputs = self._inputs(node_id)
        edited = node_id in self._settings.edited
        if not (edited or self._needs_binding(node_id)):
            return Case(self._after.estate.nodes[node_id], inputs, Binding(), Binding(), Table(node_id))
        known = node_id in self._before.estate.nodes
        was = self._before.binding(node_id) if known else Binding()
        earlier = self._before.node(node_id) if known else None
        if earlier and not edited and not any(shift.needs_rebinding for shift in inputs.values()):
            case = Case(earlier, inputs, was, was, self._table_before(earlier))
            if _may_have_seen_nothing(case):
                self._rewrite(case, earlier)
                case.now = case.was
            return case
        node = self._after.node(node_id)
        case = Case(node, inputs, was, was, self._table_before(earlier) if earlier else Table(node_id, complete=False))
        case.same_sql = earlier is not None and earlier.queries == node.queries and not (edited and node.doubt)
        case.recompiled = self._settings.prepare is not None
        if node.inspects:
            self._follow_template(case, earlier, edited)
        self._rebind(case, earlier)
        if edited and earlier and was.result and was.result != case.now.result:
            case.was = self._with_types(earlier, was, case.old)
            self._rebind(case, earlier, typed=True)
        if (
            edited
            and earlier
            and earlier.logic
            and earlier.logic != node.logic
            and not (was.result and case.now.result)
        ):
            case.drifted.add(ROWS)  # A seed, or a model whose old SQL is not on record.
        return case

    def _follow_template(self, case: Case, earlier: Node | None, edited: bool) -> None:
        if self._before.rewriter and earlier and not edited and not case.same_sql:
            # Each side of a diff has its own compiled SQL here, which may differ for no reason of ours.
            case.was, case.same_sql = self._before.bind(case.node), True
        if case.inspected() or (not edited and _may_have_seen_nothing(case)):
            self._rewrite(case, None if edited else earlier)

    def _rewrite(self, case: Case, earlier: Node | None) -> None:
        """Gives the case the SQL that its template writes, on both sides unless it has no unedited `earlier` self."""
        node, before = case.node, self._before
        if not before.rewriter or node.doubt or not builds_from_sql(node):
            return
        changed = {table: shift.table for table, shift in case.inputs.items() if shift.table}
        was = case.was
        question = Question(node, before, changed, lambda: was if earlier else before.bind(node), earlier is None)
        rewrite = before.rewriter.rewrite(question)
        if not self.shifts.tables.keys().isdisjoint(rewrite.strangers):
            return
        case.rewrite, case.node = rewrite, with_sql(node, rewrite.after)
        if (today := with_sql(node, rewrite.before)).queries != node.queries:
            case.was = before.bind(today)
        case.same_sql = case.same_sql and today.queries == case.node.queries

    def _table_before(self, node: Node) -> Table:
        return Table(node.id) if node.is_test else self._before.table(node.id)

    def _with_types(self, earlier: Node, was: Binding, old: Table) -> Binding:
        """An edit may change the type of an expression, which only both sides together can tell."""
        around = self._before.surroundings(earlier, lambda _: old)
        around.typed, around.stored = True, old if earlier.columns is not None else None
        typed = bind_node(earlier, around, self._before.scopes, self._before.binder)
        return Binding(typed.result, was.writes, was.readings, (*was.faults, *typed.faults), was.unread)

    def _rebind(self, case: Case, earlier: Node | None, typed: bool = False) -> None:
        node, old = case.node, case.old
        was = case.was.result if earlier and builds_from_sql(earlier) else None
        rule = self._rule(node) if earlier and (earlier.on_schema_change or old.complete) else None

        def own(result: Result | None, rule: SchemaChangeRule | None = rule) -> Table:
            if result is None:
                return old
            if earlier is None:
                return inferred_table(node, result, live=False)
            passing = rule == "ignore" and self._settings.additions_pass
            return changed_table(node, old, was, result, "append_new_columns" if passing else rule)

        around = self._after.surroundings(node, own)
        around.stored, around.unchanged = old if rule else None, case.same_sql or case.is_rewritten
        around.typed = typed or any(shift.table and shift.table.retyped for shift in case.inputs.values())
        around.settled = not case.inputs
        case.now = bind_node(node, around, self._before.scopes, self._before.binder)
        self._after.keep(node.id, case.now)
        if builds_from_sql(node):
            new = own(case.now.result)
            new = with_declared_types(new, earlier, node) if earlier and not rule else new
            case.reshapes = differs(old, own(case.now.result, None) if rule else new) and not node.is_test
        else:
            stated = stated_table(node, self._before.live)
            known = stated.complete and not (node.doubt or node.writers)
            new = reshaped(old, stated.columns, True, node.dialect) if known else old
        case.new = new if differs(old, new) and not node.is_test else None

    def _rule(self, node: Node) -> SchemaChangeRule | None:
        refreshed = self._settings.full_refresh
        refreshed = refreshed if isinstance(refreshed, bool) else node.id in refreshed
        return None if refreshed and node.type != "snapshot" else node.on_schema_change


def _may_have_seen_nothing(case: Case) -> bool:
    """A template that was compiled before its input was built names none of its columns, and so hides their drift."""
    if not case.node.inspects or case.node.is_test:
        return False
    drifting = {table for table in case.node.inspects if table in case.inputs and case.inputs[table].drifted - {ROWS}}
    named = (split_origin(reading.origin) for reading in case.was.readings)
    return bool(drifting and drifting - {table for table, column in named if column != ROWS})


def _columns(case: Case, verdict: Verdict) -> list[str]:
    """The node's own columns that the change reaches, or those that it reads if that is none."""
    changed = {origin(table, name) for table, shift in case.inputs.items() for name in shift.names() - {ROWS}}
    outputs = case.was.result.outputs if case.was.result and not case.node.is_test else ()
    if verdict is Verdict.BREAKS or case.node.is_test:
        own = [output.name for output in outputs if not changed.isdisjoint(output.origins)]
    else:
        names = Shift(table=case.new, drifted=case.drifted).names()
        spelled = by_name((*case.old.columns, *(case.new.columns if case.new else ()))) if names else {}
        own = [column.name for lower, column in spelled.items() if lower in names or ROWS in names]
        own += sorted(names - {ROWS, *spelled})
    read = (split_origin(reading.origin)[1] for reading in case.was.readings if reading.origin in changed)
    return own or list(dict.fromkeys(read))
