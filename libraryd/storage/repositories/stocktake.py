"""Lists of the copies that should be on the shelves, in the order in which they stand."""

from datetime import date
from typing import Any

from sqlalchemy import and_, case, func, select

from libraryd.domain.paging import Page, PageRequest
from libraryd.domain.stocktake import StockLine
from libraryd.storage.paging import Listing, Sieve, page_through
from libraryd.storage.query import Expression, constant, day, record, scalar, string
from libraryd.storage.session import Repository
from libraryd.storage.sorting import in_any_case
from libraryd.storage.tables import books, copies, copy_has_a_place, loans, shelf_order

COPIES_READ_PER_PAGE = 10_000

_LOCATION = in_any_case(string("location"))


def _latest(date_of_loan: Expression) -> Expression:
    return scalar(select(func.max(date_of_loan)).where(loans.c.copy_id == copies.c.id), loans)


def _not_since(when: Expression) -> Expression:
    return (when >= day("since")).is_not(True)


_LOANED_ON, _RETURNED_ON = _latest(loans.c.loaned_on), _latest(loans.c.returned_on)
_LINE = record(
    StockLine,
    copies,
    **{name: books.c[name] for name in ("title", "author", "year")},
    last_seen_on=func.greatest(copies.c.last_seen_on, _RETURNED_ON),
    last_loaned_on=_LOANED_ON,
)


def _along_the_shelves(name: str, *conditions: Expression) -> list[Listing[StockLine]]:
    """Copies with neither a location nor a call number come last."""
    line = scalar(select(_LINE).where(books.c.id == copies.c.book_id), books)
    is_wanted = and_(copies.c.status == constant("available"), *conditions)
    lines = select(case((is_wanted, line))).select_from(copies)
    # After `=` the planner forgets that the rows are in order, and reads them all to sort them.
    here = {"location": in_any_case(copies.c.location).between(_LOCATION, _LOCATION)}
    or_none: Any = StockLine | None
    return [
        Sieve(name, or_none, lines.where(copy_has_a_place), shelf_order, here, prepare=False),
        Sieve(name, or_none, lines.where(~copy_has_a_place), [copies.c.id], prepare=False),
    ]


# It repeats `is_unseen`, and tests/services/test_stocktake.py holds the two together.
_UNSEEN = _along_the_shelves(
    "unseen report", _not_since(copies.c.last_seen_on), _not_since(_RETURNED_ON)
)
_IDLE = _along_the_shelves("idle report", _not_since(_LOANED_ON))


class StocktakeRepository(Repository):
    async def unseen(self, page: PageRequest, since: date, location: str | None) -> Page[StockLine]:
        return await self._page(_UNSEEN, page, since, location)

    async def idle(self, page: PageRequest, since: date, location: str | None) -> Page[StockLine]:
        return await self._page(_IDLE, page, since, location)

    async def _page(
        self, parts: list[Listing[StockLine]], page: PageRequest, since: date, location: str | None
    ) -> Page[StockLine]:
        parts = parts[:1] if location else parts
        return await page_through(
            self._session, parts, page, since=since, location=location, reach=COPIES_READ_PER_PAGE
        )
