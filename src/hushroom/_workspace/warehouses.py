"""The engines outside this process that a workspace's datasets use."""

import threading
from collections.abc import Hashable
from pathlib import Path

from hushroom._catalog.catalog import Dataset
from hushroom._catalog.settings import DEFAULT_TIMEOUT
from hushroom._connections.addresses import expand
from hushroom._engines.remote.snapshot import Snapshot
from hushroom._engines.remote.warehouse import Warehouse


class Warehouses:
    def __init__(self, scratch: Path) -> None:
        self._scratch, self._lock = scratch, threading.Lock()
        self._known: dict[Hashable, Warehouse] = {}

    def snapshot(self, dataset: Dataset) -> Snapshot | None:
        """None for DuckDB. No connection is made until the snapshot is used."""
        settings = dataset.settings
        if settings.engine == "duckdb":
            return None
        url, options = expand(settings.url or ""), tuple(settings.options.items())
        key = (dataset.name, settings.engine, url, settings.timeout, options)
        with self._lock:
            if key not in self._known:
                self._known[key] = self._new(dataset)
            return Snapshot(self._known[key])

    def close(self) -> None:
        with self._lock:
            while self._known:
                self._known.popitem()[1].close()

    def _new(self, dataset: Dataset) -> Warehouse:
        """A query of files should not wait for these imports."""
        settings = dataset.settings
        url, timeout = settings.url or "", settings.timeout or DEFAULT_TIMEOUT
        if settings.engine == "postgres":
            from hushroom._engines.postgres.warehouse import PostgresWarehouse

            return PostgresWarehouse(url, f"the dataset {dataset.name}", timeout)
        from hushroom._engines.spark.warehouse import SparkWarehouse

        return SparkWarehouse(url, settings.options, timeout, self._scratch)
