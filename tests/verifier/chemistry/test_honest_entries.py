"""What an independent, honest producer makes must pass, whatever the molecule and the circuit."""

import random
from dataclasses import replace

import numpy as np
import pytest
from pyscf import ao2mo, lib
from pyscf.tools import fcidump
from support import forgery
from support.forgery import chain, hamiltonian_of, integrals_of, molecule

from ledger.checks import Status
from ledger.disk.documents import sha256
from ledger.errors import LedgerError, UnavailableError
from ledger.formats.chemistry.documents import Circuit, Gate
from ledger.runtime.executor import Executor
from verifier.chemistry import Verifier
from verifier.chemistry.circuit import checks as circuit_checks
from verifier.chemistry.problem import orbitals

WATER = "O 0 0 0; H 0 0.757 0.586; H 0 -0.757 0.586"
MOLECULES = {
    "closed shell": molecule("water", WATER, 4, 4),
    "casscf": molecule("chain", "H 0 0 0; H 0 0 1; H 0 0 2; H 0 0 3", 2, 2, orbitals="casscf"),
    "cation": molecule("H2O+", WATER, 3, 3, charge=1, spin=1),
    "open-shell casscf": molecule("H2O+", WATER, 3, 3, charge=1, spin=1, orbitals="casscf"),
    "triplet": molecule("CH2", "C 0 0 0; H 0 0.99 0.42; H 0 -0.99 0.42", 4, 3, spin=2),
    "one electron": molecule("H2+", "H 0 0 0; H 0 0 1.06", 1, 2, charge=1, spin=1),
    "one determinant": molecule("He", "He 0 0 0", 2, 1),
}
MAPPINGS = ("jordan_wigner", "parity", "bravyi_kitaev")


def judge(*chains, verifier=None):
    objects = {key: data for each in chains for key, data in each.objects().items()}
    verdicts = (verifier or Verifier()).judge([each.digest for each in chains], objects.__getitem__)
    return [check for checks in verdicts.values() for check in checks]


def remarks(checks):
    return [c for c in checks if c.status not in (Status.OK, Status.NOT_APPLICABLE)]


def random_circuit(width, seed):
    rng = random.Random(seed)
    gates = []
    for _ in range(30 if width else 0):
        qubits = tuple(rng.sample(range(width), rng.randint(1, width)))
        name = "r" + "".join(rng.choice("xyz") for _ in qubits)
        gates.append(Gate(name, qubits, (rng.uniform(-4, 4),)))
        gates.append(Gate(rng.choice(["h", "x", "y", "z", "s", "sdg", "t", "tdg"]), qubits[:1]))
        if width > 1:
            gates.append(Gate(rng.choice(["cx", "cz"]), tuple(rng.sample(range(width), 2))))
    start = "".join(rng.choice("01") for _ in range(width))
    return Circuit(hamiltonian_sha256="", ansatz="submitted", start=start, gates=tuple(gates))


@pytest.mark.parametrize("case", MOLECULES)
def test_any_circuit_passes_under_every_mapping(case):
    problem = MOLECULES[case]
    integrals = integrals_of(problem)
    chains = []
    for seed, mapping in enumerate(MAPPINGS):
        for tapered in (True, False) if problem.active_orbitals < 4 else (True,):
            hamiltonian = hamiltonian_of(integrals, mapping, tapered)
            circuit = random_circuit(hamiltonian.qubits, seed)
            chains.append(chain(problem, integrals, hamiltonian, circuit))
    checks = judge(*chains)
    full = integrals.alpha_electrons == integrals.active_orbitals
    assert {remark.check for remark in remarks(checks)} == ({"active-space"} if full else set())
    assert len({check.subject for check in checks}) == len(chains)


def test_every_link_is_reported_under_the_entrys_id():
    honest = chain(MOLECULES["casscf"])
    checks = judge(honest)
    assert {check.subject for check in checks} == {honest.id}
    assert [check.check for check in checks if check.status is Status.OK] == [
        *("name", "integrals", "reference", "decode-map", "hamiltonian"),
        *("energy", "state", "tier", "gate-counts", "ansatz", "documents"),
    ]
    assert [c.check for c in checks if c.status is Status.NOT_APPLICABLE] == ["recorded-only"]


def test_a_basis_too_large_for_memory_takes_the_direct_route(monkeypatch):
    monkeypatch.setattr(orbitals, "_IN_MEMORY_FUNCTIONS", 0)
    assert remarks(judge(chain(MOLECULES["open-shell casscf"]), chain(MOLECULES["cation"]))) == []


@pytest.mark.parametrize("basis", ["nonesuch", "6-31g(", "6-31g(zz,q)", "631", "gth-x", "3-21+++g"])
def test_a_basis_that_pyscf_lacks_is_one_failure(basis):
    honest = chain(MOLECULES["cation"])
    (remark,) = remarks(judge(chain(replace(honest.molecule, basis=basis), honest.integrals)))
    assert (remark.check, remark.status) == ("integrals", Status.FAILED)


def test_singlet_methylene_passes_with_a_warning_of_the_triplet():
    singlet = chain(molecule("CH2", "C 0 0 0; H 0 0.99 0.42; H 0 -0.99 0.42", 2, 2))
    warnings = Verifier().require_passed([singlet.digest], singlet.objects().__getitem__)
    (warning,) = warnings[singlet.digest]
    index = [d for d in range(16) if d.bit_count() == 2]
    lowest = np.linalg.eigvalsh(forgery.fock_matrix(singlet.integrals)[np.ix_(index, index)])[0]
    assert f"lies {1000 * (singlet.entry.reference_ha - lowest):.6g} mHa lower" in warning


def given(tmp_path, edit=lambda text: text):
    problem = MOLECULES["cation"]
    integrals = integrals_of(problem)
    one_body = lib.unpack_tril(np.array(integrals.one_body))
    two_body = ao2mo.restore(8, np.array(integrals.two_body), 3)
    path = tmp_path / "FCIDUMP"
    fcidump.from_integrals(str(path), one_body, two_body, 3, 3, integrals.core_ha, ms=1)
    data = edit(path.read_text()).encode()
    problem = replace(
        problem, atoms=(), basis="fcidump", orbitals="given", charge=0, fcidump_sha256=sha256(data)
    )
    return chain(problem, replace(integrals, coefficients=()), fcidump=data)


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n\r\n",
        lambda text: text.lower().replace("&end", "/").replace("    ", "\t"),
        lambda text: text + "-1.25D+00 1 0 0 0\n",
    ],
)
def test_an_fcidump_is_reported_as_given(tmp_path, edit):
    (remark,) = remarks(judge(given(tmp_path, edit)))
    assert (remark.check, remark.status) == ("integrals", Status.WARNING)
    assert remark.detail.startswith("given, not derived")


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        (lambda text: text + "0.5 1 1 1 1\n", "given again with another value"),
        (lambda text: text.replace(" 0.", " 1.", 1), "not the FCIDUMP's"),
        (lambda text: text + "nan 1 1 1 1\n", "no number"),
        (lambda text: text + "0.5 9 1 1 1\n", "name no integral"),
        (lambda text: text.replace("MS2=1", "MS2=3"), "MS2 is not 1"),
        (lambda text: text.replace("ISYM", "IUHF=1, ISYM"), "unrestricted"),
    ],
)
def test_integrals_must_be_the_fcidumps(tmp_path, edit, fault):
    (remark,) = remarks(judge(given(tmp_path, edit)))
    assert (remark.check, remark.status) == ("integrals", Status.FAILED)
    assert fault in remark.detail


def test_a_shared_object_is_checked_once(monkeypatch):
    first = chain(MOLECULES["casscf"])
    second, third = (
        chain(first.molecule, first.integrals, first.hamiltonian, random_circuit(1, seed))
        for seed in (1, 2)
    )
    calls = []
    for module in (orbitals, circuit_checks.mapping):

        def counted(*arguments, module=module, check=module.check):
            calls.append(module)
            return check(*arguments)

        monkeypatch.setattr(module, "check", counted)
    verifier = Verifier()
    checks = judge(first, second, verifier=verifier) + judge(third, verifier=verifier)
    assert len(calls) == len(set(calls)) == 2
    assert sum(c.check == "hamiltonian" and c.status is Status.OK for c in checks) == 3


def test_workers_give_the_same_verdicts():
    chains = [chain(MOLECULES[case]) for case in ("casscf", "one electron")]
    with Executor(2) as executor:
        assert judge(*chains, verifier=Verifier(executor)) == judge(*chains)


def test_a_withheld_object_is_no_pass():
    honest = chain(MOLECULES["casscf"])

    def read(digest):
        if digest == honest.entry.circuit_sha256:
            raise UnavailableError("withheld")
        return honest.objects()[digest]

    with pytest.raises(UnavailableError, match="documents skipped: withheld"):
        Verifier().require_passed([honest.digest], read)


def test_a_reader_is_not_believed():
    honest = chain(MOLECULES["casscf"])
    objects = honest.objects()
    objects[honest.entry.circuit_sha256] += b" "
    with pytest.raises(LedgerError, match="has other bytes"):
        Verifier().require_passed([honest.digest], objects.__getitem__)
