"""What was released still holds. These tests fail on a break, and allow additions."""

import re
import shutil
from importlib.util import find_spec

import pytest
from released import interface, scenarios
from released.interface import pinned

from ledger.api.workspace import Workspace
from ledger.cli import group


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_none(breaks):
    assert not breaks, "\n".join(["The released interface is broken:", *breaks])


def test_python_signatures():
    now = interface.signatures(pinned("names"))
    assert_none(interface.signature_breaks(pinned("signatures"), now))


def test_results_of_importing():
    assert_none(interface.signature_breaks(pinned("imported"), scenarios.imported()))


def test_commands_and_flags():
    assert_none(interface.command_breaks(pinned("commands"), interface.commands(group)))


def test_sql_columns_and_types():
    assert_none(interface.key_breaks(pinned("tables"), scenarios.columns(pinned("tables"))))


@pytest.mark.parametrize("name", scenarios.SCENARIOS)
def test_keys_of_json_reports(name):
    if name in ("submission", "replay") and not find_spec("qiskit"):
        pytest.skip("Qiskit is not installed: run pip install '.[programs]'")
    if name == "replay" and not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed: run apt install bubblewrap")
    assert_none(interface.key_breaks(pinned(f"reports-{name}"), scenarios.reports(name)))


def test_every_released_command_has_a_pinned_report():
    lines = [f"ledger {line}" for name in scenarios.SCENARIOS for line in pinned(f"reports-{name}")]
    paths = pinned("commands")
    assert not [
        path for path in paths if not any(re.match(rf"{path}( |$)", line) for line in lines)
    ]


def test_attributes_that_a_workspace_sets_on_itself():
    assert {"folder", "log"} <= set(dir(Workspace("ledger")))
