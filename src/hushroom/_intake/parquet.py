"""Reads Parquet files where they are, in the pinned types."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import duckdb

from hushroom._engines.duckdb import quoting
from hushroom._engines.duckdb.database import Connection, Database
from hushroom._intake.conversion import Reading, from_stored, type_of_stored
from hushroom._intake.files import parquet_rows
from hushroom._intake.layouts import Layout
from hushroom._plan.types import Type


def stored_types(connection: Connection, layouts: Sequence[Layout]) -> dict[str, Type]:
    """By lower-case name, wide enough for every file."""
    files = quoting.paths([each.path for each in layouts])
    union = f"read_parquet({files}, union_by_name = true, hive_partitioning = false)"
    stored = connection.execute(f"DESCRIBE FROM {union}").fetchall()
    return {row[0].lower(): type_of_stored(row[1]) for row in stored}


def count_rows(database: Database, files: Sequence[Path]) -> int:
    """From the files' footers alone."""
    with database.session() as connection:
        query = f"SELECT num_rows FROM parquet_file_metadata({quoting.paths(files)})"
        return sum(rows for (rows,) in connection.execute(query).fetchall())


def typed_rows(layouts: Sequence[Layout], readings: Mapping[str, Reading]) -> str:
    """Each file is converted from its own types, so none changes how another is read."""
    alike: dict[tuple[tuple[str, str], ...], list[Path]] = {}
    for each in layouts:
        columns = zip((name.lower() for name in each.names), each.stored, strict=True)
        alike.setdefault(tuple(columns), []).append(each.path)
    parts = []
    for layout, files in alike.items():
        stored, items = dict(layout), []
        for name, reading in readings.items():
            value = from_stored(f"file.{quoting.name(name)}", stored[name.lower()], reading)
            items.append(f"{value} AS {quoting.name(name)}")
        parts.append(f"SELECT {', '.join(items)} FROM {parquet_rows(files)} AS file")
    return " UNION ALL ".join(parts)


def fragile_columns(layouts: Sequence[Layout]) -> set[str]:
    """Those in which one cell can defeat the reader, by lower-case name."""
    return {
        name.lower()
        for each in layouts
        for name, stored in zip(each.names, each.stored, strict=True)
        if not type_of_stored(stored).numeric and stored not in ("BOOLEAN", "DATE")
    }


def decodes(connection: Connection, rows: str, columns: Collection[str]) -> bool:
    try:
        connection.execute(
            f"SELECT max(hash({', '.join(map(quoting.name, columns))})) FROM ({rows})"
        )
    except (duckdb.DataError, duckdb.ProgrammingError):
        return False
    return True
