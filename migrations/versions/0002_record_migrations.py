"""Record each migration, so that a build can tell whether it runs on a newer schema."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0002"
down_revision = "0001"

oldest_build = "0001"
way_down_drops = {}
not_entered = ["libraryd_migrations"]
indexes = []


def upgrade() -> None:
    op.create_table(
        "libraryd_migrations",
        sa.Column("revision", sa.Text(), primary_key=True),
        sa.Column("oldest_build", sa.Text(), nullable=False),
        sa.Column("tables", postgresql.ARRAY(sa.Text()), nullable=False),
    )


def downgrade() -> None:
    op.drop_table("libraryd_migrations")
