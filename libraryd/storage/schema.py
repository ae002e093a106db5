"""Runs the Alembic migrations, safely when several instances start at once."""

import threading
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, NullPool, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import create_async_engine

from libraryd.runtime.lifecycle import StartError
from libraryd.storage.database import cause_of, connect

MIGRATION_LOCK = 0x6C6962_72617279  # "library"

# Alembic keeps the running migration in module globals, whatever database it is for.
_alembic_in_use = threading.Lock()


def migrations_folder() -> Path:
    """Inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent.parent
    shipped = package / "migrations"
    return shipped if shipped.is_dir() else package.parent / "migrations"


class Schema:
    """A step of the start. It migrates on a connection of its own."""

    revision: str

    def __init__(self, url: str) -> None:
        self._url = url

    async def start(self) -> None:
        engine = create_async_engine(
            "postgresql+psycopg://", async_creator=lambda: connect(self._url), poolclass=NullPool
        )
        try:
            async with engine.connect() as connection:
                await connection.run_sync(_migrate)
                self.revision = await connection.scalar(text("TABLE alembic_version"))
        except (DBAPIError, TimeoutError) as error:
            raise StartError(f"cannot use PostgreSQL: {cause_of(error)}") from None

    async def close(self) -> None:
        pass


def _migrate(connection: Connection) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(migrations_folder()).replace("%", "%%"))
    with connection.begin():
        if connection.scalar(text("SHOW server_encoding")) != "UTF8":
            raise StartError("the database must be created with the encoding UTF8")
        connection.execute(text("SET LOCAL statement_timeout = 0; SET LOCAL enable_seqscan = on"))
        # Held until this transaction commits, so the next instance finds the work done.
        connection.execute(text(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})"))
        # A migration that waits for a table makes every request queue behind it.
        connection.execute(text("SET LOCAL lock_timeout = '5s'"))
        while not _alembic_in_use.acquire(blocking=False):
            connection.execute(text("SELECT pg_sleep(0.01)"))  # a wait that lets the loop run
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            message = (
                f"the database was written by a newer libraryd, or by another program: {error}"
            )
            raise StartError(message) from None
        finally:
            _alembic_in_use.release()
