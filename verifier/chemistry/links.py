"""Every check of an entry's proof, in order. Each function takes bytes and returns verdicts."""

from collections.abc import Mapping
from functools import cache

from ledger.checks import from_error
from ledger.errors import LedgerError
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import (
    Circuit,
    Classical,
    Entry,
    Hamiltonian,
    Integrals,
    Molecule,
)
from verifier.chemistry import shapes
from verifier.chemistry.circuit import claims, decoding, mapping, qubits, resources, state
from verifier.chemistry.findings import Findings
from verifier.chemistry.problem import fcidump, orbitals, reference

Objects = Mapping[str, bytes]


def check_problem(entry: Entry, objects: Objects) -> Findings:
    """Links 1 and 2, which hold for every entry with this one's molecule and integrals."""
    molecule = codec.load(Molecule, objects[entry.molecule_sha256])
    integrals = codec.load(Integrals, objects[entry.integrals_sha256])
    shapes.require_problem_shape(molecule, integrals)
    solution = cache(lambda: reference.solve(integrals, entry.integrals_sha256))

    found = Findings()
    found.add("name", lambda: shapes.check_name(molecule))
    if given := molecule.fcidump_sha256:
        found.add("integrals", lambda: fcidump.check(objects[given], integrals))
    else:
        found.add(
            "integrals", lambda: orbitals.check(molecule, integrals, lambda: solution().state)
        )
    found.add("reference", lambda: reference.check(molecule, integrals, solution()))
    return found


def check_circuits(
    entries: Mapping[str, Entry], objects: Objects, known: Findings | None
) -> tuple[Findings, dict[str, Findings]]:
    """Link 3 unless it is `known`, then links 4 and 5, for entries that share a Hamiltonian."""
    first = next(iter(entries.values()))
    molecule = codec.load(Molecule, objects[first.molecule_sha256])
    integrals = codec.load(Integrals, objects[first.integrals_sha256])
    hamiltonian = codec.load(Hamiltonian, objects[first.hamiltonian_sha256])
    shapes.require_problem_shape(molecule, integrals)
    operator = qubits.PauliSum(hamiltonian.terms, hamiltonian.qubits)

    shared = known or Findings()
    if known is None:
        shared.add("decode-map", lambda: decoding.check(integrals, hamiltonian))
        shared.add(
            "hamiltonian",
            lambda: mapping.check(integrals, hamiltonian, operator, first.hamiltonian_sha256),
            needs=["decode-map"],
        )

    def check_entry(entry: Entry) -> Findings:
        circuit = codec.load(Circuit, objects[entry.circuit_sha256])
        shapes.require_circuit_shape(circuit, hamiltonian.qubits)
        vector = qubits.simulate(circuit.start, circuit.gates)
        found = Findings(dict(shared.checks))
        found.add("energy", lambda: state.check_energy(entry, operator, vector))
        found.add(
            "state",
            lambda: state.check(entry, state.measure(integrals, hamiltonian, vector)),
            needs=["decode-map"],
        )
        found.add("tier", lambda: claims.check_tier(entry))
        found.add("gate-counts", lambda: resources.check(entry.resources, circuit))
        found.add(
            "ansatz",
            lambda: claims.check_ansatz(integrals, hamiltonian, circuit),
            needs=["decode-map"],
        )
        found.add(
            "documents",
            lambda: shapes.check_copies(entry, molecule, integrals, hamiltonian, circuit),
        )
        if classical := entry.classical_sha256:
            found.add(
                "classical",
                lambda: shapes.check_classical(
                    codec.load(Classical, objects[classical]), molecule, entry.molecule_sha256
                ),
            )
        return found

    own = {}
    for digest, entry in entries.items():
        try:
            own[digest] = check_entry(entry)
        except LedgerError as error:
            own[digest] = Findings({"documents": from_error("", "documents", error)})
    return shared, own
