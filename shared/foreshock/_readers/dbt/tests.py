"""What generic tests and unit tests read."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from foreshock._estate import Doubt, Mention, Query, Use
from foreshock._estate.facts import AcceptedValues
from foreshock._estate.names import quoted_name
from foreshock._readers.dbt import jinja
from foreshock._readers.dbt.artifacts import Fixture, GenericTest
from foreshock._readers.dbt.compiled import NOT_COMPILED
from foreshock._readers.dbt.config import IDENTIFIER, Reads, as_list
from foreshock._readers.dbt.template import Scope, sql_name

_BUILT_IN = ("not_null", "unique", "accepted_values", "relationships")
_COLUMN_ARGUMENTS = ("column_name", "combination_of_columns", "group_by_columns", "column_A", "column_B")
_SQL_FIXTURE = Doubt("Foreshock does not bind SQL fixtures", "check the fixture")


def tested_table(scope: Scope) -> str | None:
    """The table under which the YAML lists this test. dbt records that for models, but not for sources."""
    test = scope.resource
    if test.attached_node in scope.tables:
        return test.attached_node
    if len(test.parents) == 1:
        return test.parents[0] if test.parents[0] in scope.tables else None
    model = str(((test.test_metadata and test.test_metadata.kwargs) or {}).get("model"))
    return next(map(scope.table, jinja.TABLE_CALL.findall(model)), None)


def read_generic_test(scope: Scope, test: GenericTest, sql: str, reads: Reads) -> None:
    table, arguments = tested_table(scope), _arguments(scope, test)
    where = scope.resource.settings.get("where")
    named = _built_in_columns(scope, test, table) if table else None
    if named and test.name == "accepted_values":
        reads.accepted = _accepted(scope, *named[0], arguments)
        named = named if reads.accepted or not sql else None
    if named and not (where and sql):
        for owner, column in named:
            if IDENTIFIER.fullmatch(column):
                reads.uses.append(Use(owner, column, f"{test.name} test"))
            else:
                reads.queries.append(Query(f"select 1 from {sql_name(scope.tables[owner])} where ({column}) is null"))
        if where:
            reads.queries.append(Query(f"select 1 from {sql_name(scope.tables[named[0][0]])} where {where}"))
    elif sql:
        reads.queries.append(Query(sql))
    else:
        reads.doubt = NOT_COMPILED
        if table and "not_exist" not in (test.name or ""):
            stated = (str(column) for key in _COLUMN_ARGUMENTS for column in as_list(arguments.get(key)))
            reads.uses += (Use(table, column, f"{test.name} test") for column in stated if IDENTIFIER.fullmatch(column))


def _accepted(scope: Scope, table: str, column: str, arguments: dict[str, Any]) -> AcceptedValues | None:
    """None if Jinja gives the values, which only the compiled SQL then shows."""
    values, settings = arguments.get("values"), scope.resource.settings
    if not isinstance(values, list) or any("{{" in str(value) for value in values):
        return None
    where = settings.get("where")
    sql = f"select {column} as tested from {sql_name(scope.tables[table])}"
    sql += f" where {where}" if where and "{" not in str(where) else ""
    texts = tuple(str(value) if arguments.get("quote", True) else str(value).strip("'") for value in values)
    if str(settings.get("severity")).lower() == "warn":
        return AcceptedValues(sql, texts, "warns")
    fails_at_once = str(settings.get("error_if") or "!=0").replace(" ", "") in ("!=0", "<>0", ">0", ">=1")
    return AcceptedValues(sql, texts, "fails" if fails_at_once else "counts")


def _arguments(scope: Scope, test: GenericTest) -> dict[str, Any]:
    arguments = {"column_name": scope.resource.column_name, **(test.kwargs or {})}
    nested = arguments.get("arguments")
    return arguments | nested if isinstance(nested, dict) else arguments


def _built_in_columns(scope: Scope, test: GenericTest, table: str) -> list[tuple[str, str]] | None:
    """The table and expression of all that one of dbt's own four tests reads. None for any other test."""
    if test.name not in _BUILT_IN or test.namespace not in (None, "dbt"):
        return None
    if scope.macros.of_test(test, scope.resource.package_name).macros:
        return None  # the project has its own version
    arguments = _arguments(scope, test)
    named = [(table, arguments.get("column_name"))]
    if test.name == "relationships":
        named.append((scope.table(str(arguments.get("to")).strip("{} ")) or "", arguments.get("field")))
    plain = [(owner, column.strip()) for owner, column in named if owner and isinstance(column, str)]
    return plain if len(plain) == len(named) and not any("{" in column for _, column in plain) else None


def read_unit_test(scope: Scope, by_name: Mapping[str, Sequence[str]], reads: Reads) -> list[str]:
    """dbt rejects a fixture that names a column its table lacks. Returns the tables that have fixtures."""
    test = scope.resource
    model = next((parent for parent in test.parents if parent in scope.tables), None)
    fixtures = [(model, test.expect, "expected rows")] if test.expect else []
    for given in test.given or ():
        name = (given.input or "").strip()
        call = jinja.literal_call(name)
        candidates = by_name.get(str(call.args[-1]), ()) if call and call.args else ()
        fixtures.append((model if name == "this" else scope.table(name, candidates), given, "given rows"))
    for table, fixture, clause in fixtures:
        if str(getattr(fixture.format, "value", fixture.format)) == "sql":
            reads.mentions.append(Mention(tuple(sorted(jinja.words(str(fixture.rows)))), _SQL_FIXTURE))
        elif table:
            reads.uses += (Use(table, _spelled(name), clause, "named") for name in _fixture_columns(fixture))
    return [table for table, _, _ in fixtures if table]


def _fixture_columns(fixture: Fixture) -> Iterable[str]:
    if isinstance(fixture.rows, str):
        return [name.strip() for name in next(csv.reader(io.StringIO(fixture.rows.strip())), []) if name.strip()]
    return dict.fromkeys(str(name) for row in as_list(fixture.rows) if isinstance(row, dict) for name in row)


def _spelled(name: str) -> str:
    return name if IDENTIFIER.fullmatch(name) else quoted_name((name,))
