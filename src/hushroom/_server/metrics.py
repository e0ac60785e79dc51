"""Figures for Prometheus. No label holds a user's name or anything that a user wrote."""

from collections.abc import Mapping

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest

from hushroom._ledger.signing import Json

_SECONDS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300)


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        self._requests = Counter(
            "hushroom_requests", "Requests answered.", ["route", "status"], registry=self._registry
        )
        self._seconds = Histogram(
            "hushroom_request_seconds",
            "Time to answer.",
            ["route"],
            buckets=_SECONDS,
            registry=self._registry,
        )

    def count(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def page(self, jobs: Mapping[str, int], budgets: Json) -> bytes:
        """`budgets` has only the datasets that the reader is granted."""
        now = CollectorRegistry()
        gauge = Gauge("hushroom_jobs", "Work that has not ended.", ["state"], registry=now)
        for state, count in jobs.items():
            gauge.labels(state).set(count)
        for figure in ("epsilon", "spent", "remaining"):
            name, about = f"hushroom_budget_{figure}", f"This period's budget: {figure}."
            gauge = Gauge(name, about, ["dataset"], registry=now)
            for dataset, budget in budgets.items():
                gauge.labels(dataset).set(budget[figure])
        return generate_latest(self._registry) + generate_latest(now)
