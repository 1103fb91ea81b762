"""A stranger's documents give a verdict, never a traceback, and a changed claim never passes."""

import json
from dataclasses import replace
from functools import cache

import pytest
from support import forgery
from support.mutations import json_mutants, mutants

from ledger.checks import Status
from ledger.disk import documents
from ledger.errors import LedgerError
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Gate, Term
from ledger.formats.chemistry.fcidump import read_fcidump
from verifier.chemistry import Verifier
from verifier.chemistry.circuit import qubits
from verifier.chemistry.problem import fcidump

ORDER = ("molecule", "integrals", "hamiltonian", "circuit", "entry")


@cache
def honest():
    molecule = forgery.molecule("pair", "H 0 0 0; H 0 0 0.9", 2, 2)
    integrals = forgery.integrals_of(molecule)
    hamiltonian = forgery.hamiltonian_of(integrals, tapered=False)
    circuit = forgery.circuit_of(integrals, hamiltonian)
    gates = (*circuit.gates, Gate("rzx", (2, 1), (0.3,)), Gate("cx", (1, 3)), Gate("t", (3,)))
    circuit = replace(circuit, ansatz="submitted", gates=gates)
    return forgery.chain(molecule, integrals, hamiltonian, circuit)


def judge(verifier, name, mutant):
    """With the digests that follow the mutant made good, so that the checks reach it."""
    renamed, objects = {}, {}
    for each in ORDER:
        original = codec.dump(getattr(honest(), each))
        data = mutant if each == name else original
        for old, new in renamed.items():
            data = data.replace(old.encode(), new.encode())
        digest = renamed[documents.sha256(original)] = documents.sha256(data)
        objects[digest] = data

    def read(wanted):
        if wanted not in objects:
            raise LedgerError("no such object")
        return objects[wanted]

    return verifier.judge([digest], read)[digest]


def passes(checks):
    return not {check.status for check in checks} & {Status.FAILED, Status.SKIPPED}


def close(found, expected):
    if isinstance(expected, dict):
        return all(close(found[key], expected[key]) for key in expected if "_sha256" not in key)
    return found == (pytest.approx(expected, abs=1e-5) if type(expected) is float else expected)


@pytest.mark.parametrize("name", ORDER)
def test_a_mutant_passes_only_if_its_claims_are_still_true(name):
    verifier, original = Verifier(), getattr(honest(), name)
    data = codec.dump(original)
    assert passes(judge(verifier, name, data))
    refused = 0
    for mutant in (*mutants(data, 1, 60), *json_mutants(data, 2, 90)):
        if not passes(judge(verifier, name, mutant)):
            refused += 1
            continue
        parts = {each: getattr(honest(), each) for each in ORDER}
        parts[name] = codec.load(type(original), mutant)
        claimed = parts.pop("entry")
        assert close(codec.to_json(claimed), codec.to_json(forgery.entry_of(**parts))), mutant
    assert refused > 100


def test_every_field_of_an_entry_is_checked():
    verifier = Verifier()
    stored = json.loads(codec.dump(honest().entry))
    others = {"orbitals": "casscf", "mapping": "jordan_wigner", "ansatz": "hea"}
    others |= {"tier": {"certified": "research", "research": "certified"}[stored["tier"]]}

    def changed(key, value):
        if isinstance(value, bool):
            return not value
        if isinstance(value, int | float):
            return value + (1 if isinstance(value, int) else 1e-6)
        return others.get(key) or ("0" * 64 if key.endswith("_sha256") else f"{value}x")

    counts = stored["resources"]
    variants = [{k: changed(k, v)} for k, v in stored.items() if k not in ("resources", "schema")]
    variants += [{"resources": counts | {key: value + 1}} for key, value in counts.items()]
    for variant in variants:
        assert not passes(judge(verifier, "entry", documents.dump(stored | variant))), variant


def test_a_mutated_fcidump_is_refused_cleanly():
    integrals = replace(honest().integrals, coefficients=())
    places = ["1 1 1 1", "2 1 1 1", "2 1 2 1", "2 2 1 1", "2 2 2 1", "2 2 2 2"]
    places += ["1 1 0 0", "2 1 0 0", "2 2 0 0", "0 0 0 0"]
    values = (*integrals.two_body, *integrals.one_body, integrals.core_ha)
    lines = [f"{value:.9f} {place}" for value, place in zip(values, places, strict=True)]
    data = "\n".join(["&FCI NORB=2,NELEC=2,MS2=0 &END", *lines]).encode()
    assert fcidump.check(read_fcidump(data, "it"), integrals).startswith("given")
    refused = 0
    for mutant in mutants(data, 3, 400):
        try:
            fcidump.check(read_fcidump(mutant, "it"), integrals)
        except LedgerError:
            refused += 1
    assert refused > 250


def test_work_past_the_limit_is_refused_before_it_starts():
    with pytest.raises(LedgerError, match="2,049 passes over 24 qubits; the limit is 2,048"):
        qubits.simulate(
            "0" * 24, [Gate("r" + "xy"[n % 2] + "x" * 5, (*range(6),), (0.1,)) for n in range(2049)]
        )
    terms = [Term(f"{x:024b}".replace("0", "I").replace("1", "X"), 1.0) for x in range(2049)]
    with pytest.raises(LedgerError, match="the Hamiltonian needs 2,049 passes"):
        qubits.PauliSum(terms, 24)


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"start": "0" * 25}, "at most 24 characters"),
        ({"gates": [["x", [0], []]] * 100_001}, "100,000"),
        ({"gates": [["x", [7], []]]}, "gate 0 (x) has the wrong qubits"),
        ({"start": "000"}, "the circuit has 3 qubits, and the Hamiltonian 4"),
    ],
)
def test_a_circuit_of_the_wrong_size_is_refused(changes, fault):
    circuit = documents.dump(json.loads(codec.dump(honest().circuit)) | changes)
    (failure,) = [c for c in judge(Verifier(), "circuit", circuit) if c.status is Status.FAILED]
    assert failure.check == "documents"
    assert fault in failure.detail
