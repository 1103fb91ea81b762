"""Checks the decode map, which turns qubits q into occupied spin orbitals D·q ⊕ c.

Integers here are vectors over GF(2), with one bit for each qubit or spin orbital.
"""

from collections.abc import Iterable

from ledger.formats.chemistry.documents import Hamiltonian, Integrals, MappingName
from verifier.chemistry.policy import require
from verifier.chemistry.problem.shapes import require_integrals_shape


def check(integrals: Integrals, hamiltonian: Hamiltonian) -> str:
    """Prove that the map inverts the named mapping, and omits only qubits that symmetry fixes.

    Such a map is one-to-one, and its image holds the whole target sector.
    """
    require_integrals_shape(integrals)
    modes = 2 * integrals.active_orbitals
    kept, columns = hamiltonian.kept_qubits, hamiltonian.decode_columns
    require(
        len(columns) == len(kept)
        and list(kept) == sorted(kept)
        and all(qubit < modes for qubit in kept)
        and all(mask < 2**modes for mask in (*columns, hamiltonian.decode_offset)),
        f"the decode map does not fit {modes} spin orbitals",
    )
    require(hamiltonian.tapered or len(kept) == modes, "qubits are missing from an untapered map")
    require(
        encode(hamiltonian, hamiltonian.decode_offset) == 0
        and all(encode(hamiltonian, column) == 1 << i for i, column in enumerate(columns)),
        f"the decode map is not the {hamiltonian.mapping} mapping",
    )
    # The image has one fixed parity for each removed qubit. All must be symmetries.
    fixed = [
        parity
        for parity in _span(conserved_parities(integrals))
        if not any(_odd(parity & column) for column in columns)
    ]
    require(
        len(fixed) == 2 ** (modes - len(kept)),
        "the decode map is tailored: it removes qubits that no symmetry fixes",
    )
    start = integrals.start_determinant
    require(
        decode(hamiltonian, encode(hamiltonian, start)) == start,
        "the decode map is in the wrong symmetry sector: it leaves out the start determinant",
    )
    return f"{hamiltonian.mapping}, on {len(kept)} of {modes} qubits"


def decode(hamiltonian: Hamiltonian, state: int) -> int:
    """Return the occupied spin orbitals D·q ⊕ c of the qubit basis state q."""
    occupations = hamiltonian.decode_offset
    for qubit, column in enumerate(hamiltonian.decode_columns):
        if state >> qubit & 1:
            occupations ^= column
    return occupations


def encode(hamiltonian: Hamiltonian, occupations: int) -> int:
    """Return the qubit basis state that the named mapping gives these occupied spin orbitals."""
    return sum(
        _odd(occupations & held_by(hamiltonian.mapping, qubit)) << position
        for position, qubit in enumerate(hamiltonian.kept_qubits)
    )


def held_by(mapping: MappingName, qubit: int) -> int:
    """Return the spin orbitals whose parity an untapered qubit holds."""
    first = {"jordan_wigner": qubit, "parity": 0, "bravyi_kitaev": qubit & qubit + 1}[mapping]
    return (2 << qubit) - (1 << first)


def conserved_parities(integrals: Integrals) -> list[int]:
    """Return the masks of the α spin orbitals, of the β ones, and of each spatial symmetry."""
    alpha = _spread(2**integrals.active_orbitals - 1)
    return [alpha, alpha << 1, *(3 * _spread(mask) for mask in integrals.symmetries)]


def _spread(orbitals: int) -> int:
    """Return the alpha spin orbitals of a mask of orbitals."""
    return int(f"{orbitals:b}", 4)


def _span(vectors: Iterable[int]) -> set[int]:
    span = {0}
    for vector in vectors:
        span |= {member ^ vector for member in span}
    return span


def _odd(mask: int) -> int:
    return mask.bit_count() & 1
