"""Decides whether a candidate's cells may fairly be compared with a release's frozen ones."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ledger.errors import LedgerError
from ledger.formats.programs.models import is_same
from ledger.formats.programs.prompts import digest_of_ids
from ledger.output.text import count
from ledger.results import Row
from ledger.versions import Versions
from verifier.programs.metrics import Summary


def require_same_rules(candidate: str, other: str, path: Path) -> None:
    """Check that both sides were judged by the same rules, as only then can they be ranked."""
    if candidate != other:
        raise LedgerError(
            f"{path} was judged by the {candidate} rules and the other side by the {other} ones, "
            f"so they cannot be compared: replay it with --rules {other}"
        )


def require_own_manifest(run: Row, path: Path, release: Versions, models: list[Summary]) -> None:
    """Check that the run manifest names the release, its scoring rules and the cells' model."""
    for key in ("benchmark_release", "evaluator_version", "predicate_version", "schema_version"):
        if run[key] != (expected := getattr(release, key)):
            raise LedgerError(f"{path} has {key} {run[key]}, and the release has {expected}")
    named = {run[key] for key in ("requested_model", "model") if key in run}
    others = [row["model"] for row in models if not any(is_same(row["model"], n) for n in named)]
    if named and others:
        raise LedgerError(
            f"{path} is the run manifest of {min(named)}, but the cells are of {others[0]}"
        )


def require_same_prompts(
    pooled: Summary, candidates: Sequence[Summary], prompts: int, allow_partial: bool
) -> None:
    """Check that all candidate models answered the same prompts: by default, all `prompts`."""
    for row in candidates:
        if row["prompts"] != pooled["prompts"]:
            raise LedgerError(
                f"the candidate's models must share one set of prompts: {row['model']} has "
                f"{row['prompts']} of their {pooled['prompts']}"
            )
    if pooled["prompts"] < prompts and not allow_partial:
        raise LedgerError(
            f"the candidate covers {pooled['prompts']} of {count(prompts, 'prompt')}: "
            "add --allow-partial to compare both sides on just those"
        )
    if not pooled["identifiable_cells"]:
        raise LedgerError("none of the candidate's prompts identifies its target")


def warnings(run: Row, prompt_ids: Sequence[str], prompts_sha256: str) -> Iterator[str]:
    """Yield each reason to doubt that the run manifest belongs to the judged cells."""
    if not run.keys() & {"requested_model", "model"}:
        yield "the run manifest names no model, so nothing ties it to these cells"
    if run.get("prompt_ids_sha256") not in (None, digest_of_ids(prompt_ids)):
        yield "the run selected other prompts than those that were judged"
    if run.get("prompt_source_sha256") not in (None, prompts_sha256):
        yield "the run read its prompts from another file than the release's"
