"""The tables, in types that every database has. Times are UTC, and facts are JSON text.

A change here needs a migration, and its id in `records.REVISIONS`.
"""

from __future__ import annotations

from sqlalchemy import Boolean, Column, DateTime, ForeignKey, Index, Integer, MetaData, String, Table, Text

VERSION_TABLE = "foreshock_alembic_version"  # Airflow has `alembic_version`, maybe in the same database.

metadata = MetaData()

# One row, which every writer locks first.
state = Table(
    "foreshock_state",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("token", Text, nullable=False),
    Column("pruned_at", DateTime),
)

environments = Table(
    "foreshock_environments",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("project", Text, nullable=False),
    Column("database_name", Text, nullable=False),
    Column("schema_name", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("written_at", DateTime, nullable=False),
    Column("is_production", Boolean),
)

builds = Table(
    "foreshock_builds",
    metadata,
    Column("environment", String(32), ForeignKey(environments.c.id), primary_key=True),
    Column("node_id", Text, primary_key=True),
    Column("node", Text, nullable=False),
    Column("inputs", Text, nullable=False),
    Column("run_id", Text, nullable=False),
    Column("built_at", DateTime, nullable=False),
)

consumers = Table(
    "foreshock_consumers",
    metadata,
    Column("environment", String(32), ForeignKey(environments.c.id), primary_key=True),
    Column("producer", Text, primary_key=True),
    Column("node_id", Text, primary_key=True),
    Column("node", Text, nullable=False),
    Column("published_at", DateTime, nullable=False),
    Index("foreshock_consumers_by_node", "node_id"),
)

producers = Table(
    "foreshock_producers",
    metadata,
    Column("environment", String(32), ForeignKey(environments.c.id), primary_key=True),
    Column("producer", Text, primary_key=True),
    Column("version", Text, nullable=False),
)

runs = Table(
    "foreshock_runs",
    metadata,
    Column("environment", String(32), ForeignKey(environments.c.id), primary_key=True),
    Column("node_id", Text, primary_key=True),
    Column("runs", Text, nullable=False),
    Column("reported_at", DateTime, nullable=False),
)

events = Table(
    "foreshock_events",
    metadata,
    Column("environment", String(32), ForeignKey(environments.c.id), primary_key=True),
    Column("producer", Text, primary_key=True),
    Column("history", Text, nullable=False),
    Column("reported_at", DateTime, nullable=False),
)

history = Table(
    "foreshock_history",
    metadata,
    Column("environment", String(32), ForeignKey(environments.c.id), primary_key=True),
    Column("node_id", Text, primary_key=True),
    Column("since", DateTime, primary_key=True),
    Column("until", DateTime),
    Column("column_list", Text, nullable=False),
    Column("run_id", Text, nullable=False),
)

breaks = Table(
    "foreshock_breaks",
    metadata,
    Column("environment", String(32), ForeignKey(environments.c.id), primary_key=True),
    Column("node_id", Text, primary_key=True),
    Column("finding", Text, nullable=False),
    Column("run_id", Text, nullable=False),
    Column("since", DateTime, nullable=False),
    # The consumer before and after, when it has changed since the break was last confirmed.
    Column("edit", Text),
)

# In no environment: a check, a run and a sensor that see one break share its row.
notices = Table(
    "foreshock_notices",
    metadata,
    Column("id", Text, primary_key=True),
    Column("notice", Text, nullable=False),
)
