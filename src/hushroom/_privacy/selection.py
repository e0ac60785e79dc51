"""The threshold that a noisy count of people must reach before its key may be shown."""

from fractions import Fraction

from hushroom._errors import InternalError
from hushroom._privacy.noise import Noise


def chance_of_exposure(noise: Noise, threshold: int, keys_per_person: int) -> float:
    """A bound on the chance that any key which only one person kept reaches `threshold`.

    Privacy: such a key has a true count of 1, however many keys the person kept. So the
    worst case is the person who keeps all `keys_per_person`, and a union bound covers them.
    """
    if noise.step != 1 or threshold < 2:
        raise InternalError("key selection needs whole counts and a threshold of at least 2")
    return keys_per_person * noise.tail(threshold - 1)


def lowest_threshold(noise: Noise, keys_per_person: int, delta: Fraction) -> int:
    """The lowest threshold whose `chance_of_exposure` is at most `delta`.

    >>> lowest_threshold(Noise("laplace", 1.0), 1, Fraction(1, 10**6))
    15
    """
    if delta <= 0:
        raise InternalError("key selection needs a positive δ")
    unsafe, safe = 1, 2
    while chance_of_exposure(noise, safe, keys_per_person) > delta:
        unsafe, safe = safe, safe * 2
    while safe - unsafe > 1:
        middle = (unsafe + safe) // 2
        if chance_of_exposure(noise, middle, keys_per_person) > delta:
            unsafe = middle
        else:
            safe = middle
    return safe
