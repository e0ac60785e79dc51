"""Divides one query's ε and δ among its parts, from public facts alone."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

from hushroom._errors import Refused
from hushroom._plan.release import Measure, Release
from hushroom._plan.sensitivity import sensitivity
from hushroom._plan.statistics import Histogram, KeptKeys, Norm
from hushroom._privacy.bounds import Contributors
from hushroom._privacy.mechanisms import Gaussian, Mechanism, OneOf, Pure, Threshold
from hushroom._privacy.noise import Family, Noise, calibrate, scale_per_unit
from hushroom._privacy.renyi import largest_rho
from hushroom._privacy.selection import chance_of_exposure, lowest_threshold

NoiseChoice = Literal["auto", "laplace", "gaussian"]
Recall = Callable[[Histogram], Contributors | None]

_LEARNING_SHARE = Fraction(1, 5)
# A count that only decides whether a listed group is shown needs less accuracy.
_FLOOR_WEIGHT = Fraction(1, 2)
# The floor times ε for each measure, from which the floor is above the selection threshold.
_ROOMY = 100
_PLAUSIBLE_GROUPS = 16
_PURE: list[Family] = ["laplace"]


@dataclass(frozen=True)
class Within:
    """A wish that the 95% interval of each of `measures` be at most ±`error`."""

    error: Fraction
    measures: tuple[str, ...]


@dataclass(frozen=True)
class Terms:
    """What a release may spend, and the floor that its groups must clear.

    With `within`, the ε is still to be found, and `epsilon` is what learning bounds may cost.
    """

    epsilon: Fraction
    delta: Fraction
    min_cohort: int
    noise: NoiseChoice = "auto"
    within: Within | None = None

    @property
    def families(self) -> list[Family]:
        """The kinds of noise that these terms allow."""
        possible: list[Family] = ["laplace", "gaussian"] if self.delta else ["laplace"]
        return [each for each in possible if self.noise in ("auto", each)]


@dataclass(frozen=True)
class Option:
    """One way to measure. Each of `budgets` is an ε, or a ρ for a total with Gaussian noise."""

    family: Family
    budgets: Mapping[Measure, Fraction]
    threshold_delta: Fraction
    mechanisms: tuple[Mechanism, ...]

    @property
    def norm(self) -> Norm:
        return "l1" if self.family == "laplace" else "l2"

    def histogram(self, measure: Measure) -> Histogram:
        """The cohort's is always of groups per person, from which either norm follows."""
        return Histogram(measure, self.norm if measure.is_total and not measure.is_cohort else "l1")

    def family_of(self, measure: Measure) -> Family:
        return self.family if measure.is_total else "laplace"

    def selection_noise(self, cohort: Measure, kept: int) -> Noise:
        (moved,) = sensitivity(KeptKeys(kept))
        return calibrate(self.family, self.budgets[cohort], moved, cells=0)

    def threshold(self, cohort: Measure, kept: int, min_cohort: int) -> int:
        """The noisy count that a private key needs, when each person keeps `kept` keys."""
        noise = self.selection_noise(cohort, kept)
        return max(min_cohort, lowest_threshold(noise, kept, self.threshold_delta))


@dataclass(frozen=True)
class Strategy:
    """Everything about a release that is fixed before any private data is read.

    `learning` has the ε for each bound to learn, and `recalled` the histograms that earlier
    releases paid for. With two `options`, the number of groups per person decides.
    `shown` has the measures that the query itself asked for.
    """

    release: Release
    min_cohort: int
    shown: frozenset[Measure]
    learning: Mapping[Measure, Fraction]
    recalled: Mapping[Measure, Contributors]
    options: tuple[Option, ...]
    within: Within | None = None

    @property
    def cohort(self) -> Measure | None:
        return next((each for each in self.release.measures if each.is_cohort), None)

    @property
    def selects(self) -> bool:
        return self.release.public_keys is None

    @property
    def likeliest(self) -> Option:
        """For forecasts. Where the noise is chosen later, it is what people in one group get."""
        return self.best_option(1) if len(self.options) > 1 else self.options[0]

    @property
    def bundles(self) -> list[tuple[Measure, ...]]:
        """The totals besides the cohort. An average's sum and count share a weight."""
        alone = {m.name: m for m in self.release.measures if m.is_total and not m.is_cohort}
        shared = [tuple(alone.pop(name) for name in bundle) for bundle in self.release.bundles]
        return shared + [(each,) for each in alone.values()]

    @property
    def mechanisms(self) -> tuple[Mechanism, ...]:
        """The charge: every step that can run, at the most that it can cost."""
        learning = tuple(Pure("bound", epsilon) for epsilon in self.learning.values())
        if len(self.options) == 1:
            return learning + self.options[0].mechanisms
        return (*learning, OneOf(tuple(option.mechanisms for option in self.options)))

    def best_option(self, groups_per_person: float) -> Option:
        """The option with the least noise, and with private keys also the lowest threshold."""

        def harm(option: Option) -> float:
            totals = (budget for each, budget in option.budgets.items() if each.is_total)
            scale = scale_per_unit(option.family, max(totals, default=Fraction(1)))
            if option.family == "laplace":
                deviation = math.sqrt(2) * groups_per_person * scale
            else:
                deviation = math.sqrt(groups_per_person) * scale
            if self.selects and self.cohort:
                kept = math.ceil(groups_per_person)
                return deviation * option.threshold(self.cohort, kept, self.min_cohort)
            return deviation

        return min(self.options, key=harm)


def choose_strategy(release: Release, terms: Terms, recall: Recall) -> Strategy:
    """Privacy: the mechanisms add up to exactly `terms.epsilon`, and at most `terms.delta`."""
    shown = frozenset(release.measures)
    needs_cohort = terms.min_cohort > 0 or release.public_keys is None or not shown
    if needs_cohort and not any(each.is_cohort for each in shown):
        declared = Fraction(1) if release.max_groups == 1 else None
        release = replace(
            release, measures=(*release.measures, Measure("cohort", "people", None, declared))
        )
    if not terms.delta and (release.public_keys is None or terms.noise == "gaussian"):
        raise Refused(
            "Gaussian noise needs a δ above 0"
            if release.public_keys is not None
            else "these groups are not public, and selecting them privately needs a δ above 0",
            'allow a δ; or have the steward declare the column\'s "values", and use Laplace noise.',
            code="needs_delta",
        )

    families = terms.families if any(m.is_total for m in release.measures) else _PURE
    draft = _divide(release, terms, shown, {}, families)
    cohort = draft.cohort
    spread = recall(Histogram(cohort, "l1")) if cohort in draft.learning and cohort else None
    if spread is None and draft.selects and cohort in draft.learning and len(families) > 1:
        return draft

    # Without a hint, guess the geometric middle of what is possible: the least regret.
    guess = math.sqrt(min(release.max_groups or _PLAUSIBLE_GROUPS, _PLAUSIBLE_GROUPS))
    option = draft.best_option(spread.edges[spread.cutoff(math.inf)] if spread else guess)
    recalled = {m: found for m in draft.learning if (found := recall(option.histogram(m)))}
    return _divide(release, terms, shown, recalled, [option.family])


def _divide(
    release: Release,
    terms: Terms,
    shown: frozenset[Measure],
    recalled: Mapping[Measure, Contributors],
    families: list[Family],
) -> Strategy:
    selects = release.public_keys is None
    # A floor far above the selection threshold needs no more accuracy than any other floor.
    relaxed = not selects or terms.min_cohort * terms.epsilon >= _ROOMY * len(release.measures)
    weights = {
        m: _FLOOR_WEIGHT if relaxed and m not in shown else Fraction(1) for m in release.measures
    }
    whole = sum(weights.values())
    learning = {
        measure: terms.epsilon * _LEARNING_SHARE * weight / whole
        for measure, weight in weights.items()
        if measure.declared is None and measure not in recalled and measure.kind != "values"
    }
    rest = terms.epsilon - sum(learning.values())
    options = tuple(_option(family, weights, rest, terms, selects) for family in families)
    return Strategy(release, terms.min_cohort, shown, learning, recalled, options, terms.within)


def _option(
    family: Family,
    weights: Mapping[Measure, Fraction],
    epsilon: Fraction,
    terms: Terms,
    selects: bool,
) -> Option:
    budgets = {m: epsilon * weight / sum(weights.values()) for m, weight in weights.items()}
    gaussian = {m: w for m, w in weights.items() if family == "gaussian" and m.is_total}
    mechanisms: list[Mechanism] = [Pure(m.kind, budgets[m]) for m in weights if m not in gaussian]
    left = terms.delta
    if gaussian:
        epsilon = sum((budgets[each] for each in gaussian), Fraction(0))
        delta = terms.delta / 2 if selects else terms.delta
        rho, squares = largest_rho(epsilon, delta), sum(w * w for w in gaussian.values())
        budgets |= {m: rho * weight * weight / squares for m, weight in gaussian.items()}
        mechanisms.append(Gaussian("totals", rho, epsilon, delta))
        left -= delta
    if not selects:
        return Option(family, budgets, Fraction(0), tuple(mechanisms))

    option = Option(family, budgets, left, ())
    cohort = next(each for each in weights if each.is_cohort)
    if cohort.declared is not None:
        # The threshold is known now, so charge the δ that it really has, rounded up.
        kept = math.ceil(cohort.declared)
        threshold = option.threshold(cohort, kept, terms.min_cohort)
        chance = chance_of_exposure(option.selection_noise(cohort, kept), threshold, kept)
        grain = left / 10**6
        left = max(1, math.ceil(Fraction(chance) / grain)) * grain
    return Option(family, budgets, left, (*mechanisms, Threshold("keys", left)))
