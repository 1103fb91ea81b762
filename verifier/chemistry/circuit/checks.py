"""Every check of a circuit, in order. The checks of its problem are made separately."""

from collections.abc import Mapping
from functools import partial

from ledger.errors import LedgerError
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Circuit, Entry, Hamiltonian, Integrals, Molecule
from verifier.chemistry.circuit import (
    claims,
    conventions,
    decoding,
    mapping,
    qubits,
    resources,
    shapes,
    state,
)
from verifier.chemistry.findings import Findings, refusal
from verifier.chemistry.problem.shapes import check_classical, require_problem_shape


def check(
    entries: Mapping[str, Entry], objects: Mapping[str, bytes], known: Findings | None
) -> tuple[Findings, dict[str, Findings]]:
    """Check the qubit Hamiltonian that the entries share, unless `known`, and then each circuit.

    Return the findings on the Hamiltonian, and those on each entry by its digest.
    """
    first = next(iter(entries.values()))
    molecule = codec.load(Molecule, objects[first.molecule_sha256])
    integrals = codec.load(Integrals, objects[first.integrals_sha256])
    hamiltonian = codec.load(Hamiltonian, objects[first.hamiltonian_sha256])
    require_problem_shape(molecule, integrals)
    operator = qubits.PauliSum(hamiltonian.terms, hamiltonian.qubits)
    decoded = ["decode-map"]

    shared = known or Findings()
    if known is None:
        shared.add("decode-map", lambda: decoding.check(integrals, hamiltonian))
        shared.add(
            "hamiltonian",
            lambda: mapping.check(integrals, hamiltonian, operator, first.hamiltonian_sha256),
            needs=decoded,
        )

    def check_entry(entry: Entry) -> Findings:
        circuit = codec.load(Circuit, objects[entry.circuit_sha256])
        shapes.require_circuit_shape(circuit, conventions.width(circuit, hamiltonian))
        chain = (integrals, hamiltonian, circuit)
        psi = qubits.simulate(circuit.start, circuit.gates)
        found, read = Findings(dict(shared.checks)), []
        if circuit.conventions is not None:
            read.append("conventions")
            found.add("conventions", lambda: conventions.check(*chain), needs=decoded)
            if found.passed("conventions"):
                psi = conventions.translate(integrals, hamiltonian, circuit.conventions, psi)
        found.add("energy", lambda: state.check_energy(entry, operator, psi), needs=read)
        on_determinants = partial(state.check, entry, integrals, hamiltonian, psi)
        found.add("state", on_determinants, needs=decoded + read)
        found.add("tier", lambda: claims.check_tier(entry, integrals))
        found.add("gate-counts", lambda: resources.check(entry.resources, circuit))
        found.add("ansatz", lambda: claims.check_ansatz(*chain), needs=decoded)
        found.add("documents", lambda: shapes.check_copies(entry, molecule, *chain))
        if entry.classical_sha256:
            data = objects[entry.classical_sha256]
            found.add("classical", lambda: check_classical(data, molecule, entry.molecule_sha256))
        return found

    own = {}
    for digest, entry in entries.items():
        try:
            own[digest] = check_entry(entry)
        except LedgerError as error:
            own[digest] = refusal(error)
    return shared, own
