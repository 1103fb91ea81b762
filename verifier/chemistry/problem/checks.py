"""Every check of a problem, in order. Any result that rests on a problem can call `check`."""

from collections.abc import Mapping
from functools import cache

from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Integrals, Molecule
from verifier.chemistry.findings import Findings
from verifier.chemistry.policy import require
from verifier.chemistry.problem import fcidump, orbitals, reference, shapes


def check(molecule_sha256: str, integrals_sha256: str, objects: Mapping[str, bytes]) -> Findings:
    """Prove that the integrals are the molecule's, and that the reference energy is theirs.

    `objects` holds both documents, and any FCIDUMP, by digest. Ill-formed documents raise.
    """
    molecule = codec.load(Molecule, objects[molecule_sha256])
    integrals = codec.load(Integrals, objects[integrals_sha256])
    require(integrals.molecule_sha256 == molecule_sha256, "the integrals name another molecule")
    shapes.require_problem_shape(molecule, integrals)
    solve = cache(lambda: reference.solve(integrals, integrals_sha256))

    found = Findings()
    found.add("name", lambda: shapes.check_name(molecule))
    if given := molecule.fcidump_sha256:
        found.add("integrals", lambda: fcidump.check(objects[given], integrals))
    else:
        found.add("integrals", lambda: orbitals.check(molecule, integrals, lambda: solve().state))
    found.add("reference", lambda: reference.check(molecule, integrals, solve()))
    return found
