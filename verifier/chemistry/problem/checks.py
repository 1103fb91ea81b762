"""Every check of a problem, in order. Any result that rests on a problem can call `check`.

PySCF is loaded only by the checks that need it.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import NoReturn

from ledger.errors import LedgerError
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Integrals, Molecule
from ledger.formats.chemistry.fcidump import Fcidump, read_fcidump
from verifier.chemistry import tiers
from verifier.chemistry.findings import Caution, Findings
from verifier.chemistry.policy import require
from verifier.chemistry.problem import fcidump, shapes
from verifier.chemistry.problem.vectors import Array

_NO_EMPTY_ORBITAL = (
    "the active space has no empty orbital, so there is next to nothing to correlate, and no "
    "entry on it counts as chemically accurate"
)


def check(molecule_sha256: str, integrals_sha256: str, objects: Mapping[str, bytes]) -> Findings:
    """Prove that the integrals are the molecule's, and that the reference is the state it names.

    `objects` holds both documents, and any FCIDUMP, by digest. Ill-formed documents raise.
    """
    from verifier.chemistry.problem import orbitals, reference

    molecule = codec.load(Molecule, objects[molecule_sha256])
    integrals = codec.load(Integrals, objects[integrals_sha256])
    require(integrals.molecule_sha256 == molecule_sha256, "the integrals name another molecule")
    solve = cache(lambda: reference.solve(integrals, integrals_sha256))
    given = cache(lambda: read_fcidump(objects[str(molecule.fcidump_sha256)], "the FCIDUMP"))

    def check_reference() -> str:
        irrep = remark = None
        if molecule.atoms:
            irrep = orbitals.irrep(molecule, integrals)
        elif found.passed("integrals"):
            irrep = fcidump.irrep(given(), molecule, integrals)
            remark = fcidump.remark_on_isym(given(), molecule, integrals)
        detail = reference.check(molecule, integrals, solve(), irrep)
        return Caution(f"{detail}; {remark}") if remark else detail

    found = _check_integrals(molecule, integrals, given, lambda: solve().state)
    found.add("reference", check_reference, needs=["integrals"] if molecule.irrep else [])
    if not tiers.has_empty_orbital(integrals):
        found.add("active-space", lambda: Caution(_NO_EMPTY_ORBITAL))
    return found


def check_unsolved(molecule: Molecule, integrals: Integrals, fcidump: bytes | None) -> Findings:
    """Prove that the integrals of a problem of any size are the molecule's. It has no reference.

    An FCIDUMP's numbers must be copied exactly, since a tolerance on each of millions of integrals
    would add up to a lower energy.
    """

    def no_state() -> NoReturn:
        raise LedgerError("CASSCF orbitals cannot be checked without the exact state")

    def given() -> Fcidump:
        return read_fcidump(fcidump or b"", "the FCIDUMP")

    return _check_integrals(molecule, integrals, given, no_state, exactly=True)


def _check_integrals(
    molecule: Molecule,
    integrals: Integrals,
    given: Callable[[], Fcidump],
    reference_state: Callable[[], Array],
    *,
    exactly: bool = False,
) -> Findings:
    shapes.require_problem_shape(molecule, integrals)
    found = Findings()
    found.add("name", lambda: shapes.check_name(molecule))
    if molecule.atoms:
        from verifier.chemistry.problem import orbitals

        found.add("integrals", lambda: orbitals.check(molecule, integrals, reference_state))
    else:
        found.add("integrals", lambda: fcidump.check(given(), integrals, exactly=exactly))
    return found
