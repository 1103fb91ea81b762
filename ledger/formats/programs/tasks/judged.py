"""The verdicts on one model's answers to a file of tasks, and the steps that record them."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Self

from ledger.disk import documents, schemas
from ledger.errors import LedgerError
from ledger.formats.programs.cells import EQUIVALENCE, VERDICTS
from ledger.formats.programs.tasks.benchmark import id_of
from ledger.kinds import Columns, Read
from ledger.records import Record
from ledger.results import Row
from ledger.versions import FORMAT, Versions

IMPORT = "tasks/import"
"""This step stores a file of tasks."""
SUPPLY = "tasks/responses"
"""This step stores a file of answers that was made elsewhere."""
REPLAY = "tasks/replay"
"""This step reads tasks and answers, and writes the verdicts with what each program reported."""

TASKS = "benchmark"
RESPONSES = "responses"
NAME = "verdicts.json"
SCHEMA = "tasks-verdicts"

SOUND, UNTRIED, BROKEN, FLAKY, VACUOUS = "sound", "untried", "broken", "flaky", "vacuous"
COUNTED = (SOUND, UNTRIED)
"""A task counts if its own answer always passes here, or if it has none."""

COLUMNS: dict[str, Columns] = {
    "benchmark_tasks": dict.fromkeys(("benchmark", "task_id", "status", "detail"), "VARCHAR"),
    "task_samples": dict.fromkeys(("benchmark", "rules", "model", "task_id"), "VARCHAR")
    | {"sample": "INTEGER", "counted": "BOOLEAN", "passed": "BOOLEAN"}
    | {"outcome": "VARCHAR", "error_type": "VARCHAR"}
    | dict.fromkeys((*VERDICTS, *EQUIVALENCE), "BOOLEAN")
    | {"equivalence_method": "VARCHAR"},
}


@dataclass(frozen=True)
class TaskStatus:
    """What running a task's own answer showed about the task."""

    task_id: str
    status: str
    detail: str = ""


@dataclass(frozen=True)
class Sample:
    """One answer, judged. The fields from `execution` on are those of a cell, for a circuit."""

    task_id: str
    sample: int
    outcome: str
    """This is `passed`, `failed`, `timeout` or `empty`; or `outage`, `undecided` or `set_apart`."""
    passed: bool | None
    """The last three outcomes are neither a pass nor a failure, and are in no rate."""
    error_type: str | None = None
    message: str = ""
    execution: bool | None = None
    assembly: bool | None = None
    signature: bool | None = None
    ordered: bool | None = None
    parameter: bool | None = None
    equivalent: bool | None = None
    equivalence_method: str | None = None
    only_measurements_differ: bool | None = None


@dataclass(frozen=True)
class Judged:
    benchmark_sha256: str
    has_tests: bool
    rules: str
    model: str
    tasks: Sequence[TaskStatus]
    samples: Sequence[Sample]

    @classmethod
    def parse(cls, data: bytes, what: str) -> Self:
        return documents.typed(schemas.load_versioned(data, SCHEMA, what), cls, what)

    @classmethod
    def stored(cls, record: Record, read: Read) -> Self:
        if NAME not in record.outputs:
            raise LedgerError(f"{record.label} lacks {NAME}")
        return cls.parse(read(record.outputs[NAME]), NAME)

    @property
    def benchmark(self) -> str:
        return id_of(self.benchmark_sha256)

    def dump(self) -> bytes:
        lists = {"tasks": [*map(vars, self.tasks)], "samples": [*map(_stated, self.samples)]}
        return documents.dump({"format": FORMAT, **vars(self), **lists})

    def sample_rows(self) -> Iterator[Row]:
        lead = {"benchmark": self.benchmark, "rules": self.rules, "model": self.model}
        for sample in self.samples:
            own = {name: value for name, value in vars(sample).items() if name != "message"}
            yield lead | own | {"counted": sample.passed is not None}

    def task_rows(self) -> Iterator[Row]:
        return ({"benchmark": self.benchmark, **asdict(task)} for task in self.tasks)

    def versions(self, run_type: str = "supplied_evaluation") -> Versions:
        return versions(self.benchmark, self.has_tests, self.rules, run_type)


def versions(benchmark: str, has_tests: bool, rules: str, run_type: str) -> Versions:
    """Name the rules by which a benchmark's answers are read and judged."""
    predicate = "unit-tests" if has_tests else "equivalence"
    return Versions(
        run_type=run_type,
        benchmark_release=benchmark,
        evaluator_version=f"artifact-ledger-evaluator-1.0.0-{rules}",
        predicate_version=f"artifact-ledger-{predicate}-1.0.0",
    )


def results(record: Record) -> dict[str, str]:
    """Return a record's results by id. A replay's id covers its inputs: verdicts can coincide."""
    if record.step == IMPORT and TASKS in record.outputs:
        return {id_of(record.outputs[TASKS]): record.outputs[TASKS]}
    if record.step == REPLAY and NAME in record.outputs:
        return {f"replay-{record.recipe[:6]}{record.outputs[NAME][:6]}": record.outputs[NAME]}
    return {}


def _stated(sample: Sample) -> Row:
    return {
        name: value for name, value in vars(sample).items() if name == "passed" or value is not None
    }
