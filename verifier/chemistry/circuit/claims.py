"""Checks an entry's tier, and the name of its ansatz."""

from ledger.formats.chemistry.documents import Circuit, Entry, Gate, Hamiltonian, Integrals
from verifier.chemistry import policy, tiers
from verifier.chemistry.circuit import decoding
from verifier.chemistry.policy import require


def check_tier(entry: Entry) -> str:
    """Prove that the entry states the grade of E = max(energy, projected energy)."""
    projected = entry.projected_energy_ha
    energy = entry.energy_ha if projected is None else max(entry.energy_ha, projected)
    earned = tiers.grade(energy, entry.reference_ha, entry.hf_ha, entry.leak)
    policy.require_fields(entry, vars(earned), policy.DERIVED)
    gap = earned.gap_mha
    return f"the stated energies and leak give a gap of {gap:.4f} mHa, and the tier {entry.tier}"


def check_ansatz(integrals: Integrals, hamiltonian: Hamiltonian, circuit: Circuit) -> str:
    """Prove that the gates have the form that the name of the ansatz stands for."""
    if circuit.ansatz == "submitted":
        return "a submitted circuit may have any form"
    if circuit.ansatz == "hea":
        _require_ladder(circuit)
        return "layers of RY between ladders of CNOT"
    start = decoding.start_determinant(integrals)
    require(
        decoding.decode(hamiltonian, int("0" + circuit.start[::-1], 2)) == start,
        f"a {circuit.ansatz} circuit must begin at the start determinant",
    )
    for gate in {Gate(gate.name, gate.qubits) for gate in circuit.gates}:
        require(
            _excites(gate, hamiltonian, start if circuit.ansatz == "uccsd" else None),
            f"{gate.name} on qubits {list(gate.qubits)} is no {circuit.ansatz} excitation",
        )
    return "single and double excitations of the start determinant"


def _require_ladder(circuit: Circuit) -> None:
    qubits = range(len(circuit.start))
    layer: list[tuple[str, tuple[int, ...]]] = [("ry", (qubit,)) for qubit in qubits]
    block = [*(("cx", (qubit - 1, qubit)) for qubit in qubits[1:]), *layer]
    repeats = len(circuit.gates) // max(len(block), 1)
    found = [gate[:2] for gate in circuit.gates]
    require(
        found in (layer + block * repeats, layer + block * (repeats - 1)),
        "the gates are not those of a hardware-efficient circuit",
    )


def _excites(gate: Gate, hamiltonian: Hamiltonian, occupied: int | None) -> bool:
    """Tell whether a real rotation moves one or two electrons, out of `occupied` if given."""
    if not gate.name.startswith("r") or gate.name.count("y") % 2 == 0:
        return False
    flipped = sum(1 << q for q, axis in zip(gate.qubits, gate.name[1:], strict=True) if axis != "z")
    moved = decoding.decode(hamiltonian, flipped) ^ hamiltonian.decode_offset
    if occupied is not None and 2 * (moved & occupied).bit_count() != moved.bit_count():
        return False
    return moved.bit_count() in (2, 4)
