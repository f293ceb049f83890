"""MATCH_RECOGNIZE, as the subquery that reads and gives the same columns."""

from __future__ import annotations

import re

from sqlglot import exp

from foreshock._sql import ir
from foreshock._sql.lower.syntax import offset
from foreshock._sql.lower.terms import Terms


def match_recognize(node: exp.Expr, sources: tuple[ir.Source, ...], terms: Terms) -> ir.Source:
    """One row for each match has the partition's keys and the measures. All rows keep their own columns too."""
    variables = set(re.findall(r"\w+", node.text("pattern").lower()))
    for column in list(node.find_all(exp.Column)):
        if column.table.lower() in variables:  # `rise.price` is `price` in the rows that matched `rise`.
            column.set("table", None)
    at = offset(node)
    keys = [item for key in node.args.get("partition_by") or () for item in terms.items(key)]
    measures = [item for measure in node.args.get("measures") or () for item in terms.items(measure.this)]
    for item in measures:
        item.kind = "window"
    kept = [ir.Item(ir.Star(at))] if node.text("rows").upper().startswith("ALL") else keys
    matching = terms.call([part for part in node.iter_expressions() if part.arg_key not in ("measures", "alias")])
    select = ir.Select((*kept, *measures), sources, (("MATCH_RECOGNIZE", matching),))
    alias = node.args.get("alias")
    return ir.Source(ir.Derived(select), terms.key(alias.this) if alias else "", at=at)
