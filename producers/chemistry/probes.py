"""Small, fixed computations that show whether a machine computes repeatably."""

import json
from dataclasses import replace

import numpy as np

from ledger.disk.documents import sha256
from ledger.formats.chemistry import catalogue, codec
from ledger.formats.chemistry import steps as names
from ledger.formats.chemistry.documents import Molecule
from ledger.formats.chemistry.fcidump import Fcidump
from producers.chemistry.engine.kernels import always_compile
from producers.chemistry.steps import perform

ENGINE_DIGEST = "b23cc833745eca3fb5712225523916b42af0a69ab671077e39ac36d176ce921b"
"""`engine_digest` returns this on every machine that computes correctly."""

PROBE_MOLECULE = "H2O"


def engine_digest() -> str:
    """Run each portable step and ansatz on a made-up Hamiltonian, and hash all the outputs."""
    always_compile()
    molecule = Molecule(
        name="probe",
        atoms=(),
        basis="fcidump",
        active_electrons=4,
        active_orbitals=4,
        orbitals="given",
    )
    one_body = tuple(p / 2 if p == q else 1 / (20 + p + q) for p in range(4) for q in range(p + 1))
    two_body = tuple(1 / (11 + 7 * index % 23) for index in range(55))
    made_up = Fcidump(
        4, 4, spin=0, core=0.0, one_body=np.array(one_body), two_body=np.array(two_body)
    )
    integrals = replace(made_up.as_integrals(sha256(codec.dump(molecule))), hf_ha=1.0)
    files = {names.MOLECULE_FILE: codec.dump(molecule), names.INTEGRALS_FILE: codec.dump(integrals)}
    files |= perform(names.MAP_STEP, {"mapping": "bravyi_kitaev", "tapered": True}, files).outputs
    digests = []
    for ansatz in ("uccsd", "adapt", "hea"):
        search = {"ansatz": ansatz, "multistart": 3, "adapt_max_ops": 12, "max_iter": 50}
        own = files | dict(perform(names.OPTIMISE_STEP, search, files).outputs)
        if names.CIRCUIT_FILE not in own:
            own |= perform(names.CIRCUIT_STEP, {}, own).outputs
        own |= perform(names.ENTRY_STEP, {}, own).outputs
        digests.append({name: sha256(data) for name, data in own.items()})
    return sha256(json.dumps(digests, sort_keys=True).encode())


def pyscf_integrals() -> bytes:
    """Return the integrals.json that PySCF gives for the probe molecule on this machine."""
    molecule = codec.dump(catalogue.find(PROBE_MOLECULE).molecule)
    made = perform(names.INTEGRALS_STEP, {}, {names.MOLECULE_FILE: molecule})
    return made.outputs[names.INTEGRALS_FILE]


if __name__ == "__main__":
    print(sha256(pyscf_integrals()))
