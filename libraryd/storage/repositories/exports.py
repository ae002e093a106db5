"""Whole tables as flat rows, under the headers that import reads."""

from collections.abc import AsyncIterator
from dataclasses import fields
from typing import Any

from sqlalchemy import FromClause, Numeric, Text, case, cast, func, select, true

from libraryd.domain.books import Book, Copy
from libraryd.domain.ledger import Entry
from libraryd.domain.loans import Loan
from libraryd.domain.members import Member
from libraryd.domain.transfer import ExportKind
from libraryd.storage.failures import StorageFault
from libraryd.storage.query import (
    Expression,
    Query,
    constant,
    number,
    scalar,
)
from libraryd.storage.repositories.loans import LOANS_WITH_NAMES
from libraryd.storage.repositories.policy import OWN_DECIMALS
from libraryd.storage.session import Repository
from libraryd.storage.tables import (
    books,
    copies,
    entry_kind,
    ledger,
    loan_is_open,
    loans,
    member_is_known,
    members,
    policy,
)

IDS_PER_BATCH = 1000


class _Export:
    """`omits` names each record that it is about, with the fields that it leaves out."""

    def __init__(
        self,
        source: FromClause,
        order: list[Expression],
        *columns: Expression,
        omits: dict[type, set[str]],
        where: Expression | None = None,
    ) -> None:
        self.header = [str(column.key) for column in columns]
        for record_type, omitted in omits.items():
            if unknown := {each.name for each in fields(record_type)} - {*self.header, *omitted}:
                raise StorageFault(f"export neither has nor omits {record_type.__name__}.{unknown}")
        row_id = order[0]
        self.last_id = Query("last id", int, select(func.coalesce(func.max(row_id), 0)))
        self.batch = Query(
            "export",
            list[Any],
            select(func.json_build_array(*columns))
            .select_from(source)
            .where(row_id > number("after"), row_id <= number("through"))
            .where(true() if where is None else where)
            .order_by(*order),
            prepare=False,
        )


def _in_major_units(amount: Expression) -> Expression:
    """As people write money in a file: 450 becomes 4.50."""
    decimals = scalar(select(OWN_DECIMALS), policy)
    major = cast(amount, Numeric) / func.power(cast(10, Numeric), decimals, type_=Numeric)
    return cast(func.round(major, decimals), Text).label(amount.key)


def _in_one_cell(items: Expression) -> Expression:
    """Semicolons part the items, so one inside an item is doubled."""
    item = func.unnest(items).column_valued()
    escaped = select(func.replace(item, constant(";"), constant(";;"))).scalar_subquery()
    return func.array_to_string(func.array(escaped), constant("; ")).label(items.key)


_WHOLE_FINE = loans.c.fine_kept + loans.c.fine_posted
_EXPORTS: dict[ExportKind, _Export] = {
    "books": _Export(
        books.outerjoin(copies),
        [books.c.id, copies.c.id],
        *books.c["title", "author", "isbn", "year"],
        copies.c.barcode,
        func.coalesce(copies.c.status, "no_copies").label("status"),
        books.c.format,
        _in_one_cell(books.c.subjects),
        books.c.series,
        _in_one_cell(books.c.other_titles),
        *copies.c["type", "call_number", "location"],
        _in_major_units(copies.c.price),
        *copies.c["note", "for_loan", "last_seen_on"],
        omits={Book: {"id"}, Copy: {"id", "book_id", "ended_hold_id"}},
    ),
    "members": _Export(
        members,
        [members.c.id],
        *members.c["name", "card", "email", "category", "expires_on", "blocked"],
        *members.c["group", "phone", "address", "note"],
        omits={Member: {"id"}},
        where=member_is_known,
    ),
    "loans": _Export(
        LOANS_WITH_NAMES,
        [loans.c.id],
        members.c.card,
        copies.c.barcode,
        books.c.title,
        *loans.c["loaned_on", "due_on", "returned_on", "renewals"],
        case((~loan_is_open, _WHOLE_FINE)).label("fine"),  # a running one is not final
        omits={
            Loan: {
                "id",
                "member_id",
                "copy_id",
                "fine_policy",
                "late_renewals",
                "fine_posted",
                "fine_kept",
                "lost",
            }
        },
    ),
    "ledger": _Export(
        ledger.join(members),
        [ledger.c.id],
        ledger.c.id,
        members.c.card,
        ledger.c.at,
        entry_kind,
        *ledger.c["amount", "note", "actor", "loan_id", "reverses"],
        omits={Entry: {"member_id"}},
    ),
}


class ExportRepository(Repository):
    async def batches(self, kind: ExportKind) -> AsyncIterator[list[list[Any]]]:
        """The first batch is the header."""
        export = _EXPORTS[kind]
        yield [export.header]
        for after in range(0, await self._session.one(export.last_id), IDS_PER_BATCH):
            yield await self._session.all(export.batch, after=after, through=after + IDS_PER_BATCH)
