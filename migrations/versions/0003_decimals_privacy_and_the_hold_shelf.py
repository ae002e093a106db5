"""Fix each currency's decimals, blur unlinked history, and remember what is on the hold shelf."""

import sqlalchemy as sa
from alembic import op
from alembic.operations.ops import CreateIndexOp

revision = "0003"
down_revision = "0002"

oldest_build = "0001"
way_down_drops = {
    "reader keys": "SELECT name FROM keys WHERE role = 'reader' AND revoked_at IS NULL"
}
not_entered = ["currency_decimals", "copies.ended_hold_id", "events.replaced", "events.blurred"]
_TO_BLUR = "member_id IS NULL AND (loan_id IS NOT NULL OR hold_id IS NOT NULL) AND NOT blurred"
indexes = [
    CreateIndexOp("events_to_blur", "events", ["id"], postgresql_where=sa.text(_TO_BLUR)),
    CreateIndexOp(
        "left_over_copies", "copies", ["id"], postgresql_where=sa.text("ended_hold_id IS NOT NULL")
    ),
    CreateIndexOp(
        "answers_by_member",
        "answers",
        ["member_ids"],
        postgresql_using="gin",
        postgresql_with={"gin_pending_list_limit": 64},
    ),
]

# As in Babel 2.19.0, which the first release pinned and counted its money by.
DECIMALS = {
    0: """ADP AFN ALL BIF BYR CLP COP DJF ESP GNF HUF IDR IQD IRR ISK ITL JPY KMF KPW KRW LAK LBP
        LUF MGA MGF MMK MRO PYG RWF SLL SOS STD SYP TMM TRL UGX UYI VND VUV XAF XOF XPF YER ZMK
        ZWD""",
    3: "BHD JOD KWD LYD OMR TND",
    4: "CLF UYW",
}
LOST_RACE = """
    CREATE FUNCTION lost_race() RETURNS bigint LANGUAGE plpgsql AS $$
    BEGIN
        RAISE serialization_failure USING MESSAGE = 'another change got there first';
    END $$
"""


def upgrade() -> None:
    table = op.create_table(
        "currency_decimals",
        sa.Column("currency", sa.Text(collation="C"), primary_key=True),
        sa.Column("decimals", sa.Integer(), nullable=False),
    )
    rows = [(code, decimals) for decimals, codes in DECIMALS.items() for code in codes.split()]
    op.execute(table.insert().values(rows))
    op.execute(LOST_RACE)
    op.add_column("copies", sa.Column("ended_hold_id", sa.BigInteger()))
    op.add_column("events", sa.Column("replaced", sa.Text()))
    op.add_column(
        "events", sa.Column("blurred", sa.Boolean(), nullable=False, server_default=sa.false())
    )


def downgrade() -> None:
    op.execute("DELETE FROM keys WHERE role = 'reader'")
    op.drop_column("events", "blurred")
    op.drop_column("events", "replaced")
    op.drop_column("copies", "ended_hold_id")
    op.execute("DROP FUNCTION lost_race")
    op.drop_table("currency_decimals")
