import base64
import csv
import json
import random

import numpy as np
import pytest
from support import forgery
from support.mutations import json_mutants, mutants
from support.qencode import document, edited, hea_chain, sealed, shifted

from ledger.checks import Status
from ledger.errors import LedgerError
from ledger.formats.chemistry import catalogue
from ledger.formats.chemistry.documents import Hamiltonian, Term
from ledger.formats.chemistry.tables import geometry_text
from ledger.runtime.executor import Executor
from ledger.signing.keys import SigningKey
from verifier.chemistry.circuit.qubits import PauliSum
from verifier.chemistry.qencode import audit, entry, hamiltonian, spectrum


def remarks(stored, *, full=True, trusted=None):
    data = stored if isinstance(stored, bytes) else json.dumps(stored).encode()
    (checks,) = audit.check_all([entry.load(data, "file")], Executor(), full=full, trusted=trusted)
    quiet = (Status.OK, Status.NOT_APPLICABLE)
    return {check.check: check.status.value for check in checks if check.status not in quiet}


def lower(value):
    return value - 1e-5


LIES = {
    "a stated correction that is not needed": (
        {"encoding__tapering__bk_constant_correction_ha": -0.4},
        {},
    ),
    "a coefficient": (
        {"artifacts__qubit_hamiltonian__pauli_terms__0__coefficient": lower},
        {"hamiltonian": "failed", "circuit": "failed", "start-state": "warning"},
    ),
    "an angle": ({"results__vqe__optimal_params__0": 0.5}, {"circuit": "failed"}),
    "an angle missing": ({"results__vqe__optimal_params": [0.1]}, {"circuit": "failed"}),
    "the gate count": ({"circuit_stats__ansatz_num_2q_gates": 3}, {"circuit": "failed"}),
    "the geometry": ({"problem__geometry": "H 0 0 0; H 0 0 0.8"}, {"reference": "failed"}),
    "a geometry that is a program": (
        {"problem__geometry": "H 0 0 0; H 0 0 0.7+0.035"},
        {"reference": "failed", "start-state": "failed"},
    ),
    "another molecule's name": ({"problem__name": "N2"}, {"reference": "failed"}),
    "the active space": ({"problem__active_space__num_electrons": 4}, {"reference": "failed"}),
    "no circuit": ({"encoding__ansatz_type": "uccsd_tapered"}, {"circuit": "skipped"}),
    "no circuit, and an energy below the reference": (
        {"encoding__ansatz_type": "adapt", "results__vqe__best_energy_hartree": lower},
        {"circuit": "skipped", "tier": "failed"},
    ),
    "no circuit, and a level not earned": (
        {
            "encoding__ansatz_type": "adapt",
            "results__vqe__best_energy_hartree": lambda value: value + 0.02,
            "results__quality__abs_vqe_exact_gap": 0.02,
        },
        {"circuit": "skipped", "tier": "failed"},
    ),
    "the start state": (
        {
            "artifacts__circuits__hf_state__0": lambda bit: 1 - bit,
            "results__vqe__optimal_params__0": lambda angle: angle + np.pi,
        },
        {"start-state": "warning"},
    ),
}


@pytest.mark.parametrize("case", LIES)
def test_each_lie_is_found_by_computing(case):
    changes, expected = LIES[case]
    assert remarks(sealed(edited(document(), **changes))) == expected


def test_a_constant_added_back_fails_whether_or_not_it_is_declared():
    declared = shifted(document())
    hidden = edited(declared, encoding__tapering__bk_constant_correction_ha=None)
    for wrong in (declared, hidden):
        assert remarks(sealed(wrong), full=False) == {}
        assert remarks(sealed(wrong))["hamiltonian"] == "failed"


def two_levels(name):
    """One qubit whose ground energy and start energy are those of a catalogue molecule."""
    known = catalogue.find(name)
    drop, molecule = known.hf_ha - known.casci_ha, known.molecule
    coupling = 10 * drop
    half = (coupling**2 - drop**2) / (2 * drop)
    terms = {"I": known.hf_ha + half, "Z0": -half, "X0": coupling}
    return edited(
        document(),
        problem__name=name,
        problem__geometry=geometry_text(molecule.atoms),
        problem__orbital_optimization=molecule.orbitals,
        problem__active_space__num_electrons=molecule.active_electrons,
        problem__active_space__num_spatial_orbitals=molecule.active_orbitals,
        artifacts__qubit_hamiltonian__pauli_terms=[
            {"pauli_string": string, "coefficient": value} for string, value in terms.items()
        ],
        artifacts__circuits__hf_state=[0],
        results__reference__hf_energy_hartree=known.hf_ha,
        results__reference__casci_ground_energy_hartree=known.casci_ha,
        results__vqe__best_energy_hartree=known.casci_ha,
        results__vqe__optimal_params=[-np.arctan2(coupling, half), 0.0],
        results__quality__abs_vqe_exact_gap=0.0,
    )


def with_idle_qubits(stored, width):
    return edited(
        stored,
        artifacts__circuits__hf_state=[0] * width,
        encoding__ansatz_reps=0,
        results__vqe__optimal_params=lambda angles: [angles[0]] + [0.0] * (width - 1),
    )


@pytest.mark.parametrize(
    ("name", "width", "saying"),
    [
        ("N2", 1, "a width of 1, but 6 orbitals need 7 to 12"),
        ("H2", 1, "is not one of the molecule's"),
        ("N2", 7, "is not one of the molecule's"),
        ("H8", 11, "the mean of its levels"),
    ],
)
def test_a_hamiltonian_with_the_right_two_energies_that_is_not_the_molecules(name, width, saying):
    data = json.dumps(sealed(with_idle_qubits(two_levels(name), width))).encode()
    (checks,) = audit.check_all([entry.load(data, "file")], Executor(), full=True)
    (failed,) = (check for check in checks if check.status is Status.FAILED)
    assert failed.check == "hamiltonian"
    assert saying in failed.detail


def test_the_right_levels_in_a_basis_that_does_the_circuits_work_are_not_tied():
    low, high = np.linalg.eigvalsh(forgery.qubit_matrix(hea_chain().hamiltonian))
    diagonal = edited(
        document(),
        artifacts__qubit_hamiltonian__pauli_terms=[
            {"pauli_string": "I", "coefficient": (low + high) / 2},
            {"pauli_string": "Z0", "coefficient": (low - high) / 2},
        ],
        artifacts__circuits__hf_state=[0],
        results__vqe__optimal_params=[0.0, 0.0],
    )
    files = [entry.load(json.dumps(sealed(each)).encode(), "") for each in (document(), diagonal)]
    found = [
        {c.check: c.status for c in cs} for cs in audit.check_all(files, Executor(), full=True)
    ]
    assert [(each["hamiltonian"], each["determinants"]) for each in found] == [
        (Status.OK, Status.OK),
        (Status.OK, Status.NOT_APPLICABLE),
    ]


@pytest.mark.parametrize("name", [n for n in catalogue.listings() if n not in ("H8", "H10")])
def test_the_shipped_integrals_give_the_catalogues_reference(name):
    from pyscf import fci, lib

    listing = catalogue.find(name)
    shipped = hamiltonian.catalogue_integrals(listing)
    one_body, size = lib.unpack_tril(np.array(shipped.one_body)), shipped.active_orbitals
    electrons = listing.molecule.active_electrons
    energy, _ = fci.direct_spin1.kernel(one_body, np.array(shipped.two_body), size, electrons)
    assert shipped.core_ha + energy == pytest.approx(listing.casci_ha, abs=1e-7)


def test_a_problem_outside_the_catalogue_is_solved_with_pyscf():
    honest = document(hea_chain("pair", "6-31g"))
    assert remarks(sealed(honest)) == {}
    assert remarks(sealed(edited(honest, problem__basis="sto-3g"))) == {"reference": "failed"}
    optimised = edited(honest, problem__orbital_optimization="casscf")
    assert remarks(sealed(optimised)) == {"reference": "skipped"}


def test_the_hash_covers_the_contents_but_not_times_or_layout():
    honest = sealed(document())
    saved = "\ufeff" + json.dumps(honest | {"created_utc": "now"}, indent="\t") + "\n\n"
    assert remarks(saved.replace("\n", "\r\n").encode(), full=False) == {}
    assert remarks(edited(honest, problem__charge=1), full=False) == {"hash": "failed"}


@pytest.mark.parametrize(("schema", "status"), [(4, "failed"), (3, "warning")])
def test_an_id_that_is_not_the_hashs(schema, status):
    renamed = edited(sealed(document(schema=schema)), entry_id=lambda id: id[:-16] + "0" * 16)
    assert remarks(renamed, full=False) == {"id": status}


def test_an_id_that_names_another_molecule():
    renamed = edited(sealed(document()), entry_id=lambda id: id.replace("H2", "N2"))
    assert remarks(renamed, full=False) == {"id": "warning"}


@pytest.mark.parametrize(
    ("name", "status"),
    [("N2", "failed"), ("n2", "failed"), ("N2_long", "warning"), ("H2_long", None)],
)
def test_a_name_that_the_atoms_belie(name, status):
    assert remarks(sealed(edited(document(), problem__name=name))).get("reference") == status


def test_a_signature_needs_a_trusted_key():
    key, stranger = SigningKey(), SigningKey()
    unsigned = sealed(document())
    signature = key.sign(unsigned["provenance"]["entry_hash_sha256"].encode())
    signed = edited(unsigned, trust__signature_b64=base64.b64encode(signature).decode())
    for stored, trusted, expected in (
        (signed, [stranger.public, key.public], {}),
        (signed, None, {"signature": "skipped"}),
        (signed, [stranger.public], {"signature": "failed"}),
        (unsigned, [key.public], {"signature": "failed"}),
        (sealed(shifted(signed)), [key.public], {"signature": "failed"}),
        (edited(signed, trust__signature_b64="AAAA"), [key.public], {"signature": "failed"}),
    ):
        assert remarks(stored, full=False, trusted=trusted) == expected


def test_the_sparse_solver_agrees_with_dense_diagonalisation():
    rng = random.Random(1)
    strings = {"".join(rng.choices("IXYZ", [5, 1, 1, 3], k=10)) for _ in range(80)}
    terms = tuple(Term(s, rng.gauss(0, 0.2)) for s in sorted(strings) if s.count("Y") % 2 == 0)
    unused = dict.fromkeys(("integrals_sha256", "mapping", "tapered", "decode_offset"))
    dense = Hamiltonian(kept_qubits=tuple(range(10)), decode_columns=(), terms=terms, **unused)
    expected = np.linalg.eigvalsh(forgery.qubit_matrix(dense).real)[0]
    assert spectrum.ground_energy(PauliSum(terms, 10), 10, "1") == pytest.approx(expected, abs=1e-8)


def test_a_mutated_file_is_refused_or_has_the_same_contents():
    honest = sealed(document())
    data, contents = json.dumps(honest).encode(), entry.content_hash(honest)
    audited = 0
    for mutant in (*mutants(data, 1, 150), *json_mutants(data, 2, 250)):
        try:
            found = remarks(mutant)
        except LedgerError:
            continue
        audited += 1
        if found.get("hash") != "failed":
            assert entry.content_hash(json.loads(mutant)) == contents
    assert audited > 20


def published(reference_data):
    with (reference_data / "qencode" / "expected_audit.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return [(next(reference_data.glob(f"qencode/v?/{row['file']}")), row) for row in rows]


def test_the_published_entries_give_the_independent_audits_figures(reference_data):
    """All but H10, for which that audit has no figures."""
    cases = [(p, row) for p, row in published(reference_data) if row["ground_minus_casci_ha"]]
    entries = [entry.load(path.read_bytes(), path.name) for path, _ in cases]
    assert len(entries) == 56
    for (path, row), checks in zip(
        cases, audit.check_all(entries, Executor(), full=True), strict=True
    ):
        found = {check.check: check for check in checks}
        for name in ("hash", "reference", "tier"):
            assert found[name].status is Status.OK, path.name
        for name, column, allowed, status in (
            ("hamiltonian", "ground_minus_casci_ha", 1e-6, Status.FAILED),
            ("start-state", "start_state_minus_hf_ha", 3e-3, Status.WARNING),
            ("circuit", "circuit_minus_claim_ha", 1e-6, Status.FAILED),
        ):
            if not row[column]:
                assert found[name].status is Status.SKIPPED, path.name
            elif abs(float(row[column])) > allowed:
                assert found[name].status is status, path.name
                assert f" {row[column]} Ha" in found[name].detail, path.name
            else:
                assert found[name].status is Status.OK, path.name
