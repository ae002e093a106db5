"""What the demo sees from outside: libraryd's log, its answers, and its database."""

from __future__ import annotations

import json
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import PurePath
from typing import Any, TypeVar

PATIENCE = 60  # seconds, for anything that the demo waits for

_UNSHOWN = {"timestamp", "level", "event", "stack", "trace_id", "span_id", "request_id"}

T = TypeVar("T")
Line = dict[str, Any]


class CannotRunError(Exception):
    """The experiment could not be made, so it says nothing about libraryd."""


class NoExitError(Exception):
    """libraryd should have ended, and has not."""


def wait_for(what: str, condition: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise CannotRunError(f"gave up waiting for {what} after {PATIENCE} s")
        time.sleep(0.01)
    return value


class Timeline:
    """Prints each event as it is seen, from any thread. It is silent until `begin`."""

    def __init__(self) -> None:
        self._began: float | None = None

    def begin(self) -> None:
        self._began = time.monotonic()

    def end(self) -> None:
        self._began = None

    def note(self, who: str, what: str) -> float:
        if self._began is None:
            return 0
        at = time.monotonic() - self._began
        sys.stdout.write(f"{at:6.2f} s  {who:9}{what}\n")
        sys.stdout.flush()
        return at


class Log:
    """Follows one run's log, as JSON or as text, and passes it on to the timeline."""

    def __init__(self, output: Iterable[str], timeline: Timeline) -> None:
        self.text = ""
        self._lines: list[Line] = []
        self.reader = threading.Thread(target=self._read, args=(output, timeline), daemon=True)
        self.reader.start()

    def all(self, event: str) -> list[Line]:
        return [line for line in self._lines if line["event"] == event]

    def first(self, event: str) -> Line:
        """Empty if there is none."""
        return next(iter(self.all(event)), {})

    def components(self, event: str) -> list[str]:
        return [line["component"] for line in self.all(event)]

    def _read(self, output: Iterable[str], timeline: Timeline) -> None:
        for text in output:
            self.text += text
            if line := _parsed(text.strip()):
                self._lines.append(line)
                if line["event"] != "scanned":
                    timeline.note("log", _in_words(line))


def _parsed(text: str) -> Line:
    if text.startswith("{") and text.endswith("}"):
        return dict(json.loads(text))
    if match := re.fullmatch(r"\S+ \[\w+ *\] ([^=]+?)((?: +\w+=.*)?)", text):
        return {"event": match[1], **dict(re.findall(r"(\w+)=('[^']*'|\S+)", match[2]))}
    return {}


def _in_words(line: Line) -> str:
    fields = {name: value for name, value in line.items() if name not in _UNSHOWN}
    words = [fields.pop("component")] if line["event"] in ("started", "stopped") else []
    seconds_last = sorted(fields, key=lambda name: name == "seconds")
    words += [line["event"], *(f"{name}={fields[name]}" for name in seconds_last)]
    frames = "".join(f"\n{'':21}{frame}" for frame in frames_of_tasks(line.get("stack", "")))
    return " ".join(words) + frames


def frames_of_tasks(dump: str) -> list[str]:
    """Of a stack dump, the tasks that are in a use case, and of each libraryd's own frames."""
    shown = []
    for name, stack in re.findall(r"^(task .+):\n((?: .*\n)+)", dump, re.MULTILINE):
        frames = re.findall(r'File ".*/libraryd/((?!\.venv|lib/).+)", line (\d+), in (.+)', stack)
        if any(PurePath(path).parts[0] == "services" for path, _, _ in frames):
            shown += [name, *(f"  {path}:{number} {function}" for path, number, function in frames)]
    return shown


@dataclass(frozen=True)
class Answer:
    status: int | None  # None if no whole answer came
    body: dict[str, Any]

    def __str__(self) -> str:
        return f"{self.status or 'no answer'} {self.body.get('code', '')}".strip()


def request(
    port: int, method: str, path: str, headers: dict[str, str], body: object = None
) -> Answer:
    connection = HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
    try:
        connection.request(method, path, json.dumps(body) if body else None, headers)
        response = connection.getresponse()
        return Answer(response.status, json.loads(response.read()))
    except (OSError, HTTPException, ValueError):
        return Answer(None, {})
    finally:
        connection.close()


class Psql:
    """One session with PostgreSQL, apart from libraryd's."""

    def __init__(self, command: Sequence[str]) -> None:
        self._process = subprocess.Popen(
            [*command, "--no-psqlrc", "--quiet", "--tuples-only", "--set=ON_ERROR_STOP=1"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def execute(self, statements: str) -> None:
        self.number(f"{statements}; SELECT 1")

    def number(self, query: str) -> int:
        assert self._process.stdin and self._process.stdout
        print(f"{query};", file=self._process.stdin, flush=True)
        for line in self._process.stdout:
            if line.strip():
                return int(line)
        raise CannotRunError(f"psql failed at: {query}")

    def close(self) -> None:
        self._process.communicate()
