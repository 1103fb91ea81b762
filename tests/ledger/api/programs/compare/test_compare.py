import csv
import gzip
import hashlib
import json
from dataclasses import asdict

import pytest
from support import programs
from support.ledgers import assert_refused
from support.programs import BROKEN, CAREFUL, SLOPPY, SYNTHETIC, read_lines, write_lines

import ledger
from ledger.disk import schemas
from ledger.formats.programs.release import Release

FROZEN = read_lines(programs.file(SYNTHETIC, "*cell_audit.jsonl"))
OURS = [cell | {"model": "new"} for cell in FROZEN if cell["model"] == CAREFUL]
RUN = asdict(Release.of_folder(SYNTHETIC).versions("live_replication"))


@pytest.fixture
def compare(cli, tmp_path):
    def run(*more, cells=OURS, **changes):
        stated = RUN | {"requested_model": "new"} | changes
        (tmp_path / "run.json").write_text(json.dumps({k: v for k, v in stated.items() if v}))
        given = ["--evaluations", write_lines(tmp_path / "cells.jsonl", cells)]
        given += ["--candidate-run-manifest", "run.json", "--release-dir", SYNTHETIC]
        return cli("compare", *given, "--resamples", 200, "--format", "json", *more)

    return run


def test_differences_scope_and_models(compare):
    report = compare().json
    schemas.validate(report, "compare-report", "compare")
    differences, scope = report["candidate_minus_frozen"], report["comparison_scope"]
    assert differences["signature_rate"] == 7 / 8 - 12 / 24
    assert differences["structural_hallucination_rate"] == 0 / 7 - 3 / 15
    assert (scope["mode"], scope["frozen_cells"], scope["frozen_models"]) == (
        "full_test_set",
        24,
        3,
    )
    assert report["intervals"].keys() == differences.keys()
    models = {row["model"]: row for row in report["by_model"]}
    assert models.keys() == {"new", CAREFUL, SLOPPY, BROKEN}
    # Only a paired draw gives no spread between a model and its twin.
    assert models[CAREFUL]["signature_rate_interval"] == [0, 0]
    assert compare().json == report
    assert compare("--seed", 1).json["intervals"] != report["intervals"]


def test_the_other_formats(compare):
    rows = list(csv.DictReader(compare("--format", "csv").stdout.splitlines()))
    [row] = [row for row in rows if row["metric_key"] == "reference_signature"]
    assert float(row["delta_low"]) < float(row["delta_rate"]) == 0.375 < float(row["delta_high"])
    assert "+37.50" in compare("--format", "text").stdout
    assert "| +37.50" in compare("--format", "markdown").stdout


def test_a_part_needs_leave_and_cuts_the_frozen_side(compare):
    assert_refused(compare(cells=OURS[:2]), 1, "--allow-partial")
    report = compare("--allow-partial", cells=OURS[:2]).json
    assert (report["frozen"]["cells"], report["frozen"]["signature_count"]) == (6, 4)
    assert report["comparison_scope"]["mode"] == "matched_subset"


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"requested_model": "other"}, "run manifest of other, but the cells are of new"),
        ({"benchmark_release": "2"}, "benchmark_release"),
        ({"evaluator_version": "2"}, "evaluator_version"),
        ({"package_version": None}, "package_version"),
        ({"run_type": "guess"}, "run_type"),
        ({"cells": OURS[7:]}, "identifies its target"),
        ({"cells": [OURS[0] | {"prompt_id": "x"}]}, "the release has no prompt x"),
        ({"cells": FROZEN[1:], "requested_model": None}, "share one set of prompts"),
    ],
)
def test_refusals(compare, changes, words):
    assert_refused(compare("--allow-partial", **changes), 1, words)


def test_a_part_of_a_release_with_a_manifest_of_its_own(compare, tmp_path):
    release = programs.copy(tmp_path / "release")
    (release / "ARTIFACT_MANIFEST.tsv").rename(tmp_path / "part.tsv")
    where = ["--release-dir", release, "--manifest", "part.tsv"]
    report = compare(*where, "--allow-partial", cells=OURS[:2]).json
    ids = hashlib.sha256(b"synthetic_0001\nsynthetic_0002\n").hexdigest()
    assert report["comparison_scope"]["prompt_ids_sha256"] == ids
    assert report["candidate_minus_frozen"]["signature_rate"] == 2 / 2 - 4 / 6


def test_against_pqid_bench(reference_data, tmp_path):
    """The expected values are what pqid-bench 1.2.1 prints for the same files."""
    folder = reference_data / "pqid"
    audit = gzip.decompress(programs.file(folder / "derived", "*.gz").read_bytes())
    lines = [line for line in audit.splitlines(keepends=True) if b'"gpt-5.5"' in line]
    (tmp_path / "cells.jsonl").write_bytes(b"".join(lines[:45]))
    (tmp_path / "run.json").write_text(json.dumps(RUN | {"benchmark_release": "1.0.0"}))
    result = ledger.compare(
        tmp_path / "cells.jsonl",
        candidate_run_manifest=tmp_path / "run.json",
        release_dir=folder / "release",
        manifest=folder / "SUBSET_MANIFEST.tsv",
        allow_partial=True,
    )
    assert result.scope["prompt_ids_sha256"].startswith("beba6d543c3db32f")
    assert result.differences["es_gap_rate"] == -0.02433862433862438
    assert result.differences["structural_hallucination_rate"] == -0.030812687882243228
