"""What a verification found, arranged for the top of the page."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from ledger.checks import Check, Status

LEVELS = {
    "integrity": "Digests and any signatures. No result's proof was checked.",
    "full": "Digests and any signatures, and each result against its evidence.",
    "strict": "All of level full, and each step run again and compared.",
    "certification": "All of level full, and each result made again from its start.",
}

_NO_PROOF = ("number", "subject")
"""Checks that may bear a result's id, and show nothing of its proof."""

# A passing check's own words can hold digits that vary by machine, and the page must not.
_MEANINGS = {
    "files": "Every listed file has its size and digest, and no other file is present",
    "signature": "The manifest's signature is valid",
    "log": "The list of records has the Merkle root that the checkpoint states",
    "checkpoint": "An active key signed the checkpoint",
    "snapshot": "The snapshot holds exactly what its signed log says",
    "records": "Each record is signed by a key that was active at its place in the log",
    "bag": "The archive's own files are as its signed manifests list them",
    "lineage": "Every input traces back to a source, and records agree with their documents",
    "schemas": "Each stored document fits its schema",
    "tables": "The stored tables follow from the signed records",
    "number": "A frozen number is recomputed from the evidence",
    "name": "A catalogue name is used only for the catalogue's problem",
    "integrals": "The integrals follow from the geometry, the basis and the orbitals",
    "reference": "The reference is the lowest state of the target sector",
    "decode-map": "The qubits encode electrons by the named mapping",
    "hamiltonian": "The qubit Hamiltonian acts as the integrals do",
    "energy": "The circuit has the claimed energy under the qubit Hamiltonian",
    "state": "It has that energy on determinants too, without the qubit Hamiltonian",
    "tier": "The gap and the tier follow from the energies",
    "gate-counts": "The gate counts follow from the circuit",
    "ansatz": "The circuit has the form of the named ansatz",
    "documents": "The entry agrees with the documents that it names",
    "classical": "The classical energies name the molecule, and do not contradict the catalogue",
    "verdict": "An imported entry earns the verdict that was recorded with it",
    "strict": "A step, run again on its stored inputs, gives the same result",
    "certification": "A result, made again from its start, earns the same tier",
}


def by_check(checks: Iterable[Check]) -> list[dict[str, Any]]:
    """One row for each kind of check: what it shows, and how many ended in each status."""
    grouped = defaultdict(list)
    for check in checks:
        grouped[check.check].append(check)
    return [
        {"name": name, "meaning": _meaning(found), "tally": tally(found)}
        for name, found in grouped.items()
    ]


def tally(checks: Iterable[Check]) -> dict[str, int]:
    counts = Counter(check.status for check in checks)
    return {status.value: counts[status] for status in Status}


def standings(checks: Iterable[Check]) -> dict[str, str]:
    """`failed`, `unchecked` or `verified`, for each subject that a check could apply to."""
    found: defaultdict[str, set[Status]] = defaultdict(set)
    for check in checks:
        if check.status is not Status.NOT_APPLICABLE and check.check not in _NO_PROOF:
            found[check.subject].add(check.status)
    return {subject: _standing(statuses) for subject, statuses in found.items()}


def _standing(statuses: set[Status]) -> str:
    if Status.FAILED in statuses:
        return "failed"
    return "unchecked" if Status.SKIPPED in statuses else "verified"


def _meaning(checks: Sequence[Check]) -> str:
    details, passed = {c.detail for c in checks}, any(c.status is Status.OK for c in checks)
    own_words = details.pop() if len(details) == 1 else ""
    return _MEANINGS.get(checks[0].check, own_words) if passed else own_words
