"""Which table a scan reads, and which a command writes."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass

from foreshock._estate import TableName, split_name, table_name
from foreshock._estate.addresses import identify, location
from foreshock._readers.credentials import without_credentials
from foreshock._readers.spark.plans import Operator
from foreshock._readers.spark.text import items

_SESSION_CATALOG = "spark_catalog"
_TICKED = re.compile(r"(?:^|[ \[])((?:`(?:[^`]|``)+`\.)*`(?:[^`]|``)+`)(?=,|$| \[)")
_PART = r"(?:`[^`]+`|[\w$-]+)"
_DOTTED = rf"{_PART}(?:\.{_PART})+"
_NAMED_SCAN = re.compile(rf"\w*Scan (?:\S+ )?({_DOTTED})(?: ?\[|\s*$| \()", re.MULTILINE)
_NAMED_RELATION = re.compile(rf"\],? (?:[^\n]*? )?({_DOTTED})(?=,| |$)")
_JDBC = re.compile(r"JDBCRelation\((.*)\) \[numPartitions", re.DOTALL)
_JDBC_CATALOG = re.compile(rf"JDBC v1 Relation from v2 scan {_PART}\.({_DOTTED}|{_PART})")
_JDBC_QUERY = re.compile(r"\s*\((.*)\)\s*(?:as\s+)?[\w\"`]*\s*", re.DOTALL | re.IGNORECASE)
_TOPIC = re.compile(r"Kafka\w*[(\[](?:strategy=)?Subscribe\[([^\],]+)\]")
_PATHS = re.compile(r"\[(.*?)(\]?)$", re.DOTALL)
_MORE_PATHS = re.compile(r"\.\.\.( \d+ entries)?")
_CREATES = re.compile(r"\w*(Create|Replace)\w*AsSelect\w*")
_CHANGES = re.compile(r"(AppendData|OverwriteByExpression|OverwritePartitionsDynamic|ReplaceData|WriteDelta)\w*")
_EDITS = re.compile(r"(MergeInto|Update|Delete|WriteIntoDelta)Command(Edge)?")
_WRITTEN = re.compile(rf"(?:JDBCTable\(|\btable=|^\w+ (?=\S+\.))({_DOTTED}|{_PART})")
_HIVE_TABLE = re.compile(r"Database: ?(\w+),\s*TableName: (\w+)")
_REPLACING = re.compile(r"\b(Overwrite|ErrorIfExists|Ignore)\b")


@dataclass(frozen=True)
class Table:
    name: TableName = ()
    """Empty if the plan does not give it."""
    path: TableName = ()
    """Where a named table is stored."""
    sql: str = ""
    """The query that a JDBC source sends, for which `name` stands."""
    others: tuple[TableName, ...] = ()
    """Further paths that the same scan reads."""
    is_cut: bool = False
    creates: bool = False
    awaits_files: bool = False
    """It is being created, and a nested query will write its files by their path."""


def scanned(scan: Operator) -> Table:
    if jdbc := _JDBC.search(scan.text):
        return _over_jdbc(jdbc[1])
    if jdbc := _JDBC_CATALOG.search(scan.text):
        return Table(_named(jdbc[1]))  # The catalog's name is Spark's own, and not the database's.
    if topic := _TOPIC.search(scan.text):
        return Table(identify(f"kafka://{topic[1]}"))
    paths, is_cut = _stored_at(scan.fields.get("Location", ""))
    path = paths[0] if paths else ()
    named = (
        _NAMED_SCAN.match(scan.name) or _NAMED_SCAN.match(scan.text) or _TICKED.search(scan.fields.get("Arguments", ""))
    )
    if not named and scan.kind == "DataSourceV2Relation":
        named = _NAMED_RELATION.search(scan.text)
    if not named and "[filters=" in scan.text:
        named = re.search(rf"({_DOTTED})(?: \(branch=\w+\))? \[filters=", scan.text)
    if named:
        return Table(_named(named[1]), path if len(paths) == 1 and not is_cut else ())
    return Table(path, others=tuple(paths[1:]), is_cut=is_cut)


def written(command: Operator) -> Table | None:
    """None if the operator writes no table."""
    kind, text = command.kind, command.fields.get("Arguments", "")
    ticked = _TICKED.search(text)
    replaces = bool(_REPLACING.search(text))
    if _EDITS.fullmatch(kind):
        return Table(_named(ticked[1]) if ticked else ())
    if not text:
        return None
    if kind == "InsertIntoHadoopFsRelationCommand":
        path = location(text.partition(", ")[0])
        return Table(_named(ticked[1]), path) if ticked else Table(path, creates=replaces)
    if kind == "SaveIntoDataSourceCommand":
        return _saved(text, replaces)
    if kind in ("InsertIntoHiveTable", "InsertIntoDataSourceCommand"):
        return Table(_named(ticked[1]) if ticked else ())
    if _CREATES.fullmatch(kind):
        return Table(_created(command), creates=not re.search(r"\bAppend\b", text), awaits_files=True)
    if _CHANGES.fullmatch(kind) and "NoopWrite" not in text:
        named = _WRITTEN.search(text) or _WRITTEN.search(command.name) or re.search(rf"Table\w*\(.*?({_DOTTED})", text)
        return Table(_named(named[1]) if named else ())
    return None


def _created(command: Operator) -> TableName:
    if hive := _HIVE_TABLE.search(command.text):
        return table_name(*hive.groups())
    names = (each.strip("[]") for each in command.arguments)
    return next((_named(name) for name in names if re.fullmatch(rf"{_DOTTED}|`[^`]+`", name)), ())


def _saved(text: str, replaces: bool) -> Table:
    """Its options hold passwords too, so only these three are looked at."""
    options = {key.lower(): value for key, value in re.findall(r"(\w+)(?:=| -> )([^,\]]*?)(?=, |\]|\), |\)$)", text)}
    creates = replaces and options.get("truncate", "").lower() != "true" and "Delta" not in text
    if name := options.get("dbtable") or options.get("table"):
        return Table(_named(name), creates=creates)
    return Table(location(options.get("path", "")), creates=creates)


def _named(text: str) -> TableName:
    name = identify(text) if "/" in text else table_name(*split_name(text))
    return name[1:] if name[:1] == (_SESSION_CATALOG,) and len(name) > 1 else name


def _over_jdbc(text: str) -> Table:
    if not (query := _JDBC_QUERY.fullmatch(text)):
        return Table(_named(text))
    sql = without_credentials(query[1])
    return Table((f"jdbc_query_{hashlib.sha256(sql.encode()).hexdigest()[:8]}",), sql=sql)


def _stored_at(text: str) -> tuple[list[TableName], bool]:
    """The places in `InMemoryFileIndex [path, ... 3 entries]`, and whether there may be others."""
    if not (found := _PATHS.search(text)):
        return [], False
    shown = [path for path in items(found[1]) if not path.endswith("...") and not _MORE_PATHS.fullmatch(path)]
    places = list(dict.fromkeys(map(location, shown)))
    is_whole = bool(found[2]) and len(shown) == len(items(found[1]))
    are_partitions = bool(shown) and "=" in shown[0]
    return places, not (is_whole or are_partitions)
