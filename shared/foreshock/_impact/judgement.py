"""The verdict on one node, given what has become of its inputs."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from foreshock._estate import Doubt, Node
from foreshock._impact.explain import Explainer
from foreshock._impact.locate import Remark
from foreshock._impact.results import reworked_columns
from foreshock._impact.rewriting import LET_DBT_DECIDE, Rewrite
from foreshock._impact.shifts import Shift, Shifts, tables_of, under_stored_names
from foreshock._impact.tables import by_name
from foreshock._sql.binding import EVERY, ROWS, Binding, Fault, Origin, Reading, Result, Table, origin, split_origin
from foreshock._sql.dialects import rules_for
from foreshock._words import listed
from foreshock.models import Verdict

if TYPE_CHECKING:
    from foreshock._impact.payloads import Narrowed

_MOST_READINGS = 3
_INSPECTS = Doubt("its Jinja looks up that table's columns, so its SQL will change with them", LET_DBT_DECIDE)
_OPENED = Doubt("its `*` now reads a table whose columns are unknown", "run `dbt docs generate`, or list the columns")


class Reason(NamedTuple):
    verdict: Verdict
    inputs: list[str]
    """The shifted tables that give rise to it. None when it is the node's own edit."""
    remarks: list[Remark]


@dataclass
class Case:
    """One node before and after."""

    node: Node
    inputs: dict[str, Shift]
    was: Binding
    now: Binding
    old: Table
    new: Table | None = None
    """Its table afterwards, where that differs."""
    reshapes: bool = False
    """Its query's columns differ, whether or not its table follows."""
    same_sql: bool = True
    recompiled: bool = False
    """Its SQL is already that for the new columns of what it inspects."""
    rewrite: Rewrite | None = None
    """What came of rendering its template with those columns."""
    drifted: set[str] = field(default_factory=set)
    paths: dict[str, frozenset[tuple[str, ...]]] = field(default_factory=dict)
    """As in `Shift`."""
    narrowed: Narrowed | None = None
    """Set when JSON that it reads changes only in part."""

    @property
    def is_rewritten(self) -> bool:
        """Nobody has edited it, but its template writes other SQL."""
        return bool(self.rewrite and self.rewrite.before != self.rewrite.after and self.rewrite.before)

    @property
    def doubt(self) -> Doubt | None:
        """The node's, unless it is confined to parents that are as they were."""
        only = self.node.doubted_parents
        return None if only and self.inputs.keys().isdisjoint(only) else self.node.doubt

    def inspected(self) -> list[str]:
        """The reshaped inputs whose columns its template may look up."""
        return [table for table in self.node.inspects if table in self.inputs and self.inputs[table].table]


class Judge:
    def __init__(self, shifts: Shifts, explainer: Explainer) -> None:
        self._shifts = shifts
        self._words = explainer

    def reasons(self, case: Case) -> list[Reason]:
        """Also fills in `case.drifted`."""
        if case.rewrite and case.rewrite.refusal:
            tables, advice = case.inspected(), "change what it expects of the table, or keep the columns as they are"
            return [
                Reason(
                    Verdict.BREAKS,
                    tables,
                    [self._words.about_input(case.node, tables[0], case.rewrite.refusal, advice)],
                )
            ]
        doubts = self._doubts(case)
        # What the binder says of SQL that is about to be written anew proves nothing.
        faults = [] if self._stale_inspections(case) else self._faults(case)
        return [
            *self._lost_inputs(case),
            *faults,
            *doubts,
            *self._blocks(case),
            *self._drift(case),
            *self.mentioned_drift(case),
            *self._shape(case),
        ]

    def notes(self, case: Case) -> list[Remark]:
        """What is worth a look, though it is no verdict."""
        return [remark for _, remark in self._mentions(case, notes=True)]

    def named_readings(self, case: Case) -> list[Reason]:
        """Columns that must exist, though their values go nowhere."""
        named = {reading.origin for reading in case.now.readings if not _is_rows(reading)}
        hit = self._shifts.drifting(named)
        return [Reason(Verdict.READS, tables_of(hit), self._readings(case, hit, ""))] if hit else []

    def mentioned_drift(self, case: Case) -> list[Reason]:
        reasons = []
        for mention in (each for each in case.node.mentions if each.is_deployed):
            for table, shift in case.inputs.items():
                for name in sorted(shift.drifted.intersection(mention.names)):
                    message = f"it names `{name}`, which can change, and {mention.doubt.reason}"
                    reasons.append(Reason(Verdict.DRIFTS, [table], [Remark(case.node, message, None, name)]))
                    case.drifted.add(ROWS)
        return reasons

    def _lost_inputs(self, case: Case) -> list[Reason]:
        reasons = []
        for table, shift in case.inputs.items():
            if shift.dropped and (case.node.relation or case.node.is_test or table not in case.node.creates):
                message = f"it reads {self._words.name(table)}, which would no longer exist"
                remark = self._words.about_input(case.node, table, message, "read another table, or keep that one")
                if table in case.node.possible_parents:
                    remark = remark._replace(message=message.replace("it reads", "it may read", 1))
                verdict = Verdict.UNPROVEN if table in case.node.possible_parents else Verdict.BREAKS
                reasons.append(Reason(verdict, [table], [remark]))
            elif shift.inlined_faults and self._inlines(case, table):
                reasons.append(Reason(Verdict.BREAKS, [table], shift.inlined_faults))
        return reasons

    @staticmethod
    def _inlines(case: Case, table: str) -> bool:
        """Whether the warehouse would look at the inlined model's SQL at all."""
        read = any(reading.origin == origin(table, ROWS) for reading in case.now.readings)
        return bool(case.node.relation or case.node.is_test) and (
            read or rules_for(case.node.dialect).unread_ctes == "bound"
        )

    def _faults(self, case: Case) -> list[Reason]:
        def identity(fault: Fault) -> tuple[object, ...]:
            place = (fault.at, fault.query, fault.detail, fault.unless) if case.same_sql else (fault.clause,)
            return (fault.kind, fault.name.lower(), *place)

        old = set(map(identity, case.was.faults))
        reshaped = [table for table, shift in case.inputs.items() if shift.table]
        reasons = []
        for fault in case.now.faults:
            if identity(fault) not in old:
                if case.is_rewritten and fault.kind == "missing" and not fault.tables:
                    fault = replace(fault, tables=_losers(case, fault.name.lower()))
                blamed = [table for table in fault.tables if table in reshaped]
                inputs = blamed or (reshaped if case.same_sql or case.is_rewritten or fault.kind != "missing" else [])
                verdict = Verdict.UNPROVEN if fault.unless else Verdict.BREAKS
                reasons.append(Reason(verdict, inputs, [self._words.fault(case.node, fault)]))
        return reasons

    def _doubts(self, case: Case) -> list[Reason]:
        node = case.node
        changed = [table for table, shift in case.inputs.items() if shift.table or shift.drifted]
        if node.doubt and node.is_job and not node.queries:
            # Whatever a dashboard reads, a new column does not harm it, and new rows do reach it.
            changed = [t for t in changed if not case.inputs[t].only_adds and case.inputs[t].names() != {ROWS}]
        remarks = self._misspellings(case) if node.type == "exposure" else []
        if changed or not case.same_sql:
            doubted = [table for table in changed if table in (node.doubted_parents or changed)]
            if node.doubt and (doubted or not node.doubted_parents):
                remarks.append((doubted, self._words.doubt(node, next(iter(doubted), ""), node.doubt)))
            remarks += [(changed, remark) for remark in self._unread_sql(case)]
        if case.was.result and case.now.result and case.was.result.complete and not case.now.result.complete:
            remarks.append((changed, self._words.doubt(node, "", _OPENED)))
        unsettled = (case.rewrite and case.rewrite.doubt) or _INSPECTS
        remarks += [([table], self._words.doubt(node, table, unsettled)) for table in self._stale_inspections(case)]
        remarks += self._mentions(case, notes=False)
        remarks += case.narrowed.doubts if case.narrowed else []
        for table, shift in case.inputs.items():
            if shift.doubted:
                cause = self._words.name(shift.doubted)
                message = f"it is downstream of {cause}, which is unproven"
                remark = self._words.about_input(node, table, message, f"settle {cause}")
                remarks.append(([table], remark._replace(is_inherited=True)))
        return [Reason(Verdict.UNPROVEN, inputs, [remark]) for inputs, remark in remarks]

    def _misspellings(self, case: Case) -> list[tuple[list[str], Remark]]:
        """A listed column that does not exist may stand for any that does."""
        lossy = [table for table, shift in case.inputs.items() if shift.table and shift.table.lost]
        before = {fault.name for fault in case.was.faults}
        faults = [fault for fault in case.now.faults if lossy and fault.name in before and not fault.tables]
        return [(lossy, self._words.fault(case.node, fault)) for fault in faults]

    @staticmethod
    def _stale_inspections(case: Case) -> list[str]:
        return [] if case.recompiled or (case.rewrite and not case.rewrite.doubt) else case.inspected()

    def _unread_sql(self, case: Case) -> Iterable[Remark]:
        for index, at, error in case.now.unread:
            text = case.node.queries[index].sql.lower()
            if case.node.queries[index].role != "hook" or any(name and name in text for name in self._touched(case)):
                advice = "check the SQL; if the warehouse accepts it, judge this node by hand"
                yield Remark(case.node, f"its SQL {error}", advice, "", index, at)

    def _mentions(self, case: Case, *, notes: bool) -> list[tuple[list[str], Remark]]:
        found = []
        for mention in (each for each in case.node.mentions if each.is_note == notes):
            touched = self._harmed(case) if mention.at else self._touched(case)
            touched &= _reshaped_names(case) if mention.is_deployed else touched
            for name in sorted(touched.intersection(mention.names)):
                inputs = [table for table, shift in case.inputs.items() if name in shift.names()] or list(case.inputs)
                message = f"it names `{name}`, and {mention.doubt.reason}"
                remark = Remark(case.node, message, mention.doubt.remedy, name, source_at=mention.place_of(name))
                found.append((inputs, remark))
        return found

    @staticmethod
    def _touched(case: Case) -> set[str]:
        """The changed columns of its inputs and of its own table."""
        return Shift(table=case.new).names().union(*(shift.names() for shift in case.inputs.values()))

    @staticmethod
    def _harmed(case: Case) -> set[str]:
        """The columns of its inputs that were there, and change."""
        shifts = case.inputs.values()
        return set[str]().union(*(each.names() - (each.table.added if each.table else set()) for each in shifts))

    def _blocks(self, case: Case) -> list[Reason]:
        reasons = []
        for table, shift in case.inputs.items():
            if shift.stopped_by:
                cause = self._words.name(shift.stopped_by)
                remark = self._words.about_input(case.node, table, f"it is downstream of {cause}, which breaks")
                reasons.append(Reason(Verdict.BLOCKED, [table], [remark._replace(is_inherited=True)]))
        return reasons

    def _drift(self, case: Case) -> list[Reason]:
        node, was, now = case.node, case.was.result, case.now.result
        if now is None or case.doubt:
            whole = [table for table, shift in case.inputs.items() if ROWS in shift.drifted and node.doubt]
            case.drifted |= _narrowed(case) | ({ROWS} if whole else set())
            remarks = [self._words.about_input(node, t, f"the rows of {self._words.name(t)} can change") for t in whole]
            return [Reason(Verdict.DRIFTS, whole, remarks)] if whole else []
        drifted, causes = self._shifts.through(case.narrowed.result if case.narrowed else now, case.old)
        reasons = []
        reworked = reworked_columns(was, now, case.same_sql) if was and was is not now else set()
        if node.tool != "dbt" and case.same_sql and case.was.faults and not case.now.faults:
            reworked = set()  # It was mended for this change, so its SQL says nothing of its values before.
        if case.narrowed:
            case.paths = {name: paths for name, paths in case.narrowed.paths.items() if name not in reworked}
        if node.writers and (drifted or reworked):
            case.drifted |= under_stored_names(drifted | reworked, now, case.new or case.old)
            what = "its rows" if ROWS in case.drifted else listed(sorted(case.drifted))
            writers = [each for each in node.writers if each in case.inputs] or list(case.inputs)
            message = f"{what} can change with what {' and '.join(map(self._words.name, writers))} writes"
            return [Reason(Verdict.DRIFTS, writers, [Remark(node, message)])]
        if causes:
            by_path = case.narrowed.remarks if case.narrowed else {}
            remarks = [remark for cause in sorted(causes) for remark in by_path.get(cause, ())]
            others = causes - by_path.keys() - {origin(table, EVERY) for table in tables_of(by_path)}
            remarks += self._readings(case, others, ", which can change") if others else []
            reasons.append(Reason(Verdict.DRIFTS, tables_of(causes), remarks))
        reworked |= _left_behind(case, now) | _narrowed(case)
        case.paths = {name: paths for name, paths in case.paths.items() if name not in reworked}
        if reworked - drifted and (inputs := [table for table, shift in case.inputs.items() if shift.table]):
            reasons.append(Reason(Verdict.DRIFTS, inputs, [self._rebound(case, reworked - drifted, inputs[0])]))
        case.drifted |= under_stored_names(drifted | reworked, now, case.new or case.old)
        return reasons

    def _readings(self, case: Case, origins: set[Origin], effect: str) -> list[Remark]:
        """Where the node names these, or else the table through whose star they come."""
        first: dict[Origin, Reading] = {}
        rows = case.now.result.rows if case.now.result else frozenset()
        for reading in case.now.readings:
            known = first.get(reading.origin)
            if not known or (known.clause == "SELECT" != reading.clause and reading.origin in rows):
                first[reading.origin] = reading
        named = [reading for key, reading in first.items() if key in origins][:_MOST_READINGS]
        if named:
            whose_rows = effect and ", whose rows can change"
            return [self._words.reading(case.node, r, whose_rows if _is_rows(r) else effect) for r in named]
        table = tables_of(origins)[0]
        names = sorted({column for source, column in map(split_origin, origins) if source == table} - {EVERY})
        message = f"`*` takes {listed(names) or 'the columns'} from {self._words.name(table)}{effect}"
        return [self._words.about_input(case.node, table, message)]

    def _rebound(self, case: Case, columns: set[str], table: str) -> Remark:
        """Why the same SQL means something else."""
        before = {(reading.query, reading.at): reading for reading in case.was.readings} if case.same_sql else {}
        after = {(reading.query, reading.at, reading.origin) for reading in case.now.readings}
        for reading in before.values():
            if (reading.query, reading.at, reading.origin) not in after:
                remark = self._words.reading(case.node, reading, " today, and would silently mean something else")
                return remark._replace(help="qualify the name with its table")
        what = "its rows" if ROWS in columns else f"the values of {listed(sorted(columns))}"
        if case.is_rewritten:
            table = case.inspected()[0]
            message = f"{what} can change: its Jinja writes other SQL for the new columns of {self._words.name(table)}"
        else:
            message = f"{what} can change with the columns of {self._words.name(table)}"
        return self._words.about_input(case.node, table, message)

    def _shape(self, case: Case) -> list[Reason]:
        inputs = [table for table, shift in case.inputs.items() if shift.needs_rebinding]
        if not (case.reshapes and inputs):
            return []
        new = case.new
        parts = (("loses", new.lost), ("gains", new.added), ("retypes", new.retyped)) if new else ()
        summary = " and ".join(f"{verb} {listed(sorted(names))}" for verb, names in parts if names)
        message = f"it {summary or 'changes the order of its columns'}"
        if not new:
            message = (
                f"its query's columns change, but not its table's (on_schema_change: {case.node.on_schema_change})"
            )
        return [Reason(Verdict.RESHAPED, inputs, [Remark(case.node, message, None, "", 0)])]


def _reshaped_names(case: Case) -> set[str]:
    """The columns that come, go or take another type, in its inputs and in its own table."""
    tables = (case.new, *(shift.table for shift in case.inputs.values()))
    return set[str]().union(*(Shift(table=table).names() for table in tables))


def _losers(case: Case, name: str) -> tuple[str, ...]:
    """The inputs whose loss keeps a template from writing this name, with or without a prefix or suffix."""
    lost = {table: shift.table.lost for table, shift in case.inputs.items() if shift.table}
    exact = tuple(table for table, names in lost.items() if name in names)
    return exact or tuple(table for table, names in lost.items() if any(each in name for each in names))


def _is_rows(reading: Reading) -> bool:
    return split_origin(reading.origin)[1] == ROWS


def _left_behind(case: Case, now: Result) -> set[str]:
    """Columns that a table keeps though its query no longer fills them."""
    if not (case.reshapes and case.node.on_schema_change):
        return set()
    written = {output.name.lower() for output in now.outputs}
    before = {out.name.lower() for out in case.was.result.outputs} if case.was.result else by_name(case.old.columns)
    unwritten = {*now.lost, *(before if now.complete else ())} - written - by_name(case.node.managed_columns).keys()
    return unwritten - (case.new.lost.keys() if case.new else set())


def _narrowed(case: Case) -> set[str]:
    return set(case.new.narrowed if case.new else ())
