"""Injects a kill, a full disk and an I/O error at the file system calls of a command, with strace.

    python tests/support/crashes.py SCENARIO [STRIDE [writes]]

A point is a call that names the ledger, the keys, the user's files or the snapshot, by path or by
descriptor. With `writes`, only the calls that change the disk are points. Every STRIDE-th trial is
run. Each forks from this process, which has loaded everything.
The clock is stopped, so that many trials leave the same bytes; recovery runs once for each outcome.
"""

import contextlib
import ctypes
import datetime
import functools
import gc
import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import ledger
from ledger import sql
from ledger.api.workspace import Workspace
from ledger.cli import execute
from ledger.disk import digests, documents
from ledger.runtime import environment
from ledger.signing import keyring
from ledger.sql import confined
from ledger.store import outline
from producers.command import toolchain

FAULTS = ["signal=KILL", "error=ENOSPC", "error=EIO"]
WRITES = {"write", "sendfile", "ftruncate", "fsync", "syncfs", "rename", "mkdir", "unlink", "rmdir"}
EDITED = b"corrected by hand\n"
FILES = {
    "data/a.txt": b"first\n",
    "data/b.txt": b"second\n",
    "old.txt": b"acknowledged\n",
    "large.bin": bytes(digests.LARGE_BYTES),
    "suite.toml": b"""[[step]]
name = "copy"
command = "cp data/a.txt made/a.txt; cp data/b.txt made/b.txt"
inputs = ["data", "large.bin"]
outputs = ["made/a.txt", "made/b.txt"]
""",
    "dimer.fcidump": b"""&FCI NORB=2, NELEC=2, MS2=0 &END
0.6 1 1 1 1\n0.6 2 2 2 2\n0.5 1 1 2 2\n0.2 1 2 1 2\n-1.2 1 1 0 0\n-0.4 2 2 0 0\n0.7 0 0 0 0
""",
    "state.csv": b"alpha,beta,coefficients\n1,1,0.99\n2,2,-0.1\n",
}


class Scenario(NamedTuple):
    setup: list
    """These are command lines, or functions."""
    command: str
    appends: bool = True
    when_done: str = ""
    """A second run is refused in these words, if the first one got as far as its commit."""
    holds: object = lambda: True
    """This must be true after the fault, and again after the second run."""
    ends: object = lambda: True
    """This must be true after the second run."""


def edit_survives():
    kept = [Path("made/a.txt"), *Path(".ledger/replaced").glob("[0-9a-f]*")]
    return any(path.exists() and path.read_bytes() == EDITED for path in kept)


def restored(names):
    return all(Path("tree", name).read_bytes() == FILES[name] for name in names)


DATA = ["data/a.txt", "data/b.txt"]
SCENARIOS = {
    "first-add": Scenario([], "add data"),
    "add": Scenario(["add old.txt"], "add data"),
    "run": Scenario(["add old.txt"], "run --molecule H2 --mapping jw --ansatz uccsd --jobs 1"),
    "freeze": Scenario(["add old.txt"], "freeze --out release"),
    "rebase": Scenario(
        ["add old.txt", "push remote", "add data/a.txt --ledger remote", "add data/b.txt"],
        "pull remote --rebase",
        ends=lambda: Path(".ledger/signs-as").exists() and not execute(["push", "remote"]),
    ),
    "steps": Scenario(
        [
            lambda: Path("data/c.txt").write_text("an input that will be gone"),
            "run suite.toml",
            lambda: Path("data/c.txt").unlink(),
            lambda: Path("made/a.txt").write_bytes(EDITED),
        ],
        "run suite.toml --jobs 1",
        holds=lambda: edit_survives() and ledger.get("made/b.txt") == FILES["data/b.txt"],
        ends=lambda: Path("made/a.txt").read_bytes() == FILES["data/a.txt"],
    ),
    "status": Scenario(
        ["run suite.toml", lambda: Path(".ledger", outline.CACHE).unlink(missing_ok=True)],
        "status",
        appends=False,
        ends=lambda: all(Path(".ledger", c.CACHE).exists() for c in (digests, outline)),
    ),
    "retract": Scenario(
        ["add data"],
        "retract data/a.txt --reason wrong",
        when_done="already retracted",
        holds=lambda: Workspace().made_by(documents.sha256(FILES["data/b.txt"])),
    ),
    "reinstate": Scenario(
        ["add data", "retract data/a.txt --reason wrong"],
        "add data/a.txt --reinstate right",
        when_done="leave out --reinstate",
        ends=lambda: Workspace().made_by(documents.sha256(FILES["data/a.txt"])),
    ),
    "submit": Scenario(["add old.txt"], "submit state.csv --fcidump dimer.fcidump --jobs 1"),
    "revoke": Scenario(
        ["add old.txt", "keys new --name lost", "keys authorize lost"],
        "keys revoke lost --reason stolen",
        when_done="revoked already",
        ends=lambda: keyring.is_revoked(keyring.stored()["lost"]),
    ),
    "tree": Scenario(
        ["run suite.toml"],
        "get --tree made/b.txt tree",
        appends=False,
        holds=lambda: restored(name for name in DATA if Path("tree", name).exists()),
        ends=lambda: restored(DATA),
    ),
}
_ALLOW_ANY_TRACER = (0x59616D61, ctypes.c_ulong(-1))


def forked(work, output, strace=None):
    """Run `work` in a child, under strace if options are given, and give its exit code."""
    ready = os.pipe()
    if not (child := os.fork()):
        code = 99
        try:
            with output.open("w") as file:
                os.dup2(file.fileno(), 1)
                os.dup2(file.fileno(), 2)
            ctypes.CDLL(None).prctl(*_ALLOW_ANY_TRACER)
            # It waits for a signal, since a read would itself be a call that strace counts.
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
            os.write(ready[1], b".")
            signal.sigwait([signal.SIGUSR1])
            code = work()
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(code)
    os.read(ready[0], 1)
    with contextlib.ExitStack() as stack:
        if strace:
            command = ["strace", "-y", "-e", "trace=%file,%desc", "-p", str(child), *strace]
            tracer = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE))
            assert b"attached" in (said := tracer.stderr.readline()), said
        os.kill(child, signal.SIGUSR1)
        status = os.waitpid(child, 0)[1]
    for descriptor in ready:
        os.close(descriptor)
    return os.waitstatus_to_exitcode(status)


def points(trace, work):
    """Each call's name, and its number among the calls of that name."""
    seen = Counter()
    for line in trace.read_text().splitlines():
        if call := re.match(r"(\w+)\((.*)", line):
            seen[call[1]] += 1
            named = re.sub(r'AT_FDCWD<[^>]*>, (?="/)', "", call[2])
            if str(work) in named or re.match(r'"[^/]', named):
                yield call[1], seen[call[1]]


def left_behind(work):
    return frozenset(
        (re.sub(r"partial-\w+", "partial", str(path)), path.is_file() and hash(path.read_bytes()))
        for path in work.rglob("*")
    )


def log_lines():
    return (
        [record.digest for record in Workspace().source.log.records()] if Workspace().exists else []
    )


def recover(scenario, before, acknowledged):
    """All that must hold after a fault."""
    assert all(Path(name).read_bytes() == data for name, data in FILES.items())
    for path in (".ledger", "release"):
        assert not Path(path).exists() or (report := ledger.verify(path)).passed, report.errors
    after = log_lines()
    assert set(before) <= set(after)
    assert scenario.holds()
    with contextlib.redirect_stderr(io.StringIO()) as said:
        code = execute(scenario.command.split())
    was_done = scenario.when_done and after != before and scenario.when_done in said.getvalue()
    assert code == 0 or was_done, said.getvalue()
    assert scenario.holds()
    assert scenario.ends()
    assert not acknowledged or log_lines() == after
    assert ledger.verify(*filter(os.path.exists, (".ledger", "release"))).passed
    rows = Workspace().source.query("select digest from records order by record")
    assert [row["digest"] for row in rows] == log_lines()
    assert (log_lines() != before) == scenario.appends
    return 0


def names_no_file(call, said):
    """Our messages give the file after the cause, and DuckDB's give it before."""
    ending_in_cause = re.findall(r"^.*(?:space left on device|output error)\.?$", said, re.M)
    return call in WRITES and any(not re.search(r'file "[^"]+": ', m) for m in ending_in_cause)


def sweep(name, stride, top, writes_only=False):
    scenario = SCENARIOS[name]
    command = scenario.command.split()
    work, start, trace, output = top / "work", top / "start", top / "trace", top / "output"
    os.environ["XDG_CONFIG_HOME"] = str(work / "configuration")
    os.environ["XDG_CACHE_HOME"] = str(work / "cache")
    outline.FEWEST_NEW = 1  # Even a short log then has its cache written.
    toolchain._ask = lambda *_: None  # The steps need no interpreter, and asking one is slow.
    tempfile.tempdir = str(top / "scratch")
    # On one thread, a call has the same number in every trial.
    sql.connect = functools.partial(sql.connect, threads=1)
    environment.datetime = mock.Mock(now=lambda zone: datetime.datetime(2026, 1, 31))
    # The process that answers SQL touches no point, and starting it would be most of a trial.
    answers, ask = {}, confined.run
    confined.run = lambda queries, *rest, **options: answers.setdefault(
        key := tuple(queries), answers.get(key) or ask(queries, *rest, **options)
    )

    def reset():
        os.chdir(top)
        for folder in (work, top / "scratch"):
            shutil.rmtree(folder, ignore_errors=True)
        (top / "scratch").mkdir()
        os.chdir(shutil.copytree(start, work))
        time.sleep(0.03 if name in ("status", "steps") else 0)  # A newer file is never cached.

    (start / "data").mkdir(parents=True)
    for file, data in FILES.items():
        (start / file).write_bytes(data)
    reset()
    with contextlib.redirect_stdout(sys.stderr):
        for line in scenario.setup:
            if callable(line):
                line()
            else:
                assert execute(line.split()) == 0
        before = log_lines()
        shutil.copytree(work, start, dirs_exist_ok=True)
        recover(scenario, before, acknowledged=False)
    gc.collect()
    reset()
    assert forked(lambda: execute(command), output, ["-o", str(trace)]) == 0
    chosen = [point for point in points(trace, work) if not writes_only or point[0] in WRITES]
    trials = [(point, fault) for fault in FAULTS for point in chosen]
    outcome = {"points": len(trials) // len(FAULTS), "tried": 0, "hit": 0, "problems": []}
    recoveries = {}
    for (call, number), fault in trials[::stride]:
        reset()
        inject = ["-o", str(trace), "-e", f"inject={call}:{fault}:when={number}"]
        code, said = forked(lambda: execute(command), output, inject), output.read_text()
        hit = re.findall(r".*\(INJECTED\)|.*\n.*killed by SIGKILL", trace.read_text())
        outcome["tried"] += 1
        outcome["hit"] += bool(hit)
        state = not code, left_behind(work)
        if state not in recoveries:
            failed = forked(functools.partial(recover, scenario, before, not code), output)
            recoveries[state] = failed and f"recovery failed: {output.read_text()[-900:]}"
        if "Traceback" in said or names_no_file(call, said) or recoveries[state]:
            outcome["problems"].append(f"{fault} at {hit}: {said[-900:]} {recoveries[state]}")
    outcome["states"] = len(recoveries)
    os.chdir(top.parent)
    return outcome


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        stride = int(sys.argv[2]) if len(sys.argv) > 2 else 1
        outcome = sweep(sys.argv[1], stride, Path(folder).resolve(), "writes" in sys.argv[3:])
    print(json.dumps(outcome, indent=1))
    sys.exit(bool(outcome["problems"]))
