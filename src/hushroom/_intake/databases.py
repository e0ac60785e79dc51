"""Opens a DuckDB database file for a moment, read-only, and says what tables it has."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from hushroom._engines.duckdb import quoting
from hushroom._engines.duckdb.database import Connection, Database
from hushroom._errors import InputError, suggest
from hushroom._intake.text import bad_file

LOCKED = "database_locked"
_ALIAS = "source"
# DuckDB gives all of these the same class of error, so only its words tell them apart.
_CAUSES = {
    "Cannot open encrypted database": ("is encrypted", "copy its tables to one that is not."),
    "created with a newer version": (
        "was written by a newer DuckDB than Hushroom has",
        "upgrade Hushroom, or export its tables to Parquet.",
    ),
    "created with an older": (
        "was written by a DuckDB that is too old to read",
        "export its tables to Parquet with that version.",
    ),
    "Permission denied": ("cannot be read: Permission denied", "check its permissions."),
}
_DAMAGED = (
    "is damaged, or is not a DuckDB database",
    "restore it from a backup, or load it again.",
)


@dataclass(frozen=True)
class StoredTable:
    """`parts` has its schemas, outermost first, and then its name. `columns` has DuckDB's types.

    Privacy: `generated` columns are never read. One could fail on a single person's row.
    """

    parts: tuple[str, ...]
    columns: dict[str, str]
    generated: list[str]

    @property
    def sql(self) -> str:
        return ".".join(map(quoting.name, (_ALIAS, *self.parts)))

    @property
    def name(self) -> str:
        """As a steward writes it."""
        return _short(".".join(self.parts))


@contextmanager
def opened(path: Path, database: Database) -> Iterator[Connection]:
    """A connection that sees the file, and keeps writers out of it until the block ends.

    It has a DuckDB of its own, so that nothing in the file is near when a query runs.
    Privacy: a message can quote a cell, so the new error is raised outside the handler.
    """
    with closing(database.apart()) as own, own.session() as connection:
        try:
            connection.execute(
                f"ATTACH {quoting.text(str(path))} AS {_ALIAS} (TYPE duckdb, READ_ONLY)"
            )
            yield connection
            return
        except duckdb.Error as error:
            if _is_ours(error):
                raise
            failure = _explained(path, error)
    try:
        raise failure
    finally:
        failure.__context__ = None


def table_names(path: Path, database: Database) -> list[str]:
    """Raises if there are none."""
    with opened(path, database) as connection:
        names = [each.name for each in _tables(connection)]
    if not names:
        raise bad_file(path, "has no tables", "load one. A view is not read.")
    return names


def find_table(connection: Connection, path: Path, wanted: str) -> StoredTable:
    """`wanted` is SCHEMA.NAME, in lower case."""
    tables = _tables(connection)
    found = [each for each in tables if ".".join(each.parts).lower() == wanted]
    if len(found) == 1:
        return found[0]
    name = _short(wanted)
    if found:
        raise bad_file(path, f"has several tables that {name} could mean", "rename one.")
    views = "SELECT schema_name || '.' || view_name FROM system.main.duckdb_views()"
    if any(each.lower() == wanted for (each,) in _about_file(connection, views)):
        # Its rows could follow the clock or other files, or be those of a private table.
        hint = "store its rows with CREATE TABLE ... AS, and name that table."
        raise bad_file(path, f"has {name} as a view, and only tables are read", hint)
    hint = suggest(name, [each.name for each in tables], "tables")
    raise bad_file(path, f"has no table {name}", f'set the table\'s "table"; {hint}')


def _tables(connection: Connection) -> list[StoredTable]:
    places = _schemas(connection)
    listed = "SELECT table_oid, schema_oid, table_name FROM system.main.duckdb_tables()"
    tables = {
        table: StoredTable((*places[schema], name), {}, [])
        for table, schema, name in _about_file(connection, listed)
    }
    columns = (
        "SELECT table_oid, column_index, column_name, data_type, is_generated"
        " FROM system.main.duckdb_columns()"
    )
    for table, _, name, type_, generated in sorted(_about_file(connection, columns)):
        if table in tables and generated:
            tables[table].generated.append(name)
        elif table in tables:
            tables[table].columns[name] = type_
    return sorted(tables.values(), key=lambda each: (each.parts[:-1] != ("main",), each.parts))


def _schemas(connection: Connection) -> dict[int, tuple[str, ...]]:
    """A schema can be inside another, and share its name with one that is not."""
    listed = "SELECT oid, schema_name, parent_schema_oid FROM system.main.duckdb_schemas()"
    known = {oid: (name, parent) for oid, name, parent in _about_file(connection, listed)}

    def place(oid: int | None) -> tuple[str, ...]:
        return () if oid is None else (*place(known[oid][1]), known[oid][0])

    return {oid: place(oid) for oid in known}


def _about_file(connection: Connection, query: str) -> list[tuple[Any, ...]]:
    return connection.execute(f"{query} WHERE database_name = '{_ALIAS}'").fetchall()


def _short(name: str) -> str:
    """
    >>> _short("main.orders"), _short("sales.orders"), _short("main.v1.2")
    ('orders', 'sales.orders', 'main.v1.2')
    """
    return name.removeprefix("main.") if name.count(".") == 1 else name


def _is_ours(error: duckdb.Error) -> bool:
    """This machine's memory or disk ran out, which is no fault of the file."""
    return isinstance(error, duckdb.OutOfMemoryException) or "Could not write" in str(error)


def _explained(path: Path, error: duckdb.Error) -> InputError:
    words = str(error)
    if "Could not set lock" in words or "Unique file handle conflict" in words:
        hint = "try again once the program that writes to it has closed it."
        return InputError(f"{path.name} is locked by a writer", hint, code=LOCKED)
    return bad_file(path, *next((c for sign, c in _CAUSES.items() if sign in words), _DAMAGED))
