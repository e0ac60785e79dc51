"""Turns a caller's ε, δ or preset into exact terms."""

from decimal import Decimal, InvalidOperation
from fractions import Fraction
from typing import TypeAlias, cast, get_args

from hushroom._catalog.policy import DEFAULT_PRESET, MAX_EPSILON, MIN_DELTA, MIN_EPSILON, Policy
from hushroom._errors import InputError, Refused, suggest
from hushroom._gate.strategy import NoiseChoice, Terms

Number: TypeAlias = float | int | str | Decimal


def exact(name: str, value: Number, lowest: Decimal, highest: Decimal) -> Fraction:
    """A float means the decimal that it prints as, so that ten times 0.1 is exactly 1."""
    try:
        number = Decimal(str(value)[:100])
        if lowest <= number <= highest:
            return Fraction(number)
    except InvalidOperation:
        pass
    raise InputError(
        f"{name} cannot be {str(value)[:40]}", f"give a number from {lowest:g} to {highest:g}."
    )


def terms_for(
    policy: Policy, epsilon: Number | None, preset: str | None, delta: Number | None, noise: str
) -> Terms:
    if epsilon is not None and preset is not None:
        raise InputError("both an ε and a preset were given", "give one of them.")
    if epsilon is None:
        name = DEFAULT_PRESET if preset is None else str(preset)
        if name not in policy.all_presets:
            raise InputError(
                f"there is no preset {name}", suggest(name, policy.all_presets, "presets")
            )
        epsilon = policy.all_presets[name]
    if noise not in get_args(NoiseChoice):
        raise InputError(
            f"there is no noise {noise}", suggest(str(noise), get_args(NoiseChoice), "choices")
        )
    return Terms(
        exact("epsilon", epsilon, MIN_EPSILON, MAX_EPSILON),
        _delta(policy, delta),
        policy.min_cohort,
        cast(NoiseChoice, noise),
    )


def _delta(policy: Policy, delta: Number | None) -> Fraction:
    if delta is None:
        return policy.query_delta
    if str(delta) in ("0", "0.0"):
        return Fraction(0)
    asked = exact("delta", delta, MIN_DELTA, Decimal(1))
    if asked > Fraction(policy.delta) / 2:
        raise Refused(
            f"δ = {float(asked):g} is more than half of the policy's δ of {policy.delta:g}",
            "leave δ out, and the query gets a share that lets the budget last.",
            code="over_query_cap",
        )
    return asked
