"""How tables stand once a change has reached them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from foreshock._impact.locate import Remark
from foreshock._sql.binding import EVERY, ROWS, Origin, Result, Table, origin, split_origin


@dataclass(slots=True)
class Shift:
    """What a change did to one table, as its readers meet it."""

    via: tuple[str, ...] = ()
    causes: frozenset[str] = frozenset()
    table: Table | None = None
    """Set when its columns differ."""
    drifted: set[str] = field(default_factory=set)
    """Columns whose values can change, in lower case, or ROWS."""
    stopped_by: str = ""
    """The node that breaks: this one, or one above it."""
    doubted: str = ""
    """The unproven node: this one, or one above it."""
    inlined_faults: list[Remark] = field(default_factory=list)
    """Why an inlined model breaks. Its readers fail for the same reason."""
    dropped: bool = False
    relays: bool = False
    """It is a job, and what it writes has changed."""
    paths: dict[str, frozenset[tuple[str, ...]]] = field(default_factory=dict)
    """For those of `drifted` that hold JSON and change only in part, the paths that do."""

    def __bool__(self) -> bool:
        return bool(self.table or self.drifted or self.stopped_by or self.doubted or self.dropped or self.relays)

    @property
    def needs_rebinding(self) -> bool:
        return bool(self.table or self.relays)

    @property
    def only_adds(self) -> bool:
        return not self.drifted and bool(self.table) and not (self.table and (self.table.lost or self.table.retyped))

    def names(self) -> set[str]:
        """Every column that it touches."""
        table = self.table
        return self.drifted.union(table.lost, table.added, table.retyped) if table else self.drifted


class Shifts(dict[str, Shift]):
    """By node id."""

    def __init__(self) -> None:
        super().__init__()
        self.tables: dict[str, Table] = {}
        self.has_paths = False
        self._drifting: set[Origin] = set()

    def record(self, node_id: str, shift: Shift) -> None:
        self[node_id] = shift
        self.has_paths = self.has_paths or bool(shift.paths)
        if shift.table:
            self.tables[node_id] = shift.table
        self._drifting.update(origin(node_id, name) for name in shift.drifted)
        if shift.drifted - {ROWS}:
            self._drifting.add(origin(node_id, EVERY))

    def extent(self) -> int:
        """Grows with each node and each column that is reached."""
        return len(self) + len(self._drifting)

    def drifting(self, origins: Iterable[Origin]) -> set[Origin]:
        return self._drifting.intersection(origins)

    def through(self, result: Result, table: Table) -> tuple[set[str], set[Origin]]:
        """The columns of `table`, built by a query with this result, that drift, and the inputs that make them."""
        causes = self.drifting(result.rows | result.feeds_unknown)
        drifted = {ROWS} if causes else set()
        for output in result.outputs:
            if not self._drifting.isdisjoint(output.origins):
                drifted.add(output.name.lower())
                causes |= self.drifting(output.origins)
        if result.passes:
            named = {output.name.lower() for output in result.outputs} | result.absent | {ROWS}
            for parent in filter(self.__contains__, result.passes):
                drifted |= self[parent].drifted - named
                causes.update(origin(parent, name) for name in self[parent].drifted - named)
        # A node may decide its rows by its own columns, through a unique key or by reading its own table.
        if any(origin(table.id, name) in result.rows for name in drifted):
            drifted.add(ROWS)
        return drifted, causes


def under_stored_names(drifted: set[str], result: Result, table: Table) -> set[str]:
    """Adds the table's columns that the SQL gives under no name, or under another: fields, and `count(*)`."""
    if not drifted - {ROWS}:
        return drifted
    outputs = {output.name.lower() for output in result.outputs}
    stored = {column.name.lower() for column in table.columns}
    misnamed = result.complete and not (drifted & outputs) <= stored
    return drifted | {name for name in stored - outputs if misnamed or name.partition(".")[0] in drifted}


def tables_of(origins: Iterable[Origin]) -> list[str]:
    return sorted({split_origin(each)[0] for each in origins})
