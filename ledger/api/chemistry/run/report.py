"""The report that `run` and `submit` return."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ledger.formats.chemistry.identity import state_label
from ledger.output.text import count
from ledger.results import Result, Row, Section
from ledger.versions import Versions
from verifier.chemistry import policy

USED_EXACT_STATE = (
    "The search used the exact state: a yardstick for circuits, not a way to find unknown energies."
)
_LAST_DIGIT_OF_GAP_HA = 1e-7


@dataclass(frozen=True, kw_only=True)
class RunReport(Result):
    entries: Sequence[Row]
    """These are rows of the table `entries`, in the order asked for. A dry run has none."""
    planned: Sequence[Row] = ()
    """A dry run gives each entry's settings here, and whether it is already recorded."""
    reused: int = 0
    """How many of the entries were already in the ledger."""
    warnings: Sequence[str] = ()
    files: Sequence[str] = ()
    release: str | None = None
    study: Result | None = None
    """If the suite has [[step]]s, this is their status after the run."""

    @property
    def exit_code(self) -> int:
        return self.study.exit_code if self.study else 0

    def asides(self, form: str) -> Sequence[str]:
        return self.study.asides(form) if self.study else ()

    def data(self) -> dict[str, Any]:
        of_steps = self.study.data() if self.study else {}
        return of_steps | {
            "entries": [dict(row) for row in self.entries],
            "planned": [dict(row) for row in self.planned],
            "reused": self.reused,
            "warnings": [*self.warnings, *of_steps.get("warnings", ())],
            "files": list(self.files),
        }

    def rows(self) -> Sequence[Row]:
        return self.entries or self.planned or (self.study.rows() if self.study else ())

    def versions(self) -> Versions:
        return Versions("vqe", benchmark_release=self.release, evaluator_version=policy.VERSION)

    def sections(self) -> Sequence[Section]:
        return [*self._of_entries(), *(self.study.sections() if self.study else ())]

    def _of_entries(self) -> Sequence[Section]:
        if self.planned:
            note = "A dry run: nothing was computed or written."
            return [Section(lines=[note], rows=self.planned)]
        if len(self.entries) == 1:
            shown = Section(lines=_in_full(self.entries[0]))
        else:
            shown = Section(rows=[_in_brief(entry) for entry in self.entries])
        new = len(self.entries) - self.reused
        lines = [f"Verified and recorded {count(new, 'entry', 'entries')}."] if new else []
        if self.reused:
            lines.append(f"Reused {count(self.reused, 'recorded entry', 'recorded entries')}.")
        if any(entry["used_exact_state"] for entry in self.entries):
            lines.append(USED_EXACT_STATE)
        if self.files:
            written = self.files[0] if len(self.files) == 1 else count(len(self.files), "file")
            lines.append(f"Wrote {written}.")
        return [shown, Section(lines=lines)]


def _in_brief(entry: Row) -> Row:
    return {
        "id": entry["id"],
        "gap/mHa": f"{entry['gap_mha']:8.4f}",
        "tier": _tier(entry),
        "correlation": _share(entry),
        "qubits": entry["qubits"],
        "two-qubit gates": entry["two_qubit_gates"],
    }


def _in_full(entry: Row) -> list[str]:
    space = " in ".join(count(entry[f"active_{noun}s"], noun) for noun in ("electron", "orbital"))
    return [
        entry["id"],
        f"Energy:      {entry['energy_ha']:.9f} Ha",
        *_projection(entry),
        f"Reference:   {entry['reference_ha']:.9f} Ha ({space})",
        f"Target:      {state_label(entry)}",
        f"Gap:         {entry['gap_mha']:.4f} mHa, margin {entry['margin_mha']:.4f} mHa",
        f"Tier:        {_tier(entry)}",
        f"Correlation: {_share(entry)} recovered",
        f"State:       leak {entry['leak']:.1e}, <S^2> {entry['spin_squared']:.6f}",
        f"Circuit:     {count(entry['qubits'], 'qubit')}, depth {entry['depth']:,}, "
        f"{entry['one_qubit_gates']:,} one-qubit and {entry['two_qubit_gates']:,} two-qubit gates, "
        f"{count(entry['non_clifford_rotations'], 'rotation')}, about {entry['t_estimate']:,} T",
    ]


def _projection(entry: Row) -> list[str]:
    """Give the projected energy where the printed gap would not follow from the raw one."""
    projected = entry["projected_energy_ha"]
    if projected is None or projected - entry["energy_ha"] < _LAST_DIGIT_OF_GAP_HA:
        return []
    return [f"Projected:   {projected:.9f} Ha (without the leak; the gap counts this energy)"]


def _tier(entry: Row) -> str:
    remarks = {
        "chemical accuracy": entry["chemical_accuracy"],
        "excited state": entry["excited_state"],
        "no better than Hartree-Fock": not (entry["beats_hartree_fock"] or entry["excited_state"]),
    }
    return ", ".join([entry["tier"], *(remark for remark, holds in remarks.items() if holds)])


def _share(entry: Row) -> str:
    share = entry["correlation_share"]
    return f"{share:.2%}" if share is not None and entry["beats_hartree_fock"] else "none"
