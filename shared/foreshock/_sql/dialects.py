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
    UNLESS_GROUPED = 3
    """Outside an aggregate, only a column that is a grouping key wins over the alias."""


_Visibility = tuple[Aliases, Aliases]
"""For a name that stands alone, and for one inside an expression."""

_AFTER = (Aliases.AFTER_COLUMNS, Aliases.AFTER_COLUMNS)
_FIRST = (Aliases.FIRST, Aliases.FIRST)
_HAVING = {"HAVING": (Aliases.UNLESS_GROUPED, Aliases.UNLESS_GROUPED)}
_LATERAL_ALIASES = dict.fromkeys(("SELECT", "WHERE", "GROUP BY", "HAVING", "QUALIFY", "WINDOW"), _AFTER)
SORTS = ("ORDER BY", "DISTINCT ON")

_DATE_PARTS = """
    year years yy yyyy quarter quarters qtr month months mm mon week weeks wk isoweek isoyear day days dd d
    dayofweek dayofyear dow doy date hour hours hh minute minutes mi second seconds ss millisecond milliseconds ms
    microsecond microseconds nanosecond epoch
"""
_NILADIC = """
    user current_user session_user system_user current_role current_schema current_catalog current_database
    current_date current_time current_timestamp localtime localtimestamp sysdate systimestamp default
"""
_SNOWFLAKE_METADATA = """
    metadata$action metadata$isupdate metadata$row_id metadata$filename metadata$file_row_number
    metadata$file_content_key metadata$file_last_modified metadata$start_scan_time
"""
_JSON_FUNCTIONS = [(kind, text) for kind in ("json", "jsonb") for text in ("", "_text")]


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
    using_takes_first: bool = False
    """Where one side of USING has the name twice, the first is meant."""
    excludes_repeated_names: bool = True
    """`* except (id)` takes out every `id`. Elsewhere a second one makes it ambiguous."""
    short_column_lists: bool = True
    """`t (a, b)` may name fewer columns than `t` has."""
    rename_needs_column: bool = True
    natural_joins_need_a_column: bool = False
    range_variables_win: bool = False
    """The alias of a table or of UNNEST hides a column of that name."""
    later_aliases_hide: bool = False
    """In a subquery's SELECT list, an alias that is not defined yet hides the outer query's column."""
    nested_lateral_aliases: bool = True
    """An aggregate, a window or a subquery in the SELECT list can name an earlier alias."""
    aggregates_see_no_aliases: tuple[str, ...] = ()
    """The clauses in which an aggregate's argument must be an input column."""
    ambiguity_hides_aliases: bool = False
    """In HAVING, a name that two tables have is ambiguous, though an alias would win over either."""
    aliases_in_from: bool = False
    """ON and the arguments of a table function can name the SELECT list's aliases."""
    recursion_is_implied: bool = False
    """A CTE can name itself without RECURSIVE."""
    by_name: Literal["full", "strict"] = "full"
    """Whether a plain UNION BY NAME fills a column that one side lacks with nulls, or fails."""
    paths_in_from: Literal["never", "from aliases", "always"] = "never"
    """When `from t, t.items` unnests a column. `from aliases`: only where `t` is written as an alias."""
    unnest_spreads_structs: bool = False
    alias_names_column: bool = True
    """`from generate_series(1, 3) as n` has a column `n`."""
    function_columns: dict[str, str] = {}
    """The columns of table functions, by sqlglot's name for the function."""
    values_columns: tuple[str, int] = ("column", 1)
    """What VALUES calls its first column."""
    names_after_function: bool = False
    """`max(a)` with no alias is called `max`. Elsewhere it is called by its text."""
    generators_spread: bool = True
    """A function that returns rows may give a SELECT list several columns."""
    chained_calls: bool = False
    """`name.lower()` is `lower(name)`."""
    json_arrows: bool = True
    """`a -> 'key'` can be a JSON path as well as a lambda."""
    dollar_positions: bool = False
    """`$2` is the input's second column."""
    use_names_database: bool = False
    """`USE x` picks a database rather than a schema."""
    short_inserts: bool = False
    """INSERT without a column list may give fewer values than the table has columns."""
    casts: Literal["strict", "duckdb", "loose"] = "loose"
    """Under `loose`, no operator is taken to refuse a type."""
    guessed: bool = False
    """The warehouse's own rules are not written down here."""
    sensed: bool = False
    """Lowering keeps JSON paths, and the literals that values are compared with."""
    typed: bool = False
    """Types are followed through expressions, which only a retype or an edit needs."""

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
    aliases=_LATERAL_ALIASES | _HAVING | dict.fromkeys(SORTS, (Aliases.FIRST, Aliases.AFTER_COLUMNS)),
    builtin_names=_words("rowid"),
    aggregates_see_no_aliases=("HAVING", "QUALIFY"),
    renames_duplicates=True,
    unread_ctes="skipped",
    rows_as_values=True,
    subqueries_are_lateral=True,
    qualified_names_look_outward=True,
    using_columns_first=False,
    using_columns_win=True,
    rename_needs_column=False,
    natural_joins_need_a_column=True,
    later_aliases_hide=True,
    ambiguity_hides_aliases=True,
    alias_names_column=False,
    values_columns=("col", 0),
    chained_calls=True,
    casts="duckdb",
)
_POSTGRES = Rules(
    parser="postgres",
    folds_to="lower",
    aliases={"GROUP BY": (Aliases.AFTER_COLUMNS, Aliases.NEVER)} | dict.fromkeys(SORTS, (Aliases.FIRST, Aliases.NEVER)),
    builtin_names=_words("ctid xmin xmax cmin cmax tableoid oid"),
    rows_as_values=True,
    function_columns={f"{kind}_each{text}": "key value" for kind, text in _JSON_FUNCTIONS}
    | {f"{kind}_array_elements{text}": "value" for kind, text in _JSON_FUNCTIONS},
    names_after_function=True,
    generators_spread=False,
    short_inserts=True,
    casts="strict",
)
_REDSHIFT = Rules(
    parser="redshift",
    aliases=_LATERAL_ALIASES | {"ORDER BY": (Aliases.FIRST, Aliases.AFTER_COLUMNS)},
    builtin_names=_words(_DATE_PARTS, "current_user_id current_aws_account current_namespace level"),
    paths_in_from="from aliases",
    names_after_function=True,
    short_inserts=True,
)
_SNOWFLAKE = Rules(
    parser="snowflake",
    folds_to="upper",
    aliases=_LATERAL_ALIASES | {"CONNECT BY": _AFTER, "ORDER BY": _FIRST},
    builtin_names=_words(_DATE_PARTS, "level nextval", _SNOWFLAKE_METADATA),
    unread_ctes="unknown",
    aliases_in_from=True,
    recursion_is_implied=True,
    function_columns={
        "explode": "seq key path index value this",
        "splittotable": "seq index value",
        "split_to_table": "seq index value",
        "strtok_split_to_table": "seq index value",
        "generator": "",
    },
    json_arrows=False,
    dollar_positions=True,
    use_names_database=True,
)
_BIGQUERY = Rules(
    parser="bigquery",
    aliases=dict.fromkeys(("GROUP BY", "HAVING", "QUALIFY", "ORDER BY"), _FIRST),
    builtin_names=_words(_DATE_PARTS, "_partitiontime _partitiondate _table_suffix _file_name _dbt_max_partition"),
    rows_as_values=True,
    range_variables_win=True,
    by_name="strict",
    paths_in_from="always",
    unnest_spreads_structs=True,
    casts="strict",
)
_SPARK = Rules(
    parser="spark",
    aliases=dict.fromkeys(("SELECT", "GROUP BY", "QUALIFY", "WINDOW"), _AFTER) | _HAVING | {"ORDER BY": _FIRST},
    builtin_names=_words(_DATE_PARTS, "_metadata grouping__id window session_window"),
    alias_names_column=False,
    function_columns={"range": "id", "variant_explode": "pos key value", "variant_explode_outer": "pos key value"},
    values_columns=("col", 1),
    nested_lateral_aliases=False,
    using_takes_first=True,
    excludes_repeated_names=False,
    short_column_lists=False,
    json_arrows=False,
    qualified_names_look_outward=True,
)
_TRINO = Rules(
    parser="trino",
    aliases={"ORDER BY": _FIRST},
    builtin_names=_words("$path $bucket $partition $file_size $file_modified_time"),
    unnest_spreads_structs=True,
    alias_names_column=False,
    values_columns=("_col", 0),
    json_arrows=False,
    casts="strict",
)

_RULES = {rules.parser: rules for rules in (_DUCKDB, _POSTGRES, _REDSHIFT, _SNOWFLAKE, _BIGQUERY, _SPARK, _TRINO)} | {
    "databricks": msgspec.structs.replace(_SPARK, parser="databricks"),
    "athena": msgspec.structs.replace(_TRINO, parser="athena"),
    **dict.fromkeys(("postgresql", "alloydb", "greenplum", "timescaledb"), _POSTGRES),
    **dict.fromkeys(("glue", "fabricspark"), _SPARK),
    **dict.fromkeys(("presto", "starburst"), _TRINO),
}
_BACKTICKS = ("bigquery", "spark", "databricks", "hive", "mysql", "starrocks", "doris")
_PARSER_OF_ADAPTER = {"sqlserver": "tsql", "mssql": "tsql", "synapse": "tsql", "mariadb": "mysql"}


_SENSED = " with senses"
_TYPED = " with types"


def with_types(dialect: str) -> str:
    """A name for the same dialect under `Rules.typed`."""
    return dialect + _TYPED


def with_senses(dialect: str) -> str:
    """A name for the same dialect under `Rules.sensed`."""
    return dialect + _SENSED


def rules_for(dialect: str) -> Rules:
    """The rules of a dbt adapter type or sqlglot dialect. Others get lenient ones, which raise fewest alarms."""
    name = dialect.lower()
    if name not in _RULES and name.endswith(_SENSED):
        _RULES[name] = msgspec.structs.replace(rules_for(name.removesuffix(_SENSED)), sensed=True)
    if name not in _RULES and name.endswith(_TYPED):
        _RULES[name] = msgspec.structs.replace(rules_for(name.removesuffix(_TYPED)), typed=True)
    if name not in _RULES:
        aliases = _LATERAL_ALIASES | dict.fromkeys(SORTS, _FIRST)
        parser = _PARSER_OF_ADAPTER.get(name, name)
        _RULES[name] = Rules(parser=parser, aliases=aliases, unread_ctes="unknown", guessed=True)
    return _RULES[name]


def quote_of(dialect: str) -> str:
    """The mark around a name."""
    return "`" if rules_for(dialect).parser in _BACKTICKS else '"'
