"""The facts that every reader produces. Plain data, so that they can be cached, stored and sent."""

from __future__ import annotations

from datetime import date
from typing import Literal

import msgspec

from foreshock._estate.names import TableName, is_location

SchemaChangeRule = Literal["ignore", "fail", "append_new_columns", "sync_all_columns"]
CONTRACT = "contract"
"""The tool and type of a contract's node, and the start of its id."""
OTHER_PROJECT = "dbt_project"
"""The tool of another dbt project's nodes. Not "dbt", which says that a node is ours to build, record and check."""


class Fact(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    pass


class Column(Fact, frozen=True, array_like=True):
    name: str
    """As the warehouse stores it, without quotes."""
    type: str = ""


class Excerpt(Fact, frozen=True, array_like=True):
    """A definition that part of a query was written from, such as a dashboard's field."""

    what: str
    """For messages: "the measure `revenue`"."""
    file: str
    line: int
    code: str
    """The lines of `file` that start there."""
    starts: tuple[tuple[int, int], ...]
    """For each stretch of the SQL that comes from it, its offset, and how many of its lines come before it."""


class Query(Fact, frozen=True):
    """SQL that a node runs. It may hold several statements."""

    sql: str
    role: Literal["build", "increment", "hook"] = "build"
    """`build` gives the node's columns, `increment` is its form on an incremental run, `hook` runs beside it."""
    places: tuple[tuple[int, int], ...] = ()
    """For SQL that stands in for other code: pairs of an offset in it and the offset in the node's `source_code`."""
    excerpts: tuple[Excerpt, ...] = ()
    """For SQL that is put together from definitions, which may be in other files than the node's."""

    def excerpt_at(self, at: int) -> tuple[Excerpt, int] | None:
        """The definition that an offset in the SQL comes from, and the line within it, from 0."""
        starts = [(start, line, each) for each in self.excerpts for start, line in each.starts if start <= at]
        if not starts:
            return None
        start, line, excerpt = max(starts, key=lambda each: each[0])
        return excerpt, line + self.sql.count("\n", start, at)


class Use(Fact, frozen=True):
    """A read that is stated rather than found in SQL."""

    table: str
    """A node id. A node's own id means the result of its query, as with `unique_key`."""
    column: str
    """One identifier as SQL would spell it, quotes included."""
    clause: str
    """Where it is named, for messages: "unique_key", "not_null test"."""
    role: Literal["value", "rows", "named"] = "rows"
    """`named`: the column must exist, but its values do not matter."""
    is_shared: bool = False
    """It is named without its table, so it need exist only in one of the tables that the node has such a use of."""


class Doubt(Fact, frozen=True):
    """Why we cannot tell what a node reads."""

    reason: str
    """Completes a sentence about the node: "it is a Python model"."""
    remedy: str
    """What would settle it: "run `dbt compile`"."""


class Mention(Fact, frozen=True):
    """Text that we cannot bind. It puts a node in doubt only when a column with one of these names changes."""

    names: tuple[str, ...]
    """In lower case."""
    doubt: Doubt
    is_note: bool = False
    """It gives the node no verdict, only a note in the report."""
    at: tuple[int, ...] = ()
    """Where each name stands in the node's `source_code`, if that is known."""

    is_deployed: bool = False
    """It runs today, so new values in a column that it names cannot make it fail, only change its rows."""

    def place_of(self, name: str) -> int:
        return self.at[self.names.index(name)] if self.at else -1


class Cell(Fact, frozen=True, array_like=True):
    """Of a notebook, whose `source_code` is the code of its cells, one after the other."""

    start: int
    """Its first line in `source_code`."""
    line: int
    """Where that line stands in the file."""
    number: int
    is_one_line: bool = False
    """The file holds all of its code on one line."""


class Building(Fact, frozen=True):
    """How dbt is told to build a table, and what it does then."""

    selector: str = ""
    """What `--select` must say to get this node and no other. Empty where its name will do."""
    sql_name: str = ""
    """The relation as SQL spells it, with its quotes and letter case. Only for a table that outlives a run."""
    full_refresh: bool | None = None
    """The config, which wins over `--full-refresh`."""
    in_batches: bool = False
    is_bound: bool = True
    """False for a Redshift view with `bind: false`."""


class Deprecation(Fact, frozen=True):
    """A promise that a column, a field or a whole table stays for a while, and then goes."""

    column: str = ""
    """Empty for the whole table."""
    replacement: str = ""
    deprecated_on: date | None = None
    removal_on: date | None = None
    notice_days: int | None = None
    """None leaves it to the policy."""
    deprecated_in: str = ""
    removal_target: str = ""
    removed_in: str = ""
    """These three are versions of the contract."""
    seen_on: date | None = None
    """When production's store first saw it."""
    fault: str = ""
    """What could not be read of it."""
    key: str = ""
    """The word in the table's YAML that makes the mark, or that has the fault."""
    file: str = ""
    line: int | None = None
    """These two only for a mark in a contract."""


class Landing(Fact, frozen=True, array_like=True):
    """Where a contract's field is stored."""

    table: str
    """A source's id."""
    column: str
    """Empty when it has the table to itself, as an array may."""
    path: tuple[str, ...] = ()
    """The keys that lead to it, when the column holds JSON."""
    is_guess: bool = False
    """The column's name fits other fields too."""


class SentField(Fact, frozen=True):
    name: str
    """Its path, with dots."""
    description: str = ""
    stability: str = "stable"
    landings: tuple[Landing, ...] = ()


class AcceptedValues(Fact, frozen=True):
    """What a test allows a column to hold."""

    sql: str
    """A query of the values that it tests."""
    values: tuple[str, ...]
    otherwise: Literal["fails", "warns", "counts"] = "fails"
    """`counts`: a threshold decides whether it fails."""


class Node(Fact, frozen=True, kw_only=True):
    """A table, a consumer of tables, or both, as a dbt model is."""

    id: str
    name: str
    tool: str
    type: str
    """model, source, seed, snapshot, test, unit_test, exposure, ..."""
    file: str = ""
    """The file that the user edits, relative to the project."""
    anchor: tuple[str, ...] = ()
    """In a file that defines many nodes, words that lead in order to this one: ("orders", "status", "not_null")."""
    config_file: str = ""
    """The YAML file that configures it, when that is another than `file`."""
    owner: str | None = None
    owner_handles: tuple[str, ...] = ()
    """Its owner's handles on the code host, where the project gives them."""
    tags: tuple[str, ...] = ()
    group: str | None = None
    access: str | None = None
    """Of a model: public, protected or private."""
    description: str = ""
    attributes: dict[str, str] = {}
    """What its own tool knows it by, such as a task's `dag_id`."""
    is_advisory: bool = False
    """Its verdicts warn and fail no gate, as for an ad hoc query, or a field that no dashboard shows."""
    parents: tuple[str, ...] = ()
    """Ids of the nodes that it depends on. Until a job has joined an estate, tables stand here by warehouse name."""
    possible_parents: tuple[str, ...] = ()
    """Those of its parents that it may not read at all, since its name for one fits several tables."""
    writes: tuple[str, ...] = ()
    """The tables that a job writes, named as in `parents`."""
    creates: tuple[str, ...] = ()
    """Those of `writes` whose columns it decides, as CREATE TABLE AS does."""
    writers: tuple[str, ...] = ()
    """Those of a table's parents that are jobs which write it."""
    is_created: bool = False
    """One of its writers decides its columns."""

    relation: TableName = ()
    """Its name in the warehouse. An inlined model has the one-part name by which its readers' SQL calls it."""
    other_relations: tuple[TableName, ...] = ()
    """Further names that SQL may use for it, such as the deferred relation."""
    same_tables: tuple[tuple[TableName, TableName], ...] = ()
    """Pairs of names that it knows to be one table, such as a Spark table and its folder."""
    set_aliases: tuple[tuple[TableName, TableName], ...] = ()
    """The like from `aliases:` in foreshock.yml, where a table may also go by its name in dbt."""
    aliases: tuple[str, ...] = ()
    """Further names that people may use for it: "raw.orders", "orders.v2"."""
    materialization: str = ""
    """`ephemeral` is inlined into its readers, which fail when it does."""
    on_schema_change: SchemaChangeRule | None = None
    """Set when the table outlives a run, as incremental models and snapshots do."""
    building: Building = Building()

    columns: tuple[Column, ...] | None = None
    """All of its columns, as the warehouse had them. None when unknown."""
    columns_current: bool = True
    """False when `columns` may be older than the SQL, which then takes precedence."""
    hides_columns: bool = False
    """A real run may give it more columns than its `queries` show."""
    declared_columns: tuple[Column, ...] = ()
    """From documentation. Partial, and maybe wrong, unless `contract` is set."""
    contract: bool = False
    deprecations: tuple[Deprecation, ...] = ()
    fields: tuple[SentField, ...] = ()
    """Of a contract: more about each of its `columns`."""
    managed_columns: tuple[Column, ...] = ()
    """Columns that the tool adds to the query's own, such as a snapshot's `dbt_valid_to`."""

    dialect: str = ""
    """A dbt adapter type or a sqlglot dialect."""
    queries: tuple[Query, ...] = ()
    source_code: str = ""
    """The text of `file` from which the queries were rendered, so that evidence can point into it."""
    first_line: int = 1
    """The line of `file` on which `source_code` starts."""
    cells: tuple[Cell, ...] = ()
    search_path: TableName = ()
    """The database and schema that its SQL's shorter names are in."""
    uses: tuple[Use, ...] = ()
    accepted: AcceptedValues | None = None
    doubt: Doubt | None = None
    """Set when `queries` and `uses` are not all that it reads of its parents."""
    doubted_parents: tuple[str, ...] = ()
    """Where `doubt` holds only for some of its parents, those."""
    mentions: tuple[Mention, ...] = ()
    unplaced: tuple[Mention, ...] = ()
    """What it may read of tables whose names are unknown. A change to such a column, in any table, gets a note."""
    inspects: tuple[str, ...] = ()
    """Ids of the tables whose columns its template looks up, so that its SQL changes when they do."""
    logic: str = ""
    """A digest of what the user wrote: source, macros, vars and config. Compiled SQL differs without any edit."""

    def qualified(self, name: TableName) -> TableName:
        """What a table's name means in this node's SQL."""
        if name and "/" in name[-1]:
            from foreshock._estate.addresses import as_stored

            if is_location(stored := as_stored(name)):
                return stored
        return (*self.search_path[: max(0, len(self.search_path) + 1 - len(name))], *name)

    @property
    def is_job(self) -> bool:
        """It is no table itself, though it may write some."""
        return not self.relation and not self.is_test and self.type != CONTRACT

    @property
    def is_outside(self) -> bool:
        """No run of our dbt project builds or tests it: it is another tool's, or such as an exposure."""
        return self.tool != "dbt" or self.is_job

    @property
    def is_of_other_project(self) -> bool:
        return self.tool == OTHER_PROJECT

    @property
    def is_test(self) -> bool:
        return self.type in ("test", "unit_test")

    @property
    def is_inlined(self) -> bool:
        return self.materialization == "ephemeral"
