"""The values that a synthetic column can take, and the codes that stand for them.

Each kind of domain numbers its codes from 0. The code after its last is NULL.
"""

import datetime as dt
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from hushroom._plan import types
from hushroom._plan.expressions import Call, Constant, Expression
from hushroom._plan.types import BOOLEAN, INTEGER, TIMESTAMP, Type, Value
from hushroom._synth.network import Array, deal
from hushroom._synth.scales import Scale

MOST_CATEGORIES = 1000
# A stretch of a scale, and about how many rows are in it.
Piece: TypeAlias = tuple[int, int, float]


@dataclass(frozen=True)
class Categories:
    """A cell with any other value counts as NULL."""

    type: Type
    values: tuple[Value, ...]

    def __len__(self) -> int:
        return len(self.values)

    def code(self, cell: Expression) -> Expression:
        """A long list is searched in two steps."""
        listed: list[tuple[Any, int]] = sorted(zip(self.values, range(len(self)), strict=True))
        width = max(32, math.isqrt(len(self)))
        parts = [listed[n : n + width] for n in range(0, len(listed), width)]
        searches = [
            _case([(_test("equal", cell, value), _code(n)) for value, n in part], len(self))
            for part in parts
        ]
        ends = (_test("at_most", cell, part[-1][0]) for part in parts)
        return _case(list(zip(ends, searches, strict=True)), len(self))

    def draw(self, code: int, rows: int, chance: Any) -> list[Value]:
        return [self.values[code]] * rows

    def ends(self, code: int) -> tuple[Value, Value]:
        return self.values[code], self.values[code]

    def to_json(self) -> dict[str, Any]:
        return {"values": [types.to_json(each) for each in self.values]}


@dataclass(frozen=True)
class Bands:
    """In ascending order. A cell beyond the first or the last counts in that one."""

    type: Type
    bands: tuple[tuple[Piece, ...], ...]
    grain: int = 1

    @property
    def scale(self) -> Scale:
        return Scale(self.type, self.grain)

    @classmethod
    def of(cls, scale: Scale, pieces: Sequence[Piece], wanted: int) -> "Bands":
        """Join neighbours into about `wanted` bands of equal weight."""
        enough = sum(each[2] for each in pieces) / wanted
        bands: list[list[Piece]] = []
        for piece in pieces:
            held = sum(each[2] for each in bands[-1]) if bands else math.inf
            if held + piece[2] / 2 > enough or (len(pieces) <= wanted):
                bands.append([])
            bands[-1].append(piece)
        return cls(scale.type, tuple(map(tuple, bands)), scale.grain)

    def __len__(self) -> int:
        return len(self.bands)

    def code(self, cell: Expression) -> Expression:
        starts = (self.scale.value(band[0][0]) for band in self.bands[1:])
        tests = [(_test("less", cell, start), _code(n)) for n, start in enumerate(starts)]
        missing = Call("is_null", (cell,), BOOLEAN), _code(len(self))
        return _case([missing, *tests], max(0, len(self) - 1))

    def beyond(self, cell: Expression) -> Expression:
        """Whether the cell is below the first band, or above the last."""
        scale = Scale(INTEGER) if self.type.temporal else self.scale
        low, high, cell = self.bands[0][0][0], self.bands[-1][-1][1], self.scale.measured(cell)
        tests = _test("less", cell, scale.value(low)), _test("greater", cell, scale.value(high))
        return Call("or", tests, BOOLEAN)

    def draw(self, code: int, rows: int, chance: Any) -> list[Value]:
        """Evenly within a piece, and a timestamp evenly over its day."""
        scale, band, values = self.scale, self.bands[code], list[Any]()
        chosen = deal(np.array([[each[2] for each in band]]), np.zeros(rows, np.int64), chance)
        for (low, high, _), count in zip(
            band, np.bincount(chosen, minlength=len(band)), strict=True
        ):
            points = scale.points((low, high))
            steps = chance.integers(len(points), size=count).tolist()
            known = {n: scale.value(points[n]) for n in set(steps)}
            values += map(known.__getitem__, steps)
        if self.type == TIMESTAMP:
            seconds = chance.integers(86_400, size=rows).tolist()
            values = [v + dt.timedelta(seconds=n) for v, n in zip(values, seconds, strict=True)]
        return [values[n] for n in chance.permutation(rows).tolist()]

    def ends(self, code: int) -> tuple[Value, Value]:
        scale, band = self.scale, self.bands[code]
        return scale.value(scale.points(band[0][:2])[0]), scale.value(
            scale.points(band[-1][:2])[-1]
        )

    def to_json(self) -> dict[str, Any]:
        bands = [[[str(a), str(b), weight] for a, b, weight in own] for own in self.bands]
        return {"bands": bands, "grain": self.grain}


Domain: TypeAlias = Categories | Bands


def domain_from_json(stored: Mapping[str, Any], type_: Type) -> Domain:
    if "values" in stored:
        return Categories(type_, tuple(types.from_json(each, type_) for each in stored["values"]))
    bands = (tuple((int(a), int(b), weight) for a, b, weight in own) for own in stored["bands"])
    return Bands(type_, tuple(bands), stored["grain"])


def values_of(domain: Domain, codes: Array, chance: Any) -> list[Value]:
    values: Array = np.full(len(codes), None, object)
    for code in np.unique(codes[codes < len(domain)]).tolist():
        (places,) = np.nonzero(codes == code)
        values[places] = np.array(domain.draw(code, len(places), chance), object)
    return list(values)


def _test(comparison: str, cell: Expression, value: Value) -> Expression:
    return Call(comparison, (cell, Constant(value, cell.type)), BOOLEAN)


def _code(code: int) -> Expression:
    return Constant(code, INTEGER)


def _case(branches: Sequence[tuple[Expression, Expression]], otherwise: int) -> Expression:
    parts = (*(each for branch in branches for each in branch), _code(otherwise))
    return Call("case", parts, INTEGER) if branches else parts[0]
