"""A distribution over rows of codes, as one table of chances for each column given some others.

This is what is stored, so drawing rows needs only NumPy, and no other library's format.
"""

import base64
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any
# The numbers of some columns. An array that goes with it has one axis for each.
Clique: TypeAlias = tuple[int, ...]


def cells(sizes: Sequence[int], clique: Iterable[int]) -> int:
    return math.prod(sizes[each] for each in clique)


def elimination(
    sizes: Sequence[int], cliques: Iterable[Clique], columns: Iterable[int]
) -> list[Clique]:
    """An order in which to sum `columns` out, cheapest first. Each follows those tied to it.

    >>> elimination([2, 9, 3], [(0, 1), (1, 2)], range(3))
    [(1, 0), (2, 1), (2,)]
    """
    tied = [{each} for each in range(len(sizes))]
    for clique in cliques:
        for each in clique:
            tied[each].update(clique)
    left, order = set(columns), []
    while left:
        column = min(left, key=lambda each: (cells(sizes, tied[each]), each))
        others = tied[column] - {column}
        for each in others:
            tied[each] = (tied[each] | others) - {column}
        left.remove(column)
        order.append((*sorted(others), column))
    return order


def aligned(values: Array, clique: Clique, to: Clique) -> Array:
    """The same values, ready to broadcast over the axes of `to`."""
    moved = values.transpose([clique.index(each) for each in to if each in clique])
    return np.expand_dims(moved, [n for n, each in enumerate(to) if each not in clique])


@dataclass(frozen=True)
class Network:
    """Each table gives its last column's chances, given the others, whose tables come earlier."""

    sizes: tuple[int, ...]
    tables: Mapping[Clique, Array]

    @classmethod
    def of(cls, sizes: Sequence[int], potentials: Mapping[Clique, Array]) -> "Network":
        """The distribution whose logarithm is the sum of `potentials`, up to a constant."""
        pending, tables = list(potentials.items()), {}
        for scope in elimination(sizes, potentials, range(len(sizes))):
            joint = np.zeros([sizes[each] for each in scope])
            for clique, values in pending:
                if scope[-1] in clique:
                    joint += aligned(values, clique, scope)
            rest = np.logaddexp.reduce(joint, axis=-1, keepdims=True)
            tables[scope] = np.exp(joint - rest)
            pending = [each for each in pending if scope[-1] not in each[0]]
            pending.append((scope[:-1], rest[..., 0]))
        return cls(tuple(sizes), dict(reversed(tables.items())))

    def marginal(self, clique: Clique) -> Array:
        """The chance of each combination of codes in these columns."""
        needed, pending = set(clique), []
        for scope, table in reversed(list(self.tables.items())):
            if scope[-1] in needed:
                needed.update(scope)
                pending.append((scope, table))
        for scope in elimination(self.sizes, dict(pending), needed - set(clique)):
            summed = _product([each for each in pending if scope[-1] in each[0]], scope[:-1])
            pending = [each for each in pending if scope[-1] not in each[0]]
            pending.append((scope[:-1], summed))
        return _product(pending, clique)

    def draw(self, rows: int, chance: Any) -> dict[int, Array]:
        """Each column's codes."""
        codes: dict[int, Array] = {}
        for (*given, column), table in self.tables.items():
            group: Array = np.zeros(rows, np.int64)
            for each in given:
                group = group * self.sizes[each] + codes[each]
            codes[column] = deal(table.reshape(-1, self.sizes[column]), group, chance)
        return codes

    def to_json(self) -> dict[str, Any]:
        tables = [
            [list(scope), base64.b64encode(table.astype("<f4").tobytes()).decode()]
            for scope, table in self.tables.items()
        ]
        return {"sizes": list(self.sizes), "tables": tables}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Network":
        sizes, tables = tuple(stored["sizes"]), {}
        for scope, text in stored["tables"]:
            flat = np.frombuffer(base64.b64decode(text), "<f4").astype(float)
            tables[tuple(scope)] = flat.reshape([sizes[each] for each in scope])
        return cls(sizes, tables)


def deal(weights: Array, group: Array, chance: Any) -> Array:
    """A choice for each row, by its group's row of `weights`.

    A group's rows take evenly spaced places among its choices, in random order. So each choice
    gets its share to within one row, and drawing adds little to the model's own error.
    """
    order = np.lexsort([chance.random(len(group)), group])
    own, counts = group[order], np.bincount(group, minlength=len(weights))
    rank = np.arange(len(group)) - (np.cumsum(counts) - counts)[own]
    place = (rank + chance.uniform(1e-6, 1 - 1e-6, len(weights))[own]) / counts[own]
    ends = np.cumsum(weights, axis=1)
    ends = ends / ends[:, -1:] + np.arange(len(weights))[:, None]
    chosen: Array = np.empty(len(group), np.int64)
    found = np.searchsorted(ends.ravel(), own + place, side="right") - own * weights.shape[1]
    chosen[order] = np.minimum(found, weights.shape[1] - 1)
    return chosen


def _product(factors: Sequence[tuple[Clique, Array]], keep: Clique) -> Array:
    """The product of the factors, summed over every column but those to `keep`."""
    operands = [each for clique, values in factors for each in (values, list(clique))]
    return np.einsum(*operands, list(keep), optimize=max(v.size for _, v in factors) > 2000)
