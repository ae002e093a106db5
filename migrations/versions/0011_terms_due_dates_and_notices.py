"""Add later policy fields, changes to many loans, and the steps of an overdue notice."""

import sqlalchemy as sa
from alembic import op
from alembic.operations.ops import CreateIndexOp
from sqlalchemy.dialects.postgresql import JSONB

revision = "0011"
down_revision = "0010"

oldest_build = "0001"
way_down_drops = {
    "policy fields": "SELECT jsonb_object_keys(additions) FROM policy",
    "unfinished changes to open loans": "SELECT task ->> 'kind' FROM sweeps WHERE NOT finished",
}
not_entered = ["loans.fine_kept", "notices.step"]  # the ledger has the fines
indexes: list[CreateIndexOp] = []


def upgrade() -> None:
    op.add_column("policy", sa.Column("additions", JSONB(), nullable=False, server_default="{}"))
    op.add_column(
        "loans", sa.Column("fine_kept", sa.BigInteger(), nullable=False, server_default="0")
    )
    op.add_column("notices", sa.Column("step", sa.Integer(), nullable=False, server_default="1"))
    op.create_table(
        "sweeps",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("task", JSONB(), nullable=False),
        sa.Column("last_loan_id", sa.BigInteger(), nullable=False),
        sa.Column("changed", sa.BigInteger(), nullable=False),
        sa.Column("finished", sa.Boolean(), nullable=False),
    )


def downgrade() -> None:
    op.drop_table("sweeps")
    op.drop_column("notices", "step")
    op.drop_column("loans", "fine_kept")
    op.drop_column("policy", "additions")
