"""Asks MQT QCEC about unitaries that are too wide or too long to simulate."""

import atexit
import gc
from collections.abc import Sequence
from functools import cache
from typing import Any

from ledger.errors import UnavailableError, import_extra
from ledger.formats.programs.cells import UNSETTLED
from ledger.formats.programs.meaning import Step
from verifier.programs.equivalence.gates import CONTROLLED, UndecidedError

SECONDS = 10
MAX_QUBITS = 1000

_SAME_GATES = (
    "x", "y", "z", "h", "s", "sdg", "t", "tdg", "sx", "sxdg", "rx", "ry", "rz", "p", "u", "u2",
    "swap", "iswap", "rxx", "ryy", "rzz",
)  # fmt: skip
_NAMES = {name: name for name in _SAME_GATES} | {"u1": "p", "u3": "u"}
_ANSWERS = {"equivalent": True, "equivalent_up_to_global_phase": True, "not_equivalent": False}


def same_unitary(first: Sequence[Step], second: Sequence[Step], qubits: Sequence[int]) -> bool:
    """Test U·V† = exp(iφ)·1 with decision diagrams. Anything short of a proof is undecided."""
    if len(qubits) > MAX_QUBITS:
        raise UndecidedError(f"it entangles over {MAX_QUBITS:,} qubits")
    try:
        qcec, core = _libraries()
    except UnavailableError:
        raise UndecidedError(UNSETTLED) from None
    circuits = [_build(core.QuantumComputation(len(qubits)), s, qubits) for s in (first, second)]
    result = qcec.verify(
        *circuits,
        timeout=SECONDS,
        seed=1,
        nthreads=2,
        # Its other checkers and this shortcut compare less than the whole unitaries.
        run_zx_checker=False,
        run_construction_checker=False,
        reconstruct_swaps=False,
        elide_permutations=False,
    )
    if result.equivalence.name not in _ANSWERS:
        raise UndecidedError(UNSETTLED)
    return _ANSWERS[result.equivalence.name]


@cache
def _libraries() -> tuple[Any, Any]:
    found = import_extra("mqt.qcec", "programs"), import_extra("mqt.core.ir", "programs")
    # The command line skips Python's last collection, and QCEC would report that as a leak.
    atexit.register(gc.unfreeze)
    return found


def _build(circuit: Any, steps: Sequence[Step], qubits: Sequence[int]) -> Any:
    places = {qubit: place for place, qubit in enumerate(qubits)}
    for step in steps:
        controls, base = CONTROLLED.get(step.name, (0, step.name))
        if base not in _NAMES or len(step.values) > 3:
            raise UndecidedError(f"it is too wide to simulate, and holds the gate {step.name}")
        wires = [places[qubit] for qubit in step.qubits]
        if controls:
            add = getattr(circuit, f"mc{_NAMES[base]}")
            add(*step.values, set(wires[:controls]), *wires[controls:])
        else:
            getattr(circuit, _NAMES[base])(*step.values, *wires)
    return circuit
