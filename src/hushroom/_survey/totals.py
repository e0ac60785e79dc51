"""Adds reports up into one vector of integers, which is all that an estimate needs.

For hashing, the vector is the Walsh–Hadamard transform of the cells' support. A report whose
masks are A and whose bucket is y supports x where Ax = y, and that indicator is the mean of
(−1)^(s·Ax + s·y) over all s. So it costs a step for each bucket, and not for each cell.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hushroom.local import _FIELD_BYTES, _Protocol

Array: TypeAlias = NDArray[Any]

_AT_ONCE = 2**21


def empty(protocol: _Protocol) -> Array:
    return np.zeros(protocol.span if protocol.name == "hashing" else protocol.cells, np.int64)


def possible(protocol: _Protocol, data: Array) -> Array:
    """Which rows of `data` a client could have sent."""
    if protocol.name == "unary":
        return data[:, 0].astype(np.int32) >> (protocol.cells - 1) % 8 + 1 == 0
    limit = protocol.cells if protocol.name == "response" else 2 * protocol.span
    return (_fields(data) < limit).all(axis=1)


def of(protocol: _Protocol, data: Array) -> Array:
    total = empty(protocol)
    step = _AT_ONCE // (protocol.cells if protocol.name == "unary" else 2**protocol.bits)
    for start in range(0, len(data), step):
        total += _of_some(protocol, data[start : start + step])
    return total


def support(protocol: _Protocol, total: Array) -> Array:
    """How many reports support each cell."""
    if protocol.name != "hashing":
        return total
    for level in range(protocol.span.bit_length() - 1):
        halves = total.reshape(-1, 2, 2**level)
        total = np.stack([halves[:, 0] + halves[:, 1], halves[:, 0] - halves[:, 1]], axis=1)
    return total.ravel()[: protocol.cells] >> protocol.bits


def _of_some(protocol: _Protocol, data: Array) -> Array:
    if protocol.name == "unary":
        ones = np.unpackbits(data, axis=1).sum(axis=0, dtype=np.int32)
        return ones[::-1][: protocol.cells]
    if protocol.name == "response":
        return np.bincount(_fields(data).ravel(), minlength=protocol.cells)
    sums = np.zeros((2**protocol.bits, len(data)), np.int64)
    for bit, field in enumerate(_fields(data).T):
        np.bitwise_xor(sums[: 2**bit], field.copy(), out=sums[2**bit : 2 ** (bit + 1)])
    # A field's last bit is the bucket's, and so gives the sign.
    counts = np.bincount(sums.ravel(), minlength=2 * protocol.span)
    return counts[::2] - counts[1::2]


def _fields(data: Array) -> Array:
    parts = data.reshape(len(data), data.shape[1] // _FIELD_BYTES, _FIELD_BYTES).astype(np.int32)
    return parts[..., 0] << 16 | parts[..., 1] << 8 | parts[..., 2]
