"""Runs a paid-for release: count people, choose groups, learn bounds, measure.

Privacy: exact values exist only inside `_noisy`, `_select`, `_quantile` and `_values`.
Every branch and every parameter elsewhere follows from the strategy or from values that
already carry noise, and each budget in the strategy is used at most once.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import compress

from hushroom._engines.interface import Contributions
from hushroom._errors import InternalError
from hushroom._gate import distinct, quantiles, tuning
from hushroom._gate.released import Bound, Estimates, Released
from hushroom._gate.strategy import Option, Strategy
from hushroom._plan.release import Measure
from hushroom._plan.sensitivity import sensitivity
from hushroom._plan.statistics import (
    MAX_BOUND,
    ClippedTotals,
    DistinctValues,
    Grid,
    Histogram,
    KeptKeys,
    Spread,
    Statistic,
)
from hushroom._plan.types import Row
from hushroom._privacy.bounds import Contributors
from hushroom._privacy.noise import Family, Noise, calibrate
from hushroom._privacy.sampler import add_noise

# Where too few people have a value to choose a bound on distinct values: 16 for each.
_FALLBACK_STEP = DistinctValues.bounds.index(16 * DistinctValues.UNIT)


def first_stage(strategy: Strategy, only_learn: bool) -> str:
    if only_learn:
        return "learn bounds"
    return "measure" if strategy.cohort is None else "choose groups"


class Stages:
    """One run. `begin` records a stage before it runs. `learnt` collects the new histograms."""

    def __init__(
        self, strategy: Strategy, data: Contributions, begin: Callable[[str], None]
    ) -> None:
        self.learnt: dict[Histogram, Contributors] = {}
        self._strategy, self._data, self._begin = strategy, data, begin
        self._used: set[tuple[str, Measure]] = set()

    def run(self) -> Released:
        strategy, cohort = self._strategy, self._strategy.cohort
        option, threshold = strategy.options[0], strategy.min_cohort
        keys = list(strategy.release.public_keys or ())
        estimates: dict[str, Estimates] = {}
        if keys and strategy.release.keys:
            self._data.restrict(keys)
        if cohort is not None:
            self._begin("choose groups")
            if strategy.selects:
                option, threshold, keys, people = self._select(cohort)
            else:
                (people,) = self._totals(option, [(cohort,)], keys).values()
                clears = [not threshold or (n or 0) >= threshold - 0.5 for n in people.values]
                keys = list(compress(keys, clears))
                people = replace(people, values=tuple(compress(people.values, clears)))
            estimates[cohort.name] = people

        if keys and not all(each.is_cohort for each in strategy.release.measures):
            self._begin("measure")
            if tuple(keys) != strategy.release.public_keys:
                self._data.restrict(keys)
            if strategy.bundles:
                estimates |= self._totals(option, strategy.bundles, keys)
            for measure in strategy.release.measures:
                if not measure.is_total:
                    self._use("measure", measure)
                    find = self._quantile if measure.quantile else self._values
                    estimates[measure.name] = find(option, measure, keys)
        return Released(tuple(keys), estimates, threshold)

    def learn(self) -> None:
        """Run a strategy that pays for histograms alone."""
        self._begin("learn bounds")
        if self._strategy.release.keys and self._strategy.release.public_keys:
            self._data.restrict(self._strategy.release.public_keys)
        for measure in self._strategy.learning:
            self._contributors(self._strategy.options[0], measure)

    def _select(self, cohort: Measure) -> tuple[Option, int, list[Row], Estimates]:
        """Privacy: keys that others kept get noise as usual, and the threshold hides the rest.

        A key that nobody kept is no candidate. The survivors are sorted, since the engine's
        order could depend on anyone.
        """
        strategy = self._strategy
        if cohort.declared is not None:
            option, kept = strategy.options[0], math.ceil(cohort.declared)
            bound = Bound(kept, "declared")
        else:
            spread = self._contributors(strategy.options[0], cohort)
            option, kept = tuning.choose_selection(strategy, cohort, spread)
            bound = self._learnt_bound(cohort, spread, kept)
        self._use("measure", cohort)
        noise = option.selection_noise(cohort, kept)
        threshold = option.threshold(cohort, kept, strategy.min_cohort)
        exact = self._data.compute(KeptKeys(kept))
        noisy = dict(zip(exact, add_noise([n for (n,) in exact.values()], noise), strict=True))
        keys = [key for key, count in noisy.items() if count >= threshold]
        keys.sort(key=lambda key: [(value is None, value) for value in key])
        return option, threshold, keys, _estimates([noisy[key] for key in keys], noise, 1, bound)

    def _totals(
        self, option: Option, bundles: Sequence[tuple[Measure, ...]], keys: Sequence[Row]
    ) -> dict[str, Estimates]:
        bounds = {m: self._bound(option, m, len(keys)) for bundle in bundles for m in bundle}
        on_grid = tuple(tuple(bounds[m][0] for m in bundle) for bundle in bundles)
        for measure in bounds:
            self._use("measure", measure)
        statistic = ClippedTotals(option.norm, tuple(bundles), on_grid)
        columns = self._noisy(statistic, keys, option.family, [option.budgets[m] for m in bounds])
        return {
            measure.name: _estimates(values, noise, Grid.of(measure).unit, bounds[measure][1])
            for measure, (values, noise) in zip(bounds, columns, strict=True)
        }

    def _quantile(self, option: Option, measure: Measure, keys: Sequence[Row]) -> Estimates:
        quantile, argument, budget = measure.quantile, measure.argument, option.budgets[measure]
        if quantile is None or argument is None:
            raise InternalError("a quantile has no argument")
        bound, described = self._bound(option, measure, len(keys))
        epsilon = budget * (1 - quantiles.SIZE_SHARE)
        statistic = Spread(measure, bound, quantiles.most_digits(quantile, epsilon))
        (moved,) = sensitivity(statistic)
        exact = self._data.spread(statistic)
        spreads = [exact.get(key, []) for key in keys]
        noise = calibrate("laplace", budget - epsilon, moved, len(keys))
        sizes = add_noise([sum(weight for _, weight in each) for each in spreads], noise)
        found = [
            quantiles.Search(quantile, argument.type, bound, epsilon, size).run(spread)
            for size, spread in zip(sizes, spreads, strict=True)
        ]
        values, ends = tuple(each.value for each in found), tuple(each.ends for each in found)
        return Estimates(values, "gaussian", 0.0, described, ends, max(f.margin for f in found))

    def _values(self, option: Option, measure: Measure, keys: Sequence[Row]) -> Estimates:
        """Privacy: every bound's count is computed, and only the chosen one is released."""
        statistic, budget = DistinctValues(measure), option.budgets[measure]
        exact, nothing = self._data.compute(statistic), (0,) * len(DistinctValues.bounds)
        counts = list(zip(*(exact.get(key, nothing) for key in keys), strict=True))
        choosing = budget * distinct.CHOICE_SHARE
        chosen = distinct.choose_step([sum(each) for each in counts], len(keys), choosing)
        step, above = chosen or (_FALLBACK_STEP, 0.0)
        noise = calibrate("laplace", budget - choosing, sensitivity(statistic)[step], len(keys))
        size = statistic.bounds[step] / statistic.UNIT
        bound = Bound(size, "learnt", above / 2, above / 2, chosen is not None)
        return _estimates(add_noise(counts[step], noise), noise, statistic.UNIT, bound)

    def _bound(self, option: Option, measure: Measure, groups: int) -> tuple[int, Bound]:
        """The bound in fine units, and its description."""
        value = measure.declared
        if value is not None:
            bound = Bound(float(min(value, Fraction(MAX_BOUND))), "declared")
        else:
            people = self._contributors(option, measure)
            value = tuning.choose_bound(self._strategy, option, measure, people, groups)
            bound = self._learnt_bound(measure, people, float(value))
        if measure.is_cohort and option.norm == "l2":
            value = Fraction(math.sqrt(value))
        return Grid.of(measure).bound(value), bound

    def _learnt_bound(self, measure: Measure, people: Contributors, value: float) -> Bound:
        reused = measure in self._strategy.recalled
        return Bound(
            value,
            "reused" if reused else "learnt",
            people.above(value),
            4 * people.scale,
            people.reliable,
        )

    def _contributors(self, option: Option, measure: Measure) -> Contributors:
        if measure in self._strategy.recalled:
            return self._strategy.recalled[measure]
        self._use("learn", measure)
        histogram = option.histogram(measure)
        bins: list[Row] = [(index,) for index in histogram.bins()]
        ((counts, noise),) = self._noisy(
            histogram, bins, "laplace", [self._strategy.learning[measure]]
        )
        self.learnt[histogram] = tuning.contributors(histogram, counts, noise.scale)
        return self.learnt[histogram]

    def _noisy(
        self,
        statistic: Statistic,
        cells: Sequence[Row],
        family: Family,
        budgets: Sequence[Fraction],
    ) -> list[tuple[list[int], Noise]]:
        """Each column of a statistic, with its own draw for every cell, empty ones too."""
        exact = self._data.compute(statistic)
        columns = []
        for n, (moved, budget) in enumerate(zip(sensitivity(statistic), budgets, strict=True)):
            noise = calibrate(family, budget, moved, len(cells))
            values = [exact[cell][n] if cell in exact else 0 for cell in cells]
            columns.append((add_noise(values, noise), noise))
        return columns

    def _use(self, budget: str, measure: Measure) -> None:
        if (budget, measure) in self._used:
            raise InternalError("a part of the charge would be spent twice")
        self._used.add((budget, measure))


def _estimates(values: Sequence[int], noise: Noise, unit: int, bound: Bound) -> Estimates:
    half_width = noise.half_width() / unit
    return Estimates(tuple(each / unit for each in values), noise.family, half_width, bound)
