"""Carries orbitals and a circuit's angles from one point of a curve to the next.

Löwdin's orthogonalised basis functions move with their atoms, so coefficients over them can be
compared between geometries.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from ledger.formats.chemistry.documents import Integrals, Molecule
from producers.chemistry.amplitudes import Amplitudes
from producers.chemistry.electrons import mean_field
from producers.chemistry.engine.arithmetic import Reals
from producers.chemistry.engine.binary import mask
from producers.chemistry.engine.fermions import Excitation


def to_lowdin(mole: Any, orbitals: Reals) -> Reals:
    """Return the orbitals' coefficients over Löwdin's functions."""
    return _overlap_power(mole, 0.5) @ orbitals


def from_lowdin(mole: Any, coefficients: Reals) -> Reals:
    """Return the orbitals that have these coefficients over Löwdin's functions."""
    return _overlap_power(mole, -0.5) @ coefficients


@mean_field.running_pyscf()
def carried_angles(
    amplitudes: Amplitudes, before: tuple[Molecule, Integrals], now: tuple[Molecule, Integrals]
) -> Amplitudes | None:
    """Rewrite a search's result in the order and signs of the next point's orbitals.

    Return None if the two points start from different determinants, so that no angle applies.
    """
    overlap = _active(*before).T @ _active(*now)
    old, new = linear_sum_assignment(np.abs(overlap), maximize=True)
    modes = [2 * int(orbital) + spin for orbital in new for spin in (0, 1)]
    signs = np.repeat(np.where(overlap[old, new] < 0, -1, 1), 2).tolist()
    start = mask(mode for index, mode in enumerate(modes) if amplitudes.start >> index & 1)
    if start != now[1].start_determinant:
        return None

    def renamed(group: Sequence[int]) -> tuple[tuple[int, ...], int]:
        moved = [modes[mode] for mode in group]
        sign = int(np.prod([signs[mode] for mode in group]))
        return tuple(sorted(moved)), sign if moved == sorted(moved) else -sign

    excitations, angles = [], []
    for excitation, angle in zip(amplitudes.excitations, amplitudes.angles, strict=True):
        (created, first), (annihilated, second) = map(
            renamed, (excitation.created, excitation.annihilated)
        )
        if max(created) < max(annihilated):  # Of T and T†, the one that creates highest is listed.
            created, annihilated, first = annihilated, created, -first
        excitations.append(Excitation(created, annihilated))
        angles.append(first * second * angle)
    return replace(amplitudes, start=start, excitations=excitations, angles=angles)


def _active(molecule: Molecule, integrals: Integrals) -> Reals:
    mole = mean_field.build_mole(mean_field.system_of(molecule))
    return to_lowdin(mole, np.array(integrals.coefficients[-integrals.active_orbitals :]).T)


def _overlap_power(mole: Any, power: float) -> Reals:
    values, vectors = np.linalg.eigh(mole.intor_symmetric("int1e_ovlp"))
    return np.asarray(vectors * np.abs(values) ** power @ vectors.T)
