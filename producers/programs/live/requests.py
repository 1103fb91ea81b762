"""Builds the requests of a run. They hold a prompt's messages and never its target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ledger.errors import UsageError
from ledger.formats.programs import replies
from ledger.formats.programs.prompts import Prompt
from ledger.results import Row
from producers.programs.live.credentials import holds_secret_name

OUTPUT_FIELDS = ("max_tokens", "max_completion_tokens")


@dataclass(frozen=True)
class Generation:
    max_output_tokens: int
    max_output_field: str
    temperature: float | None
    top_p: float | None
    seed: int | None
    extra_body: Mapping[str, object]

    def __post_init__(self) -> None:
        if self.max_output_field not in OUTPUT_FIELDS:
            raise UsageError(f"--max-output-field must be {' or '.join(OUTPUT_FIELDS)}")
        if not isinstance(self.extra_body, dict):
            raise UsageError("--extra-body-json must hold a JSON object")
        for name in ("model", "messages", *OUTPUT_FIELDS, *self._sampling()):
            if name in self.extra_body:
                raise UsageError(f"--extra-body-json may not set {name}, which the run sets")
        if self.extra_body.get("stream"):
            raise UsageError("--extra-body-json may not ask for a stream: replies are stored whole")
        if holds_secret_name(self.extra_body):
            raise UsageError("--extra-body-json is stored, so no key in it may name a credential")

    def body(self, model: str, prompt: Prompt) -> dict[str, object]:
        limit = {self.max_output_field: self.max_output_tokens}
        sent = {"model": model, "messages": prompt.messages}
        # With one seed, a provider would give the same answer to every sample of a task.
        seed = {} if self.seed is None else {"seed": self.seed + (prompt.sample or 0)}
        return {**self.extra_body, **self._sampling(), **seed, **limit, **sent}

    def _sampling(self) -> dict[str, object]:
        values = {"temperature": self.temperature, "top_p": self.top_p, "seed": self.seed}
        return {name: value for name, value in values.items() if value is not None}


def select(prompts: Mapping[str, Prompt], ids: Sequence[str], limit: int | None) -> list[Prompt]:
    for name in ids:
        if name not in prompts:
            raise UsageError(f"there is no prompt {name}; the first is {next(iter(prompts))}")
    return [prompt for name, prompt in prompts.items() if not ids or name in ids][:limit]


def request_for(run: Row, generation: Generation, prompt: Prompt) -> Row:
    """Return a prompt's line of requests.jsonl, for the run whose manifest is `run`."""
    body = generation.body(run["requested_model"], prompt)
    public = {key: value for key, value in prompt.document.items() if key != "target_metadata"}
    shared = ("run_id", "provider", "requested_model", "route", "schema_version")
    task = {} if prompt.sample is None else {"task_id": prompt.row_id, "sample": prompt.sample}
    return (
        {key: run[key] for key in shared}
        | task
        | {
            "record_type": "live_model_request",
            "prompt_id": prompt.prompt_id,
            "row_id": prompt.row_id,
            "request_body": body,
            "request_sha256": replies.digest(body),
            "model_input_sha256": replies.digest(prompt.messages),
            "prompt_record_sha256": replies.digest(public),
            "target_metadata_policy": "not exported",
        }
    )
