"""SQL DDL: a script, a dump or a folder of migrations, applied in order."""

from __future__ import annotations

import os
import re

from foreshock._contracts.formats.ddl.migrations import forward_part, in_order, sql_files
from foreshock._contracts.formats.source import Format, Source
from foreshock._contracts.inventory import ContractError, Inventory
from foreshock.errors import ForeshockError

_SUFFIXES = (".sql", ".ddl", ".psql", ".pgsql", ".mysql", ".hql")
_CREATES = re.compile(r"^[ \t]*(?:create|alter)\s+(?:\w+\s+){0,3}table\s", re.IGNORECASE | re.MULTILINE)
_MYSQL = r"\bENGINE\s*=\s*(?:InnoDB|MyISAM)|\bAUTO_INCREMENT\b"
_SIGNS = {
    "postgres": r"\b(?:big)?serial\s+primary\b|\bjsonb\b|\bpg_catalog\.",
    "clickhouse": r"\bENGINE\s*=\s*\w*MergeTree",
    "mysql": _MYSQL + r"|\w\)? unsigned\b",
    "tsql": r"^GO[ \t]*$|\[dbo\]|\bnvarchar\s*\(max\)|\bdatetime2\b|\bsp_rename\b",
    "oracle": r"\bvarchar2\b",
    "snowflake": r"\btimestamp_[nl]tz\b|\bnumber\s*\(38",
    "sqlite": r"^PRAGMA\b|\bprimary key autoincrement\b|\bsqlite_sequence\b|\bwithout rowid\b",
    "bigquery": r"\b(?:int|float)64\b",
    "databricks": r"\busing (?:delta|parquet|iceberg)\b|\btblproperties\b",
}
_COMMENTS = re.compile(r"--[^\n]*|'[^'\n]*'")


def _recognises(source: Source) -> bool:
    if source.path.is_dir():
        files = sql_files(source.path)
        return any(_CREATES.search(source.beside(str(path)).text) for path in files)
    suffix = source.path.suffix.lower()
    return suffix in _SUFFIXES or (suffix not in (".yml", ".yaml", ".json") and bool(_CREATES.search(source.text)))


def _given_dialect(source: Source) -> str:
    from sqlglot import Dialect

    from foreshock._sql.dialects import rules_for

    name = {"postgresql": "postgres", "mariadb": "mysql", "mssql": "tsql"}.get(source.dialect.lower(), source.dialect)
    parser = rules_for(name).parser if name else ""
    try:
        Dialect.get_or_raise(parser)
    except ValueError:
        raise ForeshockError(f"`{source.dialect}` is not a SQL dialect. Try postgres, mysql or snowflake") from None
    return parser


def _guessed_dialect(texts: list[str]) -> str:
    code = _COMMENTS.sub("", "\n".join(texts))
    signed = (name for name, sign in _SIGNS.items() if re.search(sign, code, re.IGNORECASE | re.MULTILINE))
    return next(signed, "mysql" if re.search(r"`|^#\s", code, re.MULTILINE) else "")


def _read(source: Source) -> Inventory:
    from foreshock._contracts.formats.ddl.catalog import Catalog
    from foreshock._contracts.formats.ddl.running import run
    from foreshock._contracts.formats.ddl.statements import Script

    paths, strays = in_order(source.path) if source.path.is_dir() else ([], [])
    sources = [source.beside(str(path)) for path in paths] if source.path.is_dir() else [source]
    texts = [forward_part(each.text) for each in sources]
    given = _given_dialect(source)
    dialect = given or _guessed_dialect(texts)
    # A guess may differ between two versions, and must not then change what every type means.
    is_surely_mysql = any(re.search(_MYSQL, text, re.IGNORECASE) for text in texts[:1])
    catalog = Catalog(given or ("mysql" if dialect == "mysql" and is_surely_mysql else ""))
    for each, text in zip(sources, texts, strict=True):
        run(catalog, Script(each.name, text, dialect))
        catalog.tables.current = catalog.types.current = ""
    if not catalog.has_had_table:
        raise ContractError(source.name, None, "it has no CREATE TABLE")
    records = catalog.records()
    skipped = [
        f"{source.beside(str(path)).name} is not read: it has no number, as the migrations do" for path in strays
    ]
    files = [os.path.abspath(each.path) for each in sources]
    return Inventory(source.name, "SQL DDL", records, notes=skipped + catalog.notes, files=files)


FORMAT = Format("sql", _recognises, _read)
