"""The whole service, wired in start order. It stops in the reverse."""

import socket
from functools import partial
from typing import Self

import structlog

from libraryd.api.app import LibraryApi
from libraryd.config import AppConfig
from libraryd.domain.policy import Clock, system_clock
from libraryd.runtime.http_server import CUT_OFF_TIME, HttpServer
from libraryd.runtime.jobs import ScheduledJob
from libraryd.runtime.lifecycle import Allowance, Lifecycle, StartError
from libraryd.runtime.logs import configure_logging
from libraryd.runtime.mail import Mailer
from libraryd.runtime.telemetry import Telemetry
from libraryd.services.health import HealthProbe
from libraryd.services.library import LibraryService
from libraryd.services.notice_sender import POLL_INTERVAL, NoticeSender
from libraryd.services.policy import found_library
from libraryd.services.scanner import OverdueScanner
from libraryd.storage.book_cache import RedisBookCache
from libraryd.storage.caching_books import CachingBookRepository
from libraryd.storage.database import Database
from libraryd.storage.schema import Schema
from libraryd.storage.unit_of_work import Transactions


class LibraryApplication:
    """Holds every resource. Only `start` makes one, and it leaves signals to its caller."""

    library: LibraryService
    scanner: OverdueScanner
    port: int

    def __init__(self, lifecycle: Lifecycle) -> None:
        self._lifecycle = lifecycle
        self.stopping = lifecycle.stopping

    @classmethod
    async def start(
        cls,
        config: AppConfig,
        *,
        clock: Clock = system_clock,
        listener: socket.socket | None = None,
    ) -> Self:
        """If it fails or is cancelled, it closes what it had opened and raises the first error."""
        if not structlog.is_configured():
            configure_logging(config.log_level, config.log_format)
        application = cls(Lifecycle("libraryd"))
        try:
            await application._open(config, clock, listener)
        except BaseException:
            await application._lifecycle.roll_back()
            raise
        return application

    async def _open(self, config: AppConfig, clock: Clock, listener: socket.socket | None) -> None:
        if not config.database_url:
            raise StartError("LIBRARYD_DATABASE_URL is not set")
        start, stopping = self._lifecycle.start, self.stopping
        closing = Allowance(config.close_timeout, shares=3)
        background = Allowance(config.scanner_stop_timeout)
        draining = Allowance(config.lame_duck + config.stop_timeout + CUT_OFF_TIME)

        telemetry = await start("telemetry", Telemetry("libraryd"), closing)

        database = Database(config.database_url, config.pool_size, telemetry)
        await start("database", database, closing)
        await Schema(config.database_url).start()
        transactions = Transactions(database, clock, telemetry)

        cache = RedisBookCache(config.redis_url, await found_library(transactions), telemetry)
        await start("cache", cache, closing)
        self.library = LibraryService(transactions, CachingBookRepository(transactions, cache))
        timezone = (await self.library.policy.get()).timezone

        jobs, job = [], partial(ScheduledJob, stopping=stopping)
        if config.smtp_url and config.mail_from:
            mailer = Mailer(config.smtp_url, config.mail_from)
            send = NoticeSender(transactions, mailer, telemetry, stopping).send_pending
            jobs.append(await start("mailer", job("mailer", send, POLL_INTERVAL), background))

        self.scanner = OverdueScanner(transactions, telemetry, stopping)
        scans = job("scanner", self.scanner.scan, config.scan_interval)
        jobs.append(await start("scanner", scans, background))

        shut_down = self._lifecycle.begin_stop if config.remote_shutdown else None
        api = LibraryApi(self.library, HealthProbe(database, cache, stopping), telemetry, shut_down)
        address = listener or (config.host, config.port)
        http = HttpServer(api, address, config.lame_duck, config.stop_timeout)
        self.port = (await start("http", http, draining)).port

        self._lifecycle.complete(
            at_stop=lambda: {"in_flight": http.in_flight}, port=self.port, timezone=timezone
        )
        for each in jobs:
            each.begin()

    async def close(self) -> None:
        """Closes each thing once, however often and from however many tasks it is called."""
        await self._lifecycle.stop()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
