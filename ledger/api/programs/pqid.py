"""A release in PQID-Bench's layout: opening it, and reporting on its reproduction."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ledger.api.audit.reproduce import Reproduction
from ledger.api.programs import report
from ledger.api.sources import Source, open_source
from ledger.checks import Status
from ledger.disk.files import existing
from ledger.errors import LedgerError, UsageError
from ledger.formats.programs import steps, tables
from ledger.formats.programs.layout import is_checkout
from ledger.formats.programs.release import Release
from ledger.kinds import Checkout
from ledger.output.text import count
from ledger.records import Record
from ledger.release import location
from ledger.release import manifest as manifests
from ledger.release.location import PathLike
from ledger.results import Row, Section
from verifier.integrity import inspection
from verifier.programs import audit
from verifier.programs.checkout import RUN_TYPE as RUN_TYPE
from verifier.programs.checkout import details, versions
from verifier.programs.metrics import EXPRESSIONS


@dataclass(frozen=True)
class BenchmarkReproduction(Reproduction):
    figures: audit.Figures | None = None

    def data(self) -> dict[str, Any]:
        summary = self.figures.summary if self.figures else dict.fromkeys(EXPRESSIONS)
        return summary | details(self.figures) | {"canonical_parity": self.passed} | super().data()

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
    if folder := checkout_at(release_dir, ledger):
        yield verified(folder, manifest)
        return
    with opened(release_dir, manifest, ledger) as source:
        yield steps.release_of(latest(source, release_dir), source.read)


def latest(source: Source, release_dir: PathLike | None) -> Record:
    if not (imported := standing(source, steps.TABULATE)):
        raise UsageError(
            f"{release_dir or 'the ledger'} holds no benchmark of programs: "
            "name one with --release-dir, or use ledger import"
        )
    return imported[-1]


def checkout_at(release_dir: PathLike | None, ledger: PathLike | None) -> Path | None:
    folder = existing(release_dir) if release_dir else Path()
    return folder if (release_dir or not location.named(ledger)) and is_checkout(folder) else None


@contextmanager
def opened(
    release_dir: PathLike | None, manifest: PathLike | None, ledger: PathLike | None
) -> Iterator[Source]:
    if manifest:
        raise UsageError("--manifest goes with a --release-dir in PQID-Bench's layout")
    if release_dir and _is_plain_folder(Path(release_dir)):
        raise UsageError(f"{release_dir} is not a PQID-Bench release, a snapshot or a ledger")
    with open_source(release_dir, ledger) as source:
        yield source


def verified(folder: Path, manifest: PathLike | None) -> Release:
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
    return [
        record
        for record in found
        if record.step == step
        and not source.retraction(record)
        and (not source.snapshot or record.index in source.snapshot.records)
    ]


def reproduce(checkout: Checkout, integrity: Reproduction) -> Reproduction:
    """Add a checkout's stated numbers. What can be read is judged, even if the manifest fails."""
    release = Release.of_folder(checkout.folder, checkout.manifest)
    found = audit.judge(checkout.subject, release, lambda: tables.of_release(release))
    whole = replace(
        integrity,
        level=f"{count(len(found.numbers), 'number')} recomputed",
        checks=[*integrity.checks, *found.checks],
        made_with=versions(checkout),
        numbers=found.numbers,
    )
    return BenchmarkReproduction(**vars(whole), figures=found.figures)


def _is_plain_folder(path: Path) -> bool:
    known = (path / manifests.NAME).exists() or location.is_ledger(location.inside(path))
    return path.is_dir() and not known


def _repeat_columns(row: Row) -> dict[str, str]:
    return {
        "mean of repeats": report.percent(row["mean_signature_rate"]),
        "range (points)": f"{row['signature_range_pp']:.2f}",
    }
