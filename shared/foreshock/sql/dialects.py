"""How each warehouse resolves names, as data."""

from __future__ import annotations

from enum import Enum
from typing import Literal

import msgspec


class Aliases(Enum):
    """Whether a clause can name the SELECT list's aliases, and whether they win over input columns."""

    NEVER = 0
    AFTER_COLUMNS = 1
    FIRST = 2


_Visibility = tuple[Aliases, Aliases]
"""For a name that stands alone, and for one inside an expression."""

_AFTER = (Aliases.AFTER_COLUMNS, Aliases.AFTER_COLUMNS)
_FIRST = (Aliases.FIRST, Aliases.FIRST)
_LATERAL_ALIASES = dict.fromkeys(("SELECT", "WHERE", "GROUP BY", "HAVING", "QUALIFY", "WINDOW"), _AFTER)
_SORTS = ("ORDER BY", "DISTINCT ON")

_DATE_PARTS = """
    year years yy yyyy quarter quarters qtr month months mm mon week weeks wk isoweek isoyear day days dd d
    dayofweek dayofyear dow doy date hour hours hh minute minutes mi second seconds ss millisecond milliseconds ms
    microsecond microseconds nanosecond epoch
"""
_NILADIC = """
    user current_user session_user system_user current_role current_schema current_catalog current_database
    current_date current_time current_timestamp localtime localtimestamp sysdate systimestamp default
"""


def _words(*texts: str) -> frozenset[str]:
    return frozenset(word for text in (_NILADIC, *texts) for word in text.split())


class Rules(msgspec.Struct, frozen=True, kw_only=True):
    parser: str
    """The sqlglot dialect."""
    folds_to: Literal["lower", "upper", None] = None
    """What an unquoted name becomes, where quoted names keep their case. None: case never matters."""
    aliases: dict[str, _Visibility]
    builtin_names: frozenset[str] = _words(_DATE_PARTS)
    """Words that parse as columns, yet need no table."""
    renames_duplicates: bool = False
    """A repeated output name becomes `name_1`. Elsewhere it is ambiguous, and cannot be stored."""
    unread_ctes: Literal["bound", "skipped", "unknown"] = "bound"
    rows_as_values: bool = False
    """A table's alias can stand for its whole row."""
    subqueries_are_lateral: bool = False
    qualified_names_look_outward: bool = False
    """`t.x` may mean an outer `t` when the nearest `t` has no `x`."""
    using_columns_first: bool = True
    using_columns_win: bool = False
    """A name that USING merged is not ambiguous, though a third table has it too."""
    rename_needs_column: bool = True
    natural_joins_need_a_column: bool = False
    short_inserts: bool = False
    """INSERT without a column list may give fewer values than the table has columns."""
    casts: Literal["strict", "duckdb", "loose"] = "loose"
    """Which row of `types.REFUSED` applies."""

    def stored(self, name: str, quoted: bool = False) -> str:
        """The name as the warehouse would store it."""
        if quoted or self.folds_to is None:
            return name
        return name.lower() if self.folds_to == "lower" else name.upper()

    def key(self, stored: str) -> str:
        """Equal for two stored names when the warehouse takes them for one."""
        return stored if self.folds_to else stored.lower()


_DUCKDB = Rules(
    parser="duckdb",
    aliases=_LATERAL_ALIASES | dict.fromkeys(_SORTS, (Aliases.FIRST, Aliases.AFTER_COLUMNS)),
    builtin_names=_words("rowid"),
    renames_duplicates=True,
    unread_ctes="skipped",
    rows_as_values=True,
    subqueries_are_lateral=True,
    qualified_names_look_outward=True,
    using_columns_first=False,
    using_columns_win=True,
    rename_needs_column=False,
    natural_joins_need_a_column=True,
    casts="duckdb",
)
_POSTGRES = Rules(
    parser="postgres",
    folds_to="lower",
    aliases={"GROUP BY": (Aliases.AFTER_COLUMNS, Aliases.NEVER)}
    | dict.fromkeys(_SORTS, (Aliases.FIRST, Aliases.NEVER)),
    builtin_names=_words("ctid xmin xmax cmin cmax tableoid oid"),
    rows_as_values=True,
    short_inserts=True,
    casts="strict",
)
_REDSHIFT = Rules(
    parser="redshift",
    aliases=_LATERAL_ALIASES | {"ORDER BY": (Aliases.FIRST, Aliases.AFTER_COLUMNS)},
    builtin_names=_words(_DATE_PARTS, "current_user_id current_aws_account current_namespace level"),
    short_inserts=True,
)
_SNOWFLAKE = Rules(
    parser="snowflake",
    folds_to="upper",
    aliases=_LATERAL_ALIASES | {"JOIN": _AFTER, "ORDER BY": _FIRST},
    builtin_names=_words(_DATE_PARTS, "level metadata$action metadata$isupdate metadata$row_id metadata$filename"),
    unread_ctes="unknown",
)
_BIGQUERY = Rules(
    parser="bigquery",
    aliases=dict.fromkeys(("GROUP BY", "HAVING", "QUALIFY", "ORDER BY"), _FIRST),
    builtin_names=_words(_DATE_PARTS, "_partitiontime _partitiondate _table_suffix _file_name _dbt_max_partition"),
    rows_as_values=True,
    casts="strict",
)
_SPARK = Rules(
    parser="spark",
    aliases=dict.fromkeys(("SELECT", "GROUP BY", "HAVING", "QUALIFY", "WINDOW"), _AFTER) | {"ORDER BY": _FIRST},
    builtin_names=_words(_DATE_PARTS, "_metadata grouping__id"),
    qualified_names_look_outward=True,
)
_TRINO = Rules(
    parser="trino",
    aliases={"ORDER BY": _FIRST},
    builtin_names=_words("$path $bucket $partition $file_size $file_modified_time"),
    casts="strict",
)

_RULES = {rules.parser: rules for rules in (_DUCKDB, _POSTGRES, _REDSHIFT, _SNOWFLAKE, _BIGQUERY, _SPARK, _TRINO)} | {
    "databricks": msgspec.structs.replace(_SPARK, parser="databricks"),
    "athena": msgspec.structs.replace(_TRINO, parser="athena"),
    **dict.fromkeys(("postgresql", "alloydb", "greenplum", "timescaledb"), _POSTGRES),
    **dict.fromkeys(("glue", "fabricspark"), _SPARK),
    **dict.fromkeys(("presto", "starburst"), _TRINO),
}
_PARSER_OF_ADAPTER = {"sqlserver": "tsql", "mssql": "tsql", "synapse": "tsql", "mariadb": "mysql"}


def rules_for(dialect: str) -> Rules:
    """The rules of a dbt adapter type or sqlglot dialect. Others get lenient ones, which raise fewest alarms."""
    name = dialect.lower()
    if name not in _RULES:
        aliases = _LATERAL_ALIASES | dict.fromkeys(_SORTS, _FIRST)
        _RULES[name] = Rules(parser=_PARSER_OF_ADAPTER.get(name, name), aliases=aliases, unread_ctes="unknown")
    return _RULES[name]
