"""Digests that hold on every machine.

If a change to the code moves one, raise that step's version in producers/chemistry/steps.py and
add its digests under the new version. Records of the old version would otherwise fail a replay.
"""

import math
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.chemistry import MAPPINGS, mapped, searched, stored

from ledger.disk.documents import sha256
from producers.chemistry import probes
from producers.chemistry.engine import kernels
from producers.chemistry.steps import VERSIONS

SEARCHES = [
    {"ansatz": "uccsd", "multistart": 3, "early_stop": False},
    {"ansatz": "uccsd", "optimizer": "adam", "max_iter": 50, "multistart": 1},
    {"ansatz": "adapt"},
    {"ansatz": "hea", "multistart": 3, "seed": 7},
]
OUTPUTS = {
    "vqe/molecule": ["molecule.json"],
    "vqe/map": ["hamiltonian.json"],
    "vqe/optimise": ["trace.json", "amplitudes.json"],
    "vqe/circuit": ["circuit.json"],
    "vqe/entry": ["entry.json"],
}
GOLDEN = {
    ("vqe/molecule", 1): "b72a70b9e0fc2f7e",
    ("vqe/map", 1): "ffd0dd5a482f0625",
    ("vqe/optimise", 1): "d9e96f767f67b86b",
    ("vqe/circuit", 1): "6b8411dee7263c8b",
    ("vqe/entry", 1): "3c7321e2544dd7fd",
}
OLD_CPU = {
    "NUMBA_CPU_NAME": "generic",
    "OPENBLAS_CORETYPE": "Nehalem",
    "NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4 AVX512_ICL AVX512_SPR AVX2 FMA3 AVX512F",
    "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-FMA,-AVX2",
    "OMP_NUM_THREADS": "3",
    "OPENBLAS_NUM_THREADS": "3",
}
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the CPU masks are x86's")


def digests():
    problems = [mapped(stored("N2"), mapping) for mapping in MAPPINGS]
    problems.append(mapped(stored("LiH"), "parity", tapered=False))
    runs = [searched(problem, **search) for problem in problems for search in SEARCHES]
    return {
        (step, VERSIONS[step]): sha256(b"".join(run.get(n, b"") for run in runs for n in names))[
            :16
        ]
        for step, names in OUTPUTS.items()
    }


def digests_elsewhere(cache, variables, emulator=()):
    """From a fresh process, which compiles the kernels anew for the CPU that it sees."""
    search_path = {"PYTHONPATH": str(Path(__file__).parents[2]), "NUMBA_CACHE_DIR": str(cache)}
    return subprocess.run(
        [*emulator, sys.executable, __file__],
        env=os.environ | search_path | variables,
        capture_output=True,
        text=True,
        check=True,
    ).stdout.strip()


@pytest.mark.parametrize(
    "allowance",
    [0, pytest.param(math.inf, marks=pytest.mark.slow)],
    ids=["compiled", "interpreted"],
)
def test_each_step_gives_the_digests_of_its_version(monkeypatch, allowance):
    monkeypatch.setattr(kernels, "_allowance", allowance)
    monkeypatch.setattr(kernels, "_LARGEST_INTERPRETED_CALL", allowance)
    assert digests() == GOLDEN


def test_the_doctors_probe_gives_its_known_digest():
    assert probes.engine_digest() == probes.ENGINE_DIGEST


@on_x86
@pytest.mark.slow
def test_digests_hold_with_every_cpu_feature_masked(tmp_path):
    assert digests_elsewhere(tmp_path, OLD_CPU) == str(GOLDEN)


@on_x86
@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="install qemu-user to run this")
def test_digests_hold_on_an_emulated_cpu_of_2008(tmp_path):
    assert digests_elsewhere(tmp_path, {}, ["qemu-x86_64", "-cpu", "Nehalem"]) == str(GOLDEN)


if __name__ == "__main__":
    kernels.always_compile()
    print(digests())
