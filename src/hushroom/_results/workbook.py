"""An answer as an Excel workbook. Where Excel cannot hold a value, the notes sheet says so."""

import datetime as dt
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import Cell, WriteOnlyCell
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from hushroom._errors import InputError
from hushroom._plan.types import Row, Value
from hushroom._results.report import PRACTICE, Report
from hushroom._results.spelling import counted, spelt

MAX_ROWS = 1_048_575  # Below the header.
MAX_COLUMNS = 16_384
MAX_TEXT = 32_767
_MAX_DIGITS = 15
# Excel has no date before 1900, and counts a 29 February in that year.
_FIRST_TIME, _LAST_TIME = dt.datetime(1900, 3, 1), dt.datetime(9999, 12, 31, 23, 59, 59)
# What XML cannot hold or would alter, and an underscore that would be read as such a code.
_NEEDS_CODE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_CUT = "… [cut]"

_NUMBER_AS_TEXT = "a number with more than Excel's 15 digits, or beyond its range, is kept as text"
_DATE_AS_TEXT = "a date outside Excel's calendar, March 1900 to 9999, is kept as ISO 8601 text"
_TIME_ROUNDED = "Excel shows a time only to the millisecond; CSV and Parquet have it in full"
_TEXT_CODED = "a control character is stored as Excel's code for it, such as _x001B_"
_TEXT_CUT = f'text past Excel\'s {MAX_TEXT:,} characters ends in "{_CUT}"; CSV has it in full'


def as_workbook(report: Report, with_intervals: bool) -> bytes:
    grid = report.grid(with_intervals)
    if len(grid.header) > MAX_COLUMNS:
        raise InputError(
            f"a sheet cannot hold more than {MAX_COLUMNS:,} columns", "save it as .parquet."
        )
    book, remarks = Workbook(write_only=True), Counter[str]()
    title = "Answer" if report.record else "Fake practice data"
    starts = range(0, max(len(grid.rows), 1), MAX_ROWS)
    for number, start in enumerate(starts, 1):
        sheet = book.create_sheet(title if number == 1 else f"{title} {number}")
        _fill(sheet, grid.header, grid.rows[start : start + MAX_ROWS], remarks)
    about = [f"In {counted(count, 'cell')}, {remark}." for remark, count in remarks.items()]
    if len(starts) > 1:
        about.append(f"A sheet holds {MAX_ROWS:,} rows, so the answer fills {len(starts)} sheets.")
    _fill_notes(book.create_sheet("Notes", 1), report, about)
    book.save(file := io.BytesIO())
    return file.getvalue()


def _fill(sheet: Any, header: Sequence[str], rows: Sequence[Row], remarks: Counter[str]) -> None:
    for n, name in enumerate(header):
        # A number or date that is wider than its column shows as ####.
        widest = max(len(spelt(each)) for each in (name, *(row[n] for row in rows[:1000])))
        sheet.column_dimensions[get_column_letter(n + 1)].width = min(max(widest + 3, 12), 60)
    sheet.freeze_panes = "A2"
    sheet.append([_bold(_text(sheet, name, remarks)) for name in header])
    for row in rows:
        sheet.append([_cell(sheet, value, remarks) for value in row])


def _fill_notes(sheet: Any, report: Report, about: Sequence[str]) -> None:
    sheet.column_dimensions["A"].width, sheet.column_dimensions["B"].width = 16, 110
    for label, value in _notes(report, about):
        cells = [_bold(_text(sheet, label, Counter())), _cell(sheet, value, Counter())]
        for cell in cells:
            cell.alignment = Alignment(horizontal="left", vertical="top", wrap_text=True)
        sheet.append(cells)


def _notes(report: Report, about: Sequence[str]) -> Iterator[tuple[str, Value]]:
    if report.record is None:
        yield "Warning", PRACTICE
    yield from (("Note", note) for note in report.notes)
    yield from (("This file", each) for each in about)
    if record := report.record:
        yield "Charge", record.line
        yield "Epsilon", record.epsilon
        yield "Delta", record.delta
        yield "Log entry", record.entry
        yield "Computed at", record.computed_at
        yield "Receipt", record.receipt


def _cell(sheet: Any, value: Value, remarks: Counter[str]) -> Cell:
    if value is None or isinstance(value, bool):
        return WriteOnlyCell(sheet, value)
    if isinstance(value, str):
        return _text(sheet, value, remarks)
    if isinstance(value, dt.date):
        return _date(sheet, value, remarks)
    return _number(sheet, value, remarks)


def _number(sheet: Any, value: int | float | Decimal, remarks: Counter[str]) -> Cell:
    if isinstance(value, float):
        fits = not value or 2.3e-308 < abs(value) < 1e308
    else:
        whole, _, fraction = spelt(value).lstrip("-").partition(".")
        fits = len((whole + fraction.rstrip("0")).lstrip("0")) <= _MAX_DIGITS
    if not fits:
        remarks[_NUMBER_AS_TEXT] += 1
        return _text(sheet, spelt(value), remarks)
    # Given the number itself, openpyxl would drop a double's last digit.
    cell = WriteOnlyCell(sheet, spelt(value))
    cell.data_type = "n"
    if not isinstance(value, float):
        # Excel's general format shows twelve digits or more with an exponent.
        cell.number_format = f"0.{'0' * min(len(fraction), 30)}".rstrip(".")
    return cell


def _date(sheet: Any, value: dt.date, remarks: Counter[str]) -> Cell:
    time = value if isinstance(value, dt.datetime) else dt.datetime.combine(value, dt.time())
    if not _FIRST_TIME <= time <= _LAST_TIME:
        remarks[_DATE_AS_TEXT] += 1
        return _text(sheet, value.isoformat(), remarks)
    cell = WriteOnlyCell(sheet)
    cell.value = value
    if time.microsecond:
        cell.number_format = "yyyy-mm-dd hh:mm:ss.000"
    if time.microsecond % 1000:
        remarks[_TIME_ROUNDED] += 1
    return cell


def _text(sheet: Any, text: str, remarks: Counter[str]) -> Cell:
    coded = _NEEDS_CODE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    if coded != text:
        remarks[_TEXT_CODED] += 1
    # Excel measures text in UTF-16.
    if len(units := coded.encode("utf-16-le")) > 2 * MAX_TEXT:
        remarks[_TEXT_CUT] += 1
        coded = units[: 2 * (MAX_TEXT - len(_CUT))].decode("utf-16-le", "ignore") + _CUT
    cell = WriteOnlyCell(sheet, coded)
    cell.data_type = "s"
    if text.lstrip().startswith(("=", "+", "-", "@")):
        # It then stays text even after someone edits the cell.
        cell.quotePrefix = True
    return cell


def _bold(cell: Cell) -> Cell:
    cell.font = Font(name="Calibri", size=11, bold=True)
    return cell
