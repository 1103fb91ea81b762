"""The lowest eigenvalue of a Pauli sum over all its qubit states, with nothing assumed of it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from ledger.errors import UnavailableError
from verifier.chemistry.circuit.qubits import PauliSum
from verifier.chemistry.problem import eigensolver
from verifier.chemistry.problem.vectors import Array, random_unit_vector

_DENSE_QUBITS = 9
_MAX_ELEMENTS = 150_000_000  # 1.2 GB.
_ELEMENTS_PER_CHUNK = 4_000_000
_ROUNDING_HA = 1e-12
_RESIDUAL_HA = 3e-5


def ground_energy(operator: PauliSum, qubits: int, digest: str) -> float:
    """Find the lowest eigenvalue. The digest seeds the start, so an author cannot choose it."""
    index = np.arange(2**qubits, dtype=np.int32)
    if qubits <= _DENSE_QUBITS:
        return float(np.linalg.eigvalsh(dense_matrix(operator, qubits))[0])
    if not operator.is_real:
        raise UnavailableError(f"a complex Hamiltonian is solved on {_DENSE_QUBITS} qubits at most")

    diagonal = np.zeros(index.size)
    triangles = list(_triangles(operator, index, diagonal))

    def apply(vector: Array) -> Array:
        single, image = vector.astype(np.float32), diagonal * vector
        for triangle in triangles:
            image += triangle @ single + triangle.T @ single
        return image

    # Single precision finds the state. Its energy, in double, is wrong only to second order.
    start = random_unit_vector(index.size, digest)
    _, state = eigensolver.lowest(apply, diagonal, start, tolerance=_RESIDUAL_HA)
    return operator.expectation(state)


def dense_matrix(operator: PauliSum, qubits: int) -> Array:
    """Return the operator's whole matrix."""
    index = np.arange(2**qubits)
    matrix = np.zeros((index.size, index.size), float if operator.is_real else complex)
    for x, weights in operator.diagonals():
        matrix[index ^ x, index] += weights
    return matrix


def _triangles(operator: PauliSum, index: Array, diagonal: Array) -> Iterator[Any]:
    """Sparse matrices that sum to the part above the diagonal. Fills in `diagonal` on the way."""
    pending: list[tuple[Array, Array, Array]] = []
    stored = total = 0

    def chunk() -> Any:
        values, rows, columns = map(np.concatenate, zip(*pending, strict=True))
        pending.clear()
        return sparse.csr_array((values, (rows, columns)), shape=(index.size, index.size))

    for x, weights in operator.diagonals():
        if x == 0:
            diagonal += weights
            continue
        rows = index[(np.abs(weights) > _ROUNDING_HA) & (index < index ^ x)]
        pending.append((weights[rows].astype(np.float32), rows, rows ^ x))
        total += rows.size
        if total > _MAX_ELEMENTS:
            raise UnavailableError(f"the Hamiltonian has over {_MAX_ELEMENTS:,} matrix elements")
        if total - stored > _ELEMENTS_PER_CHUNK:
            stored = total
            yield chunk()
    if pending:
        yield chunk()
