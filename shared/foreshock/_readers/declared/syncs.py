"""A source query with a field mapping. Evidence in the query names the destination fields that the column feeds."""

from __future__ import annotations

from collections.abc import Sequence

from foreshock._estate import Query
from foreshock._estate.facts import Fact
from foreshock._estate.graph import depth_first
from foreshock._readers.declared.statements import Piece, Place, assembled, column_sql, quoted
from foreshock._sql.dialects import rules_for
from foreshock._words import at_most, plural

_FIELDS_NAMED = 3


class Mapped(Fact, frozen=True):
    field: str
    column: str
    place: Place


def sync_query(sql: str, place: Place, mapping: Sequence[Mapped], destination: str, dialect: str) -> Query:
    """`sql` is one SELECT."""

    def source_of(fields: Sequence[str]) -> str:
        named = at_most([f"`{each}`" for each in fields], _FIELDS_NAMED)
        where = f" of {destination}" if destination else ""
        return f"the source of the {plural(len(fields), 'field')} {named}{where}"

    def piece(start: int, end: int | None, what: str = "its source query") -> Piece:
        return Piece(sql[start:end], what, place, sql.count("\n", 0, start))

    pieces = []
    for number, each in enumerate(mapping):
        item = (
            f"{', ' if number else 'select '}source.{column_sql(each.column, dialect)} as {quoted(each.field, dialect)}"
        )
        pieces.append(Piece(item, source_of([each.field]), each.place))
    pieces.append(Piece(" from (", "its source query", place))
    at = 0
    for (start, end), fields in sorted(_feeding(sql, mapping, dialect).items()):
        pieces += piece(at, start), piece(start, end, source_of(fields))
        at = end
    pieces += piece(at, None), Piece("\n) as source")
    return assembled([each for each in pieces if each.sql])


def _feeding(sql: str, mapping: Sequence[Mapped], dialect: str) -> dict[tuple[int, int], list[str]]:
    """For the place of each selected column, the fields that it leads to. It goes by names, and decides only words."""
    import sqlglot
    from sqlglot import exp

    try:
        tree = sqlglot.parse_one(sql, read=rules_for(dialect).parser or None)
    except (sqlglot.errors.SqlglotError, ValueError, RecursionError):
        return {}
    inputs: dict[str, list[exp.Column]] = {}
    for item in (item for select in tree.find_all(exp.Select) for item in select.expressions):
        inputs.setdefault(item.alias_or_name.lower(), []).extend(item.find_all(exp.Column))
    found: dict[tuple[int, int], list[str]] = {}
    for each in mapping:
        start = each.column.strip('"`').lower()
        names = depth_first([start], lambda name: [column.name.lower() for column in inputs.get(name, ())])
        for column in (column for name in names for column in inputs.get(name, ())):
            first, last = column.parts[0].meta, column.parts[-1].meta
            if "start" in first and "end" in last:
                found.setdefault((first["start"], last["end"] + 1), []).append(each.field)
    return found
