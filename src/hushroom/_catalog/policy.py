"""A dataset's policy: how much may be spent, and how large a group must be."""

from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

# Below the first, noise outgrows the sampler. Past the others, doubles cannot calibrate it.
MIN_EPSILON = Decimal("1e-6")
MAX_EPSILON = Decimal("1e100")
MIN_DELTA = Decimal("1e-100")
DEFAULT_PRESET = "balanced"


def _not_vanishing(number: Decimal) -> Decimal:
    if 0 < number < MIN_DELTA:
        raise ValueError(f"it must be 0 or at least {MIN_DELTA:g}")
    return number if number else Decimal(0)


Epsilon = Annotated[Decimal, Field(ge=MIN_EPSILON, le=MAX_EPSILON)]
Delta = Annotated[Decimal, Field(ge=0, lt=1), AfterValidator(_not_vanishing)]
Amount = Annotated[Decimal, Field(ge=0, le=MAX_EPSILON), AfterValidator(_not_vanishing)]
Share = Annotated[Decimal, Field(ge=MIN_DELTA, le=1)]

_PRESETS = {"high-privacy": "0.02", "balanced": "0.1", "high-accuracy": "0.5"}


class Settings(BaseModel):
    """A part of the workspace file. An unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Policy(Settings):
    epsilon: Amount = Decimal(4)
    delta: Delta = Decimal("1e-6")
    period: Literal["year", "quarter", "month", "never"] = "year"
    max_query_epsilon: Amount = Decimal("0.5")
    max_release_epsilon: Amount = Decimal(3)
    stop_below: Amount = Decimal("0.5")
    presets: dict[str, Epsilon] = {}
    min_cohort: Annotated[int, Field(ge=0, le=10**12)] = 1000
    prior: Annotated[Share, Field(lt=1)] = Decimal("0.001")
    max_risk: Share = Decimal("0.09")
    alert_at: Share = Decimal("0.8")

    @property
    def all_presets(self) -> dict[str, Decimal]:
        """The usual presets, with the steward's own on top."""
        return {name: Decimal(value) for name, value in _PRESETS.items()} | self.presets

    @property
    def query_delta(self) -> Fraction:
        """The δ that a query may use unless it asks for another."""
        return Fraction(self.delta) / 4000
