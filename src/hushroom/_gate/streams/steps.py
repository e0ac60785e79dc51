"""Reads the steps that are due, bounds them, and draws their noise."""

from collections.abc import Sequence
from dataclasses import replace

from hushroom._engines.interface import Engine
from hushroom._gate.streams.allowances import Allowances
from hushroom._gate.streams.terms import Terms
from hushroom._plan.checker import require
from hushroom._plan.expressions import Call, Constant, Expression, all_of
from hushroom._plan.nodes import Filter, Named
from hushroom._plan.release import Release
from hushroom._plan.statistics import Grid
from hushroom._plan.types import BOOLEAN, DATE, INTEGER
from hushroom._privacy import factorisation
from hushroom._privacy.sampler import add_noise

_MOST_AT_ONCE = 32


def by_step(release: Release, day: Expression, terms: Terms, steps: range) -> Release:
    """The release over these steps alone, with the step's number as its last key."""

    def before(step: int) -> Expression:
        return Call("less", (day, Constant(terms.first_day(step), DATE)), BOOLEAN)

    within = all_of([Call("not", (before(steps.start),), BOOLEAN), before(steps.stop)])
    branches = (each for n in steps for each in (before(n + 1), Constant(n, INTEGER)))
    step = Named("step", Call("case", (*branches, Constant(None, INTEGER)), INTEGER))
    rows, keys = Filter(release.input, within), (*release.keys, step)
    return replace(release, input=rows, keys=keys, public_keys=None)


def advance(
    engine: Engine, release: Release, day: Expression, terms: Terms, state: Allowances, until: int
) -> None:
    """Bring `state` up to `until` steps. A row counts only in the step that its day is in."""
    (measure,), listed = release.measures, release.public_keys or ()
    require(measure.is_total and len(listed) == terms.groups, "a stream has changed its shape")
    places = {key: n for n, key in enumerate(listed)}
    allowance = terms.allowance * 10 ** Grid.of(measure).digits
    for first in range(len(state.increments), until, _MOST_AT_ONCE):
        steps = range(first, min(until, first + _MOST_AT_ONCE))
        totals: dict[object, list[tuple[object, int, int]]] = {each: [] for each in steps}
        for *key, step, person, total in engine.own_totals(by_step(release, day, terms, steps)):
            if (place := places.get(tuple(key))) is not None:
                totals[step].append((person, place, int(str(total))))
        for step in steps:
            state.admit(totals[step], terms.groups, allowance)


def encoded(terms: Terms, increments: Sequence[Sequence[int]]) -> list[list[int]]:
    """For the last of these steps, before noise: the part for each of the terms' noises."""
    require(0 < len(increments) <= terms.steps, "a step lies beyond the horizon")
    cells = [range(terms.groups), range(terms.groups, terms.groups + 1)]
    cells += [range(terms.groups + 1, 2 * terms.groups + 1)] * bool(terms.min_cohort)
    return [
        [factorisation.encode(terms.steps, [each[n] for each in increments]) for n in part]
        for part in cells
    ]


def noised(terms: Terms, steps: Sequence[Sequence[Sequence[int]]]) -> list[list[int]]:
    """Privacy: the caller keeps the result for good, and never asks again for these steps."""
    noises, released = terms.noises(), []
    for step in steps:
        parts = zip(step, noises, strict=True)
        released.append([each for exact, noise in parts for each in add_noise(exact, noise)])
    return released
