"""UNION, INTERSECT and EXCEPT."""

from __future__ import annotations

from msgspec.structs import replace

from foreshock._sql import ir, signatures
from foreshock._sql.bind.names import Names
from foreshock._sql.bind.values import NOTHING, Named, Opening, Relation, Value, combine, either, word_digest


def apply_branch(left: Relation, right: Relation, branch: ir.Branch, names: Names) -> Relation:
    """Sides pair up by position, so `select * ... union select * ...` breaks when only one of them changes."""
    form = word_digest(f"{branch.operator} {branch.distinct}")
    for side in (left, right) if branch.by_name else ():
        names.refuse_duplicates(side, branch.at)
    if branch.by_name:
        left, right = _paired_columns(left, right, branch, names)
    merged = _by_name(left, right) if branch.by_name else _by_position(left, right, branch, names)
    rows = [left.rows, right.rows]
    if branch.distinct or branch.operator != "UNION":
        rows += [left.everything(), right.everything()]
    return replace(merged if branch.operator == "UNION" else _typed_like(left, merged), rows=combine(form, rows))


def _typed_like(left: Relation, merged: Relation) -> Relation:
    """INTERSECT and EXCEPT give the left side's values, but in the type that both sides share."""

    def typed(column: Named, shared: Value) -> Named:
        own = column.value
        if shared.type and "retyped" in (own.change, shared.change):
            return replace(column, value=replace(shared, digest=own.digest, fields=own.fields))
        return column

    if len(left.columns) != len(merged.columns):
        return left
    return left.having([typed(ours, both.value) for ours, both in zip(left.columns, merged.columns, strict=True)])


def _by_position(left: Relation, right: Relation, branch: ir.Branch, names: Names) -> Relation:
    if left.openings or right.openings:
        if left.growth != right.growth:
            unless = "" if names.unchanged else "the unknown columns make up for it"
            names.fault("width", branch.operator, branch.operator, branch.at, detail=_UNEQUAL, unless=unless)
        return left.map_values(0, [right.everything()])
    if len(left.columns) != len(right.columns):
        detail = f"has {len(left.columns)} columns on one side and {len(right.columns)} on the other"
        unless = "the catalog is out of date" if (left.dated or right.dated) and not names.unchanged else ""
        names.fault("width", branch.operator, branch.operator, branch.at, detail=detail, unless=unless)
        return left
    columns = []
    for ours, theirs in zip(left.columns, right.columns, strict=True):
        one, other = ours.value, theirs.value
        changed = one.change or other.change or left.growth or right.growth
        if changed and signatures.refuses(names.rules, "union", one.type, other.type):
            names.fault("type", ours.name, branch.operator, branch.at, [one, other], f"{one.type} against {other.type}")
        columns.append(Named(ours.name, ours.key, either(one, other)))
    return left.having(columns)


_UNEQUAL = "no longer has the same number of columns on both sides"


def _paired_columns(left: Relation, right: Relation, branch: ir.Branch, names: Names) -> tuple[Relation, Relation]:
    """Each side, less the columns that pairing by name leaves out."""
    if branch.on:
        needed = branch.by_name != "full", branch.by_name in ("strict", "inner")
        return _listed(left, branch, names, needed[0]), _listed(right, branch, names, needed[1])
    if branch.by_name == "strict":
        _check_same_names(left, right, branch, names)
        _check_same_names(right, left, branch, names)
    elif branch.by_name != "full":
        left, right = _shared(left, right) if branch.by_name == "inner" else left, _shared(right, left)
        if not right.columns and not right.openings:
            names.fault("width", branch.operator, branch.operator, branch.at, detail="has no name on both sides")
    return left, right


def _listed(side: Relation, branch: ir.Branch, names: Names, needed: bool) -> Relation:
    refs = [ref for ref in branch.on if needed or side.find(ref.parts[0]) or side.open_to(ref.parts[0])]
    return Relation([names.all_named(side, ref, branch.operator)[0] for ref in refs], side.rows)


def _shared(side: Relation, other: Relation) -> Relation:
    shared = side.having([column for column in side.columns if other.find(column.key) or other.open_to(column.key)])
    if not other.openings:
        unknown = [column for column in other.columns if not side.find(column.key)]
        shared.columns += [
            Named(c.name, c.key, each.value_of(c.key)) for c in unknown for each in side.open_to(c.key)[:1]
        ]
        shared.openings = ()
    shared.lost = {name: loss for name, loss in side.lost.items() if other.find(name) or other.open_to(name)}
    return shared


def _check_same_names(side: Relation, other: Relation, branch: ir.Branch, names: Names) -> None:
    """Unknown columns matched before the change, so what one side alone gains or loses matches no longer."""
    gained = [
        column
        for column in side.columns
        if not other.find(column.key)
        and (not other.open_to(column.key) or (column.value.change == "added" and names.unchanged))
    ]
    lost = [name for name in side.lost if name not in other.lost and other.open_to(name) and names.unchanged]
    unless = "the catalog is out of date" if (side.dated or other.dated) and not names.unchanged else ""
    for name in (*(column.name for column in gained), *lost):
        detail = f"has `{name}` on one side only"
        names.fault("width", branch.operator, branch.operator, branch.at, detail=detail, unless=unless)


def _by_name(left: Relation, right: Relation) -> Relation:
    def side(relation: Relation, key: str) -> Named:
        found = relation.find(key)
        values = [opening.value_of(key) for opening in relation.open_to(key)]
        return found[0] if found else Named(key, key, combine(0, values) if values else NOTHING)

    columns = [*left.columns, *(column for column in right.columns if not left.find(column.key))]
    merged = [Named(c.name, c.key, either(side(left, c.key).value, side(right, c.key).value)) for c in columns]
    kept = {column.key.lower() for column in columns}
    lost = {name: loss for name, loss in (left.lost | right.lost).items() if name not in kept}
    openings: tuple[Opening, ...] = left.openings + right.openings
    added = sum(c.value.change == "added" and not (left.find(c.key) and right.find(c.key)) for c in columns)
    return Relation(merged, NOTHING, openings, lost, added - len(lost), left.dated or right.dated)
