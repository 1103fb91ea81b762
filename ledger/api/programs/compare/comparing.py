"""`ledger compare`: a candidate's cells against a benchmark's frozen ones, on the same prompts."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Any

from ledger.api.programs import benchmarks
from ledger.api.programs.compare.report import Comparison
from ledger.api.programs.evaluate import RUN_TYPE, SUPPLIED, prompt_rows, require_known_prompts
from ledger.disk import documents, schemas
from ledger.disk.files import existing
from ledger.errors import LedgerError, UsageError
from ledger.formats.programs.prompts import digest_of_ids
from ledger.output.text import count
from ledger.release.location import PathLike
from ledger.results import Row
from verifier.programs import bootstrap, metrics
from verifier.programs import evaluations as evaluation_files
from verifier.programs.metrics import RATES, Summary

MAX_RESAMPLES = 100_000

_MUST_AGREE = ("benchmark_release", "evaluator_version", "predicate_version", "schema_version")
_MATCHED = f"(select * from {metrics.JOINED} where prompt_id in (select prompt_id from supplied))"
_SIGNATURE = RATES["signature_rate"]


def compare(
    evaluations: PathLike,
    *,
    candidate_run_manifest: PathLike,
    release_dir: PathLike | None = None,
    allow_partial: bool = False,
    seed: int = 0,
    resamples: int = 10_000,
    manifest: PathLike | None = None,
    ledger: PathLike | None = None,
) -> Comparison:
    """Hold judged cells against a benchmark's frozen models, pooled and one by one."""
    if not (0 <= seed < 2**32 and 100 <= resamples <= MAX_RESAMPLES):
        raise UsageError(f"the seed is 0 to 2^32 - 1, and resamples are 100 to {MAX_RESAMPLES:,}")
    sources = existing(evaluations), existing(candidate_run_manifest)
    run = schemas.load(documents.read_bytes(sources[1]), "programs-run-manifest", str(sources[1]))
    with benchmarks.opened(release_dir, manifest, ledger) as (release, frozen):
        versions, prompts = release.versions(RUN_TYPE), prompt_rows(release)
        exceptions, asked = release.exceptions, release.files[release.place("prompts")]
    for key in _MUST_AGREE:
        if run[key] != (expected := asdict(versions)[key]):
            raise LedgerError(f"{sources[1]} has {key} {run[key]}, and the release has {expected}")
    with metrics.database({"cells": frozen, "prompts": prompts}) as connection:
        evaluation_files.load(connection, sources[0])
        require_known_prompts(connection, sources[0])
        ours, theirs = (metrics.summary(connection, cells) for cells in (SUPPLIED, _MATCHED))
        candidates = metrics.grouped(connection, "model", SUPPLIED)
        _require_own_manifest(run, candidates, sources[1])
        _require_comparable(ours, candidates, len(prompts), allow_partial)
        weights = bootstrap.draw(ours["prompts"], resamples=resamples, seed=seed)
        by_prompt = [metrics.grouped(connection, "prompt_id", c) for c in (SUPPLIED, _MATCHED)]
        if len(by_prompt[0]) != len(by_prompt[1]):
            raise LedgerError("the release lacks cells of these prompts: run ledger verify --full")
        models = list(_models(connection, (ours, theirs), by_prompt, weights))
    intervals = {
        n: bootstrap.interval(m, by_prompt[0], by_prompt[1], weights) for n, m in RATES.items()
    }
    ids = [row["prompt_id"] for row in by_prompt[0]]
    scope = {
        "mode": "full_test_set" if len(ids) == len(prompts) else "matched_subset",
        "prompt_count": len(ids),
        "prompt_ids": ids,
        "prompt_ids_sha256": digest_of_ids(ids),
        "identifiable_exclusions": sorted(exceptions),
    }
    for side, summary in (("candidate", ours), ("frozen", theirs)):
        scope |= {f"{side}_{key}": summary[key] for key in ("models", "cells")}
    settings = {"seed": seed, "resamples": resamples, "level": bootstrap.LEVEL}
    warnings = list(_warnings(run, ids, asked))
    return Comparison(
        ours, theirs, intervals, models, scope, settings, run, sources, warnings, versions
    )


def _require_own_manifest(run: Row, candidates: Sequence[Summary], path: Path) -> None:
    named = {run[key] for key in ("requested_model", "model") if key in run}
    for row in candidates:
        if named and row["model"] not in named:
            raise LedgerError(
                f"{path} is the run manifest of {min(named)}, but the cells are of {row['model']}"
            )


def _require_comparable(
    summary: Summary, candidates: Sequence[Summary], prompts: int, allow_partial: bool
) -> None:
    for row in candidates:
        if row["prompts"] != summary["prompts"]:
            raise LedgerError(
                f"the candidate's models must share one set of prompts: {row['model']} has "
                f"{row['prompts']} of their {summary['prompts']}"
            )
    if summary["prompts"] < prompts and not allow_partial:
        raise LedgerError(
            f"the candidate covers {summary['prompts']} of {count(prompts, 'prompt')}: "
            "--allow-partial cuts the frozen side to the same ones"
        )
    if not summary["identifiable_cells"]:
        raise LedgerError("none of the candidate's prompts identifies its target")


def _models(
    connection: Any, pooled: Sequence[Summary], by_prompt: Sequence[list[Summary]], weights: Any
) -> Iterator[Summary]:
    for side, cells in (("candidate", SUPPLIED), ("frozen", _MATCHED)):
        query = f"select model, 1 as cells, signature::integer as signature_count from {cells}"
        found = metrics.select(connection, f"{query} order by model, prompt_id")
        own = {model: list(rows) for model, rows in groupby(found, lambda row: row["model"])}
        for row in metrics.grouped(connection, "model", cells):
            if row["cells"] != len(by_prompt[0]):
                raise LedgerError(f"the release lacks cells of {row['model']}: verify it in full")
            if side == "candidate":
                first, second, pair = own[row["model"]], by_prompt[1], (row, pooled[1])
            else:
                first, second, pair = by_prompt[0], own[row["model"]], (pooled[0], row)
            yield row | {
                "side": side,
                "signature_rate_difference": pair[0]["signature_rate"] - pair[1]["signature_rate"],
                "signature_rate_interval": bootstrap.interval(_SIGNATURE, first, second, weights),
            }


def _warnings(run: Row, ids: Sequence[str], prompts_sha256: str) -> Iterator[str]:
    if not run.keys() & {"requested_model", "model"}:
        yield "the run manifest names no model, so nothing ties it to these cells"
    if run.get("prompt_ids_sha256") not in (None, digest_of_ids(ids)):
        yield "the run selected other prompts than those that were judged"
    if run.get("prompt_source_sha256") not in (None, prompts_sha256):
        yield "the run read its prompts from another file than the release's"
