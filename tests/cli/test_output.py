"""`--output`, `--plot` and `--practice`: what is written, and what happens when it cannot be."""

import errno
import os
import sys

import openpyxl
import pyarrow.parquet as pq
import pytest

import hushroom
from hushroom._plan.types import INTEGER, TEXT
from tests.answers import answer_with
from tests.support import write_people

SQL = "SELECT region, COUNT(*) AS n FROM people GROUP BY region"


@pytest.fixture
def people(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = {"path": "people.csv", "person": "pid", "columns": {"region": {"values": ["north"]}}}
    with hushroom.open(
        write_people(tmp_path, table=table | {"max_rows_per_person": 1})
    ) as workspace:
        yield workspace


def answering(monkeypatch, **options):
    def query(self, sql, *, practice, **_):
        return answer_with(practice=practice, **options)

    monkeypatch.setattr(hushroom.Workspace, "query", query)


def test_one_answer_goes_to_every_format_for_one_charge(cli, people, tmp_path, monkeypatch):
    first = cli("publish", SQL, "--name", "r", "--to", "ann", "--output", "a.XLSX", "--intervals")
    assert (first.code, first.out) == (0, "")
    spent = people.budget().spent
    with monkeypatch.context() as without:
        without.setitem(sys.modules, "pyarrow", None)
        assert cli("query", SQL, "--output", "a.parquet", "--intervals").code == 0
    assert "north" in cli("answer", "r", "--plot", "a.pdf").out
    assert cli("answer", "r", "--output", "a.json").code == 0
    assert cli("log", "verify", "a.json").code == 0
    header, *rows = openpyxl.load_workbook("a.XLSX")["Answer"].values
    assert header == ("region", "n", "n_low", "n_high")
    assert pq.read_table("a.parquet").to_pylist() == [
        dict(zip(header, r, strict=True)) for r in rows
    ]
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    assert people.budget().spent == spent


@pytest.mark.parametrize(
    ("arguments", "absent", "words"),
    [
        (["--output", "a.xls"], None, ".parquet or .xlsx"),
        (["--plot", "a.jpg"], None, ".svg or .pdf"),
        (["--plot", "no/a.png"], None, "folder does not exist"),
        (["--output", "folder.csv"], None, "cannot write"),
        (["--plot", ".hushroom/a.png"], None, "file of the workspace"),
        (["--output", "a.xlsx"], "openpyxl", "pip install openpyxl"),
        (["--plot", "a.png"], "matplotlib.figure", 'pip install "hushroom[plot]"'),
    ],
)
def test_a_bad_destination_costs_nothing(
    cli, people, tmp_path, monkeypatch, arguments, absent, words
):
    (tmp_path / "folder.csv").mkdir()
    if absent:
        monkeypatch.setitem(sys.modules, absent, None)
    result = cli("query", SQL, *arguments)
    assert (result.code, people.budget().spent) == (2, 0)
    assert words in result.err


def test_a_full_disk_loses_neither_the_answer_nor_the_old_file(cli, people, tmp_path, monkeypatch):
    def fill_up(path, content):
        path.write_text("half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (tmp_path / "a.csv").write_text("old")
    monkeypatch.setattr(type(tmp_path), "write_bytes", fill_up)
    result = cli("query", SQL, "--output", "a.csv")
    assert (result.code, (tmp_path / "a.csv").read_text()) == (2, "old")
    assert not list(tmp_path.glob("*.draft"))
    assert "north" in result.out
    for failed in (result.err, cli("query", SQL, "--output", "a.csv", "--format", "json").err):
        entry = failed.split("hushroom answer ")[1].split('"')[0]
        assert cli("answer", entry).out == result.out


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_saving_keeps_a_link_and_its_file_s_mode(cli, people, tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "a.csv").symlink_to("real")
    assert cli("query", SQL, "--output", "a.csv").code == 0
    assert "north" in (tmp_path / "real").read_text()
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("format_", ["table", "csv"])
def test_a_terminal_obeys_nothing_in_values_names_or_notes(cli, people, monkeypatch, format_):
    odd = "[red]:smile:[/x]\x1b]0;t\x07\x9b\u202e"
    answering(monkeypatch, columns=[(odd, TEXT)], rows=[(odd,)], notes=[f"{odd}\nCharged"])
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    result = cli("query", SQL, "--format", format_)
    spelt = r"[red]:smile:[/x]\x1b]0;t\x07\x9b\u202e"
    assert result.out.count(spelt) == 2
    assert rf"note: {spelt}\nCharged" in result.err


def test_practice_is_marked_everywhere_and_has_no_charge(cli, people, tmp_path, monkeypatch):
    answering(monkeypatch, columns=[("g", TEXT), ("n", INTEGER)], rows=[("a", 5)], error=1)
    table = cli("query", SQL, "--practice", "--plot", "a.svg")
    as_json = cli("query", SQL, "--practice", "--output", "a.xlsx", "--format", "json")
    as_csv = cli("query", SQL, "--practice", "--output", "a.parquet", "--format", "csv")
    answer = people.query(SQL, practice=True)
    assert as_json.json["practice"] is True
    for text in (
        *(table.out, table.err, as_json.out, as_csv.err, str(answer), answer._repr_html_()),
        (tmp_path / "a.svg").read_text(),
        str(list(openpyxl.load_workbook("a.xlsx")["Notes"].values)),
        str(pq.read_metadata("a.parquet").metadata),
    ):
        assert "FAKE PRACTICE DATA" in text
        assert "Charged" not in text
        assert "hr1." not in text
