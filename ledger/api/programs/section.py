"""The programs section of the report: for each model, how many cells earned each verdict."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ledger.api.programs import pqid
from ledger.api.sources import Source
from ledger.formats.programs import steps, tables
from ledger.formats.programs.cells import COMPONENTS, VERDICTS, Cell
from ledger.formats.programs.release import Release
from ledger.kinds import ReportSection
from ledger.results import Row
from verifier.programs import audit, audited

_TEMPLATE = Path(__file__).parent / "templates" / "programs.html"
_REPEATS = ("provider_errors", "signature_rates", "signature_range_pp", "signature_gwet_ac1")


def of_source(source: Source, standings: Mapping[str, str]) -> ReportSection | None:
    """Give the section on the benchmark that a ledger or a snapshot last imported."""
    if not (imported := pqid.standing(source, steps.TABULATE)):
        return None
    release = steps.release_of(imported[-1], source.read)
    return _section(release, pqid.stored_tables(source, imported[-1]))


def of_folder(folder: Path, manifest: Path | None) -> ReportSection | None:
    """Give the section on a checkout whose manifest holds."""
    release = pqid.verified(folder, manifest)
    return _section(release, audited.of_release(release))


def _section(release: Release, found: tables.Tables) -> ReportSection | None:
    data, script = gather(release, found), _TEMPLATE.with_suffix(".js")
    return (
        ReportSection("programs", "Programs", _TEMPLATE, data, script) if data["models"] else None
    )


def gather(release: Release, found: tables.Tables) -> Row:
    """Count each model's verdicts, for the section's template and script."""
    by_model = defaultdict(list)
    for cell in (Cell(**row) for row in found["cells"]):
        by_model[cell.model].append(cell)
    repeatability = audit.figures(found).repeatability
    repeats = {row["model"]: {key: row[key] for key in _REPEATS} for row in repeatability}
    claims = {row["model"]: row for row in release.document("ordered-validation")["by_model"]}
    models: list[dict[str, Any]] = [
        _counts(cells) | {"model": model, "repeats": repeats.get(model)}
        for model, cells in by_model.items()
    ]
    unknown = [model for model in models if model["ordered"] is None]
    stated = bool(unknown) and all(model["model"] in claims for model in unknown)
    if stated:  # The page marks these as not recounted.
        for model in unknown:
            model["ordered"] = claims[model["model"]]["ordered_wire_tape_matches"]
            model["parameter"] = claims[model["model"]]["parameter_aware_tape_matches"]
    return {
        "models": sorted(models, key=lambda m: (-m["signature"] / m["cells"], m["model"])),
        "prompts": len({row["prompt_id"] for row in found["cells"]}),
        "stated": stated,
        "repeated": bool(repeats),
    }


def _counts(cells: Sequence[Cell]) -> dict[str, Any]:
    """A count is None, never 0, where a verdict was not recorded."""
    counts: dict[str, Any] = {"provider": cells[0].provider or "unknown", "cells": len(cells)}
    for name in (*VERDICTS, *COMPONENTS):
        flags = [getattr(cell, name) for cell in cells]
        counts[name] = None if None in flags else sum(flags)
    return counts
