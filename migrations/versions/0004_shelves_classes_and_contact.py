"""Say what a book is and where its copies stand, and give members a group and an address."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0004"
down_revision = "0003"

oldest_build = "0001"
way_down_drops = {
    "formats, subjects, series and other titles of books": """
        SELECT title FROM books
        WHERE format <> 'book' OR subjects <> '{}' OR series IS NOT NULL OR other_titles <> '{}'
    """,
    "types, call numbers, locations, prices, notes and reference status of copies": """
        SELECT barcode FROM copies
        WHERE num_nonnulls(type, call_number, location, price, note) > 0 OR NOT for_loan
    """,
    "groups, phone numbers, addresses and notes of members": """
        SELECT 'member ' || id FROM members WHERE num_nonnulls("group", phone, address, note) > 0
    """,
}
not_entered = ["copies.last_seen_on"]
indexes = []


def _columns() -> dict[str, list[sa.Column]]:
    return {
        "books": [
            sa.Column("format", sa.Text(), nullable=False, server_default="book"),
            sa.Column("subjects", ARRAY(sa.Text()), nullable=False, server_default="{}"),
            sa.Column("series", sa.Text()),
            sa.Column("other_titles", ARRAY(sa.Text()), nullable=False, server_default="{}"),
        ],
        "copies": [
            *(sa.Column(name, sa.Text()) for name in ("type", "call_number", "location")),
            sa.Column("for_loan", sa.Boolean(), nullable=False, server_default=sa.true()),
            sa.Column("price", sa.BigInteger()),
            sa.Column("note", sa.Text()),
            sa.Column("last_seen_on", sa.Date()),
        ],
        "members": [sa.Column(name, sa.Text()) for name in ("group", "phone", "address", "note")],
    }


def upgrade() -> None:
    for table, columns in _columns().items():
        for column in columns:
            op.add_column(table, column)


def downgrade() -> None:
    for table, columns in _columns().items():
        for column in columns:
            op.drop_column(table, column.name)
