"""The tables, in types that every database has. Times are UTC, and facts are JSON text."""

from __future__ import annotations

from sqlalchemy import Column, DateTime, ForeignKey, MetaData, String, Table, Text

metadata = MetaData()

environments = Table(
    "foreshock_environments",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("project", Text, nullable=False),
    Column("database_name", Text, nullable=False),
    Column("schema_name", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("written_at", DateTime, nullable=False),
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
)

breaks = Table(
    "foreshock_breaks",
    metadata,
    Column("environment", String(32), ForeignKey(environments.c.id), primary_key=True),
    Column("node_id", Text, primary_key=True),
    Column("finding", Text, nullable=False),
    Column("run_id", Text, nullable=False),
    Column("since", DateTime, nullable=False),
)
