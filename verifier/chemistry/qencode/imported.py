"""Holds each imported entry to the verdict that was recorded with it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TypedDict

from ledger.checks import Check, Doubt, Standing, Status, attempt, from_error
from ledger.disk import schemas
from ledger.errors import LedgerError, UnavailableError
from ledger.kinds import Audit, Read
from ledger.records import Record
from verifier.chemistry.policy import require
from verifier.chemistry.qencode import audit, entry
from verifier.chemistry.qencode.certification import Produce, replay
from verifier.chemistry.qencode.entry import ForeignEntry
from verifier.chemistry.qencode.layout import ENTRY_FILE, OUTPUTS, TIE_CHECK, VERDICT_FILE, VERSION


class Verdict(TypedDict):
    """The document `verdict.json`. `checks` gives each check's `status` and `detail`, by name."""

    schema: str
    entry_sha256: str
    policy: str
    verdict: str
    checks: Mapping[str, Mapping[str, str]]


def verdict_on(digest: str, checks: Sequence[Check]) -> Verdict:
    """Write down what the checks of an entry found, to be stored beside it."""
    return Verdict(
        schema=f"{OUTPUTS[VERDICT_FILE]}/1",
        entry_sha256=digest,
        policy=VERSION,
        verdict=_sum_up(check.status for check in checks),
        checks={c.check: {"status": c.status.value, "detail": c.detail} for c in checks},
    )


def load(record: Record, read: Read) -> tuple[ForeignEntry, Verdict]:
    """Read the entry and the verdict that an import recorded. Neither is checked here."""
    fault = f"{record.label} must have the outputs {ENTRY_FILE} and {VERDICT_FILE}"
    require(record.outputs.keys() == OUTPUTS.keys(), fault)
    verdict = schemas.load(read(record.outputs[VERDICT_FILE]), OUTPUTS[VERDICT_FILE], VERDICT_FILE)
    return entry.load(read(record.outputs[ENTRY_FILE]), ENTRY_FILE), verdict


def results(record: Record, read: Read) -> Mapping[str, str]:
    """Give the id of an imported entry, and its digest."""
    return {load(record, read)[0].id: record.outputs[ENTRY_FILE]}


def is_tied(recorded: Verdict) -> bool:
    """Tell whether the audit found the file's basis states to be its molecule's determinants."""
    return recorded["checks"].get(TIE_CHECK, {}).get("status") == Status.OK


def doubts(record: Record, read: Read) -> list[Doubt]:
    """Return the doubt that a verdict casts on its entry. A true record of it does not lift it."""
    _, recorded = load(record, read)
    if recorded["verdict"] == "consistent":
        return []
    finding = gravest_finding(recorded)
    if recorded["verdict"] == "failed":
        return [Doubt(Standing.UNSOUND, f"its audit failed at {finding}")]
    return [Doubt(Standing.UNCHECKED, f"its audit could not check {finding}")]


def gravest_finding(recorded: Verdict) -> str:
    """Return the first failure, or else skip, or else warning, with the name of its check."""
    for status in (Status.FAILED, Status.SKIPPED, Status.WARNING):
        for name, found in sorted(recorded["checks"].items()):
            if found["status"] == status:
                return f"{name}: {found['detail']}"
    return ""


def check(asked: Audit, produce: Produce) -> Iterator[Check]:
    """Prove that auditing each imported entry again gives the verdict that was recorded."""
    imports = []
    for record in asked.records:
        try:
            imports.append((record, *load(record, asked.read)))
        except LedgerError as error:
            yield from_error(record.label, "verdict", error)
    audits = audit.check_all([each for _, each, _ in imports], asked.options.executor, full=True)
    for (record, foreign, recorded), checks in zip(imports, audits, strict=True):
        test = partial(_check_verdict, recorded, foreign, record.outputs[ENTRY_FILE], checks)
        yield attempt(foreign.id, "verdict", test)
        if asked.options.cross_check and recorded["verdict"] == "consistent":
            yield audit.cross_check(foreign, checks)
        elif asked.options.cross_check:
            reason = "the entry was not imported as consistent, so it has no true energy to confirm"
            yield Check(foreign.id, "cross-check", Status.NOT_APPLICABLE, reason)
    standing = [foreign for _, foreign, recorded in imports if recorded["verdict"] != "failed"]
    yield from replay(standing, asked.options, produce)


def _check_verdict(
    recorded: Verdict, foreign: ForeignEntry, digest: str, checks: Sequence[Check]
) -> str:
    """A wrong entry that was recorded as wrong is a true record, and passes."""
    stated = {name: found["status"] for name, found in recorded["checks"].items()}
    require(recorded["entry_sha256"] == digest, "the verdict is on another entry")
    require(
        recorded["verdict"] == _sum_up(stated.values()),
        f"the recorded checks do not add up to the verdict {recorded['verdict']}",
    )
    unmade = [c for c in checks if c.status is Status.SKIPPED and stated.get(c.check) != c.status]
    require(
        foreign.ansatz == "hea" or stated.get("circuit") in (Status.SKIPPED, Status.FAILED),
        "the file holds no circuit, so none can have been checked",
    )
    for now in checks:
        was = stated.get(now.check, "absent")
        # Another machine may have lacked PySCF, which does no harm if the check passes now.
        caught_up = was == Status.SKIPPED and now.status is not Status.FAILED
        # A verdict may leave the Hamiltonian untied, as those of the first release all do.
        modest = now.check == TIE_CHECK and was != Status.OK
        require(
            was == now.status or modest or caught_up or now in unmade,
            f"{now.check} is recorded as {was}, but is {now.status}: {now.detail}",
        )
    if unmade:
        raise UnavailableError(f"{unmade[0].check} cannot be checked again: {unmade[0].detail}")
    extra = stated.keys() - {now.check for now in checks}
    require(not extra, f"the audit has no check {min(extra, default='')}")
    return f"recorded as {recorded['verdict']}, and the audit agrees"


def _sum_up(statuses: Iterable[str]) -> str:
    found = set(statuses)
    if Status.FAILED in found:
        return "failed"
    return "incomplete" if Status.SKIPPED in found else "consistent"
