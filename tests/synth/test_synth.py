"""Synthetic tables, as a steward makes them."""

import datetime as dt
import json
import random
import sqlite3
import sys
from collections import Counter
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import hushroom
from hushroom._cli.main import run
from hushroom._synth.estimation import library
from hushroom._workspace.synthesis import synthesising
from tests.support import HUGE, one_table, open_shop

KINDS = {"pid": list(range(2000)), "kind": ["a", "b"] * 1000}


def test_every_type_keeps_its_name_its_values_and_its_nulls(tmp_path, unlinked):
    pairs = {
        "pid": None,
        'od"d': ["x'y", "=1+1"],
        "flag": [True, None],
        "count": [-(2**40), 7],
        "price": [Decimal("9.99"), Decimal("-120.50")],
        "ratio": [0.125, float("inf")],
        "day": [dt.date(1961, 3, 4), None],
        "at": [dt.datetime(2024, 2, 29, 13, 5)] * 2,
    }
    cells = {name: (pair or []) * 200 for name, pair in pairs.items()}
    cells |= {"pid": [f"p{n}" for n in range(400)], "note": [f"own {n}" for n in range(400)]}
    workspace = one_table(tmp_path, cells)
    made = workspace.synth("T", epsilon=HUGE)
    found = dict(zip(made.columns, map(Counter, zip(*made.rows, strict=True)), strict=True))
    assert made.to_arrow().schema == pq.read_schema(tmp_path / "t.parquet")
    for name in ('od"d', "flag", "price", "day"):
        assert found[name] == Counter(cells[name])
    assert found["ratio"] == {0.125: 200, None: 200}
    assert found["count"] == {-1_099_510_000_000: 200, 7: 200}
    assert {each.date() for each in found["at"]} == {dt.date(2024, 2, 29)}
    assert found["note"] == {None: 400}
    assert len(found["pid"]) == 400
    assert not found["pid"].keys() & set(cells["pid"])
    assert any("to learn any for note" in each for each in made.notes)


def test_numbers_keep_their_decimal_places(tmp_path, unlinked):
    whole = [float(n % 700 - 200) for n in range(3000)]
    cells = {"pid": range(3000), "whole": whole, "cents": [each / 100 for each in whole]}
    made = one_table(tmp_path, cells).synth("t", epsilon=HUGE)
    assert all(row[1].is_integer() and round(row[2], 2) == row[2] for row in made.rows)
    assert min(made.rows, key=lambda row: row[1])[1] < -150


def test_rows_are_bounded_through_a_key_path(shop_data, tmp_path, unlinked):
    made = open_shop(shop_data, tmp_path).synth("lines", columns="n,kind", epsilon=HUGE)
    real = pq.read_table(shop_data / "lines.parquet")["n"].to_pylist()
    assert made.columns == ["n", "kind"]
    assert Counter(row[0] for row in made.rows) == Counter(real)
    cells = {"pid": [0] * 900 + list(range(1, 101)), "kind": ["a"] * 900 + ["b"] * 100}
    declared = {"max_rows_per_person": 2, "columns": {"kind": {"values": ["a", "b"]}}}
    made = one_table(tmp_path / "few", cells, **declared).synth("t", epsilon=HUGE)
    assert Counter(row[1] for row in made.rows) == {"a": 2, "b": 100}


def test_it_is_charged_once_and_more_rows_are_free(tmp_path, unlinked):
    workspace = one_table(tmp_path, KINDS, {"max_query_epsilon": 0.1})
    first = workspace.synth("t", name="kinds", to="acme")
    assert (first.charge.epsilon, first.charge.delta, first.replayed) == (1, 1e-7, False)
    again = hushroom.open(tmp_path).synth("t", rows=50)
    theirs = workspace.answer("kinds", rows=70, analyst="acme")
    for each, rows in ((again, 50), (theirs, 70), (workspace.answer(again.entry), len(first.rows))):
        assert (len(each.rows), each.charge.epsilon, each.replayed) == (rows, 0, True)
        assert hushroom.verify(each.to_dict()).kind == "answer"
    assert workspace.budget().spent == 1
    with pytest.raises(hushroom.Refused, match="not given to"):
        workspace.answer("kinds", analyst="bolt")
    edited = first.to_dict()
    edited["rows"][0][1] = "c"
    with pytest.raises(hushroom.VerificationError):
        hushroom.verify(edited)
    assert workspace.synth("t", fresh=True).charge.epsilon == 1
    workspace.refresh()
    assert workspace.synth("t").charge.epsilon == 1
    workspace.log.verify()
    assert workspace.report().totals["answers"] == 3


def test_an_edited_model_is_not_used(tmp_path, unlinked):
    made = (workspace := one_table(tmp_path, KINDS)).synth("t")
    with sqlite3.connect(tmp_path / ".hushroom/ledger/ledger.sqlite") as db:
        db.execute("""UPDATE stored SET body = replace(body, '"a"', '"z"') WHERE kind = 'model'""")
    with pytest.raises(hushroom.VerificationError, match="has been changed"):
        workspace.answer(made.entry)


def test_a_table_below_the_floor_is_withheld(tmp_path, unlinked):
    workspace = one_table(tmp_path, KINDS, {"min_cohort": 5000})
    made = workspace.synth("t", rows=10, quality=tmp_path / "page.html")
    assert (made.columns, made.rows) == (["pid", "kind"], [])
    assert "cohort floor" in made.notes[0]
    assert workspace.answer(made.entry, rows=5).rows == []


def test_a_table_with_no_rows_gives_no_error(tmp_path, unlinked):
    cells = {"pid": pa.nulls(2, pa.int64()), "kind": ["a", "b"], "size": [1, 2]}
    made = one_table(tmp_path, cells).synth("t", epsilon=HUGE, quality=tmp_path / "q.html")
    assert made.rows == []


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"epsilon": 1e21}, "max_release_epsilon"),
        ({"delta": 0}, "needs a δ"),
        ({"columns": ["kind", "kinds"]}, "did you mean kind"),
        ({"columns": ["pid"]}, "no column to model"),
        ({"columns": ["wide"]}, "1,001 values"),
        ({"columns": None}, "42 columns are too many"),
        ({"method": "aims"}, "did you mean aim"),
        ({"rows": 0}, "whole number"),
        ({"rows": 10**9}, "too many for one draw"),
        ({"to": ["acme"]}, "name"),
        ({"name": "7", "to": ["acme"]}, "cannot be used"),
        ({"quality": "page.pdf"}, "html"),
    ],
)
def test_what_cannot_work_is_refused_before_the_charge(tmp_path, options, words):
    cells = KINDS | {"wide": KINDS["pid"]} | {f"c{n}": KINDS["kind"] for n in range(40)}
    workspace = one_table(tmp_path, cells, columns={"wide": {"values": list(range(1001))}})
    with pytest.raises((hushroom.InputError, hushroom.Refused), match=words):
        workspace.synth("t", **{"columns": ["kind"]} | options)
    assert workspace.budget().spent == 0


def test_without_the_extra_it_says_how_to_install_it_and_still_draws(
    tmp_path, monkeypatch, unlinked
):
    made = (workspace := one_table(tmp_path, KINDS)).synth("t")
    monkeypatch.setattr(synthesising, "library", library)
    monkeypatch.setitem(sys.modules, "mbi", None)
    with pytest.raises(hushroom.InputError, match=r"hushroom\[synth\].*Nothing was charged"):
        workspace.synth("t", fresh=True)
    assert len(workspace.answer(made.entry, rows=3).rows) == 3


def test_the_command_saves_rows_and_a_page_where_text_stays_text(tmp_path, capsys, unlinked):
    one_table(tmp_path, KINDS | {"kind": ["<b>", "=1"] * 1000})
    out, page = tmp_path / "out.csv", tmp_path / "page.html"
    words = ["-C", str(tmp_path), "synth", "t", "--columns", "kind"]
    assert run([*words, "--rows", "20", "--output", str(out), "--quality", str(page)]) == 0
    assert set(out.read_text().splitlines()) == {"kind", "<b>", "'=1"}
    assert "&lt;b&gt;" in page.read_text()
    assert "50.0%" in page.read_text()
    capsys.readouterr()
    assert run([*words, "--rows", "2", "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["charge"]["epsilon"] == 0


@pytest.mark.slow
@pytest.mark.parametrize("method", ["aim", "mst"])
def test_each_method_finds_a_link_between_columns(tmp_path, method):
    """Independent columns would agree in a quarter of rows. Noise is 1% of each cell."""
    chance = random.Random(1)
    a, c = ([chance.choice("wxyz") for _ in range(20_000)] for _ in range(2))
    workspace = one_table(tmp_path, {"a": a, "b": a, "c": c}, one_row_per_person=True)
    rows = workspace.synth("t", epsilon=1, method=method).rows
    assert 19_000 < len(rows) < 21_000
    assert sum(row[0] == row[1] for row in rows) > 0.85 * len(rows)
    assert sum(row[0] == row[2] for row in rows) < 0.35 * len(rows)
