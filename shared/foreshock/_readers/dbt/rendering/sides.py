"""The side of `is_incremental()` that a manifest does not hold, where it takes macros to write."""

from __future__ import annotations

from foreshock._estate import Query
from foreshock._estate.templates import Templates, Warehouse
from foreshock._readers.dbt.rendering.likeness import attempts, is_alike


def rendered_sides(templates: Templates, node_id: str, sql: str, stored: Warehouse) -> tuple[Query, ...] | None:
    """Both sides, of which one is `sql`. None unless we can render that one as dbt did, and the other too."""
    for occasion, rendering in attempts(templates, node_id, stored):
        if rendering.is_whole and is_alike(rendering.sql, sql):
            other = templates.render(node_id, stored, occasion._replace(incremental=not occasion.incremental))
            if not other.is_whole or any(columns is None for columns in other.seen.values()):
                return None
            if other.sql == rendering.sql:
                return (Query(sql),)
            build, increment = (other.sql, sql) if occasion.incremental else (sql, other.sql)
            return Query(build), Query(increment, "increment")
    return None
