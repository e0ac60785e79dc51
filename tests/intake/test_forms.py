"""A file gives the clean file's rows however it was saved."""

import csv
import datetime as dt
import gzip
import io
import json
import unicodedata

import openpyxl
import pytest

import hushroom
from hushroom._intake import loading
from hushroom._workspace.tables import Tables
from tests.support import exact, open_files

NAMES = ["pid", "town", "zip", "amount", "day", "country"]
ROWS = [
    (17850, "Zoë", "01234", 1234.5, dt.date(2024, 1, 31), "NA"),
    (2, 'a, "b"', "90210", -2.25, dt.date(2024, 2, 1), "GB"),
    (17850, None, "01234", None, None, "GB"),
]
TYPES = ["integer", "text", "text", "number", "date", "text"]


def saved(delimiter=",", missing="", header=NAMES, **forms):
    """`forms` has a function for each column that is written in another way."""
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter, lineterminator="\n")
    writer.writerows([header] if header else [])
    for row in ROWS:
        cells = zip(NAMES, row, strict=True)
        writer.writerow(missing if v is None else forms.get(n, str)(v) for n, v in cells)
    return out.getvalue()


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Data")
    for row in (["Customers"], [], NAMES, *((*r[:2], int(r[2]), *r[3:]) for r in ROWS)):
        sheet.append(row)
    for cell in sheet["C"]:
        cell.number_format = "00000"
    book.save(out := io.BytesIO())
    return out.getvalue()


def european(amount):
    return f"{amount:,.2f} €".translate(str.maketrans(",.", ".,"))


def dated(pattern):
    return saved(day=lambda day: day.strftime(pattern))


CLEAN = saved()
JSON = "".join(
    json.dumps({n: v for n, v in zip(NAMES, row, strict=True) if v is not None}, default=str) + "\n"
    for row in ROWS
)
FORMS = {
    "clean": CLEAN,
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16 with tabs": saved("\t").encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-le"),
    "windows-1252 with cr": CLEAN.replace("\n", "\r").encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2).rstrip(),
    "whitespace": saved(" ", "?").replace("17850 ", "  17850    "),
    "decimal commas": saved(";", amount=european, day=lambda day: day.strftime("%d.%m.%Y")),
    "accounting": saved(amount=lambda v: f"${v:,.2f}" if v > 0 else f"(${-v})"),
    "spaced thousands": saved("|", amount=lambda v: f"{v:,}".replace(",", "\u202f")),
    "titles": "sep=,\nSales, 2024\nExported:,1 May,,,,\n,,,,,\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\n2", "\n\n,,,,,\n2") + "\n\n",
    "spaces and case": CLEAN.replace("pid,town", " PID , Town").replace(",Zoë,", ", Zoë\xa0,"),
    "a delimiter at each end": CLEAN.replace("\n", ",\n"),
    "day first": dated("%d/%m/%Y"),
    "month first": dated("%m/%d/%y"),
    "month names": dated("%a, %B %d, %Y"),
    "short month names": dated("%d-%b-%y"),
    "NULL": saved(missing="NULL"),
    "#N/A": saved(missing="#N/A"),
    "NA among numbers": CLEAN.replace(",,,", ",NA,-,"),
    "dressed ids": CLEAN.replace("\n17850,,", "\n17850.0,,").replace("\n17850,Z", '\n"17,850",Z'),
    "json lines": JSON,
    "xlsx": workbook(),
}


def read(workspace):
    context = workspace._context
    dataset = context.catalog().dataset(None)
    tables = Tables(context, dataset, context.standing(dataset))
    with context.database.session() as connection:
        rows = connection.execute(tables.rows("t", ())).fetchall()
    columns = tables.schema["t"].columns
    assert tables.stores["t"].problems() == []
    return [each.name.lower() for each in columns], [str(each.type) for each in columns], rows


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_rows(tmp_path, form):
    assert read(open_files(tmp_path, {"t.dat": FORMS[form]})) == (NAMES, TYPES, ROWS)


def test_a_file_with_no_header_keeps_its_first_row_out_of_the_names(tmp_path):
    files = {"t.csv": saved(header=None)}
    names, types, rows = read(open_files(tmp_path, files, person="column0"))
    assert (names[:2], types, rows) == (["column0", "column1"], TYPES, ROWS)
    assert read(open_files(tmp_path, files, names=NAMES)) == (NAMES, TYPES, ROWS)


def test_times_are_read_in_utc(tmp_path):
    spellings = ["2024-03-01T14:05:00+01:00", "1 Mar 2024 1:05 PM", "2024/03/01 13:05:00.000Z"]
    text = "pid,at\n" + "".join(f"1,{each}\n" for each in spellings)
    assert (
        read(open_files(tmp_path, {"t.csv": text}))[2] == [(1, dt.datetime(2024, 3, 1, 13, 5))] * 3
    )


@pytest.mark.parametrize(
    ("text", "sql", "setting", "answers"),
    [
        ("pid,x\n1,03/04/2026\n", "SUM(month(x))", "date_order", {"dmy": 4, "mdy": 3}),
        ("pid;x\n1;1.250\n", "SUM(x)", "decimal_mark", {".": 1.25, ",": 1250}),
    ],
)
def test_an_ambiguous_column_is_refused_until_its_setting_decides(
    tmp_path, text, sql, setting, answers
):
    workspace = open_files(tmp_path, {"t.csv": text})
    with pytest.raises(hushroom.InputError, match=f"{setting}.*Nothing was charged"):
        workspace.query(f"SELECT {sql} FROM t")
    assert setting in workspace.check()[0].warnings[0]
    assert exact(workspace, "SELECT COUNT(*) FROM t") == [(1,)]
    for choice, answer in answers.items():
        decided = open_files(tmp_path, {}, "t.csv", **{setting: choice})
        assert decided.query(f"SELECT {sql} FROM t", epsilon=1e15).rows == [(answer,)]


def test_late_rows_decide_as_early_ones_would(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "_SAMPLE_CELLS", 0)
    text = (
        "pid;day;empty;price;unclear\n"
        + "1;03/04/2026;;$5;5\n" * 1100
        + "2;04/13/2026;12,5;€5;1.500\n"
    )
    workspace = open_files(tmp_path, {"t.csv": text})
    assert exact(workspace, "SELECT SUM(month(day)), SUM(empty) FROM t") == [(3304, 12.5)]
    (report,) = workspace.check()
    assert report.columns["price"] == "text"
    assert any(each.startswith("unclear has numbers like") for each in report.warnings)


def test_a_number_that_is_stored_as_one_keeps_its_point(tmp_path):
    text = '{"pid": 1, "kg": 1.234, "typed": "38,5", "grouped": "1.313"}\n'
    assert read(open_files(tmp_path, {"t.jsonl": text}, decimal_mark=","))[2] == [
        (1, 1.234, 38.5, 1313)
    ]


@pytest.mark.parametrize(("first", "kind"), [("5", int), ("a5", str)])
def test_a_person_is_one_person_in_every_later_spelling(tmp_path, first, kind):
    workspace = open_files(tmp_path, {"t.csv": f"pid;x\n{first};1\n"})
    read(workspace)
    spellings = ["17000", "17.000", "17,000", "17000.0", "17000,0", '="17000"', "'17000"]
    (tmp_path / "t.csv").write_text("pid;x\n" + "".join(f"{each};1\n" for each in spellings))
    assert {row[0] for row in read(workspace)[2]} == {kind(17000)}


def test_a_year_in_the_first_row_does_not_make_it_a_header(tmp_path):
    files = {"t.csv": "Ada,1984,flu\nBo,1990,cold\n"}
    assert len(read(open_files(tmp_path, files, person="column0"))[2]) == 2


def test_what_only_looks_like_a_number_or_a_date_stays_text(tmp_path):
    text = "pid,price,version,phone,part\n1,£5,1.2.10,+441134960000,12E3\n2,$5,1.2.11,5,7\n"
    assert read(open_files(tmp_path, {"t.csv": text}))[1] == ["integer", *["text"] * 4]


def test_the_stewards_marks_and_types_win(tmp_path):
    text = "pid,country,x,day,answer\n1,NA,-99,46082,?\n"
    declared = {"day": {"type": "date"}}
    workspace = open_files(tmp_path, {"t.csv": text}, missing=["NA", -99], columns=declared)
    assert read(workspace)[2] == [(1, None, None, dt.date(2026, 3, 1), "?")]


def test_totals_and_repeated_headers_are_skipped_and_reported(tmp_path):
    text = "pid,x\n1,5\npid,x\n2,6\nTotal,11\n"
    (report,) = open_files(tmp_path, {"t.csv": text}).check()
    assert (report.rows, report.columns) == (2, {"pid": "integer", "x": "integer"})
    assert report.warnings[0].endswith("are skipped: 2, at line 3, 5.")


def test_a_merged_cell_belongs_to_each_row_that_it_covers(tmp_path):
    book = openpyxl.Workbook()
    for row in (["pid", "region"], [1, "north"], [2], [3]):
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save(tmp_path / "t.xlsx")
    assert read(open_files(tmp_path, {}, "t.xlsx"))[2] == [(1, "north"), (2, "north"), (3, None)]


def test_an_odd_identifier_among_numbers_is_pointed_out(tmp_path):
    (report,) = open_files(tmp_path, {"t.csv": "pid\n1\n2\n3\n(3 rows affected)\n"}).check()
    assert report.warnings[0].endswith("may be a footer or a stand-in: 1, at line 5.")
