"""Decides what must run to judge the answers to a file of tasks, and what follows from it.

The benchmark's own answers run first. A task is set apart, with all its answers, unless its own
answer passes at every seed and an answer that does nothing fails. The exception is a task with no
answer of its own, which is counted as `untried`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from ledger.formats.programs import descriptions, replies
from ledger.formats.programs.cells import EMPTY, EQUIVALENCE, TIMEOUT, VERDICTS
from ledger.formats.programs.descriptions import Descriptions
from ledger.formats.programs.program import PASSED, TOLERANT, Program, Runnable, Trial
from ledger.formats.programs.prompts import Response
from ledger.formats.programs.tasks import assembling, judged
from ledger.formats.programs.tasks.benchmark import Answer, Benchmark, Task
from ledger.formats.programs.tasks.judged import Judged, Sample, TaskStatus
from verifier.programs import circuits
from verifier.programs.circuits import Ending
from verifier.programs.scoring import refusal

LEAST_SEEDS = 3
MOST_SEEDS = 10
"""A task's own answer runs at the first seeds, and at the others too if the tests are quick."""

_ALWAYS = ("ModuleNotFoundError", "ImportError", "SyntaxError", "PermissionError", TIMEOUT)
"""Another seed would not mend these errors, so the answer is not run again."""


@dataclass(frozen=True)
class Scoring:
    """The rules for one benchmark, applied to what its programs reported so far."""

    benchmark: Benchmark
    rules: str
    described: Descriptions

    @cached_property
    def modules(self) -> tuple[str, ...]:
        return assembling.modules(self.benchmark)

    def own(self, task: Task, seed: int) -> Runnable:
        """Return the program of a task's own answer."""
        answer = Answer(0, Response(task.task_id, "", "", task.reference))
        if not task.test:
            return Program(answer.response.program(TOLERANT), tolerant=True)
        return self._trial(task, assembling.program(task, answer, TOLERANT), seed)

    def control(self, task: Task) -> Trial:
        """Return an answer that does nothing, and that every real test fails."""
        return self._trial(task, f"def {task.entry_point}(*_, **__): raise SystemExit", 0)

    def first_round(self, tasks: Sequence[Task]) -> Iterator[Runnable]:
        """Yield each task's own answer, and the control of its test."""
        for task in tasks:
            yield from [self.own(task, 0)] if task.reference else []
            yield from [self.control(task)] if task.test else []

    def repeats(self, tasks: Sequence[Task], seeds: int) -> Iterator[Runnable]:
        """Yield the own answers at further seeds, unless the first round settled their fate."""
        for task in tasks:
            if task.test and task.reference and self._error(self.own(task, 0)) not in _ALWAYS:
                yield from (self.own(task, seed) for seed in range(1, seeds))

    def program(self, answer: Answer, seed: int = 0) -> Runnable:
        """Return what is run to judge an answer."""
        task = self.benchmark.tasks[answer.task_id]
        if not task.test:
            return Program(answer.response.program(self.rules), tolerant=self.rules == TOLERANT)
        return self._trial(task, assembling.program(task, answer, self.rules), seed)

    def programs(self, answers: Sequence[Answer], tasks: Sequence[TaskStatus]) -> list[Runnable]:
        """List the answers that must run: those with code, to a task that counts."""
        counted = {task.task_id for task in tasks if task.status in judged.COUNTED}
        due = (a for a in answers if a.task_id in counted and not _is_outage(a))
        return [program for program in map(self.program, due) if not refusal(program.code)]

    def status(self, task: Task) -> TaskStatus:
        """Say whether a task can tell right answers from wrong ones here."""
        if not task.test:
            ending = self._ending(self.own(task, 0))
            if ending.circuits:
                return TaskStatus(task.task_id, judged.SOUND)
            return TaskStatus(task.task_id, judged.BROKEN, _why(ending) or "it leaves no circuit")
        if not self._error(self.control(task)):
            return TaskStatus(task.task_id, judged.VACUOUS, "an answer that does nothing passes")
        if not task.reference:
            return TaskStatus(task.task_id, judged.UNTRIED, "it has no canonical solution")
        least = 1 if self._error(self.own(task, 0)) in _ALWAYS else LEAST_SEEDS
        more = (self.own(task, seed) for seed in range(least, MOST_SEEDS))
        trials = [self.own(task, seed) for seed in range(least)]
        trials += takewhile(lambda trial: trial.key in self.described, more)
        failures = [ending for ending in map(self._ending, trials) if ending.error]
        if not failures:
            return TaskStatus(task.task_id, judged.SOUND)
        if len(failures) == len(trials):
            return TaskStatus(task.task_id, judged.BROKEN, _why(failures[0]))
        detail = f"it fails {len(failures)} times of {len(trials)}: {_why(failures[0])}"
        return TaskStatus(task.task_id, judged.FLAKY, detail)

    def asked(self, answers: Sequence[Answer]) -> list[Task]:
        """List the tasks that have an answer, in the benchmark's order."""
        answered = {answer.task_id for answer in answers}
        return [task for task in self.benchmark.tasks.values() if task.task_id in answered]

    def judge(self, model: str, answers: Sequence[Answer]) -> Judged:
        """Give every task its status, and every answer its verdict."""
        found = {task.task_id: self.status(task) for task in self.asked(answers)}
        tasks = [found.get(name, TaskStatus(name, "unanswered")) for name in self.benchmark.tasks]
        samples = [self._sample(answer, found[answer.task_id]) for answer in answers]
        benchmark = self.benchmark
        return Judged(benchmark.sha256, benchmark.has_tests, self.rules, model, tasks, samples)

    def _sample(self, answer: Answer, status: TaskStatus) -> Sample:
        place = answer.task_id, answer.sample
        if status.status not in judged.COUNTED:
            return Sample(*place, "set_apart", None)
        if _is_outage(answer):
            return Sample(*place, "outage", None)
        ending, task = self._ending(self.program(answer)), self.benchmark.tasks[answer.task_id]
        failure = {EMPTY: "empty", TIMEOUT: "timeout"}.get(ending.error or "", "failed")
        failed = Sample(*place, failure, False, ending.error, ending.message)
        if task.test:
            return failed if ending.error else Sample(*place, "passed", True)
        expected = self._ending(self.own(task, 0)).circuits[0]
        cell = circuits.judge("", answer.response, ending, expected.signature, expected)
        outcome = {True: "passed", False: failure, None: "undecided"}[cell.equivalent]
        verdicts = {name: getattr(cell, name) for name in (*VERDICTS, *EQUIVALENCE)}
        return replace(failed, outcome=outcome, passed=cell.equivalent, **verdicts)

    def _trial(self, task: Task, code: str, seed: int) -> Trial:
        given = assembling.preamble(task)
        return Trial(given, code, task.test, task.entry_point, seed, self.modules)

    def _ending(self, program: Runnable) -> Ending:
        """Read how a program ended. A trial has no error only if its test ran to its end."""
        if refused := refusal(program.code):
            return refused
        description = descriptions.of(program, self.described)
        if isinstance(program, Program):
            return circuits.read(description)
        if description == PASSED:
            return Ending()
        ending = circuits.read(description)
        return ending if ending.error else Ending(error="InvalidDescription")

    def _error(self, program: Runnable) -> str | None:
        return self._ending(program).error


def _is_outage(answer: Answer) -> bool:
    return answer.response.finish_reason in replies.OUTAGES


def _why(ending: Ending) -> str:
    return ": ".join(filter(None, [ending.error, " ".join(ending.message.split())]))
