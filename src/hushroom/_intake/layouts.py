"""Works out a file's format and columns. Both are public."""

import re
from collections.abc import Collection, Sequence, Set
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

import duckdb

from hushroom._catalog.settings import FileSettings
from hushroom._engines.duckdb.database import Database
from hushroom._errors import InputError
from hushroom._intake import headers, sheets
from hushroom._intake.files import parquet_rows
from hushroom._intake.headers import Line
from hushroom._intake.jsonlines import objects_in
from hushroom._intake.text import TOO_LONG, bad_file, lines_of, open_blocks

MAX_COLUMNS = 2000
_SAMPLE = 200
_FORMATS = "save it as CSV, Parquet, JSON Lines or xlsx."


@dataclass(frozen=True)
class Layout:
    """The first `skip` lines are titles and any header. `stored` has a Parquet file's types."""

    path: Path
    format: Literal["text", "json", "xlsx", "parquet"]
    names: tuple[str, ...]
    stored: tuple[str, ...] = ()
    delimiter: str = ","
    skip: int = 0
    headed: bool = True
    sheet: str = ""


@dataclass(frozen=True)
class Expected:
    """What is known of a table: the names that the steward wrote, and those already pinned."""

    settings: FileSettings
    declared: Collection[str] = ()
    pinned: Sequence[str] = ()
    headed: bool | None = None
    delimiter: str | None = None
    formats: Set[str] = frozenset()

    @property
    def names(self) -> set[str]:
        return {each.lower() for each in (*self.declared, *self.pinned)}


def read_layouts(files: Sequence[Path], expected: Expected, database: Database) -> list[Layout]:
    """The files must have the same columns, in any order, and be all Parquet or none."""
    layouts = [_layout(each, expected, database) for each in files]
    first = layouts[0]
    for other in layouts[1:]:
        odd = (
            sorted(_named(first) ^ _named(other))
            if "json" not in (first.format, other.format)
            else []
        )
        if odd or (first.format == "parquet") != (other.format == "parquet"):
            public = first.headed == other.headed and odd
            raise InputError(
                f"{first.path.name} and {other.path.name} are one table, but only one "
                + (f"has a column {odd[0]}" if public else "has a header" if odd else "is Parquet"),
                "make the files alike, or narrow the table's path.",
                code="bad_file",
            )
    return layouts


def column_names(layouts: Sequence[Layout]) -> list[str]:
    """A line of JSON may leave a key out, and so may a whole file of them."""
    names: dict[str, str] = {}
    for layout in layouts:
        for name in layout.names if layout is layouts[0] or layout.format == "json" else ():
            names.setdefault(name.lower(), name)
    return list(names.values())


def _named(layout: Layout) -> set[str]:
    names = enumerate(layout.names)
    return {name.lower() for n, name in names if name != f"column{n}" or not layout.headed}


def _layout(path: Path, expected: Expected, database: Database) -> Layout:
    try:
        with path.open("rb") as file:
            start = file.read(4)
    except OSError as error:
        raise bad_file(
            path, f"cannot be read: {error.strerror}", "check its permissions."
        ) from None
    if start == b"PAR1" or path.suffix.lower() == ".parquet":
        return _parquet(path, database)
    if start == b"PK\x03\x04":
        return _sheet(path, expected)
    if start in (b"\xd0\xcf\x11\xe0", b"%PDF", b"\x28\xb5\x2f\xfd", b"\xfd7zX", b"BZh9", b"SQLi"):
        raise bad_file(path, "is in a format that cannot be read, or has a password", _FORMATS)
    with open_blocks(path) as blocks:
        lines = list(islice((each for block in blocks for each in lines_of(block)), _SAMPLE))
    if _is_json(lines, expected):
        if not expected.pinned and re.match(r"\s*(\[|\{\s*\n)", "".join(lines[:5])):
            raise bad_file(path, "is JSON, but not JSON Lines", "write one object on each line.")
        return _json(path, expected)
    text = "".join(lines)[:4000]
    binary = text.startswith(TOO_LONG) or 20 * sum(each < "\t" for each in text) > len(text)
    if binary and not expected.pinned:
        raise bad_file(path, "is not a table of text", _FORMATS)
    settings = expected.settings
    start_at, delimiter = settings.skip_rows or 0, settings.separator
    if delimiter is None and expected.delimiter and not expected.headed:
        delimiter = expected.delimiter
    elif delimiter is None and expected.delimiter:
        delimiter = headers.showing(lines, start_at, expected.names, expected.delimiter)
    elif delimiter is None:
        is_csv = ".csv" in path.name.lower()
        delimiter = headers.choose_delimiter(lines, start_at, expected.names, is_csv)
    names, skip, headed = _header(path, headers.split(lines, delimiter, start_at), expected)
    return Layout(path, "text", names, delimiter=delimiter, skip=skip, headed=headed)


def _is_json(lines: Sequence[str], expected: Expected) -> bool:
    """Privacy: once a table has been seen, one odd row must not change its format."""
    filled = [each.strip() for each in lines if each.strip()]
    if expected.formats == {"json"} or expected.formats == {"text"}:
        return "json" in expected.formats
    if filled and (filled[0] in ("{", "[") or filled[0].replace(" ", "").startswith("[{")):
        return True
    return 2 * sum(each.startswith("{") for each in filled) > len(filled)


def _header(
    path: Path, rows: Sequence[Line], expected: Expected
) -> tuple[tuple[str, ...], int, bool]:
    """The names, how many lines come before the data, and whether one of them is a header."""
    settings = expected.settings
    headed = expected.headed if settings.header is None else settings.header
    if headed is False and (known := settings.names or expected.pinned):
        return _checked(path, known), settings.skip_rows or 0, False
    if not rows:
        raise bad_file(path, "is empty", "its first line should name the columns.")
    row = None if headed is False else headers.known_header(rows, expected.names)
    if headed and settings.skip_rows is not None:
        row = rows[0]
    if row is None and expected.pinned and not settings.names:
        hint = 'give it the same header as before, or set "header: false" and "names".'
        raise bad_file(path, "has no line with the table's column names", hint)
    if row is None:
        row, found = headers.first_full_row(rows)
        headed = found if headed is None else headed
    else:
        headed = True
    names = settings.names or [
        (c if headed else "") or f"column{n}" for n, c in enumerate(row.cells)
    ]
    if headed and not settings.names:
        # A delimiter at the end of every line starts no column.
        while not row.cells[len(names) - 1] and not _is_used(len(names) - 1, rows, expected):
            names = names[:-1]
    elif len(names) != len(row.cells):
        hint = 'list one in "names" for each.'
        raise bad_file(path, f"has {len(row.cells)} columns, and not {len(names)}", hint)
    return _checked(path, names), row.last if headed else row.first - 1, headed


def _is_used(place: int, rows: Sequence[Line], expected: Expected) -> bool:
    if expected.pinned:
        return f"column{place}" in expected.pinned
    return any(any(each.cells[place : place + 1]) for each in rows)


def _checked(path: Path, names: Sequence[str]) -> tuple[str, ...]:
    if len(names) > MAX_COLUMNS:
        raise bad_file(path, f"has over {MAX_COLUMNS:,} columns", "export fewer.")
    if len({name.lower() for name in names}) < len(names):
        hint = 'give each column a name of its own, in its header or in the table\'s "names".'
        raise bad_file(path, "names a column twice", hint)
    return tuple(names)


def _parquet(path: Path, database: Database) -> Layout:
    with database.session() as connection:
        try:
            rows = connection.execute(f"DESCRIBE FROM {parquet_rows([path])}").fetchall()
        except duckdb.Error:
            hint = "it may be cut short or still being written. Export it again."
            raise bad_file(path, "is not a readable Parquet file", hint) from None
    return Layout(path, "parquet", tuple(row[0] for row in rows), tuple(row[1] for row in rows))


def _sheet(path: Path, expected: Expected) -> Layout:
    sheet = expected.settings.sheet
    if sheet is None:
        found = sheets.sheet_names(path)
        if len(found) != 1 and not (found := [s for s in found if _shares(path, s, expected)])[1:]:
            found = found or sheets.sheet_names(path)
        if len(found) > 1:
            hint = f'choose one with the table\'s "sheet": {", ".join(found[:10])}.'
            raise bad_file(path, "has several sheets", hint)
        if not found:
            raise bad_file(path, "is empty", "its first row should name the columns.")
        sheet = found[0]
    names, skip, headed = _header(path, _first_rows(path, sheet, expected), expected)
    return Layout(path, "xlsx", names, skip=skip, headed=headed, sheet=sheet)


def _shares(path: Path, sheet: str, expected: Expected) -> bool:
    return any(row.shares(expected.names) for row in _first_rows(path, sheet, expected))


def _first_rows(path: Path, sheet: str, expected: Expected) -> list[Line]:
    with sheets.open_sheet(path, sheet) as rows:
        cells = [[headers.tidy(cell) for cell in row] for row in islice(rows, _SAMPLE)]
    width = max((n + 1 for row in cells for n, cell in enumerate(row) if cell), default=0)
    lines = (Line([*row, *[""] * width][:width], n, n) for n, row in enumerate(cells, start=1))
    return [each for each in islice(lines, expected.settings.skip_rows or 0, None) if each.filled]


def _json(path: Path, expected: Expected) -> Layout:
    """Privacy: the keys are collected once, since a later row's new key would show."""
    if known := expected.settings.names or expected.pinned:
        return Layout(path, "json", _checked(path, known))
    names: dict[str, str] = {}
    with open_blocks(path) as blocks:
        for number, found in enumerate(objects_in(blocks)):
            for name in found or ():
                names.setdefault(name.lower(), name)
            if len(names) > MAX_COLUMNS or (number > _SAMPLE and not names):
                break
    if not (names := {key: name for key, name in names.items() if key}):
        raise bad_file(path, "has no line that is a JSON object", "write one on each line.")
    return Layout(path, "json", _checked(path, list(names.values())))
