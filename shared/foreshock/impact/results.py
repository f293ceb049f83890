"""Several results as one: both forms of an incremental model, all that a job does, all that goes into a table."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from foreshock.sql.binding import Output, Result, Written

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
    )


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
