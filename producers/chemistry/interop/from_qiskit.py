"""Expands a Qiskit circuit into stored gates, by its gates' own definitions alone."""

from collections.abc import Iterator, Sequence
from math import pi
from typing import Any

from ledger.errors import LedgerError
from producers.chemistry.interop.reading import Collector, Reading, mid_circuit, not_a_gate, unbound

_PLAIN = ("h", "x", "y", "z", "s", "sdg", "t", "tdg", "cx", "cz")
_ROTATIONS = {"p": "z", "u1": "z"} | {f"r{p}": p for p in ("x", "y", "z", "xx", "yy", "zz", "zx")}
_QUARTER_TURNS = {"sx": pi / 2, "sxdg": -pi / 2}


def read_qiskit(circuit: Any) -> Reading:
    """Read a circuit, or raise a LedgerError if it does not prepare one definite state."""
    from qiskit.circuit.library import get_standard_gate_name_mapping

    counters = set(_loop_variables(circuit))
    if free := [parameter.name for parameter in circuit.parameters if parameter not in counters]:
        raise unbound(free)
    qubits = list(range(circuit.num_qubits))
    if circuit.layout and _moves_qubits(circuit.layout):
        raise LedgerError("a transpiler has moved the circuit's qubits: submit it as it was before")
    classes = {name: gate.base_class for name, gate in get_standard_gate_name_mapping().items()}
    collector = Collector()

    def lower(block: Any, places: Sequence[int]) -> None:
        collector.visit()
        place_of = dict(zip(block.qubits, places, strict=True))
        for instruction in block.data:
            collector.visit()
            operation, targets = instruction.operation, [place_of[q] for q in instruction.qubits]
            # The class is compared too, since a user's own gate may have a standard name.
            standard = isinstance(operation, classes.get(operation.name, ()))
            if not (standard and _take(operation, targets, collector)):
                for body in _bodies(operation, collector):
                    lower(body, targets)

    lower(circuit, qubits)
    return collector.finish(len(qubits))


def _loop_variables(circuit: Any) -> Iterator[Any]:
    for instruction in circuit.data:
        if instruction.is_control_flow():
            if instruction.name == "for_loop":
                yield instruction.operation.params[1]
            for block in instruction.operation.blocks:
                yield from _loop_variables(block)


def _moves_qubits(layout: Any) -> bool:
    placed = [(layout.initial_layout[q], index) for q, index in layout.input_qubit_mapping.items()]
    routed = enumerate(layout.routing_permutation()) if layout.final_layout else ()
    return any(before != after for before, after in (*placed, *routed))


def _take(operation: Any, qubits: Sequence[int], collector: Collector) -> bool:
    """Collect a standard operation. Return False if it must be expanded by its definition."""
    name = operation.name
    if name in _PLAIN:
        collector.gate(name, qubits)
    elif name in _ROTATIONS:
        collector.rotation(_ROTATIONS[name], qubits, float(operation.params[0]))
    elif name in _QUARTER_TURNS:
        collector.rotation("x", qubits, _QUARTER_TURNS[name])
    elif name == "u":
        theta, phi, lambda_ = map(float, operation.params)
        for axis, angle in (("z", lambda_), ("y", theta), ("z", phi)):
            if angle:
                collector.rotation(axis, qubits, angle)
    elif name == "measure":
        collector.measure(qubits)
    elif name == "reset":
        collector.reset(qubits[0])
    elif name == "delay":
        collector.drop("delay")
    else:
        return name in ("id", "global_phase")
    return True


def _bodies(operation: Any, collector: Collector) -> Iterator[Any]:
    """Yield the circuits that an operation stands for, on the operation's own qubits."""
    import qiskit

    kinds = qiskit.circuit
    if isinstance(operation, kinds.Barrier):
        collector.drop("barrier")
    elif isinstance(operation, kinds.ForLoopOp):
        values, variable, body = operation.params
        for value in values:
            yield body.assign_parameters({variable: value}) if variable in body.parameters else body
    elif isinstance(operation, kinds.BoxOp):
        yield from operation.blocks
    elif isinstance(operation, kinds.ControlFlowOp):
        raise mid_circuit(f"{operation.name} depends on a classical value")
    elif isinstance(operation, kinds.AnnotatedOperation | qiskit.quantum_info.Clifford):
        alone = qiskit.QuantumCircuit(operation.num_qubits)
        alone.append(operation, alone.qubits)
        yield qiskit.transpile(
            alone, basis_gates=["u", "cx"], optimization_level=0, qubits_initially_zero=False
        )
    elif getattr(operation, "definition", None) is not None:
        yield operation.definition
    else:
        raise not_a_gate(operation.name)
