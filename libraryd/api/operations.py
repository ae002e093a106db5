"""Routes for those who run the service: the front door, probes, metrics and /admin."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from libraryd.api.access import HOW_TO_GET_A_KEY, Admin, Anyone
from libraryd.api.routing import library_router
from libraryd.runtime.telemetry import Telemetry
from libraryd.services.health import HealthProbe, Readiness

PROBES = ("/livez", "/readyz", "/metrics")


def operations_router(
    health: HealthProbe, telemetry: Telemetry, shut_down: Callable[[], object] | None
) -> APIRouter:
    router = library_router("Operations")

    @router.get("/")
    async def welcome(call: Anyone) -> dict[str, str]:
        return {
            "name": "libraryd",
            "version": version("libraryd"),
            "docs": "/docs",
            "desk": "/desk",
            "catalogue": "/catalogue",
            "keys": HOW_TO_GET_A_KEY,
        }

    @router.get("/livez")
    async def live(call: Anyone) -> dict[str, str]:
        """Checks nothing else: restarting this process would not mend a database."""
        return {"status": "live"}

    @router.get("/readyz")
    async def ready(call: Anyone) -> Readiness:
        """503 while stopping or without PostgreSQL. Without Redis it is 200, and says so."""
        return await health.readiness()

    @router.get("/metrics", response_class=PlainTextResponse)
    async def metrics(call: Anyone) -> Response:
        return Response(telemetry.prometheus_text(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    @router.get("/admin/slow")
    async def slow(
        call: Admin, seconds: Annotated[float, Query(ge=0, le=60)] = 3
    ) -> dict[str, str]:
        """Waits inside a database query: a request to watch a stop with."""
        await health.wait_in_database(seconds)
        return {"status": "done"}

    if shut_down:

        @router.post("/admin/shutdown", status_code=202)
        async def shutdown(call: Admin) -> dict[str, str]:
            """The same stop as SIGTERM. This request is in flight, so the stop waits for it."""
            shut_down()
            return {"status": "stopping"}

    return router
