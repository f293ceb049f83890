"""Producers' versions, runs, schema history, and the row at which writers take turns."""

from typing import Any

from alembic import op
from sqlalchemy import Boolean, Column, DateTime, ForeignKey, Integer, String, Text

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("foreshock_environments", Column("is_production", Boolean))
    op.add_column("foreshock_breaks", Column("edit", Text))
    op.create_index("foreshock_consumers_by_node", "foreshock_consumers", ["node_id"])
    op.create_table(
        "foreshock_state",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("token", Text, nullable=False),
        Column("pruned_at", DateTime),
    )
    _create("foreshock_producers", "producer", Column("version", Text, nullable=False))
    _create(
        "foreshock_runs",
        "node_id",
        Column("runs", Text, nullable=False),
        Column("reported_at", DateTime, nullable=False),
    )
    _create(
        "foreshock_history",
        "node_id",
        Column("since", DateTime, primary_key=True),
        Column("until", DateTime),
        Column("column_list", Text, nullable=False),
        Column("run_id", Text, nullable=False),
    )
    op.execute("insert into foreshock_state (id, token) values (1, '')")
    op.execute("insert into foreshock_producers select distinct environment, producer, '' from foreshock_consumers")


def _create(table: str, key: str, *columns: Any) -> None:
    environment = Column("environment", String(32), ForeignKey("foreshock_environments.id"), primary_key=True)
    op.create_table(table, environment, Column(key, Text, primary_key=True), *columns)
