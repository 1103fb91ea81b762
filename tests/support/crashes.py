"""Injects a kill, a full disk and an I/O error at the file system calls of a command, with strace.

    python tests/support/crashes.py SCENARIO [STRIDE]

A point is a call that names the ledger, the keys, the user's files or the snapshot, by path or by
descriptor. Every STRIDE-th trial is run. Each forks from this process, which has loaded everything.
The clock is stopped, so that many trials leave the same bytes; recovery runs once for each outcome.
"""

import contextlib
import ctypes
import datetime
import functools
import gc
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path
from unittest import mock

import ledger
from ledger import sql
from ledger.api.workspace import Workspace
from ledger.cli import execute
from ledger.runtime import environment
from ledger.sql import confined

FAULTS = ["signal=KILL", "error=ENOSPC", "error=EIO"]
FILES = {"data/a.txt": b"first\n", "data/b.txt": b"second\n", "old.txt": b"acknowledged\n"}
SCENARIOS = {
    "first-add": ([], "add data"),
    "add": (["add old.txt"], "add data"),
    "run": (["add old.txt"], "run --molecule H2 --mapping jw --ansatz uccsd --jobs 1"),
    "freeze": (["add old.txt"], "freeze --out release"),
    "rebase": (
        ["add old.txt", "push remote", "add data/a.txt --ledger remote", "add data/b.txt"],
        "pull remote --rebase",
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


def recover(command, before, acknowledged):
    """All that must hold after a fault."""
    assert all(Path(name).read_bytes() == data for name, data in FILES.items())
    for path in (".ledger", "release"):
        assert not Path(path).exists() or (report := ledger.verify(path)).passed, report.errors
    after = log_lines()
    assert set(before) <= set(after)
    assert execute(command) == 0
    assert not acknowledged or log_lines() == after
    assert ledger.verify(*filter(os.path.exists, (".ledger", "release"))).passed
    rows = Workspace().source.query("select digest from records order by record")
    assert [row["digest"] for row in rows] == log_lines() != before
    return 0


def sweep(scenario, stride, top):
    setup, command = SCENARIOS[scenario][0], SCENARIOS[scenario][1].split()
    work, start, trace, output = top / "work", top / "start", top / "trace", top / "output"
    os.environ["XDG_CONFIG_HOME"] = str(work / "configuration")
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

    (start / "data").mkdir(parents=True)
    for name, data in FILES.items():
        (start / name).write_bytes(data)
    reset()
    with contextlib.redirect_stdout(sys.stderr):
        assert all(execute(line.split()) == 0 for line in setup)
        before = log_lines()
        shutil.copytree(work, start, dirs_exist_ok=True)
        recover(command, before, acknowledged=False)
    gc.collect()
    reset()
    assert forked(lambda: execute(command), output, ["-o", str(trace)]) == 0
    trials = [(point, fault) for fault in FAULTS for point in points(trace, work)]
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
            failed = forked(functools.partial(recover, command, before, not code), output)
            recoveries[state] = failed and f"recovery failed: {output.read_text()[-900:]}"
        if "Traceback" in said or recoveries[state]:
            outcome["problems"].append(f"{fault} at {hit}: {said[-900:]} {recoveries[state]}")
    outcome["states"] = len(recoveries)
    os.chdir(top.parent)
    return outcome


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        stride = int(sys.argv[2]) if len(sys.argv) > 2 else 1
        outcome = sweep(sys.argv[1], stride, Path(folder).resolve())
    print(json.dumps(outcome, indent=1))
    sys.exit(bool(outcome["problems"]))
