"""What every command but `serve` needs: the database, opened and migrated, and plain errors."""

import asyncio
import signal
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import click
import uvloop

from libraryd.cli.private import PrivateServerError
from libraryd.cli.servers import with_servers
from libraryd.config import AppConfig
from libraryd.domain.errors import LibraryError
from libraryd.domain.policy import system_clock
from libraryd.runtime.logs import SafeError, configure_logging
from libraryd.runtime.telemetry import Telemetry
from libraryd.storage.database import Database
from libraryd.storage.schema import Schema
from libraryd.storage.unit_of_work import Transactions

T = TypeVar("T")


@dataclass(frozen=True)
class Session:
    database_url: str
    private_data: Path | None  # the data folder, if the database is the private one
    telemetry: Telemetry
    database: Database
    transactions: Transactions


def run(command: Callable[[Session], Awaitable[T]], **schema: Any) -> T:
    # SIGTERM unwinds as Ctrl+C does, so that a private server is not left running.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        config = AppConfig.from_environment()
        configure_logging(config.log_level, config.log_format)
        private_data = None if config.database_url else config.data_dir
        with (
            with_servers(config) as config,
            asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner,
        ):
            return runner.run(_in_session(config, private_data, command, schema))
    except LibraryError as error:
        raise click.ClickException(error.sentence) from None
    except (SafeError, PrivateServerError) as error:
        raise click.ClickException(str(error)) from None


async def _in_session(
    config: AppConfig,
    private_data: Path | None,
    command: Callable[[Session], Awaitable[T]],
    schema: Any,
) -> T:
    assert config.database_url is not None
    telemetry = Telemetry("libraryd")
    database = Database(config.database_url, config.pool_size, telemetry)
    try:
        await database.start()
        await Schema(config.database_url, **schema).start()
        transactions = Transactions(database, system_clock, telemetry)
        return await command(
            Session(config.database_url, private_data, telemetry, database, transactions)
        )
    finally:
        await database.close()
