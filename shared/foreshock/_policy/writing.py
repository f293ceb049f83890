"""Whether a table is given values for a column."""

from __future__ import annotations

from typing import Literal

from foreshock._impact import World
from foreshock._sql.binding import split_origin

State = Literal["written", "missing", "null"]


def state_of(world: World, table: str, column: str) -> State:
    """In doubt, it is written."""
    node, known, name = world.estate.nodes[table], world.table(table), column.lower()
    listed = [*known.columns, *(node.declared_columns if node.type == "source" else ())]
    if name in {each.name.lower() for each in listed}:
        return "null" if _is_null(world, table, name, frozenset()) else "written"
    is_field = any(name.startswith(f"{each.name.lower()}.") for each in listed)
    return "missing" if (known.complete and not known.dated and not is_field) or name in known.absent else "written"


def _is_null(world: World, table: str, column: str, seen: frozenset[str]) -> bool:
    """A constant null, here or in the models that hand the column on."""
    node = world.estate.nodes.get(table)
    query = next((each for each in node.queries if each.role == "build"), None) if node else None
    if not (node and query) or table in seen or not (result := world.binding(table).result):
        return False
    if not (output := next((each for each in result.outputs if each.name.lower() == column), None)):
        return False
    inputs = list(map(split_origin, output.origins))
    if not all(name == column and _is_null(world, above, name, seen | {table}) for above, name in inputs):
        return False
    from foreshock._sql.nulls import gives_null

    return gives_null(query.sql, node.dialect, column, null_input=bool(inputs))
