"""Store new kinds of entry and event so that the first release reads them, and report cash."""

import sqlalchemy as sa
from alembic import op
from alembic.operations.ops import CreateIndexOp

revision = "0008"
down_revision = "0007"

oldest_build = "0001"
way_down_drops: dict[str, str] = {}
not_entered = ["ledger.newer_kind", "events.newer_action"]  # the rows stay, under an older name
indexes = [
    CreateIndexOp("ledger_by_time", "ledger", ["at"]),
    CreateIndexOp(
        "corrections", "ledger", ["reverses"], postgresql_where=sa.text("reverses IS NOT NULL")
    ),
]


def upgrade() -> None:
    op.add_column("ledger", sa.Column("newer_kind", sa.Text()))
    op.add_column("events", sa.Column("newer_action", sa.Text()))


def downgrade() -> None:
    op.drop_column("events", "newer_action")
    op.drop_column("ledger", "newer_kind")
