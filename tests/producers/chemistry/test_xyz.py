"""XYZ files, as people and programs save them, and with damage."""

import pytest
from support.chemistry import AS_SAVED, count_refusals
from support.mutations import mutants

from ledger.api.chemistry.run.settings import plans
from ledger.disk.documents import decode
from ledger.errors import LedgerError
from producers.chemistry.xyz import read_xyz

XYZ = "3\nwater\nO 0.0 0.0 0.0\nH 0.0 0.757 0.586\nH 0.0 -0.757 0.586\n"
ATOMS = (("O", 0, 0, 0), ("H", 0, 0.757, 0.586), ("H", 0, -0.757, 0.586))
LAYOUTS = {
    "atomic numbers": XYZ.replace("O", "8").replace("H", "1"),
    "a number for a comment": XYZ.replace("water", "7"),
    "no comment": XYZ.replace("water", ""),
    "gamess": XYZ.replace("O", "O 8.0").replace("H", "H 1.0"),
    "qm9": "3\ngdb 3\t799.5\nO\t0. 0. 0.*^-6 -0.5\nH\t0. 0.757 0.586 0.2\n"
    "H\t0. -7.57*^-1 0.586 0.2\n1671.4\t3803.6\t3907.6\nO\tO\nInChI=1S/H2O/h1H2\n",
    "positions last": "3\nProperties=id:I:1:Z:I:1:pos:R:3\n1 8 0 0 0\n2 1 0 .757 .586\n"
    "3 1 0 -.757 .586",
}


def frame(text):
    (only,) = read_xyz(text, "file")
    return only


@pytest.mark.parametrize("saved", AS_SAVED.values(), ids=AS_SAVED)
def test_a_file_reads_the_same_however_it_was_saved(saved):
    assert frame(decode(saved(XYZ).encode(), "file")).structure.atoms == ATOMS


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_a_file_reads_the_same_in_any_layout(text):
    assert frame(text).structure.atoms == ATOMS


def test_what_ase_writes_is_read(tmp_path):
    ase = pytest.importorskip("ase")
    water = ase.Atoms("OHH", [atom[1:] for atom in ATOMS], cell=[9, 9, 9], charges=[1, 0, 0])
    water.set_momenta([[0.1, 0.2, 0.3]] * 3)
    water.write(tmp_path / "w.xyz")
    found = frame((tmp_path / "w.xyz").read_text())
    assert (found.structure.atoms, found.charge) == (ATOMS, 1)
    water.pbc = (False, False, True)
    water.write(tmp_path / "w.xyz")
    with pytest.raises(LedgerError, match="periodic cell"):
        frame((tmp_path / "w.xyz").read_text())


@pytest.mark.parametrize(
    ("comment", "charge", "spin"),
    [
        ("charge=1 multiplicity=2", 1, 1),
        ("dication Q=+2, M=3", 2, 2),
        ("q=1 m=18.015", 1, None),
        ("Charge: -1, Mult: 2", -1, 1),
        ("charge = +2; spin multiplicity = 3", 2, 2),
        ("water, charge 2- triplet", -2, 2),
        ("1 2", 1, 1),
        ('{"charge": 1.0, "multiplicity": 2}', 1, 1),
        ("chrg=1 uhf=1", 1, 1),
        ("total_charge=0 spin=3", 0, 2),
        ("charge=0 spin=2", 0, 2),
        ("charge=1 2S+1=2", 1, 1),
        ("S=1", None, 2),
        ("charge=1, S = 3/2", 1, 3),
        ("charge=1 S=0.5", 1, 1),
        ("IRC s=1 <S^2>=2 S=45.1", None, None),
        ("energy: -76.02 gnorm: 0.0003 xtb: 6.6.1", None, None),
        ("mulliken_charge=1 discharge=2", None, None),
    ],
)
def test_the_comment_line_gives_the_charge_and_spin(comment, charge, spin):
    found = frame(XYZ.replace("water", comment))
    assert (found.charge, found.spin) == (charge, spin)


@pytest.mark.parametrize(
    ("comment", "is_an_ion"),
    [("H2O+", True), ("HeH⁺ at 0.8", True), ("[OH]-, relaxed", True), ("B3LYP/6-31+G O-H", False)],
)
def test_an_ion_that_is_only_named_gets_a_remark(comment, is_an_ion):
    found = frame(XYZ.replace("water", comment))
    assert (found.charge, "mentions a charge" in "".join(found.remarks)) == (None, is_an_ion)


def test_bohr_is_converted_with_a_remark():
    found = frame("2\nunits=bohr\nH 0 0 0\nH 0 0 1.4")
    assert found.structure.atoms[1].z == pytest.approx(0.740848, abs=1e-6)
    assert "bohr" in found.remarks[0]


def test_an_option_wins_over_the_file_and_says_so(tmp_path):
    (tmp_path / "w.xyz").write_text(XYZ.replace("water", "charge=1 mult=2"))
    stated, asked = (plans({"xyz": tmp_path / "w.xyz", "charge": c})[0].subject for c in (None, 0))
    assert (stated.molecule.charge, stated.molecule.spin, stated.remarks) == (1, 1, ())
    assert (asked.molecule.charge, asked.molecule.spin) == (0, 0)
    assert "states charge 1, and 0 is used" in asked.remarks[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "first line must be the number of atoms"),
        (XYZ.replace("3", "2", 1), "announces 2 atoms, and has 3"),
        (XYZ.replace("water\n", ""), "announces 3 atoms, and has 2"),
        (XYZ + XYZ[:-19], "frame 2 announces 3"),
        (XYZ.replace(".", ","), "decimal points"),
        (XYZ.replace(".", ",").replace(" ", ","), "decimal points"),
        (XYZ.replace("0.757", "nan"), "atom 2"),
        (XYZ.replace("0.757", "1e999"), "1000 ångström"),
        (XYZ.replace("0.757", "3/4"), "atom 2"),
        (XYZ.replace(" 0.586", ""), "three numbers"),
        (XYZ.replace("water", 'Lattice="5 0 0 0 5 0 0 0 5"'), "periodic cell"),
        (XYZ + "VEC1 5 0 0\n", "periodic cell"),
        (XYZ.replace("water", "spin=1/2"), "whole numbers"),
        (XYZ.replace("water", "charge=1 chrg=0"), "two values"),
        ("65\n\n" + "H 0 0 0\n" * 65, "1 to 64"),
        (XYZ * 1001, "the limit is 1,000"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_file_is_refused_by_its_cause(text, cause):
    with pytest.raises(LedgerError, match=cause):
        read_xyz(text, "file")


@pytest.mark.parametrize("text", [XYZ.replace("water", "charge=1 spin=2") * 2, *LAYOUTS.values()])
def test_a_damaged_file_is_read_or_cleanly_refused(text):
    damaged = mutants(text.encode(), 1, 300)
    assert count_refusals(lambda data: read_xyz(decode(data, "it"), "it"), damaged)
