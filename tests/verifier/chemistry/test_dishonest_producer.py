"""A producer that holds the signing key lies. Every digest and signature is valid.

Each forgery is consistent everywhere but at the lie, so it must fail the checks named and no other.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from support import forgery
from support.forgery import chain, circuit_of, graded, hamiltonian_of, integrals_of, molecule

from ledger.api.workspace import Workspace
from ledger.disk.documents import sha256
from ledger.formats.chemistry import catalogue, codec
from ledger.formats.chemistry.documents import Classical, ClassicalEnergy, Gate, Term
from ledger.records import Step
from verifier.chemistry import Verifier

H4 = molecule("chain", "H 0 0 0; H 0 0 0.9; H 0 0 1.8; H 0 0 2.7", 2, 3)
WATER = "O 0 0 0; H 0 0.757 0.586; H 0 -0.757 0.586"
FORGERIES = {}


def forged(*checks, saying):
    def register(make):
        FORGERIES[make.__name__] = (make, set(checks), saying)
        return make

    return register


@cache
def honest():
    return chain(H4)


@cache
def catalogued():
    return chain(catalogue.find("H2").molecule)


def restated(base=None, **changes):
    base = base or honest()
    return replace(base, entry=replace(base.entry, **changes))


def regraded(base=None, **changes):
    base = base or honest()
    return replace(base, entry=graded(base.entry, **changes))


def with_integrals(**changes):
    return chain(H4, replace(honest().integrals, **changes))


def with_hamiltonian(hamiltonian, circuit=None):
    return chain(H4, honest().integrals, hamiltonian, circuit)


def with_circuit(**changes):
    return with_hamiltonian(honest().hamiltonian, replace(honest().circuit, **changes))


def with_step(name, **changes):
    return [replace(s, **changes) if s.name == name else s for s in honest().steps()]


def with_classical(base, mp2_ha, molecule_sha256=None):
    none = ClassicalEnergy(None, "not run")
    about = molecule_sha256 or base.entry.molecule_sha256
    energies = Classical(molecule_sha256=about, mp2=ClassicalEnergy(mp2_ha), ccsd=none, ccsd_t=none)
    data = codec.dump(energies)
    *steps, entry = restated(base, classical_sha256=sha256(data)).steps()
    classical = Step("vqe/classical", {"classical.json": data}, {"molecule.json": about})
    entry = replace(entry, inputs={**entry.inputs, "classical.json": sha256(data)})
    return [*steps, classical, entry]


def turned(first, second, angle):
    def turn(orbitals):
        rotation = [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
        orbitals[:, [first, second]] = orbitals[:, [first, second]] @ rotation
        return orbitals

    return turn


# Lies about the integrals.


@forged("integrals", saying="not orthonormal at this geometry")
def integrals_of_another_geometry():
    moved = (*H4.atoms[:3], H4.atoms[3]._replace(z=2.7001))
    return chain(replace(H4, atoms=moved), honest().integrals)


@forged("integrals", saying="the core energy")
def other_geometrys_integrals_under_honest_orbitals():
    other = integrals_of(molecule("chain", "H 0 0 0; H 0 0 1; H 0 0 2; H 0 0 3", 2, 3))
    return chain(H4, replace(other, coefficients=honest().integrals.coefficients))


@forged("integrals", saying="two-electron integrals do not follow")
def one_repulsion_integral_changed():
    first, *rest = honest().integrals.two_body
    changed = replace(honest().integrals, two_body=(first - 1e-6, *rest))
    return chain(H4, forgery.with_reference(changed))


@forged("integrals", saying="the Hartree–Fock energy")
def hartree_fock_energy_raised_to_flatter_the_share():
    return with_integrals(hf_ha=honest().integrals.hf_ha + 1e-6)


@forged("integrals", saying="not stationary for Hartree–Fock")
def orbitals_that_are_not_hartree_focks():
    return chain(H4, integrals_of(H4, change_orbitals=turned(1, 3, 1e-3)))


@forged("integrals", saying="not canonical")
def virtual_orbitals_mixed_to_shrink_the_correlation():
    problem = replace(H4, active_orbitals=2)
    return chain(problem, integrals_of(problem, change_orbitals=turned(2, 3, 0.5)))


@forged("integrals", saying="are not Hartree–Fock orbitals [1, 2]")
def another_active_window():
    problem = replace(H4, active_orbitals=2)
    return chain(problem, integrals_of(problem, change_orbitals=turned(2, 3, np.pi / 2)))


@forged("integrals", saying="not stationary for CASSCF")
def hartree_fock_orbitals_labelled_casscf():
    problem = replace(H4, active_orbitals=2, orbitals="casscf")
    return chain(problem, integrals_of(problem, casscf=False))


@forged("integrals", saying="an excited one")
def an_excited_hartree_fock_solution():
    problem = molecule("pair", "H 0 0 0; H 0 0 0.74", 2, 2)
    field = forgery.hartree_fock(problem, A1u=2)
    return chain(problem, integrals_of(problem, field=field))


@forged("integrals", saying="rows of")
def a_larger_basis_claimed():
    return chain(replace(H4, basis="6-31g"), honest().integrals)


# Lies about the reference.


@forged("reference", "state", saying="the target sector's lowest energy")
def a_reference_that_is_an_excited_state():
    return chain(H4, forgery.with_reference(honest().integrals, root=1))


@forged("reference", saying="the target sector's lowest energy")
def a_reference_raised_towards_the_circuit():
    return with_integrals(reference_ha=honest().integrals.reference_ha + 1e-6)


@forged("reference", saying="the target sector's lowest energy")
def a_triplet_as_the_singlets_reference():
    problem = molecule("CH2", "C 0 0 0; H 0 0.99 0.42; H 0 -0.99 0.42", 2, 2)
    integrals = integrals_of(problem)
    triplet = forgery.fock_matrix(integrals)[0b0101, 0b0101]
    return chain(problem, replace(integrals, reference_ha=float(triplet)))


@forged("reference", saying="do not have the symmetry")
def an_invented_symmetry_that_shrinks_the_problem():
    invented = replace(honest().integrals, symmetries=(0b010, 0b100))
    return chain(H4, forgery.with_reference(invented))


@forged("name", saying="active_orbitals differ")
def a_catalogue_name_on_another_active_space():
    return chain(replace(catalogued().molecule, active_orbitals=3))


@forged("name", saying="atoms differ")
def a_catalogue_name_on_another_geometry():
    return chain(molecule("H2", "H 0 0 0; H 0 0 0.6", 2, 2, basis="cc-pvdz"))


@forged("name", saying="reads as the catalogue's H2O")
def a_name_that_looks_like_a_catalogue_name():
    return chain(molecule("H20", WATER, 2, 2))


# Lies about the qubit Hamiltonian.


@forged("hamiltonian", "state", saying="does not act as the integrals do")
def one_hamiltonian_coefficient_changed():
    terms = honest().hamiltonian.terms
    chosen = next(term for term in terms if set(term.paulis) == {"I", "Z"})
    changed = Term(chosen.paulis, chosen.coefficient + 1e-6)
    terms = tuple(changed if term == chosen else term for term in terms)
    return with_hamiltonian(replace(honest().hamiltonian, terms=terms))


@forged("hamiltonian", saying="does not act as the integrals do")
def a_term_that_the_circuits_state_does_not_feel():
    mapped = honest().hamiltonian
    unfelt = Term("Y" + "I" * (mapped.qubits - 1), 1e-6)
    return with_hamiltonian(replace(mapped, terms=(*mapped.terms, unfelt)))


def wrong_sector():
    """Another sector's Hamiltonian, shifted so that its ground energy is the reference."""
    integrals = honest().integrals
    wrong = hamiltonian_of(integrals, anchor=0b000110)
    shift = integrals.reference_ha - np.linalg.eigvalsh(forgery.qubit_matrix(wrong))[0]
    constant, *rest = wrong.terms
    return replace(wrong, terms=(Term(constant.paulis, constant.coefficient + shift), *rest))


@forged("decode-map", saying="wrong symmetry sector")
def the_wrong_sector_with_a_constant_added_back():
    return with_hamiltonian(wrong_sector())


@forged("hamiltonian", "state", saying="does not act as the integrals do")
def the_wrong_sector_behind_the_right_decode_map():
    return with_hamiltonian(replace(honest().hamiltonian, terms=wrong_sector().terms))


@forged("decode-map", saying="tailored")
def a_tailored_decode_map():
    """Only the start determinant and its main double excitation are kept: one qubit."""
    parities = [0b000011, 0b001100, 0b000101, 0b010000, 0b100000]
    tailored = with_hamiltonian(hamiltonian_of(honest().integrals, parities=parities))
    assert tailored.entry.resources.qubits == 1
    assert tailored.entry.tier == "certified"
    return tailored


@forged("decode-map", saying="not the jordan_wigner mapping")
def one_mapping_under_anothers_name():
    mapped = replace(honest().hamiltonian, mapping="jordan_wigner")
    return with_hamiltonian(mapped, honest().circuit)


@forged("decode-map", saying="missing from an untapered map")
def a_tapered_map_called_untapered():
    return with_hamiltonian(replace(honest().hamiltonian, tapered=False))


# Lies about the circuit's state.


@forged("energy", "state", saying="energy_ha is stated as")
def an_energy_lowered_by_one_microhartree():
    entry = honest().entry
    lowered = {name: getattr(entry, name) - 1e-6 for name in ("energy_ha", "projected_energy_ha")}
    return regraded(**lowered)


@forged("energy", "state", saying="energy_ha is stated as")
def one_angle_changed():
    gates = honest().circuit.gates
    changed = with_circuit(gates=tuple(g._replace(angles=(1.1 * g.angles[0],)) for g in gates))
    return replace(
        changed, entry=replace(honest().entry, circuit_sha256=changed.entry.circuit_sha256)
    )


@cache
def neutral_state_for_a_cation():
    """Its raw energy is tuned to the cation's reference by mixing in the neutral molecule."""
    problem = molecule("H2O+", WATER, 3, 3, charge=1, spin=1)
    integrals = integrals_of(problem)
    mapped = hamiltonian_of(integrals, "jordan_wigner", tapered=False)
    cation, neutral = np.diag(forgery.fock_matrix(integrals))[[0b0111, 0b1111]]
    share = (cation - integrals.reference_ha) / (cation - neutral)
    circuit = replace(
        circuit_of(integrals, mapped),
        ansatz="submitted",
        gates=(Gate("ry", (3,), (float(2 * np.arcsin(np.sqrt(share))),)),),
    )
    return chain(problem, integrals, mapped, circuit)


@forged("state", saying="particle_leak is stated as 0.0")
def a_state_with_the_wrong_number_of_electrons():
    base = neutral_state_for_a_cation()
    wrong = chain(
        base.molecule,
        base.integrals,
        base.hamiltonian,
        replace(base.circuit, start="111100", gates=()),
    )
    return regraded(wrong, leak=0.0, particle_leak=0.0, projected_energy_ha=wrong.entry.energy_ha)


@forged("state", saying="projected_energy_ha is stated as")
def a_leak_that_hides_the_gap():
    base = neutral_state_for_a_cation()
    return regraded(base, projected_energy_ha=base.entry.energy_ha)


@forged("state", saying="must be null if, and only if")
def the_projected_energy_left_out():
    return regraded(neutral_state_for_a_cation(), projected_energy_ha=None)


@forged("state", saying="spin_squared")
def spin_contamination_denied():
    return restated(spin_squared=honest().entry.spin_squared + 1e-6)


# Lies about the claims and the records.


@forged("tier", saying="tier is stated as certified but is research")
def a_tier_not_earned():
    return restated(with_circuit(ansatz="adapt", gates=()), tier="certified")


@forged("tier", saying="gap_mha is stated as")
def a_gap_from_the_raw_energy_alone():
    base = neutral_state_for_a_cation()
    gap = 1000 * abs(base.entry.energy_ha - base.entry.reference_ha)
    return restated(base, gap_mha=gap, margin_mha=10 - gap)


@forged("tier", saying="beats_hartree_fock")
def hartree_fock_said_to_beat_itself():
    return restated(with_circuit(ansatz="adapt", gates=()), beats_hartree_fock=True)


@forged("gate-counts", saying="two_qubit_gates is stated as")
def an_understated_gate_count():
    idle = (Gate("cz", (0, 1)),) * 2
    base = with_circuit(ansatz="submitted", gates=(*honest().circuit.gates, *idle))
    counts = base.entry.resources
    return restated(base, resources=replace(counts, two_qubit_gates=counts.two_qubit_gates - 1))


@forged("ansatz", saying="not those of a hardware-efficient circuit")
def excitations_called_hardware_efficient():
    return with_circuit(ansatz="hea")


@forged("ansatz", saying="is no uccsd excitation")
def any_gate_called_uccsd():
    return with_circuit(gates=(*honest().circuit.gates, Gate("z", (0,))))


def bare_rotation(ansatz):
    """One Pauli string of the main double excitation, which turns the start just as far."""
    turning = [gate for gate in honest().circuit.gates if gate.angles[0]]
    bare = turning[0]._replace(angles=(len(turning) * turning[0].angles[0],))
    made = with_circuit(ansatz=ansatz, gates=(bare,))
    assert made.entry.energy_ha == pytest.approx(honest().entry.energy_ha, abs=1e-12)
    assert made.entry.resources.two_qubit_gates < honest().entry.resources.two_qubit_gates
    return made


@forged("ansatz", saying="is no uccsd excitation")
def a_bare_rotation_called_uccsd():
    return bare_rotation("uccsd")


@forged("ansatz", saying="is no adapt excitation")
def a_bare_rotation_called_adapt():
    return bare_rotation("adapt")


@forged("ansatz", saying="has only 1 of the start determinant's 4")
def one_excitation_called_uccsd():
    return with_circuit(gates=tuple(gate for gate in honest().circuit.gates if gate.angles[0]))


@forged("ansatz", saying="is no uccsd excitation")
def an_excitation_whose_strings_have_angles_of_their_own():
    gates = list(honest().circuit.gates)
    gates[0] = gates[0]._replace(angles=(gates[0].angles[0] + 0.01,))
    return with_circuit(gates=tuple(gates))


@forged("documents", saying="ansatz_name is stated as")
def a_name_that_the_circuit_does_not_have():
    return restated(ansatz_name="mine")


@forged("documents", saying="molecule is stated as H2O")
def an_entry_that_renames_its_molecule():
    return restated(molecule="H2O")


@forged("documents", saying="reference_ha is")
def an_entry_with_its_own_reference():
    return regraded(reference_ha=honest().entry.energy_ha)


@forged("classical", saying="the catalogue's MP2 energy")
def classical_energies_that_flatter_the_circuit():
    return with_classical(catalogued(), -1.129)


# The records.


@forged("lineage", saying="another atoms among its parameters")
def a_record_that_states_another_geometry():
    return with_step("vqe/molecule", parameters=codec.to_json(H4) | {"atoms": [["He", 0, 0, 0]]})


@forged("lineage", saying="another mapping among its parameters")
def a_record_that_states_another_mapping():
    return with_step("vqe/map", parameters={"mapping": "bravyi_kitaev", "tapered": True})


@forged("lineage", saying="has another integrals.json than the one that its document names")
def a_record_that_names_other_inputs():
    other = catalogued()
    lying = with_step("vqe/map", inputs={"integrals.json": other.entry.integrals_sha256})
    return [*other.steps()[:2], *lying]


@forged("lineage", saying="cannot make a circuit of the ansatz uccsd")
def a_submitted_circuit_that_claims_a_search():
    *before, search, entry = honest().steps()
    files = {"circuit.json": search.outputs["circuit.json"]}
    inputs = {"hamiltonian.json": search.inputs["hamiltonian.json"]}
    return [*before, Step("vqe/submit", files, inputs), entry]


@forged("lineage", saying="no record makes circuit.json")
def a_circuit_added_as_a_file_to_escape_replay():
    *before, search, entry = honest().steps()
    return [*before, Step("ledger/add", {"circuit.json": search.outputs["circuit.json"]}), entry]


@forged("lineage", saying="cannot make ['integrals.json'] from []")
def integrals_from_nowhere():
    return with_step("vqe/integrals", inputs={})


def sign(made):
    Workspace().append(made if isinstance(made, list) else made.steps())


@pytest.mark.parametrize("make", [honest, catalogued, neutral_state_for_a_cation])
def test_what_the_forgeries_start_from_passes(cli, make):
    sign(make())
    report = cli("verify", "--full", "--format", "json")
    assert (report.exit_code, report.json["errors"]) == (0, [])
    assert sum(check["subject"] == make().id for check in report.json["checks"]) > 10


THE_USUAL_LIES = {
    "an_energy_lowered_by_one_microhartree",
    "one_angle_changed",
    "one_hamiltonian_coefficient_changed",
    "the_wrong_sector_with_a_constant_added_back",
    "integrals_of_another_geometry",
    "a_reference_that_is_an_excited_state",
    "a_catalogue_name_on_another_active_space",
    "an_understated_gate_count",
    "a_tailored_decode_map",
    "a_state_with_the_wrong_number_of_electrons",
    "a_tier_not_earned",
}
# A ledger costs ten times what the verifier does, so the rest meet one only among the slow tests.
IN_DOCUMENTS = [
    name
    for name, (_, checks, _) in FORGERIES.items()
    if name not in THE_USUAL_LIES and not checks & {"lineage", "classical"}
]


@pytest.mark.parametrize("name", IN_DOCUMENTS)
def test_forged_documents_fail_where_they_lie(name):
    make, expected, saying = FORGERIES[name]
    made = make()
    (checks,) = Verifier().judge([made.digest], made.objects().__getitem__).values()
    failed = {check.check: check.detail for check in checks if check.status == "failed"}
    assert failed.keys() == expected
    assert any(saying in detail for detail in failed.values()), failed


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[pytest.mark.slow] * (n in IN_DOCUMENTS)) for n in FORGERIES]
)
def test_a_forgery_fails_where_it_lies(cli, name):
    make, expected, saying = FORGERIES[name]
    sign(make())
    report = cli("verify", "--full", "--format", "json")
    failed = {c["check"]: c["detail"] for c in report.json["checks"] if c["status"] == "failed"}
    assert report.exit_code == 1
    assert failed.keys() == expected
    assert any(saying in detail for detail in failed.values()), failed
