"""The histogram of requests. Every request pays for it, and the SDK's costs many times as much."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from prometheus_client.core import HistogramMetricFamily
from prometheus_client.registry import Collector

BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10)


@dataclass(slots=True)
class _Series:
    counts: list[int] = field(default_factory=lambda: [0] * (len(BUCKETS) + 1))
    seconds: float = 0


class RequestDurations(Collector):
    def __init__(self) -> None:
        self._series: dict[tuple[str, str, int], _Series] = defaultdict(_Series)

    def record(self, method: str, route: str, status: int, seconds: float) -> None:
        series = self._series[method, route, status]
        series.counts[bisect_left(BUCKETS, seconds)] += 1
        series.seconds += seconds

    def collect(self) -> Iterator[HistogramMetricFamily]:
        family = HistogramMetricFamily(
            "http_server_request_duration_seconds",
            "Duration of HTTP server requests",
            labels=["http_request_method", "http_route", "http_response_status_code"],
        )
        bounds = [*map(str, BUCKETS), "+Inf"]
        for (method, route, status), series in self._series.copy().items():
            buckets = list(zip(bounds, accumulate(series.counts), strict=True))
            family.add_metric([method, route, str(status)], buckets, series.seconds)
        yield family
