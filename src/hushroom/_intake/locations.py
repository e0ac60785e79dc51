"""Where a table in PostgreSQL or Spark is, in words that hold no secret."""

import re
from contextlib import suppress
from pathlib import Path

from hushroom._catalog.catalog import Dataset
from hushroom._connections import postgres
from hushroom._connections.addresses import expand, host_of, is_secret, without_secrets
from hushroom._engines.remote.warehouse import Place
from hushroom._errors import InputError

_USUAL_SCHEMAS = {"postgres": "public", "spark": "default"}


def is_uri(path: str) -> bool:
    return bool(re.match(r"[a-zA-Z][\w+.-]+:/", path))


def place_of(dataset: Dataset, table: str) -> Place:
    """A relative path is in the workspace's folder, whatever Spark's usual file system is."""
    settings = dataset.settings.tables[table]
    if not settings.path:
        return Place(settings.table or table)
    if is_uri(settings.path) or Path(settings.path).is_absolute():
        return Place(settings.path, path=True)
    return Place(f"file:{(dataset.root / Path(settings.path).expanduser()).as_posix()}", path=True)


def server_of(dataset: Dataset) -> str:
    """Which catalog its tables' names belong to. A master only says where Spark's work is done."""
    url = dataset.settings.url or ""
    if dataset.settings.engine == "postgres":
        return postgres.place_of(url, f"the dataset {dataset.name}")
    return host_of(url) if (url := expand(url).strip()).startswith("sc://") else ""


def as_written(dataset: Dataset) -> list[object]:
    """What the workspace file says of the engine. It is empty for DuckDB."""
    settings = dataset.settings
    options = sorted(each for each in settings.options.items() if not is_secret(each[0]))
    said: list[object] = [settings.engine, without_secrets(settings.url or ""), options]
    return [] if settings.engine == "duckdb" else said


def remote_marks(dataset: Dataset, table: str) -> set[str]:
    """A name for the table that its usual spellings share, as a file has its path."""
    engine, place = dataset.settings.engine, place_of(dataset, table)
    if engine == "duckdb":
        return set()
    if place.path:
        return {without_secrets(place.name).rstrip("/*")}
    *others, name = re.sub(r'["`\s]', "", place.name.lower()).split(".")
    schema = others[-1] if others else _USUAL_SCHEMAS[engine]
    # Without its URL or driver nothing can be charged, but the budget can still be shown.
    with suppress(InputError):
        return {f"{engine} {server_of(dataset)} {schema}.{name}"}
    return set()
