"""RFC 6962 Merkle trees, with no I/O.

A leaf's hash is SHA-256(0x00 ‖ data), a node's SHA-256(0x01 ‖ left ‖ right). A tree of n leaves
splits at the largest power of two below n. Functions here take leaves already hashed.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

from ledger.errors import LedgerError


def leaf_hash(data: bytes) -> bytes:
    return hashlib.sha256(b"\0" + data).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return hashlib.sha256(b"\1" + left + right).digest()


@dataclass(frozen=True)
class Frontier:
    """The roots of a tree's complete subtrees, largest first, are all that an append needs."""

    size: int = 0
    nodes: tuple[bytes, ...] = ()

    def extended(self, leaves: Iterable[bytes]) -> "Frontier":
        size, nodes = self.size, list(self.nodes)
        for node in leaves:
            size += 1
            for _ in range((size & -size).bit_length() - 1):
                node = node_hash(nodes.pop(), node)
            nodes.append(node)
        return Frontier(size, tuple(nodes))

    @property
    def root(self) -> bytes:
        if not self.nodes:
            return hashlib.sha256().digest()
        return reduce(lambda right, left: node_hash(left, right), reversed(self.nodes))


def root(leaves: Iterable[bytes]) -> bytes:
    return Frontier().extended(leaves).root


def prove_inclusion(leaves: Sequence[bytes], index: int) -> list[bytes]:
    if len(leaves) == 1:
        return []
    split = _split(len(leaves))
    if index < split:
        return [*prove_inclusion(leaves[:split], index), root(leaves[split:])]
    return [*prove_inclusion(leaves[split:], index - split), root(leaves[:split])]


def check_inclusion(
    leaf: bytes, index: int, size: int, proof: Sequence[bytes], expected: bytes
) -> None:
    """Check that the leaf, hashed with each sibling in the proof, gives the expected root."""
    if len(leaf) != hashlib.sha256().digest_size:
        raise LedgerError("the leaf is not a SHA-256")
    if not 0 <= index < size or _climb(leaf, index, size, proof) != expected:
        raise LedgerError(f"the proof does not place it at {index} in a log of {size} records")


def _split(size: int) -> int:
    return 1 << (size - 1).bit_length() - 1


def _climb(leaf: bytes, index: int, size: int, proof: Sequence[bytes]) -> bytes:
    if size == 1 and not proof:
        return leaf
    if size == 1 or not proof:
        raise LedgerError(f"the Merkle proof is too {'long' if proof else 'short'}")
    split, below, sibling = _split(size), proof[:-1], proof[-1]
    if index < split:
        return node_hash(_climb(leaf, index, split, below), sibling)
    return node_hash(sibling, _climb(leaf, index - split, size - split, below))
