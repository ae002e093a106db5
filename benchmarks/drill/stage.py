"""The drill's own PostgreSQL and Redis, and a freshly stocked library for each row."""

import asyncio
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

from benchmarks.drill.audit import FINE
from benchmarks.drill.clients import CARDS, barcode_of
from libraryd import AppConfig, LibraryApplication
from libraryd.cli.private import private_postgres, private_redis
from libraryd.cli.private.postgres import DATABASE
from libraryd.cli.private.server import kill_with_children
from libraryd.domain.fields import MAX_MONEY
from tests.support.databases import Databases
from tests.support.desk import Desk


class Stage:
    def __enter__(self) -> Self:
        with ExitStack() as opened:
            self._folder = Path(opened.enter_context(tempfile.TemporaryDirectory()))
            template_url = opened.enter_context(private_postgres(self._folder, restart=False))
            self._redis_url = opened.enter_context(private_redis(self._folder))
            assert self._redis_url, "redis-server is not installed"
            self._databases = Databases(template_url)
            self.key = asyncio.run(_stock_library(template_url))
            self._opened = opened.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    @contextmanager
    def library(self) -> Iterator[dict[str, str]]:
        """Yields the settings of an instance that serves it."""
        with self._databases.new(f"TEMPLATE {DATABASE}") as url:
            yield {
                "database_url": url,
                "redis_url": self._redis_url,
                # Where bytecode is turned off, compiling would take most of every restart.
                "PYTHONDONTWRITEBYTECODE": "",
                "PYTHONPYCACHEPREFIX": str(self._folder / "bytecode"),
            }

    @contextmanager
    def postgres_crashed(self) -> Iterator[None]:
        """Kills every process of PostgreSQL, and starts it again after the block."""
        pid_file = self._folder / "postgres/data/postmaster.pid"
        kill_with_children(int(pid_file.read_text().split()[0]))
        try:
            yield
        finally:
            self._opened.enter_context(private_postgres(self._folder, restart=False))


async def _stock_library(database_url: str) -> str:
    """Gives each client a member and a copy, and returns the key."""
    config = AppConfig(port=0, database_url=database_url, log_level="error")
    async with await LibraryApplication.start(config) as app:
        key = await app.library.keys.create("drill", "admin")
        async with Desk(app.port, key) as desk:
            await desk.set_policy(fine_per_day=FINE, max_balance=MAX_MONEY)
            for card in CARDS:
                await desk.add_member(card)
                await desk.add_book(barcode_of(card), title=f"A book for {card}")
        return key
