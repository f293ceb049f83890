"""Facts to nodes, now that the dialect is known."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from msgspec.structs import replace

from foreshock._estate import Mention, Node, Query
from foreshock._readers.code.facts import QUOTE, Code
from foreshock._readers.code.plan import escaping, one_script
from foreshock._readers.scanning import Context, Found
from foreshock._sql import Scopes
from foreshock._sql.dialects import quote_of

_UNFOLLOWED = "uses the result together with SQL that cannot be read"


def code_nodes(found: Sequence[Found[Code]], context: Context) -> Iterator[Node]:
    for each in found:
        code = each.facts
        if code.statements or code.chains or code.mentions:
            dialect = each.entry.dialect or _dialect(code, context)
            tool = "notebook" if code.is_notebook else "python"
            yield Node(
                id=f"{tool}.{each.file}",
                name=PurePosixPath(each.file).name,
                tool=tool,
                type="notebook" if code.is_notebook else "script",
                file=each.file,
                dialect=dialect,
                queries=tuple(dict.fromkeys(_queries(code, dialect, context.scopes))),
                source_code=code.source,
                cells=code.cells,
                mentions=tuple(code.mentions),
                unplaced=tuple(_with_its_line(mention, code.source) for mention in code.unplaced),
            )


def _with_its_line(mention: Mention, source: str) -> Mention:
    """Where it has no SQL, the names that follow on its line, as in `spark.table(name).select("status")`."""
    at = mention.at[0]
    following = re.findall(r"""["']([^\W\d]\w*)["']""", source[at:].partition("\n")[0])
    names = mention.names or tuple(dict.fromkeys(map(str.lower, following)))
    return Mention(names, mention.doubt, at=(at,) * len(names))


def _dialect(code: Code, context: Context) -> str:
    """That of its library, unless more of its SQL parses in the project's."""
    if not code.dialect:
        return context.dialect
    texts = [query.sql for query in (*code.statements, *(read for chain in code.chains for read in chain.reads))]

    def errors(dialect: str) -> int:
        return sum(bool(context.scopes.get(sql, dialect).error) for sql in texts)

    return context.dialect if errors(code.dialect) and errors(code.dialect) > errors(context.dialect) else code.dialect


def _queries(code: Code, dialect: str, scopes: Scopes) -> Iterator[Query]:
    """SQL that cannot be read stands alone, so that it hides nothing else."""

    def spelled(query: Query) -> Query:
        return replace(query, sql=query.sql.replace(QUOTE, quote_of(dialect)))

    def parses(query: Query) -> bool:
        return not scopes.get(spelled(query).sql, dialect).error

    if readable := list(filter(parses, code.statements)):
        yield one_script(readable)
    yield from (query for query in code.statements if not parses(query))
    for chain in code.chains:
        if parses(chain.query) or not chain.reads:
            yield spelled(chain.query)
        else:
            for read in chain.reads:
                wrapped = escaping(read, _UNFOLLOWED)
                yield spelled(wrapped) if parses(wrapped) else read
