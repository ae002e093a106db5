"""Writes lines to standard error from a thread, so that a reader who stalls holds nothing up.

There is one standard error in a process, and so one queue. The thread lives only while there are
lines to write.
"""

import asyncio
import atexit
import os
import select
import threading
import time
from collections import deque
from collections.abc import Callable

MAX_QUEUED = 4 * 2**20  # bytes; lines beyond it are dropped and counted
BATCH = 64 * 1024
GATHER = 0.02  # waking the thread for each line would cost more than making the line
PATIENCE = 0.5  # a flush gives up on a reader who has taken nothing for this long
_STANDARD_ERROR = 2
_POLL = 0.002


class LogWriter:
    def __init__(self, descriptor: int) -> None:
        self.dropped = 0
        self.on_recovery: Callable[[int], object] = lambda lost: None
        self._descriptor = descriptor
        self._lines: deque[bytes] = deque()
        self._size = 0
        self._unreported = 0
        self._lock = threading.RLock()  # a finalizer can log in the middle of `write`
        self._thread: threading.Thread | None = None
        self._hurry = threading.Event()
        self._progress_at = 0.0

    def write(self, line: bytes) -> None:
        with self._lock:
            if self._size >= MAX_QUEUED:
                self.dropped += 1
                self._unreported += 1
                return
            self._lines.append(line)
            self._size += len(line)
            if not self._thread:
                self._progress_at = time.monotonic()
                self._hurry.clear()
                self._thread = threading.Thread(target=self._run, name="log", daemon=True)
                self._thread.start()

    def is_flushing(self, by: float) -> bool:
        """Hurries the thread, and tells whether it is worth waiting for."""
        self._hurry.set()
        return bool(self._thread) and time.monotonic() < min(by, self._progress_at + PATIENCE)

    def _run(self) -> None:
        while True:
            if self._size < BATCH:
                self._hurry.wait(GATHER)
            batch = bytearray()
            with self._lock:
                if not self._lines:
                    self._thread = None
                    return
                while self._lines and len(batch) < BATCH:
                    batch += self._lines.popleft()
                self._size -= len(batch)
                lost, self._unreported = self._unreported, 0
            if lost:
                self.on_recovery(lost)
            self._write_out(batch)
            self._progress_at = time.monotonic()

    def _write_out(self, batch: bytearray) -> None:
        # Not through `sys.stderr`: the interpreter cannot exit while a thread holds its lock.
        while batch:
            try:
                del batch[: os.write(self._descriptor, batch)]
            except BlockingIOError:
                select.select([], [self._descriptor], [])
            except OSError:  # the same Ctrl+C that begins a drain ends the `tee` that reads this
                with self._lock:
                    self.dropped += batch.count(b"\n")
                return


standard_error = LogWriter(_STANDARD_ERROR)


@atexit.register
def flush(seconds: float = PATIENCE) -> None:
    by = time.monotonic() + seconds
    while standard_error.is_flushing(by):
        time.sleep(_POLL)


async def flushed(by: float) -> None:
    while standard_error.is_flushing(by):
        await asyncio.sleep(_POLL)
