"""Joins the steward's declarations to the columns that the files have."""

import datetime as dt
import math
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

from hushroom._catalog.catalog import Dataset, find_name
from hushroom._catalog.document import Location
from hushroom._catalog.settings import ColumnSettings, parse_type
from hushroom._errors import suggest
from hushroom._plan.schema import (
    ColumnSchema,
    KeyPath,
    Ownership,
    PersonColumn,
    Schema,
    TableSchema,
)
from hushroom._plan.types import INTEGER, TEXT, Type, Value

Found: TypeAlias = Mapping[str, Mapping[str, Type]]

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def build_schema(dataset: Dataset, found: Found) -> Schema:
    """The dataset's schema, given each table's columns and their pinned types."""
    ownership = {table: _ownership(dataset, table, found) for table in found}
    declared = {
        (table, _column(dataset, found, table, ("columns", name), name)): (name, settings)
        for table in found
        for name, settings in dataset.settings.tables[table].columns.items()
    }
    types = {(table, name): type_ for table in found for name, type_ in found[table].items()}
    types |= {key: parse_type(each.type) for key, (_, each) in declared.items() if each.type}

    for linked in dataset.identifiers():
        members = [key for key in types if (key[0], key[1].lower()) in linked]
        for key in members:
            if key in declared and declared[key][1].type and types[key] not in (INTEGER, TEXT):
                raise dataset.error(
                    key[0],
                    ("columns", declared[key][0], "type"),
                    f"{key[1]} identifies people, and as {types[key]} two of them could merge",
                    "declare it as integer or text.",
                )
        # 17850 in one file and 17850.0 or "17850" in another must be the same person.
        if len({types[key] for key in members}) > 1:
            types |= dict.fromkeys(members, TEXT)

    def column(table: str, name: str) -> ColumnSchema:
        spelt, settings = declared.get((table, name), (name, ColumnSettings()))
        return _declare(dataset, table, spelt, ColumnSchema(name, types[table, name]), settings)

    return {
        table: TableSchema(
            table,
            ownership[table],
            tuple(column(table, name) for name in found[table]),
            1 if settings.one_row_per_person else settings.max_rows_per_person,
        )
        for table, settings in dataset.settings.tables.items()
    }


def _column(
    dataset: Dataset, found: Found, table: str, at: Location, name: str, of: str | None = None
) -> str:
    columns = found[of or table]
    spelling = find_name(name.strip(), columns)
    if spelling is None:
        hint = suggest(name, columns, "columns in its first line")
        raise dataset.error(table, at, f"{of or table} has no column {name}", hint)
    return spelling


def _ownership(dataset: Dataset, table: str, found: Found) -> Ownership:
    match ownership := dataset.ownership(table):
        case PersonColumn(name):
            return PersonColumn(_column(dataset, found, table, ("person",), name))
        case KeyPath(via, parent, key):
            return KeyPath(
                _column(dataset, found, table, ("person", "via"), via),
                parent,
                _column(dataset, found, table, ("person", "references"), key, of=parent),
            )
    return ownership


def _declare(
    dataset: Dataset, table: str, spelt: str, column: ColumnSchema, settings: ColumnSettings
) -> ColumnSchema:
    def read(setting: str, texts: list[str] | list[str | None]) -> list[Value]:
        values = []
        for index, text in enumerate(texts):
            try:
                values.append(None if text is None else parse_value(text, column.type))
            except (ValueError, ArithmeticError, KeyError):
                raise dataset.error(
                    table,
                    ("columns", spelt, setting, index),
                    f"{text} does not fit {column.name}, whose type is {column.type}",
                    'correct it, or give the column another "type".',
                ) from None
        return values

    values = tuple(dict.fromkeys(read("values", settings.values))) if settings.values else None
    if not settings.range:
        return ColumnSchema(column.name, column.type, values, key=settings.key)
    at = ("columns", spelt, "range")
    if not (column.type.numeric or column.type.temporal):
        message = f"{column.name} is {column.type}, which has no range"
        raise dataset.error(table, at, message, 'declare a "type" such as integer or number.')
    low, high = read("range", settings.range)
    if low > high:  # type: ignore[operator]
        raise dataset.error(table, at, "the range is backwards", "write [lowest, highest].")
    return ColumnSchema(column.name, column.type, values, (low, high), settings.key)


def parse_value(text: str, type_: Type) -> Value:
    """The value that `text` spells. It must fit `type_` exactly.

    >>> parse_value("1e3", INTEGER)
    1000
    """
    match type_.kind:
        case "text" if "\x00" not in text:
            return text.encode().decode()  # Half of a surrogate pair is not text.
        case "boolean":
            return _TRUTH[text.lower()]
        case "date":
            return dt.date.fromisoformat(text)
        case "timestamp":
            moment = dt.datetime.fromisoformat(text)
            return moment.astimezone(dt.UTC).replace(tzinfo=None) if moment.tzinfo else moment
        case "number" if math.isfinite(float(text)):
            return float(text) + 0.0
        case "integer" | "decimal" if abs(Decimal(text).adjusted()) < 40:
            units = Fraction(Decimal(text)) * 10**type_.scale
            limit = 2**63 if type_ == INTEGER else 10**type_.precision
            if units.denominator == 1 and abs(units) < limit:
                return int(units) if type_ == INTEGER else Decimal(f"{units}e-{type_.scale}")
    raise ValueError(text)
