"""Rows on which plain SQL fails, and expressions that meet them."""

import duckdb

HOSTILE = """
SELECT row_number() OVER () AS pid, * FROM
  unnest([0, -1, 9223372036854775807, -9223372036854775808, NULL]::BIGINT[]) AS a(i),
  unnest(['nan', 'inf', '-inf', '-0.0', '1.7e308', '5e-324', '-3']::DOUBLE[]) AS b(f),
  (SELECT unnest([0, 99999999999999999999999999999999.999999, -0.000001]::DECIMAL(38,6)[]) AS d,
          unnest(['infinity', '9999-12-31 23:59:59', '-290000-01-01']::TIMESTAMP[]) AS ts,
          unnest(['-infinity', '0001-01-01', '5000000-01-01']::DATE[]) AS day,
          unnest(['', 'x' || chr(0) || '%\\', '1e999 İ🙂']) AS s)
"""
VALUES = [
    "i + 1", "i - 1", "i * i", "-i", "abs(i)", "1 // i", "i // -1", "i % i", "i % -1", "1 / i",
    "f * f", "f + f", "1 / f", "f % f", "sqrt(f)", "ln(f)", "log(f, i)", "exp(f)", "f ^ f",
    "round(f, 18)", "round(i, -18)", "round(d, -5)", "floor(d)", "ceil(d)", "sign(f)",
    "d + d", "d * d", "d * i", "d % d", "d - i", "d / d", "least(d, i, f)", "(i + 1) * (i + 1)",
    "f::INT", "d::INT", "s::INT", "s::DOUBLE", "f::DECIMAL(4,2)", "i::DECIMAL(4,2)",
    "s::DECIMAL(9,2)", "d::DECIMAL(38,20)",
    "s::DATE", "s::TIMESTAMP", "s::BOOLEAN", "f::BOOLEAN", "ts::DATE",
    "day::TIMESTAMP", "ts::TEXT", "f::TEXT", "day + i", "day - 1", "ts + INTERVAL 1 DAY",
    "ts + INTERVAL (i) YEAR", "ts - INTERVAL (i) SECOND", "date_trunc('week', day)", "year(ts)",
    "date_diff('second', day, ts)", "strftime(ts, '%Y %j')", "substr(s, i, i)", "left(s, i)",
    "right(s, i)", "split_part(s, s, i)", "upper(s)", "trim(s, s)", "s LIKE s",
    "s LIKE 'x%\\\\' ESCAPE '\\'", "s ILIKE s", "s = i", "s > day", "s IN (1, 2)",
    "i + 1 > 0 AND i + 1 < 9", "CASE WHEN i > 0 THEN 1 // 0 END",
    "sqrt(" * 30 + "f" + ")" * 30,
]  # fmt: skip
# Each list goes into one query. `z` holds text that is nearly a date, a pattern or a number.
TOGETHER = [
    ("duckdb", [
        "replace(s, s, 'x')", "repeat(s, 3)", "lpad(s, 9, z)", "rpad(z, 0, s)",
        "reverse(s)", "strpos(s, z)", "concat_ws(s, z, f)", "translate(z, s, z)", "ascii(s)",
        "md5(s)", "sha256(s)", "s ~ '\\W*$'", "z SIMILAR TO '(.*)*'", "s LIKE ANY (z, s)",
        "regexp_extract(s, '(x)?(.)', 1)", "regexp_extract(s, '\\b.?')",
        "regexp_replace(s, '(x)|', '\\1\\\\', 'g')", "regexp_replace(s, '\\b', '-', 'g')",
        "length(reverse(regexp_replace(z, '\\b', '-', 'g')))",
    ]),
    ("duckdb", [
        "trunc(f, 18)", "trunc(f, -18)", "trunc(i, -18)", "trunc(d, -18)", "cbrt(f)", "sin(f)",
        "cos(f)", "tan(f)", "cot(f)", "asin(f)", "acos(i)", "atan(f)", "atan2(f, i)", "degrees(f)",
        "radians(f)", "mod(i, -1)", "nvl2(f, i, d)",
    ]),
    ("duckdb", [
        "last_day(day)", "last_day(ts)", "make_date(i, i, i)", "make_date(2024, 2, i)", "epoch(ts)",
        "strptime(z, '%Y-%m-%d')", "try_strptime(z, '%d %B %y %I %p %f')", "strptime(s, '%Y')",
        "to_timestamp(f)", "to_timestamp(i)", "to_timestamp(d)", "epoch_ms(i)", "z::TIMESTAMP",
        "z::TIMESTAMPTZ", "z::DATE", "date_add(day, i)", "date_sub('month', day, ts)",
        "time_bucket(INTERVAL 7 HOUR, ts)", "time_bucket(INTERVAL 99999 MONTH, ts)",
        "ts + i * INTERVAL '1 month 1 ms'", "ts - day < INTERVAL (i) WEEK", "epoch(ts - day)",
    ]),
    ("postgres", [
        "i / -1", "d / f", "d / d", "div(d, f)", "f::numeric", "round(f)", "substr(s, i, i)",
        "z::int", "z::boolean", "split_part(s, z, i)", "lpad(s, 5, z)", "s LIKE 'x%\\\\'",
        "s ILIKE '%\\%_'", "to_date(z, 'YYYY-MM-DD')", "to_char(ts, 'Month Q')",
    ]),
    ("spark", ["substr(s, i, i)", "pmod(i, i)", "round(f, 3)", "int(f)", "add_months(ts, i)"]),
    ("snowflake", ["date_from_parts(i, i, i)", "add_months(ts, i)", "datediff(week, day, ts)"]),
]  # fmt: skip
NEARLY = [
    "epoch", "infinity", "0000-00-00", "2024-02-30", "9999999-01-01", "31 February 99 13 PM 1", "(",
    "2024-01-01 00:00:00 Mars/Olympus", "2024-01-01 00:00:00+99:99", "9999-12-31 23:59:59-12",
    "0x", "aéb", "e\u0301\u200d", "", None,
]  # fmt: skip


def write_hostile(folder, nul="chr(0)", nearly=NEARLY):
    own = HOSTILE.replace("chr(0)", nul)
    rows = f"SELECT *, (?::TEXT[])[pid // 3 % {len(nearly)} + 1] AS z FROM ({own})"
    duckdb.sql(rows, params=[nearly]).write_parquet(str(folder / "t.parquet"))
    return folder
