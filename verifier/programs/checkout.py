"""Judges a release in PQID-Bench's layout, and replays its programs if the level asks for that."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict

from ledger.checks import Check, Status, from_error
from ledger.errors import LedgerError, UnavailableError, UsageError
from ledger.formats.programs import tables
from ledger.formats.programs.cells import UNSETTLED, Cell
from ledger.formats.programs.prompts import Response
from ledger.formats.programs.release import Release
from ledger.kinds import Checkout, Options
from ledger.output.text import count
from ledger.results import Row
from ledger.runtime import collector
from ledger.runtime.executor import Executor
from ledger.versions import Versions
from verifier.programs import audit, differences
from verifier.programs.scoring import Panels, Replayed

RUN_TYPE = "canonical_reproduction"

Run = Callable[[str, Release, Panels, Executor, str], Replayed]
"""Runs each model's answers in the sandbox. The verifier is handed it, and imports no producer."""


@collector.paused()
def check(checkout: Checkout, options: Options, run: Run) -> tuple[list[Check], Row]:
    """Judge a folder, and give the keys of pqid-bench's own JSON report beside the checks."""
    release = Release.of_folder(checkout.folder, checkout.manifest)
    findings = judge_and_replay(checkout.subject, release, None, options, run)
    faults = [check for check in findings.checks if check.status is Status.FAILED]
    of_repeats = [c.detail for c in faults if "repeatability" in f"{c.check} {c.detail}"]
    checks = [*findings.checks, *unexamined(checkout.subject, release, findings.figures)]
    return checks, details(findings.figures) | {
        "summary": findings.figures and {**asdict(versions(checkout)), **findings.figures.summary},
        "release_parity_errors": [c.detail for c in faults if c.detail not in of_repeats],
        "repeatability_parity_errors": of_repeats,
    }


def unexamined(subject: str, release: Release, figures: audit.Figures | None) -> list[Check]:
    """Say how to get the totals of equivalence, if they are null. No release states them."""
    if not figures or figures.summary["equivalent_count"] is not None:
        return []
    detail = "the release states no equivalent_count; ledger replay decides it"
    if release.has("cell-audit"):
        detail += ", and so does ledger import, from the cell audit and with no program run"
    return [Check(subject, "equivalence", Status.NOT_APPLICABLE, detail)]


def versions(checkout: Checkout) -> Versions:
    """Give the versions that a release states. If they cannot be read, a check reports that."""
    with suppress(LedgerError):
        return Release.of_folder(checkout.folder, checkout.manifest).versions(RUN_TYPE)
    return Versions(RUN_TYPE)


def details(figures: audit.Figures | None) -> dict[str, object]:
    """Give the recomputed figures under the keys that pqid-bench's reports have."""
    return {
        "design": figures.design if figures else {},
        "by_model": list(figures.models) if figures else [],
        "repeatability": list(figures.repeatability) if figures else [],
    }


def judge_and_replay(
    subject: str, release: Release, found: tables.Tables | None, options: Options, run: Run
) -> audit.Findings:
    """Prove that the stated numbers follow from the cells. `found` are a ledger's own tables."""
    replay_checks = list[Check]()

    def evidence() -> tables.Tables:
        known = found or tables.of_release(release)
        if not options.mode:
            return known
        cells = [Cell(**row) for row in known["cells"]]
        checks, replayed = replay(subject, release, cells, options, run)
        replay_checks.extend(checks)
        return audit.with_ordered(known, replayed)

    findings = audit.judge(subject, release, evidence)
    findings.checks += audit.as_recorded(subject, replay_checks)
    if options.mode and findings.figures and findings.figures.design["repeat_runs"] > 1:
        findings.checks.append(_later_runs(subject, options.mode, findings.figures.design))
    return findings


def _later_runs(subject: str, mode: str, design: Row) -> Check:
    runs, rows = design["repeat_runs"], design["repeat_rows"]
    detail = (
        f"the {count(rows - rows // runs, 'cell')} of the {count(runs - 1, 'later repeat run')} "
        "cannot be replayed, since the release holds only the first run's answers"
    )
    return Check(subject, mode, Status.NOT_APPLICABLE, detail)


def replay(
    subject: str,
    release: Release,
    recorded: Sequence[Cell],
    options: Options,
    run: Run,
    responses: Mapping[str, Response] | None = None,
) -> tuple[list[Check], Sequence[Cell]]:
    """Prove that running the answers again gives the recorded cells, and give the new cells.

    The answers are one model's `responses`, or else the release's own.
    """
    require_acknowledgement(options.acknowledge_code_execution, f"--mode {options.level}")
    if not recorded:
        return [Check(subject, options.level, Status.FAILED, "there are no cells to replay")], []
    try:
        models = dict.fromkeys(cell.model for cell in recorded)
        wanted = {(cell.model, cell.prompt_id) for cell in recorded}
        answers = {m: release.responses(m) if responses is None else responses for m in models}
        panels = {m: {p: r for p, r in answers[m].items() if (m, p) in wanted} for m in models}
        replayed = run(subject, release, panels, options.executor, recorded[0].rules)
        decided = {(c.model, c.prompt_id) for c in recorded if c.equivalent is not None}
        for cell in replayed.cells:
            unsettled = (cell.equivalence_method or "").endswith(UNSETTLED)
            if unsettled and (cell.model, cell.prompt_id) in decided:
                raise UnavailableError(f"{cell.prompt_id} of {cell.model}: {UNSETTLED}")
    except UnavailableError as error:
        return [from_error(subject, options.level, error)], []
    if options.level == "certification":
        checks = differences.certification(subject, recorded, replayed.cells, release.exceptions)
    else:
        checks = differences.strict(subject, recorded, replayed.cells)
    detail = ", ".join(f"{name} {value}" for name, value in sorted(replayed.environment.items()))
    used = Check(subject, "evaluator", Status.OK, detail)
    return [used, replayed.references, *checks], replayed.cells


def require_acknowledgement(given: bool, what: str) -> None:
    """Refuse to run generated programs unless the user has allowed it."""
    if not given:
        raise UsageError(
            f"{what} runs programs that language models wrote, in a sandbox: "
            "allow that with --acknowledge-code-execution"
        )
