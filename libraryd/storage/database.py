"""The connection pool, and the fair, bounded queue in front of it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import psycopg
from opentelemetry.metrics import Observation
from psycopg.types.numeric import Int8BinaryDumper
from sqlalchemy import event, func, select
from sqlalchemy.exc import DBAPIError, DisconnectionError
from sqlalchemy.ext.asyncio import create_async_engine

from libraryd.domain.errors import Unavailable
from libraryd.runtime.lifecycle import StartError
from libraryd.runtime.problems import TOO_BUSY
from libraryd.runtime.sockets import is_readable
from libraryd.runtime.telemetry import Telemetry
from libraryd.storage.connection import (
    STATEMENT_TIMEOUT,
    Connection,
    database_unavailable,
)
from libraryd.storage.query import Statement, number

CONNECT_TIMEOUT = 3.0
HOST_TIMEOUT = 2  # of that, for each host of a URL that names several
WAIT_TIMEOUT = 2.0
MAX_WAITING = 256

SESSION_SETTINGS = {
    "statement_timeout": f"{STATEMENT_TIMEOUT:g}s",
    "idle_in_transaction_session_timeout": "10s",  # a frozen instance gives up its locks
    "timezone": "UTC",
    "jit": "off",
    "max_parallel_workers_per_gather": "0",  # starting one takes longer than any of our queries
    "random_page_cost": "1.1",
    "enable_seqscan": "off",  # a plan cached while a table was tiny must not scan it once grown
}
_SET_UP = "; ".join(f"SET {name} = '{value}'" for name, value in SESSION_SETTINGS.items())
# The server ends the query of a client that has died. Not every platform can.
_WATCH_CLIENT = "SET client_connection_check_interval = '500ms'"

_PING = Statement("ping", select(1))
_SLEEP = Statement("sleep", select(func.pg_sleep(number("milliseconds") * 0.001)))


class Database:
    def __init__(self, url: str, pool_size: int, telemetry: Telemetry) -> None:
        self._url = url
        self._telemetry = telemetry
        self._engine = create_async_engine(
            "postgresql+psycopg://",
            async_creator=self._connect,
            isolation_level="AUTOCOMMIT",
            pool_size=pool_size + 1,  # the extra one is the health probe's
            max_overflow=0,
            pool_reset_on_return=None,
            use_native_hstore=False,
        )
        event.listen(self._engine.sync_engine, "checkout", _refuse_if_dead)
        # The pool alone lets a newcomer pass those who wait, which makes the slowest far slower.
        self._turns = asyncio.Semaphore(pool_size)
        self._probe = asyncio.Lock()
        self._waiting = 0
        self._borrowers: dict[Connection, asyncio.Task[Any] | None] = {}
        self._closed = False
        telemetry.gauge("db.client.connection.count", "Pooled connections", self._connections)
        telemetry.gauge(
            "db.client.connection.max", "Size of the pool", lambda: [Observation(pool_size)]
        )
        telemetry.gauge(
            "db.client.connection.pending_requests",
            "Requests that wait for a connection",
            lambda: [Observation(self._waiting)],
        )

    async def start(self) -> None:
        try:
            async with self._engine.connect():
                pass
        except (DBAPIError, TimeoutError) as error:
            raise StartError(f"cannot use PostgreSQL: {cause_of(error)}") from None

    async def close(self) -> None:
        """Those who still hold a connection lose it: `dispose` alone would leave theirs open."""
        self._closed = True
        for connection in self._borrowers:
            connection.sever()
        others = set(self._borrowers.values()) - {asyncio.current_task()}
        # Cancelled and still here: they are asking a frozen server to end their queries.
        stuck = [task for task in others if task and task.cancelling()]
        for task in stuck:
            task.cancel()
        await self._engine.dispose()
        if stuck:
            await asyncio.wait(stuck)

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Connection]:
        await self._wait_for_turn()
        try:
            async with self._borrow() as connection:
                yield connection
        finally:
            self._turns.release()

    async def ping(self, timeout: float) -> None:
        """Goes past the queue: a busy instance is still a healthy one."""
        deadline = asyncio.get_running_loop().time() + timeout
        try:
            async with asyncio.timeout_at(deadline) as limit, self._probe, self._borrow() as probe:
                limit.reschedule(None)  # cancelling a query needs the server's help
                probe.reply_timeout = deadline - asyncio.get_running_loop().time()
                await probe.execute(_PING)
        except TimeoutError as error:
            raise database_unavailable(cause_of(error)) from None

    async def sleep(self, seconds: float) -> None:
        async with self.connect() as connection, connection.patient(seconds):
            await connection.execute(_SLEEP, milliseconds=round(seconds * 1000))

    async def _wait_for_turn(self) -> None:
        if self._waiting < MAX_WAITING:
            self._waiting += 1
            try:
                async with asyncio.timeout(WAIT_TIMEOUT):
                    await self._turns.acquire()
                return
            except TimeoutError:
                pass
            finally:
                self._waiting -= 1
        raise Unavailable("overloaded", TOO_BUSY)

    @asynccontextmanager
    async def _borrow(self) -> AsyncIterator[Connection]:
        try:
            pooled = await self._engine.raw_connection()
        except (psycopg.Error, DBAPIError, TimeoutError) as error:
            raise database_unavailable(cause_of(error)) from None
        driver: Any = pooled.driver_connection
        connection = Connection(driver, self._telemetry)
        self._borrowers[connection] = asyncio.current_task()
        try:
            yield connection
        finally:
            if self._closed or not connection.is_idle:
                driver.pgconn.finish()  # the next checkout replaces it
            del self._borrowers[connection]
            pooled.close()

    async def _connect(self) -> psycopg.AsyncConnection[Any]:
        if self._closed:
            raise psycopg.OperationalError("the pool is closed")
        async with asyncio.timeout(CONNECT_TIMEOUT):
            driver = await connect(self._url, autocommit=True)
            try:
                await driver.execute(_SET_UP)
                with suppress(psycopg.errors.InvalidParameterValue):
                    await driver.execute(_WATCH_CLIENT)
            except BaseException:
                await driver.close()
                raise
        # One type for every integer, so that one prepared statement serves small and large ids.
        driver.adapters.register_dumper(int, Int8BinaryDumper)
        return driver

    def _connections(self) -> list[Observation]:
        pool: Any = self._engine.pool
        states = {"used": pool.checkedout(), "idle": pool.checkedin()}
        return [Observation(n, {"db.client.connection.state": s}) for s, n in states.items()]


async def connect(url: str, *, autocommit: bool = False) -> psycopg.AsyncConnection[Any]:
    async with asyncio.timeout(CONNECT_TIMEOUT):
        return await psycopg.AsyncConnection.connect(
            url,
            autocommit=autocommit,
            connect_timeout=HOST_TIMEOUT,
            client_encoding="utf8",
            fallback_application_name="libraryd",
            target_session_attrs="read-write",
        )


def _refuse_if_dead(pooled: Any, *_: object) -> None:
    """An idle connection has nothing to read but a goodbye, so no round trip is needed."""
    driver = pooled.driver_connection
    if driver.closed or is_readable(driver.fileno()):
        raise DisconnectionError


def cause_of(error: Exception) -> str:
    """For errors of connecting and migrating, which quote no password and nobody's details."""
    return " ".join(str(getattr(error, "orig", error)).split()) or "it did not answer in time"
