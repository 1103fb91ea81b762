"""`ledger compare` compares a candidate's cells with a benchmark's, on the same prompts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from ledger.api.programs import benchmarks
from ledger.api.programs.compare.report import Comparison
from ledger.api.programs.evaluate import RUN_TYPE, prompt_rows
from ledger.api.programs.tasks import comparing as tasks
from ledger.api.programs.tasks import files
from ledger.api.programs.tasks.comparing import TaskComparison
from ledger.api.programs.tasks.report import read_verdicts
from ledger.disk import documents, schemas
from ledger.disk.files import existing
from ledger.errors import LedgerError, UsageError
from ledger.formats.programs.program import PUBLISHED
from ledger.formats.programs.prompts import digest_of_ids
from ledger.formats.programs.tasks.judged import Judged
from ledger.release.location import PathLike
from verifier.programs import bootstrap, comparisons, metrics
from verifier.programs.evaluations import SUPPLIED, load, rules_of
from verifier.programs.metrics import RATES, Summary

MAX_RESAMPLES = 100_000

_MATCHED = f"(select * from {metrics.JOINED} where prompt_id in (select prompt_id from supplied))"
_SIGNATURE = RATES["signature_rate"]


def compare(
    evaluations: PathLike,
    *,
    candidate_run_manifest: PathLike | None = None,
    release_dir: PathLike | None = None,
    allow_partial: bool = False,
    seed: int = 0,
    resamples: int = 10_000,
    manifest: PathLike | None = None,
    ledger: PathLike | None = None,
    benchmark: PathLike | None = None,
    baselines: Sequence[PathLike] = (),
) -> Comparison | TaskComparison:
    """Compare judged cells with a benchmark's frozen models, both pooled and one by one.

    The answers to a file of tasks are compared with `baselines`, or else with the recorded replays.
    """
    if not (0 <= seed < 2**32 and 100 <= resamples <= MAX_RESAMPLES):
        raise UsageError(f"--seed must be 0 to 2^32 - 1, and --resamples 100 to {MAX_RESAMPLES:,}")
    if candidate := read_verdicts(existing(evaluations)):
        _require_own(candidate, benchmark, candidate_run_manifest, ledger)
        others = tasks.baselines_of(candidate, baselines, release_dir, ledger)
        return tasks.compare(candidate, others, allow_partial, seed, resamples)
    if benchmark or baselines:
        raise UsageError(f"{evaluations} is not what ledger replay --benchmark wrote")
    if not candidate_run_manifest:
        raise UsageError("a comparison with a release needs --candidate-run-manifest")
    sources = existing(evaluations), existing(candidate_run_manifest)
    run = schemas.load(documents.read_bytes(sources[1]), "programs-run-manifest", str(sources[1]))
    with benchmarks.opened(release_dir, manifest, ledger) as (release, frozen):
        versions, prompts = release.versions(RUN_TYPE), prompt_rows(release)
        exceptions, asked = release.exceptions, release.files[release.place("prompts")]
    with metrics.database({"cells": frozen, "prompts": prompts}) as connection:
        load(connection, sources[0])
        comparisons.require_same_rules(rules_of(connection), PUBLISHED, sources[0])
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


def _require_own(
    candidate: Judged, benchmark: PathLike | None, run: PathLike | None, ledger: PathLike | None
) -> None:
    """Check that a file of tasks and a run manifest, if they are named, are the candidate's."""
    opened = files.find(benchmark, None, ledger) if benchmark else None
    if opened and opened.benchmark.id != candidate.benchmark:
        raise LedgerError(f"the answers were judged on {candidate.benchmark}, not on {benchmark}")
    if run:
        stated = schemas.load(
            documents.read_bytes(existing(run)), "programs-run-manifest", str(run)
        )
        # A run is the same whichever rules later read its answers.
        versions = replace(candidate.versions(), evaluator_version=stated["evaluator_version"])
        comparisons.require_own_manifest(stated, Path(run), versions, [{"model": candidate.model}])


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
