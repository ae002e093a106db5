"""Lists of the copies that should be on the shelves, in the order in which they stand."""

from datetime import date

from sqlalchemy import func, literal_column, select

from libraryd.domain.paging import Page, PageRequest
from libraryd.domain.stocktake import Location, StockLine
from libraryd.storage.paging import Listing, page_through
from libraryd.storage.query import Expression, constant, day, record, scalar, string
from libraryd.storage.session import Repository
from libraryd.storage.sorting import in_any_case
from libraryd.storage.tables import books, copies, copy_has_a_place, loans, shelf_order

_LOCATION = shelf_order[0]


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
    lines = select(_LINE).select_from(copies.join(books))
    lines = lines.where(copies.c.status == constant("available"), *conditions)
    here = {"location": in_any_case(string("location")) == _LOCATION}
    return [
        Listing(name, StockLine, lines.where(copy_has_a_place), shelf_order, here, prepare=False),
        Listing(name, StockLine, lines.where(~copy_has_a_place), [copies.c.id], prepare=False),
    ]


# It repeats `is_unseen`, and tests/services/test_stocktake.py holds the two together.
_UNSEEN = _along_the_shelves(
    "unseen report", _not_since(copies.c.last_seen_on), _not_since(_RETURNED_ON)
)
_IDLE = _along_the_shelves("idle report", _not_since(_LOANED_ON))


def _locations() -> Listing[Location]:
    """Leaps along the index from each location to the next, past all its copies."""

    def next_after(location: Expression) -> Expression:
        later = select(copies.c.location).where(copy_has_a_place, in_any_case(location) < _LOCATION)
        return scalar(later.order_by(_LOCATION).limit(literal_column("1")), copies).label(
            "location"
        )

    found = select(next_after(constant(""))).cte("found", recursive=True)
    is_one = found.c.location.is_not(None)
    found = found.union_all(select(next_after(found.c.location)).where(is_one))
    listed = select(record(Location, found)).where(found.c.location.is_not(None))
    return Listing("list locations", Location, listed, [in_any_case(found.c.location)])


_LOCATIONS = _locations()


class StocktakeRepository(Repository):
    async def unseen(self, page: PageRequest, since: date, location: str | None) -> Page[StockLine]:
        return await self._page(_UNSEEN, page, since, location)

    async def idle(self, page: PageRequest, since: date, location: str | None) -> Page[StockLine]:
        return await self._page(_IDLE, page, since, location)

    async def locations(self, page: PageRequest) -> Page[Location]:
        return await _LOCATIONS.page(self._session, page)

    async def _page(
        self, parts: list[Listing[StockLine]], page: PageRequest, since: date, location: str | None
    ) -> Page[StockLine]:
        parts = parts[:1] if location else parts
        return await page_through(self._session, parts, page, since=since, location=location)
