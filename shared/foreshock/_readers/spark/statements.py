"""What one query reads and writes, as plain data."""

from __future__ import annotations

from foreshock._estate import TableName
from foreshock._estate.facts import Fact
from foreshock._readers.spark.flow import Tracer
from foreshock._readers.spark.plans import Operator, Plan
from foreshock._readers.spark.tables import Table, written
from foreshock._readers.spark.text import is_cut, listed
from foreshock._readers.stated import Read


class Statement(Fact, frozen=True):
    target: TableName = ()
    creates: bool = False
    columns: tuple[tuple[str, tuple[Read, ...]], ...] = ()
    rows: tuple[Read, ...] = ()
    fetched: tuple[Read, ...] = ()
    """Columns that must exist, though they reach neither of those."""
    sent: tuple[tuple[str, str], ...] = ()
    """The queries that it sends over JDBC, each with the name by which its reads know it."""
    same_tables: tuple[tuple[TableName, TableName], ...] = ()
    gaps: tuple[str, ...] = ()
    """What the plan leaves out, as keys of `doubts.DOUBTS`."""
    cut_tables: tuple[TableName, ...] = ()
    """Those of which it may read more columns."""


def write_in(plan: Plan) -> tuple[Operator, Table] | None:
    return next(((each, table) for each in plan.root.walk() if (table := written(each))), None)


def statement_of(plan: Plan, command: Operator | None, target: Table | None) -> Statement:
    """`target` may come from the command of an outer query, for which this one does the writing."""
    tracer = Tracer(plan)
    below = command.children[-1:] if command else [plan.root]
    if not below:
        return Statement(target.name if target else (), gaps=("query",))
    flow = tracer.result(below[0])
    stated = _column_names(command) if command else []
    names = stated if len(stated) == len(flow.outputs) and flow.is_whole else [each.name for each in flow.outputs]
    columns: dict[str, set[Read]] = {}
    for name, output in zip(names, flow.outputs, strict=True):
        columns.setdefault(name.lower(), set()).update(output.reads)
    if not flow.is_whole:
        columns |= {name.lower(): set(flow.unnamed) for name in stated if name.lower() not in columns}
    is_whole = flow.is_whole or bool(stated)
    rows = flow.rows if is_whole else flow.rows | flow.unnamed
    tables = [*(scan.table for scan in tracer.scans), *filter(None, [target])]
    fetched = {read for scan in tracer.scans for read in scan.fetched}
    gaps = {gap for scan in tracer.scans for gap in scan.gaps}
    return Statement(
        target=target.name if target else (),
        creates=bool(target and target.creates and is_whole and columns),
        columns=tuple((name, tuple(sorted(reads))) for name, reads in columns.items() if name),
        rows=tuple(sorted(rows)),
        fetched=tuple(sorted(fetched.difference(rows, *columns.values()))),
        sent=tuple(sorted({(each.name[0], each.sql) for each in tables if each.sql})),
        same_tables=tuple(sorted({(each.name, each.path) for each in tables if each.path and len(each.name) > 1})),
        gaps=tuple(sorted(gaps | ({"target"} if target and not target.name else set()))),
        cut_tables=tuple(sorted({name for scan in tracer.scans if "fields" in scan.gaps for name in scan.names})),
    )


def _column_names(command: Operator) -> list[str]:
    """A write's last list of plain names, if that is whole."""
    lists = [each for each in command.arguments if each.startswith("[") and not any(mark in each for mark in "#=:")]
    return listed(lists[-1]) if lists and not is_cut(lists[-1]) else []
