"""Checks that the files of a release agree with each other, cell by cell. No program runs.

Each rule yields a sentence for each fault. Verdicts are worked out again from what the release
recorded of each circuit, so a false verdict passes only if that record is false too.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from ledger.formats.programs import frozen, tables
from ledger.formats.programs.cells import COMPONENTS, EMPTY, Cell
from ledger.formats.programs.layout import from_artifacts
from ledger.formats.programs.prompts import Response, Signature
from ledger.formats.programs.release import EVALUATOR, PREDICATE, Panel, Release
from ledger.results import Row
from verifier.programs import circuits, scoring

Faults = Iterator[str]


def of_cell(cell: Cell, response: Response | None) -> Faults:
    """Check that parameter ⇒ ordered ⇒ signature ⇒ execution, and that assembly ⇒ execution.

    The cell must also have a response, and be marked empty exactly if that response holds no code.
    """
    where = f"{cell.prompt_id} of {cell.model}"
    widths_and_counts = cell.num_qubits_match and cell.num_clbits_match and cell.gate_types_match
    if (
        (not cell.execution and (cell.assembly or any(getattr(cell, n) for n in COMPONENTS)))
        or (cell.execution and cell.error_type)
        or cell.signature != widths_and_counts
        or (cell.ordered and not cell.signature)
        or (cell.parameter and not cell.ordered)
        or ((cell.equivalent or cell.equivalence_method) and not cell.execution)
    ):
        yield f"the verdicts on {where} contradict each other"
    if not response:
        yield f"{where} has no response"
    elif (cell.error_type == EMPTY) == bool(code := response.program(cell.rules)):
        yield f"{where} is {'wrongly' if code else 'not'} recorded as an empty answer"


def reports(release: Release) -> Faults:
    """Check that each model's report judges each of its archived answers once, by the known rules.

    Each signature verdict must equal (the recorded circuit's signature = the target's signature).
    """
    scoring.require_known_rules(release)
    stated = EVALUATOR, PREDICATE
    for model, panel in release.panels.items():
        report, responses = frozen.report(release, model), release.responses(model)
        if (report["evaluator_version"], report["structural_predicate_version"]) != stated:
            yield f"the report on {model} was made under other rules than the release"
        if from_artifacts(report["expected_response_path"]) != panel.responses:
            yield f"the report on {model} judges {report['expected_response_path']}"
        answered = [record["prompt_id"] for record in report["records"]]
        yield from _each_once(f"the report on {model}", answered, release.prompts)
        for spelling in sorted({record["model"] for record in report["records"]}):
            if not _is_named(panel, spelling):
                yield f"the roster calls {panel.slug} {model}, but its records are of {spelling}"
        for cell, record in frozen.reported(release, model):
            if cell.prompt_id in release.prompts:
                yield from _record(release, cell, record, responses.get(cell.prompt_id))


def cell_audit(release: Release) -> Faults:
    """Check that the cell audit agrees with the reports, and follows from its lists of operations.

    On these tapes, ordered = signature and equal wiring, and parameter = ordered and equal values.
    """
    records = {
        f"{cell.prompt_id} of {model}": (cell, record)
        for model in release.panels
        for cell, record in frozen.reported(release, model)
    }
    lines = release.document("cell-audit")
    places = [f"{line['prompt_id']} of {line['model']}" for line in lines]
    yield from _each_once("the cell audit", places, records)
    references: dict[str, tuple[list[Row], bool]] = {}
    for where, line in zip(places, lines, strict=True):
        if where not in records or line["prompt_id"] not in release.prompts:
            continue
        cell, record = records[where]
        copied = "report_executable", "report_assembly_admissible", "report_signature_match"
        if [line[key] for key in copied] != [cell.execution, cell.assembly, cell.signature]:
            yield f"the cell audit and the report disagree on {where}"
        ordered = parameter = False
        if cell.execution:
            reference, candidate = line.get("reference_tape"), line.get("candidate_tape")
            observed = _observed(record)
            if reference is None or candidate is None or not observed:
                yield f"the cell audit has no tapes for {where}"
                continue
            if _names(candidate) != observed.gate_types:
                yield f"the tape of {where} is not of the circuit that its report describes"
            if cell.prompt_id not in references:
                target = release.prompts[cell.prompt_id].target
                references[cell.prompt_id] = reference, _names(reference) == target.gate_types
            if references[cell.prompt_id] != (reference, True):
                yield f"the reference tape beside {where} is not that prompt's"
            ordered = cell.signature and _wiring(candidate) == _wiring(reference)
            pairs = zip(candidate, reference, strict=False)
            parameter = ordered and all(a["params"] == b["params"] for a, b in pairs)
        if frozen.audited(line) != (ordered, parameter):
            yield f"the ordered verdicts on {where} do not follow from its tapes"


def splits(release: Release) -> Faults:
    """Check that the splits are as their manifest says, and that no source file is in two of them.

    The prompts must be exactly the rows of the test split, each with its row's target.
    """
    stated, rows = release.document("split-manifest"), tables.rows(release, "source_rows")
    assigned = {each["row_id"]: each for each in stated["assignments"]}
    yield from _each_once("data/splits", [row["row_id"] for row in rows], assigned)
    listed = [each["row_id"] for each in stated["assignments"]]
    yield from _each_once("the split manifest", listed, assigned)
    homes: dict[str, str] = {}
    for row in rows:
        if homes.setdefault(row["source_file"], row["split"]) != row["split"]:
            yield f"{row['source_file']} is in both {homes[row['source_file']]} and {row['split']}"
        if each := assigned.get(row["row_id"]):
            target = tables.target_text(Signature.of(each["target_signature"]))
            place = each["split"], each["group_id"], target
            if place != (row["split"], row["source_file"], row["target"]):
                yield f"the split manifest and data/splits disagree on row {row['row_id']}"
    tested = {row["row_id"]: row["target"] for row in rows if row["split"] == "test"}
    yield from _each_once("the prompt file", [p.row_id for p in release.prompts.values()], tested)
    for prompt in release.prompts.values():
        if tested.get(prompt.row_id) != tables.target_text(prompt.target):
            yield f"the target of {prompt.prompt_id} is not that of its source row"
    order = [f"{each['prompt_id']} ({each['row_id']})" for each in stated["test_prompt_order"]]
    asked = [f"{prompt.prompt_id} ({prompt.row_id})" for prompt in release.prompts.values()]
    yield from _each_once("the split manifest", order, asked)
    for name in sorted(release.exceptions - release.prompts.keys()):
        yield f"the unidentifiable prompt {name} is not among the prompts"


def repeats(release: Release) -> Faults:
    """Check that each model, prompt and run has one row, and that run one = the frozen cells."""
    found = frozen.repeats(release)
    cells = {(cell.model, cell.prompt_id): cell for cell in frozen.cells(release)}
    runs, prompts = {each.run for each in found}, {each.prompt_id for each in found}
    distinct = len({(each.run, each.model, each.prompt_id) for each in found})
    if not found or not len(found) == distinct == len(runs) * len(prompts) * len(release.panels):
        yield "its rows are not one for each model, prompt and run"
    first = min(runs, default=0)
    for each in found:
        where = f"{each.prompt_id} of {each.model} in run {each.run}"
        flags = each.no_exception, each.assembly, each.signature
        if not (cell := cells.get((each.model, each.prompt_id))):
            yield f"{where} is not a cell of the release"
        elif (each.provider_error and each.no_exception) or (
            (each.assembly or each.signature) and not each.no_exception
        ):
            yield f"the verdicts on {where} contradict each other"
        elif each.run == first and flags != (not cell.error_type, cell.assembly, cell.signature):
            yield f"{where} differs from the frozen cell"


def _record(release: Release, cell: Cell, record: Row, response: Response | None) -> Faults:
    prompt, where = release.prompts[cell.prompt_id], f"{cell.prompt_id} of {cell.model}"
    yield from of_cell(cell, response)
    judged = record["row_id"], record["model"], record["generated_code_length"]
    if response and judged != (prompt.row_id, response.model, len(response.code)):
        yield f"the report on {where} is not about the archived response"
    observed = _observed(record)
    earned = circuits.matches(observed, prompt.target) if observed else None
    if cell.execution and not (earned and all(getattr(cell, n) == earned[n] for n in earned)):
        yield f"the verdicts on {where} do not follow from its recorded circuit and the target"


def _each_once(what: str, found: Sequence[str], wanted: Collection[str]) -> Faults:
    counts, expected = Counter(found), set(wanted)
    yield from (f"{what} lacks {name}" for name in wanted if name not in counts)
    for name, times in counts.items():
        if times > 1 or name not in expected:
            yield f"{what} {'repeats' if times > 1 else 'has the unknown'} {name}"


def _is_named(panel: Panel, spelling: str) -> bool:
    """Allow a provider to drop the vendor, change the case, or add a date or route to a name."""
    own, theirs = (name.rpartition("/")[2].lower() for name in (panel.model, spelling))
    return bool(re.fullmatch(re.escape(own) + r"(?:[-@][0-9-]{4,}|:.+)?", theirs))


def _observed(record: Row) -> Signature | None:
    described = record["execution"].get("structural")
    return Signature.of(described["observed"]) if described else None


def _names(tape: Sequence[Row]) -> dict[str, int]:
    return dict(Counter(operation["name"].lower() for operation in tape))


def _wiring(tape: Sequence[Row]) -> list[object]:
    return [(each["name"].lower(), each["qubits"], each["clbits"]) for each in tape]
