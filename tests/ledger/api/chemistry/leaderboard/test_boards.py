import csv
from itertools import count
from pathlib import Path

import pytest
from support.qencode import document, edited, sealed, shifted, write

import ledger
from ledger.api.chemistry.leaderboard.ranks import rank
from ledger.api.chemistry.qencode import entries as qencode
from ledger.api.workspace import Workspace
from ledger.disk import schemas
from ledger.runtime.executor import Executor

_SERIAL = count()


def entry(name, gap_mha, gates=0, depth=0, **changes):
    return {
        **{"id": name, "entry_sha256": f"{next(_SERIAL):064x}", "molecule_sha256": "0"},
        **{"molecule": "X", "basis": "cc-pvdz", "orbitals": "hf", "geometry": "H 0 0 0"},
        **{"active_electrons": 2, "active_orbitals": 2, "charge": 0, "spin": 0},
        **{"origin": "ledger", "verdict": "verified", "mapping": "parity", "ansatz": "submitted"},
        **{"reference_ha": -1.0, "gap_mha": gap_mha, "two_qubit_gates": gates, "depth": depth},
        **{"tier": "certified" if gap_mha < 10 else "research", "beats_hartree_fock": True},
        "tied_to_molecule": True,
        **changes,
    }


def board(entries, name, **options):
    return [(row["id"], row["rank"]) for row in rank(entries, **options) if row["board"] == name]


def test_each_board_has_its_own_order_and_equal_keys_share_a_rank():
    entries = [
        entry("exact", 0.1, 90, 5),
        entry("twin", 0.1 + 1e-11, 10, 9),
        entry("cheap", 3.0, 10, 8),
        entry("poor", 4.0, 90, 5),
        entry("empty", 5.0, 0, 1, beats_hartree_fock=False),
        entry("far", 30.0),
        entry("leaks", 0.01, tier="research"),
    ]
    expected = {
        "accuracy": [("exact", 1), ("twin", 1), ("cheap", 3), ("poor", 4), ("empty", 5)],
        "cost": [("cheap", 1), ("twin", 2), ("exact", 3), ("poor", 3)],
        "balanced": [("twin", 1), ("exact", 2), ("cheap", 2), ("poor", 4)],
        "research": [("leaks", 1), ("far", 2)],
    }
    for order in (entries, entries[::-1] * 2):  # An entry can have several records.
        assert {name: board(order, name) for name in expected} == expected
    balances = [row["balance"] for row in rank(entries) if row["board"] == "balanced"]
    assert balances == pytest.approx([1 / 6, 2 / 6, 2 / 6, 5 / 6])


def test_only_the_best_of_a_method_competes():
    entries = [
        entry("best", 1.0, ansatz="hea"),
        entry("second", 2.0, ansatz="hea"),
        entry("leaks", 0.5, ansatz="hea", tier="research"),
        entry("mapped", 3.0, ansatz="hea", mapping="jordan_wigner"),
        entry("theirs", 4.0, ansatz="hea", origin="qencode", verdict="consistent"),
    ]
    assert board(entries, "accuracy") == [("best", 1), ("mapped", 2), ("theirs", 3)]
    assert len(board(entries, "accuracy", every_entry=True)) == 4


@pytest.mark.parametrize(
    "difference",
    [
        {"excited_state": True},
        {"basis": "sto-3g"},
        {"orbitals": "casscf"},
        {"active_orbitals": 3},
        {"geometry": "He 0 0 0"},
        {"charge": 1},
        {"spin": 2},
        {"reference_ha": -1.00001},
    ],
)
def test_entries_on_different_problems_are_not_ranked_against_each_other(difference):
    rows = [r for r in rank([entry("a", 1), entry("b", 2, **difference)]) if r["board"] == "cost"]
    assert [row["rank"] for row in rows] == [1, 1]
    assert rows[0]["problem"] != rows[1]["problem"]


def test_one_problem_has_one_board_however_it_was_typed(cli):
    def run(*problem):
        assert cli("run", *problem, "--basis", "sto-3g", "--no-classical").exit_code == 0

    run("--molecule", "H2")
    run("--geometry", "H 0.735 0 1; H 0 0 1", "--molecule", "mine", "--mapping", "bk")
    run("--geometry", "H 0 0 0; H 0 0 0.735", "--spin", 2)
    rows = cli("leaderboard", "accuracy", "--format", "json").json["boards"]["accuracy"]
    assert sorted((row["problem"], row["molecule"]) for row in rows) == [
        ("H2 sto3g (2,2) hf singlet", "H2"),
        ("H2 sto3g (2,2) hf singlet", "mine"),
        ("H2-custom sto3g (2,2) hf triplet", "H2-custom"),
    ]
    assert len(ledger.leaderboard("accuracy", molecule="mine").rows()) == 2


def test_own_orbitals_join_the_problem_that_they_pose_and_an_untied_import_does_not():
    entries = [
        entry("ours", 2),
        entry("own", 3, orbitals="given"),
        entry("theirs", 1, origin="qencode", verdict="consistent", tied_to_molecule=False),
        entry("upper", 1, excited_state=True, reference_ha=-0.5),
    ]
    assert {r["id"]: (r["problem"], r["rank"]) for r in rank(entries)[:4]} == {
        "ours": ("X ccpvdz (2,2) hf singlet", 1),
        "own": ("X ccpvdz (2,2) hf singlet", 2),
        "theirs": ("X ccpvdz (2,2) hf singlet, on a Hamiltonian not tied to the molecule", 1),
        "upper": ("X ccpvdz (2,2) hf singlet, excited state", 1),
    }


def test_two_fcidumps_of_one_name_differ_and_two_spellings_of_a_basis_do_not():
    files = [entry(name, 1, geometry=None, molecule_sha256=name) for name in "ab"]
    assert len({row["problem"] for row in rank(files)}) == 2
    spellings = [entry("a", 1), entry("b", 2, basis="ccpvdz", reference_ha=-1.0000002)]
    assert board(spellings, "accuracy") == [("a", 1), ("b", 2)]


def test_a_ledger_with_imports_filters_and_a_retraction(cli):
    def boards(*arguments):
        report = cli("leaderboard", *arguments, "--format", "json").json
        schemas.validate(report, "leaderboard-report", "the boards")
        return report["boards"]

    ours = cli("run", "--molecule", "H2", "--no-classical", "--format", "json").json["entries"][0]
    files = [
        document(),
        edited(document(), encoding__ansatz_type="uccsd_tapered"),
        shifted(document()),
        edited(document(), problem__geometry="H 0 0 zero"),
    ]
    paths = [write(Path(f"{n}.json"), sealed(each)) for n, each in enumerate(files)]
    qencode.import_entries(paths, Workspace(), Executor())

    found = boards()
    for name in ("accuracy", "cost", "balanced"):
        assert sorted(row["verdict"] for row in found[name]) == ["consistent", "verified"]
        assert len({row["problem"] for row in found[name]}) == 1
    assert sorted((row["verdict"], row["tier"], row["rank"]) for row in found["unranked"]) == [
        *[("failed", None, None)] * 2,
        ("incomplete", None, None),
    ]
    chosen = boards("accuracy", "--molecule", "h2", "--mapping", "JW", "--basis", "cc-pVDZ")
    assert {name: [row["id"] for row in rows] for name, rows in chosen.items()} == {
        "accuracy": [ours["id"]]
    }
    assert [row["origin"] for row in boards("--ansatz", "hardware_efficient")["cost"]] == [
        "qencode"
    ]
    assert len(boards("--top", "1")["cost"]) == 1
    table = list(csv.DictReader(cli("leaderboard", "--format", "csv").stdout.splitlines()))
    assert [row["id"] for row in table] == [row["id"] for row in ledger_order(found)]
    assert "## Unranked" in cli("leaderboard", "--format", "markdown").stdout
    assert "incomplete" in cli("leaderboard").stdout
    for arguments in (["speed"], ["--mapping", "x"], ["--origin", "x"], ["--top", "0"]):
        assert cli("leaderboard", *arguments).exit_code == 2

    assert cli("retract", ours["id"], "--reason", "a trial").exit_code == 0
    assert cli("leaderboard", "--origin", "ledger").stdout == "No entries.\n"


def ledger_order(boards):
    names = ("accuracy", "cost", "balanced", "research", "unranked")
    return [row for name in names for row in boards[name]]


def test_an_import_that_failed_or_is_not_tied_does_not_name_a_board():
    for doubt in ({"verdict": "failed"}, {"verdict": "consistent", "tied_to_molecule": False}):
        entries = [entry("ours", 1.0), entry("theirs", 1.0, molecule="N2", **doubt)]
        assert {row["problem"].split()[0] for row in rank(entries)} == {"X"}


@pytest.mark.slow
def test_each_pool_of_adapt_competes_apart_and_is_named(cli):
    ledger.init()
    for pool in ("fermionic", "qubit"):
        ledger.run(
            molecule="H2", basis="6-31g", active_space=[2, 3], ansatz="adapt", pool=pool, jobs=1
        )
    assert {row["pool"] for row in ledger.leaderboard("accuracy").rows()} == {None, "qubit"}
    assert "JW adapt (qubit pool)" in cli("leaderboard", "accuracy").stdout
