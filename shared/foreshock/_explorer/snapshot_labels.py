"""Each reader's edges with what the engine says of them, in the form that the page's `offline/format.ts` reads."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from foreshock._explorer.snapshot_evidence import Citations
from foreshock._explorer.snapshot_shapes import NEW_NAME, Effect, Inputs, Reactions, is_in_doubt
from foreshock._impact import World
from foreshock._impact.explain import Explainer
from foreshock._impact.locate import Remark
from foreshock._impact.probe import Probe
from foreshock._impact.shifts import Shift, under_stored_names
from foreshock._impact.tables import by_name
from foreshock._sql.binding import EVERY, ROWS, Origin, Result, origin, split_origin
from foreshock.models import Verdict

_WORD = re.compile(r"[^\W\d][\w$]*")
_A_FAULT = "a fault"


class Labels:
    """Of one reader. `numbers` gives each node's place in the snapshot."""

    def __init__(self, world: World, reader: str, numbers: Mapping[str, int], citations: Citations) -> None:
        self._world, self._numbers, self._cite = world, numbers, citations.cite
        self._node, self._binding = world.node(reader), world.binding(reader)
        self._parents = list(dict.fromkeys(world.estate.parents(reader)))
        self._words = Explainer(world.estate)

    def packed(self, reactions: Reactions) -> dict[str, Any]:
        number = self._numbers.__getitem__
        labels = {
            "inputs": [self._input(parent) for parent in self._parents],
            "flows": list(self._flows()),
            "cautions": list(self._cautions()),
            "breaks": [(number(t), name, self._cite(found, t, name)) for (t, name), found in reactions.breaks.items()],
            "carries": [(number(table), sorted(names)) for table, names in reactions.carries.items()],
            "star": self._cite([Remark(self._node, "", None, "", 0)]) if reactions.carries else None,
            "effects": dict(self._effects(reactions.effects)),
            "refreshed": dict(self._effects(reactions.refreshed)),
            "words": self._names_in_use(),
            **self._unknown_columns(),
        }
        return {key: value for key, value in labels.items() if value}

    def _input(self, parent: str) -> tuple[object, ...]:
        """Where it names the input, whether it breaks without it, and whether it shares the input's faults."""
        place = self._cite([self._words.about_input(self._node, parent, "")])[0]
        needs = self._breaks_on(parent, Shift(dropped=True))
        source = self._world.node(parent)
        inlines = source.is_inlined and self._breaks_on(parent, Shift(inlined_faults=[Remark(source, _A_FAULT)]))
        return self._numbers[parent], place, int(needs), int(inlines)

    def _breaks_on(self, parent: str, shift: Shift) -> bool:
        reasons = Probe(self._world, self._node.id, {parent: shift}).reasons()
        return any(reason.verdict is Verdict.BREAKS for reason in reasons)

    def _flows(self) -> Iterator[tuple[object, ...]]:
        """Which of its columns drift with each input's. None do when the column is merely named."""
        if self._node.doubt:
            yield from self._doubted_flows()
        result = None if self._node.doubt else self._binding.result
        targets = self._targets(result) if result else {}
        named = {reading.origin for reading in self._binding.readings if split_origin(reading.origin)[1] != ROWS}
        probe = Probe(self._world, self._node.id, {})
        mentioned = dict(self._mentioned_flows())
        for source in mentioned:
            targets.setdefault(source, set()).add(ROWS)
        for source in sorted({*targets, *named}):
            table, column = split_origin(source)
            if table in self._numbers:
                remarks = probe.readings(self._binding, source, ", which can change" if source in targets else "")
                remarks = mentioned.get(source, remarks)
                why, unnamed = (
                    self._cite(remarks, table, column),
                    () if source in named or source in mentioned else (1,),
                )
                yield self._numbers[table], column, sorted(targets.get(source, ())), why, *unnamed

    def _mentioned_flows(self) -> Iterator[tuple[Origin, list[Remark]]]:
        names = {name for mention in self._node.mentions if mention.is_deployed for name in mention.names}
        for parent in self._parents if names else ():
            table = self._world.table(parent)
            for name in sorted(names & by_name(table.columns).keys() if table.complete else names):
                reasons = Probe(self._world, self._node.id, {parent: Shift(drifted={name})}).reasons()
                drifts = (reason for reason in reasons if reason.verdict is Verdict.DRIFTS)
                yield origin(parent, name), [remark for reason in drifts for remark in reason.remarks]

    def _doubted_flows(self) -> Iterator[tuple[object, ...]]:
        for parent in self._parents:
            probe = Probe(self._world, self._node.id, {parent: Shift(drifted={ROWS})})
            for reason in probe.reasons():
                if reason.verdict is Verdict.DRIFTS:
                    yield self._numbers[parent], ROWS, sorted(probe.case.drifted), self._cite(reason.remarks)

    def _targets(self, result: Result) -> dict[Origin, set[str]]:
        table = None if self._node.is_test else self._world.table(self._node.id)
        targets = {source: {ROWS} for source in result.rows | result.feeds_unknown}
        for output in result.outputs:
            name = output.name.lower()
            reached = under_stored_names({name}, result, table) if table else {name}
            reached |= {ROWS} if origin(self._node.id, name) in result.rows else set()
            for source in output.origins:
                targets.setdefault(source, set()).update(reached)
        return targets

    def _unknown_columns(self) -> dict[str, object]:
        """The inputs whose columns come through a star unseen, the names that do not, and those that decide rows."""
        result = self._binding.result
        if self._node.doubt or not (result and result.passes):
            return {}
        return {
            "passes": [self._numbers[table] for table in result.passes if table in self._numbers],
            "withheld": sorted({output.name.lower() for output in result.outputs} | result.absent),
            "keys": sorted(name for table, name in map(split_origin, result.rows) if table == self._node.id),
        }

    def _cautions(self) -> Iterator[tuple[object, ...]]:
        """The columns whose drift leaves it unproven."""
        if not is_in_doubt(self._node, self._binding):
            return
        mentioned = {name for mention in self._node.mentions for name in mention.names}
        for parent in self._parents:
            always = self._doubts(parent, NEW_NAME)
            found = {EVERY: always, ROWS: self._doubts(parent, ROWS)}
            for name in sorted({*by_name(self._world.table(parent).columns), *mentioned}) if not always else ():
                found[name] = self._doubts(parent, name)
            yield from (
                (self._numbers[parent], name, self._cite(why, parent, name)) for name, why in found.items() if why
            )

    def _doubts(self, parent: str, column: str) -> list[Remark]:
        reasons = Probe(self._world, self._node.id, {parent: Shift(drifted={column})}).reasons()
        return [remark for reason in reasons if reason.verdict is Verdict.UNPROVEN for remark in reason.remarks]

    def _effects(self, effects: Mapping[Inputs, Effect]) -> Iterator[tuple[str, object]]:
        for inputs, effect in effects.items():
            reasons = [
                (reason.verdict, [self._numbers[t] for t in reason.inputs], self._cite(reason.remarks))
                for reason in effect.reasons
            ]
            key = "\t".join(f"{self._numbers[parent]}{shape}" for parent, shape in inputs)
            yield key, (reasons, sorted(effect.drifted), effect.shape, sorted(effect.touched))

    def _names_in_use(self) -> str:
        """Words that a renamed column might collide with, besides the columns of the reader and its inputs."""
        node = self._node
        texts = [*(query.sql for query in node.queries), *(use.column for use in node.uses)]
        texts += [name for mention in node.mentions for name in mention.names]
        texts += [column.name for column in node.declared_columns]
        tables = [node.id, *self._parents] if not node.is_test else self._parents
        columns = {name for table in tables for name in by_name(self._world.table(table).columns)}
        return " ".join(sorted(set(_WORD.findall(" ".join(texts).lower())) - columns))
