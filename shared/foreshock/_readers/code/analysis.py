"""One file's code to its facts."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import accumulate

from foreshock._estate import Doubt, Mention
from foreshock._readers.code import sql_text, texts
from foreshock._readers.code.excerpt import trimmed
from foreshock._readers.code.facts import Code
from foreshock._readers.code.loose import Loose
from foreshock._readers.code.magics import Magic, as_python
from foreshock._readers.code.models import mapped_in
from foreshock._readers.code.notebooks import Document
from foreshock._readers.code.script import Script
from foreshock._readers.code.syntax import parsed
from foreshock._readers.credentials import SECRET_WORD
from foreshock._readers.frames.values import Const, Frame, Placed, Unreadable
from foreshock._readers.lexing import names_in
from foreshock._readers.placeholders import GAP
from foreshock.errors import ForeshockError

_LITERAL = re.compile(r'(f?)(?:"""(.*?)"""|\'\'\'(.*?)\'\'\'|"([^"\n]*)"|\'([^\'\n]*)\')', re.DOTALL)
_NAMED = re.compile(r"""(?<=\.)[^\W\d]\w*|(?<=[\[(,=]["'])[^\W\d]\w*|(?<=, ["'])[^\W\d]\w*""")
_RUNS_SQL = re.compile(r"sqlalchemy|sqlmodel|read_sql|\.sql\(|\.execute\(")
_UNPARSED = Doubt("that line is not valid Python", "correct the line")
_UNKNOWN_TABLE = Doubt(
    "it runs SQL whose table is known only when it runs", "name the table in the code, or in a consumer file"
)


def analysed(document: Document, is_notebook: bool) -> Code:
    source, magics = document.source, list[Magic]()
    body, unparsed = list[ast.stmt](), list[int]()
    for cell in document.cells:
        statements, skipped = parsed(as_python(cell, magics) if is_notebook else cell.lines, cell.first)
        body += statements
        unparsed += (cell.first + index for index in skipped)
    tree = ast.Module(body, [])
    broken = list(_stretches(source, unparsed))
    try:
        loose = list(Loose(source, tree).sql())
        code = _followed(source, tree, magics, loose, [text for each in broken for text in _literals(source, *each)])
    except (Unreadable, RecursionError) as error:
        cause = error if isinstance(error, Unreadable) else "is nested too deeply to follow"
        raise ForeshockError(f"its Python code {cause}") from None
    code.mapped = mapped_in(source, tree)
    if code.statements or code.chains:
        code.mentions += filter(None, (_mention(source, *each) for each in broken))
    elif broken and not is_notebook and not code.mapped and _RUNS_SQL.search(source):
        raise ForeshockError(f"line {min(unparsed)} is not valid Python")
    code.cells, code.is_notebook = document.places, is_notebook
    return trimmed(code, source)


def _followed(source: str, tree: ast.Module, magics: list[Magic], loose: list[Placed], stray: list[Placed]) -> Code:
    try:
        script = Script(source, tree, magics)
        script.run()
        for text in loose:
            if not {at for _, at in text.places} <= script.accounted and not _is_part(text, script):
                script.run_sql(Const(text), "pandas", "", 0)
        _alone(script, stray, "is not valid Python")
        return _facts(script)
    except Exception as error:  # Whatever the code does, its SQL still counts.
        how = str(error) if isinstance(error, Unreadable) else f"could not be followed ({type(error).__name__})"
    script = Script(source, tree)
    for magic in magics:
        _alone(script, [magic.sql], how, magic.dialect)
    _alone(script, [*loose, *stray, *_tables(source)], how)
    return _facts(script)


def _is_part(text: Placed, script: Script) -> bool:
    """It was followed, with its gaps filled."""
    return text.places[0][1] in script.accounted and GAP in text


def _alone(script: Script, found: list[Placed], how: str, dialect: str = "") -> None:
    for text in found:
        result = script.run_sql(Const(text), "spark", dialect, 0)
        if isinstance(result, Frame) and "*" in text:
            script.plan.whole(result.held, text.places[0][1], how)


def _tables(source: str) -> Iterator[Placed]:
    for found in re.finditer(r"""(?:spark(?:\.read)?\.table|read_sql_table)\(\s*["']([\w.]+)["']""", source):
        yield Placed.of(f"select * from {found[1]}", [(0, found.start(1))])


def _facts(script: Script) -> Code:
    statements, chains = script.plan.finish()
    dialect = next((name for name, _ in script.dialects.most_common(1)), "")
    unknown = sorted(script.unknown_tables.items())
    mentions = [Mention((), _UNKNOWN_TABLE, at=(at,)) for at, _ in unknown]
    unplaced = [Mention(names_in(sql, dialect), _UNKNOWN_TABLE, at=(at,)) for at, sql in unknown]
    return Code(dialect=dialect, statements=statements, chains=chains, mentions=mentions, unplaced=unplaced)


def _stretches(source: str, lines: list[int]) -> Iterator[tuple[int, int]]:
    """The offsets of each run of these lines."""
    starts = list(accumulate((len(line) + 1 for line in source.split("\n")), initial=0)) if lines else []
    among = set(lines)
    for first in sorted(line for line in among if line - 1 not in among):
        last = first
        while last + 1 in among:
            last += 1
        yield starts[first - 1], starts[last] - 1


def _literals(source: str, low: int, high: int) -> Iterator[Placed]:
    for found in _LITERAL.finditer(source, low, high):
        text = found[found.lastindex or 0]
        text = re.sub(r"\{[^{}]*\}", lambda field: GAP * len(field[0]), text) if found[1] else text
        if sql_text.is_sql(text):
            yield texts.written(text, source, *found.span())


def _mention(source: str, low: int, high: int) -> Mention | None:
    names = {found[0].lower(): found.start() for found in _NAMED.finditer(source, low, high) if _is_plain(found)}
    return Mention(tuple(names), _UNPARSED, at=tuple(names.values())) if names else None


def _is_plain(found: re.Match[str]) -> bool:
    """A secret is no column's name."""
    return not re.search(SECRET_WORD, found.string[max(0, found.start() - 20) : found.start()], re.IGNORECASE)
