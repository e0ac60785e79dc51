"""Numbers and dates as whole points on a line, and the stretches that the line is cut into."""

import datetime as dt
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from typing import Any, TypeAlias

from hushroom._plan.expressions import Call, Constant, Expression
from hushroom._plan.statistics import MAX_VALUE, Grid
from hushroom._plan.types import DATE, INTEGER, NUMBER, TIMESTAMP, Type, Value

# Its first and last point.
Stretch: TypeAlias = tuple[int, int]

_EPOCH = dt.date(1970, 1, 1)
_DAYS_IN_FIRST_CUT = 10_000


@dataclass(frozen=True)
class Scale:
    """A point is a unit of the type's grid, or for dates and timestamps the number of a day.

    Values are taken to be multiples of `grain` points.
    """

    type: Type
    grain: int = 1

    @property
    def grains(self) -> list[int]:
        """One for each number of decimal places, from the most to none."""
        return [10**n for n in range(Grid.for_type(self.type).digits + 1)]

    @property
    def digits(self) -> int:
        """How many significant digits of a point are told apart."""
        return 7 if self.type.temporal else 6

    @property
    def whole(self) -> Stretch:
        if self.type.temporal:
            return 1, dt.date.max.toordinal()
        most = 2**63 - 1 if self.type == INTEGER else MAX_VALUE * self._per_unit
        if self.type.kind == "decimal":
            most = min(most, 10 ** (self.type.precision - self.type.scale) * self._per_unit - 1)
        return -most, most

    def measured(self, cell: Expression) -> Expression:
        """A number that an engine puts on this scale."""
        if not self.type.temporal:
            return cell
        day = Call("cast", (cell,), DATE) if self.type == TIMESTAMP else cell
        days = Call("difference", (Constant(_EPOCH, DATE), day), INTEGER, "day")
        return Call("add", (days, Constant(_EPOCH.toordinal(), INTEGER)), INTEGER)

    def point(self, value: Any) -> int:
        if self.type.temporal:
            return int(value.toordinal())
        low, high = self.whole
        return min(max(int(Fraction(str(value)) * self._per_unit), low), high)

    def value(self, point: int) -> Value:
        """A timestamp is the start of its day."""
        if self.type.temporal:
            return (dt.date if self.type == DATE else dt.datetime).fromordinal(point)
        if self.type == NUMBER:
            return point / self._per_unit
        if self.type == INTEGER:
            return point
        return Decimal(f"{point * 10**self.type.scale // self._per_unit}e-{self.type.scale}")

    def first_cut(self, within: Stretch) -> list[Stretch]:
        """Zero and the powers of ten, or for dates about 27 years each.

        >>> Scale(INTEGER).first_cut((-5, 120))
        [(-5, -1), (0, 0), (1, 9), (10, 99), (100, 120)]
        """
        if self.type.temporal:
            return _cut(within, list(range(0, within[1] + 1, _DAYS_IN_FIRST_CUT)))
        powers = (10**n for n in range(28) if 10**n >= self.grain)
        return _cut(within, [start for each in powers for start in (each, 1 - each)])

    def cut(self, stretch: Stretch) -> list[Stretch]:
        """At the next digit that differs within it.

        >>> Scale(INTEGER).cut((-39, -12))
        [(-39, -30), (-29, -20), (-19, -12)]
        """
        low, high = stretch
        if low <= 0 <= high:
            return [stretch]
        if low < 0:
            return [(-b, -a) for a, b in reversed(self.cut((-high, -low)))]
        step = max(self.step(stretch), 10 ** (len(str(high - low)) - 1))
        return _cut(stretch, list(range(low - low % step, high + 1, step)))

    def step(self, stretch: Stretch) -> int:
        """The distance between two of its points that are told apart."""
        return max(self.grain, int(10 ** max(0, len(str(min(map(abs, stretch)))) - self.digits)))

    def points(self, stretch: Stretch) -> range:
        """Those of its points that are told apart, or else its first.

        >>> list(Scale(NUMBER, grain=10).points((-29, 9)))
        [-20, -10, 0]
        """
        (low, high), step = stretch, self.step(stretch)
        return range(low + -low % step, high + 1, step) or range(low, low + 1)

    @property
    def _per_unit(self) -> int:
        return int(10 ** Grid.for_type(self.type).digits)


def _cut(stretch: Stretch, starts: list[int]) -> list[Stretch]:
    low, high = stretch
    edges = [low, *sorted(each for each in starts if low < each <= high), high + 1]
    return [(start, end - 1) for start, end in pairwise(edges)]
