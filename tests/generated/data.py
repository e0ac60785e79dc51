"""The tables that generated queries read, and strategies for their rows.

A data set maps each table's name to a list of rows. A row is a dict by column name, with
dates as days and timestamps as microseconds, so that it can hold what Python's cannot.
"""

import math
from decimal import Decimal

import pyarrow as pa
from hypothesis import strategies as st

# The odd names need quotes, or are ones that the engine's own statements use.
LINES = 'order "lines"'
COLUMNS = {
    "people": {"pid": "pid", "tier": "text", "age": "int", "born": "date", "person": "bool"},
    "orders": {
        "pid": "pid",
        "oid": "oid",
        "shop": "text",
        "qty": "int",
        "amount": "dec",
        "tip {}": "num",
        "ts": "ts",
    },
    LINES: {"oid": "oid", "lid": "lid", "key0": "text", "select": "int", "o'clock": "date"},
    "step1": {"lid": "lid", "größe %": "dec", "total0": "num"},
    "survey": {"answer": "text", "score": "int", "a.b": "num", "ok": "bool"},
    "shops": {"shop": "text", "zone": "int", "rent": "dec", "opened": "date"},
    "cells": {"zone": "int", "weight": "num", "label": "text"},
}
SETTINGS = {
    "people": {
        "person": "pid",
        "max_rows_per_person": 1,
        "columns": {"tier": {"values": ["a", "b", "z", None]}, "age": {"range": [-5, 100]}},
    },
    "orders": {"person": "pid"},
    LINES: {"person": {"via": "oid", "references": "orders.oid"}},
    "step1": {"person": {"via": "lid", "references": f"{LINES}.lid"}},
    "survey": {"one_row_per_person": True},
    "shops": {"public": True},
    "cells": {"public": True},
}
IDS = ("pid", "oid", "lid")
LINKED = ("orders", "people", LINES, "step1")
PUBLIC = ("shops", "cells")

_ARROW = dict.fromkeys(("int", *IDS), pa.int64()) | {
    "dec": pa.decimal128(12, 2),
    "num": pa.float64(),
    "text": pa.string(),
    "bool": pa.bool_(),
    "date": pa.date32(),
    "ts": pa.timestamp("us"),
}
_WIDE = "größe %"
_DAY = 86_400 * 10**6
_NEW_YEAR = 19_723  # 2024-01-01
_YEAR_1, _YEAR_9999 = -719_162, 2_932_896
_TWIN = 1000

# Halves add up and multiply exactly, as doubles and as decimals.
_MILD = {
    "int": [1, 2, 3, 0, -2, 7, None],
    "dec": [*map(Decimal, ["1.00", "2.50", "0.00", "-3.50", "40.00"]), None],
    "num": [1.0, 0.5, 2.0, -1.5, 0.0, -0.0, 12.0, math.nan, math.inf, None],
    "text": ["a", "b", "ab", "B", "", "2", "o'%ü", None],
    "bool": [True, False, None],
    "date": [*(_NEW_YEAR + n for n in (0, 1, 30, 59, -1, 400)), None],
    "ts": [*(_NEW_YEAR * _DAY + n * 10**6 for n in (0, 3601, 86_400, 5_184_000, -1)), None],
}
_EXTREME = {
    "int": [2**63 - 1, -(2**63), 2**46 + 1, 2**31, -(2**53) - 1],
    "dec": [*map(Decimal, ["9999999999.99", "-9999999999.99", "0.01"])],
    "num": [-math.inf, 1.7e308, -1.7e308, 5e-324, 1e18, -1e18, 1e16, 1e154, 0.1, 2**-30],
    "text": ["\0", "nan", "1e999", "9" * 40, "2024-02-30", "infinity", "İß😀", "\\", "x" * 300],
    "bool": [True],
    "date": [_YEAR_1, _YEAR_9999, _YEAR_9999 + 1, 2**31 - 1, -(2**31) + 1, -(2**31) + 2],
    "ts": [_YEAR_1 * _DAY, (_YEAR_9999 + 1) * _DAY - 1, 2**63 - 1, -(2**63) + 1, 2**63 - 2, -1],
}
_WIDEST = [Decimal("9" * 36 + ".99"), Decimal("-" + "9" * 36 + ".99"), Decimal(10**19)]
_HOSTILE_IDS = [0, 0, 0, 1, 1, 2, 3, -(2**63), None]


def arrow(table, rows):
    types = {name: _ARROW[kind] for name, kind in COLUMNS[table].items()}
    if _WIDE in types:
        types[_WIDE] = pa.decimal128(38, 2)
    return pa.Table.from_pylist(rows, pa.schema(types))


def data_set(**tables):
    """The given rows, with NULL in every other column and no rows in any other table."""
    return {
        name: [dict.fromkeys(columns) | row for row in tables.get(name, [])]
        for name, columns in COLUMNS.items()
    }


def _rows(table, values, fewest, most):
    row = {name: st.sampled_from(values(name, kind)) for name, kind in COLUMNS[table].items()}
    return st.lists(st.fixed_dictionaries(row), min_size=fewest, max_size=most)


def _mild(name, kind):
    if kind in IDS:
        return [0, 1, 2, 3, 0, 1, 4, None]
    return ["a", "b", None] if name == "tier" else _MILD[kind]


def _hostile(name, kind):
    if kind in IDS:
        return _HOSTILE_IDS
    return _MILD[kind] + _EXTREME[kind] + (_WIDEST if name == _WIDE else [])


@st.composite
def mild_data(draw):
    """Data on which plain SQL has one right answer, and that keeps to what is declared.

    Each key has one owner. Each person has a twin, so every group is large enough to select.
    """
    data = {name: draw(_rows(name, _mild, 6 if name == "orders" else 3, 9)) for name in COLUMNS}
    for table, key in (("people", "pid"), ("orders", "oid"), (LINES, "lid")):
        data[table] = [row | {key: n} for n, row in enumerate(data[table])]
    data["orders"].append(data["orders"][0])
    for table in (*LINKED, "survey"):
        data[table] += [
            {name: v + _TWIN if name in IDS and v is not None else v for name, v in row.items()}
            for row in data[table]
        ]
    return data


@st.composite
def hostile_data(draw):
    """Extreme values, shared keys, broken declarations, and often a huge person 0."""
    data = {name: draw(_rows(name, _hostile, 6 if name == "orders" else 3, 10)) for name in COLUMNS}
    copies = draw(st.sampled_from([0, 1, 12]))
    data["orders"] += [row | {"pid": 0} for row in data["orders"][:3]] * copies
    if emptied := draw(st.sampled_from([None] * 12 + [*COLUMNS])):
        data[emptied] = []
    return data


def owned(data, keeps=lambda pid: True):
    """`data` with only the rows of the people in `keeps`. A key's rows go with any owner."""
    kept = dict(data)
    for table in ("people", "orders"):
        kept[table] = [row for row in data[table] if row["pid"] is not None and keeps(row["pid"])]
    for table, key, parent in ((LINES, "oid", "orders"), ("step1", "lid", LINES)):
        keys = {row[key] for row in kept[parent]} - {None}
        kept[table] = [row for row in data[table] if row[key] in keys]
    return kept


def without_people(data):
    return {name: rows if name in PUBLIC else [] for name, rows in data.items()}
