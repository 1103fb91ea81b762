import pytest

from ledger.errors import LedgerError, UnavailableError
from ledger.runtime import confinement

WORKER = """
import os, signal, sys
from ledger.errors import LedgerError, UnavailableError
from ledger.runtime import confinement

def work(job):
    yield 1
    yield None
    while job == "loop":
        pass
    if job == "crash":
        os._exit(9)
    if job == "grow":
        yield len(bytearray(2**30))
    yield LedgerError("bad input")
    raise UnavailableError("not installed")

if os.environ["PLATFORM"] == "win32":
    sys.platform, sys.modules["resource"] = "win32", None
    del signal.SIGKILL, signal.SIGXCPU
confinement.serve(str, work)
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    (tmp_path / "toy_worker.py").write_text(WORKER)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    def run(job, platform="native", seconds=30, cpu_time=False):
        monkeypatch.setenv("PLATFORM", platform)
        limits = confinement.Limits(seconds, 2**28, cpu_time)
        return confinement.run("toy_worker", job, int, limits)

    return run


def test_values_and_errors_come_back_in_order(run):
    replies, ending = run("finish")
    assert [type(reply) for reply in replies] == [int, LedgerError, UnavailableError]
    assert (list(map(str, replies)), ending) == (["1", "bad input", "not installed"], "done")


@pytest.mark.parametrize(
    ("platform", "cpu_time"), [("native", False), ("native", True), ("win32", True)]
)
def test_an_endless_worker_is_ended_and_its_replies_are_kept(run, platform, cpu_time):
    assert run("loop", platform, 1, cpu_time) == ([1], "late")


@pytest.mark.parametrize("job", ["crash", "grow"])
def test_a_crash_is_told_from_lateness(run, job):
    assert run(job) == ([1], "crashed")
