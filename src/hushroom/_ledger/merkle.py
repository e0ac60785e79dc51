"""The Merkle tree of RFC 6962, over stored hashes of its complete subtrees."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

# The hash of the complete subtree of 2**level leaves that starts at leaf position << level.
Nodes: TypeAlias = Callable[[int, int], bytes]


def leaf_hash(leaf: bytes) -> bytes:
    return hashlib.sha256(b"\x00" + leaf).digest()


def _parent(left: bytes, right: bytes) -> bytes:
    return hashlib.sha256(b"\x01" + left + right).digest()


def completed_by(index: int, leaf: bytes, nodes: Nodes) -> Iterator[tuple[int, int, bytes]]:
    """The (level, position, hash) of each subtree that appending this leaf completes."""
    level, digest = 0, leaf_hash(leaf)
    yield level, index, digest
    while index % 2:
        level, index, digest = level + 1, index // 2, _parent(nodes(level, index - 1), digest)
        yield level, index, digest


def _split(size: int) -> int:
    """The largest power of two below `size`."""
    return 1 << (size - 1).bit_length() - 1


def root(size: int, nodes: Nodes, start: int = 0) -> bytes:
    """The hash of `size` leaves from `start`. There is at least one."""
    level = size.bit_length() - 1
    if size == 1 << level:
        return nodes(level, start >> level)
    left = _split(size)
    return _parent(root(left, nodes, start), root(size - left, nodes, start + left))


def inclusion_proof(index: int, size: int, nodes: Nodes, start: int = 0) -> list[bytes]:
    """The hashes that lead from leaf `index` to the root, lowest first."""
    if size == 1:
        return []
    left = _split(size)
    if index < left:
        return [*inclusion_proof(index, left, nodes, start), root(size - left, nodes, start + left)]
    return [
        *inclusion_proof(index - left, size - left, nodes, start + left),
        root(left, nodes, start),
    ]


def root_from_proof(leaf: bytes, index: int, size: int, proof: Sequence[bytes]) -> bytes | None:
    """The root that `proof` leads to, or None if it has the wrong shape. Needs no storage."""
    if not 0 <= index < size or (size == 1) != (not proof):
        return None
    if size == 1:
        return leaf_hash(leaf)
    left = _split(size)
    if index < left:
        below = root_from_proof(leaf, index, left, proof[:-1])
        return below and _parent(below, proof[-1])
    below = root_from_proof(leaf, index - left, size - left, proof[:-1])
    return below and _parent(proof[-1], below)
