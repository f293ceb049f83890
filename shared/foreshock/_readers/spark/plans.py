"""A query's operators, from the two forms that an event gives.

The formatted description, Spark's default from 3.1, lists every column. The tree of one-line summaries is always there,
but cuts long lists and leaves out what an aggregate's results are called.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import msgspec

from foreshock._readers.spark.text import EXPRESSION_ID, items

_PLAN_ID = re.compile(r", \[(?:id=#|plan_id=)\d+\]")
_SHORTENED = re.compile(r"\.\.\. \d+ more characters?\s*$")
_HEADING = "== Physical Plan ==\n"
_SECTION = re.compile(r"^(Subquery:\d+ Hosting .*|Subplan:\d+|===== .* =====)\n", re.MULTILINE)
_DETAILS = re.compile(r"\n\n\((\d+|unknown)\) ")
_STAGE_OF_PLAN = re.compile(r"^[ :+-]*== \w+ Plan ==\n", re.MULTILINE)
_TREE_LINE = re.compile(r"^([ :+-]*)(?:\* )?(.+?) \((\d+|unknown)\)(?:, Statistics[^\n]*)?$", re.MULTILINE | re.DOTALL)
_FIELD = re.compile(r"^([A-Z][A-Za-z ]*?)(?: \[\d+\])? ?: ?", re.MULTILINE)
_END_OF_OUTPUT = re.compile(r"(?<=[\dL\[]\])\n")
_SUBQUERY = re.compile(r"(?:subquery|dynamicpruning)#(\d+)")
_REUSES = re.compile(r"Reuses operator id: (\d+)")
_SCAN_FIELD = re.compile(r",? (\w+): ")
_SCAN_OUTPUT = re.compile(r"\[(?:[^\[\]]*#\d+[^\[\]]*)?\]")
_SUMMED_UP = re.compile(r"\w+\(keys?=(\[.*\]), functions=(\[.*\])\)", re.DOTALL)


class Summary(msgspec.Struct, rename="camel"):
    """An event's `sparkPlanInfo`."""

    node_name: str = ""
    simple_string: str = ""
    children: list[Summary] = []
    metadata: dict[str, str] = {}

    def walk(self) -> Iterator[Summary]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(eq=False)
class Operator:
    name: str
    fields: dict[str, str] = field(default_factory=dict)
    children: list[Operator] = field(default_factory=list)
    """Subqueries and superseded plans come before the real input."""
    text: str = ""
    """All that the plan says of it."""

    @cached_property
    def kind(self) -> str:
        """`Project`, `InsertIntoHiveTable`. The GPU plugin's operators are Spark's own, with a prefix."""
        return re.split(r"[ (]", self.name.removeprefix("Execute "))[0].removeprefix("Gpu")

    @cached_property
    def arguments(self) -> list[str]:
        return items(self.fields.get("Arguments", ""))

    def walk(self) -> Iterator[Operator]:
        """From the top, and once each, though a plan reuses some."""
        waiting, seen = [self], set()
        while waiting:
            if (operator := waiting.pop()) not in seen:
                seen.add(operator)
                yield operator
                waiting += operator.children


@dataclass
class Plan:
    root: Operator
    subqueries: dict[str, Operator]
    """By expression id."""


def plan_of(description: str, summary: Summary) -> Plan:
    is_whole = description.startswith(_HEADING) and not _SHORTENED.search(description[-50:])
    if is_whole and (plan := _described(_PLAN_ID.sub("", description), summary)):
        return plan
    subqueries: dict[str, Operator] = {}
    return Plan(_summarised(summary, subqueries), subqueries)


def is_scan(name: str) -> bool:
    return bool(re.match(r"(Gpu|Photon|Comet)?(File|Batch|MicroBatch|Continuous)?Scan ", f"{name} "))


def _described(description: str, summary: Summary) -> Plan | None:
    sections = ["", *_SECTION.split(description.removeprefix(_HEADING))]
    operators: dict[str, Operator] = {}
    roots = [
        (title, _tree(text, operators))
        for title, text in zip(sections[::2], sections[1::2], strict=True)
        if text.strip()
    ]
    if not roots or not (root := roots[0][1]) or not root.text:
        return None
    subqueries = {found[1]: tree for title, tree in roots if tree and (found := _SUBQUERY.search(title))}
    for operator in operators.values():
        if (reused := _REUSES.search(operator.text)) and reused[1] in operators:
            operator.children = [operators[reused[1]]]
        elif operator.name.startswith("Scan ExistingRDD"):
            # Only the summary shows the queries from which an RDD was made.
            operator.children = [_summarised(each, subqueries) for each in _summary_of(operator, summary).children]
        elif operator.fields.get("Location", "").endswith(" entries]"):
            paths = _summary_of(operator, summary).metadata.get("Location", "")
            operator.fields |= {"Location": paths} if paths.endswith("]") and "..." not in paths else {}
    return Plan(root, subqueries)


def _tree(text: str, operators: dict[str, Operator]) -> Operator | None:
    drawing, *details = _DETAILS.split(text)
    above: list[tuple[int, Operator]] = []
    for indent, name, number in _TREE_LINE.findall(_STAGE_OF_PLAN.sub("", drawing.strip("\n"))):
        operator = Operator(name) if number == "unknown" else operators.setdefault(number, Operator(name))
        while len(above) > 1 and above[-1][0] >= len(indent):
            above.pop()
        if above and operator not in above[-1][1].children:
            above[-1][1].children.append(operator)
        above.append((len(indent), operator))
    for number, block in zip(details[::2], details[1::2], strict=True):
        if number in operators:
            fields = _fields(_FIELD, block)
            if "Output" in fields:  # A connector may describe its scan on the next line, with no label.
                fields["Output"] = _END_OF_OUTPUT.split(fields["Output"])[0]
            operators[number].text, operators[number].fields = block.strip(), fields
    return above[0][1] if above else None


def _fields(label: re.Pattern[str], text: str) -> dict[str, str]:
    parts = label.split(text)
    return {name: value.strip() for name, value in zip(parts[1::2], parts[2::2], strict=True)}


def _summary_of(scan: Operator, summary: Summary) -> Summary:
    first = EXPRESSION_ID.findall(scan.text)[:1]
    scans = (each for each in summary.walk() if is_scan(each.node_name))
    return next((each for each in scans if first and EXPRESSION_ID.findall(each.simple_string)[:1] == first), Summary())


def _summarised(summary: Summary, subqueries: dict[str, Operator]) -> Operator:
    name, text = summary.node_name, _PLAN_ID.sub("", summary.simple_string.lstrip("!"))
    operator = Operator(name, {"Arguments": text.removeprefix(name).strip()}, text=text)
    if is_scan(name):
        output = _SCAN_OUTPUT.search(text)
        operator.fields = _fields(_SCAN_FIELD, text) | summary.metadata | {"Output": output[0] if output else "[]"}
    elif aggregate := _SUMMED_UP.fullmatch(text):
        operator.fields = {"Keys": aggregate[1], "Functions": aggregate[2]}
    for child in summary.children:
        below = _summarised(child, subqueries)
        if "Subquery" in child.node_name and (found := _SUBQUERY.search(child.simple_string)):
            subqueries.setdefault(found[1], below)
        else:
            operator.children.append(below)
    return operator
