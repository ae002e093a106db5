"""`libraryd serve`: the application, with its settings and its private servers around it."""

import os
from contextlib import ExitStack
from typing import NoReturn

from libraryd.application import NAME, LibraryApplication
from libraryd.cli.servers import with_servers
from libraryd.config import AppConfig
from libraryd.runtime import log_writer
from libraryd.runtime.lifecycle import Figures, Lifecycle
from libraryd.runtime.logs import configure_logging
from libraryd.runtime.port import inherited_listener
from libraryd.runtime.service import run
from libraryd.runtime.signals import StopSignals


def serve_and_exit(signals: StopSignals) -> NoReturn:
    async def start(lifecycle: Lifecycle) -> Figures:
        config = AppConfig.from_environment()
        configure_logging(config.log_level, config.log_format)
        listener = inherited_listener()
        config = private_servers.enter_context(with_servers(config, cache=True))
        return await LibraryApplication(lifecycle, config).open_server(listener)

    configure_logging("info", "text" if os.getenv("LIBRARYD_LOG_FORMAT") == "text" else None)
    with ExitStack() as private_servers:
        status = run(NAME, start, signals)
    log_writer.flush()
    # Skips the interpreter's own shutdown, which waits for threads and drops our signal handlers.
    os._exit(status)
