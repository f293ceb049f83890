"""Follows expression ids from a plan's scans to its result."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from foreshock._readers.spark.plans import Operator, Plan, is_scan
from foreshock._readers.spark.scans import Scan
from foreshock._readers.spark.text import EXPRESSION_ID, attribute, is_cut, listed
from foreshock._readers.stated import Read

Reads = frozenset[Read]
_NOTHING: Reads = frozenset()
_RELATIONS = frozenset(("LogicalRelation", "HiveTableRelation", "DataSourceV2Relation", "DataSourceV2ScanRelation"))
_MOVES_ROWS = re.compile(
    r"\w*(Exchange|QueryStage|ShuffleRead(er)?|ToRow|ToColumnar|CoalesceBatches)|AdaptiveSparkPlan|WriteFiles"
    r"|WholeStageCodegen|InputAdapter|SubqueryAlias|Repartition\w*|WindowGroupLimit|WithCTE|View|CommandResult"
)
_RUNS_CODE = re.compile(r"\w*(Map|CoGroup|SerializeFromObject|AppendColumns|TransformWithState|UDTF)\w*")
_GIVES_ROWS = re.compile(r"Scan (ExistingRDD|OneRowRelation)|Scan$")
_NEW_ID = re.compile(r"([^\[\](),#]*)#(\d+)")
_DISTINCT = re.compile(r"partial_\w+\(distinct ")
_FILTER_CLAUSE = re.compile(r" FILTER \(WHERE (.*)", re.DOTALL)


class Attribute(NamedTuple):
    name: str
    reads: Reads


@dataclass(frozen=True)
class Flow:
    """What an operator gives."""

    known: dict[str, Attribute] = field(default_factory=dict)
    """By expression id, all that is defined at or below it."""
    outputs: tuple[Attribute, ...] = ()
    rows: Reads = _NOTHING
    unnamed: Reads = _NOTHING
    """What feeds the attributes whose definitions the plan leaves out."""
    is_whole: bool = True
    """`outputs` are all of its columns."""

    @property
    def values(self) -> Reads:
        return _all(self.outputs) | (_NOTHING if self.is_whole else self.unnamed)


def _all(attributes: Iterable[Attribute]) -> Reads:
    return _NOTHING.union(*(each.reads for each in attributes))


class Tracer:
    """Traces one plan. It reads physical operators, and the logical ones that a write command shows."""

    def __init__(self, plan: Plan) -> None:
        self._subqueries = dict(plan.subqueries)
        self._flows: dict[Operator, Flow] = {}
        self._elsewhere: dict[str, Attribute] = {}
        self._ctes = {op.arguments[0]: op for op in plan.root.walk() if op.kind == "CTERelationDef" and op.arguments}
        self._for_distinct: set[Operator] = set()
        self.scans: list[Scan] = []

    def result(self, operator: Operator) -> Flow:
        flow = self._flow(operator)
        for subquery in self._subqueries.values():
            self._flow(subquery)
        return flow

    def _flow(self, operator: Operator) -> Flow:
        if operator not in self._flows:
            self._flows[operator] = Flow()  # A recursive CTE refers to itself.
            if _DISTINCT.search(operator.fields.get("Functions", "")):
                self._for_distinct.update(islice((each for each in operator.walk() if "Keys" in each.fields), 1, 3))
            self._flows[operator] = self._step(operator)(operator, self._input(operator))
        return self._flows[operator]

    def _step(self, operator: Operator) -> Callable[[Operator, Flow], Flow]:
        kind = operator.kind
        if _GIVES_ROWS.match(operator.name) or _RUNS_CODE.fullmatch(kind):
            return self._opaque
        if is_scan(operator.name) or kind in _RELATIONS:
            return self._scan
        if kind in ("ReusedExchange", "InMemoryRelation", "CTERelationRef"):
            return self._renamed
        if _MOVES_ROWS.fullmatch(kind):
            return lambda _, flow: flow
        steps = (
            ("Project$|InMemoryTableScan", self._project),
            ("Aggregate", self._aggregate),
            ("Join|CartesianProduct|Except|Intersect", self._join),
            ("Union", self._union),
            ("Window", self._window),
            ("EvalPython", self._python),
            ("Generate", self._generate),
            ("Expand", self._expand),
            ("^Sort$", self._sort),
            ("DeserializeToObject", self._deserialize),
        )
        if kind in ("TakeOrderedAndProject", "TopN"):
            return self._top
        return next((step for pattern, step in steps if re.search(pattern, kind)), self._other)

    def _input(self, operator: Operator) -> Flow:
        if len(operator.children) < 2:
            return self._flow(operator.children[0]) if operator.children else Flow()
        *others, last = self._children(operator)
        known = {key: value for flow in (*others, last) for key, value in flow.known.items()}
        has_one_input = operator.kind in ("Project", "Filter", "Aggregate")  # So the others are its subqueries.
        rows = last.rows.union(*(flow.rows | flow.values if has_one_input else flow.rows for flow in others))
        return replace(last, known=known, rows=rows, unnamed=last.unnamed.union(*(flow.unnamed for flow in others)))

    def _children(self, operator: Operator) -> list[Flow]:
        """Traced from the last, as a correlated subquery refers to the input that follows it."""
        return [self._flow(child) for child in reversed(operator.children)][::-1]

    def _reads(self, text: str, flow: Flow) -> Reads:
        found: set[Read] = set()
        for mark in EXPRESSION_ID.finditer(text):
            if known := flow.known.get(mark[1]) or self._elsewhere.get(mark[1]):
                # A string such as `order#1` is printed without quotes, and is no reference.
                if text[max(0, mark.start() - len(known.name)) : mark.start()].lower() == known.name.lower():
                    found |= known.reads
            elif mark[1] in self._subqueries:
                below = self._flow(self._subqueries[mark[1]])
                found |= below.values | below.rows
            else:
                found |= flow.unnamed
        return frozenset(found)

    def _giving(self, expressions: list[str], flow: Flow) -> Flow:
        """The flow with these outputs, each an attribute or `expression AS name#id`."""
        defined = [(named, self._reads(item, flow)) for item in expressions if (named := attribute(item))]
        outputs = {key: Attribute(name, reads) for (name, key), reads in defined}
        is_whole = len(defined) == len(expressions)
        unnamed = flow.unnamed if is_whole else flow.unnamed | flow.values
        return Flow(flow.known | outputs, tuple(outputs[key] for (_, key), _ in defined), flow.rows, unnamed, is_whole)

    @staticmethod
    def _defining(names: list[str], reads: Iterable[Reads], flow: Flow) -> Flow:
        """The flow with these attributes as its outputs, each fed by the reads at its position."""
        pairs = [(named, each) for item, each in zip(names, reads, strict=False) if (named := attribute(item))]
        outputs = {key: Attribute(name, each) for (name, key), each in pairs}
        if is_whole := len(pairs) == len(names):
            return replace(flow, known=flow.known | outputs, outputs=tuple(outputs.values()), is_whole=is_whole)
        return Flow(flow.known | outputs, tuple(outputs.values()), flow.rows, flow.unnamed | flow.values, is_whole)

    def _scan(self, operator: Operator, _: Flow) -> Flow:
        self.scans.append(scan := Scan(operator))
        flow = self._defining(scan.shown, (scan.reads((attribute(each) or ("",))[0]) for each in scan.shown), Flow())
        self._elsewhere |= flow.known
        unnamed = _NOTHING if flow.is_whole else scan.fetched - _all(flow.outputs)
        return replace(flow, rows=scan.rows | self._reads(scan.partition_filters, flow), unnamed=unnamed)

    def _renamed(self, operator: Operator, flow: Flow) -> Flow:
        if operator.kind == "CTERelationRef" and (cte := self._ctes.get(next(iter(operator.arguments), ""))):
            flow = self._flow(cte)
        names = listed(operator.fields.get("Output") or _first_list(operator))
        return self._defining(names, (each.reads for each in flow.outputs), flow)

    def _project(self, operator: Operator, flow: Flow) -> Flow:
        text = operator.fields.get("Output") or operator.fields.get("Arguments", "")
        if operator.kind == "InMemoryTableScan":
            return self._cached(listed(operator.fields.get("Output") or _first_list(operator)), flow)
        return self._giving(listed(text if text.endswith("]") else _first_list(operator) or text), flow)

    def _cached(self, names: list[str], flow: Flow) -> Flow:
        """A second use of a cached frame has ids of its own."""
        by_name = {each.name: each.reads for each in flow.outputs}
        return self._defining(names, (by_name.get((attribute(each) or ("",))[0], flow.values) for each in names), flow)

    def _aggregate(self, operator: Operator, flow: Flow) -> Flow:
        fields = operator.fields
        if "Keys" not in fields:
            keys, *rest = [listed(each) for each in operator.arguments if each.startswith("[")] or [[]]
            grouped = replace(flow, rows=flow.rows | self._reads(" ".join(keys if rest else ()), flow))
            return self._giving(rest[-1] if rest else keys, grouped)
        functions = listed(fields.get("Functions", ""))
        conditions = [found[1] for each in functions if (found := _FILTER_CLAUSE.search(each))]
        grouped = self._giving(listed(fields["Keys"]), flow)
        # Spark works out `count(distinct x)` by grouping on x first, which decides no row of the result.
        keys_decide = operator not in self._for_distinct and not re.search(r"\bgid#", fields["Keys"])
        deciding = grouped.values if keys_decide else _NOTHING
        grouped = replace(grouped, rows=flow.rows | deciding | self._reads(" ".join(conditions), flow))
        fed = [self._reads(each, flow) for each in functions]
        if "Results" not in fields:
            cut = flow.values if any(map(is_cut, functions)) else _NOTHING
            return replace(
                grouped, unnamed=grouped.unnamed.union(cut, *fed), is_whole=not functions and grouped.is_whole
            )
        results = listed(fields.get("Aggregate Attributes", ""))
        grouped = self._defining(results, fed, grouped) if len(results) == len(fed) else grouped
        return self._giving(listed(fields["Results"]), grouped)

    def _join(self, operator: Operator, flow: Flow) -> Flow:
        sides = self._children(operator)[-2:]
        words = f"{operator.name} {operator.fields.get('Join type') or operator.fields.get('Arguments', '')}"
        is_set = operator.kind in ("Except", "Intersect")
        kept = sides[:1] if is_set or re.search("LeftSemi|LeftAnti|ExistenceJoin", words) else sides
        keys = " ".join(text for label, text in operator.fields.items() if label not in ("Join type", "Input"))
        deciding = self._reads(keys, flow).union(*(side.values for side in sides if is_set))
        outputs = tuple(each for side in kept for each in side.outputs)
        joined = replace(flow, outputs=outputs, rows=flow.rows | deciding, is_whole=all(each.is_whole for each in kept))
        if exists := re.search(r"ExistenceJoin\((exists#\d+)", words):
            return _extended(joined, self._defining([exists[1]], [deciding], joined))
        return joined

    def _union(self, operator: Operator, flow: Flow) -> Flow:
        """Its columns keep the ids of the first branch."""
        first, *others = self._children(operator) or [flow]
        fits = first.is_whole and all(each.is_whole and len(each.outputs) == len(first.outputs) for each in others)
        merged = {}
        for at, output in enumerate(first.outputs):
            reads = output.reads.union(*(each.outputs[at].reads if fits else each.values for each in others))
            merged[id(output)] = Attribute(output.name, reads)
        known = {key: merged.get(id(each), each) for key, each in first.known.items()}
        unnamed = flow.unnamed if fits else flow.unnamed.union(*(each.values for each in others))
        return Flow(
            flow.known | known, tuple(merged[id(each)] for each in first.outputs), flow.rows, unnamed, first.is_whole
        )

    def _window(self, operator: Operator, flow: Flow) -> Flow:
        text = operator.fields.get("Arguments", "")
        return _extended(flow, self._giving(listed(_first_list(operator) or text), flow))

    def _python(self, operator: Operator, flow: Flow) -> Flow:
        calls, results, *_ = map(listed, (*operator.arguments, "", ""))
        fed = [self._reads(each, flow) for each in calls]
        if len(fed) != len(results):
            return self._other(operator, flow)
        return _extended(flow, self._defining(results, fed, flow))

    def _generate(self, operator: Operator, flow: Flow) -> Flow:
        generator, *lists = operator.arguments or [""]
        if not lists:
            return self._other(operator, flow)
        fed, made = self._reads(generator, flow), listed(lists[-1])
        kept = self._giving(listed(lists[0]), flow) if "#" in lists[0] or "Input" in operator.fields else flow
        kept = replace(kept, rows=flow.rows | fed)
        return _extended(kept, self._defining(made, [fed] * len(made), kept))

    def _expand(self, operator: Operator, flow: Flow) -> Flow:
        *_, projections, names = map(listed, ("", "", *operator.arguments))
        rows = [listed(each) for each in projections]
        if not rows or any(len(row) != len(names) for row in rows):
            return self._opaque(operator, flow)
        return self._defining(names, (self._reads(" ".join(each), flow) for each in zip(*rows, strict=True)), flow)

    def _sort(self, operator: Operator, flow: Flow) -> Flow:
        """A sort within partitions serves a join, a window or a write, which counts its keys itself."""
        return flow if operator.arguments[1:2] == ["false"] else self._other(operator, flow)

    def _top(self, operator: Operator, flow: Flow) -> Flow:
        lists = re.findall(r"(?:^|, |=)(\[.*?\])(?=, \[|, output=|, \d+|\)?$)", operator.fields.get("Arguments", ""))
        if len(lists) != 2:
            return self._other(operator, flow)
        return self._giving(listed(lists[1]), replace(flow, rows=flow.rows | self._reads(lists[0], flow)))

    @staticmethod
    def _deserialize(operator: Operator, flow: Flow) -> Flow:
        """Its one object stands for the columns below, and a JDBC write sends just those."""
        return flow

    def _opaque(self, operator: Operator, flow: Flow) -> Flow:
        """The job's own code, in which any input may decide any output, and the rows."""
        fed = flow.values.union(*(each.values for each in self._children(operator)))
        names = listed(operator.fields.get("Output", "")) or _new_attributes(operator, flow)
        flow = replace(flow, rows=flow.rows | fed)
        return self._defining(names, [fed] * len(names), flow) if names else flow

    def _other(self, operator: Operator, flow: Flow) -> Flow:
        """A filter, a limit, or an operator that we do not know: what it names decides its rows and its new columns."""
        text = " ".join(text for label, text in operator.fields.items() if label not in ("Input", "Output"))
        fed = self._reads(text, flow) | (flow.values if is_cut(text) and "Filter" not in operator.kind else _NOTHING)
        flow = replace(flow, rows=flow.rows | fed)
        if "Filter" in operator.kind or "Sort" in operator.kind:
            return flow
        names = listed(operator.fields.get("Output", "")) or _new_attributes(operator, flow)
        if "Output" in operator.fields and flow.known:
            return self._giving(names, replace(flow, unnamed=flow.unnamed | fed)) if names else flow
        return _extended(flow, self._defining(names, [fed] * len(names), flow))


def _first_list(operator: Operator) -> str:
    return next((each for each in operator.arguments if each.startswith("[")), "")


def _new_attributes(operator: Operator, flow: Flow) -> list[str]:
    found = _NEW_ID.findall(operator.fields.get("Arguments", ""))
    new = (f"{name.strip()}#{key}" for name, key in found if key not in flow.known)
    return list(dict.fromkeys(new))


def _extended(flow: Flow, added: Flow) -> Flow:
    return replace(added, outputs=flow.outputs + added.outputs, is_whole=flow.is_whole and added.is_whole)
