import subprocess
import sys
from functools import cache

import pytest
from support import forgery

from ledger.api.workspace import Workspace
from ledger.formats.chemistry import catalogue


@cache
def h2():
    return forgery.chain(catalogue.find("H2").molecule)


@pytest.fixture
def recorded(cli):
    Workspace().append(h2().steps())
    return h2()


def test_the_tables_hold_the_entry_and_its_search(cli, recorded):
    query = "SELECT * FROM entries JOIN searches s ON s.output_sha256 = circuit_sha256"
    (row,) = cli("sql", query, "--format", "json").json["rows"]
    assert (row["id"], row["origin"], row["optimizer"]) == (recorded.id, "ledger", "bfgs")
    assert row["energy_ha"] == recorded.entry.energy_ha
    assert row["reference_ha"] == pytest.approx(-1.1312865113, abs=1e-9)
    assert (row["qubits"], row["geometry"]) == (1, "H 0.0 0.0 0.0; H 0.0 0.0 0.735")


def test_why_goes_down_to_the_geometry(cli, recorded):
    tree = cli("why", recorded.id).stdout
    for part in ("certified", "uccsd by bfgs", "parity, tapered", "-1.13128651", "H 0.0 0.0 0.735"):
        assert part in tree


def test_the_certificate_gives_claim_problem_and_resources(cli, recorded):
    page = cli("show", recorded.id, "--format", "markdown").stdout
    for part in ("Tier: certified", "recovered: 100.00%", "0.735", "-1.1312865113", "t estimate"):
        assert part in page


def test_the_default_numbers_reproduce(cli, recorded):
    assert cli("freeze", "--out", "release").exit_code == 0
    report = cli("reproduce", "--release-dir", "release", "--format", "json")
    values = {number["name"]: number["recomputed"] for number in report.json["numbers"]}
    assert report.exit_code == 0
    assert (values["vqe_entries"], values["vqe_certified"]) == (1, 1)
    assert values["vqe_largest_gap"] == recorded.entry.gap_mha


def test_without_pyscf_the_proof_is_skipped(cli, recorded, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyscf", None)
    report = cli("verify", "--full", "--format", "json")
    assert (report.exit_code, report.json["valid"], report.json["complete"]) == (3, True, False)


def test_the_kinds_load_no_numpy():
    modules = "ledger.api.chemistry.kind, ledger.api.chemistry.qencode.entries"
    program = f"import sys, {modules}; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
