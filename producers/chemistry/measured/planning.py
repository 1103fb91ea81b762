"""Groups a Hamiltonian's terms for measurement, and lists the circuits to run with their shots."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ledger.errors import UsageError
from ledger.formats.chemistry.documents import Term
from ledger.formats.chemistry.measured.documents import (
    MAX_SCALE,
    MAX_SCALES,
    Calibration,
    Group,
    Plan,
    Series,
    Tally,
)

CALIBRATIONS = ("readout_0", "readout_1")
MAX_SHOTS = 10**12
_FEWEST_SHOTS = 2  # A variance needs two.
_FAIR_SHOTS = 20


@dataclass(frozen=True)
class Run:
    """One circuit to run. A calibration has the scale 0, and no group."""

    name: str
    basis: str
    scale: int
    group: int | None


def make_plan(terms: Sequence[Term], entry_sha256: str) -> Plan:
    """Group the terms that agree on every qubit that they share, so no two-qubit gate is added.

    Each term, from the largest down, joins the first group that it fits. This is the sorted
    insertion of Crawford and others (Quantum 5, 385, 2021).
    """
    measured = [term for term in terms if term.paulis.strip("I")]
    if not measured:
        raise UsageError("the Hamiltonian is a constant, so there is nothing to measure")
    measured.sort(key=lambda term: (-abs(term.coefficient), term.paulis))
    # Two bits stand for each qubit's letter, and I is 0.
    bases, used = np.zeros((2, len(measured)), dtype=np.int64)
    members: list[list[Term]] = []
    for term in measured:
        letters = int(term.paulis.translate(str.maketrans("IXYZ", "0123")), 4)
        acts = int(term.paulis.translate(str.maketrans("IXYZ", "0333")), 4)
        known = slice(len(members) + 1)  # The first unused place fits any term.
        place = int(np.argmin((bases[known] ^ letters) & used[known] & acts != 0))
        bases[place] |= letters
        used[place] |= acts
        if place == len(members):
            members.append([])
        members[place].append(term)
    return Plan(
        entry_sha256=entry_sha256,
        constant_ha=math.fsum(term.coefficient for term in terms if not term.paulis.strip("I")),
        groups=tuple(Group(_basis(group), tuple(group)) for group in members),
    )


def _basis(terms: Sequence[Term]) -> str:
    columns = zip(*(term.paulis for term in terms), strict=True)
    return "".join(max(column).replace("I", "Z") for column in columns)


def read_scales(given: str | Sequence[int] | None) -> tuple[int, ...]:
    """Return the noise scales that were asked for, in ascending order."""
    if given is None:
        return (1,)
    words = given.replace(",", " ").split() if isinstance(given, str) else map(str, given)
    allowed = {str(scale): scale for scale in range(1, MAX_SCALE + 1, 2)}
    scales = sorted({allowed.get(word, 0) for word in words})
    if not 2 <= len(scales) <= MAX_SCALES or scales[0] != 1:
        raise UsageError(
            f"the noise scales are 2 to {MAX_SCALES} odd numbers up to {MAX_SCALE}, starting with "
            f"1, such as 1,3,5, and not {given!r}"
        )
    return tuple(scales)


def list_runs(plan: Plan, scales: Sequence[int], *, readout: bool) -> list[Run]:
    """Return every group at each scale in turn, and then any calibrations. Names sort that way."""
    digits = len(str(len(plan.groups) - 1))
    runs = [
        Run(f"{_prefix(scale)}{number:0{digits}}_{group.basis}", group.basis, scale, number)
        for scale in scales
        for number, group in enumerate(plan.groups)
    ]
    return runs + [Run(name, "Z" * plan.qubits, 0, None) for name in CALIBRATIONS if readout]


def _prefix(scale: int) -> str:
    return "group_" if scale == 1 else f"noise{scale:02}_"


def gather(
    runs: Sequence[Run], tallies: Sequence[Tally]
) -> tuple[tuple[Series, ...], Calibration | None]:
    """Sort the tallies of the runs that `list_runs` gave into their stored form."""
    by_scale: dict[int, list[Tally]] = {}
    for run, tally in zip(runs, tallies, strict=True):
        by_scale.setdefault(run.scale, []).append(tally)
    calibration = Calibration(*by_scale.pop(0)) if 0 in by_scale else None
    return tuple(Series(scale, tuple(each)) for scale, each in by_scale.items()), calibration


def require_shots(shots: object) -> None:
    """Refuse anything but a possible number of shots."""
    if not isinstance(shots, int) or not _FEWEST_SHOTS <= shots <= MAX_SHOTS:
        raise UsageError(f"the shots must be a whole number from 2 to 10^12, not {shots!r}")


def share_shots(plan: Plan, runs: Sequence[Run], shots: int) -> list[int]:
    """Give each scale `shots` in all, and each calibration half as many.

    Above a small floor, a group's share follows √Σc² over its terms, which is the spread of its
    value in a state that is all noise.
    """
    require_shots(shots)
    groups = len(plan.groups)
    if shots < _FEWEST_SHOTS * groups:
        raise UsageError(
            f"{shots:,} shots are too few for {groups:,} groups of terms: give at least "
            f"{_FEWEST_SHOTS * groups:,}"
        )
    floor = max(_FEWEST_SHOTS, min(_FAIR_SHOTS, shots // (2 * groups)))
    spreads = np.cumsum([math.hypot(*(c for _, c in group.terms)) for group in plan.groups])
    marks = np.rint(spreads / spreads[-1] * (shots - floor * groups))
    shares = [floor + int(share) for share in np.diff(marks, prepend=0)]
    calibrating = max(shots // 2, _FEWEST_SHOTS)
    return [calibrating if run.group is None else shares[run.group] for run in runs]
