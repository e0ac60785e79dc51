"""From a steward's files to a first answer: init, check, practice, and a warning in time."""

import json

import pytest
import yaml

import hushroom
from hushroom._cli.main import run
from hushroom._intake.store import TableStore
from tests.support import exact, open_files, write_settings

PEOPLE = 5000
BANDS = "SELECT age // 10 AS band, COUNT(*) FROM customers GROUP BY band"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("start") / "My Shop"
    folder.mkdir()
    tables = {
        "customers": ["id,Age,email", *(f"{n},{n % 100},u{n}@example.org" for n in range(PEOPLE))],
        "Orders 2026": [
            "Order ID,customer_id,product_id,receipt_no",
            *(f"{n},{n % 900},{n % 9},{n % 1800}" for n in range(2700)),
        ],
        "lines": ["order_id,qty", *(f"{n % 2700}.0,77123" for n in range(3000))],
        "products": ["product_id,price", *(f"{n},{n}.5" for n in range(9))],
    }
    for name, lines in tables.items():
        (folder / f"{name}.csv").write_text("\n".join(lines))
    return folder, hushroom.init(sorted(folder.glob("*.csv")), person="customer_id", folder=folder)


def test_init_finds_people_and_key_paths_and_makes_nothing_public(shop):
    folder, setup = shop
    text = (folder / "hushroom.yaml").read_text()
    dataset = yaml.safe_load(text)["datasets"]["My Shop"]
    assert {name: each["person"] for name, each in dataset["tables"].items()} == {
        "orders_2026": "customer_id",
        "customers": "id",
        "lines": {"via": "order_id", "references": "orders_2026.Order ID"},
    }
    assert dataset["tables"]["customers"]["columns"]["Age"] == {
        "type": "integer",
        "quasi_identifier": True,
    }
    columns = dataset["tables"]["orders_2026"]["columns"]
    assert [name for name, each in columns.items() if each.get("key")] == ["receipt_no"]
    assert (dataset["unit"], setup.left_out) == ("customer", ["products"])
    assert not any(each in text for each in ("example.org", "77123", "5000", "99"))
    assert len(list(folder.glob(".hushroom/tables/*"))) == 3


def test_init_says_what_the_floor_permits_and_names_direct_identifiers(shop):
    customers = next(each for each in shop[1].tables if each.table == "customers")
    assert "at most 5 groups" in customers.notes[-1]
    assert '"policy: low"' in customers.notes[-1]
    assert "going by its email addresses" in customers.warnings[0]


def test_init_overwrites_nothing_and_a_failure_leaves_nothing(shop, tmp_path):
    folder, _ = shop
    before = (folder / "hushroom.yaml").read_bytes()
    with pytest.raises(hushroom.InputError, match="already has"):
        hushroom.init(folder / "customers.csv", person="id", folder=folder)
    assert (folder / "hushroom.yaml").read_bytes() == before
    with pytest.raises(hushroom.InputError, match="did you mean customer_id"):
        hushroom.init(folder / "Orders*.csv", person="custmer_id", folder=tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_two_commands_give_a_first_answer(shop, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    files = [str(shop[0] / name) for name in ("customers.csv", "products.csv")]
    assert run(["init", files[0], "--person", "id", "--public", files[1]]) == 0
    capsys.readouterr()
    assert (
        run(
            [
                "query",
                "SELECT COUNT(*) FROM customers, products",
                "--epsilon",
                "0.5",
                "--format",
                "json",
            ]
        )
        == 0
    )
    assert json.loads(capsys.readouterr().out)["rows"][0][0] > PEOPLE


def test_explain_warns_only_from_what_has_been_released(shop):
    workspace = hushroom.open(shop[0])
    assert "withheld" not in str(workspace.explain(BANDS))
    answer = workspace.query("SELECT COUNT(*) FROM customers", epsilon=0.5)
    warning = next(each for each in workspace.explain(BANDS).notes if "wholly withheld" in each)
    assert f"(entry {answer.entry})" in warning
    assert "withheld" not in str(workspace.explain("SELECT AVG(age) FROM customers"))


def test_practice_is_free_fake_and_reads_no_private_row(shop, monkeypatch):
    workspace = hushroom.open(shop[0])
    spent = workspace.budget().spent
    monkeypatch.delattr(TableStore, "rows")
    sql = """SELECT age // 10 AS band, SUM(qty) FROM lines JOIN orders_2026 ON order_id = "Order ID"
             JOIN customers ON id = customer_id GROUP BY band"""
    answer = workspace.query(sql, practice=True, epsilon=0.5)
    assert len(answer.rows) >= 5
    assert (answer.practice, answer.charge.epsilon, workspace.budget().spent) == (True, 0, spent)
    assert "FAKE" in answer.notes[0]
    assert not workspace.explain(sql, epsilon=0.5).replayed


def test_practice_needs_only_declarations(tmp_path):
    columns = {"tier": {"values": ["a", "b"]}, "x": {"type": "number", "range": [5, 6]}}
    tables = {"t": {"path": "absent.csv", "person": "pid", "columns": columns}}
    rows = exact(
        hushroom.open(write_settings(tmp_path, tables)),
        "SELECT tier, AVG(x) FROM t GROUP BY 1",
        practice=True,
    )
    assert rows == [("a", pytest.approx(5.5, abs=0.05)), ("b", pytest.approx(5.5, abs=0.05))]


def test_check_reports_broken_paths_declarations_and_uneven_people(tmp_path):
    orders = ["pid,oid,size", "A,1,big", "a,1,huge", ",2,big"] + [
        f"p{n},{n + 9},big" for n in range(200)
    ]
    (tmp_path / "lines.csv").write_text(
        "oid,n\n1,1\n2,1\n3,99\n" + "9,1\n" * 300 + "".join(f"{n + 9},1\n" for n in range(200))
    )
    (tmp_path / "orders.csv").write_text("\n".join(orders))
    tables = {
        "orders": {"path": "orders.csv", "person": "pid", "columns": {"size": {"values": ["big"]}}},
        "lines": {
            "path": "lines.csv",
            "person": {"via": "oid", "references": "orders.oid"},
            "max_rows_per_person": 5,
            "columns": {"n": {"range": [0, 9]}},
        },
    }
    first, second = hushroom.open(write_settings(tmp_path, tables)).check()
    words = ["belong to no person", "only in case or leading zeros", "not among its declared"]
    words += ["leads to no person in orders are left out: 2", "more than one person: 1"]
    words += ["outside its range: 1", "stand-in such as guest", "scaled down: 1"]
    assert all(a in b for a, b in zip(words, first.warnings + second.warnings, strict=True))
    assert (second.contribution.most, second.contribution.median) == (301, 1)
    assert "totals will come out low" in second.notes[0]


def test_a_terminal_gets_a_progress_bar(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("hushroom._intake.progress._WORTH_A_BAR", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True, raising=False)
    monkeypatch.setenv("TERM", "xterm")
    open_files(tmp_path, {"t.csv": "pid\n1\n"}).check()
    assert "Reading t" in capsys.readouterr().err


def test_practice_borrows_nothing_from_a_table_that_waits_to_become_public(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text("pid,name\n1,Secret\n")
    tables = {name: {"path": f"{name}.csv", "person": "pid"} for name in "ab"}
    hushroom.open(write_settings(tmp_path, tables, {"officer": "olga"})).check()
    tables["b"] = {"path": "b.csv", "public": True}
    workspace = hushroom.open(write_settings(tmp_path, tables, {"officer": "olga"}))
    rows = exact(workspace, "SELECT name FROM a GROUP BY 1", practice=True)
    assert rows == [(f"fake {n}",) for n in (1, 2, 3, 4)]
