"""Backup and restore, through PostgreSQL's own programs."""

import os
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from psycopg.conninfo import conninfo_to_dict, make_conninfo

from libraryd.domain.errors import Refused
from libraryd.storage.tables import metadata

_NOT_EMPTY = "libraryd: not empty"
_TABLES = ", ".join([*metadata.tables, "alembic_version", "libraryd_migrations"])
# The old tables go, because the backup may hold an earlier schema. Migrations follow it.
_BEFORE = f"""
    BEGIN;
    LOCK TABLE {_TABLES};
    DO $$ BEGIN
        IF EXISTS (SELECT FROM books) OR EXISTS (SELECT FROM members) THEN
            RAISE '{_NOT_EMPTY}';
        END IF;
    END $$;
    CREATE TEMPORARY TABLE kept AS SELECT library_id FROM policy;
    DROP TABLE {_TABLES};
    DROP FUNCTION refuse_ledger_change;
"""
# The id names this database in Redis, so it does not travel with the data.
_AFTER = """
    RESET search_path;
    UPDATE policy SET library_id = coalesce((TABLE kept), gen_random_uuid());
    COMMIT;
    ANALYZE;
"""


class Backups:
    """`program` finds one of PostgreSQL's programs by name."""

    def __init__(self, url: str, program: Callable[[str], Path]) -> None:
        settings = conninfo_to_dict(url)
        self._environment = dict(os.environ)
        if password := settings.pop("password", None):
            self._environment["PGPASSWORD"] = str(password)  # any user can read a command line
        self._database = ["--no-password", "--dbname", make_conninfo("", **settings)]
        self._program = program

    def write(self, file: IO[bytes]) -> None:
        self._run("backup", "pg_dump", "--format=custom", *self._database, stdout=file)

    def restore(self, file: IO[bytes]) -> None:
        """All or nothing: COMMIT is only sent once the whole file has been read."""
        psql = [str(self._program("psql")), "--no-psqlrc", "--set=ON_ERROR_STOP=1", *self._database]
        with tempfile.TemporaryFile("w+") as complaints:
            with subprocess.Popen(
                [*psql, "--set=VERBOSITY=terse"],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=complaints,
                env=self._environment,
            ) as session:
                unreadable = self._feed(session.stdin, file)
            complaints.seek(0)
            complaint = " ".join(complaints.read().split())
        if _NOT_EMPTY in complaint:
            message = "This library already has books or members. Restore into an empty one."
            raise Refused("library_not_empty", message)
        if session.returncode:
            raise Refused("restore_failed", f"Nothing was restored: {complaint}")
        if unreadable:
            raise unreadable

    def _feed(self, session: Any, file: IO[bytes]) -> Refused | None:
        with suppress(BrokenPipeError):  # psql has stopped, and will say why
            session.write(_BEFORE.encode())
            try:
                options = ["--no-owner", "--no-privileges", "--file=-"]
                self._run("restore", "pg_restore", *options, stdin=file, stdout=session)
            except Refused as failure:
                return failure
            session.write(_AFTER.encode())
        return None

    def _run(self, task: str, name: str, *arguments: str, **streams: Any) -> None:
        done = subprocess.run(
            [self._program(name), *arguments],
            env=self._environment,
            stderr=subprocess.PIPE,
            text=True,
            **streams,
        )
        if done.returncode:
            raise Refused(f"{task}_failed", f"The {task} failed: {' '.join(done.stderr.split())}")
