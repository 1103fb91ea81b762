import json
from dataclasses import replace

import pytest
from support.mutations import json_mutants, mutants

from ledger.formats.programs.cells import VERDICTS, Cell
from ledger.formats.programs.prompts import Response, Signature
from verifier.programs import circuits, differences

H, RZ, BARRIER = ["h", [0], [], []], ["rz", [1], [], [0.5]], ["barrier", [0, 1], [], []]
TARGET = Signature(2, 0, 2, {"h": 1, "rz": 1})


def described(*tapes, qubits=2, export_error=None):
    shared = {"qubits": qubits, "clbits": 0, "export_error": export_error}
    found = [shared | {"name": f"c{n}", "tape": tape} for n, tape in enumerate(tapes)]
    return json.dumps({"circuits": found}).encode()


REFERENCE = circuits.reference(circuits.read(described([H], [H, RZ], [H, RZ, H])), TARGET)


def verdicts(description, expected=REFERENCE):
    answer = Response("p", "m", "", "code")
    cell = circuits.judge("m", answer, circuits.read(description), TARGET, expected)
    marks = [{True: name[0].upper(), None: "?"}.get(getattr(cell, name), "") for name in VERDICTS]
    return "".join(marks)


@pytest.mark.parametrize(
    ("description", "earned"),
    [
        (described([H, RZ]), "EASOP"),
        (described([["H", [0], [], []], RZ]), "EASOP"),
        (described([H, ["rz", [1], [], [0.5 + 1e-14]]]), "EASOP"),
        (described([H, ["rz", [1], [], [0.5 + 1e-11]]]), "EASO"),
        (described([H, ["rz", [1], [], ["0.5"]]]), "EASO"),
        (described([H, ["rz", [0], [], [0.5]]]), "EAS"),
        (described([RZ, H]), "EAS"),
        (described([H, RZ], export_error="QASM3ExporterError"), "ESOP"),
        (described([H, RZ, BARRIER]), "EA"),
        (described([H, RZ], qubits=3), "EA"),
        (described([H, RZ], qubits=1), ""),
        (described(), ""),
        (b'{"execution": true, "signature": true}', ""),
    ],
)
def test_verdicts(description, earned):
    assert verdicts(description) == earned


def test_without_a_reference_order_is_unknown():
    assert circuits.reference(circuits.read(described([H], [H, H])), TARGET) is None
    assert verdicts(described([H, RZ]), expected=None) == "EAS??"


def test_a_damaged_description_passes_only_if_it_still_says_the_same():
    good = described([H, RZ])
    for mutant in [*mutants(good, 1, 500), *json_mutants(good, 2, 500)]:
        if "P" in verdicts(mutant):
            assert json.loads(mutant.lower())["circuits"][0]["tape"] == [H, RZ]


def statuses(checks):
    return [(check.check, check.status) for check in checks]


def test_cells_that_trade_places_fail_strict_and_keep_the_headline():
    recorded = [Cell("m", "a", execution=True), Cell("m", "b")]
    traded = [Cell("m", "a"), Cell("m", "b", execution=True)]
    assert statuses(differences.strict("s", recorded, traded)) == [("strict", "failed")] * 2
    assert statuses(differences.certification("s", recorded, traded, ())) == [
        *[("movement", "warning")] * 2,
        ("certification", "ok"),
    ]
    assert differences.certification("s", recorded, traded, {"a"})[-1].status == "failed"


def test_what_is_compared():
    cell = Cell("m", "a", ordered=None, error_type="NameError")
    assert differences.between([cell], [replace(cell, ordered=True)]) == []
    other_error = differences.strict("s", [cell], [replace(cell, error_type="TypeError")])
    assert statuses(other_error) == [("strict", "warning"), ("strict", "ok")]
    assert statuses(differences.strict("s", [cell], [])) == [("strict", "failed")]
