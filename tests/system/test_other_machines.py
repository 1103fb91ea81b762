"""A reviewer's commands in a Python that lacks what Windows lacks, and has no PySCF."""

import json
import os
import subprocess
import sys

import pytest
from support.manual import ROOT

FIXTURE = ROOT / "tests/fixtures/format-1/snapshot"
BENCHMARK = ROOT / "examples/synthetic-benchmark"
WITHOUT_UNIX = """
import os, signal, subprocess, sys
for name in ("resource", "fcntl", "pwd", "grp", "termios", "pyscf"):
    sys.modules[name] = None
for name in ("SIGKILL", "SIGXCPU"):
    delattr(signal, name)
for name in ("fork", "killpg", "sched_getaffinity"):
    delattr(os, name)
"""


@pytest.fixture
def review(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WITHOUT_UNIX)

    def run(*arguments):
        variables = os.environ | {"PYTHONPATH": str(tmp_path), "PATH": ""}
        command = [sys.executable, "-m", "ledger", *map(str, arguments), "--format", "json"]
        done = subprocess.run(command, env=variables, cwd=tmp_path, capture_output=True, text=True)
        assert "Traceback" not in done.stderr, done.stderr
        return done.returncode, json.loads(done.stdout)

    return run


@pytest.mark.parametrize("release", [FIXTURE, BENCHMARK], ids=lambda path: path.name)
def test_digests_signatures_and_numbers_are_checked(review, release):
    assert review("verify", release)[0] == 0
    assert review("reproduce", "--release-dir", release)[0] == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("release", "flags", "reason"),
    [
        (FIXTURE, ["--full"], "pyscf"),
        (BENCHMARK, ["--mode", "strict", "--acknowledge-code-execution"], "sandbox"),
    ],
)
def test_what_cannot_run_is_skipped_with_its_reason(review, release, flags, reason):
    code, report = review("verify", release, *flags, "-j", "1")
    skipped = [check["detail"] for check in report["checks"] if check["status"] == "skipped"]
    assert (code, report["errors"]) == (3, [])
    assert reason in " ".join(skipped).lower()


def test_output_is_utf_8_whatever_the_code_page(tmp_path):
    command = [sys.executable, "-m", "ledger", "sql", "select 'α ≥ 0'", "--release-dir", FIXTURE]
    variables = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "α ≥ 0".encode() in subprocess.check_output(command, env=variables, cwd=tmp_path)
