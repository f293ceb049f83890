"""What to believe of a task, when its code, an earlier reading of that code and its runs each tell part."""

from __future__ import annotations

from datetime import date
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from foreshock._estate import Doubt, Node
from foreshock._estate.observed import FRESH_DAYS, aged
from foreshock._store.records import TaskRun

_MAX_QUERIES = 500
_Item = TypeVar("_Item")

_CHANGED = Doubt("its code has changed since the run that showed its SQL", "run it again")
_AGED = Doubt(f"the run that showed its SQL is more than {FRESH_DAYS} days old", "run it again")


class Runs(msgspec.Struct, frozen=True):
    """What is kept of a task's runs."""

    latest: TaskRun
    """Without its node."""
    seen: TaskRun | None = None
    """The run whose node counts."""
    succeeded: TaskRun | None = None
    """The last that ended well, without its node."""


def republished(old: Node, new: Node, same_version: bool) -> Node:
    """Cut SQL never replaces whole SQL of the same code."""
    same_code = _is_logic_of(new, old.logic) if new.logic and old.logic else same_version
    is_cut = new.doubt and old.queries and (not old.doubt or _length(old) > _length(new))
    return replace(_with_sql_of(new, old), logic=old.logic) if same_code and is_cut else new


def _is_logic_of(node: Node, logic: str) -> bool:
    """A node whose SQL was cut has only the start of its code's digest."""
    return bool(node.logic) and logic.startswith(node.logic)


def after(earlier: Runs | None, run: TaskRun) -> Runs:
    """Reports may come late, and from two sides: the dbt hook says what a task built, the listener how it ended."""
    bare = replace(run, node=None)
    known = (earlier.succeeded, earlier.latest, bare) if earlier else (bare,)
    succeeded = max((each for each in known if each and each.state == "success"), key=lambda r: r.at, default=None)
    if earlier is None:
        return Runs(bare, run if run.node else None, succeeded)
    older, newer = sorted((earlier.latest, bare), key=lambda each: each.at)
    built = _union(older.built, newer.built) if older.run_id == newer.run_id else newer.built or older.built
    return Runs(replace(newer, built=built), _seen_after(earlier.seen, run), succeeded)


def _seen_after(seen: TaskRun | None, run: TaskRun) -> TaskRun | None:
    if seen is None or seen.node is None:
        return run if run.node else None
    is_same_code = seen.version == run.version
    if run.node and is_same_code and (seen.run_id, seen.attempt) == (run.run_id, run.attempt):
        return replace(run, node=_together(seen.node, run.node))
    if run.at < seen.at:
        return seen
    if run.node is None:
        # New code ran to its end and sent no SQL.
        return None if run.state == "success" and not is_same_code else seen
    if run.state == "success":
        return run
    # A run that has not ended well may not have reached all of its SQL.
    if not is_same_code:
        return run if run.node.queries else seen
    if seen.state != "success" and run.node.queries:
        return run
    return replace(seen, node=_together(seen.node, run.node)) if _names_more(run.node, seen.node) else seen


def completed(published: Node, version: str, seen: TaskRun | None, today: date) -> Node:
    """The published node with what a run saw. Once that is out of date, only its tables count, and in doubt."""
    if seen is None or seen.node is None or not (seen.node.queries or seen.node.uses or seen.node.doubt):
        return aged(published, today)
    is_whole = bool(published.queries) and not published.doubt
    has_changed = seen.version != version and not _is_logic_of(published, seen.version)
    if has_changed or (today - seen.at.date()).days > FRESH_DAYS:
        if is_whole:
            return published
        return replace(_with_tables_of(published, seen.node), doubt=_CHANGED if has_changed else _AGED)
    if not is_whole:
        return _with_sql_of(published, seen.node)
    if seen.node.doubt or not _names_more(seen.node, published):
        return published
    return _together(published, seen.node)


def _with_sql_of(node: Node, other: Node) -> Node:
    source = other if other.source_code else node
    return replace(
        _with_tables_of(node, other),
        queries=other.queries,
        uses=_union(node.uses, other.uses),
        doubt=other.doubt,
        doubted_parents=other.doubted_parents,
        mentions=other.mentions,
        dialect=other.dialect or node.dialect,
        search_path=other.search_path or node.search_path,
        file=source.file or node.file,
        source_code=source.source_code,
        first_line=source.first_line,
    )


def _together(node: Node, other: Node) -> Node:
    queries = _union(node.queries, other.queries)
    too_many = Doubt(f"it sent more than {_MAX_QUERIES} different statements", "pass values as parameters")
    return replace(
        _with_tables_of(node, other),
        queries=queries[:_MAX_QUERIES],
        uses=_union(node.uses, other.uses),
        mentions=_union(node.mentions, other.mentions),
        doubt=node.doubt or other.doubt or (too_many if len(queries) > _MAX_QUERIES else None),
        dialect=other.dialect or node.dialect,
        search_path=other.search_path or node.search_path,
    )


def _with_tables_of(node: Node, other: Node) -> Node:
    return replace(
        node,
        parents=_union(node.parents, other.parents),
        writes=_union(node.writes, other.writes),
        creates=_union(node.creates, other.creates),
        attributes=node.attributes | {key: value for key, value in other.attributes.items() if value},
    )


def _names_more(node: Node, other: Node) -> bool:
    return not {*node.parents, *node.writes} <= {*other.parents, *other.writes}


def _union(first: tuple[_Item, ...], second: tuple[_Item, ...]) -> tuple[_Item, ...]:
    return tuple(dict.fromkeys((*first, *second)))


def _length(node: Node) -> int:
    return sum(len(query.sql) for query in node.queries)
