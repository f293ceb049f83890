"""Several results as one: both forms of an incremental model, all that a job does, all that goes into a table."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from foreshock._sql.bind.values import word_digest
from foreshock._sql.binding import ROWS, Output, Result, Written, origin

NO_RESULT = Result((), frozenset(), 0)


def merged(results: Sequence[Result], *, adding_columns: bool) -> Result:
    """A column depends on whatever any of them makes it depend on. The first gives the names, and maybe the others."""
    first, *others = results
    outputs = {output.name.lower(): output for output in first.outputs} if others else {}
    for output in (output for other in others for output in other.outputs):
        if known := outputs.get(output.name.lower()):
            both = replace(known, origins=known.origins | output.origins, digest=hash((known.digest, output.digest)))
            outputs[output.name.lower()] = both
        elif adding_columns:
            outputs[output.name.lower()] = output
    if not others:
        return first
    return replace(
        first,
        outputs=tuple(outputs.values()),
        rows=first.rows.union(*(other.rows for other in others)),
        rows_digest=hash(tuple(result.rows_digest for result in results)),
        passes=tuple(dict.fromkeys(table for result in results for table in result.passes)),
        feeds_unknown=first.feeds_unknown.union(*(other.feeds_unknown for other in others)),
        unknown_digest=hash(tuple(result.unknown_digest for result in results)),
    )


def reworked_columns(was: Result, now: Result, same_sql: bool) -> set[str]:
    """The columns that are worked out in another way than before, and ROWS if the rows are."""
    before, after = _digests(was), _digests(now)
    changed = {name for name, digest in after.items() if before.get(name, digest) != digest}
    # A row that is kept whole follows its table's columns, and that is told field by field.
    changed -= {name.rpartition(".")[0] for name in before.keys() ^ after.keys()}
    if was.rows_digest != now.rows_digest:
        changed.add(ROWS)
    if not same_sql:
        changed |= _no_longer_passed(was, now) | _no_longer_passed(now, was)
        if not (was.complete or now.complete) and was.unknown_digest != now.unknown_digest:
            changed.add(ROWS)
    return changed


def _digests(result: Result) -> dict[str, int]:
    """A task's query may repeat a name, as `?column?`. The first stands for all, so that the sides pair up."""
    return {output.name.lower(): output.digest for output in reversed(result.outputs)}


def _no_longer_passed(starred: Result, listed: Result) -> set[str]:
    """Columns that one side works out, where the other may take them as they are, under a star over unknown ones."""
    if starred.complete:
        return set()
    known = _digests(starred).keys() | starred.absent
    return {
        name
        for name, digest in _digests(listed).items()
        if name not in known
        and (listed.complete or name in listed.absent)
        and all(digest != word_digest(origin(table, name)) for table in starred.passes)
    }


def unseen_write(writer: str, result: Result | None) -> Result:
    """What a job puts into a table by other means than SQL may follow from all that it reads."""
    read = result or NO_RESULT
    rows = read.rows.union({origin(writer, ROWS)}, read.feeds_unknown, *(output.origins for output in read.outputs))
    return replace(NO_RESULT, rows=rows)


def of_writes(writes: Iterable[Written]) -> Result | None:
    """Those that create a table come first, since they decide its columns."""
    ordered = sorted(writes, key=lambda written: written.mode != "create")
    if not ordered:
        return None
    creates = ordered[0].mode == "create" and len({written.table for written in ordered}) == 1
    return merged([_effect(written) for written in ordered], adding_columns=not creates)


def _effect(written: Written) -> Result:
    """Which rows an UPDATE picks decides the values that it sets, not the rows that the table has."""
    result = written.result
    if written.mode != "update":
        return result
    outputs = (
        Output(each.name, each.origins | result.rows, hash((each.digest, result.rows_digest)))
        for each in result.outputs
    )
    return replace(NO_RESULT, outputs=tuple(outputs))
