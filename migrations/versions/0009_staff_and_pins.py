"""Let staff sign in with a password, and members with a PIN."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

oldest_build = "0001"
way_down_drops = {
    "staff accounts": "SELECT name FROM staff",
    "members' PINs": "SELECT card FROM members WHERE pin_hash IS NOT NULL AND card IS NOT NULL",
}
not_entered = ["sessions", "guesses"]
indexes = []


def upgrade() -> None:
    op.create_table(
        "staff",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded_name", sa.Text(collation="C"), nullable=False, unique=True),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("password_hash", sa.Text()),
    )
    op.create_table(
        "sessions",
        sa.Column("digest", sa.Text(collation="C"), primary_key=True),
        sa.Column("staff_id", sa.BigInteger()),
        sa.Column("member_id", sa.BigInteger()),
        sa.Column("seal", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "guesses",
        sa.Column("slot", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("wrong", sa.Integer(), nullable=False),
        sa.Column("next_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.add_column("members", sa.Column("pin_hash", sa.Text()))


def downgrade() -> None:
    op.drop_column("members", "pin_hash")
    for table in ("guesses", "sessions", "staff"):
        op.drop_table(table)
