"""Presents a benchmark's summary as tables for people, and as the CSV that pqid-bench writes."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from ledger.formats.programs.cells import VERDICTS
from ledger.results import Outcome, Row, Section
from ledger.versions import Versions
from verifier.programs.metrics import METRICS, Metric, Summary

MAX_MODELS_SHOWN = 200

_VERSION_COLUMNS = ("run_type", "package_version", "benchmark_release", "evaluator_version",
                    "predicate_version", "schema_version", "artifact_manifest_version")  # fmt: skip


@dataclass(frozen=True)
class BenchmarkOutcome(Outcome):
    """An outcome whose JSON also names the benchmark's release and its scoring rules."""

    made_with: Versions

    def versions(self) -> Versions:
        return self.made_with


def percent(rate: float | None) -> str:
    return "" if rate is None else f"{rate:.2%}"


def share(metric: Metric, summary: Summary) -> str:
    if summary[metric.count] is None:
        return "not available"
    whole = f" / {summary[metric.denominator]:,}" if metric.rate else ""
    return f"{summary[metric.count]:,}{whole}"


def applicable(summary: Summary) -> list[Metric]:
    """List the metrics to show. Identifiable prompts need a release, and equivalence circuits."""
    known = {"identifiable": "identifiable_cells", "equivalence": "equivalent_count"}
    return [m for m in METRICS if summary[known.get(m.section, "cells")] is not None]


def summary_section(summary: Summary) -> Section:
    return Section(
        rows=[
            {"metric": m.label, "count": share(m, summary), "rate": percent(summary.get(m.rate))}
            for m in applicable(summary)
        ]
    )


def model_row(model: Summary) -> dict[str, object]:
    counts = {verdict: model[f"{verdict}_count"] for verdict in (*VERDICTS, "equivalent")}
    named = {"model": model["model"], "cells": model["cells"]}
    return named | counts | {"signature rate": percent(model["signature_rate"])}


def models_section(rows: Sequence[Row]) -> Section:
    if len(rows) <= MAX_MODELS_SHOWN:
        return Section("By model", rows=rows)
    notice = f"Only the first {MAX_MODELS_SHOWN} models are shown; JSON and CSV have them all."
    return Section("By model", [notice], rows[:MAX_MODELS_SHOWN])


def heading(report_type: str, versions: Versions) -> dict[str, object]:
    """Return the columns that start every row of CSV."""
    return {"report_type": report_type} | {key: asdict(versions)[key] for key in _VERSION_COLUMNS}


def naming(metric: Metric, model: str | None = None) -> dict[str, str]:
    """Name a metric in CSV. A model's rows get their own keys, so none is taken for a total."""
    section, key = ("model", f"model_{metric.key}") if model else (metric.section, metric.key)
    return {"section": section, "metric_key": key, "metric": metric.label}


def measures(metric: Metric, summary: Summary) -> dict[str, float | None]:
    available = summary[metric.count] is not None
    return {
        "available": available,
        "count": summary[metric.count],
        "denominator": summary[metric.denominator] if available and metric.rate else None,
        "rate": summary.get(metric.rate),
    }


def in_percent(rate: float | None) -> float | None:
    return None if rate is None else 100 * rate


def csv_rows(lead: Row, summary: Summary, models: Sequence[Summary]) -> list[Row]:
    primary = [metric for metric in METRICS if metric.section == "primary"]
    primary += [metric for metric in applicable(summary) if metric.key == "equivalent"]
    chosen = [(metric, summary) for metric in applicable(summary)]
    chosen += [(metric, model) for model in models for metric in primary]
    return [
        {**lead, **naming(metric, row.get("model")), **measures(metric, row)}
        | {"rate_percent": in_percent(row.get(metric.rate)), "model": row.get("model")}
        for metric, row in chosen
    ]
