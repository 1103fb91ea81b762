"""The interface through which a kind of evidence brings its schemas, tables and checks.

The store, the log and the signatures know no science. A third party adds a kind by naming a `Kind`
in the entry point group `ledger.kinds`. Its steps are called `<kind>/<step>`. A built-in kind has
one `Kind` for each sort of result, called a part, whose steps share a prefix of their own.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

from ledger.checks import Check, Doubt
from ledger.disk.schemas import Schema
from ledger.footprints import Footprint
from ledger.output.style import Style
from ledger.records import Record
from ledger.results import Result, Row, Section
from ledger.runtime import shadowing
from ledger.runtime.executor import Executor
from ledger.signing.keys import PublicKey
from ledger.versions import Versions

if TYPE_CHECKING:
    from ledger.api.audit.reproduce import Reproduction
    from ledger.api.sources import Source
    from ledger.api.workspace import Workspace
    from ledger.release.suites import Suite

Read = Callable[[str], bytes]
"""Gives an object's bytes, checked against its digest.

Raises UnavailableError if a snapshot withholds it, and LedgerError if it is missing or damaged.
"""

Columns = Mapping[str, str]
"""Column names and their DuckDB types, in order."""

Mode = Literal["strict", "certification"]
"""The levels that run steps again."""
Level = Literal["integrity", "full", Mode]
"""How much a verification checks. Each level after `full` includes `full`."""


@dataclass(frozen=True)
class Number:
    """A number to freeze: a query, and what a reader needs in order to place its value."""

    name: str
    sql: str
    description: str = ""
    unit: str = ""
    printed: str = ""
    """Where a manuscript prints it, such as "Table 2"."""
    tolerance: float = 0.0
    table: bool = False
    """Whether the value is all the query's rows, and not one cell."""
    digits: int | None = None
    """Decimal places in print."""
    style: Style = field(default_factory=Style)
    """The rest of how it is printed."""


@dataclass(frozen=True)
class Options:
    """What a verification checks. A mode, or a cross-check, includes `full`."""

    full: bool = False
    mode: Mode | None = None
    tolerance: float = 1e-6
    """How far a step that cannot be repeated bit for bit may move in a strict replay."""
    cross_check: bool = False
    acknowledge_code_execution: bool = False
    executor: Executor = field(default_factory=Executor)

    @property
    def level(self) -> Level:
        """The level that `full` and `mode` ask for together."""
        return self.mode or ("full" if self.full else "integrity")


@dataclass(frozen=True)
class Audit:
    """What a kind is asked to judge. Signatures are valid; nothing else may be assumed."""

    records: Sequence[Record]
    """This kind's records under judgement, with their ancestors, in log order; none retracted."""
    read: Read
    made_by: Callable[[str], Sequence[Record]]
    """The unretracted records, of any kind, that have this digest among their outputs."""
    options: Options
    path: Callable[[str], Path]
    """Works as `read` does, but gives the object's file, for one too large to hold in memory."""
    abandoned: Mapping[int, int] = field(default_factory=dict)
    """The steps that were superseded and on which nothing rests, each with its successor."""


@dataclass(frozen=True)
class ReportSection:
    """A section of the report. Its Jinja template sees `data`; its script sees `DATA[name]`."""

    name: str
    label: str
    template: Path
    data: Row
    script: Path | None = None


@dataclass(frozen=True)
class DiffSection:
    """What `diff` compares of a kind's results, besides their ids, and under which heading."""

    query: str
    """SQL that gives the column `record`, and a column for each value to compare."""
    caption: Callable[[Row], str]
    name: str = "entries"


@dataclass(frozen=True, kw_only=True)
class ForeignFiles:
    """Another tool's JSON result files, which `verify` and `import` then take as they are."""

    description: str
    resembles: Callable[[Path], bool]
    """It must be true of a damaged file too, so that the damage is reported."""
    mark: str
    """A top-level key that every such file has, and that a file which only describes them lacks."""
    check: Callable[[Sequence[Path], Options, Sequence[PublicKey] | None], Iterable[Check]]
    """Checks the files. If keys are given, one of them must have signed each file."""
    store: Callable[[Sequence[Path], "Workspace", Executor], Result]


@dataclass(frozen=True)
class Checkout:
    """A folder in another tool's layout, and the manifest that it was held against."""

    subject: str
    folder: Path
    manifest: Path


@dataclass(frozen=True, kw_only=True)
class ForeignFolder:
    """Another tool's layout of a release, for `verify`, `reproduce`, `dashboard` and `import`."""

    description: str
    resembles: Callable[[Path], bool]
    check: Callable[[Checkout, Options], tuple[Sequence[Check], Row]]
    """Gives the checks of the level `full`, and further keys for the JSON report."""
    versions: Callable[[Checkout], Versions]
    reproduce: Callable[[Checkout, "Reproduction"], "Reproduction"]
    """Adds the folder's stated numbers to a report that so far covers its integrity."""
    title: str
    report: Callable[[Path, Path | None], ReportSection | None]
    store: Callable[[Path, Path | None, "Workspace"], Result]
    """Imports the folder. Like `report`, it is also given the value of `--manifest`."""


@dataclass(frozen=True)
class Kind:
    """A kind of evidence, or one part of it. Only the first three fields are required."""

    name: str
    steps: Mapping[str, Mapping[str, Schema]]
    """Every step of the kind, and the schemas of its outputs by name (not each need be there)."""
    check: Callable[[Audit], Iterable[Check]]
    """The checks of `--full` and of the replays. Those of a result have its id as their subject."""
    tables: Mapping[str, Columns] = field(default_factory=dict)
    """Each also gets the column `record`, and hides the rows of retracted records."""
    rows: Callable[[Record, Read], Iterable[tuple[str, Row]]] = lambda record, read: ()
    """A record's rows, each with its table's name. They may depend on nothing else."""
    results: Callable[[Record, Read], Mapping[str, str]] = lambda record, read: {}
    """The ids by which people know a record's outputs, and the digest that each stands for."""
    summary: Callable[[Record, Read], str] = lambda record, read: ""
    """One line on what the step gave, for `why` and `show`."""
    certificate: Callable[[Record, Read], Sequence[Section]] = lambda record, read: ()
    """What a result claims, for `show`, which adds what was checked and who signed."""
    numbers: Callable[[Sequence[Record], Read], Iterable[Number]] = lambda records, read: ()
    """What `freeze` freezes when no suite file says."""
    cautions: Callable[[Record, Read], Mapping[str, str]] = lambda record, read: {}
    """Digests that `freeze` warns about before it publishes them, each with the reason."""
    evaluator: str | None = None
    """The version of the kind's verifier, for reports."""
    meanings: Mapping[str, str] = field(default_factory=dict)
    """What each of its checks shows, by the check's name, for the report."""
    report: Callable[["Source", Mapping[str, str]], ReportSection | None] | None = None
    """Gives its section. It is told whether each result is `verified`, `unchecked` or `failed`."""
    diff: DiffSection | None = None
    select: Callable[["Suite", "Workspace"], Sequence[str]] = lambda suite, workspace: ()
    """The digests of the results that a suite file asks for, which `freeze` then publishes."""
    files: ForeignFiles | None = None
    folder: ForeignFolder | None = None
    recorded_steps: Collection[str] = ()
    """The steps that carry no proof. They stand as `recorded`, or `replayed` after a replay."""
    doubts: Callable[[Record, Read], Iterable[Doubt]] = lambda record, read: ()
    """What limits a record's standing at every level. It is asked often, so it must be quick."""
    premises: Callable[[Record], Collection[str]] = lambda record: ()
    """The names of the inputs for which a record's proof holds no matter how they were made."""
    footprint: Callable[[Record], Footprint | None] = lambda record: None
    """The files of the author's working folder that a record wrote, if it wrote any."""
    step_tables: Mapping[str, Collection[str]] | None = None
    """The tables to which each step adds rows, so that damage to one step spoils no other table."""
    outdated: Callable[["Suite", "Workspace"], Mapping[int, str]] = lambda suite, workspace: {}
    """The records whose command or inputs have changed since, by index, each with the reason."""
    corrected: Mapping[str, Mapping[str, Collection[str]]] = field(default_factory=dict)
    """For a table, each column that came with a correction, and the older columns it changed."""
    audit_queries: Collection[str] = ()
    """The SQL of numbers that only count the verdicts on doubted results, and share no doubt."""
    labels: Callable[[Record, Read], Iterable[str]] = lambda record, read: ()
    """What must be said of any number that depends on a record's rows, as in "excited state"."""

    def tables_of(self, step: str) -> Collection[str]:
        """Name the tables that may hold rows of this step."""
        return self.tables if self.step_tables is None else self.step_tables.get(step, ())


Kinds = Mapping[str, Kind]
"""The installed kinds and parts, by the prefix of their steps, which `Record.kind` gives."""


def deferred(name: str) -> Callable[..., Any]:
    """Stand for the function `module:function`, whose module then loads only when it is called.

    Every command loads every `Kind`, so this keeps a hook's code out of those that do not need it.
    """
    return partial(_call, name)


def _call(name: str, *arguments: object, **keywords: object) -> Any:
    with shadowing.explained():
        return resolve_name(name)(*arguments, **keywords)
