"""Digests of the portable steps' outputs. Run as a program, it prints them from compiled kernels.

It imports little, so that it runs under an emulator with only the engine's own libraries.
"""

from pathlib import Path
from unittest import mock

from ledger.disk.documents import sha256
from ledger.formats.chemistry import catalogue, codec
from producers.chemistry.engine import kernels
from producers.chemistry.search import compact
from producers.chemistry.steps import VERSIONS, perform

_DATA = Path(__file__).parents[1] / "producers" / "chemistry" / "data"
_PROBLEMS = [
    ("N2", "jordan_wigner", True),
    ("N2", "parity", True),
    ("N2", "bravyi_kitaev", True),
    ("LiH", "parity", False),
]
_SEARCHES = [
    {"ansatz": "uccsd", "multistart": 3, "early_stop": False},
    {"ansatz": "uccsd", "optimizer": "adam", "max_iter": 50, "multistart": 1},
    {"ansatz": "adapt"},
    {"ansatz": "hea", "multistart": 3, "seed": 7},
]
_OUTPUTS = {
    "vqe/molecule": ["molecule.json"],
    "vqe/map": ["hamiltonian.json"],
    "vqe/optimise": ["trace.json", "amplitudes.json"],
    "vqe/circuit": ["circuit.json"],
    "vqe/entry": ["entry.json"],
}


def digests():
    """One digest for each step, and one for each search that writes its own short circuit."""
    runs = [_run(*problem, **search) for problem in _PROBLEMS for search in _SEARCHES]
    found = {(step, VERSIONS[step]): _digest(runs, names) for step, names in _OUTPUTS.items()}
    short = {
        "blocks": _run(*_PROBLEMS[3], ansatz="compact", target_mha=0.001, multistart=1),
        "qubit pool": _run(*_PROBLEMS[1], ansatz="adapt", pool="qubit"),
        "ceo pool": _run(*_PROBLEMS[0], ansatz="adapt", pool="ceo"),
        "restarts": _run(*_PROBLEMS[0], ansatz="uccsd", target_mha=0.01, restarts=2),
    }
    with mock.patch.object(compact, "MOST_QUBITS_FOR_BLOCKS", 0):
        short["exchanges"] = _run(*_PROBLEMS[2], ansatz="compact")
    names = ["trace.json", "circuit.json", "entry.json"]
    return found | {(key, VERSIONS["vqe/optimise"]): _digest([short[key]], names) for key in short}


def _run(name, mapping, tapered, **search):
    files = {
        "molecule.json": codec.dump(catalogue.find(name).molecule),
        "integrals.json": (_DATA / f"{name}.json").read_bytes(),
    }
    files |= perform("vqe/map", {"mapping": mapping, "tapered": tapered}, files).outputs
    files |= perform("vqe/optimise", search, files).outputs
    if "circuit.json" not in files:
        files |= perform("vqe/circuit", {}, files).outputs
    return files | perform("vqe/entry", {}, files).outputs


def _digest(runs, names):
    return sha256(b"".join(run.get(name, b"") for run in runs for name in names))[:16]


if __name__ == "__main__":
    kernels.always_compile()
    print(digests())
