"""Reads a state from a file, or from an object of NumPy, PySCF or qiskit-addon-sqd.

Nothing is ever unpickled, and an array's size is checked before it is read.
"""

import math
import os
import tokenize
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path
from typing import IO, Any

import numpy as np

from ledger.disk import documents, files
from ledger.errors import LedgerError, UsageError
from ledger.formats.chemistry.state.vectors import Reals, State, require_within_limit
from producers.chemistry.state.reading import tables
from producers.chemistry.state.reading.columns import Array, Columns, Sector, to_state

_LIST = ("alpha", "beta", "coefficients")
_PRODUCT = ("ci_strs_a", "ci_strs_b", "amplitudes")
_KNOWN = (*_LIST, *_PRODUCT, "norb", "rotation")
_ZIP, _NPY, _PARQUET = b"PK", b"\x93NUMPY", b"PAR1"
_LARGEST_ARRAY_BYTES = 2**30
_MAX_ROTATION_BYTES = 2**20


def read_state(source: Any, sector: Sector) -> tuple[State, Array | None]:
    """Return the state, and the rotation of the orbitals if it came with one."""
    what, content = "the state", source
    if isinstance(source, str | os.PathLike):
        path = _regular(source)
        what, content = str(path), _read_file(path, sector)
    elif hasattr(source, "ci_strs_a"):
        content = {name: getattr(source, name) for name in (*_PRODUCT, "norb")}
    elif getattr(source, "_strs", None) is not None:  # PySCF's selected-CI vector.
        content = dict(zip(_PRODUCT, (*source._strs, source), strict=True))
    elif hasattr(source, "keys"):  # A dictionary, an opened .npz file or a data frame.
        content = {name: source[name] for name in _KNOWN if name in source}
    if isinstance(content, np.ndarray):
        content = _full(np.asarray(content), sector, what)
    if isinstance(content, Columns):
        return to_state(content, sector, what), None
    if not isinstance(content, Mapping):
        raise UsageError(
            f"a {type(source).__name__} is no state: give a file, a dictionary of alpha, beta and "
            "coefficients, one of PySCF's FCI or selected-CI vectors, or an SCIState"
        )
    arrays = {name: _array(value, name, what) for name, value in content.items()}
    return to_state(_named(arrays, sector, what), sector, what), arrays.get("rotation")


def read_rotation(source: Any, orbitals: int) -> Reals:
    """Read a square matrix from an array, a .npy file or a text file with one row on each line."""
    what = "the rotation"
    if isinstance(source, str | os.PathLike):
        path = _regular(source)
        what, data = str(path), documents.read_bytes(path, _MAX_ROTATION_BYTES)
        with _readable(what), path.open("rb") as file:
            if data.startswith(_NPY):
                source = _read_array(file, what)
            else:
                source = np.loadtxt(documents.decode(data, what).replace(",", " ").splitlines())
    matrix = _array(source, "rotation", what)
    if matrix.shape != (orbitals, orbitals) or matrix.dtype.kind not in "iufc":
        raise LedgerError(
            f"{what} must be one matrix of {orbitals} by {orbitals} numbers, for both spins, but "
            f"it has the shape {matrix.shape} and the type {matrix.dtype}"
        )
    if np.iscomplex(matrix).any() or not np.isfinite(matrix).all():
        raise LedgerError(f"{what} must hold only real, finite numbers")
    return np.array(matrix.real, dtype=float)


def _regular(source: str | os.PathLike[str]) -> Path:
    path = files.existing(source)
    if not path.is_file():
        raise LedgerError(f"{path} is not a regular file")
    return path


def _array(value: object, name: str, what: str) -> Array:
    # NumPy would turn a list of Python's integers into floats once one of them passes 2^63.
    is_strings = isinstance(value, list | tuple) and name in (*_LIST[:2], *_PRODUCT[:2])
    try:
        return np.asarray(value, dtype=object if is_strings else None)
    except ValueError as error:
        raise LedgerError(f"{what}: {name} is not an array: {error}") from error


def _read_file(path: Path, sector: Sector) -> Columns | Array | dict[str, Array]:
    with path.open("rb") as file:
        start = file.read(len(_NPY))
        file.seek(0)
        if start.startswith(_PARQUET):
            return tables.read_parquet(path)
        if start.startswith(_NPY):
            with _readable(str(path)):
                return _read_array(file, str(path))
        if start.startswith(b"\x80"):
            raise LedgerError(f"{path} is a pickle, which could run code: use numpy.savez instead")
        if not start.startswith(_ZIP):
            return tables.read_csv(path, sector.orbitals)
        with _readable(str(path)), zipfile.ZipFile(file) as archive:
            present = [name for name in _KNOWN if f"{name}.npy" in archive.namelist()]
            return {n: _read_array(archive.open(f"{n}.npy"), f"{path}, {n}") for n in present}


@contextmanager
def _readable(what: str) -> Iterator[None]:
    damage = (ValueError, TypeError, EOFError, OSError, RuntimeError, SyntaxError)
    try:
        with warnings.catch_warnings(action="ignore"):  # NumPy warns of what is refused below.
            yield
    except (*damage, tokenize.TokenError, zipfile.BadZipFile, zlib.error) as error:
        raise LedgerError(f"{what} cannot be read as NumPy's arrays: {error}") from error


def _read_array(file: IO[bytes], what: str) -> Array:
    form = np.lib.format
    is_first_version = form.read_magic(file) == (1, 0)
    read_header = form.read_array_header_1_0 if is_first_version else form.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise LedgerError(
            f"{what} holds pickled Python objects, which are never loaded: save it as an array of "
            "numbers, with astype(numpy.uint64) for strings"
        )
    require_within_limit(math.prod(shape), what)
    if math.prod(shape) * dtype.itemsize > _LARGEST_ARRAY_BYTES:
        raise LedgerError(f"{what} has more than {_LARGEST_ARRAY_BYTES:,} bytes")
    file.seek(0)
    return form.read_array(file, allow_pickle=False)


def _named(arrays: Mapping[str, Array], sector: Sector, what: str) -> Columns:
    if "norb" in arrays and arrays["norb"].ravel().tolist() != [sector.orbitals]:
        raise LedgerError(
            f"{what} is a state of {arrays['norb']} orbitals, but the problem has {sector.orbitals}"
        )
    if all(name in arrays for name in _LIST):
        alpha, beta, coefficients = (arrays[name] for name in _LIST)
        if coefficients.shape == (alpha.size, beta.size):
            return _product(alpha, beta, coefficients, what)
        return Columns(alpha, beta, coefficients)
    if all(name in arrays for name in _PRODUCT):
        return _product(arrays["ci_strs_a"], arrays["ci_strs_b"], arrays["amplitudes"], what)
    lacking = ", ".join(name for name in _LIST if name not in arrays)
    raise LedgerError(
        f"{what} lacks {lacking}: a state has the arrays alpha, beta and coefficients, or is "
        "what SCIState.save writes"
    )


def _product(alpha: Array, beta: Array, matrix: Array, what: str) -> Columns:
    """List a matrix of coefficients that has a row for each alpha and a column for each beta."""
    if matrix.shape not in ((alpha.size, beta.size), (alpha.size * beta.size,)):
        raise LedgerError(
            f"{what} has {alpha.size:,} alpha and {beta.size:,} beta strings, but its "
            f"coefficients have the shape {matrix.shape}"
        )
    require_within_limit(matrix.size, what)
    return Columns(
        np.repeat(alpha, beta.size),
        np.tile(beta.ravel(), alpha.size),
        matrix.ravel(),
        lambda row: f"row {row // beta.size}, column {row % beta.size} (counting from 0)",
    )


def _full(vector: Array, sector: Sector, what: str) -> Columns:
    """List one of PySCF's FCI vectors, which has every string of each spin in rising order."""
    shape = tuple(math.comb(sector.orbitals, count) for count in sector.electrons)
    if vector.shape not in (shape, (math.prod(shape),)):
        raise LedgerError(
            f"{what} has the shape {vector.shape}, but this problem's FCI vector has {shape}. "
            "A selected-CI vector needs its strings too"
        )
    require_within_limit(vector.size, what)
    bits = [1 << orbital for orbital in range(sector.orbitals)]
    alpha, beta = (
        np.sort(np.fromiter(map(sum, combinations(bits, count)), np.uint64))
        for count in sector.electrons
    )
    return _product(alpha, beta, vector, what)
