"""What a dataset has spent, and what it has left."""

from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import Any

from hushroom._catalog.catalog import Dataset
from hushroom._ledger.ledger import Ledger


@dataclass(frozen=True)
class Budget:
    dataset: str
    epsilon: float
    delta: float
    spent: float
    remaining: float

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def budget_of(dataset: Dataset, ledger: Ledger) -> Budget:
    policy = dataset.settings.policy
    spent, _ = ledger.spent(dataset.name)
    remaining = max(Fraction(0), Fraction(policy.epsilon) - spent)
    return Budget(
        dataset.name, float(policy.epsilon), float(policy.delta), float(spent), float(remaining)
    )
