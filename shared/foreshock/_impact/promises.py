"""What keeps a query that runs from being stored: its contract, and the table that it writes into."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from foreshock._estate import Column, Node
from foreshock._estate.facts import SchemaChangeRule
from foreshock._impact.tables import by_name, top_level
from foreshock._sql import signatures, types
from foreshock._sql.binding import Fault, Output, Result, Table, split_origin
from foreshock._sql.dialects import Rules, rules_for


def broken_promises(node: Node, result: Result, plain: Result, stored: Table | None, rules: Rules) -> Iterator[Fault]:
    """`plain` is the result without inference, in which a type is that of a cast or a column, and so is exact."""
    outputs = [output for output in result.outputs if not output.is_field]
    if node.relation and not (node.is_inlined or node.is_test):
        yield from _duplicates(outputs, rules)
    if node.contract:
        yield from _refused_by_contract(node, outputs, result, plain, rules)
    if stored and node.on_schema_change:
        yield from _refused_by_table(node.on_schema_change, stored, outputs, result, rules)


def redeclared(earlier: Node, node: Node) -> dict[str, tuple[str, str]]:
    """The columns to which an enforced contract now gives another type, each with the old and the new."""
    if not (earlier.contract and node.contract):
        return {}
    before, parser = by_name(earlier.declared_columns), rules_for(node.dialect).parser
    pairs = {name: (before.get(name, now).type, now.type) for name, now in by_name(node.declared_columns).items()}
    return {name: pair for name, pair in pairs.items() if all(pair) and not types.same_type(*pair, parser)}


def with_declared_types(table: Table, earlier: Node, node: Node) -> Table:
    """dbt creates a contracted table with the declared types, sizes included, whatever its query gives."""
    changed = redeclared(earlier, node) if node.materialization != "view" else {}
    if not (changed := {name: pair for name, pair in changed.items() if name in by_name(table.columns)}):
        return table
    parser = rules_for(node.dialect).parser
    narrowed = {name for name, (was, now) in changed.items() if not types.widens(was, now, parser)}
    return replace(
        table,
        columns=tuple(Column(c.name, changed.get(c.name.lower(), ("", c.type))[1]) for c in table.columns),
        retyped=table.retyped.union(changed),
        retyped_from=table.retyped_from | {name: was for name, (was, _) in changed.items()},
        narrowed=table.narrowed.difference(changed) | narrowed,
    )


def _duplicates(outputs: list[Output], rules: Rules) -> Iterator[Fault]:
    counts = Counter(rules.key(output.name) for output in outputs)
    for output in outputs if len(counts) < len(outputs) else ():
        if counts.pop(rules.key(output.name), 0) > 1:
            same = [other for other in outputs if rules.key(other.name) == rules.key(output.name)]
            tables = {split_origin(column)[0] for other in same for column in other.origins}
            yield Fault("duplicate", output.name, "SELECT", -1, tuple(sorted(tables)))


def _refused_by_contract(
    node: Node, outputs: list[Output], result: Result, plain: Result, rules: Rules
) -> Iterator[Fault]:
    """A fault's detail is how the column differs, and then the type that the query gives it."""
    declared = by_name(top_level(node.declared_columns))
    exact = {output.name: output for output in plain.outputs if output.type and not plain.dated}
    found = dict(_differences(declared, outputs, result))
    for name, output in exact.items():
        if name.lower() in declared and _dbt_tells_apart(declared[name.lower()].type, output, rules.parser):
            found[name] = "retyped"
    inferred = {output.name: output for output in outputs}
    for name, how in found.items():
        given = exact.get(name) or (inferred[name] if how == "retyped" else None)
        yield Fault("contract", name, "contract", -1, detail=f"{how} {given.type if given else ''}")


def _dbt_tells_apart(declared: str, output: Output, parser: str) -> bool:
    """dbt compares the driver's names for two types. On other warehouses, we tell only their families apart."""
    kinds = types.kind(declared), types.kind(output.type)
    if not all(kinds) or parser not in ("duckdb", "postgres"):
        return False
    if kinds == ("d", "d") and len(output.origins) > 1 and types.widens(output.type, declared, parser):
        return False  # A union of two decimals may be wider than both.
    if parser == "duckdb":
        return kinds != ("s", "s") and not types.same_type(declared, output.type, parser)
    return kinds[0] != kinds[1] or types.has_time_zone(declared) != types.has_time_zone(output.type)


def _refused_by_table(
    rule: SchemaChangeRule, stored: Table, outputs: list[Output], result: Result, rules: Rules
) -> Iterator[Fault]:
    columns, given = by_name(top_level(stored.columns)), {output.name: output.type for output in outputs}
    for name, how in _differences(columns, outputs, result):
        if how == "removed":
            refused = rule in ("ignore", "fail")
        elif how == "added":
            refused = rule == "fail" and (stored.complete or name.lower() in result.absent - stored.absent)
        else:
            uncast = signatures.refuses(rules, "store", columns[name.lower()].type, given[name])
            refused = rule == "fail" or (rule != "sync_all_columns" and uncast)
        if refused:
            yield Fault("schema", name, "on_schema_change", -1, detail=how)


def _differences(wanted: dict[str, Column], outputs: list[Output], result: Result) -> Iterator[tuple[str, str]]:
    given = {output.name.lower(): output for output in outputs}
    for name in {**dict.fromkeys(result.lost if not result.complete else ()), **wanted}:
        if name not in given and (result.complete or name in result.absent):
            yield name, "removed"
    for name, output in given.items():
        if name not in wanted:
            yield output.name, "added"
        elif len({types.family(wanted[name].type), types.family(output.type)} - {""}) == 2:
            yield output.name, "retyped"
