"""The VQE section of the report: entries, their places, their searches and their lineage."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ledger.api.chemistry.curves import curves
from ledger.api.chemistry.leaderboard.pools import with_pools
from ledger.api.chemistry.leaderboard.ranks import rank
from ledger.api.inspect.browsing import summary
from ledger.api.sources import Source
from ledger.errors import LedgerError
from ledger.formats.chemistry import codec, steps
from ledger.formats.chemistry.documents import Trace
from ledger.kinds import ReportSection
from ledger.records import Record
from ledger.results import Row
from ledger.store.lineage import Lineage
from verifier.chemistry import policy

_TEMPLATES = Path(__file__).parent / "templates"
_SHOWN = (
    *("id", "origin", "molecule", "mapping", "ansatz", "tapered", "record", "energy_ha"),
    *("reference_ha", "hf_ha", "gap_mha", "leak", "qubits", "two_qubit_gates", "depth"),
    *("t_estimate", "excited_state", "pool"),
)


def section(source: Source, standings: Mapping[str, str]) -> ReportSection | None:
    """An entry that failed its check is listed as failed, and is neither ranked nor charted."""
    rows: Sequence[Row] = source.query("select * from entries order by record")
    if not rows:
        return None
    rows = [
        {**row, "verdict": "failed"} if standings.get(row["id"]) == "failed" else row
        for row in rows
    ]
    history = list(source.log.records())
    rows = with_pools(rows, history)
    lineage, by_index = Lineage(history), {record.index: record for record in history}
    entries: dict[str, Row] = {}
    used: dict[int, Record] = {}
    for place in rank(rows, every_entry=True):
        if place["id"] not in entries:
            ancestry = lineage.with_ancestors([by_index[place["record"]]])
            used |= {record.index: record for record in ancestry}
            entries[place["id"]] = _entry(place, standings, ancestry)
    places = [
        {key: place[key] for key in ("id", "board", "rank", "balance")} for place in rank(rows)
    ]
    data = {
        "entries": list(entries.values()),
        "places": places,
        "curves": curves(rows),
        "steps": {str(index): _step(source, record, lineage) for index, record in used.items()},
        "certified_leak_percent": 100 * policy.CERTIFIED_LEAK,
        "certified_mha": policy.CERTIFIED_MHA,
        "chemical_accuracy_mha": policy.CHEMICAL_ACCURACY_MHA,
    }
    return ReportSection("vqe", "VQE", _TEMPLATES / "vqe.html", data, _TEMPLATES / "vqe.js")


def _entry(place: Row, standings: Mapping[str, str], ancestry: Sequence[Record]) -> Row:
    """An import stands as its audit found it, if that verdict was itself checked."""
    standing = standings.get(place["id"], "unchecked")
    if standing == "verified" or place["verdict"] == "failed":
        standing = place["verdict"]
    # An older entry may claim chemical accuracy where Hartree–Fock is exact, for want of orbitals.
    is_accurate = bool(place["chemical_accuracy"]) and (
        place["active_electrons"] + place["spin"] < 2 * place["active_orbitals"]
    )
    return {key: place[key] for key in (*_SHOWN, "problem", "tier")} | {
        "standing": standing,
        "chemical_accuracy": is_accurate,
        "used_exact_state": place["ansatz"] == "compact",
        "ranked": place["board"] != "unranked",
        "steps": [record.index for record in ancestry],
    }


def _step(source: Source, record: Record, lineage: Lineage) -> Row:
    makers = {maker.index for digest in record.inputs.values() for maker in lineage.made_by(digest)}
    step: dict[str, object] = {
        "step": record.step,
        "label": record.label,
        "summary": summary(source, record),
        "after": sorted(makers),
        "outputs": dict(list(record.outputs.items())[:10]),
    }
    if record.step == steps.OPTIMISE_STEP and steps.TRACE_FILE in record.outputs:
        try:
            trace = codec.load(Trace, source.read(record.outputs[steps.TRACE_FILE]))
        except LedgerError:  # It is withheld, or its damage is among the checks.
            return step
        step["energies_ha"] = [round(energy, 10) for energy in trace.energies_ha]
    return step
