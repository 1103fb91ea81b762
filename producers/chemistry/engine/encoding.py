"""Maps determinants to qubits. Every mapping, tapered or not, is an affine map over GF(2)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ledger.formats.chemistry.documents import Hamiltonian, MappingName
from producers.chemistry.engine import binary
from producers.chemistry.engine.arithmetic import Masks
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
        """Return a determinant's basis state. The map is linear, so it also encodes a bit flip."""
        return binary.multiply([_row(self.mapping, qubit) for qubit in self.kept_qubits], modes)

    def bits(self, determinant: int) -> str:
        """Return a determinant's basis state as text such as "1100", with qubit 0 first."""
        state = self.encode(determinant)
        return "".join(str(state >> qubit & 1) for qubit in range(self.qubits))

    def determinants(self) -> Masks:
        """Return the determinant of every basis state, in the order of the basis states."""
        decoded = np.array([self.offset], dtype=np.int64)
        for column in self.columns:
            decoded = np.concatenate([decoded, decoded ^ column])
        return decoded


def build_encoding(mapping: MappingName, sector: Sector, tapered: bool) -> Encoding:
    """Build a mapping. Tapering drops the highest qubits that the sector's parities determine."""
    fixed = [*spin_masks(sector.orbitals), *sector.symmetries] if tapered else []
    rows = [_row(mapping, qubit) for qubit in range(sector.modes)]
    allowed = binary.null_space(fixed, sector.modes)
    flips = binary.echelon(binary.multiply(rows, flip) | flip << sector.modes for flip in allowed)
    kept = tuple(map(binary.lowest_bit, flips))
    columns = tuple(flip >> sector.modes for flip in flips)
    start_bits = binary.multiply([rows[qubit] for qubit in kept], sector.start)
    return Encoding(mapping, kept, columns, sector.start ^ binary.combine(columns, start_bits))


def stored_encoding(stored: Hamiltonian) -> Encoding:
    """Return the encoding that a stored qubit Hamiltonian was made with."""
    return Encoding(stored.mapping, stored.kept_qubits, stored.decode_columns, stored.decode_offset)


def _row(mapping: MappingName, qubit: int) -> int:
    return binary.mask(range(_FIRST_MODE[mapping](qubit), qubit + 1))
