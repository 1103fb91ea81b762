"""Jordan-Wigner, parity and Bravyi-Kitaev, tapered or not, as one affine map over GF(2)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ledger.formats.chemistry.documents import Hamiltonian, MappingName
from producers.chemistry.engine.arithmetic import Masks
from producers.chemistry.engine.binary import (
    combine,
    echelon,
    lowest_bit,
    mask,
    multiply,
    null_space,
)
from producers.chemistry.engine.fermions import spin_masks
from producers.chemistry.engine.sector import Sector

# Qubit j holds the parity of the modes from this one up to j.
_FIRST_MODE: dict[MappingName, Callable[[int], int]] = {
    "jordan_wigner": lambda j: j,
    "parity": lambda j: 0,
    "bravyi_kitaev": lambda j: j & (j + 1),
}


@dataclass(frozen=True)
class Encoding:
    """A basis state's determinant is `offset`, XOR the column of each qubit that is 1."""

    mapping: MappingName
    kept_qubits: tuple[int, ...]
    columns: tuple[int, ...]
    offset: int

    @property
    def qubits(self) -> int:
        return len(self.kept_qubits)

    def encode(self, modes: int) -> int:
        """Linear, so it takes a determinant to its basis state and a flip to its flip."""
        return multiply([_row(self.mapping, qubit) for qubit in self.kept_qubits], modes)

    def determinants(self) -> Masks:
        """Of every basis state, in order."""
        decoded = np.array([self.offset], dtype=np.int64)
        for column in self.columns:
            decoded = np.concatenate([decoded, decoded ^ column])
        return decoded


def build_encoding(mapping: MappingName, sector: Sector, *, tapered: bool) -> Encoding:
    """Tapering drops the highest qubits that the sector's parities determine."""
    fixed = [*spin_masks(sector.orbitals), *sector.symmetries] if tapered else []
    rows = [_row(mapping, qubit) for qubit in range(sector.modes)]
    flips = echelon(
        multiply(rows, flip) | flip << sector.modes for flip in null_space(fixed, sector.modes)
    )
    kept = tuple(map(lowest_bit, flips))
    columns = tuple(flip >> sector.modes for flip in flips)
    start_bits = multiply([rows[qubit] for qubit in kept], sector.start)
    return Encoding(mapping, kept, columns, sector.start ^ combine(columns, start_bits))


def stored_encoding(hamiltonian: Hamiltonian) -> Encoding:
    return Encoding(
        hamiltonian.mapping,
        hamiltonian.kept_qubits,
        hamiltonian.decode_columns,
        hamiltonian.decode_offset,
    )


def _row(mapping: MappingName, qubit: int) -> int:
    return mask(range(_FIRST_MODE[mapping](qubit), qubit + 1))
