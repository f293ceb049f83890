"""Asks what a change to its inputs does to one reader, and goes no further."""

from __future__ import annotations

from collections.abc import Mapping

from foreshock._estate import Node
from foreshock._impact.judgement import Case, Reason
from foreshock._impact.locate import Remark
from foreshock._impact.propagation import Propagation, Settings
from foreshock._impact.shifts import Shift
from foreshock._impact.what_if import _column_shift, _notes
from foreshock._impact.world import World
from foreshock._sql.binding import Binding, Origin, Table
from foreshock.models import ChangeKind


class Probe(Propagation):
    """`jobs` are the bindings, after the change, of those inputs that are jobs."""

    def __init__(
        self,
        world: World,
        reader: str,
        inputs: Mapping[str, Shift],
        jobs: Mapping[str, Binding] | None = None,
        full_refresh: bool = False,
    ) -> None:
        super().__init__(world, world.estate, Settings(full_refresh=full_refresh))
        for node_id, shift in inputs.items():
            self.shifts.record(node_id, shift)
        for node_id, binding in (jobs or {}).items():
            self._after.keep(node_id, binding)
        self.case: Case = self._case(reader)

    def reasons(self) -> list[Reason]:
        """Also fills in `case.drifted`."""
        return self._judge.reasons(self.case)

    def readings(self, binding: Binding, column: Origin, effect: str) -> list[Remark]:
        """Where the reader, bound so, takes that column."""
        return self._judge._readings(Case(self.case.node, {}, binding, binding, self.case.old), {column}, effect)


def table_after(node: Node, old: Table, column: str, kind: ChangeKind, to: str = "") -> Table | None:
    """A table's columns once one of them has changed, as a what-if question starts from."""
    return _column_shift(node, old, [column], kind, to).table


def notes_on_loss(world: World, node: Node, column: str) -> list[str]:
    """What a what-if question says besides its verdicts when that column is dropped or renamed."""
    return _notes(world, node, column, ChangeKind.DROP)
