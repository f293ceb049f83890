"""A contract's part in the diagram: its changed fields on the left, and the columns in which they land."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from foreshock._estate.names import short_name
from foreshock._report.diagram import Arrow, Box, shortened
from foreshock._words import counted, fold, in_a_line
from foreshock.models import Risk, Verdict

if TYPE_CHECKING:
    from foreshock._contracts.changes import FieldChange
    from foreshock._contracts.links import TiedChange
    from foreshock._report.review import Review

MOST_FIELDS = 12
_MIDDLE, _RIGHT = "Sources and staging", "Models and consumers"


class ContractPaths:
    def __init__(self, review: Review, most_fields: int) -> None:
        self._review, self._nodes = review, review.estate.nodes
        self._verdicts = {node.id: node.verdict for node in review.report.affected_nodes}
        self._ways = {node.id: [*node.via, node.id] for node in review.report.affected_nodes}
        telling = [each for each in review.fields if each.reaches or each.field.risk is not Risk.LOW]
        self.shown, self._hidden = fold(sorted(telling, key=self._rank), most_fields)

    def judging_values(self) -> set[str]:
        """The nodes that fail on an enum's values."""
        reached = (node for each in self.shown if each.field.values for node in each.reaches)
        return {node for node in reached if self._verdicts.get(node) is not Verdict.BLOCKED}

    def is_table(self, node_id: str) -> bool:
        return node_id in self._nodes and bool(self._nodes[node_id].relation)

    def before(self, boxes: list[Box], arrows: list[Arrow]) -> tuple[list[Box], list[Arrow]]:
        """The diagram of nodes, with the fields before it. Its sources give way to their columns."""
        drawn = {box.id for box in boxes}
        own = [arrow for each in self.shown for arrow in self._arrows(each, drawn, arrows)]
        solid = {arrow for arrow in own if not arrow.dashed}
        own = [arrow for arrow in own if not arrow.dashed or arrow._replace(dashed=False) not in solid]
        sources = {each.table for each in self._review.fields}
        replaced = {(each.table, self._first_step(each, node)) for each in self._review.fields for node in each.reaches}
        kept = [arrow for arrow in arrows if arrow[:2] not in replaced]
        ends = {end for arrow in kept for end in arrow[:2]}
        nodes = [self._placed(box, sources) for box in boxes if box.id not in sources or box.id in ends or box.verdict]
        columns = [self._column(each) for each in self.shown if _lands(each)]
        nodes.sort(key=lambda box: box.group == _RIGHT)
        return [*self._fields(), *columns, *nodes], [*own, *kept]

    def _rank(self, tied: TiedChange) -> tuple[int, int]:
        gravest = max((self._verdicts[each].gravity for each in tied.reaches if each in self._verdicts), default=-1)
        return -gravest, list(Risk).index(tied.field.risk)

    def _fields(self) -> Iterator[Box]:
        changes: dict[str, list[TiedChange]] = {}
        for each in self.shown:
            changes.setdefault(_field_id(each), []).append(each)
        for key, same in changes.items():
            said = in_a_line(list(dict.fromkeys(_said(each.field) for each in same)), 1)
            detail = shortened(said) + ("" if any(map(_lands, same)) else " (in no column)")
            yield Box(key, shortened(same[0].field.field), group=_frame(same[0]), detail=detail, is_focus=True)
        if more := set(map(_field_id, self._hidden)) - changes.keys():
            yield Box("\tmore", f"and {counted(len(more), 'more field')}", group=_frame(self._hidden[0]))

    def _column(self, tied: TiedChange) -> Box:
        column = ".".join((tied.column or "(the whole table)", *tied.inside))
        name = short_name(tied.table)
        return Box(_column_id(tied), shortened(name), group=_MIDDLE, detail=shortened(column))

    def _arrows(self, tied: TiedChange, drawn: set[str], known: list[Arrow]) -> Iterator[Arrow]:
        """A node's one way from the changes may start at another field, and it then needs an arrow from this one."""
        if not _lands(tied):
            return
        yield Arrow(_field_id(tied), _column_id(tied))
        reached = drawn.intersection(tied.reaches)
        led = {arrow.target for arrow in known if arrow.source in reached}
        for node_id in sorted(reached):
            parents = self._nodes[node_id].parents if node_id in self._nodes else ()
            above = next((each for each in parents if each in reached), None)
            if self._ways.get(node_id) == [tied.table, node_id] or (node_id not in led and tied.table in parents):
                yield Arrow(_column_id(tied), node_id)
            elif node_id not in led and above:
                yield Arrow(above, node_id)
            elif node_id not in led:
                # Models that only hand a payload or a value on have no verdict.
                yield Arrow(_column_id(tied), self._first_step(tied, node_id), dashed=True)

    def _first_step(self, tied: TiedChange, node_id: str) -> str:
        way = self._ways.get(node_id, [])
        return way[1] if way[1:] and way[0] == tied.table else node_id

    def _placed(self, box: Box, sources: set[str]) -> Box:
        node = self._nodes.get(box.id)
        is_staging = box.id in sources or bool(node and node.relation and not sources.isdisjoint(node.parents))
        kind = (
            "" if not node or node.type == "model" else node.type if node.tool == "dbt" else f"{node.tool} {node.type}"
        )
        return box._replace(group=_MIDDLE if is_staging else _RIGHT, detail=box.detail or kind)


def _said(change: FieldChange) -> str:
    if change.is_guess and change.to:
        return f"may be renamed to {'.'.join(change.to)}"
    return change.message.replace("`", "")


def _lands(tied: TiedChange) -> bool:
    return bool(tied.column or tied.change or tied.reaches)


def _frame(tied: TiedChange) -> str:
    return f"Contract {tied.contract}"


def _field_id(tied: TiedChange) -> str:
    return f"\tfield\t{tied.contract}\t{tied.field.field}"


def _column_id(tied: TiedChange) -> str:
    return "\t".join((tied.table, tied.column or "", *tied.inside))
