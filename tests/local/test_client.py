"""A device's budget and memory, and what it makes of each value."""

import json
import math
import os
import shutil
import subprocess
import sys
from decimal import Decimal

import pytest

from hushroom import local
from hushroom.local import Client
from tests.local.support import COLOURS, LONDON, MINUTES, terms_of

TERMS = terms_of(COLOURS).fields


class Awkward:
    def __str__(self):
        raise RuntimeError

    __float__ = __iter__ = __str__


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state.json"


def code_of(act, *arguments, **options):
    with pytest.raises(local.Error) as raised:
        act(*arguments, **options)
    return raised.value.code


def test_the_first_answer_stands_even_if_the_value_changes(state):
    first = Client(state, budget=1).report(TERMS, "red")
    reordered = json.dumps(dict(reversed(TERMS.items())), indent=2)
    assert Client(state, budget=0).report(reordered.encode("utf-16"), "blue") == first
    assert Client(state, budget=1).spent == 1
    assert "red" not in state.read_text() and state.stat().st_mode & 0o777 == 0o600


def test_renamed_or_altered_terms_are_paid_for_until_the_budget_stops_them(state):
    client, cheap = Client(state, budget=0.3), TERMS | {"epsilon": "0.1"}
    assert code_of(client.report, TERMS, "red") == "budget_exhausted" and client.spent == 0
    for change in ({}, {"survey": "other"}, {"values": ["red", "blue"]}):
        client.report(cheap | change, "red")
    assert code_of(client.report, cheap | {"epsilon": "0.10"}, "red") == "budget_exhausted"
    assert client.spent == 0.3


def test_nothing_is_reported_unless_its_cost_is_on_disk(state, monkeypatch):
    client = Client(state, budget=4)
    first = client.report(TERMS, "red")

    def full(descriptor):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert code_of(client.report, TERMS | {"survey": "other"}, "red") == "bad_state"
    assert (client.report(TERMS, "red"), client.spent) == (first, 1)


@pytest.mark.parametrize(
    ("damage", "code"),
    [
        (lambda text: "", "damaged_state"),
        (lambda text: text[:-20], "damaged_state"),
        (lambda text: "[]", "damaged_state"),
        (lambda text: text.replace('"epsilon": "1"', '"epsilon": "0"'), "damaged_state"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "bad_state"),
    ],
)
def test_a_damaged_state_is_refused_and_left_alone(state, damage, code):
    Client(state, budget=4).report(TERMS, "red")
    state.write_text(damaged := damage(state.read_text()))
    assert code_of(Client(state, budget=4).report, TERMS, "red") == code
    assert state.read_text() == damaged


def test_a_lone_copy_runs_and_its_processes_share_one_budget(tmp_path, state):
    shutil.copy(local.__file__, tmp_path)
    script = f"""
import sys
sys.path.insert(0, ".")
import local
client = local.Client("state.json", budget=20)
sys.stdin.read()
for n in range(30):
    try:
        print(client.report({TERMS!r} | {{"survey": str(n)}}, "red"))
    except local.Error as error:
        assert error.code == "budget_exhausted", error
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-I", "-S", "-c", script]
    devices = [subprocess.Popen(command, cwd=tmp_path, **pipes) for _ in range(4)]
    for each in devices:
        each.stdin.close()
    (printed,) = {each.stdout.read() for each in devices}
    assert [each.wait() for each in devices] == [0] * 4
    assert len(set(printed.split())) == 20 == Client(state, budget=20).spent


@pytest.mark.parametrize(
    "terms",
    [
        "not JSON",
        "[" * 100_000,
        None,
        TERMS | {"version": 2},
        TERMS | {"keep": "1"},
        TERMS | {"range": ["0", "1"]},
        TERMS | {"survey": None},
        *(TERMS | {"epsilon": each} for each in ("-1", "0", "21", "nan", "1e999999999", 1, None)),
        *(TERMS | {"values": each} for each in ([], ["a", "a"], [1], "ab", [["a"]])),
        terms_of(MINUTES).fields | {"range": ["1", "1"]},
        *(
            (good := terms_of(LONDON).fields) | {"grid": good["grid"] | each}
            for each in ({"rows": 10**9}, {"rows": 0}, {"rows": 1.5}, {"latitude": ["0", "91"]})
        ),
    ],
    ids=lambda each: str(each)[-30:],
)
def test_bad_terms_are_refused_for_free(state, terms):
    assert code_of(Client(state, budget=100).report, terms, "red") == "bad_terms"
    assert not state.exists()


@pytest.mark.parametrize("budget", [-1, math.nan, math.inf, None, "lots"])
def test_a_budget_is_a_finite_number(state, budget):
    assert code_of(Client, state, budget=budget) == "bad_budget"


@pytest.mark.parametrize("asked", [COLOURS, MINUTES, LONDON])
def test_a_missing_or_odd_value_gives_a_report_like_any_other(asked):
    terms = terms_of(asked)
    odd = [None, math.nan, -math.inf, "", "\ud800", 10**5000, Decimal("sNaN"), [], {}, Awkward()]
    odd += [(1, 2, 3), (math.nan, 0), (None, None)]
    assert {terms.cell(each) for each in odd} == {terms.protocol.cells - 1}
    assert len({len(terms.randomise(each)) for each in [*odd, "red", 5, (51.5, 0)]}) == 1


def test_each_value_has_its_stated_cell():
    listed = terms_of({"values": ["3", "true", "None", "é"]})
    assert list(map(listed.cell, [3, 3.0, "3", True, "é", None, "É"])) == [0, 0, 0, 1, 3, 4, 4]
    assert list(map(terms_of(MINUTES).cell, [-5, 0, "60", Decimal(61)])) == [0, 0, 1, 1]
    places = [(51.3, -0.5), (51.4, -0.4), "51.7, 0.3", (51.3, 359.5), (51.2, 0), (51.5, -0.51)]
    assert list(map(terms_of(LONDON).cell, places)) == [0, 9, 31, 0, 32, 32]
    fiji = {"grid": {"latitude": [-20, -15], "longitude": [175, 185], "rows": 1, "columns": 2}}
    assert [terms_of(fiji).cell((-17, each)) for each in (178, -178, -170)] == [0, 1, 2]
