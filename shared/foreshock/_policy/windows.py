"""What a deprecation window asks of a change."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from foreshock._estate import Node
from foreshock._estate.facts import Deprecation
from foreshock._impact import Outcome, World
from foreshock._policy.marks import Marks
from foreshock._policy.notice import TOO_EARLY, obstacles, terms
from foreshock._policy.objection import Objection
from foreshock._policy.readers import Reader, Readers, called
from foreshock._policy.writing import state_of
from foreshock._words import letters, listed
from foreshock.errors import UnknownNameError
from foreshock.models import ChangeKind, Evidence, Verdict

BAD_MARK = "bad-mark"
_NAME = re.compile(r"""[`"]?([\w.]+)[`"]?""")
_FATES = {"missing": "is not among its columns", "null": "is filled with a constant null"}


def subject(table: Node, column: str) -> str:
    return f"{called(table)}.{column}" if column else called(table)


def at_mark(table: Node, mark: Deprecation, root: str, message: str, advice: str | None = None) -> Evidence:
    if mark.file and not mark.fault:
        return Evidence(file=mark.file, line=mark.line, message=message, help=advice)
    from foreshock._readers.dbt.mark_lines import mark_line

    file, line = table.config_file or table.file, None
    with suppress(OSError):
        line = mark_line(Path(root, file).read_text("utf-8-sig", "replace"), table, mark)
    return Evidence(file=file, line=line or 1, message=message, help=advice)


@dataclass
class Windows:
    """`earlier_world` gives the state in which a node is to be looked for among the earlier readers."""

    outcome: Outcome
    world: World
    earlier: Marks
    later: Marks
    earlier_world: Callable[[Node], World]

    def objections(self) -> Iterator[Objection]:
        """Removal is judged by the earlier mark, since the change may delete or rewrite it."""
        gone = set()
        for table, mark in self.earlier:
            if table in self._before and (how := self._removal(table, mark)):
                gone.add((table, mark.column.lower()))
                yield from self._removed(self._nodes.get(table) or self._before[table], mark, how)
        for table, mark in self.later:
            if mark.fault:
                yield self._against(self._nodes[table], mark, BAD_MARK, mark.fault, "correct the mark")
            if (table, mark.column.lower()) not in gone and self._is_open(table, mark):
                yield from self._written(self._nodes[table], mark)
                yield from self._read(self._nodes[table], mark)

    @property
    def _nodes(self) -> Mapping[str, Node]:
        return self.world.estate.nodes

    @property
    def _before(self) -> Mapping[str, Node]:
        return self.outcome.before.estate.nodes

    @cached_property
    def _moved(self) -> set[str]:
        """The code of the nodes that are gone, which may live on under another name."""
        gone = (node for key, node in self._before.items() if key not in self._nodes)
        return {node.logic for node in gone if node.logic and not node.is_test}

    def _is_open(self, table: str, mark: Deprecation) -> bool:
        """A contract may go on listing what it has removed."""
        promise = self.later.promises.get(table)
        return not (promise and mark.file and (promise.is_payload or letters(mark.column) not in promise.fields))

    def _removal(self, table: str, mark: Deprecation) -> str:
        """What becomes of it, or nothing if it stays."""
        name, node, shift = mark.column.lower(), self._nodes.get(table), self.outcome.shifts.get(table)
        if node is None or not name:
            return "" if node else "would go"
        losses = (each for each in self.outcome.changes if each.kind in (ChangeKind.DROP, ChangeKind.RENAME))
        if any(each.id == table and (each.column or "").lower() == name for each in losses):
            return "would go"
        if shift and shift.table and name in shift.table.lost:
            return "would go"
        was, now = self.earlier.promises.get(table), self.later.promises.get(table)
        if mark.file and now and letters(name) not in now.fields and (not was or letters(name) in was.fields):
            return "would leave its contract"
        if node.type == "source" and mark.key and not self.later.get(table, name):
            declared = {each.name.lower() for each in node.declared_columns}
            return "" if name.partition(".")[0] in declared else "would leave its source's YAML"
        state = state_of(self.world, table, name)
        if state == "written" or state_of(self.outcome.before, table, name) != "written":
            return ""
        # A snapshot keeps a column that its query no longer gives, so no drop is seen.
        return "would be filled with a constant null" if state == "null" else "would no longer be written"

    def _removed(self, table: Node, mark: Deprecation, how: str) -> Iterator[Objection]:
        start = f"`{subject(table, mark.column)}` is deprecated and {how}, but"
        if held := list(obstacles(mark, self.later.version(table.id))):
            causes = "; and ".join(each.cause for each in held)
            yield self._against(table, mark, TOO_EARLY, f"{start} {causes}", held[0].advice)
        if left := self._readers_left(table, mark):
            asked = f"{called(table)} --column {mark.column}" if mark.column else called(table)
            message = f"{start} {listed(left)} still read{'s' * (len(left) == 1)} it"
            yield self._against(table, mark, "still-read", message, f"`foreshock audit {asked}` lists what to change")

    def _readers_left(self, table: Node, mark: Deprecation) -> list[str]:
        if table.id in self._nodes:
            readers = Readers(self.world, table.id, mark.column).by_id.values()
            return [each.name for each in readers if each.how == "names" and not each.is_advisory]
        harmed = (
            self._nodes[key]
            for key, finding in self.outcome.findings.items()
            if finding.via == (table.id,) and finding.verdict in (Verdict.BREAKS, Verdict.BLOCKED)
        )
        return [node.name for node in harmed if not node.is_advisory and not mark.column]

    def _written(self, table: Node, mark: Deprecation) -> Iterator[Objection]:
        name = subject(table, mark.column)
        if mark.column and (state := state_of(self.world, table.id, mark.column)) != "written":
            was = state_of(self.outcome.before, table.id, mark.column) if table.id in self._before else state
            advice = "keep writing it until it may go" if was == "written" else "write it, or delete the mark"
            message = f"`{mark.column}` is deprecated in {table.name}, and {_FATES[state]}"
            is_due = not any(obstacles(mark, self.later.version(table.id)))
            refusal = self._against(table, mark, "not-written", message, advice)
            yield replace(refusal, fails=was == "written" and not is_due, is_news=was == "written")
        if lack := self._lack_of_replacement(table, mark):
            message = f"`{name}` is to be replaced by `{mark.replacement}`, which {lack}"
            yield self._against(table, mark, "replacement-not-written", message, "write both until the old one may go")

    def _lack_of_replacement(self, table: Node, mark: Deprecation) -> str:
        """A sentence in place of a name is advice for people, and is not verified."""
        if not (found := _NAME.fullmatch(mark.replacement)):
            return ""
        if not mark.column:
            return "" if self._table_called(found[1]) else "is no table of this project"
        other, _, column = found[1].rpartition(".")
        home = self._table_called(other) if other else None
        state = state_of(self.world, home.id, column) if home else state_of(self.world, table.id, found[1])
        fates = {"missing": f"{(home or table).name} does not have", "null": _FATES["null"]}
        return fates.get(state, "")

    def _table_called(self, name: str) -> Node | None:
        try:
            return self.world.estate.find(name)
        except UnknownNameError:
            return next((self._nodes[each] for each in self.world.estate.known_as(name)), None)

    def _read(self, table: Node, mark: Deprecation) -> Iterator[Objection]:
        readers, earlier = Readers(self.world, table.id, mark.column), dict[World, dict[str, Reader]]()

        def is_new(reader: Reader) -> bool:
            node = self._nodes[reader.id]
            if reader.how != "names" or _is_tables_own(node, table) or node.logic in self._moved:
                return False
            if (world := self.earlier_world(node)) not in earlier:
                is_known = table.id in world.estate.nodes
                earlier[world] = Readers(world, table.id, mark.column).by_id if is_known else {}
            known = earlier[world].get(node.id)
            is_same_file = any(_same_code(world.estate.nodes[key], node, self._nodes) for key in earlier[world])
            is_old = is_same_file or (known and known.how in ("names", "unproven"))
            return not is_old and not readers.only_aliases(node.id, mark.replacement.rpartition(".")[2])

        for reader in (each for each in readers.by_id.values() if each.must_act):
            # After `dbt run` no test is compiled, which is no reason to warn its owner.
            if reader.how != "unproven" or not self._nodes[reader.id].is_test:
                yield self._reading(table, mark, reader, is_new(reader))

    def _reading(self, table: Node, mark: Deprecation, reader: Reader, is_new: bool) -> Objection:
        verb = "would start to read" if is_new else "may read" if reader.how == "unproven" else "reads"
        message = f"it {verb} `{subject(table, mark.column)}`, which is deprecated and {terms(mark)}"
        instead = f"read `{mark.replacement}` instead" if _NAME.fullmatch(mark.replacement) else mark.replacement
        first = reader.evidence[0]
        advice = first.help if reader.how == "unproven" else instead or "stop reading it"
        return Objection(
            rule="new-reader" if is_new else "deprecated-read",
            id=reader.id,
            name=reader.name,
            owner_team=reader.owner_team,
            evidence=replace(first, message=message, help=advice),
            fails=is_new and not reader.is_advisory,
            table=table.id,
            column=mark.column or None,
            is_news=is_new or not self.earlier.get(table.id, mark.column),
        )

    def _against(self, table: Node, mark: Deprecation, rule: str, message: str, advice: str) -> Objection:
        return Objection(
            rule=rule,
            id=table.id,
            name=called(table),
            owner_team=table.owner,
            evidence=at_mark(table, mark, self.world.estate.root, message, advice),
            column=mark.column or None,
        )


def _is_tables_own(node: Node, table: Node) -> bool:
    """A test of the table alone, such as one that holds the old column equal to the new."""
    return node.is_test and (node.parents == (table.id,) or (node.type == "unit_test" and node.parents[0] == table.id))


def _same_code(old: Node, new: Node, nodes: Mapping[str, Node]) -> bool:
    """An outside reader that has only moved."""
    return old.tool != "dbt" and old.id not in nodes and bool(old.queries) and old.queries == new.queries
