"""Signed claims about which state a reference is, true and false."""

from dataclasses import replace

import pytest
from support.chemistry import WATER
from support.spectra import SQUARE, dump_hubbard, levels_of

from ledger.api.chemistry.run.settings import plans
from ledger.checks import Status
from ledger.disk.documents import sha256
from ledger.errors import LedgerError
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Integrals
from producers.chemistry.steps import replay
from verifier.chemistry import labels
from verifier.chemistry.problem import checks, ground_state


class Problem:
    def __init__(self, version=2, **settings):
        (plan,) = plans(settings)
        self.molecule, self.fcidump = plan.subject.molecule, plan.subject.fcidump or b""
        files = {"molecule.json": codec.dump(self.molecule), "FCIDUMP": self.fcidump}
        self.data = replay("vqe/integrals", version, {}, files)["integrals.json"]
        self.integrals = codec.load(Integrals, self.data)

    def remarks(self, molecule=(), **integrals):
        """What the checks say that is not plainly fine, after these changes to the documents."""
        first = codec.dump(replace(self.molecule, **dict(molecule)))
        second = codec.dump(replace(self.integrals, molecule_sha256=sha256(first), **integrals))
        objects = {sha256(data): data for data in (first, second, self.fcidump)}
        try:
            found = checks.check(sha256(first), sha256(second), objects).checks.values()
        except LedgerError as error:
            return f"failed: {error}"
        return "; ".join(f"{c.status}: {c.detail}" for c in found if c.status is not Status.OK)


@pytest.fixture(scope="module")
def second_a1():
    return Problem(geometry=WATER, basis="sto-3g", irrep="A1", root=1)


def test_what_version_1_stored_passes_and_is_labelled_excited():
    old = Problem(1, geometry=SQUARE, basis="sto-3g")
    exact = levels_of(old.integrals)
    assert old.integrals.reference_ha - exact[0] > 0.1
    assert old.remarks().startswith("warning")
    assert "it is an excited state: a singlet of another symmetry lies" in old.remarks()
    assert labels.is_excited(old.molecule, sha256(old.data), lambda _: old.data)
    assert "failed: the excitation energy" in old.remarks(excitation_ha=0.0)
    honest = old.integrals.reference_ha - exact[0]
    assert "failed: the molecule asks for the lowest" in old.remarks(excitation_ha=honest)


@pytest.mark.parametrize(("charge", "spin"), [(0, 0), (1, 1), (0, 2), (7, 3)])
def test_the_solver_without_pyscf_finds_the_lowest_level_of_the_spin(charge, spin):
    space = [3, 5] if charge == 7 else [6 - charge, 5]
    problem = Problem(
        1, geometry=WATER, basis="6-31g", charge=charge, spin=spin, active_space=space
    )
    found = ground_state.energy_ha(problem.integrals, "1")
    assert found == pytest.approx(levels_of(problem.integrals)[0], abs=1e-9)


@pytest.mark.parametrize(
    ("molecule", "integrals", "fault"),
    [
        ({"irrep": "B1"}, {}, "does not have the irrep"),
        ({"irrep": "Ag"}, {}, "no irrep of C2v"),
        ({"root": 2}, {}, "the energy of root 2"),
        ({"irrep": None}, {}, "the energy of root 1"),
        ({"root": 0}, {}, "cannot have 1 lower states"),
        ({}, {"lower_states": ()}, "the target sector's lowest energy"),
        ({}, {"excitation_ha": 0.0}, "the excitation energy"),
        ({}, {"excitation_ha": None}, "must state its excitation energy"),
        ({}, {"start": 0b111}, "does not have 2 alpha and 2 beta"),
        ({"core_potentials": {"O": "ccecp"}}, {}, "the stored orbitals are not"),
        ({"ghosts": (("H", 2, 0, 0),)}, {}, "the stored orbitals are not"),
    ],
)
def test_a_false_claim_about_the_state_fails(second_a1, molecule, integrals, fault):
    assert "failed" not in second_a1.remarks()
    remarks = second_a1.remarks(molecule, **integrals)
    assert "failed" in remarks
    assert fault in remarks


def test_a_lower_state_must_be_an_eigenstate(second_a1):
    (state,) = second_a1.integrals.lower_states
    flipped = (-state[0], *state[1:])
    assert "no eigenstate" in second_a1.remarks(lower_states=(flipped,))


def test_a_rotation_and_a_mean_field_of_an_fcidump_are_checked(tmp_path):
    dump_hubbard(tmp_path / "dump", [(0, 1), (1, 2), (2, 3)], 3.0, 4)
    lattice = Problem(fcidump=tmp_path / "dump")
    first, second, *rest = lattice.integrals.coefficients
    assert "failed" not in lattice.remarks()
    assert "not the FCIDUMP's" in lattice.remarks(coefficients=(second, first, *rest))
    assert "not orthonormal" in lattice.remarks(coefficients=(first, first, *rest))
    assert "failed: the start energy" in lattice.remarks(hf_ha=lattice.integrals.hf_ha + 1e-6)
    assert "share of correlation means little" in Problem(1, fcidump=tmp_path / "dump").remarks()


def test_a_reviewer_is_warned_of_a_split_shell():
    split = Problem(1, geometry="H 0 0 0; F 0 0 0.95", basis="sto-3g", active_space=[2, 2])
    assert "takes orbital 4 and leaves orbital 3" in split.remarks()
