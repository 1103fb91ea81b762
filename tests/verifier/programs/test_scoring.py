import json

import pytest
from support.programs import SYNTHETIC

from ledger.formats.programs.prompts import Response
from ledger.formats.programs.release import Release
from verifier.programs import scoring

RELEASE = Release.of_folder(SYNTHETIC)
PROMPT = "synthetic_0001"


def score(code):
    """Judge one answer as if every program, the reference too, had left an empty circuit."""
    panels = {"m": {PROMPT: Response(PROMPT, "m", "", code)}}
    circuit = {"name": "qc", "qubits": 1, "clbits": 0, "tape": [], "export_error": None}
    description = json.dumps({"circuits": [circuit]})
    programs = scoring.programs_of(RELEASE, panels)
    descriptions = {program.key: description for program in programs}
    return scoring.score("subject", RELEASE, panels, descriptions, {}), programs


def test_a_reference_that_misses_its_target_fails():
    replayed, _ = score("qc = QuantumCircuit(1)")
    assert (replayed.references.status, replayed.cells[0].execution) == ("failed", True)
    assert PROMPT in replayed.references.detail


@pytest.mark.parametrize(("length", "error"), [(0, "EmptyGeneration"), (2**20 + 1, "InputLimit")])
def test_an_empty_or_huge_answer_fails_without_being_run(length, error):
    replayed, programs = score("x" * length)
    assert (replayed.cells[0].execution, replayed.cells[0].error_type) == (False, error)
    assert [program.code for program in programs] == [RELEASE.references[PROMPT]]
