"""Writes the synthetic benchmark: python examples/build_synthetic_benchmark.py [FOLDER].

No model was asked. Each answer stands here beside the operations that it must give, and the
totals are counted here, so that the release is evidence from outside the code that checks it.
"""

import csv
import hashlib
import io
import json
import sys
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Operation = tuple[str, list[int], list[int], list[float | str]]

EVALUATOR = {
    "evaluator_version": "pqid-bench-evaluator-1.1.0-safe-builtins",
    "structural_predicate_version": "pqid-bench-reference-signature-1.0.0-count-map",
}
SYSTEM = "Answer with Python code alone. It must leave a Qiskit QuantumCircuit in a variable."
ANALYSIS = "artifacts/analysis_8/pqid_bench_"
BATCHES = "artifacts/external_model_batches_8"
REPEATS = "artifacts/stochastic_repeatability_3x4/consolidated/analysis/pqid_bench_stochastic_"
COMPONENTS = ("num_qubits", "num_clbits", "gate_count", "gate_types")


@dataclass(frozen=True)
class Program:
    code: str
    qubits: int = 0
    """Zero if it leaves no circuit."""
    clbits: int = 0
    tape: tuple[Operation, ...] = ()
    error: str | None = None
    exports: bool = True
    fenced: bool = False

    def signature(self) -> Json:
        names = [name for name, *_ in self.tape]
        counted = len(names) - names.count("barrier")
        values = self.qubits, self.clbits, counted, dict(Counter(names))
        return dict(zip(COMPONENTS, values, strict=True))


def circuit(qubits: int, clbits: int, *calls: str) -> Program:
    """From calls such as "rz 0.5 | 0": a name, its parameters, and its wires."""
    code = [
        f"qc = QuantumCircuit({qubits}, {clbits})" if clbits else f"qc = QuantumCircuit({qubits})"
    ]
    tape: list[Operation] = []
    for call in calls:
        (name, *angles), wires = (part.split() for part in call.split("|"))
        code.append(f"qc.{name}({', '.join(angles + wires)})")
        indices, split = [int(wire) for wire in wires], 1 if name == "measure" else len(wires)
        values = [angle if angle.isalpha() else float(angle) for angle in angles]
        tape.append((name, indices[:split], indices[split:], values))
    return Program("\n".join(code), qubits, clbits, tuple(tape))


TASKS = [
    ("Prepare a Bell pair on two qubits.", circuit(2, 0, "h|0", "cx|0 1")),
    ("Prepare a GHZ state with a chain of CNOTs.", circuit(3, 0, "h|0", "cx|0 1", "cx|1 2")),
    ("Flip one qubit, then measure it into one bit.", circuit(1, 1, "x|0", "measure|0 0")),
    ("Rotate one qubit about Z by 0.5 rad.", circuit(1, 0, "rz 0.5|0")),
    ("Rotate one qubit about Y by the free parameter theta.", circuit(1, 0, "ry theta|0")),
    (
        "Apply H to qubit 0, a barrier, then a swap.",
        circuit(2, 0, "h|0", "barrier|0 1", "swap|0 1"),
    ),
    ("Put qubit 0 in superposition, then copy it onto qubit 1.", circuit(2, 0, "h|0", "cx|0 1")),
    ("Build the circuit in the figure.", circuit(2, 0, "s|0", "cz|0 1", "t|1")),
]
"""The last prompt does not identify its target, and the seventh shares the first one's."""

RIGHT = [reference for _, reference in TASKS]
ANSWERS = {
    "synthetic-careful": [replace(RIGHT[0], fenced=True), *RIGHT[1:7], circuit(2, 0, "h|0")],
    "synthetic-sloppy": [
        RIGHT[0],
        circuit(3, 0, "h|0", "cx|0 1", "cx|0 2"),
        circuit(1, 0, "x|0"),
        circuit(1, 0, "rz 0.25|0"),
        circuit(1, 0, "ry phi|0"),
        circuit(2, 0, "h|0", "swap|0 1"),
        Program(
            "from qiskit.circuit import Instruction\nqc = QuantumCircuit(2)\n"
            "qc.append(Instruction('entangle', 2, 0, []), [0, 1])",
            qubits=2,
            tape=(("entangle", [0, 1], [], []),),
            exports=False,
        ),
        Program("figure = None"),
    ],
    "synthetic-broken": [
        Program("qc = QuantumCircuit(2)\nqc.h(0)\nqc.cx(0,", error="SyntaxError"),
        Program("qc = QuantumCircuit(2)\nqc.cx(1, 2)", error="CircuitError"),
        RIGHT[2],
        Program("qc = QuantumCircuit(1)\nwhile True:\n    pass", error="TimeoutError"),
        Program("", error="EmptyGeneration"),
        Program("import os\nqc = QuantumCircuit(2)", error="ImportError"),
        Program("qc = QuantumCircuit(2)\nqc.hadamard(0)", error="AttributeError"),
        circuit(1, 0, "h|0"),
    ],
}
SPLITS = {
    "train": [(f"Flip qubit {n} of three.", circuit(3, 0, f"x|{n}")) for n in range(3)],
    "validation": [("Apply T to one qubit.", circuit(1, 0, "t|0"))],
    "test": TASKS,
}
PROMPTS = [f"synthetic_{number:04}" for number in range(1, len(TASKS) + 1)]
LOST = {("synthetic-careful", 2, PROMPTS[1]), ("synthetic-sloppy", 3, PROMPTS[0])}
"""The cells of the repeated runs that a provider's error lost."""


def jsonl(values: list[Json]) -> str:
    return "".join(json.dumps(value, sort_keys=True) + "\n" for value in values)


def table(rows: list[Json]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def tape(program: Program) -> list[Json]:
    return [
        {"name": name, "qubits": qubits, "clbits": clbits}
        | {
            "params": [
                {"kind": "symbolic" if type(v) is str else "numeric", "value": v} for v in ps
            ]
        }
        for name, qubits, clbits, ps in program.tape
    ]


def judge(model: str, index: int) -> Json:
    answer, reference = ANSWERS[model][index], RIGHT[index]
    ran, found, wanted = answer.qubits > 0, answer.signature(), reference.signature()
    same = {f"{name}_match": ran and found[name] == wanted[name] for name in COMPONENTS}
    signature = all(same.values())
    ordered = signature and [op[:3] for op in answer.tape] == [op[:3] for op in reference.tape]
    verdicts = {"E": ran, "A": ran and answer.exports, "S": signature, "O": ordered}
    cell = {"model": model, "index": index, "answer": answer, "same": same, **verdicts}
    return cell | {"P": ordered and answer.tape == reference.tape}


def total(cells: list[Json], verdict: str, without: str = "") -> int:
    return sum(cell[verdict] and not cell.get(without) for cell in cells)


def design() -> dict[str, Any]:
    files: dict[str, Any] = {}
    assignments, counts = [], {}
    for split, tasks in SPLITS.items():
        rows = []
        for number, (instruction, reference) in enumerate(tasks):
            place = {
                "repo_owner": "synthetic",
                "repo_name": split,
                "file_path": f"{number // 2}.py",
            }
            licence = {"repo_license": "Apache-2.0", "license_category": "permissive"}
            row_id, signature = f"{split}-{number}", reference.signature()
            metadata = {"content_hash": row_id} | place | licence | signature
            rows.append({"input": instruction, "output": reference.code, "metadata": metadata})
            assignments.append(
                {"row_id": row_id, "split": split, "group_id": "|".join(place.values())}
                | {"target_signature": signature}
            )
        files[f"data/splits/{split}.jsonl"] = jsonl(rows)
        counts[split] = {
            "rows": len(rows),
            "groups": (len(rows) + 1) // 2,
            "unique_target_signatures": len({str(program.signature()) for _, program in tasks}),
        }
    ids = [{"prompt_id": name, "row_id": f"test-{n}"} for n, name in enumerate(PROMPTS)]
    prompts = [
        named
        | {"instruction": text, "split": "test", "target_metadata": reference.signature()}
        | {"messages": [{"role": "system", "content": SYSTEM}, {"role": "user", "content": text}]}
        for named, (text, reference) in zip(ids, TASKS, strict=True)
    ]
    return files | {
        "artifacts/test_split_8/pqid_bench_external_generation_prompts_8.jsonl": jsonl(prompts),
        "artifacts/test_split_8/pqid_bench_split_8_manifest.json": {
            "assignments": assignments,
            "split_counts": counts,
            "test_prompt_order": [named | {"cohort": "pilot"} for named in ids],
            "pilot_prompt_count": len(ids),
        },
    }


def report_name(model: str) -> str:
    return f"{BATCHES}/evaluations/{model}/pqid_bench_external_model_generation_harness_report.json"


def panel(model: str, cells: list[Json]) -> dict[str, Any]:
    responses, records = [], []
    for cell in cells:
        answer, index = cell["answer"], cell["index"]
        who = {"prompt_id": PROMPTS[index], "row_id": f"test-{index}", "model": model}
        who["provider"] = "synthetic-b" if "broken" in model else "synthetic-a"
        text = f"Here it is:\n```python\n{answer.code}\n```" if answer.fenced else answer.code
        responses.append(who | {"generated_code": text, "finish_reason": "stop"})
        outcome = {"execution_success": not answer.error, "execution_error_type": answer.error}
        outcome["circuit_found"] = cell["E"]
        if cell["E"]:
            outcome["structural"] = {"observed": answer.signature()}
            outcome["qasm3_export"] = {"success": cell["A"]}
        checks = cell["same"] | {"all_match": cell["S"]} if cell["E"] else {}
        record = {"execution": outcome, "structural_checks": checks}
        records.append(who | record | {"generated_code_length": len(answer.code)})
    summary = {name: sum(cell["same"][name] for cell in cells) for name in cells[0]["same"]}
    summary |= {"rows": len(cells), "execution_success": total(cells, "E")}
    summary |= {
        "qasm3_export_success": total(cells, "A"),
        "structural_all_match": total(cells, "S"),
    }
    name = f"{BATCHES}/responses/{model}_responses.jsonl"
    report = {"expected_response_path": name, "summary": summary, "records": records}
    return {name: jsonl(responses), report_name(model): EVALUATOR | report}


def audit_line(cell: Json) -> Json:
    line = {"model": cell["model"], "prompt_id": PROMPTS[cell["index"]]}
    line |= {"report_executable": cell["E"], "report_assembly_admissible": cell["A"]}
    line["report_signature_match"] = cell["S"]
    if cell["E"]:
        line |= {"ordered_wire_tape_match": cell["O"], "parameter_aware_tape_match": cell["P"]}
        line |= {
            "reference_tape": tape(RIGHT[cell["index"]]),
            "candidate_tape": tape(cell["answer"]),
        }
    return line


def sensitivity(cells: list[Json], *, identifiable: bool) -> Json:
    cells = [cell for cell in cells if not identifiable or cell["index"] < len(TASKS) - 1]
    n, ran, right = len(cells), total(cells, "E"), total(cells, "S")
    return {
        "n": n,
        "execution_count": ran,
        "execution_rate": ran / n,
        "structural_count": right,
        "structural_rate": right / n,
        "execution_structure_gap_count": ran - right,
        "signature_wrong_given_execution": (ran - right) / ran,
    }


def analyses(panels: dict[str, list[Json]], digests: dict[str, str]) -> dict[str, Any]:
    cells = [cell for own in panels.values() for cell in own]
    n, (e, a, s, o, p) = len(cells), (total(cells, verdict) for verdict in "EASOP")
    counts = {"E": e, "A": a, "M_sig": s}
    names = {"E": "E", "A": "A", "S": "M_sig"}
    apart = {
        f"{names[x]}_without_{names[y]}": total(cells, x, y) for x, y in ("EA", "AS", "SA", "ES")
    }
    gaps = {"E_minus_A": e - a, "ES_signature": e - s, "AS_signature": a - s}
    columns = ("executable", "signature_matches", "ordered_wire_tape_matches")
    columns += ("parameter_aware_tape_matches",)
    return {
        ANALYSIS + "ordered_operand_cell_audit.jsonl": jsonl([audit_line(cell) for cell in cells]),
        ANALYSIS + "operational_assembly_layer_audit.json": {
            "panel": {"models": len(panels), "prompts": len(TASKS), "cells": n},
            "counts": counts | apart,
            "rates": {name: count / n for name, count in counts.items()},
            "gaps": {f"{name}_count": gap for name, gap in gaps.items()}
            | {f"{name}_rate": gap / n for name, gap in gaps.items()}
            | {"AS_share_of_ES_signature_gap": (a - s) / (e - s)},
            "source_reports": [
                {"model": model, "path": report_name(model), "sha256": digests[report_name(model)]}
                for model in panels
            ],
        },
        ANALYSIS + "ordered_operand_validation.json": {
            "design": EVALUATOR
            | {"model_count": len(panels), "prompt_count": len(TASKS), "cell_count": n}
            | {"target_signature_count": len({str(program.signature()) for program in RIGHT})},
            "overall": {
                "report_executable": e,
                "report_signature_matches": s,
                "ordered_wire_tape_given_signature": {"count": o},
                "parameter_aware_tape_given_signature": {"count": p},
            },
            "by_model": [
                {"model": model, "model_label": model.replace("-", " ").title()}
                | {name: total(own, verdict) for name, verdict in zip(columns, "ESOP", strict=True)}
                for model, own in panels.items()
            ],
        },
        ANALYSIS + "prompt_identifiability_sensitivity.json": {
            "exceptions": [{"prompt_id": PROMPTS[-1]}],
            "identifiable_prompt_count": len(TASKS) - 1,
            "primary": sensitivity(cells, identifiable=False),
            "identifiable_sensitivity": sensitivity(cells, identifiable=True),
            "by_model": [
                {"model": model, "full": sensitivity(own, identifiable=False)}
                | {"identifiable": sensitivity(own, identifiable=True)}
                for model, own in panels.items()
            ],
        },
    }


def repeatability(panels: dict[str, list[Json]]) -> dict[str, Any]:
    outcomes, summary = [], []
    for model, own in panels.items():
        rows = []
        for run, cell in ((run, cell) for run in (1, 2, 3) for cell in own[:4]):
            prompt = PROMPTS[cell["index"]]
            lost = (model, run, prompt) in LOST
            flags = {
                "execution": not cell["answer"].error,
                "qasm3": cell["A"],
                "signature": cell["S"],
            }
            rows.append(
                {"run": run, "model": model, "slug": model, "prompt_id": prompt}
                | {name: int(flag and not lost) for name, flag in flags.items()}
                | {"provider_error": int(lost)}
            )
        runs = [[row["signature"] for row in rows if row["run"] == run] for run in (1, 2, 3)]
        rates = [sum(run) / 4 for run in runs]
        mean = sum(rates) / 3
        agreement = (
            sum(1 if len(set(three)) == 1 else 1 / 3 for three in zip(*runs, strict=True)) / 4
        )
        chance = 2 * mean * (1 - mean)
        outcomes += rows
        summary.append(
            {"model": model, "mean_signature_rate": mean}
            | {"signature_range_pp": 100 * (max(rates) - min(rates))}
            | {"signature_gwet_ac1": (agreement - chance) / (1 - chance)}
        )
    return {
        REPEATS + "repeatability_cell_outcomes.csv": table(outcomes),
        REPEATS + "repeatability_model_summary.csv": table(summary),
    }


def encode(content: Any) -> bytes:
    text = content if isinstance(content, str) else json.dumps(content, indent=1) + "\n"
    return text.encode()


def build(folder: Path) -> None:
    panels = {model: [judge(model, index) for index in range(len(TASKS))] for model in ANSWERS}
    files = design() | repeatability(panels)
    for model, cells in panels.items():
        files |= panel(model, cells)
    digests = {name: hashlib.sha256(encode(text)).hexdigest() for name, text in files.items()}
    files |= analyses(panels, digests)
    files["CITATION.cff"] = (
        "cff-version: 1.2.0\nmessage: Synthetic test data. It measures no model.\n"
        "title: A synthetic benchmark in PQID-Bench's layout\nversion: synthetic-1\n"
        "license: Apache-2.0\nauthors:\n  - name: The artifact-ledger project\n"
    )
    files["README.md"] = (
        "# A synthetic benchmark\n\nEight prompts and three invented models, in PQID-Bench's "
        "layout. It measures no real model.\nThe answers are right, wrong, crashing, endless or "
        "empty on purpose, and their verdicts are model-labelled.\n"
        "`examples/build_synthetic_benchmark.py` writes this folder.\n"
    )
    rows = ["path\tbytes\tsha256\n"]
    for name in sorted(files):
        data = encode(files[name])
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
        rows.append(f"{name}\t{len(data)}\t{hashlib.sha256(data).hexdigest()}\n")
    (folder / "ARTIFACT_MANIFEST.tsv").write_bytes("".join(rows).encode())


if __name__ == "__main__":
    build(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("synthetic-benchmark"))
