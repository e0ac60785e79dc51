"""Runs a paid-for synthesis: count people, learn what is undeclared, then measure and fit."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from hushroom._engines.interface import Engine
from hushroom._gate.large import Price
from hushroom._gate.purse import Purse
from hushroom._gate.synthesis import learning
from hushroom._gate.synthesis.counts import UNIT, PrivateCounts, coded
from hushroom._plan.expressions import Column, Expression
from hushroom._plan.nodes import Relation
from hushroom._plan.release import Release
from hushroom._plan.schema import ColumnSchema
from hushroom._plan.types import BOOLEAN, TEXT
from hushroom._privacy.bounds import Contributors
from hushroom._privacy.noise import scale_per_unit
from hushroom._synth.domains import Bands, Categories, Domain
from hushroom._synth.estimation import total_of
from hushroom._synth.methods import METHODS
from hushroom._synth.model import Pooling
from hushroom._synth.network import Network
from hushroom._synth.scales import Scale, Stretch

_FLOOR_SHARE = Fraction(1, 100)
_BOUND_SHARE = Fraction(1, 25)
# If no column were declared.
_DOMAIN_SHARE = Fraction(1, 4)
_MOST_BANDS = 32
_MOST_ROWS_EACH = 2**20
# Noise and clipping balance with about this many people above the bound, for each unit of noise.
_CELLS_IN_MARGINAL = 40


@dataclass(frozen=True)
class Order:
    """All that decides a model. `columns` are those to model, each with its cell in `rows`."""

    rows: Relation
    columns: tuple[tuple[ColumnSchema, Column], ...]
    max_rows: int | None
    method: str
    min_cohort: int

    @property
    def unnamed(self) -> list[Column]:
        """The columns whose categories must be selected."""
        return [cell for each, cell in self.columns if each.type == TEXT and not each.values]

    @property
    def unplaced(self) -> list[tuple[Column, Stretch | None]]:
        """The numbers and dates that must be found, each with its declared range."""
        own = (pair for pair in self.columns if pair[0].type != TEXT and not _declared(pair[0]))
        return [(cell, _range(each)) for each, cell in own]

    def releases(self) -> list[Release]:
        """Each plan that will run, with stand-ins for what is yet to be learnt."""
        codes = [(_declared(c) or Bands(c.type, ())).code(cell) for c, cell in self.columns]
        found = [learning.sizing(self.rows), coded(self.rows, codes)]
        found += [learning.naming(self.rows, each) for each in self.unnamed]
        cells = [cell for cell, _ in self.unplaced]
        return [*found, learning.spreading(self.rows, cells)] if cells else found


@dataclass
class Fitted:
    """Every field is public or differentially private. Without a `network` it is withheld.

    `spread` is how many rows people have, if the `bound` on that was learnt. `threshold` is
    the noisy count of people that a category needed, if any was selected.
    """

    bound: float = 1.0
    spread: Contributors | None = None
    threshold: int = 0
    domains: list[Domain] = field(default_factory=list)
    poolings: list[Pooling] = field(default_factory=list)
    network: Network | None = None
    rows: int = 0


def fit(
    engine: Engine, order: Order, purse: Purse, price: Price, begin: Callable[[str], None]
) -> Fitted:
    """`begin` records a stage before it runs."""
    learner, found = learning.Learner(engine, order.rows, purse), Fitted(order.max_rows or 1)
    # What one of AIM's measurements will have, for a person of one row.
    deviation = scale_per_unit("gaussian", purse.whole / (8 * len(order.columns)))
    if order.min_cohort or order.max_rows is None:
        begin("count people")
        with engine.contributions(learning.sizing(order.rows), {}) as data:
            floor = order.min_cohort
            if floor and learner.people(data, purse.whole * _FLOOR_SHARE) < floor - 0.5:
                return found
            if order.max_rows is None:
                found.spread = spread = learner.rows_per_person(data, purse.whole * _BOUND_SHARE)
                learnt = spread.edges[spread.cutoff(_CELLS_IN_MARGINAL * deviation)]
                found.bound = learnt if spread.reliable else 1
    found.bound = min(found.bound, _MOST_ROWS_EACH)
    bound = math.ceil(found.bound * UNIT)

    begin("learn domains")
    rho, learnt_domains = (
        purse.whole * _DOMAIN_SHARE / len(order.columns),
        dict[Expression, Domain](),
    )
    for cell in order.unnamed:
        delta = price.threshold_delta / len(order.unnamed)
        values, found.threshold = learner.categories(cell, bound, rho, delta)
        learnt_domains[cell] = Categories(TEXT, tuple(values))
    for (cell, _), (scale, pieces) in zip(
        order.unplaced, learner.pieces(order.unplaced, bound, rho), strict=True
    ):
        plenty = sum(each[2] for each in pieces) / (deviation * found.bound)
        wanted = min(_MOST_BANDS, max(4, round(math.sqrt(plenty) / 2)))
        learnt_domains[cell] = Bands.of(scale, pieces, wanted)
    for column, cell in order.columns:
        found.domains.append(
            _declared(column) or learnt_domains.get(cell, Categories(column.type, ()))
        )

    begin("measure")
    _measure(engine, order, purse, bound, found)
    return found


def _measure(engine: Engine, order: Order, purse: Purse, bound: int, found: Fitted) -> None:
    domains: Sequence[Domain] = found.domains
    codes = [each.code(cell) for each, (_, cell) in zip(domains, order.columns, strict=True)]
    sizes = [len(each) + 1 for each in domains]
    table = PrivateCounts(engine, coded(order.rows, codes), sizes, bound, purse)
    method, measured = METHODS[order.method], []
    rho = purse.left * method.first_share / len(sizes)
    for column in range(len(sizes)):
        first = table.measure((column,), rho)
        found.poolings.append(pooling := Pooling.of(first))
        table.pool(column, pooling.pool)
        measured.append(pooling.pooled(first))
    found.network = method.fit(table, measured)
    found.rows = max(0, round(total_of(measured)))


def _declared(column: ColumnSchema) -> Categories | None:
    """The domain, where it can be listed without looking."""
    if column.values:
        return Categories(column.type, tuple(each for each in column.values if each is not None))
    return Categories(BOOLEAN, (False, True)) if column.type == BOOLEAN else None


def _range(column: ColumnSchema) -> Stretch | None:
    scale = Scale(column.type)
    return column.range and (scale.point(column.range[0]), scale.point(column.range[1]))
