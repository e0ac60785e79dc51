"""Finds a table's files."""

import glob
from collections.abc import Sequence
from pathlib import Path

from hushroom._catalog.catalog import Dataset
from hushroom._engines.duckdb import quoting


def find_files(dataset: Dataset, table: str) -> list[Path]:
    """The files that the table's `path` names now, which may be none."""
    if dataset.given:
        return [dataset.given]
    pattern = Path(dataset.settings.tables[table].path)
    if pattern.parts and pattern.parts[0] == "~":
        pattern = pattern.expanduser()
    try:
        if (dataset.root / pattern).is_file():
            return [(dataset.root / pattern).resolve()]
        # Unlike Path.glob, this takes absolute patterns and leaves out hidden files.
        names = glob.glob(str(pattern), root_dir=dataset.root, recursive=True)  # noqa: PTH207
        paths = (dataset.root / name for name in names)
        # Excel keeps a file such as ~$sales.xlsx beside one that is open.
        return sorted({p.resolve() for p in paths if p.is_file() and not p.name.startswith("~$")})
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


def marks_of(files: Sequence[Path]) -> set[str]:
    """Two names for each file. The second still holds after it has been moved or renamed."""
    stats = (file.stat() for file in files)
    return {*map(str, files), *(f"{s.st_ino} {s.st_size} {s.st_mtime_ns}" for s in stats)}


def parquet_rows(files: Sequence[Path]) -> str:
    return f"read_parquet({quoting.paths(files)}, hive_partitioning = false)"
