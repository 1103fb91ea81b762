"""Decides whether a problem's reference is an excited state. The tables show the answer.

A reference is excited if a state of the same spin, in any symmetry, lies below it.
"""

from functools import lru_cache

from ledger.formats.chemistry import catalogue, codec
from ledger.formats.chemistry.documents import Integrals, Molecule
from ledger.kinds import Read
from verifier.chemistry import policy


def is_excited(molecule: Molecule, integrals_sha256: str, read: Read) -> bool:
    """Tell whether the reference is excited. The check `reference` proves this answer."""
    if catalogue.listing_of(molecule):
        return False
    return _excitation_ha(read(integrals_sha256), integrals_sha256) > policy.EXCITED_HA


@lru_cache(maxsize=256)
def _excitation_ha(data: bytes, digest: str) -> float:
    integrals = codec.load(Integrals, data)
    if integrals.excitation_ha is not None:
        return integrals.excitation_ha
    if not integrals.symmetries:  # The target sector then holds every state of the spin.
        return 0.0
    from verifier.chemistry.problem import ground_state

    return integrals.reference_ha - ground_state.energy_ha(integrals, digest)
