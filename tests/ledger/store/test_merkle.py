import base64
import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ledger.errors import LedgerError
from ledger.store import merkle

LEAVES = [merkle.leaf_hash(bytes([n])) for n in range(19)]


def holds(check, *arguments):
    try:
        check(*arguments)
    except LedgerError:
        return False
    return True


def damaged(proof):
    yield [*proof, LEAVES[0]]
    for n, node in enumerate(proof):
        yield [*proof[:n], bytes([node[0] ^ 1]) + node[1:], *proof[n + 1 :]]
        yield proof[:n] + proof[n + 1 :]


def cases(reference_data, name):
    for case in json.loads((reference_data / "vectors" / f"rfc6962_{name}.json").read_text()):
        case["proof"] = [base64.b64decode(node) for node in case["proof"] or ()]
        yield {
            k: base64.b64decode(v or "") if "oot" in k or "Hash" in k else v
            for k, v in case.items()
        }


def test_published_roots(reference_data):
    vectors = json.loads((reference_data / "vectors/rfc6962_roots.json").read_text())
    leaves = [merkle.leaf_hash(bytes.fromhex(leaf)) for leaf in vectors["leaves_hex"]]
    assert [merkle.root(leaves[:n]).hex() for n in range(9)] == vectors["roots_hex_by_size"]


def test_published_inclusion_proofs(reference_data):
    wrong = {
        c["case"]: holds(
            merkle.check_inclusion,
            c["leafHash"],
            c["leafIdx"],
            c["treeSize"],
            c["proof"],
            c["root"],
        )
        == c["wantErr"]
        for c in cases(reference_data, "inclusion")
    }
    assert (len(wrong), [name for name in wrong if wrong[name]]) == (98, [])


def test_the_proofs_of_the_rfc_s_tree_of_seven_leaves():
    """RFC 6962, section 2.1.3 names the nodes, and lists these four audit paths."""
    a, b, c, d, e, f, j = leaves = [hashlib.sha256(bytes([0, n])).digest() for n in range(7)]

    def node(left, right):
        return hashlib.sha256(b"\1" + left + right).digest()

    g, h, i = node(a, b), node(c, d), node(e, f)
    left, right = node(g, h), node(i, j)
    assert merkle.root(LEAVES[:7]) == node(left, right)
    for index, path in {0: [b, h, right], 3: [c, g, right], 4: [f, j, left], 6: [i, left]}.items():
        assert merkle.prove_inclusion(leaves, index) == path
        merkle.check_inclusion(leaves[index], index, 7, path, node(left, right))
        assert not holds(merkle.check_inclusion, leaves[index], 5, 7, path, node(left, right))


@pytest.mark.parametrize("size", range(1, len(LEAVES) + 1))
def test_every_proof_holds_and_no_damaged_one_does(size):
    leaves, root = LEAVES[:size], merkle.root(LEAVES[:size])
    for n, leaf in enumerate(leaves):
        proof = merkle.prove_inclusion(leaves, n)
        merkle.check_inclusion(leaf, n, size, proof, root)
        assert not any(
            holds(merkle.check_inclusion, leaf, n, size, p, root) for p in damaged(proof)
        )


@given(st.lists(st.binary(max_size=4), min_size=1, max_size=70), st.integers(0, 70))
def test_a_frontier_extended_in_parts_gives_the_rfc_s_root(items, cut):
    def by_the_rfc(part):
        if len(part) == 1:
            return hashlib.sha256(b"\0" + part[0]).digest()
        half = max(2**k for k in range(8) if 2**k < len(part))
        return hashlib.sha256(b"\1" + by_the_rfc(part[:half]) + by_the_rfc(part[half:])).digest()

    leaves = [merkle.leaf_hash(item) for item in items]
    assert merkle.Frontier().extended(leaves[:cut]).extended(leaves[cut:]).root == by_the_rfc(items)
