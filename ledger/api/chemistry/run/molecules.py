"""The molecules that a run's settings name: the catalogue's, a geometry, a scan or an FCIDUMP."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypedDict, cast

from ledger.disk import documents
from ledger.errors import LedgerError, UsageError
from ledger.formats.chemistry import catalogue, codec
from ledger.formats.chemistry.documents import MAX_ORBITALS, Atom, Molecule, Orbitals
from ledger.formats.chemistry.ids import basis_label
from producers.chemistry.geometry import read_geometry, read_xyz
from producers.chemistry.memory import require_room

_DEFAULT_BASIS = "cc-pvdz"
_MAX_XYZ_BYTES = 2**20
_SCANNED = "{r}"
_SHAPING = ("basis", "charge", "spin", "active_space", "active_orbitals", "orbital_opt")


class MoleculeSettings(TypedDict, total=False):
    """The settings of a run that choose its molecules."""

    molecule: str | Sequence[str]
    xyz: str | Path
    geometry: str
    fcidump: str | Path
    scan: Sequence[float]
    basis: str
    charge: int
    spin: int
    active_space: Sequence[int]
    active_orbitals: Sequence[int]
    orbital_opt: str


@dataclass(frozen=True)
class Subject:
    molecule: Molecule
    fcidump: bytes | None = None


def subjects(settings: MoleculeSettings, folder: Path) -> list[Subject]:
    """Return the molecules to run. Beside a geometry or a file, `molecule` only gives the name."""
    sources = [key for key in ("xyz", "geometry", "fcidump") if key in settings]
    name = settings.get("molecule", "")
    if len(sources) > 1 or not (sources or name):
        raise UsageError("give a suite file, or one of --molecule, --xyz, --geometry and --fcidump")
    if ("scan" in settings) != (_SCANNED in settings.get("geometry", "")):
        raise UsageError(f"a scan needs both `scan` and a `geometry` with {_SCANNED} in it")
    if not sources:
        names = [name] if isinstance(name, str) else name
        return [Subject(_listed(catalogue.find(each).molecule, settings)) for each in names]
    if not isinstance(name, str):
        raise UsageError(f"with {sources[0]}, `molecule` must be one name")
    if "geometry" in settings:
        return [Subject(_typed(name, r, settings)) for r in settings.get("scan", [None])]
    path = folder / (settings["xyz"] if "xyz" in settings else settings["fcidump"])
    if "fcidump" in settings:
        return [_given(name or path.stem, path, settings)]
    atoms = read_xyz(documents.read_text(path, _MAX_XYZ_BYTES), str(path))
    return [Subject(_own(name, atoms, settings))]


def _listed(listed: Molecule, settings: MoleculeSettings) -> Molecule:
    basis = _basis(settings.get("basis", listed.basis))
    molecule = replace(
        listed,
        basis=listed.basis if basis_label(basis) == basis_label(listed.basis) else basis,
        orbitals=cast(Orbitals, settings.get("orbital_opt", listed.orbitals)),
    )
    if molecule.orbitals != "casscf":
        molecule = replace(molecule, core_irreps={}, active_irreps={})
    own: MoleculeSettings = {
        "charge": listed.charge,
        "spin": listed.spin,
        "active_space": [listed.active_electrons, listed.active_orbitals],
        "active_orbitals": list(listed.active_indices),
    }
    if all(settings.get(key, value) == value for key, value in own.items()):
        if molecule.basis != listed.basis:
            _own(listed.name, listed.atoms, own | {"basis": basis})  # Refuses a basis too small.
        return molecule
    changed: MoleculeSettings = {"basis": molecule.basis, "orbital_opt": molecule.orbitals}
    changed |= settings
    changed.setdefault("charge", listed.charge)
    if not {"active_space", "active_orbitals"} & settings.keys():
        electrons = listed.active_electrons + listed.charge - changed["charge"]
        changed["active_space"] = [electrons, listed.active_orbitals]
        changed["active_orbitals"] = own["active_orbitals"]
    return _own(listed.name, listed.atoms, changed)


def _typed(name: str, length: float | None, settings: MoleculeSettings) -> Molecule:
    try:
        text = settings["geometry"].replace(_SCANNED, repr(float(length or 0)))
        atoms = read_geometry(text, "the geometry")
    except LedgerError as error:
        raise UsageError(str(error)) from error
    if length is not None:
        name = f"{name or _formula(atoms, settings)}-r{float(length)!r}"
    return _own(name, atoms, settings)


def _own(name: str, atoms: tuple[Atom, ...], settings: MoleculeSettings) -> Molecule:
    from producers.chemistry.electrons import active_space, mean_field

    basis, charge = _basis(settings.get("basis", _DEFAULT_BASIS)), int(settings.get("charge", 0))
    spin = int(settings.get("spin", mean_field.count_electrons(atoms, charge) % 2))
    mole = mean_field.build_mole(mean_field.System(atoms, basis, charge, spin))
    indices = tuple(sorted(map(int, settings.get("active_orbitals", ()))))
    if "active_space" in settings:
        electrons, orbitals = map(int, settings["active_space"])
    elif indices:
        electrons, orbitals = active_space.electrons_in(mole, indices), len(indices)
    else:
        electrons, orbitals = active_space.default_size(mole)
    active_space.require_possible(mole, electrons, orbitals, indices)
    if orbitals > MAX_ORBITALS:
        require_room(electrons, orbitals, spin)
    molecule = Molecule(
        name=name or _formula(atoms, settings),
        atoms=atoms,
        basis=basis,
        charge=charge,
        spin=spin,
        active_electrons=electrons,
        active_orbitals=orbitals,
        orbitals=cast(Orbitals, settings.get("orbital_opt", "hf")),
        active_indices=indices,
    )
    return _named(molecule)


def _given(name: str, path: Path, settings: MoleculeSettings) -> Subject:
    from ledger.formats.chemistry import fcidump

    data = documents.read_bytes(path, fcidump.MAX_BYTES)
    given = fcidump.read_fcidump(data, str(path))
    stated = {"spin": given.spin, "active_space": [given.electrons, given.orbitals]}
    for key in _SHAPING:
        if key in settings and settings.get(key) != stated.get(key):
            raise UsageError(
                f"{key} cannot be chosen for an FCIDUMP: {path} fixes {given.electrons} electrons "
                f"with spin {given.spin} in {given.orbitals} orbitals"
            )
    molecule = Molecule(
        name=name,
        atoms=(),
        basis="fcidump",
        spin=given.spin,
        active_electrons=given.electrons,
        active_orbitals=given.orbitals,
        orbitals="given",
        fcidump_sha256=documents.sha256(data),
    )
    return Subject(_named(molecule), data)


def _named(molecule: Molecule) -> Molecule:
    """Give the molecule a name that it may have. A catalogue problem takes its start orbitals."""
    named = codec.from_json(Molecule, codec.to_json(catalogue.with_honest_name(molecule)))
    listing = catalogue.listing_of(named)
    return listing.molecule if listing else named


def _basis(typed: str) -> str:
    name = re.sub(r"[\s_]+", "-", typed.strip().lower())
    if not re.fullmatch(r"[a-z0-9][a-z0-9*+(),-]{0,31}", name):
        raise UsageError(f"{typed!r} is not the name of one of PySCF's basis sets")
    return name


def _formula(atoms: tuple[Atom, ...], settings: MoleculeSettings) -> str:
    """Return the formula in Hill's order, with a sign for each charge, as in H2O+."""
    counts = Counter(atom.symbol for atom in atoms)
    leading = [symbol for symbol in ("C", "H") if "C" in counts and symbol in counts]
    order = dict.fromkeys([*leading, *sorted(counts)])
    charge = int(settings.get("charge", 0))
    formula = "".join(f"{symbol}{counts[symbol] if counts[symbol] > 1 else ''}" for symbol in order)
    return formula + abs(charge) * ("+" if charge > 0 else "-")
