"""The many ways in which warehouses spell a JSON path."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlglot import exp

from foreshock._sql import ir
from foreshock._sql.dialects import Rules

_EXTRACTORS = re.compile(
    r"jsonb?(extract(scalar|string|array|stringarray|path|pathtext)?|(value|query)(array)?|exists"
    r"|path(query(first|array)?|exists))|get(extract|path|ignorecase|jsonobject)|(try)?(variantget|elementat)"
    r"|jsonbcontainstopkey|structextract"
)
_ONE_KEY_EACH = ("getextract", "getignorecase", "elementat", "tryelementat", "structextract", "jsonbcontainstopkey")
_STEP = re.compile(r"""\.?(?:"([^"]*)"|([^.\[\]"'()?@\s]+))|\.?\[\s*(?:'([^']*)'|"([^"]*)"|[-#*\d:, ]+|last)\s*\]""")


class Extraction(NamedTuple):
    document: exp.Expr
    keys: tuple[ir.Key, ...]
    computed: list[exp.Expr] | None
    """If the path goes on in a way that we cannot know, the expressions that decide how."""


def function_name(node: exp.Expr) -> str:
    """In lower case, without underscores."""
    return node.name.lower().replace("_", "") if type(node) is exp.Anonymous else node.key


def arguments(node: exp.Expr) -> list[exp.Expr]:
    if type(node) is exp.Anonymous:
        return list(node.expressions)
    if isinstance(node.args.get("only_json_types"), exp.Expr):  # Older releases of sqlglot spill keys into flags.
        return list(node.iter_expressions())
    named = (node.args.get(name) for name in ("this", "expression", "path"))
    return [each for each in (*named, *node.expressions) if isinstance(each, exp.Expr)]


def extraction(node: exp.Expr, rules: Rules) -> Extraction | None:
    """`payload -> 'a' ->> 'b'` is two of these, and `json_value(payload, '$.a[0].b')` is one."""
    name = function_name(node)
    if type(node) is exp.Bracket:
        is_index = node.args.get("offset") is not None or isinstance(node.expressions[0], exp.Slice)
        if is_index or node.expressions[0].is_number:
            return None
    elif not _EXTRACTORS.fullmatch(name) or not arguments(node):
        return None
    document, *steps = arguments(node)
    if rules.parser == "postgres" and len(steps) == 1 and type(steps[0]) is exp.Array:
        steps = steps[0].expressions
    is_key = type(node) is exp.Bracket or name in _ONE_KEY_EACH
    is_key = is_key or (rules.parser in ("postgres", "redshift") and not name.startswith("jsonbpath"))
    any_case = name in ("getignorecase", "structextract") or (
        rules.parser == "databricks" and bool(node.args.get("variant_extract"))
    )
    keys: list[ir.Key] = []
    for step in steps[:1] if name.endswith("variantget") else steps:
        found, is_whole = _keys(step, is_key, any_case, name in ("jsonbextract", "jsonbextractscalar"))
        keys += found
        if not is_whole:
            return Extraction(document, tuple(keys), [each for each in steps if type(each) is not exp.JSONPath])
    return Extraction(document, tuple(keys), None)


def several_paths(node: exp.Expr, rules: Rules) -> list[tuple[ir.Key, ...]]:
    """Those of DuckDB's `json_extract(payload, ['$.a', '$.b'])`, or of PostgreSQL's `payload @> '{"a": 1}'`."""
    given = arguments(node)
    if len(given) != 2:
        return []
    other = given[1].this if isinstance(given[1], exp.Cast) else given[1]
    if rules.parser == "duckdb" and type(other) is exp.Array and _EXTRACTORS.fullmatch(function_name(node)):
        found = [_keys(each, False, False, False) for each in other.expressions]
        return [tuple(keys) for keys, _ in found] if all(is_whole for _, is_whole in found) else []
    if node.key in ("arraycontainsall", "jsonbcontains") and other.is_string:
        try:
            return list(_leaves(json.loads(other.name), ()))
        except ValueError:
            return []
    return []


def _leaves(document: object, path: tuple[ir.Key, ...]) -> Iterator[tuple[ir.Key, ...]]:
    if isinstance(document, dict) and document:
        for key, inner in document.items():
            yield from _leaves(inner, (*path, (key, False)))
    elif isinstance(document, list) and document:
        for inner in document:
            yield from _leaves(inner, path)
    else:
        yield path


def _keys(step: exp.Expr, is_key: bool, any_case: bool, is_list: bool) -> tuple[Sequence[ir.Key], bool]:
    """With whether they are all."""
    while isinstance(step, exp.Cast | exp.Paren):
        step = step.this
    if isinstance(step, exp.JSONPath):
        return _parsed(step, any_case)
    if not step.is_string:
        return (), step.is_number or isinstance(step, exp.Boolean)
    text = step.name
    if is_list and text.startswith("{"):
        return _without_indexes([each.strip().strip('"') for each in text.strip("{}").split(",")]), True
    if is_key:
        return [(text, any_case)], True
    if text.startswith("/"):
        return _without_indexes([each.replace("~1", "/").replace("~0", "~") for each in text.split("/")]), True
    return written_path(text)


def _without_indexes(steps: list[str]) -> list[ir.Key]:
    return [(step, False) for step in steps if step and not step.lstrip("-").isdigit()]


def _parsed(path: exp.JSONPath, any_case: bool) -> tuple[list[ir.Key], bool]:
    keys: list[ir.Key] = []
    for part in path.expressions:
        inner = part.args.get("this")
        if isinstance(part, exp.JSONPathKey) or (isinstance(part, exp.JSONPathSubscript) and isinstance(inner, str)):
            keys.append((inner if isinstance(inner, str) else ir.ANY_KEY, any_case and not part.args.get("quoted")))
        elif not isinstance(part, exp.JSONPathRoot | exp.JSONPathSubscript) or isinstance(
            inner, exp.JSONPathFilter | exp.JSONPathScript
        ):
            return keys, False
    return keys, True


def written_path(text: str) -> tuple[list[ir.Key], bool]:
    """The keys of `lax $.a[0]."b c"`, with whether they are all."""
    text = re.sub(r"^\s*(?:(?:lax|strict)\s+)?\$", "", text, flags=re.I).strip()
    keys, done = list[ir.Key](), 0
    while (step := _STEP.match(text, done)) and step[2] != "**":
        keys += [(key, False) for key in step.groups() if key is not None]
        done = step.end()
    if "?" in text[done:]:
        return keys, False
    return (keys[:-1] if text[done : done + 1] == "(" else keys), done == len(text)


def as_arrow(node: exp.Lambda) -> exp.Expr | None:
    """Among a function's arguments, `payload -> 'a' ->> 'b'` parses as a lambda. This is what was meant."""
    name = node.expressions[0]
    if len(node.expressions) != 1 or not isinstance(name, exp.Identifier):
        return None
    holder = exp.Paren(this=node.this.copy())
    first = holder.this
    while isinstance(first, exp.Binary | exp.Cast | exp.In | exp.Not | exp.Between | exp.Bracket):
        first = first.this
    is_used = any(
        each.name == name.name and not each.find_ancestor(exp.Lambda) for each in holder.find_all(exp.Identifier)
    )
    if not isinstance(first, exp.Literal | exp.Column) or (is_used and not first.is_string):
        return None
    first.replace(exp.JSONExtract(this=exp.Column(this=name.copy()), expression=first.copy()))
    return holder
