"""A benchmark's summary as people read it, and as pqid-bench's CSV has it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ledger.formats.programs.cells import VERDICTS
from ledger.results import Row, Section
from ledger.versions import Versions
from verifier.programs.metrics import METRICS, Metric, Summary

MAX_MODELS_SHOWN = 200

_VERSION_COLUMNS = (
    *("run_type", "package_version", "benchmark_release", "evaluator_version"),
    *("predicate_version", "schema_version", "artifact_manifest_version"),
)


def percent(rate: float | None) -> str:
    return "" if rate is None else f"{rate:.2%}"


def share(metric: Metric, summary: Summary) -> str:
    if summary[metric.count] is None:
        return "not available"
    whole = f" / {summary[metric.denominator]:,}" if metric.rate else ""
    return f"{summary[metric.count]:,}{whole}"


def applicable(summary: Summary) -> list[Metric]:
    """Without a release, nothing says which prompts identify their target."""
    known = summary["identifiable_cells"] is not None
    return [metric for metric in METRICS if known or metric.section != "identifiable"]


def summary_section(summary: Summary) -> Section:
    return Section(
        rows=[
            {"metric": m.label, "count": share(m, summary), "rate": percent(summary.get(m.rate))}
            for m in applicable(summary)
        ]
    )


def model_row(model: Summary) -> dict[str, Any]:
    counts = {verdict: model[f"{verdict}_count"] for verdict in VERDICTS}
    named = {"model": model["model"], "cells": model["cells"]}
    return named | counts | {"signature rate": percent(model["signature_rate"])}


def models_section(rows: Sequence[Row]) -> Section:
    cut = [f"The first {MAX_MODELS_SHOWN}; JSON and CSV have all."] * (len(rows) > MAX_MODELS_SHOWN)
    return Section("By model", cut, rows[:MAX_MODELS_SHOWN])


def heading(report_type: str, versions: Versions) -> dict[str, Any]:
    """The columns that start every row of CSV."""
    return {"report_type": report_type} | {key: asdict(versions)[key] for key in _VERSION_COLUMNS}


def naming(metric: Metric, model: str | None = None) -> dict[str, Any]:
    """A model's rows have keys of their own, so a script that looks up a total still finds it."""
    section, key = ("model", f"model_{metric.key}") if model else (metric.section, metric.key)
    return {"section": section, "metric_key": key, "metric": metric.label}


def measures(metric: Metric, summary: Summary) -> dict[str, Any]:
    available = summary[metric.count] is not None
    return {
        "available": available,
        "count": summary[metric.count],
        "denominator": summary[metric.denominator] if available and metric.rate else None,
        "rate": summary.get(metric.rate),
    }


def in_percent(rate: float | None) -> float | None:
    return None if rate is None else 100 * rate


def csv_rows(lead: Mapping[str, Any], summary: Summary, models: Sequence[Summary]) -> list[Row]:
    primary = [metric for metric in METRICS if metric.section == "primary"]
    chosen = [(metric, summary) for metric in applicable(summary)]
    chosen += [(metric, model) for model in models for metric in primary]
    return [
        {**lead, **naming(metric, row.get("model")), **measures(metric, row)}
        | {"rate_percent": in_percent(row.get(metric.rate)), "model": row.get("model")}
        for metric, row in chosen
    ]
