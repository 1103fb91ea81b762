"""Every check of a QEncode entry, in order, and the verdict that they add up to."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ledger.checks import Check, Status, from_error
from ledger.disk import documents
from ledger.errors import LedgerError, UnavailableError
from ledger.runtime.executor import Executor
from ledger.signing.keys import PublicKey
from verifier.chemistry.findings import Findings, numerics
from verifier.chemistry.policy import require
from verifier.chemistry.qencode import entry as files
from verifier.chemistry.qencode.entry import ForeignEntry

VERSION = "qencode-policy/1"
VERDICT_SCHEMA = "qencode-verdict"

_PHYSICS = ("hamiltonian", "reference", "start-state", "circuit", "tier")


def check_all(
    entries: Sequence[ForeignEntry],
    executor: Executor,
    *,
    full: bool,
    trusted: Sequence[PublicKey] | None = None,
) -> list[list[Check]]:
    """Each entry's checks: its hash, id and signature, and if `full` its energies."""
    physics = _check_physics(entries, executor) if full else [[] for _ in entries]
    return [
        [*_check_integrity(entry, trusted), *more]
        for entry, more in zip(entries, physics, strict=True)
    ]


def verdict_document(digest: str, checks: Sequence[Check]) -> dict[str, Any]:
    return {
        "schema": f"{VERDICT_SCHEMA}/1",
        "entry_sha256": digest,
        "policy": VERSION,
        "verdict": _verdict(check.status for check in checks),
        "checks": {c.check: {"status": c.status.value, "detail": c.detail} for c in checks},
    }


def reason(verdict: Mapping[str, Any]) -> str:
    """The gravest finding of a verdict document, if it has any."""
    for status in (Status.FAILED, Status.SKIPPED, Status.WARNING):
        for name, found in sorted(verdict["checks"].items()):
            if found["status"] == status:
                return f"{name}: {found['detail']}"
    return ""


def check_verdict(
    recorded: Mapping[str, Any], entry: ForeignEntry, digest: str, checks: Sequence[Check]
) -> str:
    """A wrong entry that was recorded as wrong is a true record."""
    stated = {name: found["status"] for name, found in recorded["checks"].items()}
    require(recorded["entry_sha256"] == digest, "the verdict is on another entry")
    require(
        recorded["verdict"] == _verdict(stated.values()),
        f"the recorded checks do not add up to the verdict {recorded['verdict']}",
    )
    unmade = [c for c in checks if c.status is Status.SKIPPED and stated.get(c.check) != c.status]
    require(
        entry.ansatz == "hea" or stated.get("circuit") in (Status.SKIPPED, Status.FAILED),
        "the file holds no circuit, so none can have been checked",
    )
    for check in checks:
        was = stated.get(check.check, "absent")
        # Another machine may have lacked PySCF, which does no harm if the check passes now.
        caught_up = was == Status.SKIPPED and check.status is not Status.FAILED
        require(
            was == check.status or caught_up or check in unmade,
            f"{check.check} is recorded as {was}, but is {check.status}: {check.detail}",
        )
    for check in unmade:
        raise UnavailableError(f"{check.check} cannot be checked again: {check.detail}")
    extra = stated.keys() - {check.check for check in checks}
    require(not extra, f"the audit has no check {min(extra, default='')}")
    return f"recorded as {recorded['verdict']}, and the audit agrees"


def _verdict(statuses: Iterable[str]) -> str:
    found = set(statuses)
    if Status.FAILED in found:
        return "failed"
    return "incomplete" if Status.SKIPPED in found else "consistent"


def _check_integrity(entry: ForeignEntry, trusted: Sequence[PublicKey] | None) -> list[Check]:
    found = Findings()
    found.add("hash", lambda: files.check_hash(entry))
    found.add("id", lambda: files.check_id(entry))
    if trusted is None and not files.is_signed(entry):
        unsigned = Check(entry.id, "signature", Status.NOT_APPLICABLE, "the entry is unsigned")
        return [*found.about(entry.id), unsigned]
    found.add("signature", lambda: files.check_signature(entry, trusted))
    return found.about(entry.id)


def _check_physics(entries: Sequence[ForeignEntry], executor: Executor) -> list[list[Check]]:
    """Each entry's checks. The entries of one problem go to one worker, which solves it once."""
    problems = defaultdict(list)
    for position, entry in enumerate(entries):
        problems[documents.dump(entry.document["problem"])].append(position)
    groups = sorted(problems.values(), key=lambda group: -len(entries[group[0]].start))
    tasks = [[entries[position] for position in group] for group in groups]
    outcomes = executor.map(_check_problem, tasks, "Auditing entries")
    checks = {
        position: found
        for group, outcome in zip(groups, outcomes, strict=True)
        for position, found in zip(group, outcome, strict=True)
    }
    return [checks[position] for position in range(len(entries))]


def _check_problem(entries: Sequence[ForeignEntry]) -> list[list[Check]]:
    solved: dict[bytes, tuple[float, list[float]]] = {}
    outcomes = []
    for entry in entries:
        try:
            with numerics():
                outcomes.append(_check_entry(entry, solved).about(entry.id))
        except LedgerError as error:
            outcomes.append([from_error(entry.id, name, error) for name in _PHYSICS])
    return outcomes


def _check_entry(entry: ForeignEntry, solved: dict[bytes, tuple[float, list[float]]]) -> Findings:
    from verifier.chemistry.circuit.qubits import PauliSum
    from verifier.chemistry.qencode import physics, spectrum

    width = len(entry.start)
    operator = PauliSum(entry.terms(), width)
    seed = files.content_hash(entry.document)
    found = Findings()
    found.add(
        "hamiltonian",
        lambda: physics.check_hamiltonian(entry, spectrum.ground_energy(operator, width, seed)),
    )
    found.add("reference", lambda: physics.check_reference(entry, solved))
    found.add("start-state", lambda: physics.check_start(entry, operator))
    found.add("circuit", lambda: physics.check_circuit(entry, operator))
    found.add("tier", lambda: physics.check_tier(entry))
    return found
