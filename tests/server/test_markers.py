"""Whatever goes wrong, no private value or file name leaves the server."""

import pytest

import hushroom
from hushroom._workspace.visits.discretion import discreet
from tests.server.support import Served, refusal
from tests.server.world import COUNT, MARKER, write_world

pytestmark = pytest.mark.slow

PRYING = [
    "SELECT note FROM people",
    "SELECT note, COUNT(*) FROM people GROUP BY note",
    "SELECT pid, COUNT(*) FROM orders GROUP BY pid",
    "SELECT MAX(note), MIN(pid) FROM people",
    "SELECT mode(note) FROM people",
    "SELECT SUM(CAST(note AS INTEGER)) FROM people",
    "SELECT COUNT(*) FROM people WHERE CAST(note AS DATE) > DATE '2020-01-01'",
    "SELECT COUNT(error(note)) FROM people",
    "SELECT COUNT(*) FROM people WHERE regexp_matches('a', '(' || note)",
    "SELECT * FROM read_csv('*/*.csv')",
]


def test_queries_that_pry_get_no_marker(server):
    responses = [
        server("analyst", f"POST /v1/{action}", {"sql": sql, "epsilon": 1} | more)
        for sql in PRYING
        for action, more in (("query", {}), ("query", {"practice": True}), ("explain", {}))
    ]
    assert {each.status_code for each in responses} >= {200, 403}
    assert MARKER not in "".join(each.text for each in responses) + server.printed()


def test_a_fault_in_the_files_is_told_without_their_names_or_cells(tmp_path):
    tokens = write_world(tmp_path)
    (file,), settings = tmp_path.glob(f"*/{MARKER}.csv"), tmp_path / "hushroom.yaml"
    rows = file.read_text().partition("\n")[2]
    faults = [
        lambda: file.write_text(rows),
        lambda: file.write_bytes(b"PAR1" + rows.encode()),
        file.unlink,
        lambda: (tmp_path / "purchases.parquet").write_text(MARKER),
        lambda: settings.write_text(
            settings.read_text().replace(f"path: {MARKER}", f"path: [{MARKER}")
        ),
    ]
    with Served(tmp_path, tokens) as server:
        for fault in faults:
            fault()
            failed = [
                server("analyst", "POST /v1/query", {"sql": COUNT, "fresh": True}),
                server("steward", "POST /v1/risk", {"table": "people", "dataset": "shop"}),
            ]
            others = [
                server("party", "GET /v1/rooms/campaign"),
                server("analyst", "GET /v1/schema?dataset=shop"),
            ]
            for each in failed:
                assert refusal(each)[0] == 400 and "hushroom check" in each.text
            for each in failed + others:
                assert MARKER not in each.text and str(tmp_path) not in each.text
        assert MARKER not in server.printed() + server("auditor", "GET /metrics").text


def test_the_error_that_is_held_back_does_have_a_marker(tmp_path):
    write_world(tmp_path)
    next(tmp_path.glob(f"*/{MARKER}.csv")).unlink()
    with pytest.raises(hushroom.InputError, match=MARKER) as raised:
        hushroom.open(tmp_path).query(COUNT)
    shown = discreet(raised.value, tmp_path)
    assert MARKER not in str(shown) and shown.hint.endswith("Nothing was charged.")
