"""Crashes, interrupts and many writers, with real processes."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from support import crashes
from support.ledgers import LEDGER, in_process

import ledger

_AT_EVERY_CALL = ("first-add", "add", "run", "freeze", "rebase")
WRITER = """
import sys, ledger
from pathlib import Path
for n in range(5):
    name = f"file-{sys.argv[1]}-{n}"
    Path(name).write_text(name)
    print(ledger.add(name).facts["record"])
print(ledger.add("common").facts["record"])
"""
READER = """
import ledger, os, time
from ledger.api.workspace import Workspace
seen, last = [], False
while not last:
    last = os.path.exists("finished")
    if os.path.exists(".ledger"):
        assert ledger.verify().passed
        now = [row["digest"] for row in Workspace().source.query("from records order by record")]
        assert now[: len(seen)] == seen and len(set(now)) == len(now)
        seen = now
    time.sleep(0.05)
print(len(seen))
"""
HOLDER = """
import time
from ledger.api.workspace import Workspace
with Workspace().locked():
    print("held", flush=True)
    time.sleep(600)
"""


def python(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is absent: install strace")
@pytest.mark.parametrize(
    ("scenario", "stride"),
    [
        ("add", "71"),
        *(pytest.param(name, "13", marks=pytest.mark.slow) for name in _AT_EVERY_CALL),
        *(
            pytest.param(name, "7 writes", marks=pytest.mark.slow)
            for name in crashes.SCENARIOS
            if name not in _AT_EVERY_CALL
        ),
    ],
)
def test_a_fault_at_a_file_system_call_loses_nothing(scenario, stride):
    command = [sys.executable, crashes.__file__, scenario, *stride.split()]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    outcome = json.loads(subprocess.run(command, env=one_thread, stdout=subprocess.PIPE).stdout)
    assert outcome["problems"] == []
    assert outcome["hit"] >= 0.9 * outcome["tried"] > 2


@pytest.mark.slow
def test_eight_writers_and_two_readers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "no-key-yet"))
    Path("common").write_text("everyone adds this")
    readers = [python(READER) for _ in range(2)]
    writers = [python(WRITER, number) for number in range(8)]
    acknowledged = [digest for writer in writers for digest in writer.communicate()[0].split()]
    Path("finished").touch()
    assert [reader.communicate()[0] for reader in readers] == ["42\n"] * 2
    assert len(acknowledged) == 48
    assert sorted(set(acknowledged)) == sorted(Path(".ledger/log.txt").read_text().split()[1:])
    assert ledger.verify(full=True).passed


def test_a_holder_blocks_no_reader_and_leaves_no_stale_lock_when_killed(study):
    with python(HOLDER) as holder:
        try:
            assert holder.stdout.readline() == "held\n"
            shutil.rmtree(".ledger/tables")
            assert in_process("show", "poem.txt", timeout=60).returncode == 0
        finally:
            holder.kill()
    assert in_process("add", "author.pub", timeout=60).returncode == 0


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_an_interrupted_run_leaves_no_workers(tmp_path, how):
    command = [*LEDGER, "run", "vqe-small", "--jobs", "2"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell's background job ignores Ctrl-C, and would pass that on to the command.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        workers = []
        while sum(worker.cpu_times().user > 0.7 for worker in workers) < 2:
            assert run.poll() is None
            time.sleep(0.1)
            workers = psutil.Process(run.pid).children(recursive=True)
        # A terminal sends Ctrl-C to the whole group; a kill reaches the parent alone.
        (os.killpg if how == signal.SIGINT else os.kill)(run.pid, how)
        said = run.communicate(timeout=60)[1]
    alive = psutil.wait_procs(workers, timeout=10)[1]
    assert [worker for worker in alive if worker.status() != psutil.STATUS_ZOMBIE] == []
    if how == signal.SIGINT:
        assert (run.returncode, said.splitlines()[-1]) == (130, "ledger: interrupted")
        assert "Traceback" not in said
