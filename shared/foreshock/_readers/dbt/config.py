"""Columns that a node names only in its config, and its hooks."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from foreshock._estate import Doubt, Mention, Query, Use
from foreshock._estate.facts import AcceptedValues
from foreshock._readers.dbt import jinja
from foreshock._readers.dbt.template import Scope, sql_name

IDENTIFIER = re.compile(r'[^\W\d][\w$]*|"(?:[^"]|"")+"|`[^`]+`')
_ORDERED = re.compile(r"\s+(?:asc|desc)(?:\s+nulls\s+(?:first|last))?$", re.IGNORECASE)
_BINDABLE = re.compile(
    r"(?:\s|--[^\n]*\n)*(?:select|with|insert|update|delete|merge|create\s+(?:\w+\s+){0,3}(?:table|view|index))\b",
    re.IGNORECASE,
)
_TABLE_WIDE = re.compile(r"\s*(?:grant|revoke|vacuum|analyze|set)\b[^(;]*;?\s*", re.IGNORECASE)
_MERGE_SIDE = re.compile(rf"DBT_INTERNAL_(?:DEST|SOURCE)\.({IDENTIFIER.pattern})", re.IGNORECASE)
_LAYOUT_KEYS = (
    "partition_by", "partitioned_by", "cluster_by", "clustered_by", "liquid_clustered_by", "bucketed_by",
    "zorder", "sort", "dist", "sorted_by", "indexes",
)  # fmt: skip
_NOT_COLUMNS = {"sort": ("auto",), "dist": ("all", "auto", "even"), "check_cols": ("all",)}
_KEYLESS_STRATEGIES = ("append", "insert_overwrite")


@dataclass
class Reads:
    """What a node reads, gathered from its several parts."""

    queries: list[Query] = field(default_factory=list)
    uses: list[Use] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    doubt: Doubt | None = None
    accepted: AcceptedValues | None = None


def hooks(settings: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for key in ("pre-hook", "pre_hook", "post-hook", "post_hook"):
        for hook in as_list(settings[key]) if settings.get(key) else ():
            sql = hook.get("sql") if isinstance(hook, dict) else getattr(hook, "sql", hook)
            if isinstance(sql, str) and sql.strip():
                yield key.replace("_", "-"), sql


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value] if value else []


def read_config(scope: Scope, reads: Reads) -> None:
    settings = scope.resource.settings
    for key, role in _keys_in_effect(settings):
        for expression in _expressions(settings.get(key)):
            if IDENTIFIER.fullmatch(expression):
                if expression.lower() not in _NOT_COLUMNS.get(key, ()):
                    reads.uses.append(Use(scope.id, expression, key, role))
            elif role == "rows" and "{" not in expression and not scope.resource.source_name:
                reads.queries.append(Query(f"select {expression} from {sql_name(scope.resource)}", "hook"))
            else:
                _read_transform(scope, key, expression, reads)
    if settings.get("materialized") == "incremental":
        _read_incremental(scope, reads)
    if settings.get("materialized") != "ephemeral":
        for kind, template in hooks(settings):
            _read_hook(scope, kind, template, reads)


def _keys_in_effect(settings: dict[str, Any]) -> Iterator[tuple[str, Literal["rows", "named"]]]:
    """dbt ignores a key that the materialization has no use for, so a column named there breaks nothing."""
    materialization, strategy = settings.get("materialized"), settings.get("incremental_strategy")
    yield "event_time", "rows" if strategy == "microbatch" else "named"
    if materialization in ("view", "ephemeral", None):
        return
    yield from ((key, "named") for key in _LAYOUT_KEYS if key in settings)
    if materialization not in ("table", "seed", "materialized_view") and strategy not in _KEYLESS_STRATEGIES:
        yield "unique_key", "rows"
        if strategy in (None, "merge"):
            yield "merge_update_columns", "named"
    if materialization == "snapshot":
        yield "updated_at", "rows"
        if settings.get("strategy") != "timestamp":
            yield "check_cols", "rows"


def _expressions(value: Any) -> Iterator[str]:
    for item in as_list(value):
        if isinstance(item, dict):
            yield from _expressions(item.get("field") or item.get("columns"))
        elif isinstance(item, str):
            several = "(" not in item and "'" not in item and not IDENTIFIER.fullmatch(item)
            parts = item.split(",") if several else [item]
            yield from (_ORDERED.sub("", part.strip()) for part in parts if part.strip())


def _read_transform(scope: Scope, key: str, expression: str, reads: Reads) -> None:
    """Layout keys take forms that are not SQL, such as `bucket(16, id)`."""
    call = re.fullmatch(rf"\w+\s*\((?:\s*\d+\s*,)?\s*({IDENTIFIER.pattern})\s*(?:,\s*\d+\s*)?\)", expression)
    if call:
        reads.uses.append(Use(scope.id, call[1], key, "named"))
    else:
        doubt = Doubt(f"Foreshock cannot bind its `{key}` config", f"check `{key}`")
        reads.mentions.append(scope.mention(jinja.pieces(expression), doubt))


def _read_incremental(scope: Scope, reads: Reads) -> None:
    settings = scope.resource.settings
    for predicate in map(str, as_list(settings.get("incremental_predicates") or settings.get("predicates"))):
        reads.uses += (Use(scope.id, name, "incremental_predicates") for name in _MERGE_SIDE.findall(predicate))
        doubt = Doubt("Foreshock cannot bind its `incremental_predicates`", "check those predicates")
        reads.mentions.append(scope.mention(jinja.pieces(_MERGE_SIDE.sub("", predicate)), doubt))
    if settings.get("incremental_strategy") == "microbatch":
        for parent in scope.resource.parents:
            column = parent in scope.tables and scope.tables[parent].settings.get("event_time")
            if isinstance(column, str) and IDENTIFIER.fullmatch(column):
                reads.uses.append(Use(parent, column, "event_time"))


def _read_hook(scope: Scope, kind: str, template: str, reads: Reads) -> None:
    if _TABLE_WIDE.fullmatch(template):
        return
    sql = scope.render(template) if _BINDABLE.match(template) else None
    if sql:
        reads.queries.append(Query(sql, "hook"))
    else:
        doubt = Doubt(f"Foreshock cannot bind its {kind}", f"check the {kind}")
        reads.mentions.append(scope.mention(jinja.pieces(template), doubt))
