"""Finds a table's files and reads their headers. Both are public: no row is looked at."""

import glob
from dataclasses import dataclass
from pathlib import Path

import duckdb

from hushroom._catalog.catalog import Dataset
from hushroom._engines.duckdb import quoting
from hushroom._engines.duckdb.database import Database
from hushroom._errors import InputError
from hushroom._intake.text import read_header


@dataclass(frozen=True)
class Header:
    """A file's columns. `stored` has the Parquet types, or is None for text."""

    path: Path
    names: tuple[str, ...]
    stored: tuple[str, ...] | None = None
    delimiter: str = ","


def find_files(dataset: Dataset, table: str) -> list[Path]:
    """The files that the table's `path` names now, which may be none."""
    pattern = Path(dataset.settings.tables[table].path)
    if pattern.parts and pattern.parts[0] == "~":
        pattern = pattern.expanduser()
    try:
        if (dataset.root / pattern).is_file():
            return [(dataset.root / pattern).resolve()]
        # Unlike Path.glob, this takes absolute patterns and leaves out hidden files.
        names = glob.glob(str(pattern), root_dir=dataset.root, recursive=True)  # noqa: PTH207
        return sorted({path.resolve() for name in names if (path := dataset.root / name).is_file()})
    except OSError:
        return []


def require_files(dataset: Dataset, table: str) -> list[Path]:
    files = find_files(dataset, table)
    if not files:
        raise dataset.error(
            table,
            ("path",),
            f"no file matches {dataset.settings.tables[table].path}",
            "name a file, or a pattern such as data/*.parquet, relative to the workspace file.",
        )
    return files


def stamp(files: list[Path]) -> list[list[str | int]]:
    """Changes whenever a file does. It only decides when to copy again, and is never shown."""
    stats = ((str(file), file.stat()) for file in files)
    return [[name, s.st_size, s.st_mtime_ns, s.st_ctime_ns] for name, s in stats]


def read_headers(files: list[Path], database: Database) -> list[Header]:
    """Each file's header. They must all be of one format and have the same columns."""
    headers = [_read_header(file, database) for file in files]
    first = headers[0]
    for other in headers[1:]:
        odd = {n.lower() for n in first.names} ^ {n.lower() for n in other.names}
        if odd or (first.stored is None) != (other.stored is None):
            raise InputError(
                f"{first.path.name} and {other.path.name} are one table, but "
                + (f"only one has a column {min(odd)}" if odd else "only one is Parquet"),
                "make the files alike, or narrow the table's path.",
                code="bad_file",
            )
    return headers


def _read_header(path: Path, database: Database) -> Header:
    try:
        with path.open("rb") as file:
            parquet = file.read(4) == b"PAR1" or path.suffix.lower() == ".parquet"
    except OSError as error:
        hint = "check the file's permissions."
        raise InputError(
            f"cannot read {path.name}: {error.strerror}", hint, code="bad_file"
        ) from None
    if not parquet:
        names, delimiter = read_header(path)
        return Header(path, names, None, delimiter)
    with database.session() as connection:
        try:
            rows = connection.execute(f"DESCRIBE FROM {parquet_rows([path])}").fetchall()
        except duckdb.Error:
            hint = "it may be cut short or still being written. Export it again."
            message = f"{path.name} is not a readable Parquet file"
            raise InputError(message, hint, code="bad_file") from None
    return Header(path, tuple(row[0] for row in rows), tuple(row[1] for row in rows))


def parquet_rows(files: list[Path]) -> str:
    return f"read_parquet({quoting.paths(files)}, hive_partitioning = false)"
