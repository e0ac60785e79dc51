"""The only source of privacy noise: OpenDP's exact samplers. It cannot be seeded."""

from collections.abc import Sequence

from opendp.domains import atom_domain, vector_domain
from opendp.measurements import make_gaussian, make_laplace
from opendp.metrics import l1_distance, l2_distance
from opendp.mod import enable_features

from hushroom._privacy.noise import Noise


def add_noise(values: Sequence[int], noise: Noise) -> list[int]:
    """Round each value down to the noise's step, and add one independent draw to it.

    Privacy: OpenDP samples on the integers with rational arithmetic and the system's
    secure randomness. The draws are added here, in unbounded integers, so no true
    value is ever saturated or turned into a float.
    """
    if not values:
        return []
    enable_features("contrib")
    domain = vector_domain(atom_domain(T="i64"))
    if noise.family == "laplace":
        measurement = make_laplace(domain, l1_distance(T="i64"), scale=noise.scale)
    else:
        measurement = make_gaussian(domain, l2_distance(T="i64"), scale=noise.scale)
    draws = measurement([0] * len(values))
    return [
        (value // noise.step + int(draw)) * noise.step
        for value, draw in zip(values, draws, strict=True)
    ]
