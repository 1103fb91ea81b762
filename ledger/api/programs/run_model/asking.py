"""`ledger run-model` asks a model to answer a benchmark's prompts. No answer is run."""

import re
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from ledger.api.programs import pqid
from ledger.api.programs.options import takes
from ledger.api.programs.run_model import folder as run_folder
from ledger.api.programs.run_model.folder import LiveRun
from ledger.api.programs.run_model.options import RunOptions
from ledger.api.programs.tasks import files
from ledger.api.programs.tasks import prompts as task_prompts
from ledger.api.workspace import Workspace
from ledger.disk import documents, names
from ledger.disk.files import existing
from ledger.errors import UsageError
from ledger.formats.programs.program import TOLERANT
from ledger.formats.programs.prompts import Prompt, digest_of_ids, parse_prompts
from ledger.formats.programs.tasks import judged
from ledger.output.progress import note
from ledger.output.text import count
from ledger.release import location
from ledger.results import Row
from ledger.runtime.environment import now
from ledger.versions import Versions
from producers.programs.live import credentials, endpoint, journal, requests
from producers.programs.live.run import Caller

RUN_TYPE = "live_replication"


@takes(RunOptions)
def run_model(options: RunOptions) -> LiveRun:
    """Send each prompt's messages to an OpenAI-compatible endpoint, and keep every attempt.

    A `temperature` or `top_p` of None is left out of the request. A run with nothing pending is
    recorded in the ledger, if there is one.
    """
    preset = options.provider.lower()
    provider = preset if preset in endpoint.PRESETS else options.provider
    route = endpoint.route(provider, options.base_url, options.allow_insecure_http)
    key_file, variable = _credential_place(provider, options)
    generation = _generation(options)
    if not (options.dry_run or options.acknowledge_third_party_prompt_export):
        raise UsageError(
            "this sends the benchmark's prompts to the provider, who may keep them: "
            "allow that with --acknowledge-third-party-prompt-export, or try --dry-run"
        )
    versions, source, data, prompts = _prompts(options)
    ids = [prompt.prompt_id for prompt in prompts]
    names.check_all(ids, source)
    run: dict[str, object] = {
        "provider": provider,
        "route": route,
        "requested_model": options.model,
        "prompt_source": source,
        "generation_config": asdict(generation),
        "target_metadata_exported": False,
    }
    if options.dry_run:
        return _dry_run(run, Path(options.output_dir), ids, bool(key_file or variable), versions)

    credential = credentials.read(file=key_file, variable=variable)
    workspace, created = Workspace(options.ledger, options.key), now()
    workspace.require_writable()
    stamped = f"live-{provider}-{options.model}-{re.sub('[-:]', '', created)}"
    retries, backoff = options.max_retries, options.retry_backoff_seconds
    run |= asdict(versions) | {
        "run_id": options.run_id or re.sub("[^A-Za-z0-9_.-]+", "-", stamped),
        "created_at": created,
        "prompt_source_scope": "external" if options.prompt_path else "release",
        "prompt_source_sha256": documents.sha256(data),
        "prompt_count": len(ids),
        "prompt_ids_sha256": digest_of_ids(ids),
        "retry_policy": {"max_retries": retries, "backoff_seconds": backoff},
        "credential_source": credential.source,
        "credential_value_recorded": False,
        "third_party_prompt_export_acknowledged": True,
    }
    typed = documents.dump([route, provider, options.model, options.run_id, generation.extra_body])
    if credential.redact(typed) != typed:
        raise UsageError("the API key is also in the URL, a name or the extra body: all are stored")
    with (
        run_folder.opened(options, run, generation, prompts) as (manifest, states),
        closing(endpoint.Endpoint(route, credential, options.timeout_seconds)) as connection,
    ):
        caller = Caller(connection, retries, backoff, options.sleep_seconds, options.quiet)
        try:
            journal.settle_interrupted(states, options.retry_uncertain)
            due = [s for s in states if not s.response or (options.retry_errors and s.failed)]
            caller.ask_all(due[: options.max_new], options.concurrency)
        finally:
            journal.write_lists(Path(options.output_dir), states)
        recording = workspace if workspace.exists or location.named(options.ledger) else None
        skipped = len(states) - len(due)
        return run_folder.conclude(manifest, states, caller, skipped, versions, recording)


def _credential_place(provider: str, options: RunOptions) -> tuple[Path | None, str | None]:
    """Return the file and the environment variable that may hold the API key."""
    file, variable = options.api_key_file, options.api_key_env
    if options.no_auth:
        if file or variable:
            note("--no-auth is given, so the API key is not used.")
        return None, None
    if file or variable:
        return Path(file) if file else None, variable
    if provider not in endpoint.PRESETS:
        raise UsageError(f"{provider} needs --api-key-env, --api-key-file or --no-auth")
    return None, endpoint.PRESETS[provider][1]


def _generation(options: RunOptions) -> requests.Generation:
    extra = {}
    if path := options.extra_body_json:
        extra = documents.parse(documents.read_bytes(existing(path), 2**20), str(path))
    # As floats, 0 and 0.0 give the same request, and so the same digest.
    temperature = None if options.temperature is None else float(options.temperature)
    top_p = None if options.top_p is None else float(options.top_p)
    return requests.Generation(
        options.max_output_tokens, options.max_output_field, temperature, top_p, options.seed, extra
    )


def _prompts(options: RunOptions) -> tuple[Versions, str, bytes, list[Prompt]]:
    """Return the benchmark's versions, the name and bytes of its prompts, and those to send."""
    ids, limit = options.prompt_ids, options.limit
    if not (opened := files.find(options.benchmark, options.release_dir, options.ledger)):
        if options.samples > 1:
            raise UsageError("--samples goes with --benchmark: a release has one cell a prompt")
        versions, source, data = _prompt_file(options)
        return versions, source, data, requests.select(parse_prompts(data, source), ids, limit)
    if options.prompt_path or options.manifest:
        raise UsageError("--prompt-path and --manifest go with a release, not with --benchmark")
    if options.samples > 1 and options.temperature == 0:
        note("At --temperature 0, a task's samples will be nearly alike, and pass@k near pass@1.")
    benchmark = opened.benchmark
    versions = judged.versions(benchmark.id, benchmark.has_tests, TOLERANT, RUN_TYPE)
    prompts = task_prompts.select(benchmark, ids, limit, options.samples)
    return versions, opened.name, opened.data, prompts


def _prompt_file(options: RunOptions) -> tuple[Versions, str, bytes]:
    """Verify the release, and return its versions with the name and bytes of the prompt file."""
    checkout, own = pqid.checkout_at(options.release_dir, options.ledger), options.prompt_path
    if checkout and Path(options.output_dir).resolve().is_relative_to(checkout.resolve()):
        raise UsageError("--output-dir lies inside the release, whose manifest it would break")
    with pqid.open_release(options.release_dir, options.manifest, options.ledger) as release:
        name = Path(own).name if own else release.place("prompts")
        data = documents.read_bytes(existing(own)) if own else release.read(name)
        return release.versions(RUN_TYPE), name, data


def _dry_run(run: Row, folder: Path, ids: list[str], keyed: bool, versions: Versions) -> LiveRun:
    lines = [
        f"Would send {count(len(ids), 'prompt')} to {run['requested_model']} at {run['route']}, "
        f"with {'an' if keyed else 'no'} API key, and write {folder}.",
        "Only each prompt's messages would be sent. Nothing was sent or written.",
    ]
    facts = {
        "output_dir": str(folder),
        "selected_prompts": len(ids),
        "prompt_ids": ids,
        "contacts_provider": False,
        "requires_authentication": keyed,
        "requires_prompt_export_acknowledgement": True,
    }
    return LiveRun(lines, {**run, **facts}, versions)
