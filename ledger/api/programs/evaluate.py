"""`ledger evaluate`: the metrics of cells that someone has already judged. No program runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ledger.api.programs import pqid, report
from ledger.api.programs.tasks.report import TaskEvaluation, read_verdicts
from ledger.disk.files import existing
from ledger.formats.programs.cells import Cell
from ledger.formats.programs.program import PUBLISHED
from ledger.formats.programs.release import EVALUATOR, EVALUATORS, PREDICATE, Release
from ledger.release.location import PathLike
from ledger.results import Result, Row, Section
from ledger.versions import Versions
from verifier.programs import metrics
from verifier.programs.evaluations import SUPPLIED, load, rules_of
from verifier.programs.metrics import Summary

RUN_TYPE = "supplied_evaluation"


@dataclass(frozen=True)
class Evaluation(Result):
    summary: Summary
    models: Sequence[Summary]
    source: str
    made_with: Versions

    def versions(self) -> Versions:
        return self.made_with

    def data(self) -> dict[str, Any]:
        return self.summary | {"source": self.source, "by_model": list(self.models)}

    def rows(self) -> Sequence[Row]:
        lead = report.heading("summary", self.made_with)
        lead |= {"source": self.source, "canonical_parity": None}
        return report.csv_rows(lead, self.summary, self.models)

    def sections(self) -> Sequence[Section]:
        models = [report.model_row(model) for model in self.models]
        return [report.summary_section(self.summary), report.models_section(models)]


def evaluate(
    evaluations: PathLike,
    *,
    release_dir: PathLike | None = None,
    manifest: PathLike | None = None,
) -> Evaluation | TaskEvaluation:
    """Summarise a JSON Lines file with one judged cell a line, in all and by model.

    With `release_dir`, the prompts must be that release's, and the identifiable ones are counted.
    What a replay of a file of tasks wrote is summarised as pass@k.
    """
    path, prompts = existing(evaluations), list[Row]()
    if verdicts := read_verdicts(path):
        return TaskEvaluation(verdicts)
    versions = Versions(RUN_TYPE, evaluator_version=EVALUATOR, predicate_version=PREDICATE)
    if release_dir or manifest:
        with pqid.open_release(release_dir, manifest) as release:
            prompts, versions = prompt_rows(release), release.versions(RUN_TYPE)
    with metrics.database({"prompts": prompts}) as connection:
        load(connection, path)
        if (rules := rules_of(connection)) != PUBLISHED:
            versions = replace(versions, evaluator_version=EVALUATORS[rules])
        summary = metrics.summary(connection, SUPPLIED)
        models = metrics.grouped(connection, "model", SUPPLIED)
    return Evaluation(summary, models, str(path), versions)


def of_cells(cells: Iterable[Cell], release: Release, versions: Versions) -> Evaluation:
    """Summarise the cells that a replay of the release has just judged."""
    tables = {"cells": [cell.row() for cell in cells], "prompts": prompt_rows(release)}
    with metrics.database(tables) as connection:
        return Evaluation(metrics.summary(connection), metrics.by_model(connection), "", versions)


def prompt_rows(release: Release) -> list[Row]:
    return [{"prompt_id": p, "identifiable": p not in release.exceptions} for p in release.prompts]
