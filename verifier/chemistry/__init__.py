"""Checks a VQE entry from its documents, by another route than the one that made it.

    link 1  orbitals.py, fcidump.py   the integrals follow from the geometry, or the given file
    link 2  reference.py              the reference is the lowest state of the target sector
    link 3  decoding.py, mapping.py   the qubit Hamiltonian acts as the integrals do
    link 4  state.py                  the circuit's state has the claimed energy, priced two ways
    link 5  claims.py, resources.py   gap, tier and gate counts follow

policy.py holds every tolerance, links.py lists every check, and judge.py shares out the work.
lineage.py holds the signed records against the documents, and replay.py runs the steps again.
Importing this package loads no NumPy.
"""

from verifier.chemistry.judge import Verifier

__all__ = ["Verifier"]
