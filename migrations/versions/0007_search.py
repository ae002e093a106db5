"""Find books by format, location and call number, and rows whose stored words are stale."""

import sqlalchemy as sa
from alembic.operations.ops import CreateIndexOp

revision = "0007"
down_revision = "0006"

oldest_build = "0001"
way_down_drops: dict[str, str] = {}
_IS_STALE = sa.text("NOT (words @@ '#2')")
indexes = [
    CreateIndexOp("stale_books", "books", ["id"], postgresql_where=_IS_STALE),
    CreateIndexOp("stale_members", "members", ["id"], postgresql_where=_IS_STALE),
    CreateIndexOp("books_by_format", "books", ["format", "id"]),
    CreateIndexOp(
        "copies_by_location",
        "copies",
        ["location", "book_id"],
        postgresql_where=sa.text("location IS NOT NULL"),
    ),
    CreateIndexOp(
        "copies_by_call_number",
        "copies",
        [sa.text("""lower(replace(call_number COLLATE "C", ' ', ''))"""), "book_id"],
        postgresql_where=sa.text("call_number IS NOT NULL"),
    ),
]


def upgrade() -> None:
    """It has only indexes."""


def downgrade() -> None:
    """It has only indexes."""
