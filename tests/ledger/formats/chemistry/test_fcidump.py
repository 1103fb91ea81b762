"""FCIDUMP files, as programs write them and with damage."""

import re

import numpy as np
import pytest
from support.chemistry import AS_SAVED, WATER, count_refusals, verified
from support.mutations import mutants

from ledger.errors import LedgerError
from ledger.formats.chemistry.fcidump import read_fcidump


@pytest.fixture(scope="module")
def dumped(tmp_path_factory):
    """An FCIDUMP from PySCF, and its FCI energy."""
    from pyscf import fci, gto
    from pyscf.tools import fcidump

    field = gto.M(atom="Li 0 0 0; H 0 0 1.6", basis="sto-3g", verbose=0).RHF().run()
    path = tmp_path_factory.mktemp("dump") / "FCIDUMP"
    fcidump.from_scf(field, str(path))
    return path, field.e_tot, fci.FCI(field).kernel()[0]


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
        lambda text: "! LiH, 1/2 of it\n" + text.replace("ISYM=1,", "ISYM=1, ! a/b"),
        lambda text: re.sub(r"(?<=[0-9]) +(?=[0-9])", ",", text),
        lambda text: text.replace("ORBSYM=1,1,1,1,1,1", "UHF=.FALSE., ORBSYM=6*1"),
    ],
    ids=[
        *AS_SAVED,
        "slash",
        "blank line inside",
        "orbital energy",
        "comments",
        "commas",
        "namelist",
    ],
)
def test_an_fcidump_gives_its_fci_energy_however_it_was_saved(dumped, saved, tmp_path):
    path, hartree_fock, exact = dumped
    (tmp_path / "dump").write_bytes(saved(path.read_text()).encode())
    entry = verified(fcidump=tmp_path / "dump")
    assert (entry.hf_ha, entry.reference_ha) == pytest.approx((hartree_fock, exact), abs=1e-8)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: WATER, "not an FCIDUMP"),
        (lambda text: text[: text.index("\n", len(text) // 2)], "cut short"),
        (lambda text: text.replace("MS2=0", "MS2=0,IUHF=1"), "unrestricted"),
        (lambda text: text + 4 * "0.5 1 1 0 0\n0.0 0 0 0 0\n", "unrestricted"),
        (lambda text: text.replace("&END\n", "&END\n\n0.1 1 1 1\n"), "line 6: expected a real"),
        (lambda text: text.replace("MS2=0", "MS2=1"), "no state has"),
        (lambda text: re.sub(r"NORB= *6", "NORB=65", text), "the limit is 64"),
        (lambda text: re.sub(r"NORB= *6,", "", text), "must state NORB"),
        (lambda text: text + "0.1 7 1 1 1\n", "name no integral"),
        (lambda text: text + "0.1 1 1 1 1\n", "another value"),
        (lambda text: text + "(0.1, 0.2) 1 1 1 1\n", "a real number"),
    ],
)
def test_a_bad_fcidump_is_refused_by_its_cause(dumped, damage, cause):
    with pytest.raises(LedgerError, match=cause):
        read_fcidump(damage(dumped[0].read_text()).encode(), "file")


@pytest.mark.parametrize(
    ("orbsym", "codes"), [("1,1,1,2,3,1", (0, 0, 0, 1, 2, 0)), ("0 0 10 2 3 0", (0, 0, 0, 2, 3, 0))]
)
def test_symmetries_and_orbital_energies_are_read(dumped, orbsym, codes):
    text = dumped[0].read_text().replace("1,1,1,1,1,1", orbsym).replace("ISYM=1", "ISYM=2")
    found = read_fcidump((text + "".join(f"{p} {p} 0 0 0\n" for p in range(1, 7))).encode(), "it")
    assert (found.irrep_codes(), found.state_symmetry) == (codes, 2)
    assert found.orbital_energies == (1, 2, 3, 4, 5, 6)


def test_a_damaged_fcidump_is_read_or_cleanly_refused(dumped):
    damaged = mutants(dumped[0].read_bytes(), 3, 300)
    assert count_refusals(lambda data: read_fcidump(data, "it"), damaged)
