"""One line an event on standard error, as text or JSON, from this program and its libraries."""

import logging
import os
import time
import traceback
from contextvars import ContextVar
from functools import lru_cache
from typing import Literal

import orjson
import structlog
from structlog.typing import EventDict, Processor

from .log_writer import standard_error

# The ids of the request or job in hand, which every line that it logs carries.
log_context: ContextVar[dict[str, str] | None] = ContextVar("log_context", default=None)

log = structlog.get_logger()


class SafeError(Exception):
    """An error whose message is known to hold no secret and nobody's details."""


def describe(error: BaseException) -> str:
    """Any other message may quote a user's data, so only the error's type is given."""
    return str(error) if isinstance(error, SafeError) else type(error).__qualname__


def configure_logging(
    level: str = "info", log_format: Literal["text", "json"] | None = None
) -> None:
    on_terminal = os.isatty(2)
    render: Processor = _as_json
    if log_format == "text" or (log_format is None and on_terminal):
        text = structlog.dev.ConsoleRenderer(colors=on_terminal, sort_keys=False, pad_event_to=18)
        render = lambda *line: f"{text(*line)}\n".encode(errors="backslashreplace")  # noqa: E731
    structlog.configure(
        processors=[_complete, render],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=_StandardError,
    )
    standard_error.on_recovery = lambda lost: log.warning("log lines dropped", count=lost)
    # Never below info: libraries' debug lines quote what passes through them.
    logging.basicConfig(handlers=[_Forwarder()], level=logging.INFO)
    logging.captureWarnings(True)


def _complete(_: object, level: str, event: EventDict) -> EventDict:
    event["level"] = level
    second, millisecond = divmod(time.time_ns() // 1_000_000, 1000)
    event["timestamp"] = f"{_to_the_second(second)}.{millisecond:03}+00:00"
    if context := log_context.get():
        event.update(context)
    if "error" in event and isinstance(error := event["error"], BaseException):
        event["error"] = describe(error)
        event["stack"] = "".join(traceback.format_tb(error.__traceback__))
    return event


@lru_cache(maxsize=1)
def _to_the_second(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))


def _as_json(_: object, __: str, event: EventDict) -> bytes:
    return orjson.dumps(event, default=str, option=orjson.OPT_APPEND_NEWLINE)


class _StandardError:
    debug = info = warning = error = critical = standard_error.write


class _Forwarder(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        details = {"error": record.exc_info[1]} if record.exc_info else {}
        level = min(max(record.levelno // 10 * 10, logging.DEBUG), logging.ERROR)
        # After its first line, asyncio quotes the task and its error's message.
        headline = record.getMessage().partition("\n")[0]
        log.log(level, headline, logger=record.name, **details)
