"""Starts or resumes a run of `run-model` in its folder, and reports and records how it ended."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ledger.api.programs.report import BenchmarkOutcome
from ledger.api.programs.run_model.options import RunOptions
from ledger.api.workspace import Workspace
from ledger.disk import documents, files, schemas
from ledger.errors import LedgerError, UsageError
from ledger.formats.programs import lines, steps
from ledger.formats.programs.prompts import Prompt
from ledger.output.progress import note
from ledger.records import Step
from ledger.results import Row
from ledger.store import lock
from ledger.versions import Versions
from producers.programs.live.journal import PromptState
from producers.programs.live.requests import Generation, request_for
from producers.programs.live.run import Caller
from verifier.programs import live_runs

SUMMARY = "run-summary.json"
SUPERSEDED = "superseded"

_IDENTITY = {
    "provider": "provider",
    "route": "route",
    "requested_model": "model",
    "benchmark_release": "release",
    "prompt_source_sha256": "prompt file",
    "prompt_ids_sha256": "selection of prompts or samples",
}


class LiveRun(BenchmarkOutcome):
    @property
    def exit_code(self) -> int:
        return 1 if self.facts.get("error_prompts") or self.facts.get("stopped") else 0


@contextmanager
def opened(
    options: RunOptions, wanted: Row, generation: Generation, prompts: Sequence[Prompt]
) -> Iterator[tuple[Row, list[PromptState]]]:
    """Start or resume the run, lock its folder, and yield its manifest and each prompt's state."""
    folder = Path(options.output_dir)
    fresh = files.is_vacant(folder)
    run = dict(wanted if fresh else _resumed(folder, wanted, options))
    if fresh:
        with files.new_folder(folder) as partial:
            _describe(partial, run, generation, prompts)
    with ExitStack() as stack:
        try:
            stack.enter_context(lock.held(folder, wait=False))
        except TimeoutError as error:
            raise UsageError(f"another run is writing to {folder}") from error
        if change := _changed_setting(run, wanted):
            _start_over(folder, change)
            run["generation_config"] = wanted["generation_config"]
            _describe(folder, run, generation, prompts)
        yield run, [PromptState.load(folder, request_for(run, generation, p)) for p in prompts]


def _describe(
    folder: Path, run: dict[str, Any], generation: Generation, prompts: Sequence[Prompt]
) -> None:
    """Write the requests and then the manifest, which gets their digest."""
    listed = lines.dump(request_for(run, generation, prompt) for prompt in prompts)
    run["request_set_sha256"] = documents.sha256(listed)
    files.write(folder / steps.REQUESTS, listed)
    files.write(
        folder / steps.RUN_MANIFEST, f"{json.dumps(run, indent=2, sort_keys=True)}\n".encode()
    )


def _changed_setting(run: Row, wanted: Row) -> str | None:
    for key, now in wanted["generation_config"].items():
        if (before := run.get("generation_config", {}).get(key)) != now:
            return f"another {key}: {before}, not {now}"
    return None


def _start_over(folder: Path, change: str) -> None:
    """Set the failed attempts aside, so that new settings apply. No answer may have been given."""
    for path in folder.glob("records/*.json"):
        state = schemas.load(documents.read_bytes(path), "programs-prompt-state", str(path))
        if state["active_attempt"] or any(a["status"] != "error" for a in state["attempts"]):
            raise UsageError(f"{folder} holds a run with {change}")
    aside = folder / SUPERSEDED / str(len(list(folder.glob(f"{SUPERSEDED}/*"))) + 1)
    files.write(aside / steps.RUN_MANIFEST, documents.read_bytes(folder / steps.RUN_MANIFEST))
    for name in ("records", "raw", steps.ATTEMPTS, steps.RESPONSES):
        if (folder / name).exists():
            (folder / name).rename(aside / name)
    note(f"Nothing was answered yet, so the new settings apply. Earlier attempts are in {aside}.")


def _shortfalls(states: Sequence[PromptState], run: Row) -> tuple[Row, list[str]]:
    """Count the answers that are empty, refused or cut off, and say what to do about them."""
    found = Counter(state.shortfall for state in states)
    facts = {f"{name}_prompts": found[name] for name in ("empty", "refused", "cut_off")}
    if not any(facts.values()):
        return facts, []
    said = [
        f"Of those answered, {found['empty']:,} empty, {found['refused']:,} refused and "
        f"{found['cut_off']:,} cut off."
    ]
    cut = [state.response for state in states if state.response and state.shortfall == "cut_off"]
    if cut:
        spent = sum(not response["generated_code"] for response in cut)
        why = f" For {spent:,}, it was spent before any answer began, as by a model's reasoning."
        said.append(
            f"The limit was {run['generation_config']['max_output_tokens']:,} tokens."
            f"{why if spent else ''} Start a new run with a larger --max-output-tokens."
        )
    return facts, said


def conclude(
    run: Row,
    states: Sequence[PromptState],
    caller: Caller,
    skipped: int,
    versions: Versions,
    workspace: Workspace | None,
) -> LiveRun:
    """Write the run's summary, and record the run in `workspace` if no prompt is pending."""
    folder = states[0].folder
    failed, pending = sum(s.failed for s in states), sum(not s.response for s in states)
    answered = len(states) - failed - pending
    facts = {key: run[key] for key in ("run_id", "provider", "route")} | {
        "model": run["requested_model"],
        "selected_prompts": len(states),
        "successful_prompts": answered,
        "error_prompts": failed,
        "pending_prompts": pending,
        "complete": answered == len(states),
        "attempted_this_invocation": len(caller.attempted),
        "skipped_this_invocation": skipped,
        "stopped": caller.stopped,
    }
    said = [f"{run['run_id']}: {answered:,} answered, {failed:,} failed, {pending:,} pending."]
    counted, advice = _shortfalls(states, run)
    facts, said = facts | dict(counted), said + advice
    if caller.stopped:
        said.append(f"Stopped: {caller.stopped}.")
    if any(attempt.get("credential_redacted") for s in states for attempt in s.attempts):
        said.append("A reply held the API key, which was removed before it was stored.")
    if pending or failed:
        said.append(f"To go on, add --resume{' --retry-errors' if failed else ''}.")
    said.append(f"The answers are in {folder / steps.RESPONSES}.")
    stored = LiveRun(said, facts | _places(Path()), versions)
    files.write(folder / SUMMARY, f"{stored.to_json()}\n".encode())
    record = _record(workspace, run, states) if workspace and not pending else None
    if record is not None:
        said.append(f"Recorded in the ledger as @{record}.")
    return LiveRun(said, facts | _places(folder) | {"record": record}, versions)


def _resumed(folder: Path, wanted: Row, options: RunOptions) -> Row:
    path = folder / steps.RUN_MANIFEST
    if not path.is_file():
        files.require_vacant(folder)
    if not options.resume:
        raise UsageError(f"{folder} already holds a run: add --resume, or choose another folder")
    run: Row = schemas.load(documents.read_bytes(path), "programs-run-manifest", str(path))
    compared = {what: (run.get(key), wanted[key]) for key, what in _IDENTITY.items()}
    compared["run id"] = run.get("run_id"), options.run_id or run.get("run_id") or ""
    for what, (before, now) in compared.items():
        if before != now:
            raise UsageError(f"{folder} holds a run with another {what}: {before}, not {now}")
    return run


def _places(folder: Path) -> dict[str, str]:
    return {
        "output_dir": str(folder),
        "response_file": str(folder / steps.RESPONSES),
        "attempt_file": str(folder / steps.ATTEMPTS),
        "run_manifest": str(folder / steps.RUN_MANIFEST),
    }


def _record(workspace: Workspace, run: Row, states: Sequence[PromptState]) -> int:
    kept = [steps.RUN_MANIFEST, steps.REQUESTS, steps.ATTEMPTS, steps.RESPONSES]
    kept += [name for state in states for name in state.raw_names()]
    outputs = {name: documents.read_bytes(states[0].folder / name) for name in kept}
    digests = {name: documents.sha256(data) for name, data in outputs.items()}
    contents = {digests[name]: data for name, data in outputs.items()}
    if fault := next(live_runs.faults(digests, contents.__getitem__), None):
        raise LedgerError(f"the run was not recorded: {fault}")
    parameters = {"model": run["requested_model"], "run_id": run["run_id"]}
    return workspace.append([Step(steps.GENERATE, outputs, parameters=parameters)])[0].index
