"""Circuits on the user's own problem. Each expected energy is the library's, or PySCF's."""

from pathlib import Path

import numpy as np
import pytest
from pyscf import gto, mcscf, scf
from pyscf.tools import fcidump, molden
from support import libraries
from support.chemistry import AS_SAVED, WATER, count_refusals
from support.libraries import H4, N2
from support.mutations import mutants

import ledger
from ledger import LedgerError, UsageError
from ledger.api.chemistry.own_problem import own_subject


def written(circuit):
    from qiskit import qasm2

    qasm2.dump(circuit, "circuit.qasm")
    return "circuit.qasm"


@pytest.fixture(scope="module")
def water():
    field = scf.RHF(gto.M(atom=WATER, basis="6-31g*", verbose=0)).run()
    return mcscf.CASSCF(field, 2, 2).run()


def test_qiskit_natures_reduced_parity_circuit_needs_no_word_on_conventions(cli):
    run = libraries.nature(H4, "reduced")
    fcidump.from_scf(run.orbitals, "mine.fcidump")
    molden.from_scf(run.orbitals, "mine.molden")
    np.save("mine.npy", run.orbitals.mo_coeff)
    for problem in (
        {"fcidump": "mine.fcidump"},
        {"orbitals": "mine.molden", "basis": "sto-3g"},
        {"orbitals": "mine.npy", "geometry": H4, "basis": "sto-3g"},
        {"problem": run.orbitals},
    ):
        (entry,) = ledger.submit(run.circuit, mapping="parity", **problem).entries
        assert entry["energy_ha"] == pytest.approx(run.energy_ha, abs=1e-8), problem
    boards = [row["problem"] for row in ledger.leaderboard("accuracy").rows()]
    assert len(set(boards)) == 2  # An FCIDUMP is not tied to a geometry.


@pytest.mark.slow
@pytest.mark.parametrize("mapping", ["jw", "reduced", "bk"])
def test_a_radical_cation_from_qiskit_nature(cli, mapping):
    run = libraries.nature(H4, mapping, spin=1, charge=1)
    stated = {"mapping": mapping.replace("reduced", "parity"), "conventions": "blocked"}
    (entry,) = ledger.submit(run.circuit, problem=run.orbitals, **stated).entries
    assert entry["energy_ha"] == pytest.approx(run.energy_ha, abs=1e-8)
    assert entry["beats_hartree_fock"]


@pytest.mark.slow
def test_the_degenerate_orbitals_of_nitrogen_from_qiskit_nature(cli):
    run = libraries.nature(N2, "reduced", space=(6, 6))
    molden.from_scf(run.orbitals, "n2.molden")
    problem = ("--orbitals", "n2.molden", "--basis", "sto-3g", "--active-space", "6,6")
    done = cli("submit", written(run.circuit), *problem, "--mapping", "parity", "--format", "json")
    assert done.json["entries"][0]["energy_ha"] == pytest.approx(run.energy_ha, abs=1e-8)
    assert cli("verify", "--mode", "strict", "--jobs", 1).exit_code == 0


@pytest.mark.slow
def test_the_degenerate_orbitals_of_nitrogen_from_pennylane(cli):
    run = libraries.pennylane(N2, space=(6, 6))
    problem = {"geometry": N2, "basis": "sto-3g", "active_space": (6, 6)}
    (entry,) = ledger.submit(run.circuit, orbitals=run.orbitals, **problem).entries
    # PennyLane has its own table of STO-3G, and its own code for the integrals.
    assert entry["energy_ha"] == pytest.approx(run.energy_ha, abs=1e-5)
    assert entry["beats_hartree_fock"]


def test_a_casscf_object_brings_its_active_space(cli, water):
    from qiskit import QuantumCircuit

    circuit = QuantumCircuit(4)
    circuit.ry(2 * np.arctan(water.ci[1, 1] / water.ci[0, 0]), 2)
    circuit.cx(2, [3, 0, 1])
    circuit.x([0, 1])
    (entry,) = ledger.submit(circuit, problem=water).entries
    assert (entry["energy_ha"], entry["reference_ha"]) == pytest.approx([water.e_tot] * 2, abs=1e-7)
    assert entry["hf_ha"] == pytest.approx(water._scf.e_tot, abs=1e-7)
    assert entry["orbitals"] == "given"


def rows_of(orbitals, **settings):
    stated = {"basis": "6-31g*", "active_space": (2, 2)} | settings
    return np.array(own_subject(stated, orbitals).molecule.own_orbitals)


@pytest.mark.parametrize("saved", sorted(AS_SAVED.keys() - {"fortran"}))
def test_a_molden_file_as_people_save_it(tmp_path, water, saved):
    path = tmp_path / "water.molden"
    molden.from_mo(water.mol, str(path), water.mo_coeff)
    path.write_bytes(AS_SAVED[saved](path.read_text()).encode())
    assert rows_of(path) == pytest.approx(water.mo_coeff.T[:6], abs=1e-9)


def test_chosen_orbitals_keep_their_signs(water):
    rows = rows_of(water.mo_coeff, geometry=WATER, active_orbitals=[2, 7])
    assert rows == pytest.approx(water.mo_coeff.T[[0, 1, 3, 4, 2, 7]], abs=1e-9)


def test_orbitals_that_do_not_fit_are_refused_with_the_cause(cli, water):
    orbitals = water.mo_coeff
    molden.from_mo(water.mol, "water.molden", orbitals)
    np.save("pickled.npy", np.array([print], object))
    Path("notes.txt").write_text("orbitals")
    for source, settings, error, message in [
        ("water.molden", {"basis": "sto-3g"}, LedgerError, "not orthonormal in sto-3g"),
        ("water.molden", {"geometry": WATER.replace("O 0", "O 0.1")}, LedgerError, "not where"),
        ("water.molden", {"orbital_opt": "casscf"}, UsageError, "cannot go with your own"),
        (orbitals, {"geometry": WATER, "basis": "sto-3g"}, LedgerError, "has 18 rows"),
        (orbitals.T, {"geometry": WATER}, LedgerError, "each column is an orbital"),
        (orbitals[:, :5], {"geometry": WATER}, LedgerError, "has 5 orbitals"),
        (1j * orbitals, {"geometry": WATER}, LedgerError, "complex"),
        (water._scf.to_uhf(), {}, LedgerError, "only restricted"),
        (scf.RHF(water.mol), {}, UsageError, "no orbitals yet"),
        ("pickled.npy", {}, LedgerError, "not a NumPy array of numbers"),
        ("notes.txt", {}, LedgerError, "neither a .npy file nor a Molden file"),
    ]:
        with pytest.raises(error, match=message):
            rows_of(source, **settings)


@pytest.mark.parametrize("name", ["h2.molden", "h2.npy"])
def test_a_damaged_file_is_read_or_cleanly_refused(cli, name):
    geometry = "H 0 0 0; H 0 0 0.74"
    field = scf.RHF(gto.M(atom=geometry, verbose=0)).run()
    molden.from_scf(field, "h2.molden")
    np.save("h2.npy", field.mo_coeff)

    def read(data):
        Path("damaged").write_bytes(data)
        rows_of("damaged", geometry=geometry, basis="sto-3g")

    assert count_refusals(read, mutants(Path(name).read_bytes(), seed=1, count=60)) > 20
