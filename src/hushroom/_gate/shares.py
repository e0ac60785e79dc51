"""Divides one query's ε and δ among its releases."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from hushroom._gate.strategy import Strategy, Terms
from hushroom._plan.release import Release
from hushroom._privacy.mechanisms import Mechanism


def share_out(releases: Sequence[Release], terms: Terms) -> list[Terms]:
    """Privacy: the shares add up to exactly the query's ε and δ. Each measure gets as much."""
    weights = [max(1, len(each.measures)) for each in releases]
    return [
        replace(
            terms,
            epsilon=terms.epsilon * Fraction(weight, sum(weights)),
            delta=terms.delta / len(releases),
            min_cohort=max(terms.min_cohort if release.final else 0, int(release.drops_empty)),
        )
        for release, weight in zip(releases, weights, strict=True)
    ]


def mechanisms_of(strategies: Sequence[Strategy]) -> tuple[Mechanism, ...]:
    return tuple(mechanism for each in strategies for mechanism in each.mechanisms)
