"""A library of a given size, with years of lending behind it.

Book n has copy n. The first tenth of the copies are out and overdue, to the first half of the
members; the next hundredth are waited for. The rest of both are free for the benchmark to use.
"""

import random
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.speed import data
from tests.support.databases import sql
from tests.support.process import LIBRARYD, ServerProcess, environment, libraryd

# Common and rare formats and locations. As in a real library, no DVD stands among the fiction.
_PLACES = """
    UPDATE books SET format = CASE WHEN id % 500 = 0 THEN 'map' ELSE 'dvd' END WHERE id % 20 = 0;
    UPDATE copies SET
        location = CASE WHEN id % 20 = 0 THEN 'Media' WHEN id % 500 = 1 THEN 'Local history'
                        WHEN id % 2 = 0 THEN 'Fiction' ELSE 'Floor ' || id % 3 END,
        call_number = to_char(id * 7919 % 100000 / 100.0, 'FM000.00 ') || chr(65 + id::int % 26);
    UPDATE members SET "group" = 'Year ' || id % 12;
"""
_PAST = """
    SET session_replication_role = replica;  -- the rows are right by construction
    INSERT INTO loans (member_id, copy_id, loaned_on, due_on, returned_on, fine_policy,
                       renewals, late_renewals, fine_posted, lost)
    SELECT 1 + n * 7919 % {members}, 1 + n % {books}, day, day + 14, day + 10 + 8 * late,
           '{{"per_day": 25, "grace_days": 0, "cap": 1000}}', 0, '[]', 100 * late, false
    FROM generate_series(0::bigint, {past_loans} - 1) n,
         LATERAL (SELECT current_date - 1860 + (n * 1800 / {past_loans})::int AS day,
                         (n % 21 = 0)::int AS late) dates;
    INSERT INTO loans (member_id, copy_id, loaned_on, due_on, fine_policy,
                       renewals, late_renewals, fine_posted, lost)
    SELECT 1 + n % ({members} / 2), n, current_date - 16 - n % 20, current_date - 2 - n % 20,
           '{{"per_day": 25, "grace_days": 0, "cap": 1000}}', 0, '[]', 0, false
    FROM generate_series(1, {books} / 10) n;
    UPDATE copies SET status = 'on_loan' WHERE id <= {books} / 10;
    INSERT INTO events (at, actor, action, member_id, book_id, copy_id, loan_id, overrode)
    SELECT loaned_on, 'desk', 'checked_out', member_id, copy_id, copy_id, id, '{{}}' FROM loans;
    INSERT INTO ledger (member_id, at, actor, kind, amount, loan_id)
    SELECT member_id, returned_on, 'desk', kind, sign * fine_posted, CASE sign WHEN 1 THEN id END
    FROM loans, (VALUES ('fine', 1), ('payment', -1)) entry (kind, sign)
    WHERE fine_posted > 0 ORDER BY id, kind;
    INSERT INTO holds (member_id, book_id, status, placed_on)
    SELECT n, {books} / 10 + n, 'waiting', current_date FROM generate_series(1, {books} / 100) n;
"""


@dataclass
class CommandCost:
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.1f} ({self.megabytes:.0f})"


@dataclass
class Library:
    books: int
    database_url: str
    redis_url: str
    folder: Path
    key: str = ""

    @property
    def members(self):
        return self.books // 5

    @property
    def settings(self):
        return {"database_url": self.database_url, "redis_url": self.redis_url}

    def fill(self):
        self.key = libraryd(
            "keys", "create", "bench", "--role=admin", **self.settings
        ).stdout.strip()
        for kind, write, count in [
            ("books", data.write_books, self.books),
            ("members", data.write_members, self.members),
        ]:
            write(file := self.folder / f"{kind}.csv", count, seed=1)
            self.run("import", kind, file)
        sizes = {"books": self.books, "members": self.members, "past_loans": 5 * self.books}
        sql(self.database_url, _PLACES)
        sql(self.database_url, _PAST.format(**sizes))
        self.settle()
        return self

    def settle(self):
        """Does now what PostgreSQL would otherwise do in the middle of a measurement."""
        sql(self.database_url, "VACUUM ANALYZE")
        sql(self.database_url, "CHECKPOINT")

    def free_copies(self):
        return range(self.books // 5, self.books + 1)

    def free_members(self):
        return range(self.members // 2 + 1, self.members + 1)

    def checkouts(self, count, seed):
        """Different copies, spread over the members so that nobody reaches their limit."""
        chance = random.Random(seed)
        members = chance.sample(self.free_members(), min(count, len(self.free_members())))
        return [
            (
                "POST",
                "/v1/loans",
                {"card": data.card(members[n % len(members)]), "barcode": data.barcode(copy)},
            )
            for n, copy in enumerate(chance.sample(self.free_copies(), count))
        ]

    @contextmanager
    def serving(self, **settings):
        with ServerProcess(**self.settings, scan_interval=3600, **settings) as server:
            server.ready().logged("scanned", timeout=600)  # the first counts every loan
            yield server

    def run(self, *arguments):
        """Runs a command, and gives its time and its peak memory."""
        began, peak = time.perf_counter(), 0
        command = [LIBRARYD, *map(str, arguments)]
        process = psutil.Popen(
            command,
            env=environment(self.settings | {"log_level": "error"}),
            stdout=subprocess.DEVNULL,
        )
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
        assert process.returncode == 0, arguments
        return CommandCost(time.perf_counter() - began, peak / 1e6)


def returns_of(checkouts):
    return [("POST", "/v1/returns", {"barcode": body["barcode"]}) for *_, body in checkouts]
