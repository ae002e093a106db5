import asyncio
import os
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import BinaryIO

import click

from libraryd.cli.private import postgres_program
from libraryd.cli.session import Session, run
from libraryd.services.policy import found_library
from libraryd.services.scanner import OverdueScanner, ScanResult
from libraryd.storage.backups import Backups
from libraryd.storage.schema import Schema


def migrate_once(target: str | None, discard: bool) -> None:
    run(lambda _: asyncio.sleep(0), target=target, discard=discard)
    click.echo(f"The schema is {target or 'up to date'}.")


def scan_once() -> None:
    async def scan(session: Session) -> ScanResult:
        await found_library(session.transactions)
        return await OverdueScanner(session.transactions, session.telemetry, asyncio.Event()).scan()

    result = run(scan)
    click.echo(
        f"Overdue loans: {result.overdue}. New notices: {result.notices}. "
        f"Expired holds: {result.expired_holds}."
    )


def back_up(target: Path) -> None:
    async def write(session: Session) -> None:
        if str(target) == "-":
            _backups(session).write(sys.stdout.buffer)
            return
        # Only its owner can read it, and a backup that fails leaves the last good one alone.
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".backup-") as folder:
            partial_backup = Path(folder, "backup")
            partial_backup.touch(mode=0o600)
            with partial_backup.open("wb") as file:
                _backups(session).write(file)
                os.fsync(file.fileno())
            partial_backup.replace(target)

    try:
        run(write)
    except OSError as error:
        raise click.ClickException(f"Cannot write {target}: {error.strerror}") from None
    click.echo("The backup is complete.", err=True)


def restore_backup(file: BinaryIO) -> None:
    async def restore(session: Session) -> None:
        _backups(session).restore(file)
        await Schema(session.database_url).start()  # the backup may be from an earlier release
        await found_library(session.transactions)  # or from before its library had a policy

    run(restore)
    click.echo("The library is restored, with the keys that it had.")


def _backups(session: Session) -> Backups:
    return Backups(session.database_url, partial(postgres_program, data_dir=session.private_data))
