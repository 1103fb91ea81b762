"""Checks the records of a benchmark that is one file of tasks, and replays their answers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ledger.checks import Check, Standing, Status, from_error
from ledger.disk import documents
from ledger.errors import LedgerError, UnavailableError, UsageError, failing_closed
from ledger.formats.programs import descriptions, lines, models
from ledger.formats.programs.cells import EQUIVALENCE, UNSETTLED, VERDICTS
from ledger.formats.programs.tasks import benchmark as benchmarks
from ledger.formats.programs.tasks import judged
from ledger.formats.programs.tasks.benchmark import Answer, Benchmark
from ledger.formats.programs.tasks.judged import Judged, Sample
from ledger.kinds import Audit, Options
from ledger.output.text import count
from ledger.records import Record
from ledger.signing.keys import PublicKey
from verifier.programs import audit
from verifier.programs.checkout import require_acknowledgement
from verifier.programs.tasks import rates
from verifier.programs.tasks.scoring import Scoring

Run = Callable[[Benchmark, Sequence[Answer], Judged, Record, Options], tuple[Judged, bool]]
"""Runs the answers again in the sandbox, and says whether the environment was the recorded one."""


def check(asked: Audit, run: Run) -> Iterator[Check]:
    """Prove that each file of tasks can be read, and each verdict follows from its evidence."""
    for record in asked.records:
        subject = next(iter(judged.results(record)), record.label)
        try:
            with failing_closed():
                if record.step == judged.IMPORT:
                    found = benchmarks.parse(asked.read(record.outputs[judged.TASKS]), subject)
                    yield _readable(subject, count(len(found.tasks), "task"))
                elif record.step == judged.REPLAY:
                    yield from audit.as_recorded(
                        subject, _check_replay(subject, record, asked, run)
                    )
        except UsageError:
            raise
        except LedgerError as error:
            yield from_error(subject, "samples", error)


def check_files(
    paths: Sequence[Path], options: Options, trusted: Sequence[PublicKey] | None
) -> Iterable[Check]:
    """Check that files of tasks or answers can be read. They claim no result, and are unsigned."""
    for path in paths:
        try:
            data = documents.read_bytes(path)
            if benchmarks.holds_tasks(data, str(path)):
                size = count(len(benchmarks.parse(data, str(path)).tasks), "task")
            else:
                size = count(len([*lines.records(data, "tasks-line", str(path))]), "answer")
            detail = f"it holds {size}, and no verdict to check: ledger replay judges answers"
            yield Check(str(path), "tasks", Status.SKIPPED, detail)
        except LedgerError as error:
            yield from_error(str(path), "tasks", error)
        if trusted is not None:
            yield Check(str(path), "trust", Status.FAILED, "such a file carries no signature")


def _readable(subject: str, size: str) -> Check:
    return Check(subject, "tasks", Status.OK, f"a file of {size}", Standing.RECORDED)


def _check_replay(subject: str, record: Record, asked: Audit, run: Run) -> Iterator[Check]:
    """Check that stored verdicts = those that the tasks, the answers and the descriptions give."""
    stored = Judged.stored(record, asked.read)
    benchmark = benchmarks.parse(asked.read(record.inputs[judged.TASKS]), judged.TASKS)
    answers, named = benchmarks.own_answers(benchmark), "canonical"
    if digest := record.inputs.get(judged.RESPONSES):
        found = benchmarks.parse_answers(asked.read(digest), benchmark, judged.RESPONSES)
        answers, named = list(found.given), found.model
    described = descriptions.parse(asked.read(record.outputs[descriptions.NAME]))

    def faults() -> Iterator[str]:
        if named and not models.is_same(named, stored.model):
            yield f"it judges the answers of {named} under the name {stored.model}"
        again = Scoring(benchmark, stored.rules, described).judge(stored.model, answers)
        if replace(again, samples=()) != replace(stored, samples=()):
            yield "what it says of its tasks does not follow from how their own answers ended"
        yield from _not_following(stored.samples, again.samples)

    shown = f"{count(len(answers), 'verdict')} follow from what the programs reported"
    checks = audit.apply(subject, "samples", faults, shown)
    yield from checks
    yield from rates.warnings(subject, stored)
    if (mode := asked.options.mode) and checks[0].status is Status.OK:
        require_acknowledgement(asked.options.acknowledge_code_execution, f"--mode {mode}")
        try:
            replayed, is_same_place = run(benchmark, answers, stored, record, asked.options)
        except UnavailableError as error:
            yield from_error(subject, mode, error)
        else:
            yield from against_replay(subject, mode, stored, replayed, is_same_place)


def _not_following(stored: Sequence[Sample], again: Sequence[Sample]) -> Iterator[str]:
    if len(stored) != len(again):
        yield f"it has {count(len(stored), 'verdict')} on {count(len(again), 'answer')}"
        return
    different = [(old, new) for old, new in zip(stored, again, strict=True) if old != new]
    # Whether QCEC answers depends on the machine, and a sample left undecided claims nothing.
    wrong = [old for old, new in different if not (_is_unsettled(old) or _is_unsettled(new))]
    for old in wrong:
        yield f"the verdict on sample {old.sample} of {old.task_id} does not follow from its run"
    if not wrong and any(_is_unsettled(new) for _, new in different):
        raise UnavailableError(UNSETTLED)


def _is_unsettled(sample: Sample) -> bool:
    return sample.passed is None and (sample.equivalence_method or "").endswith(UNSETTLED)


def against_replay(
    subject: str, mode: str, stored: Judged, replayed: Judged, is_same_place: bool
) -> Iterator[Check]:
    """Check that each recorded verdict = the replayed one or, to certify, that their totals are.

    A task that counted and does not work here cannot be replayed. One that was set apart as broken
    and works in the same environment was wrongly left out.
    """
    lost, faults = list[str](), list[str]()
    for old, new in zip(stored.tasks, replayed.tasks, strict=True):
        if old.status in judged.COUNTED and new.status not in judged.COUNTED:
            lost.append(f"{new.task_id}, which is {new.status} here ({new.detail})")
        elif old.status not in judged.COUNTED and new.status in judged.COUNTED:
            detail = f"{old.task_id} was set apart as {old.status}, and works here"
            if is_same_place and old.status != judged.FLAKY:
                faults.append(detail)
            else:
                yield Check(subject, "movement", Status.WARNING, detail)
    pairs = zip(stored.samples, replayed.samples, strict=True)
    both = [(a, b) for a, b in pairs if a.passed is not None and b.outcome != "set_apart"]
    moved = [
        f"sample {old.sample} of {old.task_id} was {old.outcome}, and is {new.outcome}"
        + (" with other verdicts" if old.outcome == new.outcome else "")
        for old, new in both
        if _verdicts(old) != _verdicts(new)
    ]
    before, after = (sum(bool(pair[side].passed) for pair in both) for side in (0, 1))
    if mode == "strict":
        faults += moved
    else:
        yield from (
            Check(subject, "movement", Status.WARNING, d) for d in moved[: audit.MAX_FAULTS]
        )
        faults += [f"passed {before:,}, replayed {after:,}"] if before != after else []
    elsewhere = "" if is_same_place else ", in another environment than the recorded one"
    same = "verdict on each" if mode == "strict" else "number of passes"
    shown = f"the same {same} of {count(len(both), 'sample')}{elsewhere}"
    checks = audit.apply(subject, mode, lambda: (fault + elsewhere for fault in faults), shown)
    yield from (check for check in checks if not lost or check.status is not Status.OK)
    if lost:
        detail = f"{count(len(lost), 'task')} could not be replayed, such as {lost[0]}"
        advice = ": LEDGER_PYTHON names the environment" if stored.has_tests else ""
        yield Check(subject, mode, Status.SKIPPED, detail + advice)
    if apart := len(stored.samples) - sum(s.passed is not None for s in stored.samples):
        detail = f"{count(apart, 'answer')} in no rate, and not compared"
        yield Check(subject, mode, Status.NOT_APPLICABLE, detail)


def _verdicts(sample: Sample) -> list[object]:
    return [getattr(sample, name) for name in ("passed", *VERDICTS, EQUIVALENCE[0])]
