"""One borrowed connection. Every statement passes through `run`, and so has a time limit."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import psycopg
from sqlalchemy import CursorResult, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncConnection

from libraryd.storage.driver import STATEMENT_TIMEOUT, sever
from libraryd.storage.failures import translated
from libraryd.storage.query import Statement

_BEGIN, _COMMIT, _ROLLBACK = (Statement(w, text(w)) for w in ("begin", "commit", "rollback"))


class Connection:
    # A frozen server enforces no timeout, so a little later we stop waiting on our own side.
    reply_timeout = STATEMENT_TIMEOUT + 1

    def __init__(self, pooled: AsyncConnection) -> None:
        assert pooled.sync_connection
        self._pooled = pooled
        self.driver: Any = pooled.sync_connection.connection.driver_connection

    async def run(self, statement: Statement, values: Mapping[str, Any] = {}) -> CursorResult[Any]:
        self.driver.prepare_threshold = 0 if statement.prepare and values else None
        deadline = asyncio.get_running_loop().call_later(self.reply_timeout, sever, self.driver)
        try:
            return await self._pooled.execute(statement.clause, values)
        except DBAPIError as error:
            if isinstance(error.orig, psycopg.errors.ReadOnlySqlTransaction):
                self.driver.pgconn.finish()  # its replacement looks for the new primary
            raise translated(error.orig, statement.name) from None
        finally:
            deadline.cancel()

    @property
    def is_idle(self) -> bool:
        return bool(self.driver.pgconn.transaction_status == psycopg.pq.TransactionStatus.IDLE)

    @asynccontextmanager
    async def transaction(self, *first: Statement) -> AsyncIterator[None]:
        """For several statements; a single one is a transaction already."""
        try:
            for statement in (_BEGIN, *first):
                await self.run(statement)
            yield
        except Exception:
            # Not after a cancel: the pool closes the connection, which needs no answer.
            if not self.driver.closed:
                await self.run(_ROLLBACK)
            raise
        await self.run(_COMMIT)
