"""What the steward needs to know about how their files were read."""

from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any

from hushroom._engines.duckdb import quoting
from hushroom._engines.duckdb.database import Database
from hushroom._plan.schema import EachRow, KeyPath, PersonColumn
from hushroom._workspace.tables import Tables

# δ times the number of people is about how many a careless mechanism could expose outright.
_SMALL = Decimal("0.1")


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
    for name in tables.stores:
        table = tables.schema[name]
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
        warnings += _on_people(tables, database, name, with_owner)
        columns = {each.name: str(each.type) for each in table.columns}
        reports.append(TableReport(tables.dataset.name, name, rows, columns, warnings))
    return reports


def _on_people(tables: Tables, database: Database, name: str, rows: int) -> list[str]:
    ownership, warnings = tables.schema[name].ownership, []
    people = rows if isinstance(ownership, EachRow) else 0
    if isinstance(ownership, PersonColumn):
        source = tables.rows(name, [ownership.column])
        people = _count(
            database, f"SELECT count(DISTINCT {quoting.name(ownership.column)}) FROM ({source})"
        )
        partitioned = tables.partitioning and tables.partitioning.table == name
        if (
            partitioned
            and tables.pins
            and (moved := _count(database, tables.pins.misplaced(source)))
        ):
            warnings.append(
                f"People with more than one {tables.pins.partition.name}: "
                f"{moved:,}. A query that is "
                "confined to partitions counts each only in the one that they were first seen in."
            )
    delta = tables.standing.policy.delta
    if delta * people > _SMALL:
        warnings.append(
            f"δ = {delta:g} is not well below 1 in {people:,} people. "
            f"Set the policy's delta to 1e{(_SMALL / people).adjusted()} or less."
        )
    return warnings


def _count(database: Database, statement: str) -> int:
    with database.session() as connection:
        return int(connection.execute(statement).fetchall()[0][0])


def _has_owner(tables: Tables, name: str) -> str:
    match tables.schema[name].ownership:
        case PersonColumn(column):
            return f"{quoting.name(column)} IS NOT NULL"
        case KeyPath(via, parent, key):
            keys = f"SELECT {quoting.name(key)} FROM ({tables.rows(parent, [key])})"
            return f"{quoting.name(via)} IN ({keys} WHERE {_has_owner(tables, parent)})"
    return "true"
