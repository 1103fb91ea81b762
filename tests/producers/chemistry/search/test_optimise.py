import json

import pytest
from support.chemistry import ANSATZE, MAPPINGS, WATER, entry_of, mapped, searched, stored, verified

from producers.chemistry.settings import read_search


@pytest.fixture(scope="module")
def nitrogen():
    return mapped(stored("N2"), "jordan_wigner")


def operators(files):
    return len(json.loads(files["amplitudes.json"])["rotations"])


def evaluations(files):
    return json.loads(files["trace.json"])["evaluations"]


def test_adapt_stops_within_one_percent_of_a_small_start_gap():
    entry = entry_of(searched(mapped(stored("LiH"), "parity"), ansatz="adapt"))
    assert entry.hf_ha - entry.reference_ha < 1.6e-3
    assert entry.correlation_share > 0.99


def test_adapt_stops_at_the_first_circuit_within_the_target(nitrogen):
    reached = searched(nitrogen, ansatz="adapt", target_mha=10)
    one_fewer = searched(nitrogen, ansatz="adapt", adapt_max_ops=operators(reached) - 1)
    assert entry_of(reached).gap_mha < 10 < entry_of(one_fewer).gap_mha
    assert (entry_of(reached).tier, entry_of(one_fewer).tier) == ("certified", "research")


def test_without_early_stop_adapt_runs_to_its_threshold(nitrogen):
    coarse, fine = (
        searched(nitrogen, ansatz="adapt", early_stop=False, adapt_threshold=slope)
        for slope in (1e-2, 1e-5)
    )
    assert operators(coarse) < operators(fine)
    assert entry_of(fine).gap_mha < 1e-4


def test_the_empty_circuit_is_flagged_as_no_better_than_hartree_fock():
    entry = entry_of(searched(mapped(stored("LiH"), "parity"), ansatz="adapt", adapt_max_ops=0))
    assert entry.energy_ha == pytest.approx(entry.hf_ha, abs=1e-10)
    assert (entry.tier, entry.beats_hartree_fock) == ("certified", False)


def test_restarts_follow_the_seed_and_keep_the_best(nitrogen):
    one, several, reseeded = (
        searched(nitrogen, ansatz="hea", multistart=starts, seed=seed)
        for starts, seed in [(1, 0), (4, 0), (4, 1)]
    )
    assert entry_of(several).gap_mha < entry_of(one).gap_mha
    assert several["circuit.json"] != reseeded["circuit.json"]


def test_restarts_stop_at_the_target_unless_told_not_to(nitrogen):
    early, whole = (
        searched(nitrogen, ansatz="uccsd", multistart=3, early_stop=stop) for stop in (True, False)
    )
    assert (
        evaluations(early) == evaluations(searched(nitrogen, ansatz="uccsd")) < evaluations(whole)
    )


def test_uccsd_has_one_energy_under_every_mapping():
    energies = [
        entry_of(searched(mapped(stored("N2"), mapping, tapered), ansatz="uccsd")).energy_ha
        for mapping in MAPPINGS
        for tapered in (True, False)
    ]
    assert max(energies) - min(energies) < 1e-12


def test_a_cation_needs_the_penalty_to_keep_its_electrons():
    cation = {"geometry": WATER, "charge": 1, "basis": "sto-3g", "ansatz": "hea", "taper": False}
    cation |= {"active_space": [3, 3], "multistart": 2, "early_stop": False}
    held, free = verified(**cation), verified(**cation, penalty=0)
    assert held.leak < 0.05
    assert held.gap_mha < free.gap_mha


@pytest.mark.parametrize("ansatz", ANSATZE)
@pytest.mark.parametrize(
    ("settings", "portable"),
    [
        ({"optimizer": "adam"}, True),
        ({"optimizer": "l-bfgs-b"}, False),
        ({"optimizer": "cobyla", "max_iter": 300}, False),
        ({"backend": "default.qubit"}, False),
        ({"backend": "lightning.qubit"}, False),
    ],
    ids=str,
)
def test_every_optimiser_and_backend_recovers_the_correlation(settings, portable, ansatz):
    from ledger.api.chemistry.run.producing import compute

    digest, objects = compute({"molecule": "BeH2", "ansatz": ansatz, "classical": False} | settings)
    (trace,) = (json.loads(data) for data in objects.values() if b"vqe-trace" in data)
    entry = json.loads(objects[digest])
    assert entry["correlation_share"] > 0.9
    assert trace["energies_ha"][-1] == pytest.approx(entry["energy_ha"], abs=1e-9)
    assert trace["portable"] is portable


@pytest.mark.parametrize("pool", ["qubit", "ceo"])
def test_adapt_takes_fewer_gates_from_the_pools_of_short_circuits(pool):
    settings = {"molecule": "H4", "ansatz": "adapt", "mapping": "bk"}
    short, fermionic = verified(**settings, pool=pool), verified(**settings)
    assert (short.chemical_accuracy, short.used_exact_state) == (True, False)
    assert short.resources.two_qubit_gates < fermionic.resources.two_qubit_gates


def test_uccsd_goes_on_from_given_angles(nitrogen):
    first = searched(nitrogen, ansatz="uccsd")
    continued = read_search({"ansatz": "uccsd"}).continued(first["amplitudes.json"])
    again = searched(nitrogen, **continued.parameters())
    assert entry_of(again).energy_ha == pytest.approx(entry_of(first).energy_ha, abs=1e-10)
    assert evaluations(again) < evaluations(first) / 4


@pytest.mark.slow
def test_uccsd_restarts_out_of_a_poor_minimum():
    stretched = {"geometry": "N 0 0 0; N 0 0 1.8", "active_space": [6, 6], "orbital_opt": "casscf"}
    assert verified(**stretched).gap_mha < 2 < 10 < verified(**stretched, multistart=1).gap_mha
