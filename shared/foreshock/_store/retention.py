"""What the store lets go of. The first write of each day applies it."""

from __future__ import annotations

from datetime import timedelta

from sqlalchemy import exists, select

from foreshock._store import tables
from foreshock._store.rows import Rows, environment_of

HISTORY_DAYS = 365
"""After a table's columns were replaced. Its current ones stay."""
IDLE_DAYS = 90
"""For the runs and events of a job that nobody publishes, and for an environment that is known not to be production."""


def prune(rows: Rows) -> None:
    history, runs, consumers, environments = tables.history, tables.runs, tables.consumers, tables.environments
    idle_since = rows.now - timedelta(days=IDLE_DAYS)
    rows.execute(history.delete().where(history.c.until < rows.now - timedelta(days=HISTORY_DAYS)))
    published = exists().where(
        (consumers.c.environment == runs.c.environment) & (consumers.c.node_id == runs.c.node_id)
    )
    rows.execute(runs.delete().where((runs.c.reported_at < idle_since) & ~published))
    events = tables.events
    is_told = exists().where(
        (consumers.c.environment == events.c.environment) & (consumers.c.producer == events.c.producer)
    )
    rows.execute(events.delete().where((events.c.reported_at < idle_since) & ~is_told))
    is_idle = environments.c.is_production.is_(False) & (environments.c.written_at < idle_since)
    for row in rows.execute(select(environments).where(is_idle)):
        for table in tables.metadata.sorted_tables:
            if "environment" in table.c:
                rows.of(environment_of(row)).delete(table)
        rows.execute(environments.delete().where(environments.c.id == row.id))
        rows.is_changed = True
