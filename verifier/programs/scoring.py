"""Decides which programs a replay must run, and turns what they report into judged cells."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ledger.checks import Check, Status
from ledger.errors import UnavailableError
from ledger.formats.programs import descriptions
from ledger.formats.programs.cells import EMPTY, Cell
from ledger.formats.programs.descriptions import Descriptions
from ledger.formats.programs.program import PUBLISHED, TOLERANT, Program
from ledger.formats.programs.prompts import Response
from ledger.formats.programs.release import EVALUATOR, PREDICATE, Release
from ledger.output.text import count
from verifier.programs import circuits
from verifier.programs.circuits import Ending

Panels = Mapping[str, Mapping[str, Response]]
"""This maps each model to its answers, by prompt id."""

MAX_PROGRAM_CHARACTERS = 2**20


@dataclass(frozen=True)
class Replayed:
    """The judged cells, how each one's program ended, and the environment that ran them."""

    panels: Panels
    cells: Sequence[Cell]
    endings: Sequence[Ending]
    references: Check
    environment: Mapping[str, str]
    descriptions: Descriptions


def require_known_rules(release: Release) -> None:
    """Refuse to judge a release that was scored by other rules than those implemented here."""
    stated = release.versions("")
    if (stated.evaluator_version, stated.predicate_version) != (EVALUATOR, PREDICATE):
        raise UnavailableError(
            f"the release was scored by {stated.evaluator_version} and {stated.predicate_version}, "
            f"which are unknown here: this package implements {EVALUATOR} and {PREDICATE}"
        )


def programs_of(release: Release, panels: Panels, rules: str = PUBLISHED) -> list[Program]:
    """List the answers and references to run. Equal texts end alike, so each is listed once."""
    codes = (r.program(rules) for responses in panels.values() for r in responses.values())
    answers = [Program(code, tolerant=rules == TOLERANT) for code in codes if not refusal(code)]
    references = [p for tried in reference_programs(release, panels).values() for p in tried]
    return list(dict.fromkeys(answers + references))


def reference_programs(release: Release, panels: Panels) -> dict[str, list[Program]]:
    """Give each reference its target's registers. One that names `anc` also tries an ancilla."""
    found = {}
    for prompt_id in sorted({name for responses in panels.values() for name in responses}):
        code, target = release.references[prompt_id], release.prompts[prompt_id].target
        ancillas = (0, 1) if re.search(r"\banc\b", code) else (0,)
        found[prompt_id] = [
            Program(code, (target.num_qubits, target.num_clbits, number)) for number in ancillas
        ]
    return found


def score(
    subject: str,
    release: Release,
    panels: Panels,
    described: Descriptions,
    environment: Mapping[str, str],
    rules: str = PUBLISHED,
) -> Replayed:
    """Judge every answer, and check that each reference builds its own target's signature."""
    programs = programs_of(release, panels, rules)
    endings = {p: circuits.read(descriptions.of(p, described)) for p in programs}
    expected = {}
    for prompt_id, tried in reference_programs(release, panels).items():
        built = (circuits.reference(endings[p], release.prompts[prompt_id].target) for p in tried)
        expected[prompt_id] = next(filter(None, built), None)
    cells, ended = [], []
    for model, responses in panels.items():
        for prompt_id, response in responses.items():
            code, target = response.program(rules), release.prompts[prompt_id].target
            ending = refusal(code) or endings[Program(code, tolerant=rules == TOLERANT)]
            ended.append(ending)
            cells.append(
                circuits.judge(model, response, ending, target, expected[prompt_id], rules)
            )
    status, detail = Status.OK, f"{count(len(expected), 'reference')} built the target's signature"
    if wrong := ", ".join(prompt_id for prompt_id, circuit in expected.items() if not circuit):
        status, detail = Status.FAILED, f"the reference of {wrong} misses the target's signature"
    references, kept = Check(subject, "references", status, detail), {p.key for p in programs}
    return Replayed(panels, cells, ended, references, environment, {k: described[k] for k in kept})


def perhaps_misread(replayed: Replayed) -> Panels:
    """Select the answers that missed a verdict, and that the tolerant rules treat differently."""
    found: dict[str, dict[str, Response]] = {}
    for cell in replayed.cells:
        response = replayed.panels[cell.model][cell.prompt_id]
        narrow = cell.error_type in ("NameError", "ImportError", "SystemExit")
        if cell.parameter or (cell.execution and response.text == response.code):
            continue  # It has every verdict, or it ran as it stands and is read alike by both.
        if narrow or response.program(TOLERANT) != response.code:
            found.setdefault(cell.model, {})[cell.prompt_id] = response
    return found


def refusal(code: str) -> Ending | None:
    """Give the ending of a program that is not worth running, if it is one."""
    if not code:
        return Ending(error=EMPTY, message="the response holds no code")
    if len(code) > MAX_PROGRAM_CHARACTERS:
        return Ending(error="InputLimit", message=f"over {MAX_PROGRAM_CHARACTERS:,} characters")
    return None
