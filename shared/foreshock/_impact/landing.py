"""A question about a contract's fields is one about the places where they land."""

from __future__ import annotations

from collections.abc import Sequence

from foreshock._estate import Node
from foreshock._estate.facts import Landing
from foreshock._estate.graph import nearest_matches
from foreshock._estate.names import short_name
from foreshock.errors import UnknownNameError


def landings_of(contract: Node, name: str) -> list[Landing]:
    """Of that field and those within it, without any place that lies within another."""
    fields = (each for each in contract.fields if f"{each.name}.".startswith(f"{name}."))
    found = dict.fromkeys(landing for field in fields for landing in field.landings)
    outermost: list[Landing] = []
    for each in found:  # An object comes before its fields.
        if not any(_holds(outer, each) for outer in outermost):
            outermost.append(each)
    return outermost


def where_it_lands(field: str, landings: Sequence[Landing]) -> str:
    if not landings:
        return f"`{field}` matches no column, so no reader of it is known. `foreshock contract map` shows the matches."
    places = " and ".join(dict.fromkeys(map(_place, landings)))
    if any(each.is_guess for each in landings):
        return f"`{field}` is taken to land {places}, though other fields fit too. Set `columns` in foreshock.yml."
    return f"`{field}` lands {places}."


def field_named(contract: Node, typed: str) -> str:
    """It may start with its record's name, as `contract show` lists it."""
    plain = typed.replace("[]", "")
    for name in (typed, plain, plain.removeprefix(f"{contract.attributes['record']}.")):
        for spell in (str, str.lower):
            if found := next((each.name for each in contract.fields if spell(each.name) == spell(name)), None):
                return found
    nearest = nearest_matches(typed, (each.name for each in contract.fields))
    raise UnknownNameError(f"{contract.name} has no field `{typed}`.{nearest}")


def _holds(outer: Landing, inner: Landing) -> bool:
    if outer.table != inner.table or not outer.column:
        return outer.table == inner.table
    if outer.column == inner.column:
        return inner.path[: len(outer.path)] == outer.path
    return not outer.path and inner.column.startswith(f"{outer.column}.")


def _place(landing: Landing) -> str:
    table = short_name(landing.table)
    return f"{'within' if landing.path else 'in'} `{landing.column}` of {table}" if landing.column else f"in {table}"
