"""The dashboards of a `.dashboard.lookml` file, which is YAML."""

from __future__ import annotations

import re
from collections.abc import Iterator

import yaml

from foreshock._estate.facts import Fact
from foreshock._readers.marked_yaml import check_limits
from foreshock.errors import ForeshockError

_SHOWN = ("fields", "dimensions", "measures", "pivots")
_IN_EXPRESSION = re.compile(r"\$\{(\w+\.\w+)\}")
_FIELD = re.compile(r"-?(\w+\.\w+)")


class Request(Fact, frozen=True):
    """One query of an explore."""

    model: str
    explore: str
    shown: tuple[str, ...]
    others: tuple[str, ...]
    """The fields that it filters, sorts or calculates by."""


class Tile(Fact, frozen=True):
    name: str
    title: str
    line: int
    code: str
    requests: tuple[Request, ...]
    is_filter: bool = False


class Dashboard(Fact, frozen=True):
    name: str
    title: str
    tiles: tuple[Tile, ...]
    extends: tuple[str, ...] = ()
    is_template: bool = False


def parse_dashboards(text: str) -> tuple[Dashboard, ...]:
    try:
        root = _composed(text)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise ForeshockError(f"{line}{error.problem}") from None
    except yaml.reader.ReaderError as error:
        number = text.count("\n", 0, error.position) + 1
        raise ForeshockError(f"line {number}: {error.reason}") from None
    lines = text.split("\n")
    found = [each for each in map(_keys, _items(root)) if "dashboard" in each]
    if root and not found:
        raise ForeshockError("it defines no `dashboard`")
    return tuple(
        Dashboard(
            _text(each["dashboard"]),
            _text(each.get("title")),
            tuple(
                _tile(tile, lines, key == "filters")
                for key in ("elements", "filters")
                for tile in _items(each.get(key))
            ),
            tuple(map(_text, _items(each.get("extends")))),
            _text(each.get("extension")) == "required",
        )
        for each in found
    )


def _composed(text: str) -> yaml.Node | None:
    check_limits(text)
    root: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)
    return root


def _tile(node: yaml.Node, lines: list[str], is_filter: bool) -> Tile:
    keys, line = _keys(node), node.start_mark.line
    queries = [keys | _keys(each) for each in _items(keys.get("merged_queries"))] or [keys]
    name, title = _text(keys.get("name")), _text(keys.get("title"))
    listened = [field for each in _items(keys.get("listen")) for field in _keys(each).values()]
    requests = []
    for number, query in enumerate(queries):
        # In a merged result, each query has its own entry under `listen`.
        own = list(_keys((_items(keys.get("listen"))[number:] or [node])[0]).values()) if queries[1:] else listened
        requests.append(_request(query, own if listened else []))
    return Tile(name or title, title, line + 1, "".join(lines[line : line + 1])[:200], tuple(requests), is_filter)


def _request(keys: dict[str, yaml.Node], listened: list[yaml.Node]) -> Request:
    shown = [_text(each) for key in (*_SHOWN, "field") for each in _items(keys.get(key))]
    others = [*_keys(keys.get("filters")), *map(_text, (*_items(keys.get("sorts")), *listened))]
    others += _IN_EXPRESSION.findall(_text(keys.get("filter_expression")))
    others += _custom_fields(keys.get("dynamic_fields"), {*shown, *(each.partition(" ")[0] for each in others)})

    def fields(names: list[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(found[1] for name in names if (found := _FIELD.match(name))))

    return Request(_text(keys.get("model")), _text(keys.get("explore")), fields(shown), fields(others))


def _custom_fields(node: yaml.Node | None, used: set[str]) -> Iterator[str]:
    """What the custom fields in use are made of. Table calculations only see what is shown anyway."""
    if isinstance(node, yaml.ScalarNode):
        line = node.start_mark.line + 1
        try:
            node = _composed(node.value)
        except yaml.YAMLError:
            raise ForeshockError(f"line {line}: `dynamic_fields` is not valid JSON") from None
    defined = {_text(each.get("measure") or each.get("dimension")): each for each in map(_keys, _items(node))}
    waiting = sorted(used)
    for name in waiting:
        if keys := defined.pop(name, None):
            text = _text(keys.get("expression")) + _text(keys.get("filter_expression"))
            names = [_text(keys.get("based_on")), *_keys(keys.get("filters")), *re.findall(r"\$\{([\w.]+)\}", text)]
            names += map(_text, _items(keys.get("args"))[:1])
            waiting += names
            yield from names


def _keys(node: yaml.Node | None) -> dict[str, yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    merged = [
        pair for key, each in pairs if key.value == "<<" and isinstance(each, yaml.MappingNode) for pair in each.value
    ]
    return {_text(key): value for key, value in (*merged, *pairs)}


def _items(node: yaml.Node | None) -> list[yaml.Node]:
    return list(node.value) if isinstance(node, yaml.SequenceNode) else [node] if node else []


def _text(node: yaml.Node | None) -> str:
    return str(node.value) if isinstance(node, yaml.ScalarNode) else ""
