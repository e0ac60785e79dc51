"""Which marginals to measure: AIM and MST.

AIM is from McKenna, Mullins, Sheldon and Miklau 2022 (arXiv 2201.12677), and MST from McKenna,
Miklau and Sheldon 2021 (arXiv 2108.04978). Only accuracy rests on this file. Whatever it asks
of `Counts`, that gives noisy figures alone, and stops at its budget.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import Protocol

from hushroom._synth.estimation import Estimator, Measurement, total_of
from hushroom._synth.network import Array, Clique, Network, cells, elimination

MOST_CELLS_IN_MARGINAL = 20_000
MOST_CELLS_IN_MODEL = 100_000

_CHOICE_SHARE = Fraction(1, 10)
_ROUNDS_PER_COLUMN = 6
_COLUMNS_PER_CHOICE = 2
_USUAL_CELLS = 60
_LEAST_NEED = 1 / 8
# In deviations: about how much of a cell's noise is left after the fit.
_KEPT_NOISE = 0.7
_PASSES = 10
_LAST_PASSES = 30


@dataclass(frozen=True)
class Candidate:
    """Its score is `weight` times: the L1 distance of the truth from `counts`, less `discount`."""

    clique: Clique
    counts: Array
    weight: int = 1
    discount: float = 0.0


class Counts(Protocol):
    """The private table, with a budget of ρ."""

    @property
    def sizes(self) -> Sequence[int]: ...

    @property
    def left(self) -> Fraction: ...

    def deviation(self, rho: Fraction) -> float:
        """Of the noise that `measure` would add."""

    def measure(self, clique: Clique, rho: Fraction) -> Measurement: ...

    def worst(self, candidates: Sequence[Candidate], rho: Fraction) -> Candidate:
        """One with a high score, chosen privately."""


@dataclass(frozen=True)
class Method:
    """`first_share` of the budget goes to single columns, whose measurements `fit` is given."""

    first_share: Fraction
    fit: Callable[[Counts, list[Measurement]], Network]


def aim(table: Counts, measured: list[Measurement]) -> Network:
    """Measure what the model has most wrong, and spend more once that stops changing it.

    Unlike in the paper, a marginal with more cells gets more ρ, and several are measured between
    two fits, since JAX takes longer to compile a fit than to run it.
    """
    sizes, estimator = table.sizes, Estimator(table.sizes)
    batch = max(1, len(sizes) // _COLUMNS_PER_CHOICE)
    rho = table.left / (_ROUNDS_PER_COLUMN * len(sizes))
    model, last = estimator.fit(measured, _PASSES), False
    while not last:
        rho, rows = min(rho, table.left / batch), total_of(measured)
        candidates = list(_candidates(model, measured, rows, table.deviation(rho)))
        chosen: list[Candidate] = []
        for _ in range(batch):
            cliques = [each.clique for each in measured] + [each.clique for each in chosen]
            affordable = _affordable(sizes, cliques, candidates)
            chosen.append(best := table.worst(affordable, rho * _CHOICE_SHARE))
            # What shares a pair with it may be wrong only because that pair is.
            candidates = [c for c in candidates if len({*best.clique} & {*c.clique}) < 2]
        needs = [Fraction(_need(sizes, each.clique)) for each in chosen]
        if last := table.left < rho * max(batch, 2 * sum(needs)):
            rho = table.left / sum(needs)
        measured += [table.measure(c.clique, rho * n) for c, n in zip(chosen, needs, strict=True)]
        model = estimator.fit(measured, _LAST_PASSES if last else _PASSES)
        moved = sum(abs(model.marginal(each.clique) * rows - each.counts).sum() for each in chosen)
        overdue = len(measured) > _ROUNDS_PER_COLUMN * len(sizes) or table.deviation(rho) < 1
        if overdue or moved <= sum(each.discount for each in chosen):
            rho *= 2
    return model


def mst(table: Counts, measured: list[Measurement]) -> Network:
    """Measure the pairs that join all columns in a tree, the least independent ones first."""
    sizes, estimator = table.sizes, Estimator(table.sizes)
    model, rows = estimator.fit(measured, _PASSES), total_of(measured)
    pairs = (each for each in combinations(range(len(sizes)), 2) if _is_small(sizes, each))
    candidates = [Candidate(each, model.marginal(each) * rows) for each in pairs]
    rho, part, tree = table.left / (2 * max(1, len(sizes) - 1)), list(range(len(sizes))), []
    while candidates := [c for c in candidates if part[c.clique[0]] != part[c.clique[1]]]:
        tree.append(pair := table.worst(candidates, rho).clique)
        part = [part[pair[0]] if each == part[pair[1]] else each for each in part]
    tree = tree or [each.clique for each in measured]
    needs = {each: Fraction(_need(sizes, each)) for each in tree}
    rho = table.left / sum(needs.values())
    measured += [table.measure(each, rho * need) for each, need in needs.items()]
    return estimator.fit(measured, _LAST_PASSES)


METHODS = {"aim": Method(Fraction(1, 8), aim), "mst": Method(Fraction(1, 3), mst)}


def _candidates(
    model: Network, measured: Sequence[Measurement], rows: float, deviation: float
) -> Iterator[Candidate]:
    """Columns, pairs, and triples around a measured pair, unless noise would drown them."""
    sizes, columns = model.sizes, range(len(model.sizes))
    pairs = {pair for each in measured for pair in combinations(each.clique, 2)}
    triples = {tuple(sorted({*pair, third})) for pair in pairs for third in columns}
    for clique in sorted({*combinations(columns, 1), *combinations(columns, 2), *triples}):
        discount = _KEPT_NOISE * deviation * cells(sizes, clique) / _need(sizes, clique) ** 0.5
        if len(clique) == 1 or (_is_small(sizes, clique) and discount < rows):
            yield Candidate(clique, model.marginal(clique) * rows, len(clique), discount)


def _need(sizes: Sequence[int], clique: Clique) -> float:
    """Its share of ρ. The sum of all cells' errors is least with this power of their number."""
    return float(max(_LEAST_NEED, (cells(sizes, clique) / _USUAL_CELLS) ** (2 / 3)))


def _affordable(
    sizes: Sequence[int], cliques: Sequence[Clique], candidates: Sequence[Candidate]
) -> list[Candidate]:
    """Those that keep the model small enough."""
    columns = range(len(sizes))
    held = [set(each) for each in elimination(sizes, cliques, columns)]

    def fits(clique: Clique) -> bool:
        if any(each.issuperset(clique) for each in held):
            return True
        scopes = elimination(sizes, [*cliques, clique], columns)
        return sum(cells(sizes, each) for each in scopes) <= MOST_CELLS_IN_MODEL

    return [each for each in candidates if fits(each.clique)]


def _is_small(sizes: Sequence[int], clique: Clique) -> bool:
    return cells(sizes, clique) <= MOST_CELLS_IN_MARGINAL
