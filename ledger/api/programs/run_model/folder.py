"""Starting or resuming a live run in its folder, and reporting and recording how it ended."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ledger.api.workspace import Workspace
from ledger.disk import documents, files, schemas
from ledger.errors import LedgerError, UsageError
from ledger.formats.programs import lines, steps
from ledger.formats.programs.prompts import Prompt
from ledger.output.text import count
from ledger.records import Step
from ledger.results import Outcome
from ledger.store import lock
from ledger.versions import Versions
from producers.programs.live import requests as live_requests
from producers.programs.live.journal import PromptState
from verifier.programs import live_runs

SUMMARY = "run-summary.json"

_IDENTITY = {
    "provider": "provider",
    "route": "route",
    "requested_model": "model",
    "benchmark_release": "release",
    "prompt_source_sha256": "prompt file",
    "prompt_ids_sha256": "selection of prompts",
}


@dataclass(frozen=True)
class LiveRun(Outcome):
    made_with: Versions

    def versions(self) -> Versions:
        return self.made_with

    @property
    def exit_code(self) -> int:
        return int(bool(self.facts.get("error_prompts") or self.facts.get("stopped")))


@contextmanager
def opened(
    folder: Path,
    wanted: Mapping[str, Any],
    generation: live_requests.Generation,
    prompts: Sequence[Prompt],
    *,
    resume: bool,
    named: bool,
) -> Iterator[tuple[dict[str, Any], list[PromptState]]]:
    """The run's manifest and each prompt's state, under a lock. `named`: the user chose the id."""
    run = dict(wanted)
    if not (fresh := files.is_vacant(folder)):
        run = _resumed(folder, wanted, resume, named)
    requests = [live_requests.request(run, generation, prompt) for prompt in prompts]
    if fresh:
        listed = lines.dump(requests)
        run["request_set_sha256"] = documents.sha256(listed)
        with files.new_folder(folder) as partial:
            (partial / steps.REQUESTS).write_bytes(listed)
            text = json.dumps(run, indent=2, sort_keys=True)
            (partial / steps.RUN_MANIFEST).write_bytes(f"{text}\n".encode())
    with ExitStack() as stack:
        try:
            stack.enter_context(lock.held(folder, wait=False))
        except TimeoutError as error:
            raise UsageError(f"another run is writing to {folder}") from error
        yield run, [PromptState.load(folder, request) for request in requests]


def settle_interrupted(states: Sequence[PromptState], retry_uncertain: bool) -> None:
    uncertain = [state for state in states if state.active_attempt]
    if uncertain and not retry_uncertain:
        raise LedgerError(
            f"the run ended with {count(len(uncertain), 'request')} in flight "
            f"({uncertain[0].prompt_id}), which the provider may have answered and billed: "
            "--retry-uncertain logs that, and asks again"
        )
    for state in uncertain:
        state.give_up_on_interrupted()


def conclude(
    folder: Path,
    run: Mapping[str, Any],
    states: Sequence[PromptState],
    counts: tuple[int, int],
    stopped: str | None,
    versions: Versions,
    workspace: Workspace | None,
) -> LiveRun:
    """`counts` are the prompts that this invocation attempted, and that it found finished."""
    failed, pending = sum(s.failed for s in states), sum(not s.response for s in states)
    answered = len(states) - failed - pending
    facts = {key: run[key] for key in ("run_id", "provider", "route")} | {
        "model": run["requested_model"],
        "selected_prompts": len(states),
        "successful_prompts": answered,
        "error_prompts": failed,
        "pending_prompts": pending,
        "complete": answered == len(states),
        "attempted_this_invocation": counts[0],
        "skipped_this_invocation": counts[1],
        "stopped": stopped,
    }
    said = [f"{run['run_id']}: {answered:,} answered, {failed:,} failed, {pending:,} pending."]
    said += [f"Stopped: {stopped}."] * bool(stopped)
    if any(attempt.get("credential_redacted") for s in states for attempt in s.attempts):
        said.append("A reply held the API key, which was removed before it was stored.")
    if pending or failed:
        said.append(f"To go on, add --resume{' --retry-errors' * bool(failed)}.")
    said.append(f"The answers are in {folder / steps.RESPONSES}.")
    stored = LiveRun(said, facts | _places(Path()), versions)
    files.write(folder / SUMMARY, f"{stored.to_json()}\n".encode())
    facts["record"] = _record(workspace, folder, run, states) if workspace and not pending else None
    said += [f"Recorded in the ledger as @{facts['record']}."] * (facts["record"] is not None)
    return replace(stored, lines=said, facts=facts | _places(folder))


def _resumed(folder: Path, wanted: Mapping[str, Any], resume: bool, named: bool) -> dict[str, Any]:
    path = folder / steps.RUN_MANIFEST
    if not path.is_file():
        files.require_vacant(folder)
    if not resume:
        raise UsageError(f"{folder} already holds a run: add --resume, or choose another folder")
    run: dict[str, Any] = schemas.load(
        documents.read_bytes(path), "programs-run-manifest", str(path)
    )
    compared = {what: (run.get(key), wanted[key]) for key, what in _IDENTITY.items()}
    for key, value in wanted["generation_config"].items():
        compared[key] = run.get("generation_config", {}).get(key), value
    compared["run id"] = run.get("run_id"), wanted["run_id"] if named else run.get("run_id") or ""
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


def _record(
    workspace: Workspace, folder: Path, run: Mapping[str, Any], states: Sequence[PromptState]
) -> int:
    kept = [steps.RUN_MANIFEST, steps.REQUESTS, steps.ATTEMPTS, steps.RESPONSES]
    kept += [name for state in states for name in state.raw_names()]
    outputs = {name: documents.read_bytes(folder / name) for name in kept}
    digests = {name: documents.sha256(data) for name, data in outputs.items()}
    contents = {digests[name]: data for name, data in outputs.items()}
    for fault in live_runs.faults(digests, contents.__getitem__):
        raise LedgerError(f"{folder} was not recorded: {fault}")
    parameters = {"model": run["requested_model"], "run_id": run["run_id"]}
    return workspace.append([Step(steps.GENERATE, outputs, parameters=parameters)])[0].index
