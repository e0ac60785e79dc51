"""Reads the files once, to find their types and whose rows they hold."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hushroom._catalog.catalog import FILE_NAME, Dataset
from hushroom._catalog.document import Document
from hushroom._catalog.settings import DatasetSettings
from hushroom._engines.duckdb import quoting
from hushroom._intake.files import require_files, stored_name
from hushroom._intake.layouts import column_names, read_layouts
from hushroom._intake.shapes import Expected
from hushroom._intake.store import Intake, TableStore
from hushroom._plan.schema import (
    ColumnSchema,
    EachRow,
    KeyPath,
    PersonColumn,
    TableSchema,
    identifiers,
)
from hushroom._plan.types import INTEGER, TEXT
from hushroom._workspace.starting import guesses
from hushroom._workspace.starting.drafting import Draft

_ONE_OWNER = 0.95
_ONE_OWNER_OF_KEY = 0.999
_ENOUGH_KEYS = 50
_FOUND = 0.5


class Survey:
    """Fills in `tables`. What it reads is kept, so that the first query need not read it again."""

    def __init__(self, root: Path, name: str, tables: Sequence[Draft], intake: Intake) -> None:
        self._root, self._name, self._tables, self._intake = root, name, tables, intake
        self._stores: dict[str, TableStore] = {}
        self.columns: dict[str, list[str]] = {}

    def find_people(self, wanted: Sequence[str]) -> None:
        dataset = self._dataset()
        for table in self._tables:
            settings, stored = dataset.settings.tables[table.name], stored_name(dataset, table.name)
            expected = Expected(settings, {each.lower() for each in wanted}, table=stored)
            layouts = read_layouts(
                require_files(dataset, table.name), expected, self._intake.database
            )
            self.columns[table.name] = found = column_names(layouts)
            if not layouts[0].headed:
                table.settings |= {"header": False, "names": found}
            if table.ownership is None and (
                column := guesses.person_column(table.name, found, wanted)
            ):
                table.ownership = PersonColumn(column)

    def read(self) -> None:
        dataset = self._dataset()
        for table in self._tables:
            self._stores[table.name] = store = TableStore(dataset, table.name, self._intake)
            columns = tuple(ColumnSchema(*each) for each in store.columns().items())
            table.readings = store.readings(TableSchema(table.name, EachRow(), columns))

    def find_key_paths(self) -> None:
        """A name suggests a path, and the rows must bear it out. Nearer parents come first."""
        parents = [each for each in self._tables if isinstance(each.ownership, PersonColumn)]
        for parent in parents:
            for table in (each for each in self._tables if each.ownership is None):
                paths = (
                    KeyPath(via, parent.name, key)
                    for via in table.readings
                    for key in parent.readings
                    if guesses.may_refer(table.name, via, parent.name, key)
                )
                table.ownership = next((p for p in paths if self._holds(table, p, parent)), None)
                if table.ownership:
                    parents.append(table)
        self._agree_on_identifiers()

    def find_keys(self) -> None:
        """Columns such as an order's number, whose every value is one person's."""
        for table in self._tables:
            owner = table.ownership
            found = [
                c
                for c, r in table.readings.items()
                if guesses.looks_like_key(c) and not r.identifier
            ]
            if not isinstance(owner, PersonColumn | KeyPath):
                continue
            whose = quoting.name(owner.column if isinstance(owner, PersonColumn) else owner.via)
            for column in found:
                cell = quoting.name(column)
                values = (
                    f"SELECT count(*) AS n, min({whose}) = max({whose}) AS own "
                    f"FROM ({self._rows(table)})"
                    f" WHERE {cell} IS NOT NULL AND {whose} IS NOT NULL GROUP BY {cell}"
                )
                test = (
                    f"count(*) >= {_ENOUGH_KEYS} AND sum(n) FILTER (WHERE own) >= "
                    f"{_ONE_OWNER_OF_KEY} * sum(n)"
                )
                with self._intake.database.session() as connection:
                    if connection.execute(f"SELECT {test} FROM ({values})").fetchall()[0][0]:
                        table.keys.add(column)

    def discard_unused(self) -> None:
        for table in self._tables:
            if table.ownership is None and table.name in self._stores:
                self._stores[table.name].discard()

    def _holds(self, table: Draft, path: KeyPath, parent: Draft) -> bool:
        owner = parent.ownership
        people = (
            f"DISTINCT {quoting.name(owner.column)}" if isinstance(owner, PersonColumn) else "*"
        )
        keys = (
            f"SELECT {_as_text(path.column)} AS key, count({people}) AS n FROM "
            f"({self._rows(parent)}) GROUP BY 1"
        )
        own = f"SELECT DISTINCT {_as_text(path.via)} AS key FROM ({self._rows(table)})"
        with self._intake.database.session() as connection:
            ((single, found),) = connection.execute(
                "SELECT count_if(n <= 1) / count(n), count(n) / count(*)"
                f" FROM ({own}) AS own LEFT JOIN ({keys}) AS keys USING (key) WHERE key IS NOT NULL"
            ).fetchall()
        return bool((single or 0) >= _ONE_OWNER and (found or 0) >= _FOUND)

    def _agree_on_identifiers(self) -> None:
        """Columns that hold the same people or keys need one type, which loses nothing."""
        known = {each.name: each.ownership for each in self._tables if each.ownership}
        for linked in identifiers(known):
            members = [
                (t, c) for t in self._tables for c in t.readings if (t.name, c.lower()) in linked
            ]
            type_ = INTEGER if {t.readings[c].type for t, c in members} == {INTEGER} else TEXT
            for table, column in members:
                table.readings[column] = replace(
                    table.readings[column], type=type_, identifier=True
                )

    def _rows(self, table: Draft) -> str:
        columns = tuple(ColumnSchema(*each) for each in self._stores[table.name].columns().items())
        return self._stores[table.name].rows(TableSchema(table.name, EachRow(), columns), (), None)

    def _dataset(self) -> Dataset:
        """Until a table's owner is known, it is read as a private one with no person column."""
        tables = {
            each.name: each.settings
            | (
                {"person": each.ownership.column}
                if isinstance(each.ownership, PersonColumn)
                else {"one_row_per_person": True}
            )
            for each in self._tables
        }
        settings = DatasetSettings.model_validate({"tables": tables})
        return Dataset(self._name, settings, self._root, Document(FILE_NAME, "", "bad_file"))


def _as_text(column: str) -> str:
    return rf"regexp_replace(CAST({quoting.name(column)} AS VARCHAR), '\.0$', '')"
