"""Replays answers: the producer runs them in the sandbox, and the verifier judges the result."""

import math
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ledger.api.programs.replay.journal import Journal
from ledger.checks import Check, Status
from ledger.disk import documents
from ledger.errors import LedgerError, UnavailableError
from ledger.formats.programs.cells import EMPTY, Cell
from ledger.formats.programs.program import Program
from ledger.formats.programs.prompts import Response, Signature
from ledger.formats.programs.release import EVALUATOR, PREDICATE, Release
from ledger.output.text import count
from ledger.runtime.executor import Executor
from producers.programs import evaluator
from producers.programs.evaluator import Batch, Confinement
from verifier.programs import circuits
from verifier.programs.circuits import Circuit, Ending

Panels = Mapping[str, Mapping[str, Response]]
"""Each model's answers, by prompt id."""

MAX_PROGRAM_CHARACTERS = 2**20

_BATCH = 48
_ANCILLA = re.compile(r"\banc\b")


@dataclass(frozen=True, kw_only=True)
class Means:
    executor: Executor
    seconds: int
    confinement: Confinement = field(default_factory=Confinement)
    journal: Journal = field(default_factory=Journal)
    deadline: float = math.inf
    """On the monotonic clock."""


@dataclass(frozen=True)
class Replayed:
    panels: Panels
    cells: Sequence[Cell]
    endings: Sequence[Ending]
    """One for each cell."""
    references: Check
    environment: Mapping[str, str]
    programs: int
    """How many distinct ones there were, references included."""
    resumed: int
    """How many of those the journal already held."""


def replay_cells(subject: str, release: Release, panels: Panels, means: Means) -> Replayed:
    _require_known_rules(release)
    references = reference_programs(release, panels)
    programs = programs_of(release, panels)
    resumed = _run(programs, means)
    endings = {p: circuits.read(means.journal.descriptions[_key(p)].encode()) for p in programs}
    expected = {
        prompt_id: _first_match(map(endings.__getitem__, tried), release.prompts[prompt_id].target)
        for prompt_id, tried in references.items()
    }
    cells, ended = [], []
    for model, responses in panels.items():
        for prompt_id, response in responses.items():
            ended.append(_refusal(response.code) or endings[Program(response.code)])
            target = release.prompts[prompt_id].target
            cells.append(circuits.judge(model, response, ended[-1], target, expected[prompt_id]))
    check = _check_references(subject, expected)
    return Replayed(panels, cells, ended, check, means.journal.environment, len(programs), resumed)


def programs_of(release: Release, panels: Panels) -> list[Program]:
    """Each once: equal texts start from equal processes, and end alike."""
    codes = (response.code for responses in panels.values() for response in responses.values())
    answers = [Program(code) for code in codes if not _refusal(code)]
    references = [p for tried in reference_programs(release, panels).values() for p in tried]
    return list(dict.fromkeys(answers + references))


def reference_programs(release: Release, panels: Panels) -> dict[str, list[Program]]:
    """Each reference with the target's registers; if it names `anc`, also with one set aside."""
    found = {}
    for prompt_id in sorted({name for responses in panels.values() for name in responses}):
        code, target = release.references[prompt_id], release.prompts[prompt_id].target
        ancillas = (0, 1) if _ANCILLA.search(code) else (0,)
        found[prompt_id] = [
            Program(code, (target.num_qubits, target.num_clbits, number)) for number in ancillas
        ]
    return found


def _require_known_rules(release: Release) -> None:
    stated = release.versions("archived_replay")
    if (stated.evaluator_version, stated.predicate_version) != (EVALUATOR, PREDICATE):
        raise UnavailableError(
            f"the release was scored by {stated.evaluator_version} and {stated.predicate_version}, "
            f"and this package replays {EVALUATOR} and {PREDICATE}"
        )


def _refusal(code: str) -> Ending | None:
    if not code:
        return Ending(error=EMPTY, message="the response holds no code")
    if len(code) > MAX_PROGRAM_CHARACTERS:
        return Ending(error="InputLimit", message=f"over {MAX_PROGRAM_CHARACTERS:,} characters")
    return None


def _run(programs: Sequence[Program], means: Means) -> int:
    """Fill the journal, and give the number of programs that it held already."""
    pending = [program for program in programs if _key(program) not in means.journal.descriptions]
    groups = [[p for p in pending if p.draws == draws] for draws in (True, False)]
    parts = [group[n : n + _BATCH] for group in groups for n in range(0, len(group), _BATCH)]
    # Even with nothing left to run, the journal must come from this very environment.
    batches = [Batch(part, means.seconds, means.confinement) for part in parts or [[]]]
    try:
        done = means.executor.completed(evaluator.describe, batches, "Replaying")
        for finished, (position, described) in enumerate(done, 1):
            texts = [data.decode(errors="replace") for data in described.descriptions]
            keys = map(_key, batches[position].programs)
            means.journal.add(described.environment, dict(zip(keys, texts, strict=True)))
            if finished < len(batches) and time.monotonic() > means.deadline:
                raise LedgerError("the replay ran past --timeout-seconds: run it again to resume")
    finally:
        evaluator.release_sandboxes()
    return len(programs) - len(pending)


def _key(program: Program) -> str:
    return documents.sha256(program.request)


def _first_match(endings: Iterable[Ending], target: Signature) -> Circuit | None:
    return next(filter(None, (circuits.reference(ending, target) for ending in endings)), None)


def _check_references(subject: str, expected: Mapping[str, Circuit | None]) -> Check:
    if wrong := [prompt_id for prompt_id, circuit in expected.items() if not circuit]:
        detail = f"no circuit with the target's signature comes of {', '.join(wrong)}"
        return Check(subject, "references", Status.FAILED, detail)
    detail = f"{count(len(expected), 'reference')}, each with its target's signature"
    return Check(subject, "references", Status.OK, detail)
