"""What a repository stands on: it runs queries at once, and collects writes in `changes`."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from opentelemetry.trace import SpanKind
from sqlalchemy import CursorResult, Table, func, literal_column, select

from libraryd.runtime.telemetry import Telemetry
from libraryd.storage.changes import Changes
from libraryd.storage.connection import Connection
from libraryd.storage.database import Database, Queue
from libraryd.storage.failures import StorageFault
from libraryd.storage.query import Expression, Facts, Query, SharedFacts, Statement, as_json, number

T = TypeVar("T")

_POSTGRESQL = {"db.system.name": "postgresql"}


@dataclass(slots=True)
class Session:
    """With no `connection` of its own, it borrows one from `share` for each statement."""

    database: Database
    telemetry: Telemetry
    together: Callable[[Statement], Callable[[dict[str, object]], Awaitable[Any]]]
    changes: Changes
    connection: Connection | None = None
    share: Queue | None = None
    is_upkeep: bool = False

    async def all(self, query: Query[T], /, **values: object) -> list[T]:
        if not (self.changes.read_only or isinstance(query, Facts)):
            raise StorageFault(f"{query.name} guards nothing, so no change may decide on it")
        return [query.parse(value) for (value,) in (await self.run(query, **values)).all()]

    async def first(self, query: Query[T], /, **values: object) -> T | None:
        if not isinstance(query, SharedFacts):
            return next(iter(await self.all(query, **values)), None)
        if not self.connection:
            with suppress(StorageFault), self.span(query.name):  # it may be another's: ask alone
                return query.parse(await self.together(query)(values))  # type: ignore[no-any-return]
        return (await self.all(query, asked=as_json([values])))[0]  # type: ignore[no-any-return]

    async def one(self, query: Query[T], /, **values: object) -> T:
        found = await self.first(query, **values)
        assert found is not None, query.name
        return found

    async def run(self, statement: Statement, /, **values: object) -> CursorResult[Any]:
        if any(table.info or not self.is_upkeep for table in statement.written):
            raise StorageFault(f"{statement.name} writes unguarded: use `changes.then`")
        with self.span(statement.name):
            if self.connection:
                return await self.connection.run(statement, values)
            async with self.database.connect(self.share) as connection:
                return await connection.run(statement, values)

    def span(self, name: str) -> Any:
        return self.telemetry.span(name, SpanKind.CLIENT, _POSTGRESQL)


class Repository:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._changes = session.changes


def next_id(table: Table) -> Expression:
    return func.nextval(literal_column(f"'{table.name}_id_seq'"))


def id_query(table: Table) -> Facts[int]:
    """Ids are drawn before the write, so the stored answer can be part of it."""
    ids = select(next_id(table)).select_from(func.generate_series(1, number("count")))
    return Facts(f"next {table.name} ids", int, ids)
