import sys
from pathlib import Path

import pytest

from ledger.api.chemistry import doctor
from ledger.disk import schemas
from producers.chemistry import probes
from producers.chemistry.engine import descent


def statuses(report):
    return [check["status"] for check in report["checks"]]


def test_a_sound_machine_passes_and_its_receipt_is_signed(cli):
    report = cli("doctor", "--record", "--format", "json").json
    schemas.validate(report, "doctor-report", "the report")
    assert (report["repeatable"], statuses(report)) == (True, ["ok"] * 3)
    assert Path(report["ledger"]) == Path(".ledger").resolve()
    assert Path(report["key"]).exists()
    receipt = cli("get", report["receipt_sha256"])
    assert receipt.json["checks"] == report["checks"]
    assert report["key"] not in receipt.stdout
    assert cli("verify", "--full").exit_code == 0


def test_arithmetic_that_is_off_in_the_last_bit_fails(cli, monkeypatch, tmp_path):
    exact = descent.dot
    monkeypatch.setattr(descent, "dot", lambda a, b: exact(a[::-1].copy(), b[::-1].copy()))
    monkeypatch.setattr(doctor, "_process_agrees", lambda: "")
    done = cli("doctor", "--format", "json")
    assert (done.exit_code, statuses(done.json)[0], done.json["ledger"]) == (1, "failed", None)
    assert not any(tmp_path.iterdir())


@pytest.mark.slow
def test_integrals_that_differ_between_processes_fail(cli, monkeypatch):
    monkeypatch.setattr(probes, "PROBE_MOLECULE", "H2")
    assert statuses(cli("doctor", "--format", "json").json) == ["ok", "ok", "failed"]


def test_without_pyscf_its_checks_are_skipped_and_not_passed(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyscf", None)
    for name in [name for name in sys.modules if name.startswith("producers.chemistry.electrons")]:
        monkeypatch.delitem(sys.modules, name)
    done = cli("doctor", "--format", "json")
    assert (done.exit_code, statuses(done.json)) == (3, ["ok", "skipped", "skipped"])
