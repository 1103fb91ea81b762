"""Finds breaks in a curve: neighbouring points whose active spaces are different orbitals."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from ledger.formats.chemistry.documents import Integrals, Molecule
from ledger.formats.chemistry.identity import curve_key, scan_point
from verifier.chemistry import policy
from verifier.chemistry.problem import atoms
from verifier.chemistry.problem.vectors import Array


def breaks(problems: Mapping[str, tuple[Molecule, Integrals]]) -> dict[str, str]:
    """Warn of each problem whose active space continues none at the coordinate before its own.

    Two spaces are compared by the singular values of Aᵀ B, where A = S^½ C are their coefficients
    over Löwdin's functions, which move with the atoms. The smallest is 0 if an orbital changed.
    """
    curves: defaultdict[object, defaultdict[float, list[str]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for key, (molecule, _) in problems.items():
        point = scan_point(molecule)
        if point and point.coordinate is not None and molecule.atoms:
            curves[curve_key(molecule)][point.coordinate].append(key)
    found = {}
    for points in (curve for curve in curves.values() if len(curve) > 1):
        spaces = {key: _active(*problems[key]) for keys in points.values() for key in keys}
        for before, now in pairwise(sorted(points)):
            for key in points[now]:
                overlap = max(_overlap(spaces[other], spaces[key]) for other in points[before])
                if overlap < policy.SAME_ACTIVE_SPACE:
                    found[key] = (
                        f"the curve has a break in its active space between {before:g} and "
                        f"{now:g}, where the two spaces overlap by only {overlap:.2f}, so energies "
                        "across it are not comparable: choose the orbitals by irrep or by AVAS "
                        "labels, or widen the space"
                    )
    return found


def _active(molecule: Molecule, integrals: Integrals) -> Array:
    values, vectors = np.linalg.eigh(atoms.of(molecule).intor("int1e_ovlp"))
    orbitals = np.array(integrals.coefficients[-integrals.active_orbitals :]).T
    return np.asarray(vectors * np.sqrt(np.abs(values)) @ vectors.T @ orbitals)


def _overlap(one: Array, other: Array) -> float:
    return float(np.linalg.svd(one.T @ other, compute_uv=False).min())
