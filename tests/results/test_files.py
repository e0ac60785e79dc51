"""Parquet and xlsx keep every value, or say what they could not keep."""

import datetime as dt
import io
import json
from decimal import Decimal

import openpyxl
import pyarrow.parquet as pq
import pytest
from openpyxl.utils.escape import unescape

from hushroom._plan.types import BOOLEAN, DATE, INTEGER, NUMBER, TEXT, TIMESTAMP, decimal
from hushroom._results import workbook
from hushroom._results.parquet import as_parquet
from tests.answers import answer_with

TYPES = [BOOLEAN, TEXT, DATE, TIMESTAMP, NUMBER, decimal(38, 2), INTEGER]
COLUMNS = [(f'{each.kind} "é"', each) for each in TYPES]
PLAIN = (True, "a", dt.date(2024, 2, 29), dt.datetime(2024, 1, 2, 3, 4, 5), 0.1 + 0.2)
ROWS = [
    (*PLAIN, Decimal("1.50"), 999_999_999_999_999),
    (False, "'\x00\\😀", dt.date.min, dt.datetime.max, 5e-324, Decimal("9" * 36 + ".99"), -(2**63)),
    (None,) * 7,
]


def parquet(answer, intervals=False):
    return pq.ParquetFile(io.BytesIO(as_parquet(answer._report(), intervals)))


def book(answer, intervals=False):
    return openpyxl.load_workbook(io.BytesIO(workbook.as_workbook(answer._report(), intervals)))


@pytest.mark.parametrize("rows", [ROWS, []])
def test_parquet_keeps_types_and_values(rows):
    answer = answer_with(COLUMNS, rows, notes=["it's ε\\"])
    file = parquet(answer)
    assert file.read().equals(answer.to_arrow())
    about = json.loads(file.metadata.metadata[b"hushroom"])
    assert (about["notes"], about["receipt"]) == (["it's ε\\"], "hr1.proof")


def test_parquet_numbers_repeated_names_and_keeps_the_order_of_rows():
    columns = [("n", INTEGER), ("N_2_low", INTEGER), ("N", INTEGER)]
    table = parquet(answer_with(columns, [(-n, 0, n) for n in range(5000)], 1), True).read()
    assert table.column_names == ["n", "N_2_low", "N_2", "N_2_low_2", "N_2_high"]
    assert table["N_2_high"].to_pylist() == list(range(1, 5001))


def test_an_empty_answer_still_has_its_interval_columns():
    file = parquet(answer_with([("g", TEXT), ("n", INTEGER)], []), True)
    assert file.schema.names == ["g", "n", "n_low", "n_high"]


def test_xlsx_has_real_numbers_and_dates_and_keeps_the_rest_as_text():
    saved = book(answer_with(COLUMNS, ROWS))
    _, plain, extreme, *_ = saved["Answer"].values
    assert plain == (True, "a", dt.datetime(2024, 2, 29), *PLAIN[3:], 1.5, 999_999_999_999_999)
    assert extreme[2:] == (
        "0001-01-01",
        "9999-12-31T23:59:59.999999",
        "5e-324",
        "9" * 36 + ".99",
        str(-(2**63)),
    )
    notes = str(list(saved["Notes"].values))
    for words in ("In 3 cells, a number", "In 2 cells, a date", "Charged ε = 0.5", "hr1.proof"):
        assert words in notes


@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-1", "@A1", "#N/A", " 007 ", "a\x1b\r\n\uffff", "_x0041_x0042_"]
)
def test_xlsx_text_stays_text_in_cells_headers_and_notes(text):
    saved = book(answer_with([(text, TEXT)], [(text,)], notes=[text]))
    for cell in (saved["Answer"]["A1"], saved["Answer"]["A2"], saved["Notes"]["B1"]):
        assert (cell.data_type, unescape(cell.value)) == ("s", text)


def test_xlsx_marks_cut_text_and_continues_on_another_sheet(monkeypatch):
    monkeypatch.setattr(workbook, "MAX_ROWS", 2)
    saved = book(answer_with([("t", TEXT)], [("😀" * 20_000,), ("b",), ("c",)]))
    assert saved.sheetnames == ["Answer", "Notes", "Answer 2"]
    assert list(saved["Answer 2"].values) == [("t",), ("c",)]
    cut = saved["Answer"]["A2"].value
    assert cut.endswith("😀… [cut]")
    assert len(cut.encode("utf-16-le")) <= 2 * 32_767
    assert "[cut]" in saved["Notes"]["B1"].value
    assert "2 sheets" in saved["Notes"]["B2"].value
