"""Removes the two-qubit gates that do nothing to a circuit's state, up to its global phase."""

from collections.abc import Iterable

from ledger.formats.chemistry.documents import Gate

_DIAGONAL = ("cz", "z", "s", "sdg")


def tidied(start: int, gates: Iterable[Gate]) -> tuple[int, list[Gate]]:
    """Return a basis state and gates that make the same state.

    A qubit is settled while it is in a basis state. Gates that it controls are carried out at once,
    and gates that flip it are moved into the start. Equal two-qubit gates that meet then cancel.
    """
    unsettled: set[int] = set()
    kept: list[Gate] = []
    for gate in gates:
        settled = [qubit for qubit in gate.qubits if qubit not in unsettled]
        if gate.name == "cx" and gate.qubits[0] in settled:
            control, target = gate.qubits
            if start >> control & 1 and target in settled:
                start ^= 1 << target
            elif start >> control & 1:
                kept.append(Gate("x", (target,)))
        elif gate.name in _DIAGONAL and settled:
            if start >> settled[0] & 1:
                kept += [Gate("z", (qubit,)) for qubit in gate.qubits if qubit in unsettled]
        else:
            unsettled.update(gate.qubits)
            _append(kept, gate)
    return start, kept


def _append(kept: list[Gate], gate: Gate) -> None:
    """Add a gate, or remove an equal CNOT or CZ that it can be moved back to."""
    if len(gate.qubits) == 2:
        for place in reversed(range(len(kept))):
            if kept[place] == gate:
                del kept[place]
                return
            shared = set(gate.qubits) & set(kept[place].qubits)
            if any(_axis(gate, qubit) != _axis(kept[place], qubit) for qubit in shared):
                break
    kept.append(gate)


def _axis(gate: Gate, qubit: int) -> str:
    """Name the Pauli matrix on a qubit with which the gate commutes."""
    if gate.name == "cx":
        return "z" if qubit == gate.qubits[0] else "x"
    return "z" if gate.name in _DIAGONAL else gate.name[-1]
