from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from sqlalchemy import Select, exists, func, null, select

from libraryd.domain.loans import LoanRecord
from libraryd.domain.paging import Page, PageRequest
from libraryd.domain.reports import FetchLine, ShelfLine
from libraryd.storage.paging import Listing, page_through
from libraryd.storage.query import (
    Expression,
    constant,
    record,
    scalar,
    string,
)
from libraryd.storage.repositories.copies import CAN_FILL_A_HOLD
from libraryd.storage.repositories.holds import HOLD, IN_LINE, IS_WAITING, line
from libraryd.storage.repositories.loans import (
    BY_DUE_DATE,
    IS_OVERDUE,
    LOAN_RECORD,
    LOANS_WITH_NAMES,
)
from libraryd.storage.session import Repository
from libraryd.storage.sorting import in_any_case
from libraryd.storage.tables import (
    books,
    copies,
    copy_has_a_place,
    copy_is_left_over,
    hold_is_live,
    holds,
    member_is_known,
    members,
    shelf_order,
)


@dataclass(frozen=True, slots=True)
class OverdueLoan:
    record: LoanRecord
    name: str
    category: str | None
    group: str | None


_OVERDUE = Listing(
    "overdue report",
    OverdueLoan,
    select(record(OverdueLoan, members, record=LOAN_RECORD))
    .select_from(LOANS_WITH_NAMES)
    .where(IS_OVERDUE),
    BY_DUE_DATE,
)
# Planned for each group, since a small one is quicker to start from than the overdue loans are.
_OVERDUE_IN_GROUP = replace(
    _OVERDUE,
    select=_OVERDUE.select.where(
        member_is_known, in_any_case(members.c.group) == in_any_case(string("group"))
    ),
    prepare=False,
)

_IS_ON_SHELF = (copies.c.book_id == books.c.id) & CAN_FILL_A_HOLD
_BARCODES = select(copies.c.barcode).where(_IS_ON_SHELF).order_by(~copy_has_a_place, *shelf_order)
_FIRST_PLACED = select(copies.c.id).where(_IS_ON_SHELF, copy_has_a_place).order_by(*shelf_order)


def _fetch_lines(location: Expression, call_number: Expression) -> Select[Any]:
    fetch_line = record(
        FetchLine,
        books,
        book_id=books.c.id,
        waiting=scalar(select(func.count()).where(IN_LINE), line),
        barcodes=func.array(scalar(_BARCODES, copies)),
        location=location,
        call_number=call_number,
    )
    is_first_in_line = IS_WAITING & ~exists().where(IN_LINE, line.c.id < holds.c.id)
    return select(fetch_line).select_from(holds.join(books)).where(is_first_in_line)


# Each title stands where its first copy does. Those that have no place follow, oldest hold first.
_TO_FETCH = [
    Listing(
        "fetch report",
        FetchLine,
        _fetch_lines(copies.c.location, copies.c.call_number)
        .join(copies, copies.c.book_id == holds.c.book_id)
        .where(
            copy_has_a_place,
            CAN_FILL_A_HOLD,
            (copies.c.id == scalar(_FIRST_PLACED.limit(1), copies)).is_(True),
        ),
        shelf_order,
        prepare=False,  # the best plan depends on how many holds wait
    ),
    Listing(
        "fetch report",
        FetchLine,
        _fetch_lines(null(), null()).where(
            exists().where(_IS_ON_SHELF), ~exists().where(_IS_ON_SHELF, copy_has_a_place)
        ),
        [holds.c.id],
    ),
]

_ended = holds.alias("ended")
_WAS_FOR = select(members.c.name).where(
    _ended.c.id == copies.c.ended_hold_id, members.c.id == _ended.c.member_id
)
_NOW_FOR = select(HOLD).where(holds.c.copy_id == copies.c.id, hold_is_live)
_HOLD_SHELF = Listing(
    "hold shelf report",
    ShelfLine,
    select(
        record(
            ShelfLine,
            copies,
            title=books.c.title,
            was_for=scalar(_WAS_FOR, members, _ended),
            hold=scalar(_NOW_FOR, holds),
        )
    )
    .select_from(copies.join(books))
    .where(copy_is_left_over, copies.c.status.in_([constant("available"), constant("on_hold")])),
    [copies.c.id],
)


class ReportRepository(Repository):
    async def overdue(self, today: date, page: PageRequest, group: str | None) -> Page[OverdueLoan]:
        listing = _OVERDUE_IN_GROUP if group else _OVERDUE
        return await listing.page(self._session, page, today=today, group=group)

    async def to_fetch(self, page: PageRequest) -> Page[FetchLine]:
        return await page_through(self._session, _TO_FETCH, page)

    async def hold_shelf(self, page: PageRequest) -> Page[ShelfLine]:
        return await _HOLD_SHELF.page(self._session, page)
