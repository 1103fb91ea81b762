"""Looking at a ledger or release: its log, or one result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ledger import records
from ledger.api.inspect import rating
from ledger.api.registry import kinds
from ledger.api.sources import Source, open_source
from ledger.checks import Check, Status, contained, exit_code
from ledger.errors import LedgerError, UsageError
from ledger.records import Record
from ledger.release import numbers
from ledger.release.location import PathLike
from ledger.results import Listing, Result, Row, Section
from verifier.engine import assessing

_SHOWN_FILES = 50


@dataclass(frozen=True)
class Shown(Result):
    facts: Row
    parts: Sequence[Section]
    checks: Sequence[Check]

    def data(self) -> dict[str, Any]:
        return {**self.facts, "checks": [check.facts() for check in self.checks]}

    def rows(self) -> Sequence[Row]:
        return list(self.facts["rows"] or self.facts["record"]["outputs"])

    def sections(self) -> Sequence[Section]:
        return self.parts

    def asides(self, form: str) -> Sequence[str]:
        warned = (check for check in self.checks if check.status is Status.WARNING)
        return [f"warning: {check.subject}: {check.check}: {check.detail}" for check in warned]

    @property
    def exit_code(self) -> int:
        return exit_code(self.checks)


def history(
    *,
    limit: int | None = 50,
    step: str = "",
    release_dir: PathLike | None = None,
    ledger: PathLike | None = None,
) -> Listing:
    """List the records, newest first. `step` keeps those whose step starts with it."""
    newest = "select record from records where starts_with(step, ?) order by record desc limit ?"
    with open_source(release_dir, ledger) as source:
        found = [source.record(r["record"]) for r in source.tables.look_up(newest, [step, limit])]
        rows = [
            {
                "index": record.index,
                "digest": record.digest,
                "step": record.step,
                "finished": record.finished,
                "retracted": source.retraction(record) is not None,
                "summary": summary(source, record, prefer_id=True),
            }
            for record in found
        ]
    return _Log("records", rows)


class _Log(Listing):
    def sections(self) -> Sequence[Section]:
        rows = [
            {
                "record": f"@{row['index']}",
                "digest": row["digest"][:12],
                "step": row["step"],
                "finished": row["finished"],
                "summary": f"RETRACTED {row['summary']}" if row["retracted"] else row["summary"],
            }
            for row in self.items
        ]
        return [Section(rows=rows)] if rows else super().sections()


def show(
    target: str,
    *,
    check: bool = True,
    release_dir: PathLike | None = None,
    ledger: PathLike | None = None,
) -> Shown:
    """Show a result's certificate, a record or a frozen number.

    With `check`, the verifier judges a result now. A number is always recomputed.
    """
    with open_source(release_dir, ledger) as source:
        try:
            found = source.resolve(target)
        except UsageError:
            if (frozen := source.frozen()) and target in frozen[1].values:
                return _number(source, frozen[0], target)
            raise
        record, whole = found.record, rating.case_around(source, found)
        kind, retraction = kinds().get(record.kind), whole.lineage.retractions.get(record.digest)
        facts = _describe(record)
        with contained():
            is_result = kind is not None and not retraction and bool(source.results(record))
            claims = list(kind.certificate(record, source.read)) if kind and is_result else []
            rows = [row for _, row in kind.rows(record, source.read)] if kind and is_result else []
        rated = rating.of_target(whole, found, check=is_result and check)
        doubts = list(assessing.check_premises(rated.case))
    reason = retraction.parameters["reason"] if retraction else None
    heading = [f"RETRACTED: {reason}"] if reason else []
    heading.append(f"Standing: {rated.link.standing} (weakest link: {rated.link}).")
    parts = [Section(found.label, heading), *claims]
    if is_result:
        parts.append(_checked(rated.checks))
    if doubts:
        parts.append(Section("Doubts", [f"{each.subject}: {each.detail}" for each in doubts]))
    premises = [
        {"name": name, "sha256": digest}
        for added in rated.case.judged
        for name, digest in added.outputs.items()
        if added.step == records.ADD and added != record and rated.case.publishes(digest)
    ]
    parts += [*_record_sections(record, facts), *_listed("Premises", premises)]
    identity = {"id": found.label, "digest": found.digest, "retracted": reason}
    facts = identity | rated.link.facts() | {"record": facts, "rows": rows, "premises": premises}
    return Shown(facts, parts, [*rated.checks, *doubts])


def _number(source: Source, freeze: Record, name: str) -> Shown:
    found, _ = rating.of_number(rating.whole_case(source, name), freeze, name)
    number, checks = found.number, [found.check, *found.doubts(None, Status.FAILED)]
    lines = [
        f"{name} = {numbers.brief(found.frozen)} {number.unit}".rstrip(),
        number.description,
        f"Query: {' '.join(number.sql.split())}",
        f"Standing: {found.link.standing} (weakest link: {found.link}).",
    ]
    facts = {"id": name, "record": _describe(freeze), "rows": [found.row()]} | found.link.facts()
    return Shown(facts, [Section(lines=list(filter(None, lines))), _checked(checks)], checks)


def summary(source: Source, record: Record, *, prefer_id: bool = False) -> str:
    """Describe a record in one line, or say why that cannot be done."""
    kind = kinds().get(record.kind)
    try:
        with contained():
            ids = ", ".join(source.results(record)) if prefer_id else ""
            return ids or (kind.summary(record, source.read) if kind else "")
    except LedgerError as error:
        return f"({error})"


def _checked(checks: Sequence[Check]) -> Section:
    if not checks:
        return Section("Checked", ["Nothing: these are the producer's claims."])
    verdict = {0: "Passed", 1: "FAILED", 3: "INCOMPLETE"}[exit_code(checks)]
    rows = [{"check": c.check, "status": c.status.value, "detail": c.detail} for c in checks]
    warned = ", with warnings" if any(c.status is Status.WARNING for c in checks) else ""
    return Section("Checked", [f"{verdict} just now{warned}."], rows)


def _describe(record: Record) -> Row:
    plain = ("index", "digest", "origin", "step", "version", "parameters", "environment", "notes")
    return {name: getattr(record, name) for name in (*plain, "started", "finished")} | {
        "inputs": [{"name": name, "sha256": digest} for name, digest in record.inputs.items()],
        "outputs": [
            {"name": name, "sha256": digest, "bytes": record.sizes[name]}
            for name, digest in record.outputs.items()
        ],
        "signers": [key.id for key in record.signers],
    }


def _record_sections(record: Record, facts: Row) -> list[Section]:
    def pairs(name: str) -> list[str]:
        listed = ", ".join(f"{key} = {value}" for key, value in facts[name].items())
        return [f"{name.capitalize()}: {listed}"] if listed else []

    lines = [
        f"Record {record.index} of {record.origin}: {record.digest}",
        f"Step: {record.step}, version {record.version}, finished {record.finished}",
        f"Signed by: {', '.join(facts['signers'])}. To pin the signer, use verify --trust.",
        *pairs("parameters"),
        *pairs("notes"),
        *pairs("environment"),
    ]
    files = [*_listed("Inputs", facts["inputs"]), *_listed("Outputs", facts["outputs"])]
    return [Section("Signed", lines), *files]


def _listed(title: str, files: Sequence[Row]) -> list[Section]:
    more = [f"The first {_SHOWN_FILES} of {len(files):,}:"] if len(files) > _SHOWN_FILES else []
    return [Section(title, more, files[:_SHOWN_FILES])] if files else []
