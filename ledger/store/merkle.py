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


def prove_consistency(leaves: Sequence[bytes], old_size: int, *, whole: bool = True) -> list[bytes]:
    """`whole` says that the old tree is itself a subtree here, whose root the checker has."""
    if old_size == len(leaves):
        return [] if whole else [root(leaves)]
    split = _split(len(leaves))
    if old_size <= split:
        return [*prove_consistency(leaves[:split], old_size, whole=whole), root(leaves[split:])]
    return [*prove_consistency(leaves[split:], old_size - split, whole=False), root(leaves[:split])]


def check_consistency(
    old_size: int, size: int, proof: Sequence[bytes], old_root: bytes, new_root: bytes
) -> None:
    if not 0 < old_size <= size:
        raise LedgerError(f"a log of {size} records cannot extend one of {old_size}")
    if _both_roots(old_size, size, list(proof), old_root) != (old_root, new_root):
        raise LedgerError(f"the first {old_size} records are not those of the older log")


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


def _both_roots(
    old_size: int, size: int, proof: list[bytes], known: bytes | None
) -> tuple[bytes, bytes]:
    if old_size == size:
        shared = _last(_take(proof) if known is None else known, proof)
        return shared, shared
    split, sibling = _split(size), _take(proof)
    if old_size <= split:
        old, new = _both_roots(old_size, split, proof, known)
        return old, node_hash(new, sibling)
    old, new = _both_roots(old_size - split, size - split, proof, None)
    return node_hash(sibling, old), node_hash(sibling, new)


def _take(proof: list[bytes]) -> bytes:
    if not proof:
        raise LedgerError("the Merkle proof is too short")
    return proof.pop()


def _last(node: bytes, proof: list[bytes]) -> bytes:
    if proof:
        raise LedgerError("the Merkle proof is too long")
    return node
