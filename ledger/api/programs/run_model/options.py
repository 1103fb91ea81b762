"""The options of `ledger run-model`, which refuse a value that is out of range."""

from collections.abc import Sequence
from dataclasses import dataclass

from ledger.errors import UsageError
from ledger.release.location import PathLike
from producers.programs.live.run import MAX_WAIT_SECONDS

_DAY = 86_400
_RANGES = {
    "limit": (1, 10**9),
    "max_new": (0, 10**9),
    "max_output_tokens": (1, 10**9),
    "temperature": (0, 100),
    "top_p": (0, 1),
    "timeout_seconds": (0.001, _DAY),
    "max_retries": (0, 100),
    "retry_backoff_seconds": (0, MAX_WAIT_SECONDS),
    "sleep_seconds": (0, _DAY),
    "concurrency": (1, 256),
    "samples": (1, 1000),
}


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    output_dir: PathLike
    provider: str
    model: str
    release_dir: PathLike | None = None
    acknowledge_third_party_prompt_export: bool = False
    dry_run: bool = False
    base_url: str | None = None
    allow_insecure_http: bool = False
    api_key_env: str | None = None
    api_key_file: PathLike | None = None
    no_auth: bool = False
    prompt_path: PathLike | None = None
    prompt_ids: Sequence[str] = ()
    limit: int | None = None
    max_new: int | None = None
    max_output_tokens: int = 2048
    max_output_field: str = "max_tokens"
    temperature: float | None = 0.0
    top_p: float | None = 1.0
    seed: int | None = None
    extra_body_json: PathLike | None = None
    timeout_seconds: float = 120.0
    max_retries: int = 2
    retry_backoff_seconds: float = 1.0
    sleep_seconds: float = 0.0
    concurrency: int = 1
    run_id: str | None = None
    resume: bool = False
    retry_errors: bool = False
    retry_uncertain: bool = False
    quiet: bool = False
    manifest: PathLike | None = None
    ledger: PathLike | None = None
    key: PathLike | None = None
    benchmark: PathLike | None = None
    samples: int = 1

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            value, flag = getattr(self, name), name.replace("_", "-")
            if value is not None and not least <= value <= most:
                raise UsageError(f"--{flag} must be from {least:,} to {most:,}, not {value}")
        texts = {"provider": self.provider, "model": self.model, "run-id": self.run_id or "-"}
        for flag, text in texts.items():
            if not (text.strip() and text.isprintable() and len(text) <= 200):
                raise UsageError(f"--{flag} must be 1 to 200 printable characters")
