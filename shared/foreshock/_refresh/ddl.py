"""The statement that drops an incremental model's table, and what stands in its way."""

from __future__ import annotations

from collections.abc import Sequence

from foreshock._estate import Estate, Node
from foreshock._estate.graph import depth_first
from foreshock._estate.names import quoted_parts, spelled
from foreshock._impact.views import ViewRule, view_rule
from foreshock._sql.dialects import rules_for

_QUOTES = dict.fromkeys(
    ("bigquery", "spark", "databricks", "hive", "athena", "mysql", "clickhouse", "starrocks", "doris"), ("`", "`")
) | dict.fromkeys(("tsql", "fabric"), ("[", "]"))


def drop_table(node: Node) -> str:
    """Each part is quoted as the warehouse stores it: on Snowflake, dbt's unquoted `orders` is "ORDERS"."""
    rules = rules_for(node.dialect)
    opening, closing = _QUOTES.get(rules.parser, ('"', '"'))
    parts = [rules.stored(*part) for part in quoted_parts(node.building.sql_name or spelled(node.relation))]
    if rules.parser == "athena":
        parts = parts[-2:]  # Its DDL is Hive's, which knows no catalog.
    return f"DROP TABLE {'.'.join(opening + part.replace(closing, closing * 2) + closing for part in parts)};"


def refusing_views(estate: Estate, table: Node) -> list[str]:
    """Ids of the views that keep the warehouse from dropping the table."""
    if view_rule(table.dialect) is not ViewRule.CASCADE:
        return []

    def readers(node_id: str) -> Sequence[str]:
        return estate.children(node_id) if node_id == table.id or estate.nodes[node_id].is_inlined else ()

    return sorted(each for each in depth_first([table.id], readers) if _is_bound_view(estate.nodes[each]))


def _is_bound_view(node: Node) -> bool:
    rule = view_rule(node.dialect, bound=node.building.is_bound)
    return node.materialization in ("view", "materialized_view") and rule is ViewRule.CASCADE
