import subprocess
import sys

import pytest

REPORT = """
import click
from ledger.cli import options
from ledger.results import Outcome

@options.command()
def warn():
    return Outcome(["Warning: a_b is odd."], {"warnings": ["a_b is odd", "only aside"]})

warn()
"""


@pytest.mark.parametrize("form", ["text", "markdown", "json"])
def test_a_warning_reaches_stderr_and_is_read_once_where_the_two_streams_are_one(form):
    command = [sys.executable, "-c", REPORT, "--format", form]
    apart = subprocess.run(command, capture_output=True, text=True)
    assert apart.stderr == "warning: a_b is odd\nwarning: only aside\n"
    merged = subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)
    assert (merged.count("is odd"), merged.count("only aside")) == (1, 1)
