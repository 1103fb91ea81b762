"""Stores integrals of up to 64 orbitals, and reads back either of the two stored forms."""

import math
import struct
from dataclasses import replace

import numpy as np

from ledger.disk.documents import parse, sha256
from ledger.errors import LedgerError
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Integrals
from ledger.formats.chemistry.state.documents import PackedIntegrals, dump, load
from ledger.formats.chemistry.state.steps import TWO_BODY_FILE
from ledger.formats.chemistry.state.vectors import dump_reals
from ledger.formats.chemistry.steps import INTEGRALS_FILE
from ledger.kinds import Read

_LARGEST_HA = 1e4


def pack(integrals: Integrals) -> dict[str, bytes]:
    """Return the two files of the packed form, by name."""
    two_body = dump_reals(np.array(integrals.two_body))
    header = PackedIntegrals(
        molecule_sha256=integrals.molecule_sha256,
        two_body_sha256=sha256(two_body),
        active_orbitals=integrals.active_orbitals,
        alpha_electrons=integrals.alpha_electrons,
        beta_electrons=integrals.beta_electrons,
        coefficients=integrals.coefficients,
        core_ha=float(integrals.core_ha),
        one_body=integrals.one_body,
        start=f"{integrals.start_determinant:x}",
        hf_ha=float(integrals.hf_ha),
    )
    return {INTEGRALS_FILE: dump(header), TWO_BODY_FILE: two_body}


def packed_header(data: bytes) -> PackedIntegrals | None:
    """Read an integrals.json of the packed form. Return None for the form of a VQE entry."""
    fields = parse(data, INTEGRALS_FILE)
    is_packed = isinstance(fields, dict) and fields.get("schema") == f"{PackedIntegrals.SCHEMA}/1"
    return load(PackedIntegrals, data) if is_packed else None


def load_integrals(digest: str, read: Read) -> Integrals:
    """Read integrals of either form. Those of the packed form have NaN as `reference_ha`."""
    data = read(digest)
    header = packed_header(data)
    if header is None:
        return codec.load(Integrals, data)
    raw, pairs = read(header.two_body_sha256), math.comb(header.active_orbitals + 1, 2)
    if len(header.one_body) != pairs or len(raw) != 8 * math.comb(pairs + 1, 2):
        raise LedgerError(f"the integrals are not those of {header.active_orbitals} orbitals")
    two_body = np.frombuffer(raw, "<f8")
    if not np.all(np.abs(two_body) <= _LARGEST_HA):
        raise LedgerError(f"a two-electron integral is not a number below {_LARGEST_HA:g} Ha")
    integrals = Integrals(
        molecule_sha256=header.molecule_sha256,
        active_orbitals=header.active_orbitals,
        alpha_electrons=header.alpha_electrons,
        beta_electrons=header.beta_electrons,
        coefficients=header.coefficients,
        hf_coefficients=(),
        core_ha=header.core_ha,
        one_body=header.one_body,
        two_body=tuple(two_body.tolist()),
        symmetries=(),
        hf_ha=header.hf_ha,
        reference_ha=math.nan,
    )
    start = int(header.start, 16)
    return integrals if start == integrals.start_determinant else replace(integrals, start=start)


def problem_sha256(integrals: Integrals) -> str:
    """Digest the Hamiltonian's numbers and the electron numbers, whatever file they came in."""
    sizes = integrals.active_orbitals, integrals.alpha_electrons, integrals.beta_electrons
    values = np.array([integrals.core_ha, *integrals.one_body, *integrals.two_body])
    return sha256(struct.pack("<QQQ", *sizes) + dump_reals(values))
