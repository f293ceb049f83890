"""The SQL by which a node makes a column, or lets one decide its rows."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import cache

from foreshock._impact.node_binding import bind_node
from foreshock._impact.results import NO_RESULT
from foreshock._readers.stated import in_words, is_stated
from foreshock._sql.bind.tracing import Place, TracingBinder
from foreshock._sql.binding import Origin, split_origin
from foreshock._sql.lower.pieces import Piece, pieces
from foreshock._walk.edges import Role
from foreshock._walk.paths import Key, Paths

_Quote = tuple[int, Piece]
"""With the number of its query."""


class Expressions:
    """Of one node. The binder says which places matter, so only the cutting of the text is done here."""

    def __init__(self, paths: Paths, node_id: str) -> None:
        world, tracer = paths.world, TracingBinder()
        node = self._node = world.estate.nodes[node_id]
        binding = bind_node(node, world.surroundings(node, lambda _: world.table(node_id)), world.scopes, tracer)
        self._columns, self._places = paths.columns, tracer.places
        self._outputs, self._rows = paths.outputs(node, binding), (binding.result or NO_RESULT).rows
        self._stated = [reading for reading in binding.readings if reading.query < 0]
        scripts = [world.scopes.get(query.sql, node.dialect) for query in node.queries]
        traced = {id(place.script): place.script for place in tracer.places.values()}
        self._queries = {key: scripts.index(script) for key, script in traced.items() if script in scripts}
        self._pieces = cache(lambda query: pieces(node.queries[query].sql, node.dialect))

    def making(self, column: str) -> list[str]:
        """In the order of the text, so a CTE's part comes first."""
        markers = [each for each in self._outputs.get(column.lower(), ()) if each in self._places]
        return self._quoted(markers, also=self._untouched(markers))

    def _untouched(self, markers: list[Origin]) -> list[_Quote]:
        """Names that reach the column as they are, in one branch of a union, while another works it out."""
        held = {marker: self._holding(self._places[marker]) for marker in markers}
        working = [marker for marker in markers if any(not piece.only_passes for _, piece in held[marker])]
        consumed = {each for marker in working for each in (marker, *self._places[marker].value.origins)}
        names = {marker for marker in markers if self._places[marker].kind == "name"}
        made = names.union(working)
        first = (marker for marker in names - consumed if made.isdisjoint(self._places[marker].value.origins))
        return [quote for marker in first for quote in held[marker]]

    def using(self, source: Key, role: Role) -> list[str]:
        """Where an input decides rows, or is only named."""
        markers = (each for each in (self._rows if role == "rows" else self._places) if each in self._places)
        using = [each for each in markers if any(self._means(o, source) for o in self._places[each].value.origins)]
        stated = [reading.clause for reading in self._stated if self._means(reading.origin, source)]
        return list(dict.fromkeys([*self._quoted(using, or_bare=not stated), *stated]))

    def _means(self, column: Origin, source: Key) -> bool:
        return split_origin(column) == source or source in self._columns.meant_by(column)

    def _quoted(self, markers: Iterable[Origin], or_bare: bool = True, also: Collection[_Quote] = ()) -> list[str]:
        places = (self._places[each] for each in markers if each in self._places)
        quotes = sorted({quote for place in places for quote in self._holding(place)})
        telling = [quote for quote in quotes if not quote[1].only_passes or quote in also]
        if not telling and or_bare:
            telling = [quote for quote in quotes if quote[1].last_word != "*"][:1] or quotes[:1]
        outermost = (quote for quote in telling if not any(_is_within(quote, other) for other in telling))
        stated = {query for query, _ in telling if is_stated(self._node.queries[query])}
        return list(
            dict.fromkeys(in_words(piece.text) if query in stated else piece.text for query, piece in outermost)
        )

    def _holding(self, place: Place) -> list[_Quote]:
        query = self._queries.get(id(place.script))
        if query is None:
            return []
        if place.at < 0:
            return [(query, piece) for piece in self._constants(query, place)]
        around = [piece for piece in self._pieces(query) if piece.start <= place.at <= piece.end]
        if place.kind == "alias":
            around = [piece for piece in around if piece.is_entry and piece.last_word == place.name.lower()]
        elif around[1:] and around[0].only_passes and not around[1].names_tables:
            del around[0]  # In `where a in (select b from t)`, `b` alone says nothing.
        return [(query, piece) for piece in around[:1]]

    def _constants(self, query: int, place: Place) -> list[Piece]:
        """An entry that names no column has no place of its own. Those with one alias are told apart by their order."""
        own = [each for each in self._places.values() if each.script is place.script]
        taken = [each.at for each in own if each.kind == "name"]
        named = (piece for piece in self._pieces(query) if piece.is_entry and piece.last_word == place.name.lower())
        free = list({p.text: p for p in named if not any(p.start <= at <= p.end for at in taken)}.values())
        alike = [each.value.digest for each in own if each.at < 0 and each.name.lower() == place.name.lower()]
        return [free[alike.index(place.value.digest)]] if len(free) == len(alike) else free


def _is_within(inner: _Quote, outer: _Quote) -> bool:
    (query, piece), (other_query, other) = inner, outer
    holds = query == other_query and other.start <= piece.start and piece.end <= other.end and piece != other
    return holds and not other.names_tables
