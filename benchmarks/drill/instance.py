"""One `libraryd serve` after another, at one address."""

import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, Self

from benchmarks.drill.wire import LOOPBACK
from libraryd.runtime.port import BACKLOG
from tests.support.process import LIBRARYD, ServerProcess

Server = Literal["libraryd", "inherited listener", "stock uvicorn"]


@contextmanager
def reserved_port() -> Iterator[socket.socket]:
    """Bound but not listening, so no other program is given the port while our server is down."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((LOOPBACK, 0))
        yield holder


class Instance:
    def __init__(self, holder: socket.socket, server: Server = "libraryd", **settings) -> None:
        self.port = holder.getsockname()[1]
        self._launch = {"port": self.port, **settings, **_launch_options(server, holder)}

    def start(self, **changes) -> None:
        self.process = ServerProcess(**self._launch | changes)
        self.process.ready()

    def restart(self, by: signal.Signals) -> None:
        self.stop(by)
        self.start()

    def stop(self, by: signal.Signals) -> None:
        with self.process:
            self.process.signal(by)
            status = self.process.exit_status()
        assert status == (-by if by == signal.SIGKILL else 0), f"{by.name}: exit status {status}"

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.process.__exit__()


def _launch_options(server: Server, holder: socket.socket) -> dict:
    if server == "stock uvicorn":
        return {"command": [sys.executable, "-m", "benchmarks.drill.stock_uvicorn", "serve"]}
    if server == "inherited listener":
        holder.listen(BACKLOG)
        as_systemd = f'LISTEN_FDS=1 LISTEN_PID=$$ exec "$0" serve 3<&{holder.fileno()}'
        return {"command": ["bash", "-c", as_systemd, LIBRARYD], "pass_fds": [holder.fileno()]}
    return {}
