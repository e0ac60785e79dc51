"""Files give the same answer however they were saved, and no row can change a type."""

import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import hushroom
from tests.support import exact, write_settings

CLEAN = 'pid,town,amount,day\n1,Zoë,1.5,2024-01-31\n2,"a, ""b""",2.5,2024-02-01\n'
CLEAN += '2,Zoë,,2024-02-01\n3,"a, ""b""",4,\n'
SQL = "SELECT town, COUNT(*), SUM(amount), COUNT(DISTINCT pid), SUM(month(day)) FROM t GROUP BY 1"
ANSWER = [("Zoë", 2, 1.5, 2, 3), ('a, "b"', 2, 6.5, 2, 2)]


def open_files(folder, files, path=None, **settings):
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    table = {"path": path or next(iter(files)), "person": "pid", **settings}
    return hushroom.open(write_settings(folder, {"t": table}))


def delimited(delimiter):
    return CLEAN.replace(",", delimiter).replace(f'"a{delimiter} ', '"a, ')


FORMS = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "semicolons": delimited(";"),
    "tabs": delimited("\t"),
    "empty rows": "\n" + CLEAN.replace("\n2", "\n\n,,,\n2") + "\n\n",
    "spaces and case": CLEAN.replace("pid,town", " PID , Town").replace(",Zoë,", ", Zoë ,"),
    "missing marks": CLEAN.replace(",,", ",NA,").replace(",\n", ",?\n"),
    "float ids": CLEAN.replace("\n2,Zoë", "\n2.0,Zoë"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_answer(tmp_path, form):
    workspace = open_files(tmp_path, {"t.csv": FORMS[form]})
    assert exact(workspace, SQL) == ANSWER
    assert [(report.rows, report.warnings) for report in workspace.check()] == [(4, [])]


def test_a_glob_matches_columns_by_name(tmp_path):
    workspace = open_files(tmp_path, {"a.csv": "pid,x\n1,10\n", "b.csv": "X;pid\n20;1\n"}, "*.csv")
    assert exact(workspace, "SELECT SUM(x), COUNT(DISTINCT pid) FROM t") == [(30, 1)]


def test_parquet_files_of_different_types_are_one_table(tmp_path):
    pq.write_table(pa.table({"pid": [1], "x": pa.array([1], pa.int8())}), tmp_path / "a.parquet")
    pq.write_table(pa.table({"x": [0.5, 2.0], "pid": [1.0, float("nan")]}), tmp_path / "b.parquet")
    workspace = open_files(tmp_path, {}, "*.parquet")
    assert exact(workspace, "SELECT SUM(x), COUNT(DISTINCT pid) FROM t") == [(1.5, 1)]


def test_one_person_is_one_person_in_every_type(tmp_path):
    pq.write_table(pa.table({"pid": [17850.0, 3.0]}), tmp_path / "a.parquet")
    (tmp_path / "b.csv").write_text("pid\n17850\n17850.0\nC3\n")
    tables = {n: {"path": p, "person": "pid"} for n, p in (("a", "a.parquet"), ("b", "b.csv"))}
    workspace = hushroom.open(write_settings(tmp_path, tables))
    assert exact(workspace, "SELECT COUNT(*), COUNT(DISTINCT pid) FROM a JOIN b USING (pid)") == [
        (2, 1)
    ]


def test_codes_stay_text_and_a_late_change_of_type_is_seen(tmp_path):
    rows = "1,01234,12345678901234567890123,5,NA\n" * 30_000 + "2,9,1,5.5,NA\n"
    (report,) = open_files(tmp_path, {"t.csv": "pid,zip,card,x,country\n" + rows}).check()
    assert list(report.columns.values()) == ["integer", "text", "text", "number", "text"]


def test_later_rows_change_no_type_and_fail_no_query_but_the_steward_is_told(tmp_path):
    workspace = open_files(tmp_path, {"t.csv": "pid,x\n1,10\n"})
    assert exact(workspace, "SELECT SUM(x) FROM t") == [(10,)]
    (tmp_path / "t.csv").write_bytes(b"pid,x\n1,10\n2,ten\n3,1,2\n,5\n4\n5,\xff\x00\n6,7\n")
    answer = workspace.query("SELECT SUM(x), COUNT(*) FROM t", epsilon=1e15, fresh=True)
    assert answer.rows == [(17, 4)]
    assert not any("fit" in note for note in answer.notes)
    assert workspace.check()[0].warnings == [
        "Rows of t.csv that do not fit its header are skipped: 2, first at line 4, 6.",
        "Values of x that do not fit its type are read as NULL: 2.",
        "Rows that belong to no person are left out: 1.",
    ]


def test_a_declared_type_wins(tmp_path):
    workspace = open_files(
        tmp_path,
        {"t.csv": "pid,x\n1,0.10\n2,0.20\n3,oops\n"},
        columns={"x": {"type": "decimal(10,2)"}},
    )
    assert str(exact(workspace, "SELECT SUM(x) FROM t")[0][0]) == "0.30"


def test_explain_needs_no_file_once_types_are_pinned_and_a_query_is_not_charged(tmp_path):
    workspace = open_files(tmp_path, {"t.csv": CLEAN})
    before = workspace.explain(SQL)
    (tmp_path / "t.csv").unlink()
    assert workspace.explain(SQL) == before
    with pytest.raises(hushroom.InputError, match="no file matches"):
        workspace.query(SQL)
    assert workspace.budget().spent == 0


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"t.csv": ""}, "is empty"),
        ({"t.csv": "pid,PID\n1,2\n"}, "twice"),
        ({"t.csv": b"PK\x03\x04\x00\x00"}, "CSV or Parquet"),
        ({"t.csv": '{"pid": 1}\n'}, "CSV or Parquet"),
        ({"t.csv": gzip.compress(CLEAN.encode())[:-20]}, "damaged gzip"),
        ({"t.parquet": b"PAR1 and no more"}, "not a readable Parquet"),
        ({"t1.csv": "pid,x\n", "t2.csv": "pid,y\n"}, "only one has a column x"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_costs_nothing(tmp_path, files, words):
    workspace = open_files(tmp_path, files, "t*")
    with pytest.raises(hushroom.InputError, match=words):
        workspace.query("SELECT COUNT(*) FROM t")
    assert workspace.budget().spent == 0


@pytest.mark.parametrize(
    "stray", ['7,"abc,1', '7, "abc,1', '7,"a"b,1', '"', "7," + "x" * 2_100_000 + ",1"], ids=range(5)
)
def test_a_malformed_row_takes_no_other_row_with_it(tmp_path, stray):
    rows = [
        "1,plain,1",
        stray,
        '2,12" pipe,1',
        '3,"two\nlines",1',
        '4, "spaced" ,1,',
        '5,"",1',
        "6,1",
    ]
    workspace = open_files(tmp_path, {"t.csv": "pid,note,x\n" + "\n".join(rows)})
    assert exact(workspace, "SELECT SUM(pid), SUM(length(note)) FROM t") == [(15, 28)]
    assert "2, first at line 3, 9." in workspace.check()[0].warnings[0]


def test_a_query_cannot_aim_at_a_cell_that_defeats_the_reader(tmp_path):
    cells = pa.array([b"fine", b"\xff\xfe"], pa.binary()).view(pa.string())
    pq.write_table(
        pa.table({"pid": [1, 3], "c": cells}), tmp_path / "t.parquet", write_statistics=False
    )
    workspace = open_files(tmp_path, {}, "t.parquet")
    for person in (4, 3):
        with pytest.raises(hushroom.InputError, match="cannot be decoded"):
            workspace.query(f"SELECT COUNT(c) FROM t WHERE pid = {person}")
    assert workspace.budget().spent == 0.1


def test_a_long_quoted_note_is_one_row_whatever_it_holds(tmp_path):
    note = "".join(f'{pid},say ""hi""\n' for pid in range(100, 5000))
    workspace = open_files(tmp_path, {"t.csv": f'pid,note\n1,"{note}"\n2,x\n'})
    assert exact(workspace, "SELECT COUNT(*), SUM(pid) FROM t") == [(2, 3)]
    assert "span several lines" in workspace.check()[0].warnings[0]


def test_steward_and_analyst_both_hear_of_figures_that_were_read_as_text(tmp_path):
    text = "pid,day,spend,region,age\n1,17/03/2024,£12.00,North,150\n"
    declared = {"region": {"values": ["north"]}, "age": {"range": [0, 120]}}
    workspace = open_files(tmp_path, {"t.csv": text}, columns=declared)
    warnings = workspace.check()[0].warnings
    assert [each.split(" is ")[0] for each in warnings[:3]] == ["day", "spend", "Rows whose region"]
    assert "age outside its range: 1" in warnings[3]
    notes = str(workspace.explain("SELECT SUM(spend::DOUBLE) FROM t WHERE day > '2024-03-10'"))
    assert "day is text, so it is compared letter by letter" in notes
    assert "spend is text. A value that does not convert" in notes
