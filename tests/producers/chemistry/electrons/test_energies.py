"""The PySCF steps against published energies and PySCF's own solvers."""

import csv

import numpy as np
import pytest
from support.chemistry import WATER, stored, verified

from ledger.api.chemistry.run.chain import Maker, problem_files
from ledger.api.chemistry.run.producing import compute
from ledger.api.chemistry.run.settings import plans
from ledger.errors import LedgerError
from ledger.formats.chemistry import catalogue, codec
from ledger.formats.chemistry.documents import Classical, Integrals
from producers.chemistry.electrons import mean_field
from producers.chemistry.steps import perform

QUICK = ["H2", "HF", "LiH", "BeH2", "H2O", "NH3", "H2CO", "H4", "N2", "H6"]
SLOW = ["C4H6", "water_dimer", "C4H4", "C4H4-pi", "H8", "H10", "benzene", "benzene-pi"]
METHYLENE = "C 0 0 0; H 0 0.99 0.42; H 0 -0.99 0.42"


def integrals_of(**settings):
    (plan,) = plans(settings)
    maker = Maker(plan.subject)
    files = problem_files(plan.subject, plan.mapping, plan.tapered, maker)
    return codec.load(Integrals, maker.objects[files["integrals.json"]])


def classical_of(**settings):
    (plan,) = plans(settings)
    made = perform("vqe/classical", {}, {"molecule.json": codec.dump(plan.subject.molecule)})
    return codec.load(Classical, made.outputs["classical.json"])


def lowest_by_spin(integrals):
    """Each 2S + 1's lowest energy, from all roots of PySCF's dense FCI matrix."""
    from pyscf import fci, lib

    size, counts = integrals.active_orbitals, (integrals.alpha_electrons, integrals.beta_electrons)
    one, two = lib.unpack_tril(np.array(integrals.one_body)), np.array(integrals.two_body)
    energies, states = fci.direct_spin1.kernel(one, two, size, counts, nroots=12)
    spins = [round(fci.spin_square(state, size, counts)[1]) for state in states]
    return dict(zip(spins[::-1], integrals.core_ha + energies[::-1], strict=True))


def test_the_catalogue_carries_qencodes_molecules(reference_data):
    with (reference_data / "qencode" / "molecules.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert {row["molecule"] for row in rows} | {"C4H4-pi", "benzene-pi"} == {*QUICK, *SLOW}
    for row in rows:
        listing = catalogue.find(row["molecule"])
        for column in ("hf_ha", "mp2_ha", "ccsd_ha", "ccsd_t_ha", "casci_ha"):
            # The catalogue says why it departs from this one published value.
            departure = -1.624e-7 if (row["molecule"], column) == ("C4H6", "casci_ha") else 0
            assert getattr(listing, column) - float(row[column]) == pytest.approx(
                departure, abs=1e-12
            )
        atoms = [atom.split() for atom in row["geometry_angstrom"].split(";")]
        assert list(listing.molecule.atoms) == [(s, *map(float, xyz)) for s, *xyz in atoms]


def test_the_catalogue_agrees_with_our_own_stored_integrals():
    assert set(catalogue.listings()) == {*QUICK, *SLOW}
    for name in ("LiH", "N2"):
        ours, listed = codec.load(Integrals, stored(name)["integrals.json"]), catalogue.find(name)
        assert ours.hf_ha == pytest.approx(listed.hf_ha, abs=1e-8)
        assert ours.reference_ha == pytest.approx(listed.casci_ha, abs=1e-6)


@pytest.mark.parametrize("name", [*QUICK, *(pytest.param(n, marks=pytest.mark.slow) for n in SLOW)])
def test_the_reference_is_the_published_casci_energy(name):
    integrals, listing = integrals_of(molecule=name), catalogue.find(name)
    assert integrals.hf_ha == pytest.approx(listing.hf_ha, abs=1e-8)
    assert integrals.reference_ha == pytest.approx(listing.casci_ha, abs=1e-6)


@pytest.mark.parametrize("name", ["H2", "LiH", "N2"])
def test_the_classical_energies_are_the_published_ones(name):
    found, listing = classical_of(molecule=name), catalogue.find(name)
    for method in ("mp2", "ccsd", "ccsd_t"):
        published = getattr(listing, f"{method}_ha")
        assert getattr(found, method).energy_ha == pytest.approx(published, abs=1e-6)


def test_coupled_cluster_is_exact_for_two_unpaired_electrons():
    triplet = {"geometry": "H 0 0 0; H 0 0 1", "spin": 2, "basis": "6-31g", "active_space": [2, 4]}
    exact = integrals_of(**triplet).reference_ha
    assert classical_of(**triplet).ccsd_t.energy_ha == pytest.approx(exact, abs=1e-6)


def test_an_unconverged_classical_energy_is_null_with_a_reason(monkeypatch):
    from pyscf import cc

    monkeypatch.setattr(cc.ccsd.CCSDBase, "max_cycle", 1)
    found = classical_of(geometry=WATER, basis="3-21g")
    assert found.mp2.energy_ha < -75
    assert (found.ccsd_t.energy_ha, found.ccsd_t.reason) == (None, "CCSD did not converge")


@pytest.mark.parametrize("orbitals", ["hf", "casscf"])
@pytest.mark.parametrize(
    "geometry", [METHYLENE, f"{METHYLENE}; He 2 0.5 1"], ids=["symmetric", "no symmetry"]
)
def test_singlet_methylene_is_not_mistaken_for_the_lower_triplet(geometry, orbitals):
    settings = {"geometry": geometry, "basis": "6-31g", "orbital_opt": orbitals}
    lowest = lowest_by_spin(integrals_of(**settings))
    entry = verified(**settings, ansatz="adapt")
    assert orbitals == "casscf" or lowest[3] < lowest[1]
    assert entry.reference_ha == pytest.approx(lowest[1], abs=1e-6)
    assert entry.chemical_accuracy
    assert entry.spin_squared < 0.01


@pytest.mark.parametrize("ansatz", ["uccsd", "adapt", "hea"])
@pytest.mark.parametrize(
    ("settings", "multiplicity"),
    [
        ({"geometry": WATER, "charge": 1, "mapping": "parity"}, 2),
        ({"geometry": "O 0 0 0; O 0 0 1.21", "spin": 2, "mapping": "bk"}, 3),
        ({"geometry": "H 0 0 0; H 0 0 1", "charge": 1}, 2),
    ],
    ids=["H2O+", "triplet O2", "H2+"],
)
def test_ions_and_open_shells_are_certified(settings, multiplicity, ansatz):
    entry = verified(**settings, ansatz=ansatz, multistart=4)
    lowest = lowest_by_spin(integrals_of(**settings))
    assert entry.reference_ha == pytest.approx(lowest[multiplicity], abs=1e-8)
    assert entry.tier == "certified"
    assert entry.spin_squared == pytest.approx((multiplicity**2 - 1) / 4, abs=0.05)


def test_a_single_orbital_needs_no_qubit():
    entry = verified(geometry="He 0 0 0", basis="sto-3g", orbital_opt="casscf", ansatz="hea")
    assert (entry.resources.qubits, entry.energy_ha) == (0, pytest.approx(-2.80778396))


def test_a_fault_inside_pyscf_is_one_message(monkeypatch):
    monkeypatch.setattr(mean_field, "converged", lambda field: np.linalg.inv(np.zeros((2, 2))))
    with pytest.raises(LedgerError, match="PySCF could not treat"):
        compute({"geometry": "H 0 0 0; H 0 0 0.8124"})


def test_carbon_dimers_reference_is_no_excited_state():
    entry = verified(geometry="C 0 0 0; C 0 0 1.243", active_space=[8, 8], ansatz="adapt")
    assert entry.chemical_accuracy


def test_a_geometry_that_is_symmetric_to_six_digits_gets_orthonormal_orbitals():
    entry = verified(geometry=WATER.replace("-0.757", "-0.757001"))
    assert entry.reference_ha == pytest.approx(catalogue.find("H2O").casci_ha, abs=1e-6)


def test_chosen_orbitals_give_pyscfs_casci_energy():
    from pyscf import gto, mcscf

    casci = mcscf.CASCI(gto.M(atom=WATER, basis="6-31g", verbose=0).RHF().run(conv_tol=1e-12), 4, 4)
    expected = casci.kernel(casci.sort_mo([2, 4, 5, 8], base=0))[0]
    entry = verified(geometry=WATER, basis="6-31g", active_orbitals=[8, 2, 4, 5])
    assert entry.reference_ha == pytest.approx(expected, abs=1e-7)


def test_an_unconverged_hartree_fock_is_refused(monkeypatch):
    monkeypatch.setattr(mean_field, "converged", lambda field: field.run(max_cycle=1))
    monkeypatch.setattr(mean_field, "second_order", lambda field, *_: field)
    with pytest.raises(LedgerError, match="Hartree-Fock did not converge"):
        compute({"geometry": WATER, "basis": "sto-6g"})


def test_an_unconverged_casscf_is_refused(monkeypatch):
    from pyscf import mcscf

    monkeypatch.setattr(mcscf.mc1step.CASSCF, "max_stepsize", 1e-6)
    monkeypatch.setattr("producers.chemistry.electrons.casscf._MACRO_CYCLES", 1)
    with pytest.raises(LedgerError, match="CASSCF did not converge"):
        compute({"molecule": "H2", "orbital_opt": "casscf"})


def test_pyscf_runs_on_one_thread_though_numpy_was_loaded_with_more(monkeypatch):
    from pyscf import lib
    from threadpoolctl import threadpool_info, threadpool_limits

    seen, solve = set(), mean_field.converged

    def watched(field):
        seen.update(pool["num_threads"] for pool in threadpool_info())
        seen.add(lib.num_threads())
        return solve(field)

    monkeypatch.setattr(mean_field, "converged", watched)
    with threadpool_limits(2):
        compute({"geometry": "H 0 0 0; H 0 0 0.8123"})
        assert lib.num_threads() == 2
    assert seen == {1}
