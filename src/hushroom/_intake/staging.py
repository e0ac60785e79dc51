"""Loads delimited files as text, into a temporary table named `raw`."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from hushroom._engines.duckdb import quoting
from hushroom._engines.duckdb.database import Connection
from hushroom._intake.files import Header
from hushroom._intake.records import Records
from hushroom._intake.text import MAX_LINE, header_line, open_text

_LISTED_LINES = 10


def stage(connection: Connection, headers: Sequence[Header], scratch: Path) -> list[str]:
    """Fill `raw` from every file. No row can make this fail: the steward gets warnings."""
    columns = ", ".join(f"{quoting.name(name)} VARCHAR" for name in headers[0].names)
    connection.execute(f"CREATE TEMP TABLE raw ({columns})")
    warnings = []
    for header in headers:
        with TemporaryDirectory(dir=scratch) as folder:
            strict = Path(folder) / "rows.csv"
            with (
                open_text(header.path) as text,
                strict.open("w", encoding="utf-8", newline="") as out,
            ):
                records = Records(text, header.delimiter, len(header.names), header_line(text)[1])
                out.writelines(records)
            connection.execute(f"INSERT INTO raw BY NAME FROM {_reader(header, strict)}")
        for what, lines in (
            ("do not fit its header are skipped", records.skipped),
            ("span several lines, as a stray quote could also cause", records.spanning),
        ):
            if lines:
                first = ", ".join(map(str, lines[:_LISTED_LINES]))
                warnings.append(
                    f"Rows of {header.path.name} that {what}: "
                    f"{len(lines):,}, first at line {first}."
                )
    return warnings


def _reader(header: Header, strict: Path) -> str:
    columns = ", ".join(f"{quoting.text(name)}: 'VARCHAR'" for name in header.names)
    return (
        f"read_csv({quoting.paths([strict])}, auto_detect = false, header = false,"
        f" columns = {{{columns}}}, delim = {quoting.text(header.delimiter)},"
        f" quote = '\"', escape = '\"', new_line = '\\n', max_line_size = {10 * MAX_LINE},"
        " buffer_size = 32000000, compression = 'none', parallel = false,"
        " hive_partitioning = false)"
    )
