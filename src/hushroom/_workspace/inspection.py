"""What the steward needs to know about how their files were read."""

from dataclasses import asdict, dataclass
from typing import Any

from hushroom._engines.duckdb import quoting
from hushroom._engines.duckdb.database import Database
from hushroom._plan.schema import KeyPath, PersonColumn
from hushroom._workspace.tables import Tables


@dataclass(frozen=True)
class TableReport:
    """Exact figures about private data. They are for the steward, and not for release."""

    dataset: str
    table: str
    rows: int
    columns: dict[str, str]
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        """The report as JSON values."""
        return asdict(self)


def inspect_tables(tables: Tables, database: Database) -> list[TableReport]:
    reports = []
    for name, table in tables.schema.items():
        # Hashing every cell finds a damaged file now, and not after a query has been charged.
        owned = _has_owner(tables, name)
        counts = f"count(*), count(*) FILTER (WHERE {owned}), bit_xor(hash(*COLUMNS(*)))"
        statement = (
            f"SELECT {counts} FROM ({tables.rows(name, [each.name for each in table.columns])})"
        )
        with database.session() as connection:
            rows, with_owner, _ = connection.execute(statement).fetchall()[0]
        warnings = tables.stores[name].problems()
        if with_owner < rows:
            unit = tables.dataset.settings.unit
            warnings.append(f"Rows that belong to no {unit} are left out: {rows - with_owner:,}.")
        columns = {each.name: str(each.type) for each in table.columns}
        reports.append(TableReport(tables.dataset.name, name, rows, columns, warnings))
    return reports


def _has_owner(tables: Tables, name: str) -> str:
    match tables.schema[name].ownership:
        case PersonColumn(column):
            return f"{quoting.name(column)} IS NOT NULL"
        case KeyPath(via, parent, key):
            keys = f"SELECT {quoting.name(key)} FROM ({tables.rows(parent, [key])})"
            return f"{quoting.name(via)} IN ({keys} WHERE {_has_owner(tables, parent)})"
    return "true"
