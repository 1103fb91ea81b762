"""The interface through which a kind of evidence brings its schemas, tables and checks.

The store, the log and the signatures know no science. A third party adds a kind by naming a `Kind`
in the entry point group `ledger.kinds`. Its steps are called `<kind>/<step>`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ledger.checks import Check
from ledger.disk.schemas import Schema
from ledger.records import Record
from ledger.results import Row, Section
from ledger.runtime.executor import Executor

Read = Callable[[str], bytes]
"""An object's bytes, checked against its digest.

Raises UnavailableError if a snapshot withholds it, and LedgerError if it is missing or damaged.
"""

Columns = Mapping[str, str]
"""Column names and their DuckDB types, in order."""

Mode = Literal["strict", "certification"]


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
    """Decimal places in LaTeX."""


@dataclass(frozen=True)
class Options:
    """How deep a verification goes. A mode, or a cross-check, includes `full`."""

    full: bool = False
    mode: Mode | None = None
    tolerance: float = 1e-6
    """In Ha, for the steps that a strict replay cannot repeat bit for bit."""
    cross_check: bool = False
    acknowledge_code_execution: bool = False
    executor: Executor = field(default_factory=Executor)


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
    """As `read`, but gives the object's file, for one too large to hold in memory."""


@dataclass(frozen=True)
class Kind:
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
