"""How much of an estate is proven: for which nodes every answer will be exact, and why not for the others."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator

import msgspec

from foreshock._estate import Doubt, Node
from foreshock._impact.locate import Locator, Remark
from foreshock._impact.probe import Probe, table_after
from foreshock._impact.rewriting import LET_DBT_DECIDE
from foreshock._impact.shifts import Shift
from foreshock._impact.world import World
from foreshock._sql.bind.frames import escapes
from foreshock._sql.scopes import paused_collector
from foreshock._words import listed
from foreshock.models import ChangeKind

_NAME_THEM = "select the columns that it needs from the frame first"
_NEW = "foreshock_new_column"
_INSPECTS = Doubt("its Jinja looks up a table's columns", LET_DBT_DECIDE)
_UNREAD = Doubt("Foreshock cannot read its SQL", "check the SQL; if the warehouse accepts it, please report it")
_OPEN = Doubt("not all of its columns are known", "build it, then run `dbt docs generate`")
_OUTSIDE = Doubt("dbt does not know this table's columns", "declare it as a source, then run `dbt docs generate`")
_FAULTY = Doubt(
    "its SQL does not fit the columns of what it reads",
    "mend it if it fails in dbt too; otherwise run `dbt docs generate`",
)


class Gap(msgspec.Struct, frozen=True):
    id: str
    name: str
    type: str
    file: str
    line: int | None
    detail: str


class Cause(msgspec.Struct, frozen=True):
    reason: str
    remedy: str
    nodes: list[Gap]


class Tally(msgspec.Struct, frozen=True):
    proven: int
    total: int


class Coverage(msgspec.Struct, frozen=True):
    proven: int
    total: int
    share: float
    by_type: dict[str, Tally]
    unproven: list[Cause]
    """The commonest first. A node may be under several."""


def coverage(world: World, progress: Callable[[int, int], None] | None = None) -> Coverage:
    nodes, locator = world.estate.nodes, Locator(world.estate.root)
    causes: dict[Doubt, dict[str, Gap]] = {}
    with paused_collector():
        world.analyse(nodes)
        for done, node in enumerate(nodes.values(), 1):
            if progress:
                progress(done, len(nodes))
            for doubt, gap in _gaps(world, node, locator):
                causes.setdefault(doubt, {}).setdefault(node.id, gap)
    doubted = {node_id for gaps in causes.values() for node_id in gaps}
    totals = Counter(node.type for node in nodes.values())
    lacking = Counter(nodes[node_id].type for node_id in doubted)
    proven = len(nodes) - len(doubted)
    return Coverage(
        proven,
        len(nodes),
        proven / len(nodes) if nodes else 1.0,
        {kind: Tally(total - lacking[kind], total) for kind, total in totals.most_common()},
        [
            Cause(doubt.reason, doubt.remedy, [gaps[key] for key in sorted(gaps)])
            for doubt, gaps in sorted(causes.items(), key=lambda entry: (-len(entry[1]), entry[0].reason))
        ],
    )


def _gaps(world: World, node: Node, locator: Locator) -> Iterator[tuple[Doubt, Gap]]:
    def gap(file: str = node.file, line: int | None = None, detail: str = "") -> Gap:
        return Gap(node.id, node.name, node.type, file, line, detail)

    def at(remark: Remark) -> Gap:
        evidence = locator.evidence([remark])[0]
        return gap(evidence.file, evidence.line, remark.message)

    if node.doubt:
        yield node.doubt, gap()
        return
    binding = world.binding(node.id)
    for query, place, error in binding.unread:
        yield _UNREAD, at(Remark(node, f"it {error}", None, "", query, place))
    for index, code in enumerate(node.queries):
        for place, how in escapes(code.sql) if code.places else ():
            yield Doubt(f"its Python code {how}", _NAME_THEM), at(Remark(node, "", None, "", index, place + 1))
    for mention in (each for each in node.mentions if not each.is_note):
        if names := _columns_among(world, node, mention.names):
            detail = f"only for {listed(names)}"
            remark = Remark(node, detail, None, names[0], source_at=mention.place_of(names[0]))
            yield mention.doubt, at(remark) if mention.at else gap(detail=detail)
        elif mention.at and not mention.names:
            yield mention.doubt, at(Remark(node, "", source_at=mention.at[0]))
    if binding.faults and (faults := world.faults(node.id)):
        yield _FAULTY, gap(faults[0].file, faults[0].line, faults[0].message)
    if node.relation and not (node.is_test or binding.unread or world.table(node.id).complete):
        yield _OPEN if node.tool == "dbt" else _OUTSIDE, gap()
    if doubt_of_inspection := _inspection_doubt(world, node):
        yield doubt_of_inspection, gap()


def _columns_among(world: World, node: Node, words: tuple[str, ...]) -> list[str]:
    """Those of the words that are, or may be, columns of the node or of its parents."""
    parents = [world.table(each) for each in world.estate.parents(node.id)]
    tables = [*parents, *([world.table(node.id)] if node.relation and not node.is_test else [])]
    columns = {column.name.lower() for table in tables for column in table.columns}
    known = [word for word in words if word in columns]
    return known or ([] if all(table.complete for table in parents) else list(words))


def _inspection_doubt(world: World, node: Node) -> Doubt | None:
    """Whether Jinja that looks up columns can be followed shows only when they change, so one is added to each."""
    tables = [world.estate.nodes[each] for each in node.inspects if each in world.estate.nodes and each != node.id]
    if not tables:
        return None
    inputs = {each.id: Shift(table=table_after(each, world.table(each.id), _NEW, ChangeKind.ADD)) for each in tables}
    rewrite = Probe(world, node.id, inputs).case.rewrite
    doubt = rewrite.doubt if rewrite else _INSPECTS
    return doubt and Doubt(doubt.reason.replace("that table's", "a table's"), doubt.remedy)
