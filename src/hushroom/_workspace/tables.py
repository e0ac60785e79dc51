"""A dataset's tables, ready to be queried: their schema, their files and their engine."""

from collections.abc import Collection, Iterable
from pathlib import Path

from hushroom._catalog.catalog import Dataset
from hushroom._catalog.schema import build_schema
from hushroom._engines.duckdb.database import Database
from hushroom._engines.duckdb.engine import DuckDBEngine
from hushroom._intake.files import find_files
from hushroom._intake.store import TableStore


class Tables:
    def __init__(self, dataset: Dataset, state: Path, database: Database) -> None:
        self.dataset = dataset
        self._check_public_files()
        self.stores = {n: TableStore(dataset, n, state, database) for n in dataset.settings.tables}
        self.schema = build_schema(dataset, {n: each.columns() for n, each in self.stores.items()})
        self.engine = DuckDBEngine(database, self.schema, self.rows)

    def rows(self, table: str, columns: Collection[str]) -> str:
        return self.stores[table].rows(self.schema[table], columns)

    def require(self, tables: Iterable[str]) -> None:
        """Find a missing or damaged file before the charge."""
        for table in sorted(tables):
            self.stores[table].require()

    def _check_public_files(self) -> None:
        """A loose pattern on a public table must not publish a private table's file."""
        dataset, tables = self.dataset, self.dataset.settings.tables
        public = {f: t for t in tables if tables[t].public for f in find_files(dataset, t)}
        for table in (each for each in tables if public and not tables[each].public):
            if shared := sorted(public.keys() & find_files(dataset, table)):
                raise dataset.error(
                    public[shared[0]],
                    ("path",),
                    f"{shared[0].name} is in this public table and in the private table {table}",
                    "narrow one of the two paths.",
                )
