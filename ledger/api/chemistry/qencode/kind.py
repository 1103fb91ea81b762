"""Imported QEncode entries as a kind of evidence. Each is held to the verdict recorded with it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from ledger.api.chemistry.tables import ENTRIES, geometry_text
from ledger.checks import Check, Status, from_error
from ledger.disk import schemas
from ledger.errors import LedgerError
from ledger.kinds import Audit, Kind, Number, Options, Read
from ledger.records import Record
from ledger.results import Row, Section
from verifier.chemistry import policy
from verifier.chemistry.circuit import resources
from verifier.chemistry.findings import Findings
from verifier.chemistry.qencode import audit, entry
from verifier.chemistry.qencode.entry import ForeignEntry

IMPORT_STEP = "qencode/import"
ENTRY_FILE = "entry.json"
VERDICT_FILE = "verdict.json"

_VERDICTS = Number(
    "qencode_verdicts",
    "SELECT verdict, count(DISTINCT entry_sha256) AS entries FROM entries "
    "WHERE origin = 'qencode' GROUP BY verdict ORDER BY verdict",
    "Imported QEncode entries, by the audit's verdict",
    table=True,
)


def replays(entries: Sequence[ForeignEntry], options: Options) -> list[Check]:
    if options.mode == "certification":
        from ledger.api.chemistry.qencode.certification import certify

        return certify(entries, options)
    reason = "another program made this entry, and recorded no steps"
    asked = entries if options.mode else ()
    return [Check(each.id, "strict", Status.NOT_APPLICABLE, reason) for each in asked]


def _load(record: Record, read: Read) -> tuple[ForeignEntry, dict[str, Any]]:
    policy.require(
        record.outputs.keys() == {ENTRY_FILE, VERDICT_FILE},
        f"{record.label} must have the outputs {ENTRY_FILE} and {VERDICT_FILE}",
    )
    verdict = schemas.load(read(record.outputs[VERDICT_FILE]), audit.VERDICT_SCHEMA, VERDICT_FILE)
    return entry.load(read(record.outputs[ENTRY_FILE]), ENTRY_FILE), verdict


def _check(asked: Audit) -> Iterator[Check]:
    imports = []
    for record in asked.records:
        if record.step == IMPORT_STEP:
            try:
                imports.append((record.outputs.get(ENTRY_FILE, ""), *_load(record, asked.read)))
            except LedgerError as error:
                yield from_error(record.label, "verdict", error)
    entries = [foreign for _, foreign, _ in imports]
    audits = audit.check_all(entries, asked.options.executor, full=True)
    for (digest, foreign, recorded), checks in zip(imports, audits, strict=True):
        found = Findings()
        found.add("verdict", partial(audit.check_verdict, recorded, foreign, digest, checks))
        yield from found.about(foreign.id)
    if asked.options.cross_check:
        from verifier.chemistry import cross_check

        reason = "the entry was not imported as consistent, so it has no true energy to confirm"
        for (_, foreign, recorded), checks in zip(imports, audits, strict=True):
            if recorded["verdict"] == "consistent":
                yield from cross_check.check_foreign([foreign], checks)
            else:
                yield Check(foreign.id, cross_check.NAME, Status.NOT_APPLICABLE, reason)
    standing = [foreign for _, foreign, recorded in imports if recorded["verdict"] != "failed"]
    yield from replays(standing, asked.options)


def _rows(record: Record, read: Read) -> Iterator[tuple[str, Row]]:
    """A failed entry has no tier. Gates are counted as for our entries, so only if stored."""
    foreign, recorded = _load(record, read)
    stands = recorded["verdict"] != "failed"
    correlation = foreign.hf_ha - foreign.reference_ha
    classical = foreign.document["results"].get("classical_comparison") or {}
    values: dict[str, Any] = vars(foreign) | {
        "origin": "qencode",
        "verdict": recorded["verdict"],
        "entry_sha256": record.outputs[ENTRY_FILE],
        "tier": foreign.tier if stands else None,
        "gap_mha": foreign.gap_mha,
        "margin_mha": policy.CERTIFIED_MHA - foreign.gap_mha,
        "chemical_accuracy": stands and foreign.gap_mha < policy.CHEMICAL_ACCURACY_MHA,
        "beats_hartree_fock": stands
        and foreign.energy_ha < foreign.hf_ha - policy.NO_CORRELATION_HA,
        "tapered": foreign.tapered,
        "qubits": len(foreign.start),
    }
    if correlation >= policy.NO_CORRELATION_HA:
        values["correlation_share"] = (foreign.hf_ha - foreign.energy_ha) / correlation
    for method in ("mp2", "ccsd", "ccsd_t"):
        energy = classical.get(f"{method}_energy_hartree")
        values[f"{method}_ha"] = None if energy is None else float(energy)
    with suppress(LedgerError):  # The verdict says why.
        molecule = foreign.molecule()
        values |= vars(molecule)
        values |= {"molecule": molecule.name, "geometry": geometry_text(molecule.atoms)}
    with suppress(LedgerError):
        values |= vars(resources.count(foreign.circuit()))
    yield "entries", {column: values.get(column) for column in ENTRIES}


def _results(record: Record, read: Read) -> Mapping[str, str]:
    return {_load(record, read)[0].id: record.outputs[ENTRY_FILE]}


def _summary(record: Record, read: Read) -> str:
    foreign, recorded = _load(record, read)
    return f"QEncode's claim of a gap of {foreign.gap_mha:.4f} mHa: {recorded['verdict']}"


def _certificate(record: Record, read: Read) -> Sequence[Section]:
    foreign, recorded = _load(record, read)
    claim = [
        f"Tier: {foreign.tier}",
        f"Energy: {foreign.energy_ha:.10f} Ha",
        f"Reference: {foreign.reference_ha:.10f} Ha",
        f"Gap to the reference: {foreign.gap_mha:.4f} mHa",
    ]
    checks = [{"check": name, **found} for name, found in recorded["checks"].items()]
    return [
        Section("Claimed by QEncode", claim),
        Section("Audit on import", [f"Verdict: {recorded['verdict']}"], checks),
    ]


KIND = Kind(
    name="qencode",
    steps={IMPORT_STEP: {ENTRY_FILE: entry.SCHEMA, VERDICT_FILE: audit.VERDICT_SCHEMA}},
    check=_check,
    tables={"entries": ENTRIES},
    rows=_rows,
    results=_results,
    summary=_summary,
    certificate=_certificate,
    numbers=lambda records, read: (
        [_VERDICTS] if any(r.step == IMPORT_STEP for r in records) else []
    ),
    evaluator=audit.VERSION,
)
