"""Makes the snapshot of upper bounds for N2: python examples/build_n2_bounds.py NEW_FOLDER

No device is involved. The samples for SQD are drawn from a selected-CI state, with some of their
bits flipped. The snapshot is signed with your own key, or with the one that LEDGER_KEY names.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import ledger
from ledger.api.workspace import Workspace
from ledger.formats.chemistry.state.vectors import State, load_state

SUITE = Path(__file__).resolve().parents[1] / "manifests" / "n2-bounds.toml"
BONDS_ANGSTROM = (1.1, 1.5, 2.0)
ELECTRONS, ORBITALS = 10, 26
SHOTS, FLIP_PROBABILITY = 1000, 0.02


def simulated_counts(state: State) -> Counter[str]:
    random, weights = np.random.default_rng(0), state.parts[0] ** 2
    counts: Counter[str] = Counter()
    for row in random.choice(len(state), SHOTS, p=weights / weights.sum()):
        bits = int(state.beta[row]) << ORBITALS | int(state.alpha[row])
        flipped = np.flatnonzero(random.random(2 * ORBITALS) < FLIP_PROBABILITY)
        counts[f"{bits ^ sum(1 << int(bit) for bit in flipped):0{2 * ORBITALS}b}"] += 1
    return counts


def record_bounds(bond: float, folder: Path) -> None:
    problem = {
        "molecule": f"N2-r{bond}",
        "geometry": f"N 0 0 0; N 0 0 {bond}",
        "basis": "cc-pvdz",
        "active_space": [ELECTRONS, ORBITALS],
        "ledger": folder,
    }
    for determinants in (100, 1000, 10_000):
        (largest,) = ledger.run(method="sci", determinants=determinants, **problem).entries
    state = load_state(Workspace(folder).read(largest["state_sha256"]))
    print(ledger.run(samples=simulated_counts(state), determinants=4900, controls=True, **problem))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for bond in BONDS_ANGSTROM:
            record_bounds(bond, Path(scratch))
        print(ledger.freeze(SUITE, out=sys.argv[1], ledger=scratch))
