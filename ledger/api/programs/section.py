"""The programs section of the report: for each model, how many cells earned each verdict."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from ledger.api.programs import pqid
from ledger.api.programs.ranking import with_ranks
from ledger.api.sources import Source
from ledger.formats.programs import steps, tables
from ledger.formats.programs.cells import COMPONENTS, VERDICTS, Cell
from ledger.formats.programs.layout import CITATION
from ledger.formats.programs.release import Release
from ledger.kinds import ReportSection
from ledger.results import Row
from verifier.programs import audit, audited

_TEMPLATE = Path(__file__).parent / "templates" / "programs.html"
_NAME_KEYS = ("given-names", "name-particle", "family-names", "name")
_MOST_AUTHORS = 50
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
    cells, by_model = [Cell(**row) for row in found["cells"]], defaultdict(list)
    for cell in cells:
        by_model[cell.model].append(cell)
    figures = audit.figures(found)
    repeats = {row["model"]: {key: row[key] for key in _REPEATS} for row in figures.repeatability}
    claims = {row["model"]: row for row in release.document("ordered-validation")["by_model"]}
    models: list[dict[str, Any]] = [
        _counts(own) | {"model": model, "repeats": repeats.get(model)}
        for model, own in by_model.items()
    ]
    unknown = [model for model in models if model["ordered"] is None]
    stated = bool(unknown) and all(model["model"] in claims for model in unknown)
    if stated:  # The page marks these as not recounted.
        for model in unknown:
            model["ordered"] = claims[model["model"]]["ordered_wire_tape_matches"]
            model["parameter"] = claims[model["model"]]["parameter_aware_tape_matches"]
    return {
        "models": with_ranks(models, lambda model: model["signature"] / model["cells"]),
        "prompts": len({cell.prompt_id for cell in cells}),
        "stated": stated,
        "repeated": bool(repeats),
        "repeat_prompts": figures.design["repeat_prompts"],
        "totals": figures.summary,
        "benchmark": _credit(release),
    }


def _credit(release: Release) -> Row:
    """Name the benchmark and its authors, as far as its citation file does."""
    cited: Any = None
    if CITATION in release.files:
        with suppress(yaml.YAMLError, RecursionError, ValueError):
            cited = yaml.load(release.read(CITATION), yaml.BaseLoader)
    cited = cited if isinstance(cited, dict) else {}
    people = cited["authors"] if isinstance(cited.get("authors"), list) else []
    names = [
        " ".join(filter(None, (_text(person, key) for key in _NAME_KEYS)))
        for person in people[:_MOST_AUTHORS]
        if isinstance(person, dict)
    ]
    title, doi = _text(cited, "title") or release.id, _text(cited, "doi")
    return {"title": title, "version": release.version, "authors": names, "doi": doi}


def _text(mapping: Row, key: str) -> str:
    return mapping[key] if isinstance(mapping.get(key), str) else ""


def _counts(cells: Sequence[Cell]) -> dict[str, Any]:
    """A count is None, never 0, where a verdict was not recorded."""
    counts: dict[str, Any] = {"provider": cells[0].provider or "unknown", "cells": len(cells)}
    for name in (*VERDICTS, *COMPONENTS):
        flags = [getattr(cell, name) for cell in cells]
        counts[name] = None if None in flags else sum(flags)
    ran = [cell for cell in cells if cell.execution]
    examined = all(cell.equivalence_method for cell in ran)
    counts["equivalent"] = sum(cell.equivalent is True for cell in ran) if examined else None
    counts["undecided"] = sum(cell.equivalent is None for cell in ran) if examined else None
    return counts
