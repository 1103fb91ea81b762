"""The reference is the state that the user means, against dense diagonalisation and PySCF."""

import pytest
from pyscf import gto, mcscf
from support.chemistry import WATER
from support.spectra import SQUARE, dump_by_irrep, dump_hubbard, levels_of, solved

from ledger.errors import UsageError
from ledger.formats.chemistry.documents import Atom
from producers.chemistry.electrons import mean_field

SMALL = {"basis": "sto-3g", "active_space": [4, 4]}


def test_a_square_gets_its_ground_state_and_a_stable_mean_field(tmp_path):
    exact = dump_by_irrep(tmp_path / "dump", SQUARE, (4, 4))
    turned = gto.M(atom=SQUARE.replace("H 1.1 ", "H 1.1000001 "), basis="sto-3g", verbose=0)
    for settings in ({"geometry": SQUARE, **SMALL}, {"fcidump": tmp_path / "dump"}):
        row, _, _ = solved(**settings)
        assert row["reference_ha"] == pytest.approx(exact[0], abs=1e-8)
        assert row["hf_ha"] == pytest.approx(turned.RHF().kernel(), abs=1e-6)
        assert (row["chemical_accuracy"], row["excited_state"]) == (True, False)


def test_casscf_gives_an_open_shell_singlet_a_closed_shell_start():
    square = {"geometry": SQUARE, "basis": "6-31g", "orbital_opt": "casscf", "ansatz": "uccsd"}
    row, integrals, _ = solved(**square)
    assert row["reference_ha"] == pytest.approx(levels_of(integrals)[0], abs=1e-8)
    assert (integrals.start, row["tier"]) == (None, "certified")


@pytest.mark.parametrize("orbitals", ["hf", "casscf"])
def test_an_irrep_gives_pyscfs_state_of_that_symmetry(orbitals):
    field = gto.M(atom=WATER, basis="sto-3g", symmetry=True, verbose=0).RHF().run(conv_tol=1e-12)
    space = {"hf": mcscf.CASCI, "casscf": mcscf.CASSCF}[orbitals](field, 4, 4).fix_spin_(1.0, 0)
    space.fcisolver.wfnsym = "B1"
    row, _, _ = solved(geometry=WATER, irrep="b1", orbital_opt=orbitals, **SMALL)
    assert row["reference_ha"] == pytest.approx(space.kernel()[0], abs=1e-6)
    assert (row["irrep"], row["excited_state"], row["tier"]) == ("B1", True, "certified")
    assert row["spin_squared"] < 0.05


@pytest.mark.parametrize("length", [0.7, 0.8, 0.9, 1.0, 1.1])
def test_a_root_above_another_of_its_symmetry_is_certified_without_that_one(length):
    row, integrals, _ = solved(geometry=f"H 0 0 0; H 0 0 {length}", basis="sto-3g", root=2)
    assert len(integrals.lower_states) == 1
    assert row["energy_ha"] == pytest.approx(levels_of(integrals)[2], abs=1e-6)
    assert (row["root"], row["excited_state"], row["tier"]) == (2, True, "certified")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"root": 3}, "has 3 states of this spin"),
        ({"irrep": "B2g"}, "has 0 states of this spin and irrep"),
        ({"irrep": "E1"}, "point group is D2h"),
        ({"root": 1, "orbital_opt": "casscf"}, "lowest state only"),
        ({"avas": "H 2p"}, "names no atomic orbital"),
        ({"avas": "H 1s", "active_orbitals": [0, 1]}, "give only one"),
        ({"active_irreps": "B1u:1,B2g:1", "active_space": [2, 2]}, "the occupied ones are Ag"),
    ],
)
def test_a_state_that_cannot_be_had_is_refused_by_its_cause(settings, cause):
    with pytest.raises(UsageError, match=cause):
        solved(geometry="H 0 0 0; H 0 0 0.9", basis="sto-3g", **settings)


def test_isym_asks_for_a_state_unless_it_is_one(tmp_path):
    path, methylene = tmp_path / "dump", "C 0 0 0; H 0 0.99 0.42; H 0 -0.99 0.42"
    exact = dump_by_irrep(path, methylene, (4, 4), spin=2, isym=1)
    row, _, warnings = solved(fcidump=path)
    assert (row["reference_ha"], row["irrep"]) == (pytest.approx(exact[0], abs=1e-8), None)
    assert "says ISYM=1, but by its ORBSYM the reference has the irrep 2" in warnings

    dump_by_irrep(path, methylene, (4, 4), spin=2, isym=4)
    row, _, _ = solved(fcidump=path)
    assert (row["irrep"], row["excited_state"]) == ("4", True)
    assert min(abs(exact[1:] - row["reference_ha"])) < 1e-8
    assert not solved(fcidump=path, irrep="any")[0]["excited_state"]


def test_a_lattice_gets_a_real_mean_field(tmp_path):
    exact = dump_hubbard(tmp_path / "dump", [(0, 1), (1, 2), (2, 3)], 3.0, 4)
    row, integrals, warnings = solved(fcidump=tmp_path / "dump")
    # The free chain's two lowest levels add up to -√5, and each site holds half of each spin.
    assert row["hf_ha"] == pytest.approx(-2 * 5**0.5 + 3.0, abs=1e-8)
    assert row["reference_ha"] == pytest.approx(exact[0], abs=1e-8)
    assert row["chemical_accuracy"]
    assert integrals.coefficients
    assert "rotated" in warnings


def test_hartree_fock_is_retried_where_diis_fails(monkeypatch):
    system = mean_field.System((Atom("H", 0, 0, 0), Atom("H", 0, 0, 0.93)), "6-31g", 0, 0)
    monkeypatch.setattr(mean_field, "converged", lambda field: field.run(max_cycle=1))
    expected = gto.M(atom="H 0 0 0; H 0 0 0.93", basis="6-31g", verbose=0).RHF().kernel()
    assert mean_field.hartree_fock(system).e_tot == pytest.approx(expected, abs=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("geometry", ["H 0 0 0; F 0 0 3", "Li 0 0 0; F 0 0 6"])
def test_a_broken_bond_has_a_mean_field(geometry):
    row, integrals, _ = solved(geometry=geometry, basis="6-31g")
    assert row["reference_ha"] == pytest.approx(levels_of(integrals)[0], abs=1e-7)


@pytest.mark.parametrize(
    ("settings", "built"),
    [
        (
            {"geometry": "H 0 0 0; I 0 0 1.609", "basis": "lanl2dz"},
            {"atom": "H 0 0 0; I 0 0 1.609", "basis": "lanl2dz", "ecp": {"I": "lanl2dz"}},
        ),
        (
            {"geometry": f"{WATER}; @He 2 0 0", "basis": "6-31g,H:STO-3G"},
            {"atom": f"{WATER}; ghost-He 2 0 0", "basis": {"default": "6-31g", "H": "sto-3g"}},
        ),
    ],
    ids=["core potential", "ghost atom and mixed basis"],
)
def test_a_special_basis_gives_pyscfs_energies(settings, built):
    field = gto.M(verbose=0, **built).RHF().run(conv_tol=1e-12)
    row, _, _ = solved(**settings, active_space=[4, 3])
    assert row["hf_ha"] == pytest.approx(field.e_tot, abs=1e-8)
    assert row["reference_ha"] == pytest.approx(mcscf.CASCI(field, 3, 4).kernel()[0], abs=1e-6)


def test_avas_gives_pyscfs_active_space():
    from pyscf.mcscf import avas

    field = gto.M(atom=WATER, basis="6-31g", verbose=0).RHF().run(conv_tol=1e-12)
    size, electrons, orbitals = avas.avas(field, ["O 2py", "H 1s"])
    row, _, _ = solved(geometry=WATER, basis="6-31g", avas="O 2py, H 1s")
    assert (row["active_electrons"], row["active_orbitals"]) == (electrons, size)
    expected = mcscf.CASCI(field, size, electrons).kernel(orbitals)[0]
    assert row["reference_ha"] == pytest.approx(expected, abs=1e-6)


def test_orbitals_by_irrep_are_those_nearest_the_fermi_level():
    by_irrep, _, _ = solved(geometry=WATER, active_irreps="a1:2, b2:2", **SMALL)
    by_number, _, _ = solved(geometry=WATER, active_orbitals=[2, 3, 5, 6], **SMALL)
    assert by_irrep["reference_ha"] == pytest.approx(by_number["reference_ha"], abs=1e-9)


def test_a_space_with_no_empty_orbital_is_not_chemically_accurate():
    row, _, warnings = solved(geometry=WATER, basis="sto-3g", active_space=[4, 2])
    assert (row["gap_mha"] < 1e-6, row["chemical_accuracy"]) == (True, False)
    assert "no empty orbital" in warnings
