"""The SQL facet, set beside the datasets that the same events name."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from foreshock._estate import Query, TableName
from foreshock._estate.addresses import as_stored
from foreshock._estate.names import TableIndex, is_location, quoted_name
from foreshock._readers.openlineage.telling import Edge
from foreshock._sql import Scopes
from foreshock._sql.dialects import quote_of

_STAR = re.compile(r"(?:\bselect\s+(?:distinct\s+)?|[,.]\s*)\*", re.IGNORECASE)


class OwnSql:
    def __init__(
        self,
        texts: Sequence[str],
        dialect: str,
        inputs: Sequence[TableName],
        outputs: Sequence[TableName],
        scopes: Scopes,
    ) -> None:
        self.texts, self._dialect, self._inputs, self._outputs = texts, dialect, inputs, outputs
        self._scripts = [scopes.get(text, dialect) for text in texts]
        writes = [each.write for script in self._scripts for each in script.statements if each.write]
        self._read = {as_stored(name) for script in self._scripts for name in script.tables if name}
        self._written = {as_stored(write.table.name) for write in writes if write.table.name and not write.temporary}
        self.search_path = self._search_path()
        named = TableIndex((self._qualified(name), "") for name in self._read | self._written)
        self.unread_inputs = [table for table in inputs if not named.find(table)]
        self._unwritten = [table for table in outputs if not named.find(table)]

    def explains(self, edges: Collection[Edge]) -> bool:
        """Whether it accounts for all of this lineage. A job's code may do more with what its SQL returns."""
        if any(script.error for script in self._scripts) or self.unread_inputs:
            return False
        if self._unwritten and not self._fills_output:
            return False
        text = " ".join(self.texts).lower()
        words = set(re.findall(r"\w+", text))
        names = [edge.column for edge in edges] + [edge.output for edge in edges if self._unwritten]
        is_named = words.issuperset(re.findall(r"\w+", " ".join(names).lower()))
        return is_named or (not self._unwritten and bool(_STAR.search(text)))

    def queries(self) -> tuple[Query, ...]:
        """A bare SELECT, as dbt reports it, builds the job's one output."""
        start = f"create table {self._spelled(self._outputs[0])} as\n" if self._fills_output else ""
        return tuple(Query(start + text) for text in self.texts)

    @property
    def _fills_output(self) -> bool:
        is_select = all(len(s.statements) == 1 and not (s.error or s.statements[0].write) for s in self._scripts)
        return is_select and len(self._outputs) == 1

    def _search_path(self) -> TableName:
        """The events give in full the names that the SQL leaves short."""
        for name in sorted(self._read | self._written, key=lambda name: (len(name), name not in self._read, name)):
            whole = [table for table in (*self._inputs, *self._outputs) if table[-len(name) :] == name]
            if whole and len(whole[0]) > len(name):
                return whole[0][:-1]
        return ()

    def _qualified(self, name: TableName) -> TableName:
        missing = 0 if is_location(name) else max(0, len(self.search_path) + 1 - len(name))
        return (*self.search_path[:missing], *name)

    def _spelled(self, table: TableName) -> str:
        return quoted_name(table, quote_of(self._dialect))
