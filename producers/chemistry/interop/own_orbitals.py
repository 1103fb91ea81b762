"""Reads a user's own orbitals, from a Molden file, a NumPy array or file, or a PySCF object.

They keep their order and their signs, on which a circuit depends. They are only expressed in our
atomic orbitals, and made orthonormal where a file's rounding has left them nearly so.
"""

import io
import os
import tempfile
from collections.abc import Mapping
from contextlib import redirect_stderr
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from pyscf import gto
from pyscf.tools import molden

from ledger.disk import documents, files
from ledger.errors import LedgerError, UsageError
from ledger.formats.chemistry.documents import Molecule
from producers.chemistry.engine.arithmetic import Reals

MAX_BYTES = 16 * 2**20
_NUMPY_MARK = b"\x93NUMPY"
_LARGEST = 1e4
_NEARLY_ORTHONORMAL = 1e-3
_SAME_PLACE_BOHR = 2e-4
_ANGSTROM_DECIMALS = 12  # Converting to bohr and back changes the digits after these.


@dataclass(frozen=True)
class OwnOrbitals:
    """The columns of `coefficients` are orbitals, with those of the core first."""

    what: str
    coefficients: Reals
    mole: Any = None
    """PySCF's molecule, whose atomic orbitals the rows are. Without one, the rows are ours."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """These are the settings of a problem that the source itself states."""

    def completed(self, stated: Mapping[str, Any]) -> dict[str, Any]:
        """Return the user's settings, with those that they leave open taken from the source."""
        known = dict(self.settings)
        if "xyz" in stated:
            known.pop("geometry", None)
        if "active_orbitals" in stated:
            known.pop("active_space", None)
        return known | dict(stated)

    def core_and_active(self, mole: Any, molecule: Molecule) -> list[list[float]]:
        """Return a row for each core orbital and then each active one, over `mole`'s functions."""
        cores = (mole.nelectron - molecule.active_electrons) // 2
        active = list(molecule.active_indices or range(cores, cores + molecule.active_orbitals))
        chosen = [index for index in range(cores + len(active)) if index not in active][:cores]
        functions, held = self.coefficients.shape
        if max(active) >= held:
            raise LedgerError(
                f"{self.what} has {held} orbitals, and the core and the active space need "
                f"{max(active) + 1}: each column is an orbital, with those of the core first"
            )
        columns, overlap = self.coefficients[:, chosen + active], mole.intor("int1e_ovlp")
        if self.mole is not None:
            self._require_same_places(mole)
            cross = gto.intor_cross("int1e_ovlp", mole, self.mole)
            columns = np.linalg.solve(overlap, cross @ columns)
        elif functions != mole.nao:
            raise LedgerError(
                f"{self.what} has {functions} rows, but {molecule.basis} has {mole.nao} functions "
                "for this molecule: state the orbitals' basis with --basis"
            )
        metric = columns.T @ overlap @ columns
        if not (error := np.abs(metric - np.eye(len(metric))).max()) <= _NEARLY_ORTHONORMAL:
            raise LedgerError(
                f"the orbitals of {self.what} are not orthonormal in {molecule.basis} at this "
                f"geometry (off by {error:.2g}): check --basis and the geometry's unit"
                + (
                    ", and that each column is an orbital over PySCF's atomic orbitals"
                    if self.mole is None
                    else ", and that the basis functions are spherical"
                )
            )
        # Löwdin's orthonormal orbitals are the nearest ones.
        values, vectors = np.linalg.eigh(metric)
        rows: list[list[float]] = (columns @ (vectors / np.sqrt(values)) @ vectors.T).T.tolist()
        return rows

    def _require_same_places(self, mole: Any) -> None:
        ours, theirs = mole.atom_coords(), self.mole.atom_coords()
        distances = np.linalg.norm(ours[:, None] - theirs, axis=2)
        if len(ours) != len(theirs) or not distances.min(axis=1).max() <= _SAME_PLACE_BOHR:
            raise LedgerError(
                f"the atoms of {self.what} are not where the geometry puts them: "
                "leave the geometry out, and theirs is used"
            )


def read_orbitals(source: Any) -> OwnOrbitals:
    """Read the path of a Molden or .npy file, an array, or a mean-field or CASSCF object."""
    if isinstance(source, str | os.PathLike):
        data, what = documents.read_bytes(files.existing(source), MAX_BYTES), os.fspath(source)
        return _from_npy(data, what) if data.startswith(_NUMPY_MARK) else _from_molden(data, what)
    if isinstance(source, np.ndarray):
        return OwnOrbitals("the array of orbitals", _matrix(source, "the array of orbitals"))
    if isinstance(getattr(source, "mol", None), gto.Mole) and hasattr(source, "mo_coeff"):
        return _from_pyscf(source)
    raise UsageError(
        f"a {type(source).__name__} holds no problem and no orbitals: give a problem file, a "
        "Molden or .npy file, or a PySCF mean-field or CASSCF object of a molecule"
    )


def _from_npy(data: bytes, what: str) -> OwnOrbitals:
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False)
    except Exception as error:  # A damaged header raises whatever Python's parser does.
        raise LedgerError(f"{what} is not a NumPy array of numbers: {error}") from error
    return OwnOrbitals(what, _matrix(array, what))


def _from_molden(data: bytes, what: str) -> OwnOrbitals:
    text = documents.decode(data, what)
    lines = [line.strip() for line in text.splitlines()]
    for section in ("[ATOMS]", "[GTO]", "[MO]"):
        if not any(line.upper().startswith(section) for line in lines):
            raise LedgerError(
                f"{what} is neither a .npy file nor a Molden file: it has no {section}"
            )
    # PySCF reads only from a path, and prints the name of each section that it does not know.
    with tempfile.TemporaryDirectory() as folder, redirect_stderr(io.StringIO()):
        copy = Path(folder, "orbitals.molden")
        first = next(number for number, line in enumerate(lines) if line.startswith("["))
        copy.write_text("\n".join(lines[first:]), encoding="ascii", errors="replace")
        try:
            mole, _, coefficients, *_ = molden.load(copy)
        except Exception as error:  # PySCF does not check the file, so any error can come.
            raise LedgerError(f"{what} cannot be read as a Molden file: {error!r}") from error
    return OwnOrbitals(what, _matrix(coefficients, what), mole, {"geometry": _geometry(mole)})


def _from_pyscf(solved: Any) -> OwnOrbitals:
    mole, what = solved.mol, f"the {type(solved).__name__} object"
    if solved.mo_coeff is None:
        raise UsageError(f"{what} has no orbitals yet: call its run() first")
    settings = {"geometry": _geometry(mole), "charge": int(mole.charge), "spin": int(mole.spin)}
    if isinstance(mole.basis, str):
        settings["basis"] = mole.basis
    if hasattr(solved, "ncas"):
        alpha, beta = map(int, solved.nelecas)
        settings |= {"active_space": [alpha + beta, int(solved.ncas)], "spin": alpha - beta}
    return OwnOrbitals(what, _matrix(solved.mo_coeff, what), mole, settings)


def _geometry(mole: Any) -> str:
    places = np.round(mole.atom_coords(unit="Angstrom"), _ANGSTROM_DECIMALS) + 0.0
    return "; ".join(
        " ".join([mole.atom_pure_symbol(atom), *map(repr, place)])
        for atom, place in enumerate(places.tolist())
    )


def _matrix(coefficients: Any, what: str) -> Reals:
    if isinstance(coefficients, tuple | list) or np.ndim(coefficients) == 3:
        raise LedgerError(f"{what} has orbitals for each spin: only restricted ones are supported")
    array = np.asarray(coefficients)
    if array.ndim != 2 or array.dtype.kind not in "fiuc" or not (abs(array) < _LARGEST).all():
        raise LedgerError(
            f"{what} must be a matrix of coefficients, with an orbital in each column"
        )
    if np.iscomplex(array).any():
        raise LedgerError(f"{what} has complex orbitals: only real ones are supported")
    return np.array(array.real, dtype=float)
