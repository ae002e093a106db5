"""Requests that arrive while a round trip is under way go together in the next. No timer."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextvars import Context
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Sharing(Generic[Item, Result]):
    """`trip` gives a result for each item. It has a task of its own, which no caller can cancel."""

    def __init__(self, trip: Callable[[list[Item]], Awaitable[Sequence[Result]]]) -> None:
        self._trip = trip
        self._waiting: dict[asyncio.Future[Result], Item] = {}
        self._driver: asyncio.Task[None] | None = None

    def __call__(self, item: Item) -> asyncio.Future[Result]:
        if not self._driver or self._driver.done():
            self._driver = asyncio.create_task(self._drive(), name="shared", context=Context())
        self._waiting[result := self._driver.get_loop().create_future()] = item
        return result

    async def _drive(self) -> None:
        while batch := {
            result: item for result, item in self._waiting.items() if not result.done()
        }:
            self._waiting.clear()
            try:
                for result, value in zip(batch, await self._trip([*batch.values()]), strict=True):
                    if not result.done():
                        result.set_result(value)
            except Exception as error:
                # Those who wait would only meet the same outage, one time limit later.
                for result in (*batch, *self._waiting):
                    if not result.done():
                        result.set_exception(error)
