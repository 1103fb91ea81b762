"""Reads an FCIDUMP of real, restricted orbitals (Knowles and Handy's format).

The file is a Fortran namelist, &FCI ... &END, and then a value and four indices on each line:
(ij|kl) for `i j k l`, h_ij for `i j 0 0`, an orbital's energy for `i 0 0 0`, and the core energy
for `0 0 0 0`. The producer and the verifier share this reader, so they accept the same files.
PySCF's own reader stops at a blank line, and takes an orbital energy for the core energy.
"""

import io
import re
import warnings
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ledger.disk.documents import decode
from ledger.errors import LedgerError
from ledger.formats.chemistry.documents import MAX_ORBITALS, Integrals

MAX_BYTES = 256 * 2**20
_COMMENT = re.compile(r"[!#].*")
_OPENING = re.compile(r"^[ \t]*[&$]FCI\b", re.IGNORECASE | re.MULTILINE)
_CLOSING = re.compile(r"[&$]END|/", re.IGNORECASE)
_UNRESTRICTED = re.compile(r"\b(I?UHF|TREL|IGENERAL)\s*=\s*(1|\.?T)")
_LINE = np.dtype([("value", np.float64), ("indices", np.int64, (4,))])
_PLAIN_NUMBERS = str.maketrans("dD,", "ee ")
_LONGEST_HEADER = 2**16
_SAME_HA = 1e-9
_LARGEST_HA = 1e4


@dataclass(frozen=True, eq=False)
class Fcidump:
    """The content of an FCIDUMP. The integrals are packed as they are in integrals.json."""

    orbitals: int
    electrons: int
    spin: int
    core: float
    one_body: NDArray[np.float64]
    two_body: NDArray[np.float64]
    orbital_symmetries: tuple[int, ...] = ()
    """This is ORBSYM as the file numbers it, or empty if the file has none for each orbital."""
    state_symmetry: int | None = None
    """This is ISYM."""
    orbital_energies: tuple[float, ...] = ()

    @property
    def first_irrep(self) -> int:
        """Return the number of the totally symmetric irrep: 1 for Molpro, and 0 for PySCF."""
        return 0 if 0 in self.orbital_symmetries else 1

    def irrep_codes(self) -> tuple[int, ...]:
        """Return each orbital's irrep as a number from 0 to 7. Such numbers multiply by XOR."""
        # PySCF numbers a linear molecule's irreps past 9, and the last digit is the subgroup's.
        codes = tuple((number - self.first_irrep) % 10 for number in self.orbital_symmetries)
        return codes if max(codes, default=0) < 8 else ()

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
            one_body=tuple(self.one_body.tolist()),
            two_body=tuple(self.two_body.tolist()),
            symmetries=(),
            hf_ha=0.0,
            reference_ha=0.0,
        )


def read_fcidump(data: bytes, what: str) -> Fcidump:
    """Parse the bytes of an FCIDUMP. Error messages call the file `what`."""
    text = decode(data, what).replace("\r\n", "\n").replace("\r", "\n")
    if "!" in text or "#" in text:
        text = _COMMENT.sub("", text)
    opening = _OPENING.search(text, 0, _LONGEST_HEADER)
    closing = _CLOSING.search(text, opening.end(), _LONGEST_HEADER) if opening else None
    if not opening or not closing:
        where = f" in its first {_LONGEST_HEADER:,} bytes" if len(text) > _LONGEST_HEADER else ""
        raise LedgerError(f"{what} is not an FCIDUMP: it has no header &FCI ... &END{where}")
    header = _namelist(text[opening.end() : closing.start()].upper(), what)
    orbitals, electrons, spin = _sizes(header, what)
    body = _Body(text[closing.end() :], text.count("\n", 0, closing.end()) + 1, what)
    core, one_body, two_body, energies = _integrals(body, orbitals)
    irreps = tuple(header.get("ORBSYM", ()))
    return Fcidump(
        orbitals,
        electrons,
        spin,
        core,
        one_body,
        two_body,
        orbital_symmetries=irreps if len(irreps) == orbitals and min(irreps) >= 0 else (),
        state_symmetry=header["ISYM"][0] if "ISYM" in header else None,
        orbital_energies=energies,
    )


def _namelist(header: str, what: str) -> dict[str, list[int]]:
    """Return the whole numbers that follow each name. Fortran writes 1,1,1 as 3*1."""
    if _UNRESTRICTED.search(header):
        raise LedgerError(f"{what}: unrestricted or relativistic orbitals are not supported")
    _, *parts = re.split(r"\b([A-Z][A-Z0-9_]*)\s*=", header)
    found: dict[str, list[int]] = {}
    for name, values in zip(parts[::2], parts[1::2], strict=True):
        for repeats, number in re.findall(r"(?:([0-9]{1,2})\*)?(-?[0-9]{1,9})", values):
            found.setdefault(name, []).extend([int(number)] * max(int(repeats or 1), 1))
    return found


def _sizes(header: dict[str, list[int]], what: str) -> tuple[int, int, int]:
    if "NORB" not in header or "NELEC" not in header:
        raise LedgerError(f"{what} must state NORB and NELEC")
    orbitals, electrons, spin = header["NORB"][0], header["NELEC"][0], header.get("MS2", [0])[0]
    if orbitals > MAX_ORBITALS:
        raise LedgerError(
            f"{what} has {orbitals} orbitals; the limit is {MAX_ORBITALS}: "
            "write the active space alone"
        )
    fits = abs(spin) <= electrons and 0 < electrons + abs(spin) <= 2 * orbitals
    if not fits or (electrons + spin) % 2:
        raise LedgerError(
            f"{what}: no state has NELEC={electrons} and MS2={spin} in NORB={orbitals}"
        )
    return orbitals, electrons, abs(spin)


@dataclass(frozen=True)
class _Body:
    """The text after the header. A row is a line that is not blank."""

    text: str
    first_line: int
    what: str

    def rows(self) -> NDArray[Any]:
        plain = self.text.translate(_PLAIN_NUMBERS)
        try:
            return _parsed(plain)
        except ValueError as error:
            fault = "expected a real number and four indices"
            raise self.error_at(_first_unreadable(plain), fault) from error

    def refuse(self, faulty: NDArray[np.bool_], fault: str) -> None:
        """Raise an error that names the first faulty row, if there is one."""
        if faulty.any():
            raise self.error_at(int(faulty.argmax()), fault)

    def error_at(self, row: int, fault: str) -> LedgerError:
        lines = enumerate(io.StringIO(self.text), self.first_line)
        filled = (pair for pair in lines if pair[1].replace(",", " ").strip())
        number, line = next(islice(filled, row, None))
        return LedgerError(f"{self.what}, line {number}: {fault}: {line.strip()[:60]!r}")


def _parsed(text: str) -> NDArray[Any]:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # It warns of no rows.
        return np.loadtxt(
            io.BytesIO(text.encode()), _LINE, comments=None, ndmin=1, encoding="utf-8"
        )


def _first_unreadable(text: str) -> int:
    """Find the first row that cannot be parsed, by halving."""
    rows = [line for line in text.split("\n") if line.strip()]
    low, high = 0, len(rows)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            _parsed("\n".join(rows[low:middle]))
            low = middle
        except ValueError:
            high = middle
    return low


def _integrals(
    body: _Body, orbitals: int
) -> tuple[float, NDArray[np.float64], NDArray[np.float64], tuple[float, ...]]:
    """Return the core energy, the packed integrals, and the orbital energies if all are given."""
    rows = body.rows()
    values, indices = rows["value"], rows["indices"]
    used = (indices != 0).sum(axis=1)
    separators = np.flatnonzero(used == 0)
    if (np.diff(separators) > 1).sum() > 2:
        raise LedgerError(
            f"{body.what} has a block of integrals for each spin: "
            "unrestricted orbitals are not supported"
        )
    in_range = np.where(np.arange(4) < used[:, None], (indices > 0) & (indices <= orbitals), True)
    fault = f"these indices name no integral of {orbitals} orbitals"
    body.refuse(~in_range.all(axis=1) | (used == 3), fault)
    largest = np.where(used > 1, _LARGEST_HA, 100 * _LARGEST_HA)
    body.refuse(
        ~(np.abs(values) <= largest), "the value is too large for an integral, or no number"
    )
    if not separators.size or not (used == 2).any():
        raise LedgerError(
            f"{body.what} lacks one-electron integrals or a core energy: is it cut short? "
            "A core energy of zero is written as the line 0.0 0 0 0 0"
        )

    p, q, r, s = indices.T - 1
    pairs = orbitals * (orbitals + 1) // 2
    starts = np.cumsum([1, orbitals, pairs, pairs * (pairs + 1) // 2])
    places = np.select(
        [used == 1, used == 2, used == 4],
        [starts[0] + p, starts[1] + _pair(p, q), starts[2] + _pair(_pair(p, q), _pair(r, s))],
    )
    packed = np.zeros(starts[3])
    packed[places] = values
    body.refuse(
        (np.abs(packed[places] - values) > _SAME_HA) & (used != 1),
        "this integral is given again with another value, as for unrestricted or complex orbitals, "
        "which are not supported",
    )
    core, energies, one_body, two_body = np.split(packed, starts[:3])
    all_given = len(set(p[used == 1])) == orbitals
    return float(core[0]), one_body, two_body, tuple(energies.tolist()) if all_given else ()


def _pair(p: NDArray[np.int64], q: NDArray[np.int64]) -> NDArray[np.int64]:
    high = np.maximum(p, q)
    return np.asarray(high * (high + 1) // 2 + np.minimum(p, q))
