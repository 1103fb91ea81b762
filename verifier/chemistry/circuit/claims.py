"""Checks an entry's tier, and the name of its ansatz."""

from ledger.formats.chemistry.documents import Circuit, Entry, Hamiltonian, Integrals
from verifier.chemistry import policy, tiers
from verifier.chemistry.circuit import decoding, exchanges, excitations
from verifier.chemistry.policy import require


def check_tier(entry: Entry, integrals: Integrals) -> str:
    """Prove that the entry states the grade of E = max(energy, projected energy)."""
    projected = entry.projected_energy_ha
    energy = entry.energy_ha if projected is None else max(entry.energy_ha, projected)
    able = tiers.can_be_accurate(integrals)
    earned = tiers.grade(energy, entry.reference_ha, entry.hf_ha, entry.leak, can_be_accurate=able)
    policy.require_fields(entry, vars(earned), policy.DERIVED)
    gap = earned.gap_mha
    return f"the stated energies and leak give a gap of {gap:.4f} mHa, and the tier {entry.tier}"


def check_ansatz(integrals: Integrals, hamiltonian: Hamiltonian, circuit: Circuit) -> str:
    """Prove that the gates have the form that the name of the ansatz stands for."""
    if circuit.ansatz == "submitted":
        named = f", and its name {circuit.ansatz_name!r} is the submitter's word"
        return f"a submitted circuit may have any form{named if circuit.ansatz_name else ''}"
    require(circuit.ansatz_name is None, "only a submitted circuit has a name of its own")
    if circuit.ansatz == "compact":
        return "a compact circuit may have any form"
    if circuit.ansatz == "hea":
        _require_ladder(circuit)
        return "layers of RY between ladders of CNOT"
    if circuit.ansatz == "adapt" and exchanges.is_compiled(circuit):
        return exchanges.check(integrals, hamiltonian, circuit)
    start = integrals.start_determinant
    require(
        decoding.decode(hamiltonian, int("0" + circuit.start[::-1], 2)) == start,
        f"a {circuit.ansatz} circuit must begin at the start determinant",
    )
    found = set(excitations.read(circuit.gates, hamiltonian, circuit.ansatz))
    if circuit.ansatz == "adapt":
        return "whole single and double excitations, applied to the start determinant"
    wanted = excitations.of_determinant(start, integrals)
    require(found <= wanted, "an excitation of the uccsd circuit is not the start determinant's")
    require(
        found == wanted,
        f"the uccsd circuit has only {len(found)} of the start determinant's {len(wanted)} single "
        "and double excitations",
    )
    return "every single and double excitation of the start determinant, each of them whole"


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
