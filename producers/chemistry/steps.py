"""The recorded steps. Each is a pure function of its parameters and its inputs' bytes.

A step's version rises whenever its output would change; golden digests in the tests enforce that.
Each step imports its libraries only when it runs, so that commands start quickly.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ledger.disk import documents
from ledger.disk.documents import sha256
from ledger.errors import LedgerError, UnavailableError
from ledger.formats.chemistry import catalogue, codec
from ledger.formats.chemistry import steps as names
from ledger.formats.chemistry.documents import Hamiltonian, Integrals, Molecule
from ledger.formats.chemistry.ids import MAPPING_CODES
from producers.chemistry.memory import require_room
from producers.chemistry.settings import read_search

Files = Mapping[str, bytes]
Parameters = Mapping[str, Any]

VERSIONS: Mapping[str, int] = {
    names.MOLECULE_STEP: 1,
    names.INTEGRALS_STEP: 2,
    names.CLASSICAL_STEP: 2,
    names.MAP_STEP: 1,
    names.OPTIMISE_STEP: 1,
    names.CIRCUIT_STEP: 1,
    names.ENTRY_STEP: 1,
}


@dataclass(frozen=True)
class _OrbitalSettings:
    """The parameters of the step vqe/integrals, which docs/vqe-format.md describes."""

    start_bond: tuple[int, ...] = ()
    keep_orbitals: bool = False
    curve: tuple[tuple[float, ...], ...] = ()


@dataclass(frozen=True)
class Made:
    """The files that a step made, by name, and its warnings for the user."""

    outputs: Files
    warnings: Sequence[str] = ()


def perform(step: str, parameters: Parameters, inputs: Files) -> Made:
    """Run the current version of a step. vqe/molecule computes nothing, and is not run here."""
    return _STEPS[step](parameters, inputs)


def replay(step: str, version: int, parameters: Parameters, inputs: Files) -> dict[str, bytes]:
    """Run a recorded step again, or raise an UnavailableError if its version is not ours."""
    if earlier := _EARLIER_STEPS.get((step, version)):
        return dict(earlier(parameters, inputs).outputs)
    if step not in _STEPS or version != VERSIONS[step]:
        raise UnavailableError(f"this release cannot run version {version} of {step}")
    return dict(perform(step, parameters, inputs).outputs)


def _integrals(parameters: Parameters, inputs: Files, *, any_symmetry: bool = True) -> Made:
    molecule = _input(inputs, names.MOLECULE_FILE)
    subject = codec.load(Molecule, molecule)
    require_room(subject.active_electrons, subject.active_orbitals, subject.spin)
    settings = documents.typed(dict(parameters), _OrbitalSettings, "the step's parameters")
    bond, atoms = settings.start_bond, range(len(subject.atoms))
    if bond and (len(bond) != 2 or not set(bond) <= set(atoms)):
        raise LedgerError(f"start_bond must be two of the {len(atoms)} atoms, numbered from 0")
    from producers.chemistry.electrons import given, integrals

    if not subject.atoms:
        fcidump = _input(inputs, names.FCIDUMP_FILE)
        if any_symmetry:
            found = given.given_integrals(molecule, fcidump, keep_orbitals=settings.keep_orbitals)
        else:
            found = given.integrals_in_file_order(molecule, fcidump)
    elif any_symmetry and not catalogue.listing_of(subject):
        found = integrals.derive_integrals(molecule, bond, settings.curve)
    else:
        found = integrals.integrals_in_start_symmetry(molecule, bond)
    return Made({names.INTEGRALS_FILE: codec.dump(found)})


def _classical(parameters: Parameters, inputs: Files, *, stable: bool = True) -> Made:
    from producers.chemistry.electrons.classical import classical_energies

    molecule = _input(inputs, names.MOLECULE_FILE)
    listed = catalogue.listing_of(codec.load(Molecule, molecule))
    energies = classical_energies(molecule, stable=stable and not listed)
    return Made({names.CLASSICAL_FILE: codec.dump(energies)})


def _map(parameters: Parameters, inputs: Files) -> Made:
    from producers.chemistry.engine import encoding, paulis, sector

    tapered = parameters.get("tapered")
    if parameters.get("mapping") not in list(MAPPING_CODES) or not isinstance(tapered, bool):
        raise LedgerError(f"{names.MAP_STEP} needs a known `mapping`, and `tapered` true or false")
    integrals = _input(inputs, names.INTEGRALS_FILE)
    active = codec.load(Integrals, integrals)
    code = encoding.build_encoding(parameters["mapping"], sector.target_sector(active), tapered)
    hamiltonian = Hamiltonian(
        integrals_sha256=sha256(integrals),
        mapping=code.mapping,
        tapered=tapered,
        kept_qubits=code.kept_qubits,
        decode_columns=code.columns,
        decode_offset=code.offset,
        terms=paulis.qubit_terms(sector.hamiltonian_operator(active), code),
    )
    return Made({names.HAMILTONIAN_FILE: codec.dump(hamiltonian)})


def _optimise(parameters: Parameters, inputs: Files) -> Made:
    from producers.chemistry.search.optimise import optimise

    search, integrals = read_search(parameters), _input(inputs, names.INTEGRALS_FILE)
    active = codec.load(Integrals, integrals)
    up, down = active.alpha_electrons, active.beta_electrons
    require_room(up + down, active.active_orbitals, up - down, every_state=search.ansatz == "hea")
    hamiltonian = _input(inputs, names.HAMILTONIAN_FILE) if search.needs_qubits else None
    return Made(optimise(search, integrals, hamiltonian))


def _circuit(parameters: Parameters, inputs: Files) -> Made:
    from producers.chemistry.amplitudes import compile_circuit, load_amplitudes

    amplitudes = load_amplitudes(_input(inputs, names.AMPLITUDES_FILE))
    circuit = compile_circuit(amplitudes, _input(inputs, names.HAMILTONIAN_FILE))
    return Made({names.CIRCUIT_FILE: codec.dump(circuit)})


def _entry(parameters: Parameters, inputs: Files) -> Made:
    from producers.chemistry.entry import make_entry

    entry = make_entry(
        molecule=_input(inputs, names.MOLECULE_FILE),
        integrals=_input(inputs, names.INTEGRALS_FILE),
        hamiltonian=_input(inputs, names.HAMILTONIAN_FILE),
        circuit=_input(inputs, names.CIRCUIT_FILE),
        classical=inputs.get(names.CLASSICAL_FILE),
        gate_by_gate=parameters.get("simulator") == "gates",
    )
    return Made({names.ENTRY_FILE: codec.dump(entry)})


def _input(inputs: Files, name: str) -> bytes:
    if name not in inputs:
        raise LedgerError(f"the step lacks its input {name}")
    return inputs[name]


_STEPS: Mapping[str, Callable[[Parameters, Files], Made]] = {
    names.INTEGRALS_STEP: _integrals,
    names.CLASSICAL_STEP: _classical,
    names.MAP_STEP: _map,
    names.OPTIMISE_STEP: _optimise,
    names.CIRCUIT_STEP: _circuit,
    names.ENTRY_STEP: _entry,
}
_EARLIER_STEPS: Mapping[tuple[str, int], Callable[[Parameters, Files], Made]] = {
    (names.INTEGRALS_STEP, 1): partial(_integrals, any_symmetry=False),
    (names.CLASSICAL_STEP, 1): partial(_classical, stable=False),
}
"""These versions are kept to replay what they stored. For the catalogue they equal today's."""
