"""Judges a release: its files against each other, then its stated numbers against its cells."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import TypedDict, get_args

from ledger.checks import Check, Standing, Status, from_error
from ledger.errors import LedgerError, UsageError, failing_closed
from ledger.formats.programs.cells import EQUIVALENCE, Cell
from ledger.formats.programs.release import Release
from ledger.formats.programs.tables import Tables
from ledger.kinds import Mode
from ledger.output.text import count
from verifier.programs import claims, consistency, metrics
from verifier.programs.claims import Claim
from verifier.programs.metrics import Summary

MAX_FAULTS = 50
"""At most this many faults are shown for each rule, since a wholly wrong file has thousands."""

_ORDERED = ("ordered_count", "parameter_count")
_DESIGN = """
select count(distinct target) as target_signatures,
  count(*) filter (identifiable) as identifiable_prompts,
  count(*) filter (cohort = 'pilot') as pilot_prompts,
  count(*) filter (cohort = 'extension') as extension_prompts,
  (select count(*) from repeats) as repeat_rows,
  (select count(distinct model) from repeats) as repeat_models,
  (select count(distinct prompt_id) from repeats) as repeat_prompts,
  (select count(distinct run) from repeats) as repeat_runs
from prompts
"""


@dataclass(frozen=True)
class Figures:
    """Every number that is recomputed from a release's tables."""

    summary: Summary
    design: Summary
    models: Sequence[Summary]
    repeatability: Sequence[Summary]

    def by_name(self) -> dict[tuple[str, str], float | None]:
        """Index the numbers by model and metric. The model is empty for an overall number."""
        values = {("", name): value for name, value in (self.summary | self.design).items()}
        for row in (*self.models, *self.repeatability):
            values |= {(row["model"], name): value for name, value in row.items()}
            for run, rate in enumerate(row.get("signature_rates", ()), 1):
                values[row["model"], f"run_{run}_signature_rate"] = rate
        return values


class StatedNumber(TypedDict):
    """A number that the release states, beside the value that its cells give."""

    name: str
    model: str | None
    frozen: float | None
    recomputed: float | None
    matches: bool


@dataclass
class Findings:
    checks: list[Check] = field(default_factory=list)
    numbers: list[StatedNumber] = field(default_factory=list)
    unchecked: list[Claim] = field(default_factory=list)
    """The release states these numbers, and holds nothing to recompute them from."""
    figures: Figures | None = None


def figures(tables: Tables) -> Figures:
    """Recompute the totals, the benchmark's sizes, and each model's rates and repeatability."""
    with metrics.database(tables) as connection:
        [design] = metrics.select(connection, _DESIGN)
        for row in metrics.select(connection, metrics.SPLITS.format(source_rows="source_rows")):
            design |= {f"{row['split']}_{name}": row[name] for name in row if name != "split"}
        return Figures(
            metrics.summary(connection),
            design,
            metrics.by_model(connection),
            metrics.repeatability(connection),
        )


def with_ordered(tables: Tables, replayed: Sequence[Cell]) -> Tables:
    """Fill in from a replay the ordered and parameter verdicts that the release did not record.

    A replay's sixth verdict prevails, since it sees inside the gates that a program made up.
    """
    found = {(cell.model, cell.prompt_id): cell for cell in replayed}
    cells = []
    for row in tables["cells"]:
        cell = found.get((row["model"], row["prompt_id"]))
        if cell and row["ordered"] is None and cell.signature == row["signature"]:
            row = {**row, "ordered": cell.ordered, "parameter": cell.parameter}
        if cell and cell.equivalence_method and row["execution"]:
            row = {**row, **{name: getattr(cell, name) for name in EQUIVALENCE}}
        cells.append(row)
    return {**tables, "cells": cells}


def judge(subject: str, release: Release, tables: Callable[[], Tables]) -> Findings:
    """Check that a release's files agree, and that each stated number = its recomputed value."""
    findings = Findings(list(_files(subject, release)))
    try:
        with failing_closed():
            findings.figures = figures(tables())
            _numbers(subject, list(claims.stated(release)), findings.figures, findings)
    except UsageError:
        raise
    except LedgerError as error:
        findings.checks.append(from_error(subject, "number", error))
    findings.checks = as_recorded(subject, findings.checks)
    return findings


def as_recorded(subject: str, checks: Iterable[Check]) -> list[Check]:
    """Mark what checks establish. Records that agree prove no verdict: only a replay earns one."""
    marked = []
    for check in checks:
        if check.subject == subject and check.status is Status.OK and not check.establishes:
            if check.check in get_args(Mode):
                check = replace(check, establishes=Standing.REPLAYED)
            elif check.check in ("cells", "samples"):
                detail = f"{check.detail}; only --mode runs the programs again"
                check = replace(check, detail=detail, establishes=Standing.RECORDED)
        marked.append(check)
    return marked


def apply(subject: str, name: str, rule: Callable[[], Iterable[str]], shown: str) -> list[Check]:
    """Run a rule. Return a failed check for each fault, or one passed check that says `shown`."""
    try:
        with failing_closed():
            remaining = iter(rule())
            faults = list(islice(remaining, MAX_FAULTS))
            if more := sum(1 for _ in remaining):
                faults.append(f"and {count(more, 'more fault')}")
    except LedgerError as error:
        return [from_error(subject, name, error)]
    found = [Check(subject, name, Status.FAILED, fault) for fault in faults]
    return found or [Check(subject, name, Status.OK, shown)]


def _files(subject: str, release: Release) -> Iterator[Check]:
    for name, rule, part, shown in (
        ("cells", consistency.reports, "", "each follows from its recorded circuit and its target"),
        ("cell_audit", consistency.cell_audit, "cell-audit", "its verdicts follow from its tapes"),
        ("splits", consistency.splits, "", "no row or source file is in two splits"),
        ("repeatability", consistency.repeats, "repeats", "a row for each model, prompt and run"),
    ):
        if part and not release.has(part):
            yield Check(subject, name, Status.NOT_APPLICABLE, "the release does not carry one")
        else:
            yield from apply(subject, name, partial(rule, release), shown)
    try:
        panels = release.panels.values()
    except LedgerError:
        return  # The check of the cells has said why.
    if stale := sum(release.files.get(p.report) != p.stated_sha256.lower() for p in panels):
        detail = f"the roster has {count(stale, 'stale digest')}; those in the manifest are used"
        yield Check(subject, "report_digests", Status.WARNING, detail)


def _numbers(subject: str, stated: Sequence[Claim], found: Figures, findings: Findings) -> None:
    values, numbers, faults = found.by_name(), dict[str, StatedNumber](), list[str]()
    for claim in stated:
        value = values.get((claim.model, claim.metric))
        if value is None and claim.metric in _ORDERED:
            findings.unchecked.append(claim)
            continue
        holds, name, model = claim.holds(value), claim.name, claim.model or None
        if not holds:
            faults.append(f"{claim.stated_in} gives {name} as {claim.value}, not {value}")
        if name not in numbers or not holds:
            numbers[name] = StatedNumber(
                name=name, frozen=claim.value, recomputed=value, matches=holds, model=model
            )
    findings.numbers += numbers.values()
    faults += claims.impossible(findings.unchecked, values)
    shown = f"{count(len(numbers), 'stated number')}, recomputed from the cells"
    findings.checks += apply(subject, "number", lambda: faults, shown)
    for metric in _ORDERED:
        if found.summary[metric] is None:
            total = next(c.value for c in stated if c.name == metric)
            detail = (
                f"the stated {metric} of {total}, and each model's, is unchecked: it needs the "
                "cell audit, or a replay (verify --mode strict)"
            )
            # The number is the subject, since the cells themselves stand no worse for it.
            unchecked = Check(metric, metric, Status.NOT_APPLICABLE, detail, Standing.UNCHECKED)
            findings.checks.append(unchecked)
