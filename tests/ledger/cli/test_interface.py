"""The command line and the public Python interface, as a whole."""

import json
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import click
import jsonschema
import pytest
from support.ledgers import assert_refused
from support.manual import ROOT

import ledger
from ledger.cli import group


def commands(parent=group, path=()):
    for name in parent.list_commands(None):
        command = parent.get_command(None, name)
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))
        else:
            yield (*path, name), command


def test_every_command_has_help_and_json(cli):
    for path, command in commands():
        shown = cli(*path, "--help")
        assert (shown.exit_code, bool(command.help)) == (0, True), path
        assert "--format" in shown.stdout, path


def test_every_option_is_explained_in_a_sentence():
    for path, command in commands():
        assert command.get_short_help_str(64).endswith("."), path
        assert not command.get_short_help_str(64).endswith("..."), path
        for option in command.params:
            if isinstance(option, click.Option):
                sentence = (option.help or "").partition(" [default")[0]
                assert re.fullmatch(r"[A-Z]\S*( \S+){2,}\.", sentence), (path, option.name)


@pytest.mark.parametrize("arguments", [["--help"], ["verify"], ["verify", "release"]])
def test_starting_loads_no_heavy_library(study, arguments):
    script = "import sys, ledger.cli as c; print(c.execute(sys.argv[1:]), *sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", script, *arguments], text=True)
    code, *modules = printed.splitlines()[-1].split()
    assert code == "0"
    assert not {"numpy", "scipy", "numba", "pyscf", "duckdb", "qiskit", "rich"} & set(modules)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["vrify"], "No such command"),
        (["verify", "absent"], "no such file"),
        (["verify", "."], "holds no ledger"),
        (["verify"], "no ledger"),
        (["verify", "--mode", "lax"], "lax"),
        (["verify", ".", "--tolerance", "nan"], "tolerance"),
        (["reproduce", "--release-dir", "absent"], "no such file"),
        (["freeze"], "--out"),
        (["freeze", "--out", "new"], "no ledger"),
        (["add", "absent"], "no such file"),
        (["add", "."], "no files"),
        (["run", "--molecule", "Kryptonite"], "Kryptonite"),
        (["run", "--molecule", "H2", "--active-space", "4,1"], "4"),
    ],
)
def test_bad_usage_is_one_line_and_changes_nothing(cli, arguments, words):
    refused = cli(*arguments)
    refused.stderr = refused.stderr.partition("only files are recorded.\n")[2] or refused.stderr
    assert_refused(refused, 2, words)
    assert not list(Path().iterdir())


def test_long_work_shows_a_progress_bar_only_on_a_terminal():
    script = (
        "import time, ledger.output.progress as p;"
        "[time.sleep(0.1) for _ in p.track('abc', 'Working', 3)]"
    )
    command, (screen, terminal) = [sys.executable, "-c", script], pty.openpty()
    subprocess.run(command, stderr=terminal, check=True, env=os.environ | {"TERM": "xterm"})
    assert b"Working" in os.read(screen, 2**16)
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""


def test_the_public_names_are_documented():
    page = (ROOT / "docs/api.md").read_text()
    for name in ledger.__all__:
        assert getattr(ledger, name).__doc__, name
        assert f"`{name}" in page, name
        assert not list((ROOT / "ledger").glob(f"{name}.py")), "a module would hide the function"


def test_every_schema_is_valid():
    paths = list((ROOT / "schema").iterdir())
    assert len(paths) > 20
    for path in paths:
        jsonschema.Draft202012Validator.check_schema(json.loads(path.read_text()))
