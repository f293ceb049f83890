"""What OpenLineage events have told of each job and dataset."""

from alembic import op
from sqlalchemy import Column, DateTime, ForeignKey, String, Text

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "foreshock_events",
        Column("environment", String(32), ForeignKey("foreshock_environments.id"), primary_key=True),
        Column("producer", Text, primary_key=True),
        Column("history", Text, nullable=False),
        Column("reported_at", DateTime, nullable=False),
    )
