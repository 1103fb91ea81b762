"""An auditor's signed statement of what they checked."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from ledger.api.audit.verify import verify
from ledger.api.workspace import own_key
from ledger.checks import Status
from ledger.disk import encoding, files
from ledger.errors import LedgerError, UsageError
from ledger.kinds import Mode, Options
from ledger.release import cosignatures
from ledger.release.location import PathLike
from ledger.results import Outcome
from ledger.runtime import environment


@dataclass(frozen=True)
class Cosigned(Outcome):
    @property
    def exit_code(self) -> int:
        return 0 if self.facts["result"] == "passed" else 3


def cosign(
    path: PathLike,
    *,
    full: bool = False,
    mode: Mode | None = None,
    auditor: str = "",
    out: PathLike | None = None,
    trust: PathLike | Sequence[PathLike] | None = None,
    tolerance: float = Options.tolerance,
    cross_check: bool = False,
    acknowledge_code_execution: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    key: PathLike | None = None,
    require: str | None = None,
) -> Cosigned:
    """Verify a release and sign the outcome, in a file beside it. A failure is never signed."""
    encoding.require_utf8(auditor, "the auditor's name")
    release, signer = files.existing(path).resolve(), own_key(key)
    name = f"{release.name}.{signer.public.raw[:4].hex()}.cosignature.json"
    destination = Path(out) if out else release.with_name(name)
    if destination.resolve().is_relative_to(release):
        raise UsageError("a co-signature goes beside the release, whose bytes must not change")
    if out and destination.exists():
        raise UsageError(f"{destination} exists, and is not replaced")
    report = verify(
        path,
        full=full,
        mode=mode,
        trust=trust,
        tolerance=tolerance,
        cross_check=cross_check,
        acknowledge_code_execution=acknowledge_code_execution,
        jobs=jobs,
        scheduler=scheduler,
        require=require,
    )
    if not report.valid:
        raise LedgerError(f"will not vouch for a release that fails: {report.errors[0]}")
    if not (digest := report.facts["manifest_sha256"]):
        raise UsageError(f"{path} has no manifest to co-sign: freeze it first")
    if (tenure := report.authority.tenures.get(signer.public)) and tenure.ended:
        raise UsageError(
            f"record {tenure.until} of this release has {tenure.ended} the key {signer.public.id}, "
            "so its co-signature would count for nothing: give another with --key"
        )

    # A replay in which nothing ran must not be signed under a replay's name.
    level = "full" if mode and not report.survey.replayed else report.level
    results = Counter(each.link.standing.value for each in report.survey.results)
    numbers = Counter(number["standing"] for number in report.survey.numbers)
    warned = [check for check in report.checks if check.status is Status.WARNING]
    audit = {
        "auditor": auditor,
        "level": level,
        "standing": report.standing.value,
        "standings": {"results": dict(results), "numbers": dict(numbers)},
        "extent": report.extent(),
        "tolerance": tolerance,
        "cross_check": cross_check,
        "result": "passed" if report.passed else "incomplete",
        "checks": report.tally(),
        "warnings": [f"{c.check}: {c.detail}" for c in warned],
        "skipped": [f"{c.check}: {c.detail}" for c in report.checks if c.status is Status.SKIPPED],
        "versions": asdict(report.versions()),
        "environment": environment.describe(),
        "time": environment.now(),
    }
    files.write(destination, cosignatures.sign(digest, audit, signer))
    line = f"Wrote {destination}: {audit['result']} at level {level}, by {signer.public.id}."
    closing = f"The weakest standing is {report.standing}. {report.extent()}".rstrip()
    facts = {"path": str(destination), "key": signer.public.id, "manifest_sha256": digest}
    stated = {name: audit[name] for name in ("level", "result", "standing", "standings", "extent")}
    skipped = report.messages(Status.SKIPPED)
    lines = [f"warning: {each}" for each in report.warnings] + [f"SKIPPED: {s}" for s in skipped]
    doubts = {"warnings": report.warnings, "skipped": skipped}
    return Cosigned([*lines, line, closing], facts | stated | doubts)
