"""Fills in what readers leave empty: owners, dialects, the tables of SQL, and ids that are one node's alone."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from foreshock._estate import Doubt, Mention, Node, split_name, table_name
from foreshock._readers.codeowners import CodeOwners
from foreshock._readers.jobs import tables_in_text, with_tables
from foreshock._readers.lexing import names_in
from foreshock._readers.placeholders import is_unknown_table
from foreshock._readers.scanning.reader import Context
from foreshock._readers.scanning.walking import Listed, Listing


def completed(found: Sequence[tuple[Node, Listed]], listing: Listing, context: Context) -> list[Node]:
    code_owners = cache(lambda folder: CodeOwners(Path(folder)))

    def with_owner(node: Node, file: Listed) -> Node:
        if owner := node.owner or file.entry.owner:
            is_handle = owner.startswith("@") and not node.owner_handles
            return replace(node, owner=owner, owner_handles=(owner,) if is_handle else node.owner_handles)
        folder = listing.folders[file.entry]
        named = code_owners(folder).of(file.path[len(folder) :].lstrip(os.sep))
        handles = tuple(each for each in named if each.startswith("@"))
        return replace(node, owner=", ".join(named) or None, owner_handles=handles)

    nodes = [with_owner(_with_settings(node, file, context), file) for node, file in found]
    context.scopes.load((query.sql, node.dialect) for node in nodes if node.is_job for query in node.queries)
    nodes = [
        _placed(_unless_lost(with_tables(node, context.scopes), context)) if node.is_job else node for node in nodes
    ]
    return list(_distinct(nodes))


def _unless_lost(job: Node, context: Context) -> Node:
    """No change reaches SQL that neither parses nor shows a table, so it must be told of in another way."""
    for query in job.queries:
        error = context.scopes.get(query.sql, job.dialect).error
        if error and error.startswith("does not parse") and not tables_in_text(query.sql)[0]:
            doubt = Doubt(f"its SQL {error}", "correct the SQL, or give its entry under `scan:` a `dialect`")
            job = replace(job, unplaced=(*job.unplaced, Mention(names_in(query.sql, job.dialect), doubt)))
            if not job.is_advisory and set(job.parents) <= set(job.writes):
                context.notes.append(f"{job.file}: {job.name} is not checked, as {doubt.reason} and shows no table.")
    return job


def _placed(job: Node) -> Node:
    """Without the tables that stand for gaps: two jobs with gaps of one length do not share a table."""
    if not job.doubt:
        return job

    def known(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in names if not is_unknown_table(name))

    # In `orders_{{ year }}` the gap is part of a name, which then matches no table either.
    if any(is_unknown_table(name) or "___" in name for name in job.parents):
        names = names_in("\n".join(query.sql for query in job.queries), job.dialect)
        job = replace(job, unplaced=(*job.unplaced, Mention(names, job.doubt)))
    return replace(job, parents=known(job.parents), writes=known(job.writes), creates=known(job.creates))


def _with_settings(node: Node, file: Listed, context: Context) -> Node:
    entry = file.entry
    return replace(
        node,
        dialect=node.dialect or entry.dialect or context.dialect,
        search_path=node.search_path or table_name(*split_name(entry.schema or "")),
        is_advisory=node.is_advisory if entry.blocks is None else not entry.blocks,
    )


def _distinct(nodes: Iterable[Node]) -> Iterator[Node]:
    """A copy counts once. Another consumer with the same id gets its file's name after it."""
    taken: dict[str, Node] = {}
    for node in nodes:
        key, number = node.id, 1
        while (first := taken.get(key)) and replace(node, id=key, file=first.file) != first:
            key, number = f"{node.id}@{node.file}" + (f"#{number}" if number > 1 else ""), number + 1
        if not first:
            taken[key] = replace(node, id=key)
            yield taken[key]
