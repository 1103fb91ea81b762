"""Typed geometries and Z-matrices, as people type them and with damage."""

import numpy as np
import pytest
from support.chemistry import WATER, count_refusals
from support.mutations import mutants

from ledger.disk.documents import decode
from ledger.errors import LedgerError
from producers.chemistry.geometry import ELEMENTS, read_geometry

ATOMS = (("O", 0.0, 0.0, 0.0), ("H", 0.0, 0.757, 0.586), ("H", 0.0, -0.757, 0.586))
PEROXIDE = "O; O 1 1.45; H 1 0.97 2 100; H 2 0.96 1 98 3 115"


@pytest.mark.parametrize(
    "text",
    [
        WATER,
        WATER.lower() + ";",
        WATER.replace("; ", "\n"),
        "O1,0,-0.,0;H1,0,.757,.586;H2, 0, −.757, .586",
    ],
)
def test_a_geometry_reads_the_same_however_it_was_typed(text):
    assert repr(tuple(map(tuple, read_geometry(text, "it").atoms))) == repr(ATOMS)


@pytest.mark.parametrize("label", ["ghost-He", "X-He", "@he", "Gh(He)", "He:"])
def test_a_ghost_atom_has_several_spellings(label):
    structure = read_geometry(f"{label} 0 0 3; {WATER}", "it")
    assert (structure.atoms, structure.ghosts) == (ATOMS, (("He", 0, 0, 3),))


def test_a_z_matrix_gives_pyscfs_molecule_and_not_its_mirror_image():
    from pyscf import gto
    from pyscf.data import elements

    ours = np.array([atom[1:] for atom in read_geometry(PEROXIDE, "it").atoms])
    theirs = np.array([place for _, place in gto.from_zmatrix(PEROXIDE)])
    assert ours @ ours.T == pytest.approx(theirs @ theirs.T)
    assert np.linalg.det(ours[1:]) == pytest.approx(np.linalg.det(theirs[1:]))
    assert elements.ELEMENTS[1:] == ELEMENTS


def test_a_dummy_atom_makes_a_line_and_is_dropped():
    atoms = read_geometry("C; X 1 1; O C 1.2 X 90; S 1 1.6 2 90 3 180", "it").atoms
    assert atoms == (("C", 0, 0, 0), ("O", 0, 1.2, 0), ("S", 0, -1.6, 0))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("O; H 2 1", "atom 2: this line of a Z-matrix needs a length"),
        ("O; H 1 1; H 1 1 1 104", "different earlier atom"),
        ("O; H 1 1; H 1 1 2 200", "0 to 180 degrees"),
        ("C; C 1 1; H 1 1 2 180; H 2 1 1 120 3 0", "add a dummy atom"),
        ("@H 0 0 0", "only ghost atoms"),
        ("H 0 0 0,7", "decimal points"),
    ],
)
def test_a_bad_geometry_is_refused_by_its_cause(text, cause):
    with pytest.raises(LedgerError, match=cause):
        read_geometry(text, "it")


@pytest.mark.parametrize("text", [WATER, PEROXIDE])
def test_a_damaged_geometry_is_read_or_cleanly_refused(text):
    damaged = mutants(text.encode(), 1, 500)
    assert count_refusals(lambda data: read_geometry(decode(data, "it"), "it"), damaged)
