"""The tree against RFC 6962's own definition, written the slow way."""

import hashlib

from hushroom._ledger import merkle


def naive_root(leaves):
    if len(leaves) == 1:
        return hashlib.sha256(b"\0" + leaves[0]).digest()
    split = max(2**n for n in range(10) if 2**n < len(leaves))
    return hashlib.sha256(b"\1" + naive_root(leaves[:split]) + naive_root(leaves[split:])).digest()


def test_every_root_and_every_proof_up_to_40_leaves():
    stored, leaves = {}, []

    def nodes(level, position):
        return stored[level, position]

    for size in range(1, 41):
        leaves.append(b"leaf %d" % size)
        stored |= {(a, b): c for a, b, c in merkle.completed_by(size - 1, leaves[-1], nodes)}
        root = naive_root(leaves)
        assert merkle.root(size, nodes) == root
        for index, leaf in enumerate(leaves):
            proof = merkle.inclusion_proof(index, size, nodes)
            assert merkle.root_from_proof(leaf, index, size, proof) == root
            assert merkle.root_from_proof(leaf + b"!", index, size, proof) != root
            assert merkle.root_from_proof(leaf, index + 1, size, proof) != root
            assert merkle.root_from_proof(leaf, index, size, [*proof, root]) != root
