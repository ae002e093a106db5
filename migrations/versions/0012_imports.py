"""Suspensions that end on a date, and a mark after the first release's books and members."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

oldest_build = "0001"
way_down_drops = {
    "dates on which members' blocks end": """
        SELECT 'member ' || id FROM members WHERE blocked_until IS NOT NULL
    """
}
not_entered = ["first_release"]
indexes = []


def upgrade() -> None:
    op.add_column("members", sa.Column("blocked_until", sa.Date()))
    op.create_table(
        "first_release",
        sa.Column("table_name", sa.Text(collation="C"), primary_key=True),
        sa.Column("last_id", sa.BigInteger(), nullable=False),
    )
    for table in ("books", "members"):
        last_id = f"last_value - (NOT is_called)::int FROM {table}_id_seq"
        op.execute(f"INSERT INTO first_release SELECT '{table}', {last_id}")


def downgrade() -> None:
    op.drop_table("first_release")
    op.drop_column("members", "blocked_until")
