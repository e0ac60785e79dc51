"""Checks that a dataset's settings are those of its engine."""

from hushroom._catalog.document import Document, Location
from hushroom._catalog.settings import DatasetSettings, FileSettings, TableSettings

_ENGINES_OF = {
    "url": ("postgres", "spark"),
    "timeout": ("postgres", "spark"),
    "options": ("spark",),
}


def check_placement(document: Document, name: str, settings: DatasetSettings) -> None:
    at, engine = ("datasets", name), settings.engine
    for setting, engines in _ENGINES_OF.items():
        if getattr(settings, setting) and engine not in engines:
            hint = f'add "engine: {engines[0]}", or take it out.'
            if (setting, engine) == ("url", "duckdb"):
                hint += ' For a DuckDB database file, give each table a "path" and a "table".'
            raise document.error((*at, setting), f"the engine {engine} takes no {setting}", hint)
    if engine == "postgres" and not settings.url:
        hint = 'add "url: ${DATABASE_URL}", and set that variable to postgresql://USER@HOST/NAME.'
        raise document.error((*at, "engine"), "the engine postgres needs a url", hint)
    if engine != "duckdb" and settings.policy.partition_by:
        raise document.error(
            (*at, "policy", "partition_by"),
            f"partition_by keeps a list of every person here, and none may leave {engine}",
            "take it out. Each query is then charged to everyone.",
        )
    for table, own in settings.tables.items():
        _check_table(document, (*at, "tables", table), engine, own)


def _check_table(document: Document, at: Location, engine: str, own: TableSettings) -> None:
    if engine == "duckdb":
        if not own.path:
            hint = 'add "path:", or give the dataset an "engine" and a "url".'
            raise document.error((*at, "path"), f"{'.'.join(map(str, at))}.path is missing", hint)
        return
    if own.path and (engine == "postgres" or own.table):
        hint = 'keep one of "path" and "table".' if own.table else 'write "table: SCHEMA.NAME".'
        raise document.error((*at, "path"), f"this table is in {engine}, and has no path", hint)
    for setting in FileSettings.model_fields.keys() - {"path"}:
        if getattr(own, setting) is not None:
            message = f"{setting} says how to read text files, and {engine} reads none here"
            raise document.error((*at, setting), message, "take it out.")
