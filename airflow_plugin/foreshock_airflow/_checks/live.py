"""Binds tasks' SQL against the columns that their inputs have now."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from foreshock._estate import Node, TableName, split_name, table_name
from foreshock._estate.joining import join
from foreshock._estate.names import TableIndex, is_location, spelled
from foreshock._impact.explain import Explainer
from foreshock._impact.locate import Locator, Remark
from foreshock._impact.world import World
from foreshock._readers.jobs import tables_in_text
from foreshock._readers.lexing import without_comments
from foreshock._sql import Scopes
from foreshock.models import Evidence
from foreshock_airflow._checks.warehouse import Columns, Wanted
from foreshock_airflow._tasks import WHOLE_TABLE_DOUBTS

# The engine counts neither as a write, but both leave the table other than the warehouse has it now.
_RESHAPING = re.compile(
    r"\b(?:alter\s+table\s+(?:if\s+exists\s+)?|(?:table|view)\s+if\s+not\s+exists\s+)[^\s(;]+", re.I
)


class Inputs:
    """The tables that some tasks need to find when they start. What they write themselves is not among those."""

    def __init__(self, tasks: Sequence[Node], also_written: Iterable[TableName], scopes: Scopes) -> None:
        self._scopes = scopes
        self._reshaped = _index(name for task in tasks for name in _reshaped_by(task))
        self._created = _index(_name(text) for task in tasks for text in task.creates)
        self._written = _index([*also_written, *(_name(text) for task in tasks for text in task.writes)])

    def of(self, task: Node, with_targets: bool = False) -> list[Wanted]:
        """`with_targets` adds the tables that the tasks only fill."""
        in_sql = self._in_sql(task)
        names = dict.fromkeys([*map(_name, tables_of(task)), *in_sql])
        skipped = (self._reshaped, self._created) if with_targets else (self._reshaped, self._written)
        needed = (each for each in names if not any(own.find(each) for own in skipped))
        code = ";".join(without_comments(query.sql, task.dialect) for query in task.queries)
        return [Wanted(each, _in_its_case(in_sql.get(each, each), code)) for each in needed]

    def world(self, tasks: Sequence[Node], columns: Columns) -> World:
        tables = [
            Node(id=f"table.{spelled(name)}", name=".".join(name[-2:]), tool="airflow", type="table", relation=name,
                 columns=found)
            for name, found in columns.items()
        ]  # fmt: skip
        return World(join(tables, map(self._with_known_shapes_only, tasks)), self._scopes)

    def missing(self, task: Node, columns: Columns) -> dict[TableName, Evidence]:
        # A name picked out of SQL that does not parse may be no table at all.
        is_guessed = task.queries or (task.doubt and task.doubt not in WHOLE_TABLE_DOUBTS)
        certain = self._in_sql(task) if is_guessed else dict.fromkeys(map(_name, tables_of(task)))
        gone = [name for name in certain if columns.get(name, ()) is None and not self._written.find(name)]
        advice = "restore the table, grant this connection access to it, or stop reading it"
        remarks = (Remark(task, f"the table `{'.'.join(name)}` does not exist", advice, name[-1]) for name in gone)
        return dict(zip(gone, Locator("").evidence(remarks), strict=True))

    def doubts(self, world: World, task: Node) -> list[Evidence]:
        if task.doubt in WHOLE_TABLE_DOUBTS and not tables_of(task):
            return []  # It reads only files, which no connection can check.
        binding, explainer = world.binding(task.id), Explainer(world.estate)
        remarks = [Remark(task, task.doubt.reason, task.doubt.remedy)] if task.doubt else []
        for query, at, error in () if task.doubt else binding.unread:
            remarks.append(Remark(task, f"its SQL {error}", "check it by hand", "", query, at))
        remarks += (explainer.fault(task, replace(fault, tables=())) for fault in binding.faults if fault.unless)
        return Locator("").evidence(remarks)

    def _in_sql(self, task: Node) -> Mapping[TableName, TableName]:
        scripts = (self._scopes.get(query.sql, task.dialect) for query in task.queries)
        named = {task.qualified(name): name for script in scripts for name in script.tables if name}
        return {whole: name for whole, name in named.items() if not is_location(whole)}

    def _with_known_shapes_only(self, task: Node) -> Node:
        creates = tuple(text for text in task.creates if not self._reshaped.find(_name(text)))
        return replace(task, writes=creates, creates=creates)


def tables_of(task: Node) -> list[str]:
    """The warehouse names among its parents."""
    texts = (*task.parents, *(use.table for use in task.uses))
    return [text for text in texts if not text.startswith("airflow.") and not is_location(_name(text))]


def _reshaped_by(task: Node) -> Iterable[TableName]:
    for statement in (match for query in task.queries for match in _RESHAPING.findall(query.sql)):
        yield from map(task.qualified, tables_in_text(f"table {statement.split()[-1]}")[1])


def _in_its_case(name: TableName, code: str) -> TableName:
    """The engine's names are in lower case, but BigQuery tells `Sales` from `sales`, and so do quotes elsewhere."""
    pattern = r'[`"]?\.[`"]?'.join(f"({re.escape(part)})" for part in name)
    found = re.search(rf"(?<!\w){pattern}(?!\w)", code, re.IGNORECASE)
    return found.groups() if found else name


def _name(text: str) -> TableName:
    return table_name(*split_name(text))


def _index(names: Iterable[TableName]) -> TableIndex:
    return TableIndex((name, spelled(name)) for name in names if name)
