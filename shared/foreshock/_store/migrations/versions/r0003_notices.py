"""Who has been told of each break, and who has still to be."""

from alembic import op
from sqlalchemy import Column, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table("foreshock_notices", Column("id", Text, primary_key=True), Column("notice", Text, nullable=False))
