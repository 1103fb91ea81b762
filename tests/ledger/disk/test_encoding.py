"""Text that is not UTF-8 is refused before anything is written or run."""

import os
import sys
from pathlib import Path

import pytest
from support.ledgers import assert_refused, contents

import ledger

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems store only Unicode")

LATIN_1 = b"caf\xe9".decode(errors="surrogateescape")


@pytest.mark.parametrize(
    "command",
    [
        "add poem.txt -m X",
        "add X",
        "add poem.txt --reinstate X",
        "retract poem.txt --reason X",
        "exec --out made -- touch made X",
        "exec --env A=X --out made -- touch made",
        "show X",
        "sql X",
        "log --step=X",
        "freeze --out new --release X",
        "freeze --out X",
        "cosign release --auditor X",
        "keys revoke default --reason X",
        "run --molecule X",
    ],
)
def test_an_argument_is_refused(study, cli, command):
    before = contents(".")
    done = cli(*command.replace("X", LATIN_1).split())
    assert_refused(done, 2, "is not UTF-8 text")
    assert "caf\\xe9" in done.stderr
    assert contents(".") == before


@pytest.mark.parametrize(
    "call",
    [
        lambda: ledger.add("poem.txt", message=LATIN_1),
        lambda: ledger.retract("poem.txt", reason=LATIN_1),
        lambda: ledger.show(LATIN_1),
        lambda: ledger.why(LATIN_1),
        lambda: ledger.query(f"select '{LATIN_1}'"),
        lambda: ledger.cosign("release", auditor=LATIN_1),
        lambda: ledger.record_command(["touch", "made", LATIN_1], outputs=["made"]),
    ],
)
def test_python_callers_are_refused_too(study, call):
    before = contents(".")
    with pytest.raises(ledger.LedgerError, match="not UTF-8"):
        call()
    assert contents(".") == before


def test_a_variable_is_refused_before_the_command_runs(study, cli, monkeypatch):
    monkeypatch.setenv("PLACE", LATIN_1)
    done = cli("exec", "--env", "PLACE", "--out", "made", "--", "touch", "made")
    assert_refused(done, 2, "not UTF-8")
    assert not Path("made").exists()


def test_a_path_may_lead_through_a_folder_of_any_name(study, cli):
    os.renames("release", f"{LATIN_1}/release")
    assert cli("verify", f"{LATIN_1}/release").exit_code == 0
