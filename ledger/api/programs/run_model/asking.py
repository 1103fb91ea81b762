"""`ledger run-model`: asks a model to answer a benchmark's prompts. No answer is run."""

import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ledger.api.programs import pqid
from ledger.api.programs.run_model import folder as run_folder
from ledger.api.programs.run_model.folder import LiveRun
from ledger.api.workspace import Workspace
from ledger.disk import documents, names
from ledger.disk.files import existing
from ledger.errors import UsageError
from ledger.formats.programs.prompts import digest_of_ids, parse_prompts
from ledger.output.progress import note
from ledger.output.text import count
from ledger.release import location
from ledger.release.location import PathLike
from ledger.runtime.environment import now
from ledger.versions import Versions
from producers.programs.live import credentials, endpoint, journal, requests
from producers.programs.live import run as live_run

RUN_TYPE = "live_replication"
DAY = 86_400


def run_model(
    *,
    output_dir: PathLike,
    provider: str,
    model: str,
    release_dir: PathLike | None = None,
    acknowledge_third_party_prompt_export: bool = False,
    dry_run: bool = False,
    base_url: str | None = None,
    allow_insecure_http: bool = False,
    api_key_env: str | None = None,
    api_key_file: PathLike | None = None,
    no_auth: bool = False,
    prompt_path: PathLike | None = None,
    prompt_ids: Sequence[str] = (),
    limit: int | None = None,
    max_new: int | None = None,
    max_output_tokens: int = 2048,
    max_output_field: str = "max_tokens",
    temperature: float | None = 0.0,
    top_p: float | None = 1.0,
    seed: int | None = None,
    extra_body_json: PathLike | None = None,
    timeout_seconds: float = 120.0,
    max_retries: int = 2,
    retry_backoff_seconds: float = 1.0,
    sleep_seconds: float = 0.0,
    concurrency: int = 1,
    run_id: str | None = None,
    resume: bool = False,
    retry_errors: bool = False,
    retry_uncertain: bool = False,
    quiet: bool = False,
    manifest: PathLike | None = None,
    ledger: PathLike | None = None,
    key: PathLike | None = None,
) -> LiveRun:
    """Send each prompt's messages to an OpenAI-compatible endpoint, and keep every attempt.

    A `temperature` or `top_p` of None is left out of the request. A run with nothing pending is
    recorded in the ledger, if there is one.
    """
    _require_within(
        limit=(limit, 1, 10**9),
        max_new=(max_new, 0, 10**9),
        max_output_tokens=(max_output_tokens, 1, 10**9),
        temperature=(temperature, 0, 100),
        top_p=(top_p, 0, 1),
        timeout_seconds=(timeout_seconds, 0.001, DAY),
        max_retries=(max_retries, 0, 100),
        retry_backoff_seconds=(retry_backoff_seconds, 0, live_run.MAX_WAIT_SECONDS),
        sleep_seconds=(sleep_seconds, 0, DAY),
        concurrency=(concurrency, 1, 256),
    )
    for flag, text in (("provider", provider), ("model", model), ("run-id", run_id or "-")):
        if not (text.strip() and text.isprintable() and len(text) <= 200):
            raise UsageError(f"--{flag} must be 1 to 200 printable characters")
    provider = provider.lower() if provider.lower() in endpoint.PRESETS else provider
    route = endpoint.route(provider, base_url, allow_insecure_http=allow_insecure_http)
    key_file, variable = _credential_place(provider, no_auth, api_key_file, api_key_env)
    generation = requests.Generation(
        max_output_tokens,
        max_output_field,
        None if temperature is None else float(temperature),
        None if top_p is None else float(top_p),
        seed,
        _json_file(extra_body_json) if extra_body_json else {},
    )
    if not (dry_run or acknowledge_third_party_prompt_export):
        raise UsageError(
            "this sends the benchmark's prompts to the provider, who may keep them: "
            "allow that with --acknowledge-third-party-prompt-export, or try --dry-run"
        )
    folder = Path(output_dir)
    checkout = pqid.checkout_at(release_dir, ledger)
    if checkout and folder.resolve().is_relative_to(checkout.resolve()):
        raise UsageError("--output-dir lies inside the release, whose manifest it would break")
    with pqid.open_release(release_dir, manifest, ledger) as release:
        versions = release.versions(RUN_TYPE)
        source = Path(prompt_path).name if prompt_path else release.place("prompts")
        data = documents.read_bytes(existing(prompt_path)) if prompt_path else release.read(source)
    prompts = requests.select(parse_prompts(data, source), prompt_ids, limit)
    ids = [prompt.prompt_id for prompt in prompts]
    names.check_all(ids, source)
    run: dict[str, Any] = {
        "provider": provider,
        "route": route,
        "requested_model": model,
        "prompt_source": source,
        "generation_config": asdict(generation),
        "target_metadata_exported": False,
    }
    if dry_run:
        return _plan(run, folder, ids, bool(key_file or variable), versions)

    credential = credentials.read(file=key_file, variable=variable)
    workspace = Workspace(ledger, key)
    workspace.require_writable()
    created = now()
    stamped = f"live-{provider}-{model}-{re.sub('[-:]', '', created)}"
    run |= asdict(versions) | {
        "run_id": run_id or re.sub("[^A-Za-z0-9_.-]+", "-", stamped),
        "created_at": created,
        "prompt_source_scope": "external" if prompt_path else "release",
        "prompt_source_sha256": documents.sha256(data),
        "prompt_count": len(ids),
        "prompt_ids_sha256": digest_of_ids(ids),
        "retry_policy": {"max_retries": max_retries, "backoff_seconds": retry_backoff_seconds},
        "credential_source": credential.source,
        "credential_value_recorded": False,
        "third_party_prompt_export_acknowledged": True,
    }
    typed = documents.dump([route, provider, model, run_id, generation.extra_body])
    if credential.redact(typed) != typed:
        raise UsageError(
            "the API key is also in the URL, a name or the extra body, which are stored"
        )
    pace = live_run.Pace(max_retries, retry_backoff_seconds, sleep_seconds, concurrency)
    opened = run_folder.opened(folder, run, generation, prompts, resume=resume, named=bool(run_id))
    with (
        opened as (run, states),
        closing(endpoint.Endpoint(route, credential, timeout_seconds)) as connection,
    ):
        caller = live_run.Caller(connection, pace, (lambda message: None) if quiet else note)
        try:
            run_folder.settle_interrupted(states, retry_uncertain)
            due = [s for s in states if not s.response or (retry_errors and s.failed)]
            caller.ask_all(due[:max_new])
        finally:
            journal.write_lists(folder, states)
        recording = workspace.exists or location.named(ledger)
        counts = len(caller.attempted), len(states) - len(due)
        return run_folder.conclude(
            folder, run, states, counts, caller.stopped, versions, workspace if recording else None
        )


def _require_within(**ranges: tuple[float | None, float, float]) -> None:
    for name, (value, least, most) in ranges.items():
        if value is not None and not least <= value <= most:
            raise UsageError(f"--{name.replace('_', '-')} is {least:,} to {most:,}, not {value}")


def _credential_place(
    provider: str, no_auth: bool, file: PathLike | None, variable: str | None
) -> tuple[Path | None, str | None]:
    if no_auth:
        if file or variable:
            note("--no-auth is given, so the API key is not used.")
        return None, None
    if file or variable:
        return Path(file) if file else None, variable
    if provider not in endpoint.PRESETS:
        raise UsageError(f"{provider} needs --api-key-env, --api-key-file or --no-auth")
    return None, endpoint.PRESETS[provider][1]


def _json_file(path: PathLike) -> Any:
    return documents.parse(documents.read_bytes(existing(path), 2**20), str(path))


def _plan(
    run: dict[str, Any], folder: Path, ids: Sequence[str], authenticated: bool, versions: Versions
) -> LiveRun:
    lines = [
        f"Would send {count(len(ids), 'prompt')} to {run['requested_model']} at {run['route']}, "
        f"with {'an' if authenticated else 'no'} API key, and write {folder}.",
        "Only each prompt's messages would be sent. Nothing was sent or written.",
    ]
    facts = {
        "output_dir": str(folder),
        "selected_prompts": len(ids),
        "prompt_ids": list(ids),
        "contacts_provider": False,
        "requires_authentication": authenticated,
        "requires_prompt_export_acknowledgement": True,
    }
    return LiveRun(lines, run | facts, versions)
