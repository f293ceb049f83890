"""A YAML file that people write, as any msgspec type. Every fault names its file and line.

The type guides the reading, so `jira: NO` is text and not false. A struct may name a `shorthand: ClassVar[str]`, the
field that a lone value stands for. A ValueError from its `__post_init__` is reported on the struct's line.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from enum import Enum
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, cast, get_args, get_origin

import msgspec
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from foreshock._config.document import Document, is_empty, line_of
from foreshock.errors import ForeshockError

_T = TypeVar("_T")
_LISTS = (list, tuple, set, frozenset, Sequence)
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_WANTED = {str: "text", int: "a whole number", float: "a number", bool: "true or false", date: "a date like 2030-01-31"}
_SHAPES: dict[type, str] = {MappingNode: "keys with values", SequenceNode: "a list"}
_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below", "pattern": "matching"}


def read_yaml(path: Path, kind: type[_T]) -> _T:
    """A missing file reads like an empty one."""
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        content = b""
    except OSError as error:
        raise ForeshockError(f"{path} cannot be read: {error.strerror}.") from None
    return parse_yaml(content, kind, str(path))


def parse_yaml(content: bytes, kind: type[_T], file: str) -> _T:
    document = Document(content, file)
    return cast(_T, _Reader(document).value(document.root, kind, ""))


class _Reader:
    """`where` is the dotted path of the keys that lead to a node."""

    def __init__(self, document: Document) -> None:
        self._document = document

    def value(self, node: Node, kind: Any, where: str) -> Any:
        options = _options(kind)
        if is_empty(node) and NoneType in options:
            return None
        options = [option for option in options if option is not NoneType]
        options.sort(key=lambda option: _shape(option) is not type(node))
        faults = []
        for option in options:
            try:
                return self._read(node, option, where, options)
            except ForeshockError as fault:
                faults.append(fault)
        raise faults[0]

    def _read(self, node: Node, kind: Any, where: str, options: list[Any]) -> Any:
        bare = _bare(kind)
        if bare is Any:
            return self._document.plain(node)
        if _is_a(bare, msgspec.Struct):
            return self._struct(node, bare, where)
        try:
            if _shape(kind) is MappingNode:
                return msgspec.convert(self._mapping(node, bare, where), kind)
            if _shape(kind) is SequenceNode:
                return msgspec.convert(self._list(node, bare, where), kind)
            if isinstance(node, ScalarNode) and not is_empty(node):
                return msgspec.convert(_scalar(node.value, bare), kind, strict=False)
        except msgspec.ValidationError:
            pass
        raise self._wrong(node, where, options)

    def _list(self, node: Node, kind: Any, where: str) -> list[Any]:
        item_kind = next(iter(get_args(kind)), Any)
        items = node.value if isinstance(node, SequenceNode) else [node]
        return [self.value(item, item_kind, where) for item in items if self._is_set(item, item_kind, where)]

    def _mapping(self, node: Node, kind: Any, where: str) -> dict[Any, Any]:
        """Its keys are users' own names, so they keep their case."""
        if not (isinstance(node, MappingNode) or is_empty(node)):
            raise self._wrong(node, where, [kind])
        key_kind, item_kind = get_args(kind) or (str, Any)
        read = {}
        for key, item in self._document.pairs(node, _spelling if _choices(key_kind) else str).values():
            name, inside = self.value(key, key_kind, where), _join(where, key.value)
            if self._is_set(item, item_kind, inside) or _shape(item_kind) is not ScalarNode:
                read[name] = self.value(item, item_kind, inside)
        return read

    def _struct(self, node: Node, kind: type[msgspec.Struct], where: str) -> msgspec.Struct:
        fields = {_spelling(field.encode_name): field for field in msgspec.structs.fields(kind)}
        if isinstance(node, MappingNode) or is_empty(node):
            pairs = self._document.pairs(node, _spelling)
        elif shorthand := getattr(kind, "shorthand", None):
            pairs = {_spelling(shorthand): (node, node)}
        else:
            raise self._wrong(node, where, [kind])
        given = {}
        for name, (key, item) in pairs.items():
            if name not in fields:
                raise self._unknown(key, kind, where)
            field = fields[name]
            if self._is_set(item, field.type, inside := _join(where, field.encode_name)):
                given[field.name] = self.value(item, field.type, inside)
        if missing := [field.encode_name for field in fields.values() if field.required and field.name not in given]:
            raise self._document.fault(line_of(node), f"{_subject(where)} needs {_listed(missing, 'and')}.")
        try:
            return kind(**given)
        except (ValueError, TypeError) as error:
            raise self._document.fault(line_of(node), f"in {_subject(where)}: {error}") from None

    def _is_set(self, node: Node, kind: Any, where: str) -> bool:
        if not is_empty(node):
            return True
        takes_text = any(
            hasattr(option, "shorthand") or str in (_bare(option), *get_args(_bare(option))[:1])
            for option in _options(kind)
        )
        if takes_text and _shape(kind) is not MappingNode and (word := self._document.commented_out(node)):
            advice = f'YAML reads {word} as a comment. Write "{word}", in quotes.'
            raise self._document.fault(line_of(node), f"{_subject(where)} is empty: {advice}")
        return False

    def _unknown(self, key: Node, kind: type[msgspec.Struct], where: str) -> ForeshockError:
        fields = msgspec.structs.fields(kind)
        names = [field.encode_name for field in fields]
        fault = f"unknown key `{_short(key.value)}`" + (f" in `{where}`." if where else ".")
        misplaced = [
            f"{field.encode_name}.{inner.encode_name}"
            for field in fields
            for option in _options(field.type)
            if _is_a(option, msgspec.Struct)
            for inner in msgspec.structs.fields(option)
            if _spelling(inner.encode_name) == _spelling(key.value)
        ]
        if misplaced:
            fault += f" Did you mean {_listed(misplaced, 'or')}? Check the indentation."
        elif names:
            fault += f"{_suggestion(key.value, names)} Valid keys: {', '.join(names)}."
        return self._document.fault(line_of(key), fault)

    def _wrong(self, node: Node, where: str, options: list[Any]) -> ForeshockError:
        found, advice = _SHAPES.get(type(node)), ""
        if isinstance(node, ScalarNode):
            found = f"`{_short(node.value)}`" if node.value else "empty"
            words = [str(choice) for option in options for choice in _choices(option)]
            advice = _suggestion(node.value, words)
        wanted = ", or ".join(map(_wanted, options))
        return self._document.fault(line_of(node), f"{_subject(where)} must be {wanted}, not {found}.{advice}")


def _scalar(text: str, kind: Any) -> Any:
    if kind is bool:
        return _BOOLEANS.get(text.strip().lower(), text)
    if choices := _choices(kind):
        spelled = {_spelling(str(choice)): choice for choice in choices}
        return spelled.get(_spelling(text), text)
    return text.strip()


def _spelling(word: str) -> str:
    return re.sub(r"[-_\s]", "", word).lower()


def _bare(kind: Any) -> Any:
    return get_args(kind)[0] if get_origin(kind) is Annotated else kind


def _is_a(kind: Any, base: type) -> bool:
    return get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, base)


def _options(kind: Any) -> list[Any]:
    return list(get_args(kind)) if get_origin(kind) in (Union, UnionType) else [kind]


def _shape(kind: Any) -> type[Node]:
    origin = get_origin(_bare(kind)) or _bare(kind)
    if origin in (dict, Mapping) or _is_a(origin, msgspec.Struct):
        return MappingNode
    return SequenceNode if origin in _LISTS else ScalarNode


def _choices(kind: Any) -> list[Any]:
    if _is_a(kind := _bare(kind), Enum):
        return [member.value for member in kind]
    return list(get_args(kind)) if get_origin(kind) is Literal else []


def _wanted(kind: Any) -> str:
    bare = _bare(kind)
    limits = [meta for meta in getattr(kind, "__metadata__", ()) if isinstance(meta, msgspec.Meta)]
    if described := next((meta.description for meta in limits if meta.description), None):
        return described
    if choices := _choices(bare):
        return _listed(map(str, choices), "or")
    if _is_a(bare, msgspec.Struct):
        return f"keys with values ({', '.join(field.encode_name for field in msgspec.structs.fields(bare))})"
    bounds = [f"{words} {n}" for meta in limits for b, words in _BOUNDS.items() if (n := getattr(meta, b)) is not None]
    bounds += ["not empty" for meta in limits if meta.min_length]
    return (_SHAPES.get(_shape(kind)) or _WANTED.get(bare) or f"a {bare.__name__}") + (
        f" ({', '.join(bounds)})" if bounds else ""
    )


def _suggestion(word: str, valid: list[str]) -> str:
    from difflib import get_close_matches

    spelled = {_spelling(name): name for name in valid}
    nearest = get_close_matches(_spelling(_short(word)), spelled, 1, 0.3)
    return f" Did you mean `{spelled[nearest[0]]}`?" if nearest else ""


def _listed(words: Iterable[str], joint: str) -> str:
    *first, last = (f"`{word}`" for word in words)
    return f"{', '.join(first)} {joint} {last}" if first else last


def _short(text: str) -> str:
    return " ".join(text.split())[:80]


def _join(where: str, key: str) -> str:
    return f"{where}.{key}" if where else key


def _subject(where: str) -> str:
    return f"`{where}`" if where else "the file"
