"""Reads a sheet of an xlsx workbook as rows of text."""

import datetime as dt
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hushroom._errors import Error, suggest
from hushroom._intake.numbers import stored_number
from hushroom._intake.text import bad_file

MAX_UNPACKED = 2 * 2**30

_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d+):[A-Z]{1,3}(\d+)"')


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    import openpyxl  # It takes a quarter of a second to import.

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            with zipfile.ZipFile(file) as archive:
                if sum(each.file_size for each in archive.infolist()) > MAX_UNPACKED:
                    raise bad_file(path, "unpacks to over 2 GB", "save it as CSV or Parquet.")
            yield openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        return
    except (Error, OSError, MemoryError):
        raise
    except Exception:  # openpyxl lets many kinds through, and any of them can quote a cell.
        pass
    hint = "save it again as xlsx, CSV or Parquet. A zip archive must be unpacked first."
    raise bad_file(path, "is not a readable xlsx workbook", hint) from None


def sheet_names(path: Path) -> list[str]:
    """The visible sheets that hold a table, or else those that hold anything."""
    with _workbook(path) as book:
        sizes = {
            sheet.title: max(
                (sum(map(bool, row)) for _, row in zip(range(100), _rows(sheet), strict=False)),
                default=0,
            )
            for sheet in book.worksheets
            if sheet.sheet_state == "visible"
        }
    return [n for n, size in sizes.items() if size > 1] or [n for n, size in sizes.items() if size]


@contextmanager
def open_sheet(path: Path, name: str) -> Iterator[Iterator[list[str]]]:
    with _workbook(path) as book:
        sheets = {each.title.lower(): each for each in book.worksheets}
        if name.lower() not in sheets:
            raise bad_file(path, f"has no sheet {name}", suggest(name, book.sheetnames, "sheets"))
        yield _rows(sheets[name.lower()])


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs record the wrong size.
    merged, carried = _merged_down(sheet), dict[int, tuple[int, str]]()
    for number, cells in enumerate(sheet.iter_rows(min_row=1, min_col=1), start=1):
        row = [_text(cell) for cell in cells]
        for column, last in merged.get(number, ()):
            carried[column] = last, "".join(row[column : column + 1])
        carried = {column: each for column, each in carried.items() if each[0] >= number}
        for column, (_, text) in carried.items():
            row += [""] * (column + 1 - len(row))
            row[column] = text
        yield row


def _merged_down(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """By first row, the column and last row of each cell that covers several rows.

    They are listed after the rows, and openpyxl reads them only with the whole sheet in memory.
    """
    from openpyxl.utils import column_index_from_string

    found, tail = set(), b""
    with sheet._get_source() as source:
        while block := source.read(2**20):
            found.update(_MERGED.findall(tail + block))
            tail = block[-100:]
    merged: dict[int, list[tuple[int, int]]] = {}
    for column, first, last in found:
        place = column_index_from_string(column.decode()) - 1
        merged.setdefault(int(first), []).append((place, int(last)))
    return merged


def _text(cell: Any) -> str:
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, dt.datetime):
        shows_time = re.search("(?i)h", re.sub(r'"[^"]*"|\[[^]]*]', "", cell.number_format or ""))
        return str(value) if shows_time or value.time() != dt.time() else str(value.date())
    if isinstance(value, dt.timedelta):
        value = value.total_seconds()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        value = int(value)
    if type(value) is int and re.fullmatch("0{2,}", cell.number_format or ""):
        # A postcode that is stored as a number keeps its zeros in its format.
        return str(value).zfill(len(cell.number_format))
    return stored_number(value) if isinstance(value, float) else str(value)
