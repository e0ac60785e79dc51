"""Chooses bounds from noisy histograms. Only accuracy rests on this, never privacy."""

import math
from fractions import Fraction

from hushroom._gate.strategy import Option, Strategy
from hushroom._plan.release import Measure
from hushroom._plan.statistics import MAX_KEPT_KEYS, Histogram
from hushroom._privacy.bounds import Contributors, read_histogram
from hushroom._privacy.noise import scale_per_unit

# Bias and noise partly hide each other, so it pays to clip past the point of balance.
# In an average, clipping the sum and the count alike cancels much of the bias too.
_PAST_BALANCE = 2
_PAST_BALANCE_IN_AVERAGE = 4
# A quantile's error in rank is many scales, and lighter weights move it little.
_PAST_IN_QUANTILE = 40


def contributors(histogram: Histogram, counts: list[int], scale: float) -> Contributors:
    return read_histogram([float(end) for end in histogram.bins().values()], counts, scale)


def choose_bound(
    strategy: Strategy, option: Option, measure: Measure, people: Contributors, groups: float
) -> Fraction:
    """Raising the bound by one saves one for each person above it, and adds noise to each group.

    So the two balance where the people above number the groups times the noise per unit.
    """
    family = option.family_of(measure)
    per_unit = scale_per_unit(family, option.budgets[measure])
    if family == "gaussian":
        # The mean size of a draw is 0.8σ. It is only chosen for people in several groups,
        # whose clipped totals lose about twice what their L2 norm does.
        per_unit *= 0.4
    past = _PAST_BALANCE_IN_AVERAGE if strategy.release.bundled(measure) else _PAST_BALANCE
    index = people.cutoff(groups * per_unit * (_PAST_IN_QUANTILE if measure.quantile else past))
    if strategy.within and measure.name in strategy.within.measures:
        # Heavy clipping would buy a narrow interval around the wrong number.
        listed = len(strategy.release.public_keys or ((),))
        index = people.losing_at_most(float(strategy.within.error) * listed / 2)
    bound = list(option.histogram(measure).bins().values())[index]
    most = strategy.release.max_groups
    return min(bound, Fraction(most)) if most and measure.is_cohort else bound


def choose_selection(
    strategy: Strategy, cohort: Measure, spread: Contributors
) -> tuple[Option, int]:
    """The noise for selecting keys, and how many keys each person keeps."""
    most = min(strategy.release.max_groups or MAX_KEPT_KEYS, MAX_KEPT_KEYS)
    option = strategy.best_option(min(most, spread.edges[spread.cutoff(math.inf)]))

    def releasable(kept: int) -> float:
        return spread.kept(kept) / option.threshold(cohort, kept, strategy.min_cohort)

    candidates = sorted({min(most, int(edge)) for edge in spread.edges})
    if cohort not in strategy.shown:
        # No count of people is shown, so all that matters is how many groups can pass.
        return option, max(candidates, key=releasable)
    # The groups are not known yet. Those that pass are mostly well above the threshold.
    groups = releasable(candidates[-1]) / 4
    return option, int(choose_bound(strategy, option, cohort, spread, groups))
