"""Environments, builds, consumers and open breaks."""

from typing import Any

from alembic import op
from sqlalchemy import Column, DateTime, ForeignKey, String, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "foreshock_environments",
        Column("id", String(32), primary_key=True),
        *_texts("project", "database_name", "schema_name", "target"),
        Column("written_at", DateTime, nullable=False),
    )
    _create("foreshock_builds", ["node_id"], ["node", "inputs", "run_id"], "built_at")
    _create("foreshock_consumers", ["producer", "node_id"], ["node"], "published_at")
    _create("foreshock_breaks", ["node_id"], ["finding", "run_id"], "since")


def _create(table: str, keys: list[str], texts: list[str], time: str) -> None:
    op.create_table(
        table,
        Column("environment", String(32), ForeignKey("foreshock_environments.id"), primary_key=True),
        *(Column(key, Text, primary_key=True) for key in keys),
        *_texts(*texts),
        Column(time, DateTime, nullable=False),
    )


def _texts(*names: str) -> list[Any]:
    return [Column(name, Text, nullable=False) for name in names]
