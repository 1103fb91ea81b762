"""Describes a user's own molecule in full: its basis sets, its active space and its state."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict, cast

from ledger.api.chemistry.run.scans import Scan
from ledger.errors import UsageError
from ledger.formats.chemistry import catalogue, codec
from ledger.formats.chemistry.documents import MAX_ORBITALS, MIXED_BASIS, Molecule, Orbitals
from ledger.formats.chemistry.identity import formula
from producers.chemistry.geometry import Structure, element
from producers.chemistry.memory import require_room

_DEFAULT_BASIS = "cc-pvdz"
_OTHERS = "default"
CHOICES = ("active_orbitals", "active_irreps", "avas")
"""Each of these settings chooses the active orbitals."""


class MoleculeSettings(TypedDict, total=False):
    """The settings of a run that choose its molecules."""

    molecule: str | Sequence[str]
    xyz: str | Path
    geometry: str
    fcidump: str | Path
    scan: Scan
    basis: str | Mapping[str, str]
    charge: int
    spin: int
    active_space: Sequence[int]
    active_orbitals: Sequence[int]
    orbital_opt: str
    irrep: str | int
    root: int
    active_irreps: str | Mapping[str, int]
    core_irreps: str | Mapping[str, int]
    avas: str | Sequence[str]
    ecp: str | Mapping[str, str]


def described(name: str, structure: Structure, settings: MoleculeSettings) -> Molecule:
    """Return the molecule that the settings make of a structure, or refuse an impossible one."""
    from producers.chemistry.electrons import mean_field, point_group

    atoms, charge = structure.atoms, int(settings.get("charge", 0))
    symbols = sorted({atom.symbol for atom in (*atoms, *structure.ghosts)})
    bases = _by_element(settings.get("basis", _DEFAULT_BASIS))
    if lacking := [symbol for symbol in symbols if not {symbol, _OTHERS} & bases.keys()]:
        raise UsageError(f"the basis names none for {lacking[0]}, and no default")
    bases = {symbol: bases.get(symbol) or bases[_OTHERS] for symbol in symbols}
    mixed = len(set(bases.values())) > 1
    molecule = Molecule(
        name=name or formula(atoms, charge),
        atoms=atoms,
        ghosts=structure.ghosts,
        basis=MIXED_BASIS if mixed else bases[symbols[0]],
        element_basis=bases if mixed else {},
        core_potentials=_core_potentials({a.symbol: bases[a.symbol] for a in atoms}, settings),
        charge=charge,
        spin=int(settings.get("spin", mean_field.count_electrons(atoms, charge) % 2)),
        active_electrons=0,
        active_orbitals=0,
        orbitals=cast(Orbitals, settings.get("orbital_opt", "hf")),
        root=int(settings.get("root", 0)),
    )
    if molecule.root and molecule.orbitals == "casscf":
        raise UsageError(
            "CASSCF optimises the orbitals of a lowest state only: ask for an excited state with "
            "--irrep, or use Hartree-Fock orbitals with --root"
        )
    mole = mean_field.build_mole(mean_field.system_of(molecule))
    if {"irrep", "active_irreps", "core_irreps"} & settings.keys():
        mole = point_group.with_symmetry(mole)
    if (irrep := asked_irrep(settings)) is not None:
        molecule = replace(molecule, irrep=point_group.spelled(mole, irrep))
    return named(_with_active_space(molecule, mole, settings))


def asked_irrep(settings: MoleculeSettings) -> str | None:
    """Return the irrep that the settings ask for, as it was typed, or None if any will do."""
    typed = str(settings.get("irrep", "any")).strip()
    return None if typed.lower() == "any" else typed


def named(molecule: Molecule) -> Molecule:
    """Give the molecule a name that it may have. A catalogue problem takes its start orbitals."""
    listing = catalogue.listings().get(molecule.name)
    if listing and molecule.active_irreps not in ({}, listing.molecule.active_irreps):
        molecule = replace(molecule, name=f"{molecule.name}-custom")
    honest = codec.from_json(Molecule, codec.to_json(catalogue.with_honest_name(molecule)))
    listing = catalogue.listing_of(honest)
    return listing.molecule if listing else honest


def basis_name(typed: str) -> str:
    """Return the name that is stored for a basis set or a core potential."""
    name = re.sub(r"[\s_]+", "-", typed.strip().lower())
    if not re.fullmatch(r"[a-z0-9][a-z0-9*+(),-]{0,31}", name):
        raise UsageError(f"{typed!r} is not the name of one of PySCF's basis sets")
    return name


def _with_active_space(molecule: Molecule, mole: Any, settings: MoleculeSettings) -> Molecule:
    from producers.chemistry.electrons import active_space

    if len(chosen := [key for key in CHOICES if key in settings]) > 1:
        raise UsageError(f"{' and '.join(chosen)} each choose the active orbitals: give only one")
    if "core_irreps" in settings and "active_irreps" not in settings:
        raise UsageError("core_irreps needs active_irreps")
    labels = settings.get("avas", ())
    labels = re.split(r"[,;]", labels) if isinstance(labels, str) else labels
    molecule = replace(
        molecule,
        active_indices=tuple(sorted(map(int, settings.get("active_orbitals", ())))),
        active_irreps=_counts(settings.get("active_irreps", {}), mole),
        core_irreps=_counts(settings.get("core_irreps", {}), mole),
        avas=tuple(" ".join(label.split()) for label in labels if label.strip()),
    )
    if "active_space" in settings:
        electrons, orbitals = map(int, settings["active_space"])
    else:
        electrons, orbitals = active_space.implied_size(mole, molecule)
    if (listed := sum(molecule.active_irreps.values())) not in (0, orbitals):
        raise UsageError(f"active_irreps counts {listed} orbitals, and active_space {orbitals}")
    active_space.require_possible(mole, electrons, orbitals, molecule.active_indices)
    if orbitals > MAX_ORBITALS:
        require_room(electrons, orbitals, molecule.spin)
    return replace(molecule, active_electrons=electrons, active_orbitals=orbitals)


def _core_potentials(bases: Mapping[str, str], settings: MoleculeSettings) -> dict[str, str]:
    """Give each element the core potential that was asked for, or else its basis set's own."""
    from producers.chemistry.electrons.mean_field import core_potential, core_potential_of

    asked = _by_element(settings.get("ecp", {}))
    general = asked.get(_OTHERS)
    covered = [symbol for symbol in bases if general and core_potential(general, symbol)]
    if general and not covered:
        raise UsageError(f"PySCF has no core potential {general} for any of these elements")
    found = {
        symbol: asked.get(symbol)
        or (general if symbol in covered else core_potential_of(basis, symbol))
        for symbol, basis in bases.items()
    }
    return {symbol: name for symbol, name in found.items() if name}


def _by_element(typed: str | Mapping[str, str]) -> dict[str, str]:
    """Read "cc-pvdz", "O:cc-pvdz,H:sto-3g", "sto-3g,I:def2-svp", or the same as a table."""
    if isinstance(typed, str):
        first, *rest = re.split(r"(?:^|[,;\s]+)([A-Za-z]{1,7})\s*[:=]", typed[:2000])
        general = {_OTHERS: first} if first.strip() or not rest else {}
        typed = general | dict(zip(rest[::2], rest[1::2], strict=True))
    found = {}
    for key, name in typed.items():
        symbol = _OTHERS if key.lower() == _OTHERS else element(key)
        if symbol is None:
            raise UsageError(f"{key!r} is neither an element nor {_OTHERS!r}")
        found[symbol] = basis_name(name)
    return found


def _counts(typed: str | Mapping[str, int], mole: Any) -> dict[str, int]:
    """Read "A1:2,B2:2", or the same as a table, into PySCF's names of the irreps."""
    from producers.chemistry.electrons.point_group import spelled

    if isinstance(typed, str):
        parts = [re.fullmatch(r"\s*(\S+?)\s*[:=]\s*([0-9]{1,3})\s*", p) for p in typed.split(",")]
        if not all(parts):
            raise UsageError(f"expected a count for each irrep, as in A1:2,B2:2, not {typed!r}")
        typed = {part[1]: int(part[2]) for part in parts if part}
    return {spelled(mole, name): int(count) for name, count in typed.items() if count}
