"""The matrices of the standard gates. A gate's first qubit is the lowest bit of an index."""

import cmath
import math
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.complex128]

_UNITARY_WITHIN = 1e-7


class UndecidedError(Exception):
    """The question cannot be settled here. The message says why."""


def _of(rows: object) -> Matrix:
    return np.array(rows, dtype=np.complex128)


_I, _X = _of([[1, 0], [0, 1]]), _of([[0, 1], [1, 0]])
_Y, _Z = _of([[0, -1j], [1j, 0]]), _of([[1, 0], [0, -1]])
_SX = ((1 + 1j) * _I + (1 - 1j) * _X) / 2
_SWAP = _of(np.eye(4)[[0, 2, 1, 3]])


def _pair(first: Matrix, second: Matrix) -> Matrix:
    return _of(np.kron(second, first))


def _rotation(axis: Matrix, angle: float) -> Matrix:
    """Return exp(−i·angle·P/2) = cos(angle/2) − i·sin(angle/2)·P, for an axis with P² = 1."""
    return _of(math.cos(angle / 2) * np.eye(len(axis)) - 1j * math.sin(angle / 2) * axis)


def _phase(angle: float) -> Matrix:
    return _of([[1, 0], [0, cmath.exp(1j * angle)]])


def _u(theta: float, phi: float, lam: float, gamma: float = 0.0) -> Matrix:
    return _of(cmath.exp(1j * gamma) * _phase(phi) @ _rotation(_Y, theta) @ _phase(lam))


def _exchange(sign: int, theta: float, beta: float) -> Matrix:
    """Return the gate xx_plus_yy if `sign` is 1, and xx_minus_yy if it is −1."""
    turn = _pair(_phase(-sign * beta), _I)
    both = _rotation(_pair(_X, _X), theta / 2) @ _rotation(_pair(_Y, _Y), sign * theta / 2)
    return _of(turn @ both @ turn.conj())


def _selected(controls: int, chosen: dict[int, Matrix]) -> Matrix:
    """Return the gate that applies chosen[v] to its last qubits where its first ones spell v."""
    size = len(next(iter(chosen.values())))
    whole = _of(np.eye(size << controls))
    for value, block in chosen.items():
        whole[value :: 1 << controls, value :: 1 << controls] = block
    return whole


_FIXED = {
    "x": _X, "y": _Y, "z": _Z, "h": (_X + _Z) / math.sqrt(2), "sx": _SX, "sxdg": _SX.conj(),
    "s": _phase(math.pi / 2), "sdg": _phase(-math.pi / 2),
    "t": _phase(math.pi / 4), "tdg": _phase(-math.pi / 4),
    "swap": _SWAP, "iswap": _SWAP @ np.diag([1, 1j, 1j, 1]), "dcx": _of(np.eye(4)[[0, 3, 1, 2]]),
    "ecr": (_pair(_X, _I) - _pair(_Y, _X)) / math.sqrt(2),
    "rccx": _selected(2, {1: _Z, 3: _Y}), "rcccx": _selected(3, {3: 1j * _Z, 7: 1j * _Y}),
}  # fmt: skip
_ANGLED: dict[str, Callable[..., Matrix]] = {
    "rx": partial(_rotation, _X), "ry": partial(_rotation, _Y), "rz": partial(_rotation, _Z),
    "rxx": partial(_rotation, _pair(_X, _X)), "ryy": partial(_rotation, _pair(_Y, _Y)),
    "rzz": partial(_rotation, _pair(_Z, _Z)), "rzx": partial(_rotation, _pair(_Z, _X)),
    "r": lambda theta, phi: _rotation(math.cos(phi) * _X + math.sin(phi) * _Y, theta),
    "p": _phase, "u1": _phase, "u2": partial(_u, math.pi / 2), "u3": _u, "u": _u,
    "xx_plus_yy": partial(_exchange, 1), "xx_minus_yy": partial(_exchange, -1),
}  # fmt: skip
CONTROLLED = {
    **{f"c{name}": (1, name) for name in ("x", "y", "z", "h", "s", "sdg", "sx", "swap")},
    **{f"c{name}": (1, name) for name in ("rx", "ry", "rz", "p", "u", "u1", "u3")},
    **{"ccx": (2, "x"), "ccz": (2, "z"), "mcx": (3, "x"), "c3sx": (3, "sx")},
}
"""Each of these gates is a number of controls on another gate."""


@lru_cache(maxsize=4096)
def matrix(name: str, qubits: int, values: tuple[float, ...]) -> Matrix:
    """Return a gate's matrix, or raise UndecidedError if it is no known gate of that shape."""
    controls, base = CONTROLLED.get(name, (0, name))
    try:
        if name == "unitary":
            found = np.array(values, dtype=float).view(complex).reshape(1 << qubits, 1 << qubits)
            if not np.abs(found @ found.conj().T - np.eye(len(found))).max() <= _UNITARY_WITHIN:
                raise ValueError("it is not unitary")
        else:
            found = _FIXED[base] if base in _FIXED and not values else _ANGLED[base](*values)
        found = _selected(controls, {(1 << controls) - 1: found}) if controls else found
        if len(found) != 1 << qubits:
            raise ValueError("it has another width")
    except (KeyError, TypeError, ValueError):
        raise UndecidedError(f"the operation {name[:40]} has no known meaning") from None
    return _of(found)
