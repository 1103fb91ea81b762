"""`ledger compare` compares a candidate's cells with a benchmark's, on the same prompts."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from ledger.api.programs import benchmarks
from ledger.api.programs.compare.report import Comparison
from ledger.api.programs.evaluate import RUN_TYPE, prompt_rows
from ledger.disk import documents, schemas
from ledger.disk.files import existing
from ledger.errors import LedgerError, UsageError
from ledger.formats.programs.prompts import digest_of_ids
from ledger.release.location import PathLike
from verifier.programs import bootstrap, comparisons, metrics
from verifier.programs.evaluations import SUPPLIED, load
from verifier.programs.metrics import RATES, Summary

MAX_RESAMPLES = 100_000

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
    """Compare judged cells with a benchmark's frozen models, both pooled and one by one."""
    if not (0 <= seed < 2**32 and 100 <= resamples <= MAX_RESAMPLES):
        raise UsageError(f"--seed must be 0 to 2^32 - 1, and --resamples 100 to {MAX_RESAMPLES:,}")
    sources = existing(evaluations), existing(candidate_run_manifest)
    run = schemas.load(documents.read_bytes(sources[1]), "programs-run-manifest", str(sources[1]))
    with benchmarks.opened(release_dir, manifest, ledger) as (release, frozen):
        versions, prompts = release.versions(RUN_TYPE), prompt_rows(release)
        exceptions, asked = release.exceptions, release.files[release.place("prompts")]
    with metrics.database({"cells": frozen, "prompts": prompts}) as connection:
        load(connection, sources[0])
        ours, theirs = (metrics.summary(connection, cells) for cells in (SUPPLIED, _MATCHED))
        candidates = metrics.grouped(connection, "model", SUPPLIED)
        comparisons.require_own_manifest(run, sources[1], versions, candidates)
        comparisons.require_same_prompts(ours, candidates, len(prompts), allow_partial)
        weights = bootstrap.draw(ours["prompts"], resamples=resamples, seed=seed)
        first, second = (metrics.grouped(connection, "prompt_id", c) for c in (SUPPLIED, _MATCHED))
        if len(first) != len(second):
            raise LedgerError("the release lacks cells of these prompts: run ledger verify --full")
        models = list(_models(connection, (ours, theirs), (first, second), weights))
    intervals = {name: bootstrap.interval(m, first, second, weights) for name, m in RATES.items()}
    ids = [row["prompt_id"] for row in first]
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
    warnings = list(comparisons.warnings(run, ids, asked))
    return Comparison(
        ours, theirs, intervals, models, scope, settings, run, sources, warnings, versions
    )


def _models(
    connection: Any, pooled: Sequence[Summary], by_prompt: Sequence[list[Summary]], weights: Any
) -> Iterator[Summary]:
    """Compare each model's signature rate with the pooled rate of the other side."""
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
