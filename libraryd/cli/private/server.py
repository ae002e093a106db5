"""One server for any number of commands: the first starts it and the last stops it.

They agree through two file locks, which unlike a pid are never stale. Every command shares
`users.lock`. `server.lock` is taken by the one that starts the server, and inherited by the
server's processes, so it is held for as long as one of them lives.
"""

import os
import pwd
import re
import signal
import subprocess
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from fcntl import LOCK_EX, LOCK_NB, LOCK_SH, LOCK_UN, flock
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import structlog

from libraryd.runtime.lifecycle import StartError

FOLDER = "<folder>"  # in a program's arguments, stands for the path of its folder
ANSWER_SECONDS = 10

_JOIN_SECONDS = 10  # longer than any stop
_START_SECONDS = 300  # recovery after a crash may have gigabytes to replay
_EXIT_SECONDS = 1
_WATCH_SECONDS, _LONGEST_WATCH_SECONDS = 0.25, 8
_MAX_LOG_BYTES = 1024 * 1024
_MAX_SOCKET_PATH_BYTES = 103

log = structlog.get_logger()


class PrivateServerError(StartError):
    """A private server cannot be used. The message is one line, meant for the operator."""


class Server(ABC):
    name: str
    account_name: str  # runs the server when the caller is root, which PostgreSQL refuses to be
    socket_name: str
    pid_file_name: str
    stop_signal: signal.Signals
    stop_seconds: float  # after which it is killed

    def __init__(self, home: Path) -> None:
        self.home = home
        self.data = home / "data"  # the server's own files, its socket and pid file among them
        self.pid_file = self.data / self.pid_file_name
        self._log_file = home / "server.log"
        self._log_start = 0
        self._child: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def launch(self, lock: IO[bytes]) -> subprocess.Popen[bytes]:
        """Called only while no process of the server lives."""

    @abstractmethod
    def is_ready(self, socket: Path) -> bool:
        """Raises TimeoutError if the server listens but does not answer."""

    @contextmanager
    def shared(self, *, restart: bool) -> Iterator[Path]:
        """Run or join the server for the length of the block, and yield the path of its socket."""
        with ExitStack() as stack:
            try:
                self._make_home()
                stack.enter_context(self._counted_as_user())
                socket = stack.enter_context(_connectable(self.data / self.socket_name))
                self._start_or_adopt(socket)
            except OSError as error:
                raise PrivateServerError(f"cannot run the private {self.name}: {error}") from error
            if restart:
                leaving = threading.Event()
                watcher = threading.Thread(
                    target=self._keep_up, args=(socket, leaving), name=self.name, daemon=True
                )
                watcher.start()
                stack.callback(watcher.join)
                stack.callback(leaving.set)
            yield socket

    def spawn(
        self,
        lock: IO[bytes],
        program: Path,
        folder: Path,
        arguments: Sequence[str],
        stdin: int = subprocess.DEVNULL,
    ) -> subprocess.Popen[bytes]:
        """Start one of the server's programs, detached from the caller."""
        folder.mkdir(mode=0o700, exist_ok=True)
        folder.chmod(0o700)  # all that keeps other users from the socket
        account = _hand_over(folder, self.account_name) if os.geteuid() == 0 else None
        with opened_folder(folder) as descriptor, self._log_file.open("ab") as output:
            self._log_start = output.tell()
            # A path through an inherited descriptor skips closed folders above, such as /root.
            way_in = f"/proc/self/fd/{descriptor}" if account else folder
            return subprocess.Popen(
                [program, *(way_in if word == FOLDER else word for word in arguments)],
                stdin=stdin,
                stdout=output,
                stderr=output,
                pass_fds=(lock.fileno(), descriptor),
                cwd="/",
                env={"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"},
                start_new_session=True,  # out of reach of the terminal's Ctrl+C
                umask=0o077,
                user=account.pw_uid if account else None,
                group=account.pw_gid if account else None,
                extra_groups=[] if account else None,
            )

    def last_words(self) -> str:
        """One line on why the program that we spawned last has failed."""
        output = self._log_file.read_bytes()[self._log_start :].decode(errors="replace").strip()
        complaint = re.search(r"\b(?:FATAL|PANIC|error): +(.+)", output)
        reason = complaint[1] if complaint else output.rpartition("\n")[2]
        return f"{reason or 'it gave no reason'} (see {self._log_file})"

    def _make_home(self) -> None:
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if (owner := self.home.stat().st_uid) != os.geteuid():
            # Even root is refused: it would leave files that the owner can no longer open.
            raise PrivateServerError(
                f"{self.home} belongs to the user with id {owner}: run libraryd as that user"
            )
        self._log_file.touch(mode=0o600)
        if self._log_file.stat().st_size > _MAX_LOG_BYTES:
            # In place, because a running server goes on appending to the file it has open.
            newest = self._log_file.read_bytes()[-_MAX_LOG_BYTES // 2 :]
            self._log_file.write_bytes(newest.partition(b"\n")[2])

    @contextmanager
    def _counted_as_user(self) -> Iterator[None]:
        with (self.home / "users.lock").open("ab") as users:
            if not wait_until(lambda: _try_lock(users, LOCK_SH), _JOIN_SECONDS):
                raise PrivateServerError(
                    f"another command is stuck stopping the private {self.name}"
                )
            try:
                yield
            finally:
                # Release, then try: of two users that leave at once, one is sure to get the lock.
                # Holding it makes a newcomer wait, and then start the server afresh.
                flock(users, LOCK_UN)
                if _try_lock(users, LOCK_EX):
                    self._stop()

    @contextmanager
    def _lock_if_gone(self) -> Iterator[IO[bytes] | None]:
        with (self.home / "server.lock").open("ab") as lock:
            yield lock if _try_lock(lock, LOCK_EX) else None

    def _is_gone(self) -> bool:
        with self._lock_if_gone() as lock:
            return lock is not None

    def _start_or_adopt(self, socket: Path) -> None:
        def answers() -> bool:
            if self.is_ready(socket):
                return True
            if self._child is None:
                with self._lock_if_gone() as lock:
                    self._child = self.launch(lock) if lock else None
            elif self._child.poll() is not None:
                raise PrivateServerError(
                    f"the private {self.name} did not start: {self.last_words()}"
                )
            return False

        with suppress(TimeoutError):
            if wait_until(answers, _START_SECONDS):
                return
        raise PrivateServerError(f"the private {self.name} does not answer (see {self._log_file})")

    def _keep_up(self, socket: Path, leaving: threading.Event) -> None:
        """Start the server again whenever it dies: ever less often, if it keeps dying."""
        pause = _WATCH_SECONDS
        while not leaving.wait(pause):
            try:
                with self._lock_if_gone() as lock:
                    # It may live without its lock, if somebody has deleted that file.
                    if not lock or self.is_ready(socket):
                        pause = _WATCH_SECONDS
                        continue
                    if not self.data.exists():  # an empty library must not take its place
                        raise PrivateServerError(f"{self.data} is gone")
                    status = self._child.poll() if self._child else None
                    self._child = self.launch(lock)
                log.warning("server restarted", server=self.name, status=status, log=self._log_file)
            except (OSError, PrivateServerError) as error:
                log.error("server not restarted", server=self.name, error=str(error))
            pause = min(2 * pause, _LONGEST_WATCH_SECONDS)

    def _stop(self) -> None:
        # A server that has only just been started may not have written its pid yet.
        wait_until(lambda: self._is_gone() or self._pid() is not None, _EXIT_SECONDS)
        if not self._is_gone() and (pid := self._pid()):
            _send(pid, self.stop_signal)
            _send(pid, signal.SIGCONT)  # a suspended server can still stop cleanly
            if not wait_until(self._is_gone, self.stop_seconds):
                kill_with_children(pid)
                wait_until(self._is_gone, _EXIT_SECONDS)
        if self._child:
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(_EXIT_SECONDS)

    def _pid(self) -> int | None:
        try:
            pid = int(self.pid_file.read_bytes().partition(b"\n")[0])
        except (FileNotFoundError, ValueError):
            return None
        return pid if pid > 1 else None  # to kill(), zero and below mean whole groups


def wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    """Poll until the condition holds; False if the time ran out first."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.005)
    return True


def kill_with_children(pid: int) -> None:
    # Each child of PostgreSQL leads a process group of its own, so killpg would miss them.
    _send(pid, signal.SIGSTOP)  # no new children from here on
    with suppress(OSError):
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            _send(int(child), signal.SIGKILL)
    _send(pid, signal.SIGKILL)


def _send(pid: int, signal_number: signal.Signals) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, signal_number)


def _try_lock(file: IO[bytes], kind: int) -> bool:
    try:
        flock(file, kind | LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _hand_over(folder: Path, account_name: str) -> pwd.struct_passwd:
    """Give a folder that root made, or copied back from a backup, to the server's account."""
    try:
        account = pwd.getpwnam(account_name)
    except KeyError:
        account = pwd.getpwnam("nobody")
    if folder.stat().st_uid != account.pw_uid:
        # The folder itself comes last, so that an interrupted hand-over is repeated.
        for path in [*folder.rglob("*"), folder]:
            os.chown(path, account.pw_uid, account.pw_gid, follow_symlinks=path == folder)
    return account


@contextmanager
def opened_folder(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def _connectable(socket: Path) -> Iterator[Path]:
    """Yield a path to the socket that clients accept: its own, or one through a short link."""
    # To libpq, a comma separates two hosts.
    if len(os.fsencode(socket)) <= _MAX_SOCKET_PATH_BYTES and "," not in str(socket):
        yield socket
        return
    # Not $TMPDIR, which may be too long itself.
    with TemporaryDirectory(prefix="libraryd-", dir="/tmp") as folder:
        link = Path(folder, "link")
        link.symlink_to(socket.parent)
        yield link / socket.name
