"""What the guarantee of a running total rests on."""

import datetime as dt
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hushroom._gate.streams.allowances import WHOLE, Allowances
from hushroom._gate.streams.steps import encoded, noised
from hushroom._gate.streams.terms import Terms
from hushroom._privacy import factorisation
from hushroom._workspace.streams.totals import half_widths

TOTALS = st.integers(-5, 5) | st.integers(-(10**30), 10**30)
STEPS = st.lists(st.lists(TOTALS, min_size=2, max_size=2), min_size=1, max_size=12)


def released(increments):
    steps = len(increments)
    return [factorisation.encode(steps, increments[: n + 1]) for n in range(steps)]


@given(STEPS, st.fractions(Fraction(1, 1000), 20))
def test_one_person_moves_all_steps_together_by_no_more_than_the_sensitivity(steps, allowance):
    ours, theirs = Allowances(), Allowances()
    for step in steps:
        ours.admit([("ann", 0, 3)], 2, allowance)
        theirs.admit([(7, 0, step[0]), ("ann", 0, 3), (7, 1, step[1])], 2, allowance)
    moved = np.array(theirs.increments, object) - np.array(ours.increments, object)
    most = factorisation.sensitivity(len(steps), WHOLE).l2_squared
    for part in (moved[:, :2], moved[:, 2:3], moved[:, 3:]):
        assert abs(part).sum() <= WHOLE
        assert sum(each**2 for column in part.T for each in released(list(column))) <= most


def test_the_sensitivity_is_reached_and_an_l2_bound_would_pass_it():
    most = factorisation.sensitivity(100, 10).l2_squared
    assert sum(each**2 for each in released([10] + [0] * 99)) == most
    assert sum(each**2 for each in released([1] * 100)) > 20 * most


def test_an_allowance_is_used_in_time_order_and_survives_its_file(tmp_path):
    state = Allowances()
    for total in (4, -4, 5, 1):
        state = Allowances.load(tmp_path, state.save(tmp_path))
        state.admit([("ann", 0, total)], 1, Fraction(10))
    assert [round(10 * step[0] / WHOLE, 6) for step in state.increments] == [4, -4, 2, 0]
    assert [step[1:] for step in state.increments] == [[0, WHOLE], [0, 0], [WHOLE, 0], [0, 0]]


@pytest.mark.parametrize("steps", [1, 60, 4000])
def test_decoding_gives_the_running_totals(steps):
    increments = [(n * 7919) % 1000 - 300 for n in range(steps)]
    decoded = np.convolve(factorisation.decoder(steps), np.array(released(increments), float))
    assert decoded[:steps] == pytest.approx(np.cumsum(increments), abs=1e-4)


@pytest.mark.parametrize(("times", "fits"), [(1, True), (Fraction(17, 10), False)])
def test_the_noise_is_what_rho_buys_and_what_the_intervals_say(times, fits):
    """The window is over 7 standard errors wide each way, so a false alarm is below 1e-11."""
    fixed = {"start": dt.date(2026, 1, 1), "every": "day", "steps": 3, "wait": 0, "shape": ""}
    terms = Terms(**fixed, allowance=2, rho=Fraction(1, 50) * times, min_cohort=0, groups=3000)
    noisy = np.array(noised(terms, [encoded(terms, [[0] * 3001] * n) for n in (1, 2, 3)]), float)
    last = factorisation.decoder(3)[::-1] @ noisy[:, :-1] * 2 / WHOLE
    expected = 2 * (1 + 1 / 4 + 9 / 64) / math.sqrt(0.95 * 2 / 50)
    assert (0.9 < last.std() / expected < 1.1) == fits
    assert (half_widths(terms)[-1] == pytest.approx(1.96 * expected, rel=1e-3)) == fits


def test_the_floor_takes_its_share_of_the_same_rho():
    fixed = {"start": dt.date(2026, 1, 1), "every": "day", "steps": 9, "wait": 0, "shape": ""}
    terms = Terms(**fixed, allowance=2, rho=Fraction(1, 50), min_cohort=10, groups=4)
    squared = factorisation.sensitivity(9, WHOLE).l2_squared
    spent = sum(squared / (2 * (Fraction(n.scale) * n.step) ** 2) for n in terms.noises())
    assert 0.999 < spent * 50 <= 1
