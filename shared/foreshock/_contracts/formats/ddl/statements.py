"""A script cut into statements. Dumps hold rows and client commands that are not SQL, so no parser can be given one."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from foreshock._contracts.inventory import ContractError
from foreshock._readers.lexing import BACKSLASH_ESCAPES

_CLOSERS = {"(": ")", "[": "]", "<": ">"}
_END_OF_ROWS = re.compile(r"^\\\.[ \t]*$", re.MULTILINE)
_COMMENT_MARKS = re.compile(r"/\*|\*/")


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


@cache
def _lexer(dialect: str, delimiter: str) -> re.Pattern[str]:
    escaped, plain = r"'(?:[^'\\]|\\.|'')*'", r"'[^']*(?:''[^']*)*'"
    comment = r"|\#[^\n]*" if dialect in ("mysql", "bigquery") else ""
    return re.compile(
        rf"""(?P<end>{re.escape(delimiter)}|^[ \t]*(?:GO|/)[ \t]*$|-->[ ]statement-breakpoint)
        |^[ \t]*DELIMITER[ \t]+(?P<delimiter>[^\s']+)[ \t]*$
        |(?P<include>^[ \t]*\\(?:ir?|include\w*)[ ][^\n]*)
        |(?P<space>\n|[^\S\n]+|\ufeff|--[^\n]*|\\[a-z][^\n]*{comment})
        |(?P<comment>/\*)
        |(?P<string>E{escaped}|(?:N|_utf8\w*)?{escaped if dialect in BACKSLASH_ESCAPES else plain}
            |\$(?P<tag>(?:[a-z_]\w*)?)\$.*?\$(?P=tag)\$)
        |(?P<quoted>"[^"]*(?:""[^"]*)*"|`[^`]*`|(?<![\w\])])\[[a-z_][\w $-]*\])
        |(?P<word>\#*(?:\w|\$\{{[\w:.]+\}}|(?<=\w)\$(?!\$))+)
        |(?P<unclosed>['"`]|\$\$)
        |(?P<mark>.)""",
        re.IGNORECASE | re.MULTILINE | re.DOTALL | re.VERBOSE,
    )


@dataclass(slots=True)
class Token:
    kind: str
    """word, quoted, string, mark, or the bracket that opens a group."""
    text: str
    start: int
    end: int
    inner: list[Token] = field(default_factory=list)

    @property
    def word(self) -> str:
        return self.text.upper() if self.kind in ("word", "mark") else ""

    @property
    def value(self) -> str:
        """Without its quotes."""
        if self.kind not in ("string", "quoted"):
            return self.text
        if self.text[0] == "$":
            return self.text[(size := self.text.index("$", 1) + 1) : -size]
        quote = self.text[-1]
        opening = self.text.index(quote) if self.kind == "string" else 0
        return self.text[opening + 1 : -1].replace(quote * 2, quote).replace("\\" + quote, quote)


class Script:
    def __init__(self, name: str, text: str, dialect: str, first_line: int = 1) -> None:
        self.name, self.text, self.dialect, self._first_line = name, text, dialect, first_line
        self._line_ends = [found.start() for found in re.finditer("\n", text)]
        self._comments_nest = True

    def line(self, offset: int) -> int:
        return self._first_line + bisect(self._line_ends, offset - 1)

    def error(self, offset: int, cause: str) -> ContractError:
        return ContractError(self.name, self.line(offset), cause)

    def statements(self) -> Iterator[Cursor]:
        top = Token("", "", 0, 0)
        opened = [top]
        for token in self._tokens():
            if token.kind == "end" and len(opened) == 1:
                if top.inner:
                    yield Cursor(self, top.inner)
                top.inner = []
            else:
                self._place(token, opened)
        if len(opened) > 1:
            raise self.error(opened[1].start, f"this `{opened[1].kind}` is never closed")
        if top.inner:
            yield Cursor(self, top.inner)

    def _place(self, token: Token, opened: list[Token]) -> None:
        mark, siblings = token.word, opened[-1].inner
        if mark in (")", "]") or (mark == ">" and opened[-1].kind == "<"):
            while mark != ">" and opened[-1].kind == "<":  # It compared a column that is named like a type.
                opened.pop()
            if _CLOSERS.get(opened[-1].kind) != mark:
                raise self.error(token.start, f"this `{mark}` closes nothing")
            opened.pop().end = token.end
            return
        siblings.append(token)
        if mark in ("(", "[") or (mark == "<" and siblings[1:] and siblings[-2].word in ("ARRAY", "STRUCT", "MAP")):
            token.kind = mark
            opened.append(token)

    def _tokens(self) -> Iterator[Token]:
        lexer, at, previous, first = _lexer(self.dialect, ";"), 0, "", ""
        while found := lexer.match(self.text, at):
            kind, start, at = found.lastgroup or "", at, found.end()
            if kind == "delimiter":
                lexer = _lexer(self.dialect, found["delimiter"])
            elif kind == "comment":
                at = self._past_comment(start)
            elif kind == "unclosed":
                raise self.error(start, f"this {found[0]} is never closed")
            elif kind == "include":
                raise self.error(start, "files that psql includes are not followed. Name their folder, or a dump")
            elif kind != "space":
                yield Token(kind, found[0], start, at)
                if kind == "end" and first == "COPY" and previous == "STDIN":
                    at = self._past_rows(at)
                previous = "STDIN" if previous == "STDIN" and kind != "end" else found[0].upper()
                first = "" if kind == "end" else first or previous

    def _past_rows(self, start: int) -> int:
        if not (end := _END_OF_ROWS.search(self.text, start)):
            raise self.error(start, "the rows of this COPY never end")
        return end.end()

    def _past_comment(self, start: int) -> int:
        """Comments nest in some dialects. Once one would then never end, this is none of them."""
        depth = 0
        for mark in _COMMENT_MARKS.finditer(self.text, start) if self._comments_nest else ():
            depth += 1 if mark[0] == "/*" else -1
            if not depth:
                return mark.end()
        self._comments_nest = False
        if (end := self.text.find("*/", start + 2)) < 0:
            raise self.error(start, "this comment is never closed")
        return end + 2


class Cursor:
    """A place in a run of tokens, in which all that stands between brackets is one."""

    def __init__(self, script: Script, tokens: list[Token], offset: int = 0) -> None:
        self.script, self.tokens, self.at = script, tokens, 0
        self._offset = tokens[-1].start if tokens else offset

    def __bool__(self) -> bool:
        return self.at < len(self.tokens)

    def peek(self, ahead: int = 0) -> Token:
        at = self.at + ahead
        return self.tokens[at] if at < len(self.tokens) else Token("", "", self._offset, self._offset)

    def next(self) -> Token:
        self.at += 1
        return self.peek(-1)

    @property
    def line(self) -> int:
        return self.script.line(self.peek().start)

    def error(self, cause: str) -> ContractError:
        return self.script.error(self.peek().start, cause)

    def unexpected(self, wanted: str) -> ContractError:
        return self.error(f"expected {wanted}, but found {f'`{self.peek().text[:40]}`' if self else 'nothing'}")

    def take(self, *phrases: str) -> bool:
        """Moves past the first of these that comes next."""
        for phrase in phrases:
            wanted = phrase.split()
            if all(self.peek(ahead).word == word for ahead, word in enumerate(wanted)):
                self.at += len(wanted)
                return True
        return False

    def skip_to(self, *phrases: str) -> bool:
        """Moves past the first of these, wherever it is, or stays put."""
        start = self.at
        while self and not self.take(*phrases):
            self.at += 1
            if not self:
                self.at = start
                return False
        return self.at != start

    def until(self, ends: frozenset[str]) -> str:
        """The text of the next token, and of those that follow it up to one of these words."""
        start = self.at
        self.next()
        while self and (self.peek().word not in ends or self.peek(-1).word in (".", ":")):
            self.at += 1
        return self.text(self.tokens[start : self.at])

    def text(self, tokens: list[Token]) -> str:
        """Without comments."""
        pieces = []
        for place, token in enumerate(tokens):
            gap = " " if place and tokens[place - 1].end < token.start else ""
            inner = self.text(token.inner) + _CLOSERS[token.kind] if token.kind in _CLOSERS else ""
            pieces.append(gap + token.text + inner)
        return "".join(pieces)

    def rest(self) -> str:
        return self.text(self.tokens[self.at :])

    def name(self) -> str:
        """In lower case, unless its quotes make the case count."""
        if self.peek().kind not in ("word", "quoted"):
            raise self.unexpected("a name")
        token = self.next()
        folds = self.script.dialect in ("snowflake", "oracle") and token.value.isupper()
        return token.value if token.text[0] == '"' and not folds else token.value.lower()

    def path(self) -> list[str]:
        parts = self.name().split(".") if self.peek().text[:1] == "`" else [self.name()]
        while self.take("."):
            parts.append(self.name())
        return parts

    def string(self) -> str:
        if self.peek().kind not in ("string", "quoted"):
            raise self.unexpected("a text in quotes")
        text = self.next().value
        while self.peek().kind == "string":
            text += self.next().value
        return text

    def group(self) -> Cursor:
        if self.peek().kind != "(":
            raise self.unexpected("`(`")
        token = self.next()
        return Cursor(self.script, token.inner, token.start)

    def parts(self) -> list[Cursor]:
        """What is left, cut at its commas."""
        parts: list[list[Token]] = [[]]
        while self:
            if self.peek().word == "," and not parts[-1]:
                raise self.error("there is nothing before this comma")
            if (token := self.next()).word == ",":
                parts.append([])
            else:
                parts[-1].append(token)
        return [Cursor(self.script, part, self._offset) for part in parts if part]
