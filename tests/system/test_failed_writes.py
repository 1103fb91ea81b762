"""A write that fails is reported in one line that names its file, and leaves the ledger sound."""

import contextlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.ledgers import LEDGER
from support.pipelines import needs_bubblewrap, step

import ledger

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the faults are Linux's")

# Each command, and a part of the path that it must name.
WRITES = {
    "init --ledger other": "other",
    "add author.pub": ".ledger",
    "retract notes.txt --reason wrong": ".ledger",
    "exec --out made -- touch made": "artifact-ledger/toolchains",
    "run steps.toml": "artifact-ledger/toolchains",
    "get poem.txt copy.txt": "copy.txt",
    "get --tree poem.txt tree": "tree",
    "freeze --out second": ".ledger",
    "prove poem.txt --out proof.json": "proof.json",
    "cosign release --out signed.json": "signed.json",
    "archive release --metadata steps.toml --out packed.zip": "packed.zip",
    "dashboard --output page.html": "page.html",
    "verify --output report.txt": "report.txt",
    "push copy": "copy",
    "pull .ledger --ledger copy": "copy",
    "keys export --out key.pub": "key.pub",
    "keys new --name second": "keys",
    "keys rotate": "ledger/",  # Either the new key or the lock is written first.
    "run --molecule H2 --mapping jw --ansatz uccsd --jobs 1": ".ledger",
    "export hamiltonian --molecule H2 --out-dir problem": "problem",
}
METADATA = """
[metadata]
title = "A study"
license = "CC0-1.0"
authors = [{ name = "A laboratory" }]
"""
slow = pytest.mark.slow


@pytest.fixture
def ready(study, tmp_path, monkeypatch):
    shutil.copytree(os.environ["XDG_CONFIG_HOME"], "configuration")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "configuration"))
    Path("steps.toml").write_text(step("touch", "touch made", "", "made") + METADATA)


@contextlib.contextmanager
def no_room():
    """No file can grow, which fails a write as a full disk does, without a file's name."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def assert_names(said, cause, name):
    line = next(line for line in reversed(said.splitlines()) if cause in line)
    assert "Traceback" not in said
    assert name in line.partition(cause)[2]
    assert ".partial-" not in line


@pytest.mark.parametrize(
    "command", [pytest.param(c, marks=slow) if "H2" in c else c for c in WRITES]
)
def test_a_write_with_no_room_names_its_file(ready, cli, command):
    with no_room():
        done = cli(*command.split())
    assert done.exit_code in (1, 3)
    # A command that first writes to the temporary folder fails there.
    said = done.stdout + done.stderr
    assert_names(said, "File too large", "/ledger-" if "/ledger-" in said else WRITES[command])
    assert ledger.verify(".ledger").passed
    assert not list(Path().rglob(".partial-*"))


@slow
@needs_bubblewrap
@pytest.mark.parametrize("command", WRITES)
def test_a_write_to_a_read_only_folder_names_its_file(ready, tmp_path, command):
    mounts = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", tmp_path, tmp_path, "--chdir", tmp_path]
    done = subprocess.run([*mounts, *LEDGER, *command.split()], capture_output=True, text=True)
    assert done.returncode == 1
    said = done.stdout + done.stderr
    if "touch: cannot touch 'made'" not in said:  # The user's own command fails first.
        assert_names(said, "Read-only file system", WRITES[command])


@pytest.mark.parametrize("command", ["--help", "get poem.txt", "verify --output report.txt"])
@pytest.mark.parametrize("cause", ["No space left on device", "Broken pipe"])
def test_lost_output_is_reported_once(study, command, cause):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing if cause == "Broken pipe" else "/dev/full", "wb") as output:  # noqa: PTH123
        done = subprocess.run([*LEDGER, *command.split()], stdout=output, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr.decode()) == (1, f"ledger: {cause}: standard output\n")
    assert Path("report.txt").exists() == ("--output" in command)
