"""Presents the result of `compare` as JSON, as rows of CSV and as text."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ledger.api.programs import report
from ledger.output.text import count
from ledger.results import Result, Row, Section
from ledger.versions import Versions
from verifier.programs import bootstrap, metrics
from verifier.programs.checkout import RUN_TYPE
from verifier.programs.metrics import RATES, Metric, Summary


@dataclass(frozen=True)
class Comparison(Result):
    candidate: Summary
    frozen: Summary
    intervals: Mapping[str, list[float] | None]
    models: Sequence[Summary]
    """Each model is compared with all the models of the other side, pooled."""
    scope: Row
    bootstrap: Mapping[str, float]
    run_manifest: Row
    sources: tuple[Path, Path]
    warnings: Sequence[str]
    made_with: Versions

    @property
    def label(self) -> str:
        whole = self.scope["mode"] == "full_test_set"
        prompts = self.scope["prompt_count"]
        return f"frozen {prompts}-prompt comparison" if whole else "matched-subset comparison"

    @property
    def differences(self) -> dict[str, float | None]:
        return {name: _minus(self.candidate[name], self.frozen[name]) for name in RATES}

    def versions(self) -> Versions:
        return self.made_with

    def data(self) -> dict[str, Any]:
        return {
            "candidate": asdict(self.made_with) | self.candidate,
            "frozen": asdict(replace(self.made_with, run_type=RUN_TYPE)) | self.frozen,
            "candidate_minus_frozen": self.differences,
            "intervals": dict(self.intervals),
            "bootstrap": dict(self.bootstrap),
            "by_model": list(self.models),
            "comparison_label": self.label,
            "comparison_scope": dict(self.scope),
            "candidate_source": str(self.sources[0]),
            "candidate_run_manifest": dict(self.run_manifest),
            "candidate_run_manifest_source": str(self.sources[1]),
            "warnings": list(self.warnings),
        }

    def rows(self) -> Sequence[Row]:
        lead = report.heading("comparison", self.made_with)
        lead |= {"comparison_label": self.label, "candidate_source": str(self.sources[0])}
        entries: list[tuple[Metric, str | None, Summary, Summary, list[float] | None]] = [
            (metric, None, self.candidate, self.frozen, self.intervals.get(metric.rate))
            for metric in metrics.METRICS
        ]
        signature = RATES["signature_rate"]
        for row in self.models:
            pair = (row, self.frozen) if row["side"] == "candidate" else (self.candidate, row)
            entries.append((signature, row["model"], *pair, row["signature_rate_interval"]))
        rows: list[Row] = []
        for metric, model, ours, theirs, ends in entries:
            row = lead | report.naming(metric, model)
            for side, summary in (("candidate", ours), ("frozen", theirs)):
                row |= {f"{side}_{k}": v for k, v in report.measures(metric, summary).items()}
            delta = _minus(ours.get(metric.rate), theirs.get(metric.rate))
            row |= {"delta_rate": delta, "delta_percentage_points": report.in_percent(delta)}
            low, high = ends or (None, None)
            rows.append(row | {"delta_low": low, "delta_high": high, "model": model})
        return rows

    def sections(self) -> Sequence[Section]:
        totals = [
            {"metric": metric.label}
            | {
                side: f"{report.share(metric, summary)} {report.percent(summary.get(metric.rate))}"
                for side, summary in (("candidate", self.candidate), ("frozen", self.frozen))
            }
            | _change(self.differences.get(metric.rate), self.intervals.get(metric.rate))
            for metric in metrics.METRICS
        ]
        models = [
            {"side": row["side"]}
            | report.model_row(row)
            | _change(row["signature_rate_difference"], row["signature_rate_interval"])
            for row in self.models
        ]
        notes = [
            f"Points are the candidate minus the frozen side, on the same "
            f"{count(self.scope['prompt_count'], 'prompt')}. The intervals are from a paired "
            f"bootstrap of {self.bootstrap['resamples']:,} draws (seed {self.bootstrap['seed']}).",
            *(f"Warning: {warning}." for warning in self.warnings),
        ]
        heading = Section(self.label.capitalize(), rows=totals)
        return [heading, report.models_section(models), Section(lines=notes)]


def _minus(ours: float | None, theirs: float | None) -> float | None:
    return None if ours is None or theirs is None else ours - theirs


def _change(difference: float | None, ends: Sequence[float] | None) -> dict[str, str]:
    return {
        "points": "" if difference is None else f"{100 * difference:+.2f}",
        f"{bootstrap.LEVEL:.0%} interval": " to ".join(f"{100 * end:+.2f}" for end in ends or ()),
    }
