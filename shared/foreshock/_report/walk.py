"""What `foreshock upstream` and `downstream` print."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from datetime import timezone
from typing import TYPE_CHECKING

from foreshock._report.style import BOLD, DIM, GUTTER, VERDICT_STYLES, Paint, width
from foreshock._words import counted, fold, in_a_line, more
from foreshock.models import Verdict

if TYPE_CHECKING:
    from foreshock._walk.answers import ProducingRun, ReachedColumn, Walk
    from foreshock._walk.edges import ColumnRef, Role

_Key = tuple[str, str]
_LONGEST_EXPRESSION, _EXPRESSIONS, _NAMES = 200, 5, 6
_ENDS = {"computed": "from no column", "unproven": "not traced further", "depth": "more beyond --depth"}


def render_walk(walk: Walk, paint: Paint, show_all: bool) -> str:
    paragraphs = _Columns(walk, paint, show_all).paragraphs() if walk.column else [list(_tables(walk, paint))]
    paragraphs += [list(_runs(walk, paint, show_all))]
    paragraphs += [[f"{paint('note:', BOLD)} {paint(note)}" for note in walk.notes], [paint(_summary(walk))]]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _tables(walk: Walk, paint: Paint) -> Iterator[str]:
    yield paint(f"{walk.direction.capitalize()} of {walk.table.name}", BOLD) + paint(f"  [{walk.table.kind}]", DIM)
    room = max((width(paint(node.name)) for node in walk.nodes), default=0)
    for node in walk.nodes:
        name = paint(node.name)
        yield f"{paint(f'{node.depth:>4}', GUTTER)}  {name}{' ' * (room - width(name))}  {paint(f'[{node.kind}]', DIM)}"


def _runs(walk: Walk, paint: Paint, show_all: bool) -> Iterator[str]:
    def when(run: ProducingRun) -> str:
        return f"{run.at.astimezone(timezone.utc):%Y-%m-%d %H:%M:%S} UTC"

    if not (run := walk.latest_run):
        return
    yield paint("Latest producing run", BOLD)
    facts = {
        "job": f"{run.job}  [{run.tool}]",
        "run": run.run_id + ("" if run.state == "success" else f"  ({run.state})"),
        "time": when(run),
        "inputs": in_a_line(run.inputs, _NAMES, show_all) if run.inputs else "none",
    }
    if later := walk.later_run:
        facts["since"] = f"run {later.run_id} of {later.job}: {later.state}, {when(later)}"
    yield from (f"  {paint(f'{label:<6}', DIM)}  {paint(text)}" for label, text in facts.items())


def _summary(walk: Walk) -> str:
    kinds = Counter(node.kind for node in walk.nodes).most_common()
    found = f"{counted(len(walk.nodes), 'node')} {walk.direction}: " + ", ".join(f"{n} {kind}" for kind, n in kinds)
    hidden = f" ({len(walk.passed)} left out by --mat)" if walk.passed else ""
    return (found if kinds else f"Nothing {walk.direction}") + hidden


def _key(ref: ColumnRef | ReachedColumn) -> _Key:
    return ref.node, (ref.column or "").lower()


class _Columns:
    def __init__(self, walk: Walk, paint: Paint, show_all: bool) -> None:
        self._walk, self._paint, self._show_all = walk, paint, show_all
        self._nodes = {node.id: node for node in (walk.table, *walk.nodes, *walk.passed)}
        self._hidden = {node.id for node in walk.passed}
        self._columns = {_key(column): column for column in walk.columns}
        self._next: dict[_Key, list[_Key]] = {}
        for step in (each for each in walk.steps if each.target.column):
            near, far = (step.target, step.source) if walk.direction == "upstream" else (step.source, step.target)
            self._next.setdefault(_key(near), []).append(_key(far))

    def paragraphs(self) -> list[list[str]]:
        is_up = self._walk.direction == "upstream"
        return [
            [self._paint("The value comes from" if is_up else "The value goes into", BOLD), *self._tree()],
            self._uses("rows", "The rows are decided by" if is_up else "It decides the rows of"),
            self._uses("value", "It goes into columns of unknown name in"),
            self._uses("named", "It is only named in"),
            self._unproven(),
        ]

    def _tree(self) -> Iterator[str]:
        paint, seen = self._paint, set()
        stack = [(_key(self._walk.columns[0]), "  ", "  ")]
        while stack:
            key, lead, indent = stack.pop()
            column, is_new = self._columns[key], key not in seen
            seen.add(key)
            remark = _ENDS.get(column.end or "", "") if is_new else "see above" if key in self._next else ""
            tag = f"  [{self._nodes[column.node].kind}]" + (f"  ({remark})" if remark else "")
            yield paint(lead, GUTTER) + paint(self._name(column), BOLD) + paint(tag, DIM)
            onward = self._onward(key) if is_new else []
            for text in self._quoted(column.expressions if is_new else []):
                yield paint(indent + ("|  " if onward else "   "), GUTTER) + paint(text)
            for number, each in enumerate(reversed(onward)):
                stack.append((each, indent + ("+- " if number else "`- "), indent + ("|  " if number else "   ")))

    def _onward(self, key: _Key) -> list[_Key]:
        """The next columns that are listed."""
        queue = list(dict.fromkeys(self._next.get(key, ())))
        for each in queue:  # grows
            queue += [k for k in self._next.get(each, ()) if k not in queue] if each[0] in self._hidden else ()
        return [each for each in queue if each[0] not in self._hidden]

    def _uses(self, role: Role, title: str) -> list[str]:
        readers: dict[str, dict[str, list[str]]] = {}
        for step in self._walk.steps:
            if step.role == role and not step.target.column and step.target.node not in self._hidden:
                for text in step.expressions or [""]:
                    readers.setdefault(step.target.node, {}).setdefault(text, []).append(self._source(step.source))
        lines = [self._paint(title, BOLD)] if readers else []
        for node_id, uses in readers.items():
            lines.append(f"  {'in ' * (self._walk.direction == 'upstream')}{self._titled(node_id)}")
            for text, names in uses.items():
                lines += [f"    {self._paint(self._cut(text))}"] if text else []
                lines.append("      " + self._paint(f"<- {in_a_line(names, _NAMES, self._show_all)}", DIM))
        return lines

    def _unproven(self) -> list[str]:
        listed = (each for each in self._walk.unproven if each.node not in self._hidden)
        lines = [f"  {self._titled(each.node)}  {self._paint(each.reason)}" for each in listed]
        title = "Unproven: more may go in" if self._walk.direction == "upstream" else "Unproven: these may read it too"
        return [self._paint(title, VERDICT_STYLES[Verdict.UNPROVEN]), *lines] if lines else []

    def _titled(self, node_id: str) -> str:
        return self._paint(self._nodes[node_id].name, BOLD) + self._paint(f"  [{self._nodes[node_id].kind}]", DIM)

    def _name(self, ref: ColumnRef | ReachedColumn) -> str:
        return f"{self._nodes[ref.node].name}.{ref.column}"

    def _source(self, ref: ColumnRef) -> str:
        return self._name(ref) + " [external]" * (self._nodes[ref.node].kind == "external")

    def _quoted(self, expressions: list[str]) -> list[str]:
        shown, hidden = fold(
            [f"select {e}" if e.endswith("*") else e for e in expressions], _EXPRESSIONS, self._show_all
        )
        return [*map(self._cut, shown), *([more(hidden)] if hidden else [])]

    def _cut(self, text: str) -> str:
        is_long = len(text) > _LONGEST_EXPRESSION and not self._show_all
        return f"{text[: _LONGEST_EXPRESSION - 60]} ... {text[-55:]}" if is_long else text
