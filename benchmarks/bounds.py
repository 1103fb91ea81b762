"""Times the checking of a state: beside PySCF, and as whole commands on large states.

    python benchmarks/bounds.py [peer] [million] [scattered] [ten-million]

The integrals are dense and random, since no cost depends on their values. The strings are the
lowest one and random excitations of it by one to three electrons, as SQD's subspaces mostly are.
"""

import json
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pyscf import ao2mo, lib
from pyscf.fci import direct_spin1, selected_ci
from threadpoolctl import threadpool_limits
from timing import LEDGER, once, print_table

from ledger.formats.chemistry.documents import Integrals
from ledger.formats.chemistry.state.vectors import State, Strings
from producers.chemistry.interop.to_libraries import fcidump_text
from verifier.chemistry.state.energy import expectations

PEER_CASES = [(32, 32, 100), (30, 20, 100), (10, 26, 100)]
"""Each case gives the electrons, the orbitals, and the strings of each spin."""
WHOLE_CASES = {
    "million": [(30, 20, 1000), (32, 32, 1000), (10, 26, 1000)],
    "scattered": [(32, 32, 1000)],
    "ten-million": [(10, 26, 3163)],
}
RANDOM = np.random.default_rng(0)


def random_integrals(electrons: int, orbitals: int) -> Integrals:
    pairs = orbitals * (orbitals + 1) // 2
    return Integrals(
        molecule_sha256="",
        active_orbitals=orbitals,
        alpha_electrons=electrons // 2,
        beta_electrons=electrons // 2,
        coefficients=(),
        hf_coefficients=(),
        core_ha=0.0,
        one_body=tuple(RANDOM.normal(size=pairs)),
        two_body=tuple(0.05 * RANDOM.normal(size=pairs * (pairs + 1) // 2)),
        symmetries=(),
        hf_ha=0.0,
        reference_ha=0.0,
    )


def excited_strings(filled: int, orbitals: int, wanted: int) -> Strings:
    lowest = 2**filled - 1
    found = {lowest}
    while len(found) < wanted:
        moves = RANDOM.integers(1, 4)
        emptied = RANDOM.choice(filled, moves, replace=False)
        reached = filled + RANDOM.choice(orbitals - filled, moves, replace=False)
        found.add(lowest ^ sum(1 << int(orbital) for orbital in (*emptied, *reached)))
    return np.array(sorted(found), dtype=np.uint64)


def product_state(electrons: int, orbitals: int, side: int) -> State:
    strings = excited_strings(electrons // 2, orbitals, side)
    return State(np.repeat(strings, side), np.tile(strings, side), RANDOM.normal(size=(1, side**2)))


def scattered_state(electrons: int, orbitals: int, side: int) -> State:
    """Draw each string at random, so that hardly two determinants share one."""
    bits = np.uint64(1) << np.arange(orbitals, dtype=np.uint64)
    alpha, beta = (
        RANDOM.permuted(np.tile(bits, (side**2, 1)), axis=1)[:, : electrons // 2].sum(axis=1)
        for _ in range(2)
    )
    return State(alpha, beta, RANDOM.normal(size=(1, side**2)))


def pyscf_energy(state: State, integrals: Integrals) -> float:
    size, electrons = integrals.active_orbitals, state.electrons
    strings = np.unique(state.alpha).astype(np.int64)
    vector = selected_ci._as_SCIvector(state.parts.reshape(len(strings), -1), (strings, strings))
    one, two = lib.unpack_tril(np.array(integrals.one_body)), np.array(integrals.two_body)
    operator = direct_spin1.absorb_h1e(one, ao2mo.restore(1, two, size), size, electrons, 0.5)
    image = selected_ci.contract_2e(operator, vector, size, electrons)
    return float(np.vdot(vector, image) / np.vdot(vector, vector))


def beside_pyscf() -> Iterator[list[str]]:
    for electrons, orbitals, side in PEER_CASES:
        integrals = random_integrals(electrons, orbitals)
        state = product_state(electrons, orbitals, side)
        with threadpool_limits(1):
            started = time.process_time()
            ours = expectations(state, integrals).energy_ha
            middle = time.process_time()
            theirs = pyscf_energy(state, integrals)
            own, peer = middle - started, time.process_time() - middle
        case = f"{electrons} in {orbitals}, {len(state):,}"
        yield [case, f"{own:.3f}", f"{peer:.2f}", f"{peer / own:.0f}×", f"{abs(ours - theirs):.0e}"]


def whole_commands(name: str) -> Iterator[list[str]]:
    for electrons, orbitals, side in WHOLE_CASES[name]:
        make = scattered_state if name == "scattered" else product_state
        state = make(electrons, orbitals, side)
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "work")
            folder.mkdir()
            (folder / "model.fcidump").write_text(
                fcidump_text(random_integrals(electrons, orbitals))
            )
            np.savez(
                folder / "s.npz", alpha=state.alpha, beta=state.beta, coefficients=state.parts[0]
            )
            submit = once([*LEDGER, "submit", "s.npz", "--fcidump", "model.fcidump"], folder)
            verify = once([*LEDGER, "verify", "--full", "--format", "json"], folder)
        checks = json.loads(verify.output)["checks"]
        assert [each["status"] for each in checks if each["check"] == "upper-bound"] == ["ok"]
        yield [f"{electrons} in {orbitals}, {len(state):,}", str(verify), str(submit)]


if __name__ == "__main__":
    for part in sys.argv[1:] or ["peer", "million"]:
        if part == "peer":
            headings = ["State", "Verifier, CPU s", "PySCF, CPU s", "Ratio", "Difference, Ha"]
            print_table(list(beside_pyscf()), headings)
        else:
            print_table(list(whole_commands(part)), ["State", "verify --full", "submit"])
