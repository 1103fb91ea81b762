"""A release in PQID-Bench's layout: opening it, and reporting on its reproduction."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

from ledger.api.audit.reproduce import Reproduction
from ledger.api.programs import report
from ledger.api.sources import Source, open_source
from ledger.checks import Standing, Status
from ledger.disk.files import existing
from ledger.errors import LedgerError, UsageError
from ledger.formats.programs import steps, tables
from ledger.formats.programs.cells import Cell
from ledger.formats.programs.layout import is_checkout
from ledger.formats.programs.release import Release
from ledger.kinds import Checkout, Mode
from ledger.output.text import count
from ledger.records import Record
from ledger.release import location
from ledger.release.location import PathLike
from ledger.results import Row, Section
from ledger.runtime import collector
from verifier.engine.links import Link
from verifier.engine.paths import is_loose
from verifier.integrity import inspection
from verifier.programs import audit, audited
from verifier.programs.checkout import details, unexamined, versions
from verifier.programs.metrics import EXPRESSIONS

_OF_REPEATS = re.compile("repeat_|run_|mean_signature_rate|signature_range_pp|signature_gwet")


@dataclass(frozen=True)
class BenchmarkReproduction(Reproduction):
    figures: audit.Figures | None = None
    unchecked: Sequence[Row] = ()
    """The release states these numbers, and they could not be recomputed."""

    def _rated(self) -> list[tuple[str, Row]]:
        return [*super()._rated(), *((number["name"], number) for number in self.unchecked)]

    def data(self) -> dict[str, object]:
        summary = self.figures.summary if self.figures else dict.fromkeys(EXPRESSIONS)
        own = {"canonical_parity": self.passed, "unchecked_numbers": [*map(dict, self.unchecked)]}
        return summary | details(self.figures) | own | super().data()

    def rows(self) -> Sequence[Row]:
        if not self.figures:
            return []
        lead = report.heading("summary", self.made_with)
        lead |= {"source": self.subject, "canonical_parity": self.passed}
        return report.csv_rows(lead, self.figures.summary, self.figures.models)

    def sections(self) -> Sequence[Section]:
        if not self.figures:
            return [self.verdict()]
        wrong = {number["model"] for number in self.numbers if not number["matches"]}
        repeats = {row["model"]: _repeat_columns(row) for row in self.figures.repeatability}
        models = [
            report.model_row(row)
            | repeats.get(row["model"], {})
            | {"as stated": row["model"] not in wrong}
            for row in self.figures.models
        ]
        design = [{"number": name, "count": value} for name, value in self.figures.design.items()]
        absent = [c for c in self.checks if c.status is Status.NOT_APPLICABLE]
        return [
            report.summary_section(self.figures.summary),
            Section("Design", rows=design),
            report.models_section(models),
            Section(lines=[f"not applicable: {c.check}: {c.detail}" for c in absent]),
            self.verdict(),
        ]


@contextmanager
def open_release(
    release_dir: PathLike | None, manifest: PathLike | None = None, ledger: PathLike | None = None
) -> Iterator[Release]:
    """Open a checkout whose manifest holds, or the latest benchmark in a ledger or a release."""
    with open_with_cells(release_dir, manifest, ledger) as (release, _):
        yield release


@contextmanager
def open_with_cells(
    release_dir: PathLike | None, manifest: PathLike | None, ledger: PathLike | None
) -> Iterator[tuple[Release, Callable[[], Sequence[Row]]]]:
    """Open a release as `open_release` does, with a function that reads its frozen cells."""
    if folder := checkout_at(release_dir, ledger):
        release = verified(folder, manifest)
        yield release, lambda: audited.cells(release)
        return
    if manifest:
        raise UsageError("--manifest goes with a --release-dir in PQID-Bench's layout")
    if release_dir and is_loose(Path(release_dir)):
        raise UsageError(f"{release_dir} is not a PQID-Bench release, a snapshot or a ledger")
    with open_source(release_dir, ledger) as source:
        if not (imported := standing(source, steps.TABULATE)):
            raise UsageError(
                f"{release_dir or 'the ledger'} holds no benchmark of programs: "
                "name one with --release-dir, or use ledger import"
            )
        latest = imported[-1]
        yield steps.release_of(latest, source.read), lambda: stored_tables(source, latest)["cells"]


def stored_tables(source: Source, record: Record) -> tables.Tables:
    """Read an imported benchmark's tables. Its cells take any ordered verdicts from a replay."""
    found: tables.Tables = {t: tables.stored(record, t, source.read) for t in tables.COLUMNS}
    for replay in standing(source, steps.REPLAY):
        if steps.is_archived_replay(replay, record):
            cells = [Cell(**row) for row in tables.stored(replay, "cells", source.read)]
            found = audit.with_ordered(found, cells)
    return found


def checkout_at(release_dir: PathLike | None, ledger: PathLike | None) -> Path | None:
    """Give the checkout that is named, or the working folder if it is one and nothing is named."""
    folder = existing(release_dir) if release_dir else Path()
    return folder if (release_dir or not location.named(ledger)) and is_checkout(folder) else None


def verified(folder: Path, manifest: PathLike | None) -> Release:
    """Open a checkout, and fail unless its files are as its manifest lists them."""
    other = existing(manifest) if manifest else None
    checks = inspection.of_release(folder, other)[0].checks
    if faults := [check.detail for check in checks if check.status is Status.FAILED]:
        more = f", and {count(len(faults) - 1, 'more fault')}" if len(faults) > 1 else ""
        raise LedgerError(f"{folder} fails its manifest: {faults[0]}{more}")
    return Release.of_folder(folder, other)


def standing(source: Source, step: str) -> list[Record]:
    """List the published, unretracted records of a step, in log order."""
    query = "select record from records where step = ? order by record"
    found = [source.record(row["record"]) for row in source.tables.look_up(query, [step])]
    published = [r for r in found if not source.snapshot or r.index in source.snapshot.records]
    return [record for record in published if record.step == step and not source.retraction(record)]


@collector.paused()
def reproduce(checkout: Checkout, integrity: Reproduction) -> Reproduction:
    """Add a checkout's stated numbers. What can be read is judged, even if the manifest fails."""
    release = Release.of_folder(checkout.folder, checkout.manifest)
    found = audit.judge(checkout.subject, release, lambda: tables.of_release(release))
    replayed = [c.status for c in integrity.checks if c.check in get_args(Mode)]
    earned = Status.OK in replayed and not {Status.FAILED, Status.SKIPPED} & {*replayed}
    numbers = [{**number, **_standing_of(number, earned)} for number in found.numbers]
    reason = "it needs the cell audit, or a replay"
    unchecked = [
        {"name": claim.name, "model": claim.model or None, "frozen": claim.value}
        | {**Link(Standing.UNCHECKED, claim.name, reason).facts()}
        for claim in found.unchecked
    ]
    checks = [*integrity.checks, *found.checks]
    if earned and not any(check.establishes is Standing.UNCHECKED for check in integrity.checks):
        # The replay has just recounted them, and the checks that it made say so.
        unchecked, checks = [], [c for c in checks if c.establishes is not Standing.UNCHECKED]
    checks += unexamined(checkout.subject, release, found.figures)
    whole = replace(
        integrity,
        level=f"{count(len(numbers), 'number')} recomputed",
        checks=checks,
        made_with=versions(checkout),
        numbers=numbers,
    )
    return BenchmarkReproduction(**vars(whole), figures=found.figures, unchecked=unchecked)


def _standing_of(number: audit.StatedNumber, replayed: bool) -> Row:
    """A number follows from the cells, so it stands as they do."""
    name = number["name"]
    if not number["matches"]:
        return {}
    if _OF_REPEATS.match(name.rpartition(".")[2]):
        return Link(Standing.RECORDED, name, "the later repeat runs cannot be replayed").facts()
    if replayed:
        return Link(Standing.REPLAYED, name, "running the programs again gave its cells").facts()
    return Link(Standing.RECORDED, name, "it follows from cells that were not replayed").facts()


def _repeat_columns(row: Row) -> dict[str, str]:
    return {
        "mean of repeats": report.percent(row["mean_signature_rate"]),
        "range (points)": f"{row['signature_range_pp']:.2f}",
    }
