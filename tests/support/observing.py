"""What an instance in this process logs, measures, asks of PostgreSQL and leaves behind."""

import asyncio
import json
import threading
from contextlib import asynccontextmanager

import psutil
from prometheus_client.parser import text_string_to_metric_families

from libraryd.runtime import log_writer
from tests.support.databases import sql
from tests.support.waiting import eventually

STOP_ORDER = ["http", "scanner", "cache", "database", "telemetry"]


class Logs:
    def __init__(self, capfd):
        self._capfd = capfd
        self._text = ""

    @property
    def text(self):
        # Reading empties the capture, so nothing may be written meanwhile.
        log_writer.flush(5)
        self._text += self._capfd.readouterr().err
        return self._text

    def events(self, event=None, **fields):
        wanted = fields | ({"event": event} if event else {})
        lines = [json.loads(line) for line in self.text.splitlines() if line.startswith("{")]
        return [line for line in lines if wanted.items() <= line.items()]


def components(log, event):
    return [line["component"] for line in log.events(event)]


async def metric(client, name, **labels):
    """The sum of the series that have this name and these labels."""
    families = text_string_to_metric_families((await client.get("/metrics")).text)
    samples = [sample for family in families for sample in family.samples if sample.name == name]
    assert samples, f"there is no {name}"
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def backends(url, wait_event=None):
    """How many connections libraryd has to this database, or how many wait on that event."""
    rows = sql(
        url,
        "SELECT wait_event FROM pg_stat_activity "
        "WHERE datname = current_database() AND application_name = 'libraryd'",
    )
    return sum(wait_event in (None, event) for (event,) in rows)


@asynccontextmanager
async def nothing_left():
    """Fails if the block leaves a port, a connection, a thread or a task."""
    tasks, threads, sockets = asyncio.all_tasks(), set(threading.enumerate()), _sockets()
    yield
    assert asyncio.all_tasks() <= tasks
    await eventually(lambda: _sockets() <= sockets and set(threading.enumerate()) <= threads, 5)


def _sockets():
    return {(each.fd, each.laddr, each.raddr) for each in psutil.Process().net_connections("all")}
