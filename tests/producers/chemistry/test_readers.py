"""XYZ files, typed geometries and FCIDUMPs, as people save them and as nobody should."""

import re
from contextlib import suppress

import numpy as np
import pytest
from support.chemistry import WATER, mapped, searched, stored, verified
from support.mutations import json_mutants, mutants

from ledger.disk.documents import decode
from ledger.errors import LedgerError
from producers.chemistry.amplitudes import load_amplitudes
from producers.chemistry.fcidump import read_fcidump
from producers.chemistry.geometry import read_geometry, read_xyz

XYZ = "3\nwater\nO 0.0 0.0 0.0\nH 0.0 0.757 0.586\nH 0.0 -0.757 0.586\n"
ATOMS = (("O", 0, 0, 0), ("H", 0, 0.757, 0.586), ("H", 0, -0.757, 0.586))
AS_SAVED = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(" ", "\t"),
    "spaces": lambda text: "  " + text.replace(" ", "   ").replace("\n", " \n "),
    "blank lines": lambda text: "\n" + text + "\n\n \n",
    "no last line end": str.rstrip,
    "lower case": str.lower,
    "fortran": lambda text: re.sub(r"(\.\d+)(?=\s)", r"\1D+00", re.sub(r"(\d)e", r"\1D", text)),
}


@pytest.fixture(scope="module")
def dumped(tmp_path_factory):
    """An FCIDUMP from PySCF, and its FCI energy."""
    from pyscf import fci, gto
    from pyscf.tools import fcidump

    field = gto.M(atom="Li 0 0 0; H 0 0 1.6", basis="sto-3g", verbose=0).RHF().run()
    path = tmp_path_factory.mktemp("dump") / "FCIDUMP"
    fcidump.from_scf(field, str(path))
    return path, field.e_tot, fci.FCI(field).kernel()[0]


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


def test_an_fcidump_reads_as_pyscf_reads_it(dumped):
    from pyscf import lib
    from pyscf.tools import fcidump

    ours, theirs = (
        read_fcidump(dumped[0].read_bytes(), "it"),
        fcidump.read(dumped[0], verbose=False),
    )
    assert (ours.orbitals, ours.electrons, ours.spin, ours.core) == (6, 4, 0, theirs["ECORE"])
    assert np.array_equal(ours.one_body, lib.pack_tril(theirs["H1"]))
    assert np.array_equal(ours.two_body, theirs["H2"])


@pytest.mark.parametrize(
    "saved",
    [
        *AS_SAVED.values(),
        lambda text: text.replace("&END", "/"),
        lambda text: text.replace("  0  0\n", "  0  0\n\n", 1),
        lambda text: text + "-0.5 1 0 0 0\n",
    ],
    ids=[*AS_SAVED, "slash", "blank line inside", "orbital energy"],
)
def test_an_fcidump_gives_its_fci_energy_however_it_was_saved(dumped, saved, tmp_path):
    path, hartree_fock, exact = dumped
    (tmp_path / "dump").write_bytes(saved(path.read_text()).encode())
    entry = verified(fcidump=tmp_path / "dump")
    assert (entry.hf_ha, entry.reference_ha) == pytest.approx((hartree_fock, exact), abs=1e-8)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: XYZ, "not an FCIDUMP"),
        (lambda text: text[: text.index("\n", len(text) // 2)], "cut short"),
        (lambda text: text.replace("MS2=0", "MS2=0,IUHF=1"), "unrestricted"),
        (lambda text: text.replace("MS2=0", "MS2=1"), "no state has"),
        (lambda text: re.sub(r"NORB= *6", "NORB=40", text), "the limit is 12"),
        (lambda text: re.sub(r"NORB= *6,", "", text), "must state NORB"),
        (lambda text: text + "0.1 7 1 1 1\n", "name no integral"),
        (lambda text: text + "0.1 1 1 1 1\n", "another value"),
        (lambda text: text + "(0.1, 0.2) 1 1 1 1\n", "a real number"),
    ],
)
def test_a_bad_fcidump_is_refused_by_its_cause(dumped, damage, cause):
    with pytest.raises(LedgerError, match=cause):
        read_fcidump(damage(dumped[0].read_text()).encode(), "file")


def test_mutated_files_are_read_or_cleanly_refused(dumped):
    amplitudes = searched(mapped(stored("LiH"), "parity"), ansatz="adapt")["amplitudes.json"]
    readers = [
        (lambda data: read_xyz(decode(data, "it"), "it"), mutants(XYZ.encode(), 1, 500)),
        (lambda data: read_geometry(decode(data, "it"), "it"), mutants(WATER.encode(), 2, 500)),
        (lambda data: read_fcidump(data, "it"), mutants(dumped[0].read_bytes(), 3, 300)),
        (load_amplitudes, json_mutants(amplitudes, 4, 300)),
    ]
    for read, damaged in readers:
        outcomes = []
        for data in damaged:
            outcomes.append(None)
            with suppress(LedgerError):
                outcomes[-1] = read(data)
        assert None in outcomes
