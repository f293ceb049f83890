"""YAML text as a tree of nodes that know their lines."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from foreshock.errors import ForeshockError

_NULL, _MERGE = "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge"
_MOST_BYTES = 8 << 20
_MOST_REPEATED_VALUES = 100_000
_MOST_DEPTH = 50
_ADVICE = {
    "@": ' Put a handle in quotes: "@org/team".',
    "`": " Remove the Markdown fence.",
    "\t": " Indent with spaces, not tabs.",
}


def is_empty(node: Node) -> bool:
    return isinstance(node, ScalarNode) and node.tag == _NULL


def line_of(node: Node) -> int:
    return int(node.start_mark.line) + 1 if node.start_mark else 1


def advice_on(text: str, line: int, column: int) -> str:
    """The usual slips, for a fault at this place. Both count from 0."""
    lines = text.splitlines()
    advice = _ADVICE.get("".join(lines[line : line + 1])[column : column + 1], "")
    if odd_line := next((number for number, each in enumerate(lines, 1) if "\xa0" in each), None):
        advice += f" Line {odd_line} has a no-break space, which YAML does not take for a space."
    return advice


class Document:
    def __init__(self, content: bytes, file: str) -> None:
        self._file = file
        if len(content) > _MOST_BYTES:
            raise self.fault(1, f"the file is larger than the limit of {_MOST_BYTES >> 20} MB.")
        self.root = self._compose(content) or ScalarNode(_NULL, "")
        self._refuse_expansion(len(content) + _MOST_REPEATED_VALUES)

    def fault(self, line: int, what: str) -> ForeshockError:
        return ForeshockError(f"{self._file}, line {line}: {what}")

    def pairs(self, node: Node, spelling: Callable[[str], str]) -> dict[str, tuple[Node, Node]]:
        """A mapping's keys and values, by the key's spelling, with those that `<<` merges in."""
        merged: dict[str, tuple[Node, Node]] = {}
        own: dict[str, tuple[Node, Node]] = {}
        for key, value in node.value if isinstance(node, MappingNode) else ():
            if not isinstance(key, ScalarNode):
                raise self.fault(line_of(key), "a key must be a plain name. Put text with { or [ in quotes.")
            if key.tag == _MERGE:
                for source in value.value if isinstance(value, SequenceNode) else [value]:
                    if not isinstance(source, MappingNode):
                        raise self.fault(line_of(key), "`<<` can merge only keys with values.")
                    merged = self.pairs(source, spelling) | merged
            elif (name := spelling(key.value)) in own:
                raise self.fault(line_of(key), f"`{key.value}` is already set on line {line_of(own[name][0])}.")
            else:
                own[name] = key, value
        return merged | own

    def plain(self, node: Node) -> Any:
        """The value as YAML itself types it."""
        if isinstance(node, MappingNode):
            return {name: self.plain(value) for name, (_, value) in self.pairs(node, str).items()}
        if isinstance(node, SequenceNode):
            return [self.plain(item) for item in node.value]
        try:
            return yaml.SafeLoader("").construct_object(node)
        except (yaml.YAMLError, ValueError, LookupError, AttributeError):
            raise self.fault(line_of(node), f"`{node.value}` cannot be read. Put it in quotes.") from None

    @staticmethod
    def commented_out(node: Node) -> str | None:
        """The `#channel` that stands where an empty node's value was meant to."""
        mark = node.end_mark
        found = mark and mark.buffer and re.compile(r" +(#[\w-]+) *[\r\n\0]").match(mark.buffer, mark.pointer)
        return found[1] if found else None

    def _compose(self, content: bytes) -> Node | None:
        try:
            # Not the C loader, which deep nesting crashes.
            documents = [node for node in yaml.compose_all(content, yaml.SafeLoader) if not is_empty(node)]
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            what = f"not valid YAML: {error.problem}"
            if error.context_mark and error.context_mark.line + 1 != line:
                what += f" ({error.context} from line {error.context_mark.line + 1})"
            mark = error.problem_mark
            advice = advice_on((mark.buffer or "").removeprefix("\ufeff"), mark.line, mark.column) if mark else ""
            raise self.fault(line, f"{what}.{advice}") from None
        except yaml.reader.ReaderError as error:
            line = content.count(b"\n", 0, error.position) + 1
            raise self.fault(line, f"not readable text ({error.reason}). Save the file as UTF-8.") from None
        except RecursionError:
            raise self.fault(1, "values are nested too deeply.") from None
        if len(documents) > 1:
            raise self.fault(line_of(documents[1]), "a second YAML document starts here. Remove the `---` above it.")
        return documents[0] if documents else None

    def _refuse_expansion(self, most: int) -> None:
        """Aliases of aliases let a few lines stand for billions of values, or for themselves."""
        waiting = [(self.root, 0)]
        while waiting:
            node, depth = waiting.pop()
            if isinstance(node, ScalarNode):
                continue
            inside = [part for pair in node.value for part in pair] if isinstance(node, MappingNode) else node.value
            most -= len(inside)
            if most < 0 or depth > _MOST_DEPTH:
                limits = f"{_MOST_DEPTH} levels, and {_MOST_REPEATED_VALUES:,} repeated values"
                raise self.fault(line_of(node), f"aliases or nesting make this value too large to read ({limits}).")
            waiting += ((part, depth + 1) for part in inside)
