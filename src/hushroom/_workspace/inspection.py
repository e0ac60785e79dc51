"""What the steward needs to know about how their files were read."""

from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any

from hushroom._engines.duckdb import quoting
from hushroom._engines.duckdb.database import Database
from hushroom._plan.schema import EachRow, KeyPath, PersonColumn
from hushroom._plan.types import TEXT
from hushroom._workspace.tables import Tables

# δ times the number of people is about how many a careless mechanism could expose outright.
_SMALL = Decimal("0.1")
_FIGURES = r"\W{0,2}\d[\d ,./:-]*\W{0,2}"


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
        warnings += _on_columns(tables, database, name)
        warnings += _on_people(tables, database, name, with_owner)
        columns = {each.name: str(each.type) for each in table.columns}
        reports.append(TableReport(tables.dataset.name, name, rows, columns, warnings))
    return reports


def _on_columns(tables: Tables, database: Database, name: str) -> list[str]:
    """Declarations that miss the data, and text that looks like numbers or dates."""
    typed = {
        n.lower() for n, each in tables.dataset.settings.tables[name].columns.items() if each.type
    }
    typed |= {
        column for linked in tables.dataset.identifiers() for of, column in linked if of == name
    }
    counts = {}
    for column in tables.schema[name].columns:
        cell = quoting.name(column.name)
        if listed := [
            quoting.constant(v, column.type) for v in column.values or () if v is not None
        ]:
            about = f"Rows whose {column.name} is not among its declared values"
            counts[about] = f"count_if({cell} NOT IN ({', '.join(listed)}))"
        if column.range:
            low, high = (quoting.constant(end, column.type) for end in column.range)
            counts[f"Values of {column.name} outside its range"] = (
                f"count_if({cell} NOT BETWEEN {low} AND {high})"
            )
        if column.type == TEXT and column.name.lower() not in typed and not column.values:
            about = (
                f"{column.name} is read as text. Save it as plain numbers or year-first dates, "
                "or declare its type. Values that look like numbers or dates"
            )
            alike = f"count_if(regexp_full_match({cell}, {quoting.text(_FIGURES)}))"
            counts[about] = f"CASE WHEN {alike} > 0.8 * count({cell}) THEN {alike} END"
    if not counts:
        return []
    statement = f"SELECT {', '.join(counts.values())} FROM ({tables.rows(name, ())})"
    with database.session() as connection:
        found = connection.execute(statement).fetchall()[0]
    return [f"{about}: {count:,}." for about, count in zip(counts, found, strict=True) if count]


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
