from dataclasses import replace

import pytest
from support.chemistry import mapped, searched, stored

from ledger.errors import LedgerError
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Circuit, Gate, Hamiltonian, Integrals
from verifier.chemistry.circuit.claims import check_ansatz


@pytest.fixture(scope="module")
def documents():
    files = mapped(stored("LiH"), "jordan_wigner", tapered=False)
    files = searched(files, ansatz="adapt", pool="ceo")
    kinds = (Integrals, Hamiltonian, Circuit)
    return [codec.load(kind, files[f"{kind.__name__.lower()}.json"]) for kind in kinds]


def test_an_honest_circuit_of_exchanges_passes(documents):
    assert "two or four spin orbitals" in check_ansatz(*documents)


@pytest.mark.parametrize("gate", [Gate("ry", (0,), (0.1,)), Gate("h", (0,))])
def test_a_gate_that_is_no_excitation_is_refused(documents, gate):
    *problem, circuit = documents
    with pytest.raises(LedgerError, match="no part of a qubit excitation"):
        check_ansatz(*problem, replace(circuit, gates=(*circuit.gates, gate)))


def test_another_start_is_refused(documents):
    *problem, circuit = documents
    with pytest.raises(LedgerError, match="start determinant"):
        check_ansatz(*problem, replace(circuit, start=circuit.start[::-1]))
