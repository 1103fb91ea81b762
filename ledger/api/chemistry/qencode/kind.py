"""The part of chemistry for QEncode's entries, both as loose files and once they are imported."""

from functools import partial

from ledger.formats.chemistry.tables import ENTRIES
from ledger.kinds import ForeignFiles, Kind, Number, deferred
from verifier.chemistry.qencode import layout

_VERDICTS = Number(
    "qencode_verdicts",
    "SELECT verdict, count(DISTINCT entry_sha256) AS entries FROM entries "
    "WHERE origin = 'qencode' GROUP BY verdict ORDER BY verdict",
    "Imported QEncode entries, by the audit's verdict",
    table=True,
)
_PRODUCE = deferred("ledger.api.chemistry.run.producing:compute")

QENCODE = Kind(
    name="chemistry",
    steps={layout.IMPORT_STEP: layout.OUTPUTS},
    check=partial(deferred("verifier.chemistry.qencode.imported:check"), produce=_PRODUCE),
    tables={"entries": ENTRIES},
    rows=deferred("ledger.api.chemistry.qencode.describing:rows"),
    results=deferred("verifier.chemistry.qencode.imported:results"),
    doubts=deferred("verifier.chemistry.qencode.imported:doubts"),
    summary=deferred("ledger.api.chemistry.qencode.describing:summary"),
    certificate=deferred("ledger.api.chemistry.qencode.describing:certificate"),
    numbers=lambda records, read: [_VERDICTS],
    audit_queries=[_VERDICTS.sql],
    corrected={"entries": {"claimed_tier": ("tier", "chemical_accuracy", "beats_hartree_fock")}},
    evaluator=layout.VERSION,
    meanings={"verdict": "An imported entry earns the verdict that was recorded with it"},
    files=ForeignFiles(
        description="QEncode's entries",
        resembles=layout.resembles_entry,
        mark="schema_version",
        check=partial(deferred("verifier.chemistry.qencode.audit:check_files"), produce=_PRODUCE),
        store=deferred("ledger.api.chemistry.qencode.entries:import_entries"),
    ),
)
