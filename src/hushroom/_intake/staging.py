"""Loads delimited files as text, into a temporary table named `raw`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from hushroom._engines.duckdb import quoting
from hushroom._engines.duckdb.database import Connection
from hushroom._intake.files import Header
from hushroom._intake.text import MAX_LINE, header_line, open_text

_LISTED_LINES = 10


@dataclass(frozen=True)
class Skipped:
    """Rows of one file that do not have the header's columns, and the first few lines."""

    file: str
    rows: int
    lines: list[int]


def stage(connection: Connection, headers: Sequence[Header], scratch: Path) -> list[Skipped]:
    """Fill `raw` from every file. No row can make this fail: a malformed one is skipped."""
    columns = ", ".join(f"{quoting.name(name)} VARCHAR" for name in headers[0].names)
    connection.execute(f"CREATE TEMP TABLE raw ({columns})")
    skipped = []
    for header in headers:
        with TemporaryDirectory(dir=scratch) as folder:
            plain = Path(folder) / "rows.csv"
            lines_above = _write_plain_rows(header, plain)
            connection.execute(f"INSERT INTO raw BY NAME FROM {_reader(header, plain)}")
        lines = f"SELECT DISTINCT line + {lines_above} AS line FROM reject_errors"
        count, first = connection.execute(
            f"SELECT count(*), min(line, {_LISTED_LINES}) FROM ({lines})"
        ).fetchall()[0]
        connection.execute("DROP TABLE reject_errors; DROP TABLE reject_scans")
        if count:
            skipped.append(Skipped(header.path.name, count, first))
    return skipped


def _write_plain_rows(header: Header, plain: Path) -> int:
    """Write the rows as UTF-8 with one kind of line end, and say how many lines were above."""
    with open_text(header.path) as text, plain.open("w", encoding="utf-8", newline="") as out:
        _, lines_above = header_line(text)
        while chunk := text.read(1 << 22):
            # Some programs end a file with a control-Z, and NUL has no place in text.
            out.write(
                re.sub("[\x00\x1a]", "", chunk) if "\x00" in chunk or "\x1a" in chunk else chunk
            )
    return lines_above


def _reader(header: Header, plain: Path) -> str:
    columns = ", ".join(f"{quoting.text(name)}: 'VARCHAR'" for name in header.names)
    return (
        f"read_csv({quoting.paths([plain])}, auto_detect = false, header = false,"
        f" columns = {{{columns}}}, delim = {quoting.text(header.delimiter)},"
        f" quote = '\"', escape = '\"', new_line = '\\n', max_line_size = {MAX_LINE},"
        " store_rejects = true, parallel = false, hive_partitioning = false)"
    )
