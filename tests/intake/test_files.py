"""Files give the same answer however they were saved, and no row can change a type."""

import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import hushroom
from tests.support import exact, open_files, write_settings

CLEAN = "pid,town,amount\n1,Zoë,1.5\n2,Leeds,2.5\n"
SQL = "SELECT town, SUM(amount) FROM t GROUP BY 1"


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
        "Rows of t.csv that do not fit its columns, and are skipped: 2, at line 4, 6.",
        "Values of x in t.csv that do not fit its type, and are read as NULL: 2, at line 3, 7.",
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
        ({"t.json": '[{"pid": 1}]\n'}, "not JSON Lines"),
        ({"t.xls": b"\xd0\xcf\x11\xe0"}, "format that cannot be read"),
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
    assert "2, at line 3, 9." in workspace.check()[0].warnings[0]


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
    text = "pid,day,spend\n" + "1,2024-03-17,12\n" * 9 + "2,soon,a lot\n"
    workspace = open_files(tmp_path, {"t.csv": text})
    day, spend = workspace.check()[0].warnings
    assert day.startswith("day is read as text. If it should be date")
    assert spend.endswith("1, at line 11.")
    notes = str(workspace.explain("SELECT SUM(spend::DOUBLE) FROM t WHERE day > '2024-03-10'"))
    assert "day is text, so it is compared letter by letter" in notes
    assert "spend is text. A value that does not convert" in notes


def test_a_file_that_loses_its_header_shows_no_cell(tmp_path):
    workspace = open_files(tmp_path, {"t.csv": "pid,name\nu1,Ada\n"})
    workspace.check()
    (tmp_path / "t.csv").write_text("u1,Ada\npid,Ada\n")
    with pytest.raises(hushroom.InputError, match="no line with all of") as raised:
        workspace.query("SELECT COUNT(*) FROM t")
    assert "Ada" not in str(raised.value)


def test_a_later_json_key_adds_no_column_and_the_steward_is_told(tmp_path):
    workspace = open_files(tmp_path, {"t.jsonl": '{"pid": 1}\n{"pid": 2, "x": 5}\n'})
    assert list(workspace.check()[0].columns) == ["pid", "x"]
    (tmp_path / "t.jsonl").write_text('oops\n{"pid": 3, "hiv": true}\n')
    (report,) = workspace.check()
    assert (report.rows, list(report.columns)) == (1, ["pid", "x"])
    assert [each[-10:] for each in report.warnings] == ["at line 1.", "at line 2."]


@pytest.mark.parametrize(
    ("first", "later", "settings"),
    [
        ("ID,Say\n1,a\n", "ID,Say\n1,a\n2,a\n7,note\n", {"names": ["pid", "note"]}),
        (",pid,note\n0,1,a\n", ",pid,note\n0,1,a\n1,2,a\n2,7,my column0 pid note x\n", {}),
        ('{"pid": 1, "x": "a"}\n', '{"pid": 7, "x": "a\\r\\nb"}\n{"pid": 1}\n{"pid": 2}\n', {}),
        ("a1,5\n", "PAR1,5\na1,5\na2,5\n", {"header": False, "names": ["pid", "x"]}),
        ("pid,x\n1,5\n", "\ufeffpid,x\n1,5\n\ufeffpid,x\n\ufeff2,5\n3,5\n", {}),
    ],
    ids=["a cell like a name", "a cell like the header", "line ends", "magic bytes", "marks"],
)  # fmt: skip
def test_no_later_row_changes_how_the_file_is_read(tmp_path, first, later, settings):
    workspace = open_files(tmp_path, {"t.txt": first}, **settings)
    columns = workspace.check()[0].columns
    (tmp_path / "t.txt").write_text(later, encoding="utf-8")
    assert exact(workspace, "SELECT COUNT(*) FROM t") == [(3,)]
    assert workspace.check()[0].columns == columns


def test_a_new_column_is_taken_at_once_and_a_dropped_one_by_the_steward(tmp_path):
    workspace = open_files(tmp_path, {"t.csv": "pid,a,b\n1,2,3\n"})
    workspace.check()
    (tmp_path / "t.csv").write_text("b;c;a;pid\n1;2;3;4\n")
    assert exact(workspace, "SELECT SUM(c) FROM t") == [(2,)]
    (tmp_path / "t.csv").write_text("pid,a,c\n1,2,5\n")
    with pytest.raises(hushroom.InputError, match="hushroom check"):
        workspace.query("SELECT SUM(c) FROM t")
    assert list(workspace.check()[0].columns) == ["pid", "a", "c"]
    assert exact(workspace, "SELECT SUM(c) FROM t") == [(5,)]
