import json

import numpy as np
import pytest
from support.chemistry import MAPPINGS, WATER, entry_of, mapped, searched, stored, verified

from ledger.errors import LedgerError
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Integrals
from producers.chemistry.engine.exact import exact_state
from producers.chemistry.engine.sector import pose
from producers.chemistry.search import compact
from producers.chemistry.settings import read_search

QUICK = {"ansatz": "compact", "multistart": 1}


def chain(atoms, spacing):
    return "; ".join(f"H 0 0 {spacing * index}" for index in range(atoms))


def test_the_exact_state_is_the_lowest_eigenvector():
    problem = pose(codec.load(Integrals, stored("N2")["integrals.json"]))
    state = exact_state(problem)
    dense = np.array([problem.hamiltonian.apply(row) for row in np.eye(len(state))])
    assert abs(np.linalg.eigh(dense)[1][:, 0] @ state) == pytest.approx(1, abs=1e-8)


def test_nitrogen_takes_at_most_45_gates_and_says_that_it_used_the_exact_state():
    files = searched(mapped(stored("N2"), "jordan_wigner"), **QUICK)
    entry = entry_of(files)
    assert (entry.chemical_accuracy, entry.used_exact_state) == (True, True)
    assert entry.resources.two_qubit_gates <= 45
    assert json.loads(files["trace.json"])["energies_ha"][-1] == pytest.approx(
        entry.energy_ha, abs=1e-10
    )


def test_a_start_within_chemical_accuracy_is_still_improved_by_half():
    assert entry_of(searched(mapped(stored("LiH"), "parity"), **QUICK)).correlation_share > 0.5


def test_a_target_that_the_start_meets_takes_no_gate():
    entry = entry_of(searched(mapped(stored("LiH"), "parity"), target_mha=5, **QUICK))
    assert entry.resources.two_qubit_gates == 0


@pytest.mark.parametrize("mapping", MAPPINGS)
def test_a_cation_keeps_its_charge_untapered(mapping):
    cation = {"geometry": WATER, "charge": 1, "basis": "sto-3g", "active_space": [5, 4]}
    entry = verified(**cation, **QUICK, mapping=mapping, taper=False, target_mha=0.1)
    assert (entry.resources.qubits, entry.gap_mha < 0.1, entry.leak < 0.01) == (8, True, True)


@pytest.mark.parametrize("tapered", [True, False])
@pytest.mark.parametrize("mapping", MAPPINGS)
def test_exchanges_alone_reach_the_target(monkeypatch, mapping, tapered):
    monkeypatch.setattr(compact, "MOST_QUBITS_FOR_BLOCKS", 0)
    entry = entry_of(searched(mapped(stored("N2"), mapping, tapered), target_mha=10, **QUICK))
    assert entry.gap_mha < 10
    assert entry.particle_leak < 1e-20


@pytest.mark.parametrize("setting", [{"optimizer": "cobyla"}, {"backend": "default.qubit"}])
def test_a_setting_that_it_cannot_honour_is_refused(setting):
    with pytest.raises(LedgerError, match="compact needs the optimizer bfgs"):
        read_search({"ansatz": "compact"} | setting)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("geometry", "space", "published"),
    [
        ("Li 0 0 0; H 0 0 3", [4, 6], 107),
        ("Be 0 0 0; H 0 0 2; H 0 0 -2", [6, 7], 288),
        (chain(6, 1.5), [6, 6], 812),
    ],
)
def test_it_needs_fewer_gates_untapered_than_ceo_adapt_vqe(geometry, space, published):
    """The counts are from Ramôa and others, npj Quantum Information 11, 86 (2025)."""
    entry = verified(geometry=geometry, basis="sto-3g", active_space=space, taper=False, **QUICK)
    assert (entry.chemical_accuracy, entry.resources.qubits) == (True, 2 * space[1])
    assert entry.resources.two_qubit_gates < published
