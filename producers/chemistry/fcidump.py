"""Reads an FCIDUMP of real, restricted orbitals (Knowles and Handy's format).

PySCF's own reader stops at a blank line, and takes an orbital energy for the core energy.
"""

import re
from dataclasses import dataclass

from ledger.disk.documents import decode
from ledger.errors import LedgerError
from ledger.formats.chemistry.documents import MAX_ACTIVE_ORBITALS
from producers.chemistry.geometry import read_number

MAX_BYTES = 16 * 2**20
_HEADER = re.compile(r"\s*[&$]FCI\b(.*?)(?:[&$]END|/)", re.IGNORECASE | re.DOTALL)
_UNRESTRICTED = re.compile(r"\b(I?UHF|TREL)\s*=\s*(1|\.?T)", re.IGNORECASE)
_SAME_HA = 1e-9
_LARGEST_HA = 1e4


@dataclass(frozen=True)
class Fcidump:
    """The integrals are packed as in integrals.json."""

    orbitals: int
    electrons: int
    spin: int
    core: float
    one_body: tuple[float, ...]
    two_body: tuple[float, ...]


def read_fcidump(data: bytes, what: str) -> Fcidump:
    text = decode(data, what)
    header = _HEADER.match(text)
    if not header:
        raise LedgerError(f"{what} is not an FCIDUMP: it must start with &FCI ... &END")
    orbitals, electrons, spin = _sizes(header[1], what)
    values: dict[tuple[int, ...], float] = {}
    first = len(header[0].splitlines())
    for number, line in enumerate(text[header.end() :].splitlines(), first):
        if line.strip():
            place, value = _integral(line, orbitals, f"{what}, line {number}")
            if place is not None and abs(values.get(place, value) - value) > _SAME_HA:
                raise LedgerError(
                    f"{what}, line {number}: this integral was given before with another value; "
                    "only real, restricted orbitals are supported"
                )
            if place is not None:
                values[place] = value
    if () not in values or not any(len(place) == 1 for place in values):
        raise LedgerError(
            f"{what} lacks its one-electron integrals or core energy: is it cut short?"
        )
    pairs = orbitals * (orbitals + 1) // 2
    return Fcidump(
        orbitals,
        electrons,
        spin,
        values[()],
        tuple(values.get((pair,), 0.0) for pair in range(pairs)),
        tuple(values.get((high, low), 0.0) for high in range(pairs) for low in range(high + 1)),
    )


def _sizes(header: str, what: str) -> tuple[int, int, int]:
    if _UNRESTRICTED.search(header):
        raise LedgerError(
            f"{what} has unrestricted or relativistic orbitals, which are not supported"
        )
    stated = {"MS2": 0}
    for key, value in re.findall(r"\b(NORB|NELEC|MS2)\s*=\s*(-?[0-9]{1,9})", header.upper()):
        stated[key] = int(value)
    if len(stated) < 3:
        raise LedgerError(f"{what} must state NORB and NELEC")
    orbitals, electrons, spin = stated["NORB"], stated["NELEC"], stated["MS2"]
    if orbitals > MAX_ACTIVE_ORBITALS:
        raise LedgerError(
            f"{what} has {orbitals} orbitals; the limit is {MAX_ACTIVE_ORBITALS}: "
            "write the active space alone"
        )
    if (
        not (0 <= spin <= electrons and 0 < electrons + spin <= 2 * orbitals)
        or (electrons + spin) % 2
    ):
        raise LedgerError(
            f"{what}: no state has NELEC={electrons} and MS2={spin} in NORB={orbitals}"
        )
    return orbitals, electrons, spin


def _integral(line: str, orbitals: int, what: str) -> tuple[tuple[int, ...] | None, float]:
    """Its place, as none, one or two packed pairs, and its value. An orbital energy has none."""
    word, *labels = line.replace(",", " ").split() or [""]
    value = read_number(word[:100])
    if (
        value is None
        or len(word) > 100
        or not re.fullmatch(r"([0-9]{1,9} ){4}", " ".join([*labels, ""]))
    ):
        raise LedgerError(f"{what}: expected a real number and four indices, not {line[:60]!r}")
    indices = list(map(int, labels))
    used = [index for index in indices if index]
    if max(indices) > orbitals or len(used) == 3 or used != indices[: len(used)]:
        raise LedgerError(f"{what}: {' '.join(labels)} name no integral of {orbitals} orbitals")
    if abs(value) > (_LARGEST_HA if used else 100 * _LARGEST_HA):
        raise LedgerError(f"{what}: {word} Ha is too large for an integral")
    if len(used) == 1:
        return None, value
    pairs = [sorted(used[start : start + 2]) for start in range(0, len(used), 2)]
    packed = [high * (high - 1) // 2 + low - 1 for low, high in pairs]
    return tuple(sorted(packed, reverse=True)), value
