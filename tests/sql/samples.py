"""A table of four rows, and a way to evaluate many expressions on it in one query."""

from pathlib import Path

import duckdb

import hushroom
from tests.support import exact, write_settings

ROWS = """
SELECT k, s, i::BIGINT AS i, f::DOUBLE AS f, d::DECIMAL(6,2) AS d, day::DATE AS day,
       ts::TIMESTAMP AS ts
FROM (VALUES
  (1, 'ab-ba 12', 7, 2.5, 12.55, '2024-02-29', '2024-03-31 13:05:09.25'),
  (2, '2023-01-08', -3, -1.675, -2.50, '2023-01-01', '1999-12-31 23:59:30'),
  (3, 'é_B', 0, 0.5, 0.00, '2021-01-02', '2021-01-04 00:00:00'),
  (4, NULL, NULL, NULL, NULL, NULL, NULL)
) AS v(k, s, i, f, d, day, ts)
"""
_COLUMNS = "k, s, i, f, d, day, ts"


def fixture(name):
    return (Path(__file__).parent / "fixtures" / name).read_text(encoding="utf-8")


def lines_of(name):
    return [line for line in fixture(name).splitlines() if line and not line.startswith("--")]


def function_blocks():
    blocks = fixture("functions.sql").split("\n\n")[1:]
    return [block.replace("\n", "; ").strip("; ").split("; ") for block in blocks]


def dialect_cases():
    """For each dialect, its expressions with their four values."""
    found = {}
    for line in lines_of("dialects.sql"):
        if line.startswith("["):
            section = found[line.strip("[]")] = {}
        else:
            section.update([line.split(" => ")])
    return found


def open_samples(folder):
    """Each row belongs to three people, so that its group is never too small to select."""
    copies = f"SELECT k * 10 + n AS pid, {_COLUMNS} FROM ({ROWS}), range(3) AS r(n)"
    duckdb.sql(copies).write_parquet(str(folder / "t.parquet"))
    return hushroom.open(write_settings(folder, {"t": {"path": "t.parquet", "person": "pid"}}))


def evaluate(workspace, expressions, dialect="duckdb", **options):
    """The four values of each expression."""
    listed = ", ".join(f"({each}) AS c{n}" for n, each in enumerate(expressions))
    sql = f"SELECT {listed}, COUNT(*) FROM t GROUP BY {_COLUMNS} ORDER BY k"
    columns = zip(*exact(workspace, sql, dialect=dialect, **options), strict=True)
    return dict(zip(expressions, columns, strict=False))


def shown(values):
    """Values as text, with numbers to 12 digits whatever their type."""

    def show(value):
        if isinstance(value, str):
            return repr(value)
        number = hasattr(value, "as_integer_ratio") and not isinstance(value, bool)
        return f"{float(value) + 0:.12g}" if number else "NULL" if value is None else str(value)

    return ", ".join(map(show, values))
