"""SQL text to scopes. The only part of Foreshock that imports sqlglot."""

from __future__ import annotations

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import accumulate
from operator import attrgetter
from threading import get_ident

from sqlglot import Dialect, Parser, Token, Tokenizer, TokenType, exp
from sqlglot.errors import ParseError, SqlglotError

from foreshock._sql import ir
from foreshock._sql.dialects import Rules, rules_for
from foreshock._sql.lower.queries import Queries
from foreshock._sql.lower.statements import Statements
from foreshock._sql.lower.syntax import UnsupportedError

MAX_NESTING = 100
"""Of brackets and CASE. The compiled parser would overflow the stack rather than raise."""
MOST_STEPS, STEPS_A_TOKEN = 100_000, 50
"""The parser backtracks, so that each further `date(date(...))`, or JOIN without ON, doubles its work."""

_NESTING = {
    **dict.fromkeys((TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE, TokenType.CASE), 1),
    **dict.fromkeys((TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE, TokenType.END), -1),
}
_COMMENT_MARKS = ("--", "/*", "//", "#")
_TOO_DEEP = f"is nested too deeply (the limit is {MAX_NESTING} levels)"

# sqlglot compiles BigQuery's regular expressions with Python's `re`, which warns of such as `[[:alpha:]]`.
warnings.filterwarnings("ignore", "Possible (nested )?set", FutureWarning, r"sqlglot|foreshock\._sql\.lower")


def lower(sql: str, dialect: str) -> ir.Script:
    """Never raises: what cannot be read is told in the script's `error`."""
    rules = rules_for(dialect)
    try:
        return _lower_all(_parse(sql, rules), rules)
    except ParseError as error:
        return _unparsed(sql, error)
    except RecursionError:
        return ir.Script(error=_TOO_DEEP)
    except SqlglotError as error:
        return ir.Script(error=f"does not parse: {str(error).splitlines()[0][:120]}")
    except Exception as error:  # One odd query must not hide the verdicts on all the others.
        return ir.Script(error=f"could not be read ({type(error).__name__}: {str(error)[:120]})")


@contextmanager
def unlogged() -> Iterator[None]:
    """sqlglot logs a warning for each statement that it keeps as text. We report those ourselves."""

    def silence(record: logging.LogRecord) -> bool:
        return False

    logger = logging.getLogger("sqlglot")
    logger.addFilter(silence)
    try:
        yield
    finally:
        logger.removeFilter(silence)


def _parse(sql: str, rules: Rules) -> list[exp.Expr]:
    with unlogged():
        tokenizer, parser = _reusable(rules.parser, get_ident())
        sql = sql.replace("\ufeff", " ")  # A byte-order mark becomes a space, so that offsets stay true.
        tokens = tokenizer.tokenize(sql)
        if _depth(tokens) > MAX_NESTING:
            raise RecursionError
        with suppress(AttributeError):  # sqlglot before 30.5 has no such limit.
            parser.max_nodes = MOST_STEPS + STEPS_A_TOKEN * len(tokens)
        try:
            return list(filter(None, parser.parse(tokens, sql)))
        except ParseError:
            # A comment inside a keyword of two words, such as ORDER BY, hides the keyword from the tokenizer.
            if not any(token.comments for token in tokens):
                raise
            sql = _without_comments(sql, tokens)
            return list(filter(None, parser.parse(tokenizer.tokenize(sql), sql)))


def _without_comments(sql: str, tokens: list[Token]) -> str:
    """Spaces stand in for them, so that offsets and lines stay true."""
    pieces, done = [], 0
    for token in tokens:
        gap = sql[done : token.start]
        pieces += [re.sub(r"\S", " ", gap) if gap.lstrip().startswith(_COMMENT_MARKS) else gap]
        pieces += [sql[max(done, token.start) : token.end + 1]]
        done = max(done, token.end + 1)
    return "".join(pieces)


@lru_cache(maxsize=64)
def _reusable(name: str, thread: int) -> tuple[Tokenizer, Parser]:
    """Making these costs a tenth of the parse of a usual model. They hold state, so each thread has its own."""
    dialect = (Dialect.get(name) or Dialect)()
    return dialect.tokenizer(), dialect.parser()


def _lower_all(trees: list[exp.Expr], rules: Rules) -> ir.Script:
    queries, script = Queries(rules), ir.Script()
    statements = Statements(queries)
    for tree in trees:
        try:
            script.statements += tuple(statements.lower(tree))
        except UnsupportedError as error:
            script.error, script.error_at = str(error), error.at
    script.tables = tuple(queries.tables)
    return script


def _unparsed(sql: str, error: ParseError) -> ir.Script:
    first = error.errors[0] if error.errors else {}
    if str(first.get("description")).startswith("Maximum number of AST nodes"):
        return ir.Script(error="takes too many steps to parse (look for deeply nested calls, or many JOINs without ON)")
    at = sum(map(len, sql.splitlines(keepends=True)[: (first.get("line") or 1) - 1]))
    return ir.Script(error=f"does not parse near `{(first.get('highlight') or '')[:40]}`", error_at=at)


def _depth(tokens: list[Token]) -> int:
    return max(accumulate(filter(None, map(_NESTING.get, map(attrgetter("token_type"), tokens)))), default=0)
