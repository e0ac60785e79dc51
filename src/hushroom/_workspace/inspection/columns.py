"""Columns that are misread, miss their declarations, or name people outright."""

import re
from collections.abc import Sequence
from itertools import compress, product

from hushroom._engines.dialect import Dialect
from hushroom._engines.session import Session
from hushroom._intake.conversion import Reading, unclear
from hushroom._plan.schema import ColumnSchema, Public
from hushroom._plan.types import TEXT
from hushroom._workspace.inspection.probe import Probe, count_if, matches

# PostgreSQL takes 1,664 items in a SELECT.
_MOST_AT_ONCE = 200
_FIGURES = r"\W{0,2}\d[\d ,./:-]*\W{0,2}"
_MARKS = ("NA", "-", "--", ".", "None", "none")
_TELLING_NAMES = re.compile(
    r"(?i)(^|[ _])(((first|last|full|given|family|sur|fore|user|customer|patient)[ _]?name)"
    r"|e[-_]?mail|(tele)?phone|mobile|address|street|ssn|nino|nhs[ _]?(no|number)|passport"
    r"|iban|card[ _]?(no|number)|ip)($|[ _])"
)
_TELLING_VALUES = {
    "email addresses": r"[^@\s]+@[^@\s]+\.\w+",
    "phone numbers": r"\+\d[\d ()-]{7,17}|\(?0?\d{2,4}\)?[ -]\d{3,4}[ -]\d{4}|0\d{4} ?\d{6}",
    "social security numbers": r"\d{3}-\d\d-\d{4}",
    "card numbers": r"[3-6]\d{3}([ -]?\d{4}){3}",
    "bank accounts": r"[A-Z]{2}\d\d ?[A-Z\d ]{12,36}",
    "IP addresses": r"\d{1,3}(\.\d{1,3}){3}",
}


def on_columns(probe: Probe, problems: list[str]) -> list[str]:
    """`problems` has what the load has reported already."""
    settings = probe.tables.dataset.settings.tables[probe.name]
    readings = probe.tables.stores[probe.name].readings(probe.table)
    typed = {name.lower() for name, each in settings.columns.items() if each.type}
    warnings, counts = [], dict[str, str]()
    for column in probe.table.columns:
        reading = readings[column.name]
        if reading.needs:
            warnings.append(
                "{}, so no query can use it. To decide, {}".format(
                    *unclear(probe.name, column.name, reading)
                )
            )
        counts |= _on_declarations(probe.dialect, column)
        told = any(each.startswith(f"{column.name} is read as text") for each in problems)
        if column.type == TEXT and not (told or reading.identifier or column.values):
            unsaid = settings.missing is None and bool(reading.missing)
            own = column.name.lower() in typed
            counts |= _on_text(probe.dialect, column, reading, own, unsaid)
    return warnings + probe.counted(counts)


def _on_declarations(dialect: Dialect, column: ColumnSchema) -> dict[str, str]:
    cell, counts = dialect.name(column.name), {}
    if listed := [dialect.constant(v, column.type) for v in column.values or () if v is not None]:
        about = f"Rows whose {column.name} is not among its declared values"
        counts[about] = count_if(f"{cell} NOT IN ({', '.join(listed)})")
    if column.range:
        low, high = (dialect.constant(end, column.type) for end in column.range)
        about = f"Values of {column.name} outside its range"
        counts[about] = count_if(f"{cell} NOT BETWEEN {low} AND {high}")
    return counts


def _on_text(
    dialect: Dialect, column: ColumnSchema, reading: Reading, typed: bool, unsaid: bool
) -> dict[str, str]:
    cell, counts = dialect.name(column.name), {}
    figures = count_if(matches(dialect, column, _FIGURES))
    marks = count_if(f"{cell} IN ({', '.join(dialect.constant(m, TEXT) for m in _MARKS)})")
    codes = count_if(matches(dialect, column, r"[0+][\d ]+|\d{16,}"))
    if not typed:
        about = (
            f'{column.name} is read as text. Declare its "type" if it is not a code. '
            "Values that look like numbers or dates"
        )
        mostly = f"{figures} > 0.8 * (count({cell}) - {marks}) AND {codes} = 0"
        counts[about] = f"CASE WHEN {mostly} THEN {figures} END"
    if unsaid and "NA" not in reading.missing:
        about = (
            f"NA in {column.name} is kept as text, since it may be Namibia. "
            'If it means no value, list it in the table\'s "missing". Rows'
        )
        counts[about] = count_if(f"{cell} = 'NA'")
    return counts


def identifying(session: Session, columns: Sequence[ColumnSchema], rows: str) -> dict[str, str]:
    """The columns that name people outright, by their names or a sample of values, and why."""
    dialect = session.arithmetic.dialect
    columns = [each for each in columns if each.type.kind in ("text", "integer")]
    found = {each.name: "its name" for each in columns if _TELLING_NAMES.search(each.name)}
    for start in range(0, len(columns), _MOST_AT_ONCE):
        tests = list(product(columns[start : start + _MOST_AT_ONCE], _TELLING_VALUES))
        common = (
            f"{count_if(matches(dialect, column, _TELLING_VALUES[kind]))}"
            f" > 0.3 * count({dialect.name(column.name)})"
            for column, kind in tests
        )
        sample = f"SELECT * FROM ({rows}) AS own LIMIT 2000"
        (verdicts,) = session.fetch(f"SELECT {', '.join(common)} FROM ({sample}) AS own")
        found |= {column.name: f"its {kind}" for column, kind in compress(tests, verdicts)}
    return found


def direct_identifiers(probe: Probe) -> list[str]:
    rows = probe.rows()
    with probe.tables.engine.session() as session:
        found = identifying(session, probe.table.columns, rows)
    advice = "Leave it out of the table unless queries need it."
    if probe.tables.dataset.settings.engine != "duckdb":
        advice = "Unless queries need it, name a view that leaves it out."
    if isinstance(probe.table.ownership, Public):
        advice = "This table is public, so any analyst can list them all."
    return [
        f"{name} may identify people directly, going by {why}. {advice}"
        for name, why in found.items()
    ]
