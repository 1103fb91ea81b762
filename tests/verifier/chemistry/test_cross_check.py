import sys
from dataclasses import replace
from pathlib import Path

import pytest
from support import qencode
from support.chemistry import MAPPINGS, entry_of, mapped, searched, stored

from ledger.checks import Check, Status
from ledger.disk.documents import sha256
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Hamiltonian
from ledger.runtime.executor import Executor
from verifier.chemistry import cross_check


def opinion(files, proofs=(), **changes):
    files = files | {"entry.json": codec.dump(replace(entry_of(files), **changes))}
    objects = {sha256(data): data for data in files.values()}
    entries = {"id": sha256(files["entry.json"])}
    (found,) = cross_check.check(entries, proofs, objects.__getitem__, Executor())
    return found


def statuses(done):
    return [each["status"] for each in done.json["checks"] if each["check"] == "cross-check"]


@pytest.fixture(scope="module")
def lih():
    return searched(mapped(stored("LiH"), "parity"), ansatz="uccsd")


@pytest.mark.parametrize("tapered", [True, False])
@pytest.mark.parametrize("mapping", MAPPINGS)
def test_the_libraries_agree_with_an_honest_entry(mapping, tapered):
    files = searched(mapped(stored("LiH"), mapping, tapered), ansatz="uccsd")
    assert opinion(files).status is Status.OK


def test_a_wrong_energy_fails(lih):
    found = opinion(lih, energy_ha=entry_of(lih).energy_ha + 1e-8)
    assert (found.status, "lightning.qubit" in found.detail) == (Status.FAILED, True)


def test_a_wrong_or_missing_term_fails(lih):
    honest = codec.load(Hamiltonian, lih["hamiltonian.json"])
    *others, last = honest.terms
    for terms in (others, [*others, last._replace(coefficient=last.coefficient + 1e-8)]):
        data = codec.dump(replace(honest, terms=tuple(terms)))
        found = opinion(lih | {"hamiltonian.json": data}, hamiltonian_sha256=sha256(data))
        assert (found.status, "OpenFermion" in found.detail) == (Status.FAILED, True)


def test_an_entry_that_failed_gets_no_second_opinion(lih):
    assert opinion(lih, [Check("id", "energy", Status.FAILED)]).status is Status.SKIPPED


@pytest.mark.parametrize("library", ["openfermion", "pennylane", "pennylane_lightning"])
def test_a_missing_library_is_a_skip_and_never_a_pass(cli, monkeypatch, library):
    cli("run", "--molecule", "H2", "--no-classical")
    monkeypatch.setitem(sys.modules, library, None)
    done = cli("verify", "--cross-check", "--jobs", 1, "--format", "json")
    assert (done.exit_code, statuses(done)) == (3, ["skipped"])
    assert ".[interop]" in done.stdout


def test_a_qencode_file_is_priced_if_it_holds_its_circuit(cli):
    for ansatz, expected in (("hea", "ok"), ("adapt", "skipped")):
        document = qencode.edited(qencode.document(), encoding__ansatz_type=ansatz)
        path = qencode.write(Path("entry.json"), qencode.sealed(document))
        assert statuses(cli("verify", path, "--cross-check", "--format", "json")) == [expected]
