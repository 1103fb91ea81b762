"""Small entry files in QEncode's format, made from the dense test producer."""

import hashlib
import json
import re
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.optimize import minimize
from support import forgery

from ledger.formats.chemistry import catalogue
from ledger.formats.chemistry.documents import Gate

UNHASHED = "created_utc|entry_id|entry_hash_sha256|signature_b64|signing_key_id"


@cache
def hea_chain(name="H2", basis="cc-pvdz"):
    """H2 on one qubit, or the same geometry under another name, with two optimised angles."""
    molecule = replace(catalogue.find("H2").molecule, name=name, basis=basis)
    base = forgery.chain(molecule)
    matrix = forgery.qubit_matrix(base.hamiltonian)

    def circuit(angles):
        gates = tuple(Gate("ry", (0,), (float(angle),)) for angle in angles)
        return replace(base.circuit, ansatz="hea", gates=gates)

    def energy(angles):
        state = forgery.simulate(circuit(angles))
        return np.vdot(state, matrix @ state).real

    best = circuit(minimize(energy, [0.1, 0.1]).x)
    return forgery.chain(molecule, base.integrals, base.hamiltonian, best)


def document(chain=None, *, schema=4):
    chain = chain or hea_chain()
    molecule, entry = chain.molecule, chain.entry
    terms = [
        {
            "pauli_string": "".join(f"{p}{q}" for q, p in enumerate(paulis) if p != "I") or "I",
            "coefficient": coefficient,
        }
        for paulis, coefficient in chain.hamiltonian.terms
    ]
    return {
        "schema_version": f"{schema}.0.0",
        "created_utc": "2026-01-01T00:00:00+00:00",
        "problem": {
            "name": molecule.name,
            "basis": molecule.basis,
            "charge": 0,
            "spin": 0,
            "geometry": "; ".join(" ".join(map(str, atom)) for atom in molecule.atoms),
            "active_space": {"num_electrons": 2, "num_spatial_orbitals": 2},
        },
        "encoding": {
            "mapping": "parity",
            "ansatz_type": "hea",
            "ansatz_reps": 1,
            "tapering": {"enabled": True, "bk_constant_correction_ha": None},
        },
        "artifacts": {
            "qubit_hamiltonian": {"pauli_terms": terms},
            "circuits": {"hf_state": [int(bit) for bit in chain.circuit.start]},
        },
        "results": {
            "reference": {
                "hf_energy_hartree": entry.hf_ha,
                "casci_ground_energy_hartree": entry.reference_ha,
            },
            "vqe": {
                "best_energy_hartree": entry.energy_ha,
                "optimal_params": [gate.angles[0] for gate in chain.circuit.gates],
            },
            "quality": {"abs_vqe_exact_gap": entry.gap_mha / 1000},
        },
        "provenance": {},
        "trust": {"level": "certified", "signature_b64": None, "signing_key_id": None},
        "run_config": {"optimizer": "L-BFGS-B", "max_iterations": 200, "multistart": 2, "seed": 42},
        "circuit_stats": {"ansatz_num_2q_gates": 0},
    }


def sealed(document):
    """The document with its hash and id made to fit its contents."""
    members = json.loads(
        json.dumps(document),
        object_hook=lambda pairs: {k: v for k, v in pairs.items() if not re.fullmatch(UNHASHED, k)},
    )
    text = json.dumps(members, sort_keys=True, separators=(",", ":"))
    digest = hashlib.sha256(text.encode()).hexdigest()
    name, schema = document["problem"]["name"], document["schema_version"][0]
    return document | {
        "entry_id": f"{name}_ccpvdz_PAR_HEA_v{schema}_tapered__sha256_{digest[:16]}",
        "provenance": {"entry_hash_sha256": digest},
    }


def edited(document, **changes):
    """A copy with values changed; `a__b` names document["a"]["b"], and a function maps the old."""
    copy = json.loads(json.dumps(document))
    for path, value in changes.items():
        *parents, last = (int(key) if key.isdigit() else key for key in path.split("__"))
        place = copy
        for key in parents:
            place = place[key]
        place[last] = value(place[last]) if callable(value) else value
    return copy


def shifted(document):
    """A Hamiltonian 0.4 Ha too high, as a wrong sector's is, with the difference added back."""
    return edited(
        document,
        artifacts__qubit_hamiltonian__pauli_terms__0__coefficient=lambda value: value + 0.4,
        encoding__tapering__bk_constant_correction_ha=-0.4,
    )


def write(path, document):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(document, indent=2))
    return path
