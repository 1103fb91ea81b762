"""XYZ files and typed geometries, as people save them and with damage."""

import pytest
from support.chemistry import AS_SAVED, WATER, count_refusals
from support.mutations import mutants

from ledger.disk.documents import decode
from ledger.errors import LedgerError
from producers.chemistry.geometry import read_geometry, read_xyz

XYZ = "3\nwater\nO 0.0 0.0 0.0\nH 0.0 0.757 0.586\nH 0.0 -0.757 0.586\n"
ATOMS = (("O", 0, 0, 0), ("H", 0, 0.757, 0.586), ("H", 0, -0.757, 0.586))


@pytest.mark.parametrize("saved", AS_SAVED.values(), ids=AS_SAVED)
def test_an_xyz_file_reads_the_same_however_it_was_saved(saved):
    assert read_xyz(decode(saved(XYZ).encode(), "file"), "file") == ATOMS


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
    assert repr(read_geometry(text, "it")) == repr(read_xyz(XYZ, "it"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "first line must be the number of atoms"),
        (XYZ.replace("3", "2", 1), "announces 2 atoms, and has 3"),
        (XYZ.replace("water\n", ""), "announces 3 atoms, and has 2"),
        (XYZ * 2, "one geometry"),
        (XYZ.replace(".", ","), "decimal points"),
        (XYZ.replace("0.757", "nan"), "atom 2"),
        (XYZ.replace("0.757", "1e999"), "1000 ångström"),
        (XYZ.replace("0.757", "3/4"), "atom 2"),
        (XYZ.replace(" 0.586", ""), "three numbers"),
        ("65\n\n" + "H 0 0 0\n" * 65, "1 to 64"),
    ],
)
def test_a_bad_xyz_file_is_refused_by_its_cause(text, cause):
    with pytest.raises(LedgerError, match=cause):
        read_xyz(text, "file")


@pytest.mark.parametrize(("read", "text"), [(read_xyz, XYZ), (read_geometry, WATER)])
def test_a_damaged_geometry_is_read_or_cleanly_refused(read, text):
    damaged = mutants(text.encode(), 1, 500)
    assert count_refusals(lambda data: read(decode(data, "it"), "it"), damaged)
