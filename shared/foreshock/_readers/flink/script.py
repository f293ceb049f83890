"""What a Flink script declares, and the statements that it runs."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from foreshock._estate import TableName, split_name, table_name
from foreshock._readers.flink import damage
from foreshock._readers.flink.text import DIALECT, NAME, OPTION, closing, entries, option_key
from foreshock._readers.lexing import statement_spans
from foreshock._readers.placeholders import bindable


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text.replace(" ", r"\s+"), re.IGNORECASE | re.DOTALL)


_CREATE = _pattern(
    r"(?:create (?:or (?:replace|alter) )?|replace )(?:temporary )?(?:materialized )?(table|view|catalog) "
    rf"(?:if not exists )?({NAME})\s*"
)
_INSERT = _pattern(rf"insert (?:into|overwrite) (?:table )?({NAME})\s*(?:partition\s*\(([^)]*)\)\s*)?")
_COLUMN_LIST = _pattern(rf"\(\s*(?!(?:select|with)\b)({NAME}(?:\s*,\s*{NAME})*)\s*\)\s*")
_OPENS_SET = _pattern(r"(?:(?:execute|begin) )?statement set(?: begin)?\b\s*")
_EXECUTE = _pattern(r"(?:execute |compile and execute plan '[^']*' for )?")
_QUERY = _pattern(r"[(\s]*(?:select|with|update|delete)\b")
_READS = _pattern(r"(?!explain\b|show\b|compile\b).*\bselect\b")
_UNENDED = _pattern(r"\)\s*(?=(?:create|insert|select) )")
_AS_QUERY = _pattern(r"\bas(?=[(\s]*(?:select|with|values)\b)\s*")
_LIKE = _pattern(rf"\blike ({NAME})(?:\s*\(([^)]*)\))?")
_USE = _pattern(rf"use (catalog )?(?!modules\b)({NAME})")
_KEY = _pattern(r"(?:constraint \S+ )?primary key\s*\(([^)]*)\)")
_WATERMARK = _pattern(rf"watermark for ({NAME}) as\b(.*)")
_FIELD = _pattern(rf"({NAME})\s*(.*?)(?: comment\s*'(?:[^']|'')*')?")
_WORD = re.compile(r"`([^`]+)`|(\w+)")


class Passage(NamedTuple):
    file: str
    line: int
    code: str
    """Whole lines of the file, from `line` on."""
    sql: str
    """The part of them that is meant, which starts on their first."""


class Field(NamedTuple):
    name: str
    kind: Literal["physical", "computed", "metadata", "virtual"]
    """Metadata comes from the connector. A sink takes it too, unless it is virtual."""
    written: Passage
    """Its `sql` is the expression of a computed column."""


@dataclass
class Declared:
    """A table, or with a `query` and no `options`, a view."""

    name: TableName
    fields: list[Field] = field(default_factory=list)
    options: dict[str, str] = field(default_factory=dict)
    always_read: set[str] = field(default_factory=set)
    """The words in its watermark and its primary key, in lower case."""
    query: Passage | None = None
    columns: tuple[str, ...] = ()
    like: TableName = ()
    inherits_options: bool = True


class Statement(NamedTuple):
    query: Passage
    target: TableName = ()
    columns: tuple[str, ...] = ()
    fixed: tuple[str, ...] = ()
    """The columns that PARTITION sets."""


class Script:
    def __init__(self, file: str, text: str) -> None:
        self.file, self.text = file, text
        self.declared: dict[TableName, Declared] = {}
        self.catalogs: dict[str, dict[str, str]] = {}
        self.in_use: list[tuple[bool, TableName]] = []
        """Each USE, and whether it names a catalog."""
        self.jobs: list[list[Statement]] = []
        """A statement set is one job, and so is each statement outside of one."""
        self.damaged: list[int] = []
        """Offsets of what is too broken to tell what it declares."""
        self._is_in_set = False
        self._sql = bindable(text, DIALECT).sql
        for start, end in statement_spans(self._sql, DIALECT):
            self._read(start, end - self._sql.endswith(";", 0, end))
            self._suspect(start, damage.is_unbalanced(self._sql[start:end]))

    def _suspect(self, at: int, is_damaged: bool) -> None:
        self.damaged += [at] * is_damaged

    def _read(self, start: int, end: int) -> None:
        sql = self._sql
        if opened := _OPENS_SET.match(sql, start, end):
            self._is_in_set, start = True, opened.end()
            self.jobs.append([])
        start += len((_EXECUTE.match(sql, start, end) or [""])[0])
        if found := _CREATE.match(sql, start, end):
            self._create(found, end)
        elif found := _INSERT.match(sql, start, end):
            listed = _COLUMN_LIST.match(sql, found.end(), end)
            query = self._passage((listed or found).end(), end)
            fixed = [each.partition("=")[0] for each in (found[2] or "").split(",") if "=" in each]
            self._run(Statement(query, _name(found[1]), _names(listed[1] if listed else ""), _names(",".join(fixed))))
        elif _QUERY.match(sql, start, end):
            self._run(Statement(self._passage(start, end)))
        elif found := _USE.match(sql, start, end):
            self.in_use.append((bool(found[1]), _name(found[2])))
        elif sql[start:end].strip().lower() == "end":
            self._is_in_set = False
        elif _READS.match(sql, start, end):  # It will not parse, and so leaves a doubt.
            self._run(Statement(self._passage(start, end)))
        else:
            self._suspect(start, damage.names_a_connector(sql[start:end]))

    def _run(self, statement: Statement) -> None:
        if not self._is_in_set:
            self.jobs.append([])
        self.jobs[-1].append(statement)

    def _create(self, found: re.Match[str], end: int) -> None:
        sql, kind, declared = self._sql, found[1].lower(), Declared(_name(found[2]))
        rest = min(end, closing(sql, found.end())) if sql.startswith("(", found.end()) else found.end()
        body = _AS_QUERY.search(sql, rest, end)
        if kind == "table" and (unended := _UNENDED.search(sql, rest, body.start() if body else end)):
            self._create(found, unended.end())  # Some runners need no semicolon.
            self._read(unended.end(), end)
            return
        stop = body.start() if body else end
        declared.options = {option_key(key): value for key, _, value in OPTION.findall(self.text, rest, stop)}
        if kind == "catalog":
            self.catalogs[declared.name[-1]] = declared.options
            return
        self.declared[declared.name] = declared
        if kind == "view":
            declared.columns = _names(sql[found.end() + 1 : rest])
            declared.query = self._passage(body.end() if body else rest, end)
            return
        lacks_connector = "connector" not in declared.options and damage.names_a_connector(sql[rest:stop])
        self._suspect(found.start(), lacks_connector or not damage.may_follow_columns(sql[rest:stop].removeprefix(")")))
        for at, entry in entries(sql, found.end() + 1, rest):
            self._element(declared, at, entry)
        if like := _LIKE.search(OPTION.sub("", sql[found.end() : stop])):
            declared.like, wishes = _name(like[1]), " ".join((like[2] or "").lower().split())
            declared.inherits_options = not re.search("excluding (all|options)", wishes) or bool(
                re.search("(including|overwriting) options", wishes)
            )
        if body:
            declared.fields = []  # Its query decides them.
            self._run(Statement(self._passage(body.end(), end), declared.name))

    def _element(self, table: Declared, at: int, entry: str) -> None:
        if found := _KEY.match(entry) or _WATERMARK.match(entry):
            table.always_read |= words(" ".join(found.groups()))
        elif (found := _FIELD.fullmatch(entry)) and found[1].lower() != "like":
            name, said = ".".join(split_name(found[1])), OPTION.sub("", found[2]).lower()
            written = self._passage(at, at + len(entry))
            if re.match(r"as\b", said):
                table.fields.append(Field(name, "computed", written._replace(sql=found[2][2:])))
            elif re.search(r"(?<![<,(])\smetadata(\s+from\s*'[^']*')?(\s+virtual)?$", said):
                table.fields.append(Field(name, "virtual" if said.endswith("virtual") else "metadata", written))
                self._suspect(at, damage.runs_on(said))
            else:
                table.fields.append(Field(name, "physical", written))
                self._suspect(at, damage.runs_on(said))
                table.always_read |= {name.lower()} if re.search(r"\bprimary\s+key\b", said) else set()
        else:
            self._suspect(at, not found)

    def _passage(self, start: int, end: int) -> Passage:
        text = self.text
        last = text.find("\n", end)
        code = text[text.rfind("\n", 0, start) + 1 : last if last >= 0 else None]
        return Passage(self.file, text.count("\n", 0, start) + 1, code, text[start:end])


def words(text: str) -> set[str]:
    return {(quoted or bare).lower() for quoted, bare in _WORD.findall(text)}


def _name(text: str) -> TableName:
    return table_name(*split_name(text))


def _names(text: str) -> tuple[str, ...]:
    return tuple(".".join(split_name(each.strip())) for each in text.split(",") if each.strip())
