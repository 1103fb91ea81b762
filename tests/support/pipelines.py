"""A small study of shell commands: raw.txt gives mid.txt, which gives a table and a figure."""

import shutil
from pathlib import Path

import pytest

import ledger
from ledger.api.workspace import Workspace

needs_bubblewrap = pytest.mark.skipif(
    not shutil.which("bwrap"), reason="bubblewrap is not installed: run apt install bubblewrap"
)

CLEAN = "grep -v '#' raw.txt > mid.txt"
TABULATE = "(echo v; cat mid.txt) > res.csv"
NUMBERS = """
[[table]]
name = "res"
file = "res.csv"
columns = { v = "BIGINT" }

[[number]]
name = "total"
sql = "SELECT sum(v) FROM res"
"""


@pytest.fixture
def folder(cli, monkeypatch):
    """A shell needs no interpreter, and asking R where it lies takes longer than a test."""
    monkeypatch.setattr("producers.command.toolchain._ask", lambda *_: None)
    Path("raw.txt").write_text("10\n")
    Path("paper.toml").write_text(NUMBERS)


def sh(script, inputs, outputs, **options):
    """Records a shell command. Its inputs and outputs are given as words."""
    return ledger.record_command(
        ["sh", "-c", script], inputs=inputs.split(), outputs=outputs.split(), **options
    )


def clean():
    return sh(CLEAN, "raw.txt", "mid.txt")


def tabulate():
    return sh(TABULATE, "mid.txt", "res.csv")


def step(name, script, inputs, outputs):
    return (
        f"[[step]]\nname = '{name}'\ncommand = '''{script} '''\n"
        f"inputs = {inputs.split()}\noutputs = {outputs.split()}\n"
    )


def states(status):
    return {found.name: found.state for found in (*status.steps, *status.numbers)}


def ran(status):
    return {found.name for found in status.progress if found.outcome == "ran"}


def log_size():
    return Workspace().source.log.size


def strict(*paths):
    return ledger.verify(*paths, mode="strict", acknowledge_code_execution=True)
