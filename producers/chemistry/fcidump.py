"""Reads an FCIDUMP of real, restricted orbitals (Knowles and Handy's format).

PySCF's own reader stops at a blank line, and takes an orbital energy for the core energy.
"""

import re
from dataclasses import dataclass

from ledger.disk.documents import decode
from ledger.errors import LedgerError
from ledger.formats.chemistry.documents import MAX_ACTIVE_ORBITALS, Integrals
from producers.chemistry.geometry import read_number

MAX_BYTES = 16 * 2**20
_HEADER = re.compile(r"\s*[&$]FCI\b(.*?)(?:[&$]END|/)", re.IGNORECASE | re.DOTALL)
_UNRESTRICTED = re.compile(r"\b(I?UHF|TREL)\s*=\s*(1|\.?T)", re.IGNORECASE)
_SAME_HA = 1e-9
_LARGEST_HA = 1e4


@dataclass(frozen=True)
class Fcidump:
    """The content of an FCIDUMP. The integrals are packed as they are in integrals.json."""

    orbitals: int
    electrons: int
    spin: int
    core: float
    one_body: tuple[float, ...]
    two_body: tuple[float, ...]

    def as_integrals(self, molecule_sha256: str) -> Integrals:
        """Return the same numbers as a document that has no orbitals or energies yet."""
        return Integrals(
            molecule_sha256=molecule_sha256,
            active_orbitals=self.orbitals,
            alpha_electrons=(self.electrons + self.spin) // 2,
            beta_electrons=(self.electrons - self.spin) // 2,
            coefficients=(),
            hf_coefficients=(),
            core_ha=self.core,
            one_body=self.one_body,
            two_body=self.two_body,
            symmetries=(),
            hf_ha=0.0,
            reference_ha=0.0,
        )


def read_fcidump(data: bytes, what: str) -> Fcidump:
    """Parse the bytes of an FCIDUMP. Error messages call the file `what`."""
    text = decode(data, what)
    header = _HEADER.match(text)
    if not header:
        raise LedgerError(f"{what} is not an FCIDUMP: it must start with &FCI ... &END")
    orbitals, electrons, spin = _sizes(header[1], what)
    values: dict[tuple[int, ...], float] = {}
    first = len(header[0].splitlines())
    for number, line in enumerate(text[header.end() :].splitlines(), first):
        if not line.strip():
            continue
        place, value = _integral(line, orbitals, f"{what}, line {number}")
        if place is None:
            continue
        if abs(values.get(place, value) - value) > _SAME_HA:
            raise LedgerError(
                f"{what}, line {number}: this integral was given before with another value; "
                "only real, restricted orbitals are supported"
            )
        values[place] = value
    if () not in values or not any(len(place) == 1 for place in values):
        raise LedgerError(f"{what} lacks one-electron integrals or a core energy: is it cut short?")
    pairs = orbitals * (orbitals + 1) // 2
    one_body = tuple(values.get((pair,), 0.0) for pair in range(pairs))
    two_body = tuple(values.get((pq, rs), 0.0) for pq in range(pairs) for rs in range(pq + 1))
    return Fcidump(orbitals, electrons, spin, values[()], one_body, two_body)


def _sizes(header: str, what: str) -> tuple[int, int, int]:
    if _UNRESTRICTED.search(header):
        raise LedgerError(f"{what}: unrestricted or relativistic orbitals are not supported")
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
    fits = 0 <= spin <= electrons and 0 < electrons + spin <= 2 * orbitals
    if not fits or (electrons + spin) % 2:
        raise LedgerError(
            f"{what}: no state has NELEC={electrons} and MS2={spin} in NORB={orbitals}"
        )
    return orbitals, electrons, spin


def _integral(line: str, orbitals: int, what: str) -> tuple[tuple[int, ...] | None, float]:
    """Return a line's packed orbital pairs and its value. An orbital energy's pairs are None."""
    word, *labels = line.replace(",", " ").split() or [""]
    value = read_number(word) if len(word) <= 100 else None
    if value is None or not re.fullmatch(r"[0-9]{1,9}( [0-9]{1,9}){3}", " ".join(labels)):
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
