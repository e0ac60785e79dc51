"""The workspace: a folder with `hushroom.yaml`, and everything that can be asked of it."""

import os
from pathlib import Path
from typing import Self

from hushroom._catalog.catalog import FILE_NAME, Catalog, load_catalog
from hushroom._engines.duckdb.database import Database
from hushroom._errors import InputError
from hushroom._ledger.ledger import Ledger
from hushroom._sql.scope import choose_dataset
from hushroom._sql.source import Source
from hushroom._workspace.answer import Answer
from hushroom._workspace.budget import Budget, budget_of
from hushroom._workspace.explanation import Explanation
from hushroom._workspace.guard import guarded
from hushroom._workspace.inspection import TableReport, inspect_tables
from hushroom._workspace.querying import Prepared
from hushroom._workspace.state import prepare_state
from hushroom._workspace.tables import Tables
from hushroom._workspace.terms import Number, terms_for


class Workspace:
    """Made by `hushroom.open`. It acts with the steward's rights, and threads may share it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        root = Path(path).expanduser().resolve()
        self._root = root.parent if root.name == FILE_NAME else root
        self._loaded: tuple[bytes, Catalog] | None = None
        with guarded():
            self._catalog()
            self._state = prepare_state(self._root)
        self._database = Database(self._state / "scratch")
        self._ledger = Ledger(self._state / "ledger.sqlite")

    @property
    def datasets(self) -> list[str]:
        """The names of the datasets."""
        return list(self._catalog().datasets)

    def query(
        self,
        sql: str,
        *,
        epsilon: Number | None = None,
        preset: str | None = None,
        delta: Number | None = None,
        noise: str = "auto",
        fresh: bool = False,
        analyst: str | None = None,
    ) -> Answer:
        """Answer `sql` with differential privacy, and charge the dataset's budget.

        `epsilon` is the cost of the whole query; without it, `preset` or else "balanced"
        gives one. `noise` may insist on "laplace" or "gaussian". With `fresh`, nothing
        from an earlier release is reused. `analyst` is the name to record.
        """
        with guarded(before_charge=True):
            prepared = self._prepare(sql, epsilon, preset, delta, noise, fresh)
        with guarded():
            return prepared.answer(analyst or "steward")

    def explain(
        self,
        sql: str,
        *,
        epsilon: Number | None = None,
        preset: str | None = None,
        delta: Number | None = None,
        noise: str = "auto",
        fresh: bool = False,
        analyst: str | None = None,
    ) -> Explanation:
        """What `query` would cost and give, with no charge and from public facts alone."""
        with guarded():
            return self._prepare(sql, epsilon, preset, delta, noise, fresh).explain()

    def budget(self, dataset: str | None = None) -> Budget:
        """What is spent and left. The name may be left out where there is one dataset."""
        with guarded():
            return budget_of(self._catalog().dataset(dataset), self._ledger)

    def check(self) -> list[TableReport]:
        """Read every table, and report its types and the rows that are left out.

        The figures are exact, and so are for the steward alone.
        """
        with guarded():
            return [
                report
                for dataset in self._catalog().datasets.values()
                for report in inspect_tables(
                    Tables(dataset, self._state, self._database), self._database
                )
            ]

    def close(self) -> None:
        """Free the engine's memory. The workspace can still be used afterwards."""
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _catalog(self) -> Catalog:
        """The workspace file as it is now, so that a stricter policy applies at once."""
        path = self._root / FILE_NAME
        try:
            status = path.stat()
            stamp = repr((status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode()
        except OSError:
            stamp = b""
        loaded = self._loaded
        if loaded is None or loaded[0] != stamp:
            self._loaded = loaded = (stamp, load_catalog(self._root))
        return loaded[1]

    def _prepare(
        self,
        sql: str,
        epsilon: Number | None,
        preset: str | None,
        delta: Number | None,
        noise: str,
        fresh: bool,
    ) -> Prepared:
        if not isinstance(sql, str):
            raise InputError("the query is not text", "pass the SQL as a string.", code="bad_sql")
        source, datasets = Source(sql), self._catalog().datasets
        name = choose_dataset(source, {n: each.settings.tables for n, each in datasets.items()})
        terms = terms_for(datasets[name].settings.policy, epsilon, preset, delta, noise)
        tables = Tables(datasets[name], self._state, self._database)
        return Prepared.of(source, tables, self._ledger, terms, fresh)


def open(path: str | os.PathLike[str] = ".") -> Workspace:
    """Open the workspace in the folder `path`."""
    return Workspace(path)
