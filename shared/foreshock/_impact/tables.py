"""Which columns a node's readers see: from the warehouse, from its SQL, and once a change has passed through it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from foreshock._estate import Column, Node
from foreshock._estate.facts import SchemaChangeRule
from foreshock._sql import types
from foreshock._sql.binding import Output, Result, Table
from foreshock._sql.dialects import rules_for

_UNTYPED = Column("")


def by_name(columns: Iterable[Column]) -> dict[str, Column]:
    return {column.name.lower(): column for column in columns}


def top_level(columns: Iterable[Column]) -> tuple[Column, ...]:
    """Without the fields of structs."""
    columns = tuple(columns)
    names = by_name(columns)
    return tuple(column for column in columns if column.name.rpartition(".")[0].lower() not in names)


def with_fields(columns: Iterable[Column]) -> tuple[Column, ...]:
    """Each struct followed by the fields that its type names, unless they are listed already."""
    columns = tuple(columns)
    if not any("<" in column.type or "(" in column.type[:7] for column in columns):
        return columns
    listed = by_name(columns)

    def expand(column: Column) -> Iterator[Column]:
        yield column
        for name, type_name in types.struct_fields(column.type):
            if f"{column.name}.{name}".lower() not in listed:
                yield from expand(Column(f"{column.name}.{name}", type_name))

    return tuple(part for column in columns for part in expand(column))


def stated_table(node: Node, live: bool) -> Table:
    """What is known of a node without reading its SQL."""
    if node.columns is not None:
        return Table(node.id, with_fields(node.columns), dated=not (node.columns_current or live))
    # The documentation of a model is too often behind its SQL to be taken on trust.
    trusted = node.contract or not node.queries
    return Table(node.id, with_fields(node.declared_columns) if trusted else (), node.contract)


def result_table(node_id: str, result: Result) -> Table:
    columns = tuple(Column(output.name, output.type) for output in result.outputs)
    lost = result.lost
    return Table(node_id, columns, result.complete, result.dated, result.absent, lost, growth=result.growth)


def inferred_table(node: Node, result: Result, live: bool) -> Table:
    """A node's columns by its SQL. `live`: its stored columns are those of the table that a run would meet."""
    stated = stated_table(node, live)
    columns = _built_columns(node, result, stated)
    if live and node.columns is not None and node.on_schema_change:
        return Table(node.id, _after_run(stated.columns, columns, node.on_schema_change, result.complete))
    if result.complete or not stated.complete:
        return Table(node.id, columns, result.complete, result.dated, result.absent)
    return Table(node.id, tuple((by_name(stated.columns) | by_name(columns)).values()), dated=not node.contract)


def _built_columns(node: Node, result: Result, old: Table) -> tuple[Column, ...]:
    """The query's columns. What the SQL does not tell, types and fields, is taken to be as it was."""
    known = by_name(old.columns)
    structs = {output.name.rpartition(".")[0].lower() for output in result.outputs if output.is_field}
    fields: dict[str, list[Column]] = {}
    for name, column in known.items():
        if "." in name:
            fields.setdefault(name.partition(".")[0], []).append(column)
    columns = []
    for output in result.outputs:
        name = output.name.lower()
        columns.append(Column(output.name, output.type or (known[name].type if name in known else "")))
        if name in fields and name not in structs:
            columns += fields[name]
    return with_fields((*columns, *(c for c in node.managed_columns if c.name.lower() not in by_name(columns))))


def _after_run(
    stored: tuple[Column, ...], built: tuple[Column, ...], rule: SchemaChangeRule, complete: bool = True
) -> tuple[Column, ...]:
    """What an incremental run leaves of a stored table."""
    if rule in ("ignore", "fail"):
        return stored
    old, new = by_name(stored), by_name(built)
    if rule == "sync_all_columns":
        stored = tuple(new.get(name, column) for name, column in old.items() if name in new or not complete)
    return (*stored, *(column for name, column in new.items() if name not in old))


def changed_table(node: Node, old: Table, was: Result | None, now: Result, rule: SchemaChangeRule | None) -> Table:
    """A node's columns when its query returns `now` where it returned `was`."""
    before = {output.name.lower(): output for output in was.outputs} if was else {}
    after = {output.name.lower(): output for output in now.outputs}
    stored = by_name(old.columns)
    if now.complete and (
        was is None or not was.complete or before.keys() - stored.keys() <= after.keys() ^ before.keys()
    ):
        columns, complete = _built_columns(node, now, old), True
        if was and was.complete:  # Columns that only the warehouse knows of are none of this change's doing.
            columns += tuple(c for name, c in stored.items() if name not in before and name not in by_name(columns))
    else:
        gone = {*now.lost, *now.absent, *(before if was and (now.complete or not was.complete) else ())} - after.keys()
        kept = [column for name, column in stored.items() if name.partition(".")[0] not in gone and name not in gone]
        new = [Column(out.name, out.type) for name, out in after.items() if name not in stored and name not in before]
        columns, complete = (*kept, *new), old.complete and not now.lost.keys() - now.absent - stored.keys()
    rules = rules_for(node.dialect)
    columns = tuple(_retyped(column, stored, before, after, rules.parser) for column in columns)
    if rules.folds_to is None:  # Another letter case is then no change to any reader.
        columns = tuple(Column(stored.get(column.name.lower(), column).name, column.type) for column in columns)
    if rule:
        columns, complete = (
            _after_run(old.columns, columns, rule),
            complete and (old.complete or rule == "sync_all_columns"),
        )
    typed = (Column(c.name, before[n].type) if not c.type and n in before else c for n, c in stored.items())
    old = replace(old, columns=tuple(typed)) if len(stored) == len(old.columns) else old
    table = _with_inherited_retypes(reshaped(old, columns, complete, node.dialect), stored, after)
    if not complete and rule in (None, "sync_all_columns"):
        unseen = {name: certain for name, certain in now.lost.items() if name not in after and name not in stored}
        table = replace(table, lost=table.lost | unseen, growth=table.growth - len(unseen))
        table.absent = (table.absent - (now.lost.keys() - now.absent)) | now.absent
    digests = {before[name].digest: name for name in table.lost if name in before}
    table.renamed_from = {n: digests[after[n].digest] for n in table.added if n in after and after[n].digest in digests}
    return table


def _retyped(
    column: Column, stored: dict[str, Column], before: dict[str, Output], after: dict[str, Output], parser: str
) -> Column:
    """The warehouse spells types in its own way, so a type changes only when the SQL shows that it does."""
    name = column.name.lower()
    if name not in stored or name not in after:
        return column
    old, earlier, output = stored[name].type, before.get(name), after[name]
    reworked = earlier is not None and earlier.digest != output.digest
    if not output.type:
        return Column(column.name, "" if reworked else old)
    if output.retyped_from is not None:
        differs = True
    elif earlier and earlier.type:
        differs = not types.same_type(earlier.type, output.type, parser)
    else:
        differs = (reworked or not earlier) and len({types.family(old), types.family(output.type)} - {""}) == 2
    return Column(column.name, output.type if differs or not old else old)


def _with_inherited_retypes(table: Table, stored: dict[str, Column], after: dict[str, Output]) -> Table:
    """A type that follows an input's is a retype even if the old one is unknown. It drifts only if the input does."""
    inherited = {name: out.retyped_from for name, out in after.items() if out.retyped_from is not None}
    if not inherited:
        return table
    columns = by_name(table.columns)
    untyped = {name: was for name, was in inherited.items() if name in columns and not stored.get(name, _UNTYPED).type}
    unlisted = table.added.intersection(untyped) if not table.complete else frozenset()
    return replace(
        table,
        added=table.added - unlisted,
        growth=table.growth - len(unlisted),
        retyped=table.retyped.union(untyped.keys() - (table.added - unlisted)),
        retyped_from=untyped | table.retyped_from,
        narrowed=table.narrowed.difference(inherited),
    )


def reshaped(old: Table, columns: tuple[Column, ...], complete: bool, dialect: str = "") -> Table:
    """`old` with these columns, and the record of how they differ."""
    before, after = by_name(old.columns), by_name(columns)
    lost = dict.fromkeys((name for name in before if name not in after), True)
    # A table of unknown columns may have had any of these all along.
    added = frozenset(after.keys() - before.keys() if old.complete or not complete else ())
    growth = len(top_level(columns)) - len(top_level(old.columns)) if complete == old.complete else 0
    absent = frozenset() if complete else old.absent.union(lost, added)
    parser = rules_for(dialect).parser
    retyped = {
        name: was
        for name, column in after.items()
        if (was := before.get(name, column).type) != column.type
        and was
        and column.type
        and not types.same_type(was, column.type, parser)
    }
    narrowed = frozenset(name for name, was in retyped.items() if not types.widens(was, after[name].type, parser))
    table = Table(old.id, columns, complete, old.dated, absent, lost, added, frozenset(retyped), {}, growth)
    return replace(table, retyped_from=retyped, narrowed=narrowed)


def differs(old: Table, new: Table) -> bool:
    """Whether a reader could tell them apart."""
    names = [[column.name for column in table.columns] for table in (old, new)]
    return bool(new.lost or new.retyped or old.complete != new.complete or names[0] != names[1])
