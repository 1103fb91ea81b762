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
from support import golden

from producers.chemistry import probes
from producers.chemistry.engine import kernels

ROOT = Path(__file__).parents[3]
ARM_ROOT = os.environ.get("LEDGER_ARM_ROOT")
GOLDEN = {
    ("vqe/molecule", 1): "b72a70b9e0fc2f7e",
    ("vqe/map", 1): "ffd0dd5a482f0625",
    ("vqe/optimise", 1): "d9e96f767f67b86b",
    ("vqe/circuit", 1): "6b8411dee7263c8b",
    ("vqe/entry", 1): "3c7321e2544dd7fd",
    ("blocks", 1): "71a9941029110346",
    ("qubit pool", 1): "950821d62c043623",
    ("ceo pool", 1): "e8a201b497df2c35",
    ("restarts", 1): "e56ed5100b5a3d07",
    ("exchanges", 1): "2314d8179c438bd8",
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


def digests_elsewhere(cache, variables, python=(sys.executable,)):
    """From a fresh process, which compiles the kernels anew for the CPU that it sees."""
    search_path = {"PYTHONPATH": str(ROOT / "tests"), "NUMBA_CACHE_DIR": str(cache)}
    # A machine may name the BLAS kernels of its own CPU, which an emulated one cannot run.
    inherited = {name: value for name, value in os.environ.items() if name != "OPENBLAS_CORETYPE"}
    return subprocess.run(
        [*python, "-m", "support.golden"],
        env=inherited | search_path | variables,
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
    assert golden.digests() == GOLDEN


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
    python = ["qemu-x86_64", "-cpu", "Nehalem", sys.executable]
    assert digests_elsewhere(tmp_path, {}, python) == str(GOLDEN)


@pytest.mark.slow
@pytest.mark.skipif(
    not (ARM_ROOT and shutil.which("qemu-aarch64")),
    reason="install qemu-user, run tests/support/arm.sh FOLDER, and set LEDGER_ARM_ROOT=FOLDER",
)
def test_digests_hold_on_an_emulated_64_bit_arm(tmp_path):
    """Arm has a fused multiply-add, which a compiler would use unless it were forbidden."""
    python = ["qemu-aarch64", "-cpu", "cortex-a72", "-L", ARM_ROOT, f"{ARM_ROOT}/usr/bin/python3"]
    variables = {
        "PYTHONPATH": os.pathsep.join([f"{ARM_ROOT}/site", str(ROOT), str(ROOT / "tests")]),
        "PYTHONHOME": f"{ARM_ROOT}/usr",
        # Numba would otherwise read the features of the real CPU from /proc.
        "NUMBA_CPU_NAME": "cortex-a72",
        "NUMBA_CPU_FEATURES": "+neon,+fp-armv8",
    }
    assert digests_elsewhere(tmp_path, variables, python) == str(GOLDEN)
