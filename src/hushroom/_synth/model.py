"""A fitted model of a table. All of it is released, so rows can be drawn from it for free."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from hushroom._catalog.settings import parse_type
from hushroom._errors import InternalError
from hushroom._plan.types import NUMBER, TEXT, Row, Type, Value
from hushroom._synth.domains import Domain, domain_from_json, values_of
from hushroom._synth.estimation import Measurement
from hushroom._synth.network import Array, Network, deal

FORMAT_VERSION = 1

# In standard deviations of a count's noise.
_RARE = 3
_SURELY_THERE = 4


@dataclass(frozen=True)
class Pooling:
    """Codes too rare to model apart share one. Each has its `pool`, and a weight within that."""

    pool: tuple[int, ...]
    weights: tuple[float, ...]

    @classmethod
    def of(cls, measured: Measurement) -> "Pooling":
        """NULL, the last code, is never drawn unless its count stands out from the noise."""
        counts, deviation = measured.counts, measured.deviation
        weights = np.maximum(counts, deviation / 100 + 1e-9)
        rare = counts < _RARE * deviation + 0.5
        if len(counts) > 1 and counts[-1] < _SURELY_THERE * deviation + 0.5:
            weights[-1], rare[-1] = 0, True
        pool = np.where(rare, (~rare).sum(), np.cumsum(~rare) - 1)
        if not weights[rare].any():
            pool[rare] = pool[np.argmax(weights)]
        return cls(tuple(pool.tolist()), tuple(weights.tolist()))

    @property
    def size(self) -> int:
        return max(self.pool) + 1

    def pooled(self, measured: Measurement) -> Measurement:
        """A pool's sum is noisier than one count, and that is spread over all."""
        members = np.bincount(self.pool)
        counts = np.bincount(self.pool, measured.counts)
        return Measurement(measured.clique, counts, measured.deviation * members.mean() ** 0.5)

    def draw(self, pools: Array, chance: Any) -> Array:
        weights = np.zeros((self.size, len(self.pool)))
        weights[self.pool, range(len(self.pool))] = self.weights
        return deal(weights, pools, chance)


@dataclass(frozen=True)
class Field:
    """A column without a `domain` identifies people, and holds each row's number."""

    name: str
    type: Type
    domain: Domain | None = None
    pooling: Pooling | None = None


@dataclass(frozen=True)
class Model:
    """`rows` is the noisy number of rows. The fields with a domain are the network's columns."""

    fields: Sequence[Field]
    network: Network
    rows: int
    notes: Sequence[str]

    @property
    def modelled(self) -> list[tuple[str, Domain]]:
        return [(each.name, each.domain) for each in self.fields if each.domain is not None]

    def codes(self, rows: int, chance: Any) -> list[Array]:
        """For each modelled column."""
        pools = self.network.draw(rows, chance)
        poolings = (each.pooling for each in self.fields if each.pooling)
        return [each.draw(pools[n], chance) for n, each in enumerate(poolings)]

    def draw(self, rows: int) -> list[Row]:
        """This only reads released values, so it needs no secure randomness."""
        if not rows:
            return []
        chance = np.random.default_rng()
        codes, columns = iter(self.codes(rows, chance)), list[Sequence[Value]]()
        for each in self.fields:
            if each.domain is not None:
                columns.append(values_of(each.domain, next(codes), chance))
            else:
                columns.append(_numbered(each.type, rows))
        return list(zip(*columns, strict=True))

    def to_json(self) -> dict[str, Any]:
        fields = [
            {"name": each.name, "type": str(each.type)}
            | (each.domain.to_json() | vars(each.pooling) if each.domain is not None else {})
            for each in self.fields
        ]
        about = {"version": FORMAT_VERSION, "rows": self.rows, "notes": list(self.notes)}
        return about | {"fields": fields, "network": self.network.to_json()}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Model":
        if stored["version"] > FORMAT_VERSION:
            message = "this model was stored by a later release"
            raise InternalError(message, "upgrade Hushroom.", code="ledger_too_new")
        fields = []
        for each in stored["fields"]:
            type_, domain, pooling = parse_type(each["type"]), None, None
            if "pool" in each:
                domain = domain_from_json(each, type_)
                pooling = Pooling(tuple(each["pool"]), tuple(each["weights"]))
            fields.append(Field(each["name"], type_, domain, pooling))
        return cls(fields, Network.from_json(stored["network"]), stored["rows"], stored["notes"])


def _numbered(type_: Type, rows: int) -> Sequence[Value]:
    """A decimal that is too narrow for them all starts again."""
    numbers = range(1, rows + 1)
    if type_ == TEXT:
        return [f"synthetic-{n}" for n in numbers]
    if type_.kind == "decimal":
        room, places = 10 ** (type_.precision - type_.scale), "0" * type_.scale
        return [Decimal(f"{n % room}.{places}") for n in numbers]
    return list(map(float, numbers)) if type_ == NUMBER else numbers
