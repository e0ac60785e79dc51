"""A forgotten person is in nothing that Hushroom holds, and does not come back."""

import duckdb
import pytest

import hushroom
from tests.support import HUGE, exact, write_settings

GONE, ORDER = 7_654_321, 9_876_543
TOTALS = """SELECT (SELECT COUNT(*) FROM people), (SELECT COUNT(*) FROM orders),
                   (SELECT COUNT(*) FROM lines)"""


@pytest.fixture
def workspace(tmp_path):
    duckdb.sql(f"SELECT unnest([1, 2, {GONE}]) AS pid, 'north' AS region").write_parquet(
        str(tmp_path / "people.parquet")
    )
    (tmp_path / "orders.csv").write_text(f"pid,oid\n1,1\n2,2\n{GONE}.0,{ORDER}\n")
    (tmp_path / "lines.csv").write_text(f"oid\n1\n2\n{ORDER}\n{ORDER}\n")
    tables = {
        "people": {"path": "people.parquet", "person": "pid"},
        "orders": {"path": "orders.csv", "person": "pid"},
        "lines": {"path": "lines.csv", "person": {"via": "oid", "references": "orders.oid"}},
    }
    return hushroom.open(write_settings(tmp_path, tables, {"partition_by": "region"}))


def traces(folder):
    """The files under .hushroom that hold the person's identifier, or their order's."""
    found = []
    for path in (each for each in (folder / ".hushroom").rglob("*") if each.is_file()):
        held = path.read_bytes()
        if path.suffix == ".parquet":
            held = str(duckdb.read_parquet(str(path)).fetchall()).encode()
        found += [path.name] * any(str(each).encode() in held for each in (GONE, ORDER))
    return found


def test_forgetting_erases_every_copy_and_refunds_nothing(workspace, tmp_path):
    assert exact(workspace, TOTALS) == [(3, 3, 4)]
    workspace.query(f"SELECT COUNT(*) FROM people WHERE region = 'north' AND pid <> {GONE}")
    kept = workspace.query("SELECT COUNT(*) FROM orders WHERE pid > 0", epsilon=HUGE)
    assert len(traces(tmp_path)) == 4
    spent = workspace.budget().spent

    erasure = workspace.forget(f" {GONE}.0")
    assert erasure.rows == {"people": 1, "orders": 1}
    assert (traces(tmp_path), workspace.budget().spent) == ([], spent)
    assert workspace.log.entries()[erasure.entry].keys() == {
        "entry",
        "kind",
        "time",
        "dataset",
        "who",
    }
    assert workspace.answer(kept.entry).rows == [(3,)]
    assert workspace.log.verify().entries > erasure.entry

    assert exact(workspace, TOTALS) == [(2, 2, 2)]
    assert traces(tmp_path) == []


def test_they_stay_out_of_later_files_even_with_new_columns(workspace, tmp_path):
    assert "No row has this identifier" in workspace.forget("404").notes[0]
    workspace.forget(GONE)
    (tmp_path / "orders.csv").write_text(f"pid,oid,new\n1,1,a\n404,2,a\n{GONE},{ORDER},a\n3,3,a\n")
    reopened = hushroom.open(tmp_path)
    reopened.explain(TOTALS)
    assert traces(tmp_path) == []
    assert exact(reopened, TOTALS) == [(2, 2, 1)]
    assert traces(tmp_path) == []


@pytest.mark.parametrize("identifier", ["", "NULL", "a\0", None])
def test_what_names_nobody_is_refused(workspace, identifier):
    with pytest.raises(hushroom.InputError, match="cannot be a person's identifier"):
        workspace.forget(identifier)
