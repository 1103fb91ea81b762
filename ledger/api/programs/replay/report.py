"""Presents the result of `replay`, and writes its files under the names that pqid-bench uses."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ledger.api.programs.evaluate import Evaluation
from ledger.checks import Check, Status, exit_code
from ledger.disk import files
from ledger.formats.programs import lines
from ledger.formats.programs.cells import COMPONENTS, EMPTY, Cell
from ledger.formats.programs.descriptions import Descriptions
from ledger.formats.programs.prompts import Response
from ledger.formats.programs.release import Release
from ledger.output.text import count
from ledger.results import Listing, Result, Row, Section
from ledger.versions import Versions
from verifier.programs.answers import Cost
from verifier.programs.circuits import Ending
from verifier.programs.differences import Difference
from verifier.programs.scoring import Replayed

EVALUATIONS = "pqid_bench_canonical_evaluations.jsonl"
SUMMARY = "pqid_bench_candidate_summary"
HARNESS_REPORT = "pqid_bench_external_model_generation_harness_report"
REPORT = "replay-report.json"


@dataclass(frozen=True, kw_only=True)
class Replay(Result):
    evaluation: Evaluation
    cells: Sequence[Cell]
    checks: Sequence[Check]
    differences: Sequence[Difference] | None
    """This is None for answers on which the release froze no verdicts."""
    environment: Mapping[str, str]
    programs: int
    resumed: int
    output_dir: Path
    record: str | None = None
    costs: Sequence[Cost] = ()
    """These answers would earn more under the tolerant rules."""
    descriptions: Descriptions = field(default_factory=dict, repr=False)

    @property
    def exit_code(self) -> int:
        return exit_code(self.checks)

    def versions(self) -> Versions:
        return self.evaluation.versions()

    def asides(self, form: str) -> Sequence[str]:
        return [f"warning: {c.detail}" for c in self.checks if c.status is Status.WARNING]

    def data(self) -> dict[str, Any]:
        return self.evaluation.data() | {
            "executed": True,
            "valid": self.exit_code == 0,
            "checks": [asdict(check) for check in self.checks],
            "differences": None if self.differences is None else [*map(asdict, self.differences)],
            "environment": dict(self.environment),
            "programs": self.programs,
            "resumed": self.resumed,
            "output_dir": str(self.output_dir),
            "record": self.record,
            "rules": self.cells[0].rules,
            "rules_cost_count": len(self.costs),
            "rules_cost": [asdict(cost) for cost in self.costs],
        }

    def rows(self) -> Sequence[Row]:
        return [cell.row() for cell in self.cells]

    def sections(self) -> Sequence[Section]:
        earlier = f", {self.resumed:,} of them in an earlier run" if self.resumed else ""
        used = ", ".join(f"{name} {value}" for name, value in sorted(self.environment.items()))
        labels = {Status.FAILED: "FAILED", Status.NOT_APPLICABLE: "not applicable"}
        closing = [
            f"Ran {count(self.programs, 'distinct program')}{earlier}: {used}.",
            *(f"{labels.get(c.status, c.status)}: {c.check}: {c.detail}" for c in self.checks),
            f"The files are in {self.output_dir}.",
            *([f"Recorded as {self.record}."] if self.record else []),
        ]
        return [*self.evaluation.sections(), Section("Replay", closing)]


def write_files(result: Replay, release: Release, replayed: Replayed, supplied: str | None) -> None:
    """Write the reports. With several models, each one's report gets a folder of its own."""
    summary = result.evaluation
    texts = {
        REPORT: result.to_json(),
        f"{SUMMARY}.json": summary.to_json(),
        f"{SUMMARY}.txt": str(summary),
        f"{SUMMARY}.md": summary.to_markdown(),
        f"{SUMMARY}.csv": summary.to_csv(),
    }
    panels: dict[str, list[tuple[Cell, Ending]]] = {}
    for cell, ending in zip(replayed.cells, replayed.endings, strict=True):
        panels.setdefault(cell.model, []).append((cell, ending))
    for model, panel in panels.items():
        folder = f"evaluations/{release.panels[model].slug}/" if len(panels) > 1 else ""
        source = {"expected_response_path": supplied or release.panels[model].responses}
        report = _harness_report(panel, replayed.panels[model], release, result) | source
        texts[f"{folder}{HARNESS_REPORT}.json"] = json.dumps(report, sort_keys=True)
        rows = [{**cell.row(), "error_message": ending.message} for cell, ending in panel]
        texts[f"{folder}{HARNESS_REPORT}.md"] = Listing("cells", rows).to_markdown()
    files.write(result.output_dir / EVALUATIONS, lines.dump(c.evaluation() for c in result.cells))
    for name, text in texts.items():
        files.write(result.output_dir / name, f"{text}\n".encode())


def _harness_report(
    panel: Sequence[tuple[Cell, Ending]],
    answers: Mapping[str, Response],
    release: Release,
    result: Replay,
) -> dict[str, object]:
    cells = [cell for cell, _ in panel]
    missing = sorted(release.prompts.keys() - {cell.prompt_id for cell in cells})
    totals = {
        "empty_generation": sum(cell.error_type == EMPTY for cell in cells),
        "python_execution_success": sum(cell.error_type is None for cell in cells),
        "execution_success": sum(cell.execution for cell in cells),
        "circuit_found": sum(cell.execution for cell in cells),
        "qasm3_export_success": sum(cell.assembly for cell in cells),
        "structural_all_match": sum(cell.signature for cell in cells),
        **{name: sum(getattr(cell, name) for cell in cells) for name in COMPONENTS},
    }
    return {
        "evaluator_version": result.versions().evaluator_version,
        "structural_predicate_version": result.versions().predicate_version,
        "environment": dict(result.environment),
        "prompt_count": len(release.prompts),
        "missing_response_count": len(missing),
        "missing_responses": missing,
        "summary": {
            **totals,
            "rows": len(cells),
            "rates": {name: total / len(cells) for name, total in totals.items()},
            "execution_errors": Counter(cell.error_type for cell in cells if cell.error_type),
        },
        "records": [_record(cell, end, answers[cell.prompt_id], release) for cell, end in panel],
    }


def _record(cell: Cell, ending: Ending, answer: Response, release: Release) -> dict[str, object]:
    execution: dict[str, object] = {
        "execution_success": ending.error is None,
        "circuit_found": cell.execution,
        "execution_error_type": ending.error,
    }
    checks = {}
    if ending.error:
        execution["execution_error_message"] = ending.message
    if ending.circuits:
        circuit = ending.circuits[0]
        checks = {name: getattr(cell, name) for name in COMPONENTS} | {"all_match": cell.signature}
        execution |= {
            "selected_circuit_name": circuit.name,
            "qasm3_export": {"success": cell.assembly, "error_type": circuit.export_error},
            "structural": {"observed": vars(circuit.signature), "checks": checks},
        }
    return {
        "prompt_id": cell.prompt_id,
        "row_id": release.prompts[cell.prompt_id].row_id,
        "model": cell.model,
        "provider": cell.provider,
        "empty_generation": cell.error_type == EMPTY,
        "generated_code_length": len(answer.program(cell.rules)),
        "structural_checks": checks,
        "execution": execution,
    }
