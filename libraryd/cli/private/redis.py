"""The private Redis."""

import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from urllib.parse import quote

from libraryd.cli.private.server import ANSWER_SECONDS, FOLDER, Server


@contextmanager
def private_redis(data_dir: Path) -> Iterator[str | None]:
    """Run or join the Redis in `data_dir` for the length of the block, and yield its URL.

    Yields None if Redis is not installed: a library works without its cache.
    """
    program = shutil.which("redis-server")
    if program is None:
        yield None
        return
    with _Redis(data_dir, Path(program).absolute()).shared(restart=True) as socket:
        yield _url(socket)


class _Redis(Server):
    name = "Redis"
    account_name = "redis"
    socket_name = "redis.sock"
    pid_file_name = "redis.pid"
    stop_signal = signal.SIGTERM
    stop_seconds = 1

    def __init__(self, data_dir: Path, program: Path) -> None:
        super().__init__(data_dir.resolve() / "redis")
        self._program = program

    def launch(self, lock: IO[bytes]) -> subprocess.Popen[bytes]:
        self.pid_file.unlink(missing_ok=True)  # a stale pid must never be signalled
        settings = {
            "dir": FOLDER,
            "port": "0",
            "unixsocket": self.socket_name,  # relative, so the folder's length does not matter
            "unixsocketperm": "700",
            "pidfile": self.pid_file_name,
            "save": "",
            "appendonly": "no",
            "maxmemory": "128mb",
            "maxmemory-policy": "allkeys-lru",
            "loglevel": "warning",
        }
        arguments = [word for name, value in settings.items() for word in (f"--{name}", value)]
        return self.spawn(lock, self._program, self.data, arguments)

    def is_ready(self, socket: Path) -> bool:
        import redis  # slow to load, and most commands start no Redis

        try:
            with redis.Redis.from_url(_url(socket), socket_timeout=ANSWER_SECONDS) as client:
                return bool(client.ping())
        except redis.TimeoutError:
            raise TimeoutError from None
        except redis.ConnectionError:
            return False


def _url(socket: Path) -> str:
    return f"unix://{quote(bytes(socket))}"
