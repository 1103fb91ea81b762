"""The state that any stored circuit prepares, up to a global phase.

Every gate is a product of Pauli rotations. A complex state is held as a real one with one more
qubit, on which the real matrix X Z stands for i.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ledger.formats.chemistry.documents import Gate
from producers.chemistry.engine.arithmetic import PI, Masks, Reals, cosines_and_sines
from producers.chemistry.engine.binary import mask, parity
from producers.chemistry.engine.kernels import helper, kernel

_QUARTER = 0.5 * PI
# Each gate is a list of Pauli rotations, given as a letter for each qubit and an angle.
_NAMED_GATES = {
    "h": (("z", PI), ("y", _QUARTER)),
    "x": (("x", PI),),
    "y": (("y", PI),),
    "z": (("z", PI),),
    "s": (("z", _QUARTER),),
    "sdg": (("z", -_QUARTER),),
    "t": (("z", 0.5 * _QUARTER),),
    "tdg": (("z", -0.5 * _QUARTER),),
    "cx": (("zi", _QUARTER), ("ix", _QUARTER), ("zx", -_QUARTER)),
    "cz": (("zi", _QUARTER), ("iz", _QUARTER), ("zz", -_QUARTER)),
}


def simulate(start: str, gates: Sequence[Gate]) -> Reals:
    """Return a row of real amplitudes and, unless every rotation is real, an imaginary row."""
    size = 1 << len(start)
    flips, phases, half_angles = [], [], []
    for x, z, angle in _rotations(gates):
        # -i P = i^(y - 1) X^x Z^z, where y counts the letters Y.
        imaginary = 0 if parity(x & z) else size
        flips.append(x | imaginary)
        phases.append(z | imaginary)
        half_angles.append(-0.5 * angle if ((x & z).bit_count() - 1) & 2 else 0.5 * angle)
    state = np.zeros(2 * size if any(flip & size for flip in flips) else size)
    state[mask(qubit for qubit, bit in enumerate(start) if bit == "1")] = 1.0
    return _rotate_all(
        np.array(flips, dtype=np.int64),
        np.array(phases, dtype=np.int64),
        *cosines_and_sines(np.array(half_angles, dtype=float)),
        state,
    ).reshape(-1, size)


def _rotations(gates: Sequence[Gate]) -> Iterator[tuple[int, int, float]]:
    for name, qubits, angles in gates:
        for letters, angle in _NAMED_GATES.get(name) or ((name[1:], angles[0]),):
            placed = list(zip(qubits, letters, strict=True))
            x = mask(qubit for qubit, letter in placed if letter in "xy")
            z = mask(qubit for qubit, letter in placed if letter in "yz")
            yield x, z, angle


@kernel
def _rotate_all(flips: Masks, phases: Masks, cosines: Reals, sines: Reals, state: Reals) -> Reals:
    width = min(len(state), 512)
    following = np.empty_like(state)
    low_signs, high_signs = np.empty(width), np.empty(len(state) // width)
    for step in range(len(flips)):
        _fill_signs(low_signs, phases[step])
        _fill_signs(high_signs, phases[step] // width)
        low_flip, cosine = np.uint32(flips[step] % width), cosines[step]
        for high in range(len(high_signs)):
            partner = high ^ (flips[step] // width)
            sine = sines[step] * high_signs[partner]
            own = state[high * width : (high + 1) * width]
            other = state[partner * width : (partner + 1) * width]
            result = following[high * width : (high + 1) * width]
            for low in range(width):
                source = np.uint32(np.uint32(low) ^ low_flip)
                result[low] = cosine * own[low] + sine * low_signs[source] * other[source]
        state, following = following, state
    return state


@helper
def _fill_signs(signs: Reals, phase: int) -> None:
    """Set signs[b] to (-1)^|b & phase| for every b."""
    signs[0], filled = 1.0, 1
    while filled < len(signs):
        factor = -1.0 if phase & filled else 1.0
        for index in range(filled):
            signs[filled + index] = factor * signs[index]
        filled *= 2
