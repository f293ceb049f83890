"""The steps of a comparison: pair the records, compare their graphs, and give each finding its path and risk."""

from __future__ import annotations

from collections.abc import Iterator

from foreshock._contracts.changes import FieldChange, FieldChangeKind
from foreshock._contracts.diff.fields import addition, compare_notes, nullability_change, removal
from foreshock._contracts.diff.graph import Pair, PairGraph
from foreshock._contracts.diff.paths import MOST_REPEATS, Paths, around
from foreshock._contracts.diff.records import Couple, Records
from foreshock._contracts.diff.rules import GRAVEST_FIRST, RISKS, Finding, quoted
from foreshock._contracts.inventory import Inventory, Record
from foreshock._contracts.shapes import MOST_PATHS, definition, fields_in, record_named, refuse_if_vast, too_vast

ROOT = "$"
"""Stands for a record that has no name."""


def compare(old: Inventory, new: Inventory, record: str | None = None) -> list[FieldChange]:
    """Gravest first. With `record`, only its changes, at their full paths through other records."""
    if record is None:
        refuse_if_vast(old)
        refuse_if_vast(new)
    comparison = _Comparison(old, new)
    changes = comparison.everything() if record is None else comparison.of(record_named(record, old, new))
    distinct = {(change.field, change.kind, change.message): change for change in changes}
    return sorted(distinct.values(), key=lambda change: (GRAVEST_FIRST.index(change.risk), change.field, change.kind))


class _Comparison:
    def __init__(self, old: Inventory, new: Inventory) -> None:
        self._old, self._new = old, new
        self._graph = PairGraph(old, new)
        self._records = Records(old, new, self._graph)

    def everything(self) -> Iterator[FieldChange]:
        couples = self._records.couples
        ends = {each.pair for each in couples if not each.place and fields_in(each.old.shape)}
        self._graph.leave_to(ends)
        paths = Paths(self._graph.leading_to_changes(ends), ends)
        told: set[Pair] = set()
        echoes = self._graph.echoes()
        for couple in sorted(couples, key=_speaks_last):
            findings = list(self._of_record(couple))
            if couple.old.is_table or (couple.pair not in told and not _is_told_by_fields(couple)):
                findings += paths.findings(couple.pair, MOST_PATHS)
                told.add(couple.pair)
            if paths.steps > MOST_PATHS:
                raise too_vast(self._new, couple.new)
            for finding in findings:
                if couple.old.places or (couple.pair, finding.kind, finding.path) not in echoes:
                    yield self._change(finding, couple.old, couple)
        for record in self._records.removed():
            yield from self._removal(record)
        for record in self._records.added():
            yield from self._addition(record)

    def of(self, record: Record) -> Iterator[FieldChange]:
        couples = [each for each in self._records.couples if record in (each.old, each.new)] or self._inlined(record)
        if not couples:
            yield from self._removal(record) if record in self._old.records else self._addition(record)
        changed = self._graph.leading_to_changes(set())
        for couple in couples:
            for finding in (*self._of_record(couple), *Paths(changed, set()).findings(couple.pair, MOST_REPEATS)):
                yield self._change(finding, couple.old, couple)

    def _inlined(self, record: Record) -> list[Couple]:
        """A record that the other side has only as a part of another."""
        key = definition(record.shape)
        return [Couple(record, record, pair) for keys, pair in self._graph.pairs.items() if key in keys][:1]

    def _of_record(self, couple: Couple) -> Iterator[Finding]:
        old, new = couple.old, couple.new
        if old.name == new.name:
            yield from compare_notes(old, new)
        elif old.is_table and new.is_table and self._graph.same_format and old.name.casefold() != new.name.casefold():
            guess = ": the rename is a guess" * couple.is_guess
            kind: FieldChangeKind = "aliased" if old.name in new.aliases else "renamed"
            yield Finding(kind, f"was renamed to `{new.name}`{guess}", to=(new.name,), is_guess=couple.is_guess)
        if (old.places or not old.name or not couple.pair.parents) and (
            change := nullability_change(old.shape, new.shape)
        ):
            yield Finding("nullable_changed", change)
        for body in self._records.bodies(couple):
            yield from around(body, couple.pair)
        if lost := self._records.places_lost(old):
            yield Finding("endpoint_removed", f"is no longer sent at {quoted(lost)}")

    def _removal(self, record: Record) -> Iterator[FieldChange]:
        """A record without a name has only its fields to tell by."""
        fields = [] if record.name else fields_in(record.shape)
        findings = [removal((field.name,), field) for field in fields]
        for finding in findings or [removal()]:
            yield self._change(finding, record, None)

    def _addition(self, record: Record) -> Iterator[FieldChange]:
        fields = [] if record.name else fields_in(record.shape)
        findings = [addition((field.name,), field)._replace(to=()) for field in fields]
        for finding in findings or [Finding("added", "was added")]:
            yield self._change(finding, record, None)

    def _change(self, finding: Finding, record: Record, couple: Couple | None) -> FieldChange:
        is_gone = finding.kind == "removed"
        holder = couple.new if couple and not is_gone else record
        at = finding.field if finding.field and finding.field.line else holder
        message = finding.message
        if couple and couple.place and finding.kind != "endpoint_removed":
            message += f" (at `{couple.place}`, which now sends `{couple.new.name}`)"
        elif record.is_input and finding.kind != "endpoint_removed":
            message += " (only sent to the service)"
        return FieldChange(
            field=".".join((record.name, *finding.path) if record.name else finding.path) or ROOT,
            kind=finding.kind,
            risk=RISKS[finding.kind],
            message=message,
            record=record.name,
            path=finding.path,
            to=finding.to,
            values=finding.values,
            is_guess=finding.is_guess,
            file=at.file or holder.file or (self._old if is_gone else self._new).file,
            line=at.line,
        )


def _speaks_last(couple: Couple) -> tuple[bool, bool, bool]:
    """Of several records with one definition, the first tells its changes: one that is read, and bears its name."""
    return couple.old.is_input, bool(couple.place), couple.old.name != couple.old.shape.name


def _is_told_by_fields(couple: Couple) -> bool:
    """A named enum or scalar is the type of the fields that use it, and they are what changes."""
    return bool(couple.pair.parents) and not couple.old.places and not fields_in(couple.old.shape)
