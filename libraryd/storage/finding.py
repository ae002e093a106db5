"""A list that can be searched, filtered and sorted, in any combination."""

from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeVar

from sqlalchemy import Select, or_

from libraryd.domain.paging import Page, PageRequest
from libraryd.storage.paging import Listing, page_through
from libraryd.storage.query import Expression
from libraryd.storage.session import Session
from libraryd.storage.sorting import Order

T = TypeVar("T")
Tier = tuple[Expression, Sequence[Expression]]  # which rows, and the key that orders them


class Finder(Generic[T]):
    """Unless it is sorted, a search comes tier by tier, and the whole list in the order of `id`."""

    def __init__(
        self,
        name: str,
        row_type: type[T],
        select: Select[Any],
        id: Expression,
        tiers: Sequence[Tier],
        orders: Mapping[str, Order],
        filters: Mapping[str, Expression],
    ) -> None:
        def listing(
            key: Sequence[Expression], *conditions: Expression, descending: bool = False
        ) -> Listing[T]:
            # Not prepared: the best plan depends on how common the words and filters' values are.
            rows = select.where(*conditions)
            return Listing(name, row_type, rows, key, filters, descending, prepare=False)

        matches = [match for match, _ in tiers]
        self._listings: dict[tuple[bool, str | None], list[Listing[T]]] = {
            (False, None): [listing([id])],
            (True, None): [
                listing(key, match, *(better.is_not(True) for better in matches[:n]))
                for n, (match, key) in enumerate(tiers)
            ],
        }
        for is_search, conditions in [(False, []), (True, [or_(*matches)])]:
            for column, order in orders.items():
                for sort, descending in [(column, False), (f"-{column}", True)]:
                    self._listings[is_search, sort] = [
                        listing(order.key, part, *conditions, descending=descending)
                        for part in (order.key[0] > order.blank, order.key[0] <= order.blank)
                    ]

    async def page(
        self,
        session: Session,
        request: PageRequest,
        search: Mapping[str, object],
        sort: str | None,
        **filters: object,
    ) -> Page[T]:
        """`search` holds the tiers' parameters, or nothing."""
        listings = self._listings[bool(search), sort]
        return await page_through(session, listings, request, **search, **filters)
